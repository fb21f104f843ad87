"""One wake: opened, called and closed. Every kind of agent goes through it, and so does every replay.

    wake = Wake(world, notes)   the agent reads `brief`, `tools` and `opening`
    wake.send(tool, arguments)  once for each call, which is checked, run and added to `actions`
    wake.end(reason)            on end_wake or at a limit: the business runs on, and only notes tools work
    wake.close()                the strategy has the last word on the notes

A wake stores nothing. `trial.py` turns a closed one into the ledger's rows.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Annotated, Any, Literal, NamedTuple, TypeVar
from zlib import crc32

from pydantic import Field

from businesses import Business, Refusal, Reply
from memory import NotesRefusal, Options, Strategy, Waking
from memory.none import NoNotes
from trials.errors import unknown
from trials.play.host import WAKING, Host, aside
from trials.play.spelling import tool_meant
from trials.play.tools import BadArguments, Tool, as_tool, clean_arguments, signature, to_json, valid_text

MAX_CALLS = 500
RAW_CHARS_KEPT = 10_000

NO_NOTES = NoNotes(Options.model_construct(), {}, Waking(0))

T = TypeVar("T")
Owner = Literal["business", "notes", "wake"]


class Action(NamedTuple):
    """One call. `handled_by` is `wake` if it was refused before it reached the business or the notes.

    `tool` and `args` are as they were understood, and `as_sent` as they were written, if that differs.
    """

    tool: str
    args: str
    result: str
    ok: bool
    handled_by: Owner
    turn: int | None = None
    as_sent: str | None = None


def end_wake(
    world: Business[Any],
    summary: str = "",
    done: Annotated[list[str], Field(max_length=200, description="references of work you completed")] = [],  # noqa: B006
) -> str:
    """End this wake, and let the business run on until your next one. You will not see the summary again."""
    world.claim(done)
    return "The wake is over."


@cache
def _toolbox(
    business: Sequence[Callable[..., str]], notes: Sequence[Callable[..., str]]
) -> dict[str, tuple[Tool, Owner]]:
    """Each tool by name, with whose it is."""
    owned: list[tuple[Tool, Owner]] = [(as_tool(function), "business") for function in (*business, end_wake)]
    owned += [(as_tool(function), "notes") for function in notes]
    toolbox = {tool.name: (tool, owner) for tool, owner in owned}
    if len(toolbox) < len(owned):
        raise TypeError(f"two tools share a name: {', '.join(tool.name for tool, _ in owned)}")
    return toolbox


def _as_given(arguments: str, *, readable: bool) -> str:
    """The arguments of a refused call, for the record."""
    if readable:
        with suppress(BadArguments):
            return clean_arguments(arguments)
    return to_json({"raw": valid_text(arguments[:RAW_CHARS_KEPT])})


def opening(situation: str, notes_shown: str, *, has_notes_tools: bool) -> str:
    """What follows the brief and the tools: the notes, then today."""
    if not (has_notes_tools or notes_shown):
        return f"# Today\n\n{situation}"
    notes = f"{notes_shown}\n\n({len(notes_shown):,} characters)" if notes_shown else "(empty)"
    return f"# Your notes\n\n{notes}\n\n# Today\n\n{situation}"


class Wake:
    """A period of work in a fresh context. A bug in the business raises; it is never a tool's result."""

    def __init__(
        self, world: Business[Any], notes: Strategy, host: Host | None = None, *, unseen: bool = False
    ) -> None:
        """`unseen` skips writing the situation, for a play-out in which nobody reads it."""
        self.world, self.notes, self.host = world, notes, host
        self.day = world.day
        self.situation = "" if unseen else notes.waking.situation or world.situation()
        self.notes_shown = (host.take(notes, WAKING, notes.show) if host else notes.show())[
            : notes.options.cap
        ]
        self._tell_notes(shown=self.notes_shown)
        self.actions: list[Action] = []
        self.ended_by: str | None = None
        self.steps_at_end = 0  # How many lesson steps the world had logged when the agent left.
        self.turn: int | None = None  # Which of a model's replies is being answered.
        self.closes_notes = True
        self._said: list[tuple[int, str]] = []  # Each remark, with the number of calls made before it.
        self._toolbox = _toolbox(tuple(world.tools), tuple(notes.tools))

    @property
    def brief(self) -> str:
        """The same at every wake, so that a provider can cache it."""
        return f"{self.world.brief()}\n\n{self.notes.explain()}\n\nWhen your work is done, call end_wake."

    @property
    def tools(self) -> list[Tool]:
        return [tool for tool, _ in self._toolbox.values()]

    @property
    def opening(self) -> str:
        return opening(self.situation, self.notes_shown, has_notes_tools=bool(self.notes.tools))

    @property
    def prompt(self) -> str:
        """The whole wake as one text, for an agent that has no other way to learn the tools."""
        tools = "\n".join(f"- {t.name} {signature(t.schema)}\n  {t.description}" for t in self.tools)
        done = f"\n\n# Your calls so far in this wake\n\n{self.calls_so_far()}" if self.actions else ""
        return f"# Your job\n\n{self.brief}\n\n# Tools\n\n{tools}\n\n{self.opening}{done}"

    @property
    def reached(self) -> bool:
        """Whether any call has got through to the business or the notes."""
        return any(action.handled_by != "wake" for action in self.actions)

    def call(self, tool: str, /, **args: Any) -> Reply:
        return self.send(tool, to_json(args))

    def send(self, tool: str, arguments: str, *, refuse: str = "", source: str | None = None) -> Reply:
        """Take one call with its arguments as JSON text. With `refuse`, only record and refuse it.

        `source` is the text that the call was recovered from, if it did not come as a call.
        """
        name = tool if tool in self._toolbox else tool_meant(valid_text(tool[:100]), self._toolbox)
        handled_by: Owner = "wake"
        cleaned, respelt = None, False
        try:
            if refuse:
                raise BadArguments(refuse)
            found, owner = self._find(name)
            cleaned, values, respelt = found.understand(arguments)
            handled_by = owner
            if owner == "notes" and self.host:
                step = f"call {len(self.actions) + 1}: {name} {crc32(cleaned.encode()):08x}"
                text = self.host.take(self.notes, step, partial(found.function, self.notes, **values))
            else:
                text = found.run(self.notes if owner == "notes" else self.world, values)
            reply = Reply(text, True)
        except (BadArguments, Refusal, NotesRefusal) as refusal:
            reply = Reply(valid_text(f"Refused: {refusal}"), False)
        if not source and (respelt or (name != tool and name in self._toolbox)):
            source = f"{tool[:100]} {arguments}"
        as_sent = valid_text(source[:RAW_CHARS_KEPT]) if source else None
        recorded = cleaned or _as_given(arguments, readable=not refuse)
        self.actions.append(Action(name, recorded, reply.text, reply.ok, handled_by, self.turn, as_sent))
        if reply.ok and name == "end_wake":
            self.end("end_wake")
        elif len(self.actions) >= MAX_CALLS:
            self.end("call_limit")
        return reply

    def repeat(self, action: Action) -> None:
        """Take a recorded call again. One that the wake refused changed nothing, and is only noted."""
        if action.handled_by == "wake":
            self.actions.append(action)
        else:
            self.send(action.tool, action.args, source=action.as_sent)

    def _find(self, name: str) -> tuple[Tool, Owner]:
        if name not in self._toolbox:
            raise BadArguments(unknown("tool", name, self._toolbox))
        tool, owner = self._toolbox[name]
        if self.ended_by and owner != "notes":
            raise BadArguments("The wake is over, so this was not done.")
        return tool, owner

    def end(self, reason: str) -> None:
        """Let the business run on. The notes can still be written, until `close`."""
        if self.ended_by is None:
            self.ended_by, self.steps_at_end = reason, len(self.world.log.steps)
            self.world.advance()
            self._tell_notes(result="\n".join(self.world.core.feedback))

    def _tell_notes(self, **news: Any) -> None:
        if self.notes is not NO_NOTES:
            self.notes.waking = self.notes.waking._replace(**news)

    def closing_prompt(self) -> str:
        """What a model is asked between `end` and `close`."""
        prompt = partial(self.notes.closing_prompt, self.notes.waking.result)
        return self.host.take(self.notes, "closing prompt", prompt) if self.host else prompt()

    def close(self, reason: str = "no_call") -> None:
        """`reason` counts only if the wake has not ended yet."""
        self.end(reason)
        if not self.host:
            self.notes.close(self.transcript)
        else:
            step = f"closing after {len(self.actions)} calls"
            self.host.finish(step, lambda: self.notes.close(self.transcript) if self.closes_notes else None)

    async def aside(self, work: Callable[[], T]) -> T:
        """Do anything to this wake from an event loop, which a slow strategy must not hold up."""
        return await aside(self.host, work)

    def transcript(self) -> str:
        return f"{self.situation}\n\n{self.calls_so_far()}"

    def calls_so_far(self) -> str:
        parts = [(place, f"You said: {text}") for place, text in self._said]
        parts += [(place, f"> {a.tool} {a.args}\n{a.result}") for place, a in enumerate(self.actions)]
        return "\n\n".join(text for _, text in sorted(parts, key=lambda part: part[0]))

    def hear(self, text: str) -> None:
        """Note what a model said between its calls, for a strategy that keeps the transcript."""
        self._said.append((len(self.actions), text))
