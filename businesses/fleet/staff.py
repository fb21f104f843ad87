"""The people at the depot, and what each of them knows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from businesses import Knowledge, Person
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
    for subject, quirk in world.state.quirks.items():
        if quirk.kind in ("ask", "rumour") and KNOWS_ABOUT[quirk.topic] == person.role:
            voice = Voice(world.chance.rng("answer", quirk.id), world.depot, "easy")
            answer = voice.tell(subject, quirk.rule) if quirk.rule else voice.say("untrue", subject)
            customer = world.depot.customers.get(subject)
            topics = (subject, customer.address, customer.contact) if customer else (subject,)
            yield Knowledge(topics, answer, quirk.id)
