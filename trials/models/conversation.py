"""The messages of one wake, in pydantic-ai's form, kept so that any server will take them back."""

import dataclasses
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic import TypeAdapter
from pydantic_ai import messages as wire

from trials.models.attempt import Attempt
from trials.models.text_calls import TextCall, find_calls, marked_calls
from trials.models.window import Prompt
from trials.play.spelling import tool_meant
from trials.play.tools import (
    MAX_ARGUMENT_CHARS,
    BadArguments,
    Tool,
    arguments_as_text,
    clean_arguments,
    to_json,
    valid_text,
)
from trials.play.wake import RAW_CHARS_KEPT

_RESPONSE = TypeAdapter(wire.ModelResponse)
_CUT_OFF = "Your reply was cut off at the token limit, so this call was not made."
_DEEPEST_SENT_BACK = 30
_NOT_KEPT = {"usage", "timestamp", "request_timestamp", "duration"}


class Call(NamedTuple):
    """`refusal` is why the call is not to be made, if it is not. `source` is the text that held it."""

    id: str
    tool: str
    arguments: str
    refusal: str = ""
    source: str | None = None


class Conversation:
    """The messages of one wake. Each request repeats the one before it, byte for byte, and adds to it."""

    def __init__(self, brief: str, tools: Sequence[Tool], opening: str) -> None:
        self.brief, self.tools = brief, tuple(tools)
        self.prompt = Prompt(len(brief) + sum(tool.size for tool in tools) + len(opening.encode()))
        self._messages: list[wire.ModelMessage] = []
        self._unsent: list[wire.ModelRequestPart] = [wire.UserPromptPart(opening)]
        self._by_name = {tool.name: tool for tool in tools}
        self._call_ids: set[str] = set()
        self._was_prompted = False

    def say(self, text: str) -> None:
        """After a tool's result it joins that result, since some formats let only the model speak next."""
        self._was_prompted = True
        self.prompt.add(text)
        if self._unsent and isinstance(last := self._unsent[-1], wire.ToolReturnPart):
            last.content = f"{last.content}\n\n{text}"
            return
        self._unsent.append(wire.UserPromptPart(text))
        if self.prompt.has_thinking:
            self.prompt.least_tokens = 0  # Many servers drop earlier thinking when the user speaks again.

    def answer(self, call: Call, result: str) -> None:
        self._unsent.append(wire.ToolReturnPart(self._allowed_name(call.tool), result, call.id))
        self.prompt.add(result)

    def request(self) -> list[wire.ModelMessage]:
        return [*self._messages, wire.ModelRequest(self._unsent, instructions=self.brief or None)]

    def hear(self, attempt: Attempt) -> list[Call]:
        """Take in a reply as it was committed, so that a resumed wake sends what an unbroken one would."""
        heard = attempt.reply and attempt.finish_reason != "content_filter"
        response = _RESPONSE.validate_json(attempt.reply or "") if heard else wire.ModelResponse([])
        calls = self._made_calls(response) or self._calls_in_text(response)
        # Servers refuse blank text, and a reply with nothing in it but thinking.
        response.parts = [part for part in response.parts if not _blank(part)]
        if not (calls or (response.text or "").strip()):
            response = wire.ModelResponse([wire.TextPart("(no reply)")])
        self._messages, self._unsent = [*self.request(), response], []
        self.prompt.add("".join([response.text or "", *map(_arguments, response.tool_calls)]))
        self.prompt.has_thinking |= any(isinstance(part, wire.ThinkingPart) for part in response.parts)
        self.prompt.count(attempt)
        return calls

    def _made_calls(self, response: wire.ModelResponse) -> list[Call]:
        given, response.metadata = (response.metadata or {}).get("given", {}), None
        return [
            self._take(part, *given.get(str(number), (part.tool_name, _arguments(part), "")))
            for number, part in enumerate(response.tool_calls)
        ]

    def _calls_in_text(self, response: wire.ModelResponse) -> list[Call]:
        """They join the history as calls. The text stays too, for a chat template that cannot show calls."""
        if response.finish_reason == "length":
            return []
        found: list[TextCall] = []
        said = (response.text or "").rpartition("</think>")[2]
        if said.strip() and "<think>" not in said:
            found = find_calls(said, self._by_name, prompted=self._was_prompted)
        elif response.thinking and not said.strip():
            found = marked_calls(response.thinking)
        calls: list[Call] = []
        # A model that is shown each of its calls in both forms may learn to write them twice.
        for (tool, arguments), source in {each[:2]: each.source for each in found}.items():
            part = wire.ToolCallPart(tool, arguments, f"text{self.prompt.replies:02}{len(calls):03}")
            as_made = _make_sendable(part, cut_off=False) or (part.tool_name, _arguments(part), "")
            response.parts = [*response.parts, part]
            calls.append(self._take(part, *as_made)._replace(source=source))
        return calls

    def _take(self, part: wire.ToolCallPart, tool: str, arguments: str, refusal: str) -> Call:
        """Leave the part as the call will be understood, so that the model does not learn its own slips."""
        while part.tool_call_id in self._call_ids:
            part.tool_call_id += "x"  # Some servers number each reply's calls afresh.
        self._call_ids.add(part.tool_call_id)
        part.tool_name = self._allowed_name(tool)
        if part.tool_name in self._by_name and not refusal:
            with suppress(BadArguments):
                understood, _, respelt = self._by_name[part.tool_name].understand(arguments)
                if respelt and not _too_deep_to_send(understood):
                    part.args = understood
        return Call(part.tool_call_id, tool, arguments, refusal)

    def _allowed_name(self, tool: str) -> str:
        return tool if tool in self._by_name else _plain_name(tool_meant(tool, self._by_name))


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


def _blank(part: wire.ModelResponsePart) -> bool:
    """Text with nothing in it, not even an id or a signature that must go back."""
    return isinstance(part, wire.TextPart) and not (part.content.strip() or part.id or part.provider_details)


def _arguments(part: wire.ToolCallPart) -> str:
    return arguments_as_text(part.args)


def _plain_name(tool: str) -> str:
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
    part.tool_name, part.args = _plain_name(tool), to_json({"unreadable": raw[:500]})
    if cut_off:
        return tool, raw[:RAW_CHARS_KEPT], _CUT_OFF
    try:
        cleaned = clean_arguments(raw)
    except BadArguments as refusal:
        return (
            (tool, raw, "") if len(raw) <= MAX_ARGUMENT_CHARS else (tool, raw[:RAW_CHARS_KEPT], str(refusal))
        )
    if not _too_deep_to_send(cleaned):
        part.args = cleaned
    return None if (part.tool_name, part.args) == (tool, cleaned) else (tool, cleaned, "")
