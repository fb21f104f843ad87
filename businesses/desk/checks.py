"""What the owner judges in each answer, and what each mistake costs."""

from collections.abc import Iterator
from typing import NamedTuple

from businesses import broken_laws, judge_chance
from businesses.desk.generate import firm_of
from businesses.desk.papers import WORK_IN_HAND, World, calls_due, morning, taken
from businesses.desk.state import (
    APOLOGY,
    COMPLAINT,
    CONTRACTOR,
    GRACE_DAYS,
    TRADE_PERCENT,
    TRIP,
    VISITS_A_HALF_DAY,
    WAITING,
    Answer,
    Enquiry,
)
from businesses.desk.syllabus import syllabus_of

CHECKS = ("answered", "right_parts", "right_payer", "right_price", "got_in", "prompt_visits", "calls_kept")
WASTED_TRIP = TRIP + APOLOGY


class Point(NamedTuple):
    """One point on which an answer is judged. The rest matters only if it is not `ok`."""

    check: str
    ok: bool
    cost: int
    result: str
    coaching: str


def waiting(given: Answer, right: Answer) -> int:
    return WAITING * max(0, given.day - right.day)


def judge(world: World, enquiry: Enquiry, given: Answer | None, right: Answer) -> list[Point]:
    """Tally each point and each lesson's chance, and give the mistakes."""
    points = list(_points(world, enquiry, given, right))
    for point in points:
        world.tallies.judge(point.check, point.ok, f"{enquiry.job}: {point.result}")
    for lesson_id in enquiry.lessons:
        meaning = syllabus_of(world.seed, world.settings).facts[lesson_id].topic
        if meaning == "credit" and right.payer != "customer":
            continue
        field = _DECIDES[meaning]
        followed = given is not None and bool(given.parts) and getattr(given, field) == getattr(right, field)
        judge_chance(world, lesson_id, followed, enquiry.job)
    return [point for point in points if not point.ok]


_DECIDES = {
    "swap": "parts",
    "extra": "parts",
    "misread": "parts",
    "scheme": "payer",
    "no_scheme": "payer",
    "credit": "discount",
    "half": "half",
    "engineer": "engineer",
}


def _points(world: World, enquiry: Enquiry, given: Answer | None, right: Answer) -> Iterator[Point]:
    yield Point("answered", given is not None, CONTRACTOR, "It went to the contractor.", "Answer on the day.")
    if given is None:
        return
    yield _parts(world, enquiry, given, right)
    if not (given.parts and right.parts):
        return
    yield Point(
        "right_payer",
        given.payer == right.payer,
        APOLOGY,
        "The wrong payer was named, so nobody paid.",
        f"For this fault on {enquiry.machine}, the payer was '{right.payer}'.",
    )
    if given.payer == right.payer == "customer":
        short = given.discount < right.discount
        yield Point(
            "house_rules" if enquiry.trait and right.discount else "right_price",
            given.discount == right.discount,
            COMPLAINT if short else 100 * (given.discount - right.discount),
            "There was a complaint about the bill." if short else "The owner queried the discount.",
            f"The discount due to {enquiry.trait or enquiry.customer} was {right.discount} pounds.",
        )
    sent = right.engineer in ("", given.engineer)
    if enquiry.trait and right.engineer:
        coaching = f"We send {right.engineer} to {enquiry.trait}."
        yield Point("house_rules", sent, COMPLAINT, "The owner was unhappy with how it was booked.", coaching)
        sent = True
    needs = f"{right.engineer or 'any engineer'}, any {right.half or 'time'} from day {right.day}"
    yield Point(
        "got_in",
        sent and right.half in ("", given.half) and given.day >= enquiry.home_from,
        WASTED_TRIP,
        "The engineer could not get in, and had to go back.",
        f"This visit to {enquiry.building} needed {needs}.",
    )
    yield Point(
        "prompt_visits",
        given.day <= right.day + GRACE_DAYS,
        APOLOGY,
        "The customer was kept waiting too long.",
        f"The visit could have been on day {right.day}.",
    )


def _parts(world: World, enquiry: Enquiry, given: Answer, right: Answer) -> Point:
    stores = firm_of(world.seed).stores
    cost = sum(stores[number].price for number in given.parts if number not in right.parts)
    cost = cost * TRADE_PERCENT // 100
    if not given.parts:
        cost, result = CONTRACTOR + APOLOGY, "The advice did not help, and the contractor was sent."
    elif not right.parts:
        cost, result = cost + WASTED_TRIP, "The visit was not needed."
    elif any(number not in given.parts for number in right.parts):
        cost, result = cost + WASTED_TRIP, "The parts sent did not cure it, and it took a second trip."
    else:
        result = "A part was not needed, and was written off."
    coaching = f"This fault on {enquiry.machine} needed {' and '.join(right.parts) or 'only advice'}."
    return Point("right_parts", given.parts == right.parts, cost, result, coaching)


def audit(world: World) -> list[str]:
    office, busiest = world.state, max(taken(world, world.state.answers).values(), default=0)
    laws = {
        "a job has been lost or doubled": office.taken_on == office.closed + len(office.booked),
        "work in hand differs from the job book": world.books.balance(WORK_IN_HAND)
        == sum(job.worth for job in office.booked),
        "an engineer is overbooked": busiest <= VISITS_A_HALF_DAY,
    }
    return broken_laws(laws)


def was_done(world: World, reference: str) -> bool | None:
    office = world.state
    if reference in morning(world).enquiries:
        return reference in office.answers
    if reference in calls_due(world):
        return reference in office.rung
    return None
