"""A model's wake: the turns, their limits, and the closing turn."""

from collections.abc import Awaitable, Callable
from typing import Any

from trials.models.conversation import Conversation
from trials.play.spec import Limits
from trials.play.wake import Wake

REPEATS_ALLOWED = 4
_REFUSED = ("context_overflow", "content_filter")

Turn = Callable[[Conversation, int, str | None], Awaitable[dict[str, Any]]]
"""Gives the committed row of a numbered turn, asking the model only if there is none yet."""


async def take_wake(wake: Wake, limits: Limits, turn: Turn) -> None:
    conversation = Conversation(wake.brief, wake.tools, wake.opening)
    tokens, seconds, prompt = 0, 0.0, None
    exchanges: list[list[tuple[str, str, str]]] = []

    while not wake.ended_by:
        before = len(wake.actions)
        row, prompt = await _take_turn(wake, conversation, turn, prompt)
        if row["finish_reason"] in _REFUSED and not row.get("reply"):
            # The request itself is refused, so there can be no closing turn either.
            return wake.close(row["finish_reason"])
        exchanges.append([(action.tool, action.args, action.result) for action in wake.actions[before:]])
        tokens += (row.get("input_tokens") or 0) + (row.get("output_tokens") or 0)
        seconds += row["seconds"]

        if not exchanges[-1]:
            reasons = {"length": "token_limit", "content_filter": "content_filter"}
            wake.end(reasons.get(row["finish_reason"], "no_call"))
        elif exchanges[-REPEATS_ALLOWED - 1 :].count(exchanges[-1]) > REPEATS_ALLOWED:
            wake.end("repetition")
        elif len(exchanges) >= limits.max_turns:
            wake.end("turn_limit")
        elif limits.max_wake_tokens and tokens >= limits.max_wake_tokens:
            wake.end("token_limit")
        elif limits.max_wake_seconds and seconds >= limits.max_wake_seconds:
            wake.end("time_limit")

    if wake.notes.tools:
        before, own = len(wake.actions), {tool.__name__ for tool in wake.notes.tools}
        _, prompt = await _take_turn(wake, conversation, turn, wake.closing_prompt())
        # A refusal is of no use unless it is heard, and the wake's notes would be lost to one slip.
        if prompt or any(action.tool in own and not action.ok for action in wake.actions[before:]):
            await _take_turn(wake, conversation, turn, prompt)
    return wake.close()


async def _take_turn(
    wake: Wake, conversation: Conversation, turn: Turn, prompt: str | None
) -> tuple[dict[str, Any], str | None]:
    """Gives the turn's row, and what to tell the model next if its reply could not be read."""
    if prompt:
        conversation.say(prompt)
    wake.turn = (wake.turn or 0) + 1
    row = await turn(conversation, wake.turn, prompt)
    if row.get("text") and not wake.ended_by:
        wake.hear(row["text"])
    if row.get("reply"):
        for call in conversation.hear(row["reply"]):
            conversation.answer(call, wake.send(call.tool, call.arguments, refuse=call.refusal).text)
    elif row["finish_reason"] not in _REFUSED:
        conversation.pass_over()
        return row, wake.send("(unreadable)", "", refuse=row["error"]).text
    return row, None
