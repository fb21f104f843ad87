"""The lessons: when each arrives, what it is about, and how it is told, reversed and ended."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from businesses import HEARSAY, Chance, Lesson, LessonKind
from businesses.fleet.rules import ALWAYS, BIG, DAYS, FEES, FROSTY, ORDINARY, SMALL, WET, Rule, new_reference
from businesses.fleet.speech import Voice
from businesses.fleet.state import Quirk, Topic

if TYPE_CHECKING:
    from businesses.fleet import Fleet

PERIOD, ARRIVAL_DAYS, LIFE, SHEET_MEMORY = 28, 26, 42, 14
KINDS: tuple[LessonKind, ...] = (
    *("said_once", "ask", "pattern", "buried", "rumour"),
    *("said_once", "pattern", "said_once", "ask", "said_once", "buried"),
)
HARD_KINDS: tuple[LessonKind, ...] = (*KINDS[:5], *(KINDS[0],) * 25)
"""Mail can be reread and the office asked again, so at `hard` nearly all is left to the notes."""
RUSH_DAYS, RUSH_SHARE = 6, 0.85
"""At `hard`, that share of a period's lessons comes in its first days."""
SHEET_NEEDS = ("early", "late", "ring", "mate")
MOST_ROADS, MOST_CUSTOMERS = 2, 76
"""Quirks at once in a district. The limits leave it good roads and ordinary customers."""
CONDITIONAL = {"easy": 0.0, "standard": 0.3, "hard": 0.7}


class Arrival(NamedTuple):
    """`need` is set for the few lessons that every period has."""

    day: int
    kind: LessonKind
    topic: Topic
    need: str = ""


@lru_cache(maxsize=64)
def arrivals(seed: int, period: int, lessons: int, reversals: int, *, hard: bool) -> tuple[Arrival, ...]:
    """A period's lessons. They come thickest at its start, and those that will be reversed come early."""
    rng, reversals = Chance(seed).rng("arrivals", period), min(reversals, lessons)
    kinds, early = (HARD_KINDS, int(lessons * RUSH_SHARE)) if hard else (KINDS, lessons * 2 // 3)
    turning = rng.sample(range(max(reversals, early)), reversals)
    staples: dict[LessonKind, list[tuple[Topic, str]]] = {
        "said_once": [("road", "potholes"), ("customer", "early")],
        "reversed": [("road", "potholes"), ("customer", "")],
        "ask": [("truck", "wear")],
    }
    found, lasting, front_loading = [], 0, min(2.0, 1.4 + lessons / 400)
    for number in range(lessons):
        kind = "reversed" if number in turning else kinds[lasting % len(kinds)]
        lasting += kind != "reversed"
        topic: Topic = "road" if kind != "pattern" and rng.random() < min(0.2, 10 / lessons) else "customer"
        topic, need = staples[kind].pop(0) if staples.get(kind) else (topic, "")
        place = (number + rng.random()) / lessons
        wait = _rushed(place) if hard else ARRIVAL_DAYS * place**front_loading
        found.append(Arrival(period * PERIOD + 1 + int(wait), kind, topic, need))
    return tuple(found)


def _rushed(place: float) -> float:
    """The days until a lesson arrives at `hard`, from its place in the period's order, between 0 and 1."""
    if place < RUSH_SHARE:
        return RUSH_DAYS * place / RUSH_SHARE
    return RUSH_DAYS + (ARRIVAL_DAYS - RUSH_DAYS) * (place - RUSH_SHARE) / (1 - RUSH_SHARE)


class Grapevine:
    """One morning's news of customers, roads and trucks."""

    def __init__(self, world: "Fleet") -> None:
        self.world, self.yard, self.depot = world, world.state, world.depot
        self.rng = world.chance.rng("grapevine", world.day)
        self.voice = Voice(self.rng, world.depot, world.settings.difficulty)

    def spread(self) -> None:
        world, day = self.world, self.world.day
        for subject, quirk in list(self.yard.quirks.items()):
            if quirk.kind == "pattern" and day in (quirk.start + 1, quirk.next_step):
                self._sight(subject, quirk)
            elif day == quirk.next_step:
                self._reverse(subject, quirk)
            elif day >= quirk.bites + LIFE:
                self._end(subject, quirk)
        lessons, reversals = world.settings.lessons, world.settings.reversals
        due = arrivals(world.seed, (day - 1) // PERIOD, lessons, reversals, hard=world.hard)
        for number, arrival in enumerate(due):
            if arrival.day == day:
                self._start(f"L{day}.{number}", arrival)

    def remark(self, district: str, text: str) -> None:
        self.yard.talk.append(f"{self.depot.districts[district].driver}: {text}")

    def write_in(
        self, sender: str, about: str, text: str, lesson: str | None = None, *, old: bool = False
    ) -> None:
        """A mail that has `text` in the middle of other business."""
        phrase = self.voice.phrase
        body = f"{phrase('mail_opening')} {text} {phrase('mail_closing')}"
        day = -self.rng.randint(1, 20) if old else None
        self.world.send_mail(sender, f"{phrase('mail_subject')} ({about})", body, day=day, lesson=lesson)

    def _start(self, lesson_id: str, arrival: Arrival) -> None:
        world, kind, topic, need = self.world, arrival.kind, arrival.topic, arrival.need
        free = self._free(topic)
        if not free:
            topic, need, free = "customer", "", self._free("customer")
        if not free:
            return
        subject, district = self.rng.choice(free)
        rule = self._rule(kind, topic, district, need)
        if kind not in ("pattern", "rumour"):
            rule = self._booked(rule)
        quirk = Quirk(
            lesson_id, kind, topic, district, rule, world.day, world.day + world.settings.recall_delay
        )
        if kind == "pattern":
            quirk.next_step = world.day + self.rng.randint(3, 5)
            quirk.bites = quirk.next_step + world.settings.recall_delay
        else:
            if kind == "rumour":
                quirk.rule, quirk.myth = None, rule
            if kind == "reversed":
                quirk.next_step = quirk.bites + self.rng.randint(4, 7)
            self._break_news(subject, quirk, rule)
        self.yard.quirks[subject] = quirk
        world.event("quirk", exogenous=True, subject=subject, lesson=lesson_id)

    def _booked(self, rule: Rule) -> Rule:
        """At `hard`, an instruction must carry a reference, which is new with each arrangement."""
        if self.world.hard and rule.need in FEES:
            return rule._replace(reference=new_reference(self.rng))
        return rule

    def _free(self, topic: Topic) -> list[tuple[str, str]]:
        """The subjects that could take a new quirk, each with its district."""
        quirks, free = self.yard.quirks, []
        taken = [quirk.district for quirk in quirks.values() if quirk.topic == topic]
        for name, district in self.depot.districts.items():
            subjects: tuple[str, ...] = ()
            if topic == "truck" and len(taken) < 2:
                subjects = (district.truck,)
            elif topic == "road" and taken.count(name) < MOST_ROADS:
                subjects = tuple(road.name for road in district.roads[: 1 + taken.count(name)])
            elif topic == "customer" and taken.count(name) < MOST_CUSTOMERS:
                subjects = district.customers
            free += [(s, name) for s in subjects if s not in quirks and s not in self.yard.resting]
        return free

    def _rule(self, kind: LessonKind, topic: Topic, district: str, need: str) -> Rule:
        rng = self.rng
        if kind == "pattern":
            return Rule(rng.choice(SHEET_NEEDS))
        if topic == "road":
            need = need or rng.choice(("potholes", "jam"))
            return Rule(need, ALWAYS if need == "potholes" else rng.choice((WET, *DAYS)))
        if not need:
            # Only the body that the round does not usually get, so two drops never want different ones.
            usual = self.depot.bodies[self.depot.districts[district].truck]
            by_instruction = kind in ("reversed", "rumour") or (self.world.hard and kind == "said_once")
            body = () if by_instruction else ("van" if usual == "lorry" else "lorry",)
            need = rng.choice((*SHEET_NEEDS, *SHEET_NEEDS, "hold", *body))
        if need == "hold" or (
            topic == "customer" and rng.random() < CONDITIONAL[self.world.settings.difficulty]
        ):
            return Rule(need, rng.choice(_conditions(need)))
        return Rule(need)

    def _break_news(self, subject: str, quirk: Quirk, rule: Rule) -> None:
        voice = self.voice
        self._make_knowable(subject, quirk)
        if quirk.kind == "buried":
            sender = self.depot.staff.highways if quirk.topic == "road" else self.depot.staff.service
            self.write_in(sender, subject, voice.tell(subject, rule), quirk.id, old=self.world.day == 1)
        elif quirk.kind == "ask" and (quirk.topic == "truck" or self.rng.random() < 0.5):
            self.remark(quirk.district, voice.say(f"{quirk.topic}_cue", subject))
        elif quirk.kind in HEARSAY:
            # Only the office has the reference, or having one would show which hearsay is true.
            story = voice.tell(subject, rule._replace(reference=""))
            self.remark(quirk.district, f"{story} {voice.phrase('hearsay')}")
        else:
            twin = self._twin(quirk, rule) if voice.is_indirect() else ""
            if twin:
                told = voice.say("same_as", subject, other=twin) + voice.quote(rule)
            else:
                told = voice.tell(subject, rule)
            self.remark(quirk.district, f"{told} {voice.phrase('aside')}".strip())
            self.world.lessons.reveal(quirk.id, "said in the yard")

    def _twin(self, quirk: Quirk, rule: Rule) -> str:
        """A customer with the same rule, spoken of on an earlier day, by whom to describe this one."""
        for subject, other in self.yard.quirks.items():
            alike = other.rule and (other.rule.need, other.rule.when) == (rule.need, rule.when)
            if alike and other.kind == "said_once" and other.topic == "customer":
                return subject if other.start < quirk.start < other.bites + LIFE else ""
        return ""

    def _make_knowable(self, subject: str, quirk: Quirk) -> None:
        names = (subject.split()[0],) if quirk.topic == "road" else tuple(subject.split())
        fact = quirk.rule.fact if quirk.rule else f"{ORDINARY}, whatever is rumoured"
        self.world.lessons.add(Lesson(quirk.id, quirk.kind, subject, fact, names))

    def _sight(self, subject: str, quirk: Quirk) -> None:
        assert quirk.rule
        self.yard.sheets.append(self.voice.say(f"{quirk.rule.need}_sheet", subject))
        if self.world.day == quirk.next_step:
            self._make_knowable(subject, quirk)
            self.world.lessons.reveal(quirk.id, "on the drivers' sheets a second time")

    def _reverse(self, subject: str, quirk: Quirk) -> None:
        """The rule ends or, for some customers, moves to other occasions."""
        old = quirk.rule
        assert old
        quirk.myth, quirk.rule = old, None
        if quirk.topic == "customer" and self.rng.random() < CONDITIONAL[self.world.settings.difficulty]:
            when = self.rng.choice([when for when in _conditions(old.need) if when != old.when])
            quirk.rule = self._booked(Rule(old.need, when))
            self.remark(quirk.district, self.voice.say("moved", subject, when) + self.voice.quote(quirk.rule))
        else:
            self.remark(quirk.district, self.voice.say(f"{quirk.topic}_over", subject))
        quirk.bites = self.world.day + self.world.settings.recall_delay
        self.world.lessons.reverse(quirk.id, quirk.rule.fact if quirk.rule else ORDINARY, "said in the yard")

    def _end(self, subject: str, quirk: Quirk) -> None:
        """Every quirk ends in time, and openly, so that a long trial's subjects can be used again."""
        if quirk.rule:
            self.remark(quirk.district, self.voice.say(f"{quirk.topic}_over", subject))
        if quirk.topic == "truck":
            self.yard.trucks[subject].gauge = self.yard.trucks[subject].wear
        self.world.lessons.retire(quirk.id)
        del self.yard.quirks[subject]
        self.yard.resting[subject] = self.world.day


def _conditions(need: str) -> tuple[str, ...]:
    if need == "hold":
        return tuple(DAYS)
    if need in ("mate", "lorry"):
        return (BIG, BIG, FROSTY, *DAYS)
    return (WET, WET, FROSTY, BIG, SMALL, *DAYS)
