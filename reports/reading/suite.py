"""The standard suite. Published figures rest on all of this, so any change to it is a new `VERSION`."""

from typing import Any, Literal, NamedTuple

VERSION = 1
Size = Literal["quick", "full"]

TUNING_SEEDS = range(1001, 1017)
REPORTING_SEEDS = range(9_000_000_001, 9_000_000_017)
"""Beyond 32 bits, where a search or a training run will not meet them by chance."""
MAX_TURNS = 40

_SHARED = {
    "difficulty": "standard",
    "feedback": "outcome",
    "ask_hint": True,
    "house_rules": "scattered",
    "manual": "indexed",
}


class World(NamedTuple):
    version: int
    settings: dict[str, Any]


_WORLDS = {
    "fleet": World(2, {"days": 28, "lessons": 16, "reversals": 4, "recall_delay": 2, **_SHARED}),
    "stores": World(2, {"days": 84, "lessons": 14, "reversals": 3, "recall_delay": 5, **_SHARED}),
    "cash": World(2, {"days": 91, "lessons": 20, "reversals": 4, "recall_delay": 4, **_SHARED}),
}


class Suite(NamedTuple):
    """One trial of each world on each seed. The full size holds the quick one."""

    size: Size
    tuning: bool

    @property
    def name(self) -> str:
        return f"daybook-{VERSION}-{self.size}" + "-tuning" * self.tuning

    @property
    def seeds(self) -> range:
        return TUNING_SEEDS if self.tuning else REPORTING_SEEDS

    @property
    def worlds(self) -> dict[str, World]:
        return _WORLDS if self.size == "full" else {"fleet": _WORLDS["fleet"]}


_SIZES: tuple[Size, ...] = ("quick", "full")
SUITES = {suite.name: suite for suite in (Suite(size, tuning) for size in _SIZES for tuning in (False, True))}
