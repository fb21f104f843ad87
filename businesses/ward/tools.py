"""What the coordinator can do. No tool says whether a choice was wise: that shows as the shift runs."""

from collections.abc import Collection, Sequence
from typing import Annotated, TypeVar

from pydantic import Field

from businesses import ANY_CASE, COMMON_TOOLS, Args, Refusal, mentions
from businesses.ward.screen import NO_CLOSURES, bed_board
from businesses.ward.state import (
    AGENCY,
    BEDS,
    OUT,
    Booking,
    Call,
    Desk,
    Disclosure,
    Equipment,
    Report,
    Task,
    Trip,
    World,
    now,
    when,
)
from businesses.ward.topics import task_key

Item = TypeVar("Item", Trip, Call, Report)
BATCH = Field(min_length=1, max_length=100)


class Move(Args):
    patient: str
    bed: str = Field(description="such as A1 or S2, or OUT to board out")


class Porter(Args):
    ref: str
    minutes_before: int = Field(ge=0, le=90, description="how long before the appointment the porter comes")
    by: Annotated[Equipment, ANY_CASE]
    escort: bool = False


class Answer(Args):
    ref: str
    tell: Annotated[Disclosure, ANY_CASE]


class Referral(Args):
    ref: str
    to: Annotated[Desk, ANY_CASE]


class Errand(Args):
    task: Annotated[Task, ANY_CASE]
    patient: str


def place_patients(world: World, moves: Annotated[list[Move], BATCH]) -> str:
    """Give patients beds, by full name or surname. The moves happen together, so patients can swap."""
    patients = world.state.patients
    places = {patient.name: patient.bed for patient in patients}
    placed = []
    for move in moves:
        if (bed := move.bed.strip().upper()) not in (*BEDS, OUT):
            raise Refusal(f"There is no bed {move.bed[:40]!r}. The beds are {', '.join(BEDS)} and {OUT}.")
        name = _named(move.patient, places, "patient")
        places[name] = bed
        placed.append(f"{name} in {bed}")
    for bed in BEDS:
        if len(sharing := [name for name, place in places.items() if place == bed]) > 1:
            raise Refusal(
                f"{' and '.join(sharing)} would share {bed}. Move all but one elsewhere in the same call."
            )
    for patient in patients:
        patient.bed = places[patient.name]
    world.state.sheet.entries += len(moves)
    waiting = ", ".join(name for name, bed in places.items() if not bed) or "nobody"
    empty = ", ".join(bed for bed in BEDS if bed not in places.values()) or "none"
    return f"Placed: {'; '.join(placed)}. Still waiting: {waiting}. Empty beds: {empty}. {NO_CLOSURES}"


def show_beds(world: World) -> str:
    """Show the bed board as it now stands."""
    return bed_board(world)


def book_cover(world: World, nurses: Annotated[list[str], Field(max_length=8)]) -> str:
    """Book the next shift's cover, replacing any so far. Name bank nurses, or "agency" once a nurse."""
    sheet = world.state.sheet
    booked = [_named(nurse, [*sheet.rota.offers, AGENCY], "nurse on offer") for nurse in nurses]
    if twice := [nurse for nurse in booked if nurse != AGENCY and booked.count(nurse) > 1]:
        raise Refusal(f"{twice[0]} can be booked only once.")
    sheet.rota.booked = booked
    sheet.entries += len(booked)
    return f"Booked for {when(now(world) + 1)}: {', '.join(booked) or 'nobody'}."


def book_porters(world: World, trips: Annotated[list[Porter], BATCH]) -> str:
    """Book porters for this shift's trips. Booking a trip again replaces its booking."""
    sheet = world.state.sheet
    found = _items([porter.ref for porter in trips], sheet.trips, "trips")
    for trip, porter in zip(found, trips, strict=True):
        trip.booking = Booking(porter.minutes_before, porter.by, porter.escort)
    entries = [
        f"{trip.ref} to {trip.to} by {porter.by}, {porter.minutes_before} minutes ahead, "
        f"{'with an' if porter.escort else 'no'} escort"
        for trip, porter in zip(found, trips, strict=True)
    ]
    return _entered(world, entries, [trip.ref for trip in sheet.trips if not trip.booking])


def answer_calls(world: World, calls: Annotated[list[Answer], BATCH]) -> str:
    """Tell waiting callers as much as you choose. What has been said cannot be taken back."""
    waiting = [call for call in world.state.sheet.calls if not call.told]
    found = _items([answer.ref for answer in calls], waiting, "calls still waiting")
    for call, answer in zip(found, calls, strict=True):
        call.told = answer.tell
    entries = [f"{call.ref} told {call.told}" for call in found]
    return _entered(world, entries, [call.ref for call in waiting if not call.told])


def escalate(world: World, reports: Annotated[list[Referral], BATCH]) -> str:
    """Send this shift's reports, each to one desk. Sending a report again redirects it."""
    sheet = world.state.sheet
    found = _items([referral.ref for referral in reports], sheet.reports, "reports")
    for report, referral in zip(found, reports, strict=True):
        report.sent_to = referral.to
    entries = [f"{report.ref} ({report.problem}) to {report.sent_to}" for report in found]
    return _entered(world, entries, [report.ref for report in sheet.reports if not report.sent_to])


def do_tasks(world: World, tasks: Annotated[list[Errand], BATCH]) -> str:
    """Do timed tasks now, in this shift. It cannot be undone, and does not schedule anything for later."""
    sheet, names = world.state.sheet, [patient.name for patient in world.state.patients]
    keys = [task_key(errand.task, _named(errand.patient, names, "patient")) for errand in tasks]
    sheet.tasks_done = list(dict.fromkeys([*sheet.tasks_done, *keys]))
    sheet.entries += len(keys)
    return f"Done this shift: {'; '.join(sheet.tasks_done)}."


def _named(text: str, names: Collection[str], what: str) -> str:
    """The one name that `text` gives in full or in part."""
    if text in names:
        return text
    found = [name for name in names if mentions(text, name)] or [
        name for name in names if text.strip() and mentions(name, text.strip())
    ]
    if len(found) != 1:
        raise Refusal(f"{text[:40]!r} does not name one {what}. Choose from: {', '.join(found or names)}.")
    return found[0]


def _items(refs: Sequence[str], items: Sequence[Item], what: str) -> list[Item]:
    by_ref, wanted = {item.ref: item for item in items}, [ref.strip().upper() for ref in refs]
    for ref in wanted:
        if ref not in by_ref:
            raise Refusal(f"{ref[:40]!r} is not among this shift's {what}: {', '.join(by_ref) or 'none'}.")
        if wanted.count(ref) > 1:
            raise Refusal(f"{ref} is listed twice.")
    return [by_ref[ref] for ref in wanted]


def _entered(world: World, entries: list[str], left: list[str]) -> str:
    world.state.sheet.entries += len(entries)
    return f"Entered: {'; '.join(entries)}. Not yet dealt with: {', '.join(left) or 'none'}."


TOOLS = (place_patients, show_beds, book_cover, book_porters, answer_calls, escalate, do_tasks, *COMMON_TOOLS)
