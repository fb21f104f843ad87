"""Plain data that a world keeps, and the rows that it hands to the ledger."""

from dataclasses import dataclass, field
from typing import Any

import msgspec


class Record(msgspec.Struct):
    """Base of all state. Fields hold numbers, text, lists, tuples, dicts and other records, never sets."""


@dataclass
class Log:
    """What has happened since the runner last collected. It is no part of the state."""

    day: int
    postings: list[tuple[int, str, int, str]] = field(default_factory=list)
    events: list[tuple[int, str, bool, dict[str, Any]]] = field(default_factory=list)
    metrics: list[tuple[int, str, float]] = field(default_factory=list)
    steps: list[tuple[int, str, str, str, tuple[str, ...], str, str]] = field(default_factory=list)

    def collect(self) -> "Log":
        taken = Log(self.day, self.postings, self.events, self.metrics, self.steps)
        self.postings, self.events, self.metrics, self.steps = [], [], [], []
        return taken
