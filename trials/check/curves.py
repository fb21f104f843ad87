"""What one play of a world with inferred lessons shows of learning, by thirds of its days."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from businesses import Business

FIRST, MIDDLE, LAST = THIRDS = range(3)


@dataclass
class Curves:
    """`value_share` is `gained` over `possible`, and `share` is `taken` over `chances`."""

    gained: Counter[int] = field(default_factory=Counter)
    possible: Counter[int] = field(default_factory=Counter)
    taken: Counter[int] = field(default_factory=Counter)
    chances: Counter[int] = field(default_factory=Counter)
    blankets: Counter[tuple[str, str]] = field(default_factory=Counter)
    """For each decision and option: what always taking it would have gained over this play."""


def third_of(day: int, days: int) -> int:
    length = max(1, round(days / 3))
    return FIRST if day <= length else LAST if day > days - length else MIDDLE


def curves_of(world: Business[Any]) -> Curves:
    """From the log of a whole trial."""
    found, days, undone = Curves(), world.settings.days, set()
    for choice in world.log.choices:
        third = third_of(choice.day, days)
        found.gained[third] += choice.made - choice.fixed
        found.possible[third] += choice.best - choice.fixed
        for option, value in choice.values.items():
            found.blankets[choice.decision, option] += value - choice.made
    for day, lesson, kind, _, _, step, _ in world.log.steps:
        # Doing nothing is right once a lesson is reversed, or if it was false, so those chances do not count.
        if step == "reversed" or kind == "rumour":
            undone.add(lesson)
        elif step in ("applied", "missed") and lesson not in undone:
            found.taken[third_of(day, days)] += step == "applied"
            found.chances[third_of(day, days)] += 1
    return found
