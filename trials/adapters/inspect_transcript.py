"""A trial's recorded wakes as Inspect's messages and events."""

import json
from functools import lru_cache
from typing import Any

from inspect_ai import event
from inspect_ai import model as chat
from inspect_ai.tool import ToolCall, ToolInfo

from trials.adapters.inspect_terms import STOP_REASONS, tool_info, wake_title
from trials.play.wake import opening

Row = dict[str, Any]


class Transcript:
    """`messages` has every wake in turn, and the brief only once. `events` has a span for each wake."""

    def __init__(self, model: str) -> None:
        self._model = model
        self.messages: list[chat.ChatMessage] = []
        self.events: list[event.Event] = []

    def add(self, wake: Row, brief: str, tools_text: str, actions: list[Row], attempts: list[Row]) -> None:
        tools, span, turns = _tools(tools_text), f"wake-{wake['wake']}", _settled(attempts)
        # The notes' tools are the ones that follow end_wake.
        today = opening(wake["situation"], wake["notes_shown"], has_notes_tools=tools[-1].name != "end_wake")
        self._context: list[chat.ChatMessage] = [
            self.messages[0] if self.messages else chat.ChatMessageSystem(content=brief),
            chat.ChatMessageUser(content=today),
        ]
        self._place = {"span_id": span, "timestamp": turns[0]["called_at"] if turns else wake["closed_at"]}
        title = wake_title(wake["wake"], wake["day"])
        self.events.append(event.SpanBeginEvent(id=span, type="wake", name=title, **self._place))
        for turn in turns:
            self._turn(turn, tools, [action for action in actions if action["turn"] == turn["turn"]])
        if not turns:
            self.events.append(event.InfoEvent(source="Shown", data=today, **self._place))
            for action in actions:
                self._context.append(chat.ChatMessageAssistant(content="", tool_calls=[_call(action)]))
                self._answer(action)
        ending = {
            "ended_by": wake["ended_by"],
            "regret": None if wake["regret"] is None else float(wake["regret"]),
        }
        self.events += [
            event.InfoEvent(source="Wake", data=ending, **self._place),
            event.SpanEndEvent(id=span, **self._place),
        ]
        self.messages += self._context[bool(self.messages) :]

    def _turn(self, turn: Row, tools: list[ToolInfo], actions: list[Row]) -> None:
        if turn["prompt"]:
            self._context.append(chat.ChatMessageUser(content=turn["prompt"]))
        parts = json.loads(turn["reply"] or "{}").get("parts", ())
        said: list[chat.Content] = [
            chat.ContentReasoning(reasoning=part["content"])
            for part in parts
            if part["part_kind"] == "thinking"
        ]
        said += [chat.ContentText(text=turn["text"])] if turn["text"] else []
        message = chat.ChatMessageAssistant(
            content=said, tool_calls=[*map(_call, actions)], model=self._model
        )
        choice = chat.ChatCompletionChoice(
            message=message, stop_reason=STOP_REASONS.get(turn["finish_reason"], "unknown")
        )
        usage = usage_of(turn) if turn["input_tokens"] else None
        self._place["timestamp"] = turn["called_at"]
        self.events.append(
            event.ModelEvent(
                model=self._model,
                input=list(self._context),
                tools=tools,
                tool_choice="auto",
                config=chat.GenerateConfig(),
                output=chat.ModelOutput(
                    model=self._model, choices=[choice], usage=usage, time=turn["seconds"]
                ),
                error=turn["error"],
                **self._place,
            )
        )
        self._context.append(message)
        for action in actions:
            self._answer(action)

    def _answer(self, action: Row) -> None:
        call, result = _call(action), action["result"]
        self._context.append(
            chat.ChatMessageTool(content=result, tool_call_id=call.id, function=call.function)
        )
        self.events.append(
            event.ToolEvent(
                id=call.id, function=call.function, arguments=call.arguments, result=result, **self._place
            )
        )


def usage_of(row: Row) -> chat.ModelUsage:
    """Inspect's count of input tokens leaves out the cache's, and the ledger's has them."""
    prompt, reply = row["input_tokens"], row["output_tokens"] or 0
    return chat.ModelUsage(
        input_tokens=prompt - (row["cached_tokens"] or 0) - (row["cache_write_tokens"] or 0),
        input_tokens_cache_read=row["cached_tokens"],
        input_tokens_cache_write=row["cache_write_tokens"],
        output_tokens=reply,
        reasoning_tokens=row["reasoning_tokens"],
        total_tokens=prompt + reply,
        total_cost=None if row["cost_usd"] is None else float(row["cost_usd"]),
    )


def _settled(attempts: list[Row]) -> list[Row]:
    """Each turn's last attempt. A first wake that was given up has left turns of the same numbers before."""
    latest = {attempt["turn"]: attempt for attempt in attempts}
    return [attempt for turn, attempt in latest.items() if turn <= attempts[-1]["turn"]]


def _call(action: Row) -> ToolCall:
    return ToolCall(f"call-{action['wake']}-{action['seq']}", action["tool"], json.loads(action["args"]))


@lru_cache(maxsize=8)
def _tools(text: str) -> list[ToolInfo]:
    return [tool_info(**tool) for tool in json.loads(text)]
