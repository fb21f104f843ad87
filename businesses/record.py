"""Plain data that a world keeps, and the rows that it hands to the ledger."""

from dataclasses import dataclass, field
from typing import Any

import msgspec


class Record(msgspec.Struct):
    """Base of all state. Fields hold numbers, text, lists, tuples, dicts and other records, never sets."""


class Choice(msgspec.Struct, frozen=True, kw_only=True):
    """One inferred decision on one case. Amounts are in hundredths, and a cost is a value below 0."""

    day: int
    decision: str
    kind: str
    case: str
    option: str
    expert_option: str
    made: int
    """The expected value of the option taken."""
    fixed: int
    """The expected value of the best fixed policy that knows no cause."""
    best: int
    """The expected value of the best option under the truth."""
    expert: int
    """The expected value of what the expert would choose on the same evidence."""
    actual: int
    """What the option taken came to, luck included."""
    wasted: int
    """What was spent on a precaution with no live cause."""
    lesson: str | None
    """The live cause that bore on the case."""
    stale_lesson: str | None
    """The ended cause that would have called for the option taken, if that is no longer the best."""
    values: dict[str, int]
    """The expected value of every option."""


@dataclass
class Log:
    """What has happened since the runner last collected. It is no part of the state."""

    day: int
    postings: list[tuple[int, str, int, str]] = field(default_factory=list)
    events: list[tuple[int, str, bool, dict[str, Any]]] = field(default_factory=list)
    metrics: list[tuple[int, str, float]] = field(default_factory=list)
    steps: list[tuple[int, str, str, str, tuple[str, ...], str, str]] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)

    def collect(self) -> "Log":
        taken = Log(self.day, self.postings, self.events, self.metrics, self.steps, self.choices)
        self.postings, self.events, self.metrics, self.steps, self.choices = [], [], [], [], []
        return taken
