"""What a note-taking strategy is: files, tools that change them, and a way of showing them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from inspect import iscoroutinefunction
from itertools import accumulate, takewhile
from typing import Any, ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from memory.services import NO_SERVICES, Service, Services

Call = Callable[..., tuple[str, bool]]
"""Calls a tool by name with keyword arguments, and gives its text and whether it was accepted."""

MAX_FILES = 200
_PATH = re.compile(r"(?:\w(?:[\w .-]{0,58}\w)?/){0,9}\w(?:[\w .-]{0,58}\w)?")


class NotesRefusal(Exception):
    """A notes tool's "no", shown to the agent. The notes stay as they were."""


class Options(BaseModel):
    """A strategy adds options of its own in a subclass."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    cap: int = Field(default=4_000, ge=100, le=2_000_000, description="Characters of notes shown at waking.")
    store_cap: int = Field(default=100_000, ge=100, le=2_000_000, description="Characters of notes stored.")
    prompt: str = Field(
        default="", max_length=50_000, description="Instructions added to the strategy's own."
    )
    model: str | dict[str, Any] | None = Field(default=None, description="Its model, if not the agent's.")
    embedder: str | dict[str, Any] | None = Field(default=None, description="Its embedding model.")


class Waking(NamedTuple):
    """What a strategy is told of the wake: no more than the agent is. `lessons` is for `coached` alone."""

    day: int
    lessons: Sequence[str] = ()
    brief: str = ""
    situation: str = ""
    services: Services = NO_SERVICES
    shown: str | None = None
    """The notes that the agent was shown, once it has been."""
    result: str = ""
    """The feedback on the wake, once it has ended."""


class Strategy:
    """One trial's notes. A strategy is built anew for each wake, and keeps only `files` and its folder.

    `show`, `closing_prompt`, `close` and the tools may be `async`.
    """

    uses: ClassVar[Sequence[Service]] = ()
    """Which of `self.services` it needs, so that a study that lacks one is refused before it starts."""
    needs_extra: ClassVar[tuple[str, str] | None] = None
    """The extra of Daybook's that it needs, and a module which that brings."""
    options_type: ClassVar[type[Options]] = Options
    main_file: ClassVar[str] = "notes.md"
    instructions: ClassVar[str]
    """For the brief. `{cap}` and `{store_cap}` are filled in."""
    tools: ClassVar[Sequence[Callable[..., str]]] = ()
    """Typed methods with docstrings, which return text or raise `NotesRefusal`."""
    reminder: ClassVar[str] = (
        "This wake is over, and only the notes tools work now. Bring your notes up to date if need be."
    )
    """If `closing_prompt` gives this, a model that has just written its notes is spared the turn."""

    def __init__(self, options: Options, files: Mapping[str, str], waking: Waking) -> None:
        self.options, self.files, self.waking = options, dict(files), waking

    @cached_property
    def services(self) -> Services:
        return self.waking.services

    def explain(self) -> str:
        own = self.instructions.replace("{cap}", f"{self.options.cap:,}")
        return f"{own.replace('{store_cap}', f'{self.options.store_cap:,}')}\n\n{self.options.prompt}".strip()

    def show(self) -> str:
        """What the agent sees at waking. The runner cuts anything past the cap."""
        return self.text

    def closing_prompt(self, result: str) -> str:
        """What a model is asked in its closing turn. `result` is the feedback on the wake just ended."""
        return Strategy.reminder  # A subclass may mean something else by that name.

    def close(self, transcript: Callable[[], str]) -> None:
        """Called when the wake is over, with a way to get all that was said and done in it."""

    def adopt(self, files: Mapping[str, str]) -> None:
        """Start from given notes. They are refused if they do not fit."""
        self.write(self.main_file, "\n".join(files.values()))
        self.require_fit(self.text if type(self).uses or iscoroutinefunction(self.show) else self.show())

    def recall(self, call: Call) -> str:
        """For scripted players: what was shown, with whatever else the tools can fetch."""
        return self.show()[: self.options.cap] if self.waking.shown is None else self.waking.shown

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        """For scripted players: save through the tools.

        `lines` is all that the player wants to remember, oldest first. `changes` is what it learned or
        withdrew in this wake, for a strategy that can only append.
        """

    @staticmethod
    def sample_reply(prompt: str) -> str:
        """For `check` and `--dry-run`, which ask no model: a reply in the form that this strategy expects."""
        return "\n".join(dict.fromkeys(re.findall(r"^(?:You said: )?(- .*)", prompt, re.MULTILINE)[::-1]))

    @property
    def text(self) -> str:
        return self.files.get(self.main_file, "")

    def replace(self, text: str, cap: int | None = None) -> str:
        """Replace the main file, if the text can all be shown. Gives a receipt for the agent."""
        self.require_fit(text, cap)
        self.write(self.main_file, text)
        return f"Saved: {len(text):,} of {cap or self.options.cap:,} characters."

    def write(self, path: str, text: str) -> None:
        """Replace one file, or with empty text remove it, if the store has room."""
        if not _PATH.fullmatch(path) or len(path.encode()) > 200:
            raise NotesRefusal(
                "A path is up to ten names of at most 60 letters, digits, spaces, dots and dashes, "
                "joined by '/', in at most 200 bytes. It cannot use '..' or start with '/'."
            )
        files = {name: body for name, body in {**self.files, path: text}.items() if body}
        for other in files.keys() - {path}:
            shorter, longer = sorted((f"{path}/".casefold(), f"{other}/".casefold()), key=len)
            if longer.startswith(shorter):
                raise NotesRefusal(f"{path} clashes with {other}.")
        if len(files) > MAX_FILES:
            raise NotesRefusal(f"The limit is {MAX_FILES} files.")
        self.require_fit("".join(files.values()), self.options.store_cap)
        self.files = files

    def require_fit(self, text: str, cap: int | None = None) -> None:
        cap = cap or self.options.cap
        if len(text) > cap:
            raise NotesRefusal(
                f"That would make {len(text):,} characters, over the limit of {cap:,}. Nothing was changed."
            )

    def stored(self) -> str:
        """All the files as one text, for the ledger."""
        if self.files.keys() <= {self.main_file}:
            return self.text
        return "\n\n".join(f"==> {path} <==\n{text}" for path, text in sorted(self.files.items()))


def newest(parts: Sequence[str], room: int, joint: str = "\n") -> str:
    """As many whole parts from the end as fit in `room` characters."""
    return joint.join(parts[len(parts) - _fitting(reversed(parts), room, joint) :])


def first(parts: Sequence[str], room: int, joint: str = "\n") -> str:
    """As many whole parts from the start as fit in `room` characters."""
    return joint.join(parts[: _fitting(parts, room, joint)])


def _fitting(parts: Iterable[str], room: int, joint: str) -> int:
    ends = accumulate(len(part) + len(joint) for part in parts)
    return sum(1 for _ in takewhile(lambda end: end <= room + len(joint), ends))
