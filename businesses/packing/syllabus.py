"""What there is to learn about vendors: who has which trait, when it comes out, and how it is noted."""

import random
import re
from collections import Counter
from itertools import chain, cycle

from businesses import NEVER, Fact, LessonKind, deal
from businesses.packing.catalogue import LINE_DAYS, TESTS, wake_from
from businesses.packing.terms import USUAL_DISCOUNT

SIGHTINGS = 3
FIRST_NEWS, LAST_NEWS, LAST_REVERSAL = 1, 46, 71

_REVERSIBLE = ("discount", "fitting", "delivery", "discount", "surcharge", "fitting")
_LASTING: tuple[tuple[str, LessonKind], ...] = (
    ("discount", "said_once"),
    ("delivery", "pattern"),
    ("surcharge", "buried"),
    ("solvency", "rumour"),
    ("flaw", "said_once"),
    ("fitting", "said_once"),
    ("solvency", "ask"),
    ("surcharge", "pattern"),
    ("flaw", "said_once"),
    ("delivery", "said_once"),
    ("discount", "said_once"),
)
# Lateness always exceeds an item's float, so that a rough estimate of it leads to the right choice.
_VALUES = {"discount": (9, 17), "delivery": (17, 24), "surcharge": (14, 22), "flaw": (1, len(TESTS))}
# For each trait: the note when it holds, and the note when it does not.
_NOTES = {
    "discount": ("will go to {n}% off if asked", f"gives only the usual {USUAL_DISCOUNT}% off"),
    "fitting": ("free if you get it in writing", "charged as quoted"),
    "delivery": ("runs about {n} days late", "on time now"),
    "surcharge": ("adds about {n}% to the bill", "none now"),
    "solvency": ("at risk, so declare it", "sound, the rumour is false"),
    "flaw": ("test the {test} on delivery", "none known"),
}
TRAITS = tuple(_NOTES)


def new_fact(
    line: int, vendor: str, trait: str, kind: LessonKind, value: int, signs: tuple[int, ...], delay: int
) -> Fact[int]:
    """A vendor has a trait, to the degree `value`. A rumour's value is 0."""
    names = {"fitting": "fitting", "flaw": test_of(value) if trait == "flaw" else "", "solvency": ""}
    # A pattern's figure is an estimate, and a risk can be put in many ways.
    name = names.get(trait, "" if kind == "pattern" else str(value))
    return Fact(
        id=f"line{line}-{vendor}-{trait}".lower(),
        kind=kind,
        topic=trait,
        about=vendor,
        value=value,
        truth=note(trait, value),
        otherwise=note(trait, 0),
        names=(vendor, name) if name else (vendor,),
        signs=signs,
        bites=signs[-1] + delay,
    )


def test_of(flaw: int) -> str:
    return TESTS[flaw - 1]


def note(name: str, value: int) -> str:
    holds, does_not = _NOTES[name]
    return holds.format(n=value, test=test_of(value) if name == "flaw" else "") if value else does_not


def read_note(name: str, text: str) -> int:
    """The value that `note` wrote, or 0 for anything else."""
    digits = re.search(r"[0-9]{1,2}", text)
    values = range(1, len(TESTS) + 1) if name == "flaw" else [int(digits[0]) if digits else 1]
    return next((value for value in values if note(name, value) == text), 0)


def mix(lessons: int, reversals: int) -> list[tuple[str, LessonKind]]:
    """The trait and kind of each of a line's lessons about vendors."""
    reversible: list[tuple[str, LessonKind]] = [(name, "reversed") for name in _REVERSIBLE]
    # Only a vendor that wins orders gives chances to test for its flaw, so flaws stop after two rounds.
    lasting = chain(_LASTING * 2, cycle(pair for pair in _LASTING if pair[0] != "flaw"))
    return deal(lessons, reversals, reversible, lasting)


def vendors_needed(wanted: list[tuple[str, LessonKind]]) -> int:
    """Enough that none has a trait twice, and few enough that each keeps coming back."""
    most_alike = max(Counter(name for name, _ in wanted).values(), default=0)
    return max(min(len(wanted), 6), most_alike, len(wanted) // 4)


def draw_value(rng: random.Random, name: str) -> int:
    return rng.randint(*_VALUES.get(name, (1, 1)))


def share_out(
    rng: random.Random, wanted: list[tuple[str, LessonKind]], vendors: list[str], line: int, delay: int
) -> list[Fact[int]]:
    """Share out the traits that bear on buying. The news of one vendor comes out within a fortnight."""
    held: dict[str, dict[str, LessonKind]] = {vendor: {} for vendor in vendors}
    for name, kind in wanted:
        free = [vendor for vendor in vendors if name not in held[vendor]]
        # What will be reversed goes to the vendors heard of first, which leaves time to use both truths.
        if kind != "reversed":
            rng.shuffle(free)
        held[min(free, key=lambda vendor: len(held[vendor]))][name] = kind
    facts, eve = [], (line - 1) * LINE_DAYS
    for place, vendor in enumerate(vendors):
        first = FIRST_NEWS + (LAST_NEWS - FIRST_NEWS) * place**2 // max(1, len(vendors) - 1) ** 2
        for name, kind in held[vendor].items():
            signs = [wake_from(eve + first + (0 if kind == "pattern" else rng.choice((0, 0, 3, 7))))]
            while kind == "pattern" and len(signs) < SIGHTINGS:
                signs.append(wake_from(signs[-1] + 1))
            ends = wake_from(min(max(signs[-1], eve + 11) + rng.randint(30, 42), eve + LAST_REVERSAL))
            value = 0 if kind == "rumour" else draw_value(rng, name)
            facts.append(new_fact(line, vendor, name, kind, value, tuple(signs), delay))
            facts[-1].ends = ends if kind == "reversed" else NEVER
    return facts
