"""Which lessons a trial holds, when each arrives, and on which days a customer puts it to the test."""

from collections import defaultdict
from functools import lru_cache
from itertools import cycle, islice, product
from typing import NamedTuple

from businesses import Chance, Lesson, LessonKind, Settings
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
REVERSIBLE = ("swap", "credit", "half", "engineer", "credit")
ABOUT = {"credit": "customer", "half": "building", "engineer": "building"}


class Slot(NamedTuple):
    """A lesson's place in the trial. It can be known from `day`, and `turns` is 0 unless it is reversed."""

    number: int
    kind: LessonKind
    meaning: str
    day: int
    turns: int

    @property
    def id(self) -> str:
        return f"L{self.number}"

    @property
    def about(self) -> str:
        """An enquiry can test one lesson about each of its machine, its customer and its building."""
        return ABOUT.get(self.meaning, "machine")


class Syllabus:
    def __init__(self, seed: int, settings: Settings) -> None:
        self.customers = min(12, max(8, settings.lessons // 7))
        self.slots: list[Slot] = []
        self.arriving: dict[int, list[Slot]] = defaultdict(list)
        self.turning: dict[int, list[Slot]] = defaultdict(list)
        self.retiring: dict[int, list[Slot]] = defaultdict(list)
        self.tested: dict[tuple[int, str], list[Slot]] = defaultdict(list)
        self._rng, self._settings = Chance(seed).rng("syllabus"), settings
        self._spread_lessons()
        # The last days are crowded, so every lesson gets two chances, latest first, before any gets more.
        for turns in ((0, 1), (2, 3)):
            for slot, turn in product(reversed(self.slots), turns):
                self._add_chance(slot, turn)

    def _spread_lessons(self) -> None:
        days, lessons, delay = self._settings.days, self._settings.lessons, self._settings.recall_delay
        deck: list[tuple[LessonKind, str]] = [
            ("reversed", meaning) for meaning in islice(cycle(REVERSIBLE), self._settings.reversals)
        ]
        deck = [*deck, *islice(cycle(LASTING), lessons)][:lessons]
        count, last = -(-lessons * days // DEFAULT_DAYS), max(days - delay - 1, (days + 1) // 2)
        for number in range(count):
            if number % lessons == 0:
                self._rng.shuffle(deck)
            kind, meaning = deck[number % lessons]
            # A reversal needs days after it, and a pattern a day before it.
            day = 1 + number * max(1, last - 2 * (kind == "reversed")) // count
            day = max(day, 2) if kind == "pattern" else day
            slot = Slot(number, kind, meaning, day, day + delay + 1 if kind == "reversed" else 0)
            self.slots.append(slot)
            self.arriving[day].append(slot)
            self.retiring[day + delay + WINDOW].append(slot)
            if slot.turns:
                self.turning[slot.turns].append(slot)

    def _add_chance(self, slot: Slot, turn: int) -> None:
        first = slot.day + self._settings.recall_delay
        days = range(first, min(first + WINDOW, self._settings.days + 1))
        if slot.turns:
            days = days[:1] if turn == 1 else days[2:]
        elif turn == CHANCES:
            return
        elif turn == 0:
            days = days[len(days) // 2 :]
        free = [day for day in days if len(self.tested[day, slot.about]) < self.customers]
        fresh = [day for day in free if slot not in self.tested[day, slot.about]]
        if free:
            self.tested[self._rng.choice(fresh or free), slot.about].append(slot)


@lru_cache(maxsize=16)
def syllabus_of(seed: int, settings: Settings) -> Syllabus:
    return Syllabus(seed, settings)


class Topic(NamedTuple):
    """What a remark is about. `slots` fill its wording, and `fault` is the line of the guide concerned."""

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
    return Topic(code, batch, fault, slots)


def lesson_of(seed: int, slot: Slot) -> Lesson:
    topic = topic_of(seed, slot.about, slot.number)
    subject = topic.slots["subject"]
    names = {"machine": (topic.batch,), "customer": tuple(subject.split()[:3:2]), "building": (subject,)}
    return Lesson(slot.id, slot.kind, subject, as_fact(slot.meaning, topic.slots), names[slot.about])


def reversal_of(seed: int, slot: Slot) -> tuple[str, dict[str, str]]:
    """What is said when a lesson stops being true: a meaning, and its slots."""
    slots, engineers = topic_of(seed, slot.about, slot.number).slots, firm_of(seed).engineers
    if slot.about != "building":
        return f"un{slot.meaning}", slots
    return slot.meaning, slots | {
        "half": HALVES[slots["half"] == HALVES[0]],
        "engineer": engineers[engineers.index(slots["engineer"]) - 1],
    }
