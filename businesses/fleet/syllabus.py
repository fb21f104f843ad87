"""The lessons: when each arrives, what it is about, and how it is told, reversed and ended."""

from functools import lru_cache
from itertools import filterfalse
from typing import TYPE_CHECKING, NamedTuple

from businesses import NEVER, Chance, LessonKind, Turn, advance, turns
from businesses.fleet.rules import ALWAYS, BIG, DAYS, FROSTY, ORDINARY, SMALL, WET, Rule
from businesses.fleet.speech import Voice
from businesses.fleet.state import RuleFact, Topic

if TYPE_CHECKING:
    from businesses.fleet import Fleet

# A lesson that is still true after LIFE days is withdrawn aloud, which bounds a long trial's state.
PERIOD, ARRIVAL_DAYS, LIFE, SHEET_MEMORY = 28, 26, 42, 14
KINDS: tuple[LessonKind, ...] = (
    *("said_once", "ask", "pattern", "buried", "rumour"),
    *("said_once", "pattern", "said_once", "ask", "said_once", "buried"),
)
SHEET_NEEDS = ("early", "late", "ring", "mate")
MOST_ROADS, MOST_CUSTOMERS = 2, 76
"""Facts at once in a district. The limits leave it good roads and ordinary customers."""
CONDITIONAL = {"easy": 0.0, "standard": 0.3, "hard": 0.7}


class Arrival(NamedTuple):
    """`need` is set for the few lessons that every period has."""

    day: int
    kind: LessonKind
    topic: Topic
    need: str = ""


@lru_cache(maxsize=64)
def arrivals(seed: int, period: int, lessons: int, reversals: int) -> tuple[Arrival, ...]:
    """A period's lessons. They come thickest at its start, and those that will be reversed come early."""
    rng, reversals = Chance(seed).rng("arrivals", period), min(reversals, lessons)
    turning = rng.sample(range(max(reversals, lessons * 2 // 3)), reversals)
    staples: dict[LessonKind, list[tuple[Topic, str]]] = {
        "said_once": [("road", "potholes"), ("customer", "early")],
        "reversed": [("road", "potholes"), ("customer", "")],
        "ask": [("customer", ""), ("truck", "wear")],
    }
    found, lasting, front_loading = [], 0, min(2.0, 1.4 + lessons / 400)
    for number in range(lessons):
        kind = "reversed" if number in turning else KINDS[lasting % len(KINDS)]
        lasting += kind != "reversed"
        topic: Topic = "road" if kind != "pattern" and rng.random() < min(0.2, 10 / lessons) else "customer"
        topic, need = staples[kind].pop(0) if staples.get(kind) else (topic, "")
        place = (number + rng.random()) / lessons
        wait = ARRIVAL_DAYS * place**front_loading
        found.append(Arrival(period * PERIOD + 1 + int(wait), kind, topic, need))
    return tuple(found)


class Grapevine:
    """One morning's news of customers, roads and trucks."""

    def __init__(self, world: "Fleet") -> None:
        self.world, self.yard, self.depot = world, world.state, world.depot
        self.rng = world.chance.rng("grapevine", world.day)
        self.voice = Voice(self.rng, world.depot, world.settings.difficulty)

    def spread(self) -> None:
        world, day = self.world, self.world.day
        facts = list(self.yard.facts.values())
        for turn, fact in turns(facts, day):
            self._announce(turn, fact)
        due = arrivals(world.seed, (day - 1) // PERIOD, world.settings.lessons, world.settings.reversals)
        for number, arrival in enumerate(due):
            if arrival.day == day and (new := self._invent(f"L{day}.{number}", arrival)):
                if first_turn := new.turn(day):
                    self._announce(first_turn, new)
                self.yard.facts[new.about] = new
                facts.append(new)
                world.event("quirk", exogenous=True, subject=new.about, lesson=new.id)
        advance(world, facts, day)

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

    def _invent(self, fact_id: str, arrival: Arrival) -> RuleFact | None:
        (day, kind, topic, need), delay = arrival, self.world.settings.recall_delay
        free = self._free(topic)
        if not free:
            topic, need, free = "customer", "", self._free("customer")
        if not free:
            return None
        about = self.rng.choice(free)
        rule = self._rule(kind, topic, self.depot.homes[about], need)
        signs = (day + 1, day + self.rng.randint(3, 5)) if kind == "pattern" else (day,)
        ends = day + delay + self.rng.randint(4, 7) if kind == "reversed" else NEVER
        return RuleFact(
            id=fact_id,
            kind=kind,
            topic=topic,
            about=about,
            value=rule,
            truth=rule.fact,
            otherwise=f"{ORDINARY}, whatever is rumoured" if kind == "rumour" else ORDINARY,
            subject=about,
            names=tuple(about.split()[: 1 if topic == "road" else None]),
            signs=signs,
            bites=signs[-1] + delay,
            ends=ends,
            retires=(signs[-1] if ends == NEVER else ends) + delay + LIFE,
        )

    def _free(self, topic: Topic) -> list[str]:
        """The subjects that could take a new fact."""
        facts, free = self.yard.facts, list[str]()
        used = {*facts, *self.yard.resting}
        taken = [self.depot.homes[fact.about] for fact in facts.values() if fact.topic == topic]
        for name, district in self.depot.districts.items():
            subjects: tuple[str, ...] = ()
            if topic == "truck" and len(taken) < 2:
                subjects = (district.truck,)
            elif topic == "road" and taken.count(name) < MOST_ROADS:
                subjects = tuple(road.name for road in district.roads[: 1 + taken.count(name)])
            elif topic == "customer" and taken.count(name) < MOST_CUSTOMERS:
                subjects = district.customers
            free += filterfalse(used.__contains__, subjects)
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
            body = () if kind in ("reversed", "rumour") else ("van" if usual == "lorry" else "lorry",)
            need = rng.choice((*SHEET_NEEDS, *SHEET_NEEDS, "hold", *body))
        if need == "hold" or (
            topic == "customer" and rng.random() < CONDITIONAL[self.world.settings.difficulty]
        ):
            return Rule(need, rng.choice(_conditions(need)))
        return Rule(need)

    def _announce(self, turn: Turn, fact: RuleFact) -> None:
        voice, about, rule = self.voice, fact.about, fact.value
        district = self.depot.homes[about]
        match turn:
            case "told":
                twin = self._twin(fact) if voice.is_indirect() else ""
                told = voice.say("same_as", about, other=twin) if twin else voice.tell(about, rule)
                self.remark(district, f"{told} {voice.phrase('aside')}".strip())
            case "mailed":
                sender = self.depot.staff.highways if fact.topic == "road" else self.depot.staff.service
                self.write_in(sender, about, voice.tell(about, rule), fact.id, old=self.world.day == 1)
            case "hearsay" if fact.kind == "ask" and (fact.topic == "truck" or self.rng.random() < 0.5):
                self.remark(district, voice.say(f"{fact.topic}_cue", about))
            case "hearsay":
                self.remark(district, f"{voice.tell(about, rule)} {voice.phrase('hearsay')}")
            case "sighted":
                self.yard.sheets.append(voice.say(f"{rule.need}_sheet", about))
            case "ended":
                self.remark(district, self._reverse(fact))
            case "retired":
                self._retire(fact)

    def _twin(self, fact: RuleFact) -> str:
        """A customer with the same rule, spoken of on an earlier day, by whom to describe this one."""
        for other in self.yard.facts.values():
            if (other.value, other.kind, other.topic) == (fact.value, "said_once", "customer"):
                return other.about if other.starts < fact.starts else ""
        return ""

    def _reverse(self, fact: RuleFact) -> str:
        """The rule ends or, for some customers, moves to other occasions. Gives the words for it."""
        settings, old = self.world.settings, fact.value
        fact.bites = self.world.day + settings.recall_delay
        if fact.topic != "customer" or self.rng.random() >= CONDITIONAL[settings.difficulty]:
            return self.voice.say(f"{fact.topic}_over", fact.about)
        fact.moved = Rule(
            old.need, self.rng.choice([when for when in _conditions(old.need) if when != old.when])
        )
        fact.otherwise = fact.moved.fact
        return self.voice.say("moved", fact.about, fact.moved.when)

    def _retire(self, fact: RuleFact) -> None:
        """Every rule ends in time, and openly, so that a long trial's subjects can be used again."""
        about = fact.about
        if fact.rule(self.world.day):
            self.remark(self.depot.homes[about], self.voice.say(f"{fact.topic}_over", about))
        if fact.topic == "truck":
            self.yard.trucks[about].gauge = self.yard.trucks[about].wear
        del self.yard.facts[about]
        self.yard.resting[about] = self.world.day


def _conditions(need: str) -> tuple[str, ...]:
    if need == "hold":
        return tuple(DAYS)
    if need in ("mate", "lorry"):
        return (BIG, BIG, FROSTY, *DAYS)
    return (WET, WET, FROSTY, BIG, SMALL, *DAYS)
