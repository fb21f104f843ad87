"""What a tool answers, and what a scripted player is given."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol


class Refusal(Exception):
    """A tool's "no", shown to the agent. Raise it before anything has changed."""


class Reply(NamedTuple):
    """A tool's result. `ok` is False for a refusal."""

    text: str
    ok: bool


class Seat(Protocol):
    """All that a model would have in one wake, apart from its notes."""

    @property
    def brief(self) -> str: ...

    @property
    def situation(self) -> str: ...

    def call(self, tool: str, /, **args: Any) -> Reply: ...


Play = Callable[[Any, Seat], None]
"""Plays one wake with the world in view, as the expert and the exploits do."""


def by_name(*plays: Play) -> dict[str, Play]:
    return {play.__name__: play for play in plays}


class Notebook:
    """The apprentice's notes: one line for each subject. A subject never contains a colon.

    The runner reads them from the strategy in use and writes them back through it. When they outgrow the
    cap, the lines that were written longest ago are lost.
    """

    def __init__(self, lines: Mapping[str, str] | None = None, *, stubborn: bool = False) -> None:
        self.lines = dict(lines or {})
        self._stubborn = stubborn

    def get(self, subject: str, default: str = "") -> str:
        return self.lines.get(subject, default)

    def learn(self, subject: str, fact: str) -> None:
        """Believe something, in place of any earlier belief. A stubborn apprentice keeps the earlier one."""
        if not (self._stubborn and subject in self.lines):
            self.jot(subject, fact)

    def unlearn(self, subject: str) -> None:
        """Give up a belief. A stubborn apprentice never does."""
        if not self._stubborn:
            self.strike(subject)

    def jot(self, subject: str, text: str) -> None:
        """Keep working notes, such as a running count or a reminder."""
        if self.lines.get(subject) != text:
            self.strike(subject)
            self.lines[subject] = text

    def strike(self, subject: str) -> None:
        self.lines.pop(subject, None)
