"""The hidden arrangements that are the lessons: which there are, with whom, and when they start and stop."""

import random
from dataclasses import dataclass
from functools import lru_cache

from businesses import NEVER, Chance, Fact, LessonKind, Schedule, weekday_name, working_day
from businesses.cash.generate import QUARTER, Account, Factory, Role, build_factory
from businesses.cash.state import PAYROLL, Topic
from businesses.cash.tariff import DISCOUNT_DAYS

Recipe = tuple[Topic, LessonKind]
OPENING: tuple[Recipe, ...] = (("report", "buried"), ("deposits", "said_once"), ("rejections", "said_once"))
# The first eight of these, with one reversal, cover every kind of told lesson. Those that need no notes
# (`buried` and `ask`) are so placed that a treasurer with none takes a level share of the chances.
RECURRING: tuple[Recipe, ...] = (
    ("discount", "said_once"),
    ("carriage", "said_once"),
    ("payments", "pattern"),
    ("discount", "said_once"),
    ("carriage", "rumour"),
    ("cut-off", "said_once"),
    ("carriage", "said_once"),
    ("discount", "ask"),
    ("copies", "pattern"),
    ("discount", "said_once"),
    ("carriage", "buried"),
    ("report", "said_once"),
    ("carriage", "buried"),
    ("discount", "said_once"),
    ("carriage", "said_once"),
    ("discount", "rumour"),
    ("carriage", "ask"),
    ("cut-off", "said_once"),
    ("carriage", "buried"),
)
FEWEST_RECURRING = 8
SIGHTINGS = 2
ROLES: dict[Topic, Role] = {
    "discount": "supplier",
    "carriage": "supplier",
    "copies": "supplier",
    "cut-off": "society",
    "report": "buyer",
    "payments": "buyer",
}
HOUSE_RULES: tuple[Topic, ...] = ("deposits", "rejections")
FACTS: dict[Topic, str] = {
    "discount": f"{{percent}}% off goods on bills from day {{since}}, if paid within {DISCOUNT_DAYS} days",
    "carriage": "not payable on bills from day {since}, so strike it off",
    "cut-off": "ordinary transfers miss it, so send their pay express from day {since}",
    "report": "leave them out of the weekly receipts from day {since}",
    "payments": "always late, so remind them before the due day",
    "copies": "often sends a bill twice, so check the delivery note",
    "deposits": "never place one on a {weekday}",
    "rejections": "when you reject a bill, name it to the accountant the same day",
}
ENDED, FALSE = "the arrangement has ended", "the rumour is false"
# Long enough for a departed firm's last bill or invoice to be settled.
WIND_DOWN = 42


def subject_of(topic: str, party: str) -> str:
    return f"{party} {topic}" if party else topic.capitalize()


@dataclass(frozen=True, eq=False)
class Plan:
    """All that is fixed by the seed and settings. It is compared by identity, so that it can key a cache."""

    chance: Chance
    factory: Factory
    facts: Schedule[int]
    """Each is about a firm, or is a house rule. Its value is the percentage, which only a discount uses."""

    def habit(self, topic: Topic, party: str, day: int) -> str:
        """The id of the pattern that `party` follows on `day`, if any."""
        fact = self.facts.find(party, topic, day)
        return fact.id if fact else ""


@lru_cache(maxsize=16)
def make_plan(seed: int, days: int, lessons: int, reversals: int, recall_delay: int) -> Plan:
    chance = Chance(seed)
    factory, rng = build_factory(chance.rng("factory"), lessons), chance.rng("arrangements")
    made: list[Fact[int]] = []
    taken: set[tuple[Topic, str, int]] = set()
    for told, wanted in _timetable(rng, days, lessons, recall_delay):
        # When every firm already has the wanted arrangement, another takes its place.
        for topic, kind in (wanted, *RECURRING):
            free = [found for found in _parties(factory, topic, told) if (topic, *found) not in taken]
            if free:
                party, closes = rng.choice(free)
                taken.add((topic, party, closes))
                since = 1 if kind == "buried" and told == 1 else told + recall_delay
                percent, closed_day = rng.randint(4, 7), weekday_name(factory.no_deposit_weekday + 1)
                fact = Fact(
                    id=f"L{len(made) + 1}",
                    kind=kind,
                    topic=topic,
                    about=party,
                    value=percent,
                    truth=FACTS[topic].format(percent=percent, since=since, weekday=closed_day),
                    otherwise=FALSE if kind == "rumour" else ENDED,
                    subject=subject_of(topic, party),
                    names={"deposits": ("deposit", closed_day), "rejections": ("reject",)}.get(topic, ()),
                    house_rule=topic in HOUSE_RULES,
                    # A habit shows in the firm's papers, so no day is set for its being known.
                    signs=(told, NEVER) if kind == "pattern" else (told,),
                    bites=since,
                    retires=closes,
                )
                made.append(fact)
                break
    for start in range(0, days, QUARTER):
        quarter = [fact for fact in made if start < fact.starts <= start + QUARTER]
        for fact in _to_reverse(rng, quarter, reversals):
            ends = working_day(fact.bites + max(1, min(rng.randint(17, 28), (days - fact.bites) // 2)))
            if ends < fact.retires:
                fact.ends, fact.kind = ends, "reversed" if fact.kind == "said_once" else fact.kind
    return Plan(chance, factory, Schedule(made))


def _timetable(rng: random.Random, days: int, lessons: int, recall_delay: int) -> list[tuple[int, Recipe]]:
    """Lessons with their days, evenly spread, leaving the last weeks for using them."""
    each_quarter = max(0, lessons - len(OPENING))
    count = max(round(each_quarter * days / QUARTER), min(each_quarter, FEWEST_RECURRING))
    recipes = [RECURRING[number % len(RECURRING)] for number in range(count)]
    order = sorted(range(count), key=lambda number: number + rng.uniform(0, 8))
    span = days - min(days // 3, 21 + recall_delay)
    timetable = [(1, recipe) for recipe in OPENING[:lessons]]
    for place, number in enumerate(order):
        day = 1 + place * span // count
        if recipes[number][1] == "pattern":
            # A pattern takes weeks to show.
            day = max(1, day - 28)
        timetable.append((working_day(day), recipes[number]))
    return timetable


def _parties(factory: Factory, topic: Topic, day: int) -> list[tuple[str, int]]:
    """Who could have such an arrangement, each with the day on which their account closes."""
    if topic in HOUSE_RULES:
        return [("", NEVER)]
    found = [
        (account.name(day), closing_day(account, day))
        for account in factory.having(ROLES[topic])
        if account.leaves(day) > day + 35 and not (topic == "discount" and account.printed_percent)
    ]
    return [*found, (PAYROLL, NEVER)] if topic == "cut-off" else found


def closing_day(account: Account, day: int) -> int:
    return working_day(account.leaves(day) + WIND_DOWN)


def _to_reverse(rng: random.Random, quarter: list[Fact[int]], count: int) -> list[Fact[int]]:
    """Mostly early ones, which leave time for stale notes to hurt, and spoken ones before any others."""
    able = [fact for fact in quarter if not fact.house_rule and fact.kind not in ("pattern", "rumour")]
    able.sort(key=lambda fact: (fact.kind != "said_once", fact.starts + rng.uniform(0, 45)))
    return able[:count]
