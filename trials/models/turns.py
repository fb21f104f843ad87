"""A model's wake: the turns, their limits, and the closing turn."""

from functools import partial
from typing import NoReturn, Protocol

from trials.models.attempt import Attempt
from trials.models.conversation import Conversation
from trials.play.spec import Limits
from trials.play.wake import Action, Wake

REPEATS_ALLOWED = 4
NUDGES_ALLOWED = 3
"""In a row, to a model that replies with no call."""
NUDGE = "No tool call came through, so nothing was done. Call a tool to go on, or end_wake if you are done."
NUDGE_IF_CUT_OFF = f"Your reply was cut off at the token limit, so be brief. {NUDGE}"
LAST_CHANCE = "Nothing came through. If your notes need a change, call a notes tool now."
_NO_PARSER = (
    "Its server may have no parser for its calls, or a chat template that hides the tools. Give llama-server "
    "--jinja and a template with tools, give vLLM --enable-auto-tool-choice and a --tool-call-parser, or "
    "choose a model that is trained to use tools."
)
_STOPPED = ("context_overflow", "content_filter")


class Turns(Protocol):
    async def take(self, conversation: Conversation, turn: int, prompt: str | None) -> Attempt:
        """The attempt that settled a numbered turn. The model is asked only if there is none yet."""

    def note_call(self) -> None:
        """A call has got through."""

    def has_worked(self) -> bool:
        """Whether this agent has ever got a call through."""

    def give_up(self, cause: str) -> NoReturn:
        """Pause, so that the wake is played afresh when the trial is resumed."""


async def take_wake(wake: Wake, limits: Limits, turns: Turns) -> None:
    play = _Play(wake, turns)
    await play.work(limits)
    if wake.ended_by != "content_filter":
        play.require_a_sound_set_up()
    if wake.notes.tools and wake.ended_by != "context_overflow":
        await play.close()
    if play.last.finish_reason == "content_filter":
        play.require_a_sound_set_up()
    await wake.aside(wake.close)


class _Play:
    def __init__(self, wake: Wake, turns: Turns) -> None:
        self._wake, self._turns = wake, turns
        self._conversation = Conversation(wake.brief, wake.tools, wake.opening)
        self._notes_tools = {tool.__name__ for tool in wake.notes.tools}
        self._notes_are_fresh = False
        self.last = Attempt()

    async def work(self, limits: Limits) -> None:
        wake = self._wake
        tokens, seconds, silences, prompt = 0, 0.0, 0, None
        exchanges: list[list[tuple[str, str, str]]] = []
        while not wake.ended_by:
            actions, prompt = await self._turn(prompt)
            exchanges.append([(action.tool, action.args, action.result) for action in actions])
            tokens, seconds = tokens + self.last.tokens, seconds + (self.last.seconds or 0)
            silences = 0 if actions else silences + 1
            cut_off = self.last.finish_reason == "length"

            if self.last.finish_reason in _STOPPED:
                wake.end(self.last.finish_reason)
            elif silences > NUDGES_ALLOWED:
                wake.end("token_limit" if cut_off else "no_call")
            elif actions and exchanges[-REPEATS_ALLOWED - 1 :].count(exchanges[-1]) > REPEATS_ALLOWED:
                wake.end("repetition")
            elif len(exchanges) >= limits.max_turns:
                wake.end("turn_limit")
            elif limits.max_wake_tokens and tokens >= limits.max_wake_tokens:
                wake.end("token_limit")
            elif limits.max_wake_seconds and seconds >= limits.max_wake_seconds:
                wake.end("time_limit")
            elif silences:
                prompt = NUDGE_IF_CUT_OFF if cut_off else NUDGE

    async def close(self) -> None:
        prompt = await self._wake.aside(self._wake.closing_prompt)
        if self._notes_are_fresh and prompt == self._wake.notes.reminder:
            return
        actions, refusal = await self._turn(prompt)
        if self.last.finish_reason in _STOPPED:
            return
        # A refusal is of no use unless it is heard, and the wake's notes would be lost to one slip.
        if refusal or any(action.tool in self._notes_tools and not action.ok for action in actions):
            await self._turn(refusal)
        elif not actions and (self.last.finish_reason == "length" or not (self.last.text or "").strip()):
            await self._turn(LAST_CHANCE)

    async def _turn(self, prompt: str | None) -> tuple[list[Action], str | None]:
        """Gives the calls that the model made, and what to tell it next if its reply could not be read."""
        wake, conversation, before = self._wake, self._conversation, len(self._wake.actions)
        if prompt:
            conversation.say(prompt)
        wake.turn = (wake.turn or 0) + 1
        attempt = self.last = await self._turns.take(conversation, wake.turn, prompt)
        if attempt.text and not wake.ended_by and attempt.finish_reason not in _STOPPED:
            wake.hear(attempt.text)
        for call in conversation.hear(attempt):
            files = dict(wake.notes.files)
            send = partial(wake.send, call.tool, call.arguments, refuse=call.refusal, source=call.source)
            reply = await wake.aside(send)
            conversation.answer(call, reply.text)
            self._follow_notes(wake.actions[before:], changed=wake.notes.files != files)
        refusal = None
        if not attempt.reply and attempt.finish_reason not in _STOPPED:
            refusal = wake.send("(unreadable)", "", refuse=attempt.error or "").text
        if wake.reached:
            self._turns.note_call()
        return wake.actions[before:], refusal

    def _follow_notes(self, reply: list[Action], *, changed: bool) -> None:
        """Notes are fresh if only end_wake has followed them, and no unseen refusal has made them wrong."""
        if changed or reply[-1].tool != "end_wake":
            self._notes_are_fresh = changed and all(action.ok for action in reply)

    def require_a_sound_set_up(self) -> None:
        if not (self._wake.reached or self._turns.has_worked()):
            self._turns.give_up(_broken_set_up(self.last, self._wake))


def _broken_set_up(last: Attempt, wake: Wake) -> str:
    """What was seen, and what usually mends it."""
    said, mend = " ".join((last.text or "").split())[:300], _NO_PARSER
    if last.finish_reason == "content_filter":
        seen, mend = "reply was stopped by a filter", last.error or "Check the account's filter settings."
    elif last.finish_reason == "length":
        seen, mend = "reply was cut off", "Raise max_tokens or the server's context, or lower thinking."
    elif wake.actions:
        seen = f"call, {wake.actions[-1].tool}, was told {wake.actions[-1].result[:400]!r}"
    else:
        seen = f"reply was {said!r}" if said else "reply was empty, or only thinking"
    return f"No call has ever come through from this model, so its day was not spent. Its last {seen}. {mend}"
