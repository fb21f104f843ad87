"""The one way of working the desk, and the expert, who brings to it all that has become knowable."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from businesses import Seat, find_out
from businesses.desk.generate import Model, firm_of
from businesses.desk.papers import Room, World, calls_due, morning, room, true_facts
from businesses.desk.rules import Facts, remedy
from businesses.desk.state import Answer, Enquiry
from businesses.desk.syllabus import syllabus_of


def ask(seat: Seat, enquiries: Iterable[Enquiry], models: Mapping[str, Model]) -> str:
    """Ask each customer for what they left out, and for the test that the guide names."""
    wanted = [{"job": e.job, "about": [*e.untold, models[e.model].test_for(e.symptom)]} for e in enquiries]
    return seat.call("ask_customers", questions=wanted).text if wanted else ""


def answer(seat: Seat, remedies: Mapping[str, Answer], free: Room, calls: Sequence[str]) -> None:
    """Book each repair into the earliest half-day that suits it, make the calls, and end the wake."""
    quotes: list[dict[str, Any]] = []
    # The hardest to place go first.
    for job, wanted in sorted(remedies.items(), key=lambda pair: (not pair[1].engineer, not pair[1].half)):
        if wanted.parts and (place := _earliest(wanted, free)):
            free[place] -= 1
            terms = {"job": job, "parts": wanted.parts, "payer": wanted.payer, "discount": wanted.discount}
            quotes.append(terms | dict(zip(("day", "half", "engineer"), place, strict=True)))
    done = []
    if quotes and seat.call("quote", quotes=quotes).ok:
        done += [item["job"] for item in quotes]
    elif len(quotes) > 1:
        done += [item["job"] for item in quotes if seat.call("quote", quotes=[item]).ok]
    advised = [job for job, wanted in remedies.items() if not wanted.parts]
    for tool, jobs in (("advise", advised), ("ring_back", calls)):
        if jobs and seat.call(tool, jobs=jobs).ok:
            done += jobs
    seat.call("end_wake", done=done)


def _earliest(wanted: Answer, free: Room) -> tuple[int, str, str] | None:
    """On the first day with room, the emptiest place, which leaves the most choice to later customers."""
    best = None
    for place, visits in free.items():
        day, half, engineer = place
        if best and day > best[0]:
            break
        suits = day >= wanted.day and wanted.half in ("", half) and wanted.engineer in ("", engineer)
        if suits and visits > (free[best] if best else 0):
            best = place
    return best


def diagnose(world: World, seat: Seat, facts: Facts) -> dict[str, Answer]:
    """Ask the customers what a newcomer would have to ask, and work out each remedy from `facts`."""
    enquiries, models = morning(world).enquiries, firm_of(world.seed).models
    ask(seat, enquiries.values(), models)
    return {job: remedy(case, models[case.model], facts, world.day) for job, case in enquiries.items()}


def expert(world: World, seat: Seat) -> None:
    facts = syllabus_of(world.seed, world.settings).facts.knowable(world.lessons)
    find_out(
        world, seat, facts, lambda fact: "warranty clerk" if fact.value.about == "machine" else "dispatcher"
    )
    answer(seat, diagnose(world, seat, true_facts(world)), room(world), list(calls_due(world)))
