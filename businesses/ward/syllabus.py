"""Which lessons arrive when, what each is about, and the shifts in which it will matter."""

import random
from functools import lru_cache
from itertools import cycle
from typing import NamedTuple

from businesses import NEVER, Chance, LessonKind, Settings, deal
from businesses.ward.generate import DEPARTMENTS, PROBLEMS, RELATIONS, hospital
from businesses.ward.state import BAY_BEDS, DISCLOSURES, SHIFTS, TASKS, PlannedFact, World, now, when
from businesses.ward.topics import (
    BARRED,
    CUSTOMS,
    USUAL,
    caller_key,
    names_in,
    note,
    patient_in,
    subject,
    task_key,
)

TERM = 9
"""Shifts in a trial of the default length. Each term brings `lessons` lessons."""
SIGHTINGS = 3
"""Shifts running in which a log must show something for it to be a pattern."""
_KINDS: tuple[LessonKind, ...] = (
    *("said_once", "pattern", "ask", "buried", "rumour"),
    *("said_once", "said_once", "said_once", "said_once"),
)
_ASKABLE = ("bed", "nurse", "journey", "travel", "caller", "route")
_TOPICS: dict[LessonKind, tuple[str, ...]] = {
    "said_once": ("task", "caller", "caller", "bed", "travel", "route", "nurse"),
    "reversed": (*_ASKABLE, "task"),
    "pattern": ("journey", "nurse"),
    "buried": ("nurse", "journey", "route", "caller"),
    "ask": _ASKABLE,
    "rumour": _ASKABLE,
}
# Limits on live lessons, which leave some of everything as the manual has it and a bed for all who need one.
MOST_CLOSED_BEDS, MOST_JOURNEYS, MOST_ROUTES, MOST_NURSES = 2, 8, 10, 60
CROWD_OF_NURSES = 5
"""A shift needs few bank nurses, so past this many another topic gives a lesson more chances."""


class Slot(NamedTuple):
    start: int
    kind: LessonKind
    topic: str


def delay(settings: Settings) -> int:
    """Shifts from a lesson to its first use. With no delay that is the next shift."""
    return max(1, settings.recall_delay * len(SHIFTS))


def customs(settings: Settings) -> tuple[str, ...]:
    """The ward's customs are the first lessons, as far as there are lessons that never reverse."""
    return CUSTOMS[: max(0, settings.lessons - settings.reversals)]


@lru_cache(maxsize=64)
def timetable(seed: int, settings: Settings, term: int) -> tuple[Slot, ...]:
    rng, left = Chance(seed).rng("term", term), settings.days * len(SHIFTS) - term * TERM
    slots = []
    if term == 0:
        told: list[LessonKind] = ["said_once", "buried"]
        rng.shuffle(told)
        slots = [Slot(0, kind, topic) for kind, topic in zip(told, customs(settings), strict=False)]
    share = min(left, TERM) / TERM
    count = max(0, round(settings.lessons * share) - len(slots))
    kinds: list[LessonKind] = deal(count, round(settings.reversals * share), ["reversed"], _KINDS)
    rng.shuffle(kinds)
    decks = {kind: rng.sample(topics, len(topics)) for kind, topics in _TOPICS.items()}
    decks["said_once"].insert(0, "task")
    dealers = {kind: cycle(deck) for kind, deck in decks.items()}
    for place, kind in enumerate(kinds):
        # A lesson comes early enough to be used at least twice before the trial ends.
        window = min(TERM, left - delay(settings) - (3 if kind in ("pattern", "reversed") else 1))
        if window > 0 or term == 0:
            slots.append(Slot(term * TERM + place * max(window, 0) // count, kind, next(dealers[kind])))
    return tuple(slots)


def add_facts(world: World) -> None:
    """Add this shift's new facts to the ward."""
    term = now(world) // TERM
    for number, slot in enumerate(timetable(world.seed, world.settings, term), start=1):
        fact_id = f"L{term * world.settings.lessons + number}"
        if slot.start == now(world) and (fact := _invent(world, fact_id, slot)):
            world.state.facts[fact.subject] = fact


def _invent(world: World, fact_id: str, slot: Slot) -> PlannedFact | None:
    if slot.topic in CUSTOMS:
        return _fact(fact_id, slot, "", hospital(world.seed).customs[slot.topic], [0], NEVER)
    rng = world.chance.rng("lesson", fact_id)
    uses, ends = _uses(world, rng, slot)
    others = _TOPICS[slot.kind]
    crowded = sum(fact.topic == "nurse" for fact in world.state.facts.values()) >= CROWD_OF_NURSES
    topics = [slot.topic, *rng.sample(others, len(others))]
    for topic in sorted(topics, key=lambda topic: crowded and topic == "nurse"):
        if keys := _free_keys(world, topic, uses[-1]):
            key = rng.choice(keys)
            world.state.nurses_drawn += topic == "nurse"
            for patient in world.state.patients:
                if patient.name == patient_in(topic, key):
                    patient.leaves = max(patient.leaves, uses[-1] + 1)
            value = _value(world, rng, topic, key, uses)
            return _fact(fact_id, slot._replace(topic=topic), key, value, uses, ends)
    return None


def _fact(fact_id: str, slot: Slot, key: str, value: str, uses: list[int], ends: int) -> PlannedFact:
    start, kind, topic = slot
    # Customs last for good, a patient's wishes until they leave, and all else but a task for a term at least.
    retires = max(uses[-1], 0 if ends == NEVER else ends) + 1
    if topic != "task":
        retires = NEVER if topic in CUSTOMS or patient_in(topic, key) else max(retires, start + TERM)
    return PlannedFact(
        id=fact_id,
        kind=kind,
        topic=topic,
        about=key,
        value=value,
        truth=note(topic, value),
        otherwise=USUAL,
        subject=subject(topic, key),
        names=names_in(topic, key, value),
        house_rule=topic in CUSTOMS,
        signs=tuple(range(start, start + (SIGHTINGS if kind == "pattern" else 1))),
        bites=uses[0],
        ends=ends,
        retires=retires,
        uses=uses,
    )


def _uses(world: World, rng: random.Random, slot: Slot) -> tuple[list[int], int]:
    """The shifts in which the lesson will matter, and the one in which it is reversed."""
    end = world.settings.days * len(SHIFTS)
    first = slot.start + delay(world.settings) + (SIGHTINGS - 1 if slot.kind == "pattern" else 0)
    uses, ends = [first], None
    if slot.kind == "reversed":
        ends = first + (rng.randint(1, 2) if first + 4 < end else 1)
        uses = list(range(first, ends))
    since = ends or first
    later = range(since + 1, min(since + 7, end))
    count = 2 if ends or slot.topic == "task" or world.settings.lessons > 30 else 3
    return uses + sorted(rng.sample(later, min(count, len(later)))), ends or NEVER


def keys_of(world: World, topic: str) -> list[str]:
    """All that a remark on the topic could be about."""
    site = hospital(world.seed)
    names = [patient.name for patient in world.state.patients if patient.long_stay]
    match topic:
        case "bed":
            return [bed for beds in BAY_BEDS.values() for bed in beds if bed not in site.fittings]
        case "caller":
            return [caller_key(name, relation) for name in names for relation in RELATIONS]
        case "task":
            return [task_key(task, name) for name in names for task in TASKS]
    return list({"nurse": site.regulars, "journey": DEPARTMENTS, "travel": names, "route": PROBLEMS}[topic])


def _free_keys(world: World, topic: str, last_use: int) -> list[str]:
    state = world.state
    taken = [fact.about for fact in state.facts.values() if fact.topic == topic]
    limit = {"journey": MOST_JOURNEYS, "route": MOST_ROUTES, "nurse": MOST_NURSES}.get(topic)
    if limit and len(taken) >= limit:
        return []
    if topic == "nurse":
        return [hospital(world.seed).newcomer(state.nurses_drawn)]
    keys = [key for key in keys_of(world, topic) if key not in taken]
    if topic == "bed":
        full = [beds for beds in BAY_BEDS.values() if sum(bed in beds for bed in taken) >= MOST_CLOSED_BEDS]
        return [key for key in keys if not any(key in beds for beds in full)]
    leaving = [patient.name for patient in state.patients if patient.leaves <= last_use]
    return [key for key in keys if patient_in(topic, key) not in leaving] or keys


def _value(world: World, rng: random.Random, topic: str, key: str, uses: list[int]) -> str:
    """Something other than what the manual says."""
    site = hospital(world.seed)
    rules = site.rules
    match topic:
        case "bed":
            return when(uses[0])
        case "task":
            return " and ".join(map(when, uses))
        case "journey":
            return str(rules.journeys[key] + rng.randrange(20, 40, 5))
        case "travel":
            need = next(patient.need for patient in world.state.patients if patient.name == key)
            return rng.choice([by for by in ("trolley", "bed") if by != rules.equipment[need]])
        case "caller":
            usual = rules.callers[site.standing(*key.split("'s "))]
            return rng.choice([level for level in DISCLOSURES if level != usual])
        case "route":
            return rng.choice([desk for desk in PROBLEMS[key] if desk not in rules.routes[key]])
    return BARRED
