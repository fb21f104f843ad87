"""The messages of one wake, in pydantic-ai's form, kept so that any server will take them back."""

import dataclasses
import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import TypeAdapter
from pydantic_ai import messages as wire

from trials.play.tools import BadArguments, Tool, clean_arguments, to_json, valid_text
from trials.play.wake import RAW_CHARS_KEPT

_RESPONSE = TypeAdapter(wire.ModelResponse)
_CUT_OFF = "Your reply was cut off at the token limit, so this call was not made."
_DEEPEST_SENT_BACK = 30
_NOT_KEPT = {"usage", "timestamp", "request_timestamp", "duration"}


class Call(NamedTuple):
    """`refusal` is why the call is not to be made, if it is not."""

    id: str
    tool: str
    arguments: str
    refusal: str


class Conversation:
    """The messages of one wake. Each request repeats the one before it, byte for byte, and adds to it."""

    def __init__(self, brief: str, tools: Sequence[Tool], opening: str) -> None:
        self.messages: list[wire.ModelMessage] = []
        self.tools = tuple(tools)
        self.has_thinking = False
        self._brief = brief
        self._call_ids: set[str] = set()
        self._unsent: list[wire.ModelRequestPart] = []
        self.characters = len(brief) + sum(len(t.description) + len(to_json(t.schema)) for t in tools)
        self.say(opening)

    def say(self, text: str) -> None:
        self._unsent.append(wire.UserPromptPart(text))
        self.characters += len(text)

    def answer(self, call: Call, result: str) -> None:
        self._unsent.append(wire.ToolReturnPart(_allowed_name(call.tool), result, call.id))
        self.characters += len(result)

    def request(self) -> list[wire.ModelMessage]:
        return [*self.messages, wire.ModelRequest(self._unsent, instructions=self._brief)]

    def hear(self, reply: str) -> list[Call]:
        """Take in a reply as it was committed, so that a resumed wake sends what an unbroken one would."""
        response = _RESPONSE.validate_json(reply)
        given, response.metadata = (response.metadata or {}).get("given", {}), None
        calls = []
        for number, part in enumerate(response.tool_calls):
            while part.tool_call_id in self._call_ids:
                part.tool_call_id += "x"  # Some servers number each reply's calls afresh.
            self._call_ids.add(part.tool_call_id)
            as_made = given.get(str(number), (part.tool_name, _arguments(part), ""))
            calls.append(Call(part.tool_call_id, *as_made))
            self.characters += len(_arguments(part))
        # Servers refuse blank text, and a reply with nothing in it but thinking.
        response.parts = [part for part in response.parts if not _blank(part)]
        if not (calls or (response.text or "").strip()):
            response = _silence()
        self._add(response)
        return calls

    def pass_over(self) -> None:
        """Take in a reply that could not be read."""
        self._add(_silence())

    def _add(self, response: wire.ModelResponse) -> None:
        self.messages, self._unsent = [*self.request(), response], []
        self.characters += len(response.text or "")
        self.has_thinking |= any(isinstance(part, wire.ThinkingPart) for part in response.parts)


def mend_and_keep(response: wire.ModelResponse) -> str:
    """Mend the reply in place, and give it as the text that is committed and that `hear` takes."""
    cut_off = response.parts[-1] if response.parts and response.finish_reason == "length" else None
    given = {
        str(number): as_made
        for number, part in enumerate(response.tool_calls)
        if (as_made := _make_sendable(part, cut_off=part is cut_off))
    }
    for each in response.parts:
        for name, value in vars(each).items():
            if isinstance(value, str):
                setattr(each, name, valid_text(value))
    kept = dataclasses.replace(response, provider_url=None, metadata={"given": given} if given else None)
    return _RESPONSE.dump_json(kept, exclude=_NOT_KEPT, exclude_none=True).decode()


def _silence() -> wire.ModelResponse:
    return wire.ModelResponse([wire.TextPart("(no reply)")])


def _blank(part: wire.ModelResponsePart) -> bool:
    """Text with nothing in it, not even an id or a signature that must go back."""
    return isinstance(part, wire.TextPart) and not (part.content.strip() or part.id or part.provider_details)


def _arguments(part: wire.ToolCallPart) -> str:
    return part.args if isinstance(part.args, str) else to_json(part.args or {})


def _allowed_name(tool: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", tool[:64]) or "_"


def _too_deep_to_send(arguments: str) -> bool:
    level = [json.loads(arguments)]
    for _ in range(_DEEPEST_SENT_BACK):
        inner = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for children in inner for child in children if isinstance(child, dict | list)]
    return bool(level)


def _make_sendable(part: wire.ToolCallPart, *, cut_off: bool) -> tuple[str, str, str] | None:
    """Mend a call that a strict server would refuse to be sent back, and then give it as it was made."""
    tool, raw = valid_text(part.tool_name[:100]), valid_text(_arguments(part))
    part.tool_name, part.args = _allowed_name(tool), to_json({"unreadable": raw[:500]})
    if cut_off:
        return tool, raw[:RAW_CHARS_KEPT], _CUT_OFF
    try:
        cleaned = clean_arguments(raw)
    except BadArguments as refusal:
        return tool, raw[:RAW_CHARS_KEPT], str(refusal)
    if not _too_deep_to_send(cleaned):
        part.args = cleaned
    return None if (part.tool_name, part.args) == (tool, cleaned) else (tool, cleaned, "")
