"""A model's wake: the turns, their limits, and the closing turn."""

from collections.abc import Awaitable, Callable
from typing import Any

from trials.agents.provider import Call, Conversation
from trials.spec import Limits
from trials.wake import Wake

REPEATS_ALLOWED = 4

Turn = Callable[[Conversation, int, str | None], Awaitable[dict[str, Any]]]
"""Gives the committed row of a numbered turn, asking the model only if there is none yet."""


async def take_wake(wake: Wake, limits: Limits, turn: Turn) -> None:
    conversation = Conversation(wake.brief, wake.tools, wake.opening)
    number, tokens, seconds = 0, 0, 0.0
    exchanges: list[list[tuple[str, str, str]]] = []

    while not wake.ended_by:
        wake.turn = number = number + 1
        row = await turn(conversation, number, None)
        if not row.get("reply"):
            # The request itself is refused, so there can be no closing turn either.
            return wake.close(row["finish_reason"])
        if row.get("text"):
            wake.hear(row["text"])
        exchanges.append(_act(wake, conversation, conversation.hear(row["reply"])))
        tokens += (row.get("input_tokens") or 0) + (row.get("output_tokens") or 0)
        seconds += row["seconds"]

        if not exchanges[-1]:
            reasons = {"length": "token_limit", "content_filter": "content_filter"}
            wake.end(reasons.get(row["finish_reason"], "no_call"))
        elif exchanges[-REPEATS_ALLOWED - 1 :].count(exchanges[-1]) > REPEATS_ALLOWED:
            wake.end("repetition")
        elif number >= limits.max_turns:
            wake.end("turn_limit")
        elif limits.max_wake_tokens and tokens >= limits.max_wake_tokens:
            wake.end("token_limit")
        elif limits.max_wake_seconds and seconds >= limits.max_wake_seconds:
            wake.end("time_limit")

    if wake.notes.tools:
        wake.turn, prompt = number + 1, wake.closing_prompt()
        conversation.say(prompt)
        row = await turn(conversation, number + 1, prompt)
        if row.get("reply"):
            _act(wake, conversation, conversation.hear(row["reply"]))
    return wake.close()


def _act(wake: Wake, conversation: Conversation, calls: list[Call]) -> list[tuple[str, str, str]]:
    exchange = []
    for call in calls:
        result = wake.send(call.tool, call.arguments, refuse=call.refusal).text
        conversation.answer(call, result)
        exchange.append((call.tool, call.arguments, result))
    return exchange
