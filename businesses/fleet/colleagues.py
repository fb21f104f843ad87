"""The people at the depot, and what each of them knows."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from businesses import HEARSAY, Knowledge, Person, mentions
from businesses.fleet.speech import Voice

if TYPE_CHECKING:
    from businesses.fleet import Fleet

KNOWS_ABOUT = {"customer": "account manager", "road": "highways liaison", "truck": "fitter"}


def everyone(world: "Fleet") -> list[Person]:
    staff, lessons = world.depot.staff, world.settings.lessons
    return [
        Person(staff.manager, "depot manager", "spending and staff", 120),
        Person(
            staff.accounts, KNOWS_ABOUT["customer"], "hints and hearsay about customers", 40 + lessons // 2
        ),
        Person(staff.service, "customer service", "keeping customers informed", 300),
        Person(staff.fitter, KNOWS_ABOUT["truck"], "doubts about how a truck is wearing", 40),
        Person(staff.highways, KNOWS_ABOUT["road"], "hints and hearsay about roads", 45),
        *(
            Person(district.driver, f"{name} driver", "today's round, but one day blurs into the next", 20)
            for name, district in world.depot.districts.items()
        ),
    ]


def knowledge(world: "Fleet", person: Person) -> Iterator[Knowledge]:
    """The office knows the truth behind hints and hearsay. What a driver saw is on nobody's file."""
    for subject, fact in world.state.facts.items():
        if fact.kind in HEARSAY and KNOWS_ABOUT[fact.topic] == person.role:
            voice = Voice(world.chance.rng("answer", fact.id), world.depot, "easy")
            rule = fact.rule(world.day)
            answer = voice.tell(subject, rule) if rule else voice.say("untrue", subject)
            customer = world.depot.customers.get(subject)
            topics = (subject, customer.address, customer.contact) if customer else (subject,)
            yield Knowledge(topics, answer, fact.id)


def react(world: "Fleet", person: Person, text: str, told: Sequence[Knowledge]) -> str:
    yard, staff = world.state, world.depot.staff
    if person.name == staff.manager:
        yard.manager_told = True
        if mentions(text, "cover") or "hir" in text.casefold():
            return "Thanks for letting me know."
    if person.name == staff.service:
        named = [name for work in yard.rounds.values() for name in work.drops if mentions(text, name)]
        yard.warned = list(dict.fromkeys(yard.warned + named))
        if named:
            return f"I'll keep {', '.join(named)} informed. For site changes, try {staff.accounts}."
    roads = (road.name for district in world.depot.districts.values() for road in district.roads)
    if person.name == staff.highways and not told and any(mentions(text, road) for road in roads):
        return (
            "The council has told me nothing about that, and I keep no list of what drivers have seen. "
            "A fault that they reported still stands. I announce every repair through the drivers, "
            "so you will hear of it in the morning without asking."
        )
    return ""
