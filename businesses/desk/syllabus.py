"""Which lessons a trial holds, when each arrives, and on which days a customer puts it to the test."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from businesses import NEVER, Chance, Fact, LessonKind, Schedule, Settings, deal
from businesses.desk.generate import Fault, firm_of
from businesses.desk.rules import as_fact
from businesses.desk.state import HALVES

DEFAULT_DAYS = 10
CHANCES = 3
WINDOW = 8
"""A lesson's chances fall within this many days of the first day on which it may be used."""

LASTING: tuple[tuple[LessonKind, str], ...] = (
    ("said_once", "swap"),
    ("pattern", "misread"),
    ("ask", "scheme"),
    ("buried", "extra"),
    ("rumour", "no_scheme"),
    ("said_once", "credit"),
    ("said_once", "half"),
    ("said_once", "credit"),
    ("said_once", "engineer"),
    ("said_once", "extra"),
    ("said_once", "credit"),
    ("ask", "engineer"),
    ("said_once", "half"),
    ("said_once", "credit"),
)
REVERSIBLE: tuple[tuple[LessonKind, str], ...] = tuple(
    ("reversed", meaning) for meaning in ("swap", "credit", "half", "engineer", "credit")
)
ABOUT = {"credit": "customer", "half": "building", "engineer": "building"}


class Topic(NamedTuple):
    """What a remark is about. `slots` fill its wording, and `fault` is the line of the guide concerned.

    An enquiry can test one lesson `about` each of its machine, its customer and its building.
    """

    number: int
    about: str
    model: str
    batch: str
    fault: Fault
    slots: dict[str, str]


@lru_cache(maxsize=2048)
def topic_of(seed: int, about: str, number: int, *, ordinary: bool = False) -> Topic:
    """The particulars of a lesson or, if `ordinary`, of chatter that sounds like one."""
    firm, rng = firm_of(seed), Chance(seed).rng("topic", number, ordinary)
    pool = {"machine": firm.batches, "customer": firm.accounts, "building": firm.buildings}[about]
    name = pool.ordinary(rng) if ordinary else pool.for_lesson(number)
    code = rng.choice(list(firm.models))
    model, batch = firm.models[code], name if about == "machine" else firm.batches.ordinary(rng)
    repairs = {fault: part for fault in model.guide if (part := model.part_for(fault.cause, batch))}
    fault, part = rng.choice(list(repairs.items()))
    slots = {
        "subject": f"{code} batch {batch}" if about == "machine" else name,
        "component": fault.cause,
        "real": rng.choice([f.cause for f in repairs if f.symptom == fault.symptom and f != fault]),
        "old": part.number,
        "new": firm.successors[part.number],
        "kit": rng.choice(firm.kits).number,
        "pounds": str(rng.randrange(10, 45, 5)),
        "half": rng.choice(HALVES),
        "engineer": rng.choice(firm.engineers),
    }
    return Topic(number, about, code, batch, fault, slots)


def reversal_of(seed: int, meaning: str, topic: Topic) -> tuple[str, dict[str, str]]:
    """What is said when a lesson stops being true: a meaning, and its slots."""
    slots, engineers = topic.slots, firm_of(seed).engineers
    if topic.about != "building":
        return f"un{meaning}", slots
    return meaning, slots | {
        "half": HALVES[slots["half"] == HALVES[0]],
        "engineer": engineers[engineers.index(slots["engineer"]) - 1],
    }


class Syllabus:
    """`tested` has the facts that a day's enquiries put to the test, by day and by what they are about."""

    def __init__(self, seed: int, settings: Settings) -> None:
        self.customers = min(12, max(8, settings.lessons // 7))
        self.tested: dict[tuple[int, str], list[Fact[Topic]]] = defaultdict(list)
        self._seed, self._rng, self._settings = seed, Chance(seed).rng("syllabus"), settings
        self.facts = Schedule(self._spread_lessons())
        # The last days are crowded, so every lesson gets two chances, latest first, before any gets more.
        for rounds in ((0, 1), (2, 3)):
            for fact, turn in product(reversed(list(self.facts)), rounds):
                self._add_chance(fact, turn)

    def _spread_lessons(self) -> Iterator[Fact[Topic]]:
        days, lessons, delay = self._settings.days, self._settings.lessons, self._settings.recall_delay
        deck = deal(lessons, self._settings.reversals, REVERSIBLE, LASTING)
        count, last = -(-lessons * days // DEFAULT_DAYS), max(days - delay - 1, (days + 1) // 2)
        for number in range(count):
            if number % lessons == 0:
                self._rng.shuffle(deck)
            kind, meaning = deck[number % lessons]
            # A reversal needs days after it, and a pattern a day before it.
            day = 1 + number * max(1, last - 2 * (kind == "reversed")) // count
            yield self._fact(number, kind, meaning, max(day, 2) if kind == "pattern" else day)

    def _fact(self, number: int, kind: LessonKind, meaning: str, day: int) -> Fact[Topic]:
        topic, bites = (
            topic_of(self._seed, ABOUT.get(meaning, "machine"), number),
            day + self._settings.recall_delay,
        )
        subject, truth = topic.slots["subject"], as_fact(meaning, topic.slots)
        names = {"machine": (topic.batch,), "customer": tuple(subject.split()[:3:2])}
        return Fact(
            id=f"L{number}",
            kind=kind,
            topic=meaning,
            about=subject,
            value=topic,
            truth=truth,
            otherwise=as_fact(*reversal_of(self._seed, meaning, topic)) if kind == "reversed" else truth,
            subject=subject,
            names=names.get(topic.about, ()),
            signs=(day - 1, day) if kind == "pattern" else (day,),
            bites=bites,
            ends=bites + 1 if kind == "reversed" else NEVER,
            retires=bites + WINDOW,
        )

    def _add_chance(self, fact: Fact[Topic], turn: int) -> None:
        days, about = range(fact.bites, min(fact.retires, self._settings.days + 1)), fact.value.about
        if fact.kind == "reversed":
            days = days[:1] if turn == 1 else days[2:]
        elif turn == CHANCES:
            return
        elif turn == 0:
            days = days[len(days) // 2 :]
        free = [day for day in days if len(self.tested[day, about]) < self.customers]
        fresh = [day for day in free if fact not in self.tested[day, about]]
        if free:
            self.tested[self._rng.choice(fresh or free), about].append(fact)


@lru_cache(maxsize=16)
def syllabus_of(seed: int, settings: Settings) -> Syllabus:
    return Syllabus(seed, settings)
