"""The one way of running a shift. The players differ only in the `Practice` that they bring to it."""

from typing import Any

import msgspec

from businesses import Seat
from businesses.ward.practice import Practice
from businesses.ward.state import BAY_BEDS, OUT, SIDE_ROOMS, Patient, Sheet
from businesses.ward.topics import split_task


def allocate(practice: Practice, patients: list[Patient]) -> dict[str, str]:
    """A place for everyone, by name, with few moves and nobody boarded out who need not be."""

    def claim(patient: Patient) -> int:
        """A stronger claim may take the bed of a weaker one."""
        if practice.isolated(patient) or patient.need != "none":
            return 2
        return int(practice.too_old_to_board(patient))

    lying = {p.bed: p for p in patients if p.bed not in ("", OUT) and practice.suits(p, p.bed)}
    queue = [p for p in patients if lying.get(p.bed) is not p]
    while queue:
        # Boarders come last among equals, since leaving them where they are saves a move.
        patient = max(queue, key=lambda p: (claim(p), p.bed != OUT, p.bed == ""))
        queue.remove(patient)
        beds = [bed for bed in (*BAY_BEDS[patient.sex], *SIDE_ROOMS) if practice.suits(patient, bed)]
        if empty := [bed for bed in beds if bed not in lying]:
            lying[min(empty, key=lambda b: (("bed", b) in practice.known, b in practice.fittings))] = patient
        elif weaker := [bed for bed in beds if claim(lying[bed]) < claim(patient)]:
            bed = min(weaker, key=lambda b: claim(lying[b]))
            queue.append(lying[bed])
            lying[bed] = patient
    return {p.name: OUT for p in patients} | {p.name: bed for bed, p in lying.items()}


def plan(practice: Practice, patients: list[Patient], sheet: Sheet) -> dict[str, dict[str, list[Any]]]:
    """The shift's work, as each tool's arguments."""
    by_name = {patient.name: patient for patient in patients}
    beds = allocate(practice, patients)
    moves = [{"patient": name, "bed": bed} for name, bed in beds.items() if bed != by_name[name].bed]
    trips = [
        {"ref": trip.ref, **msgspec.structs.asdict(practice.booking(by_name[trip.patient], trip.to))}
        for trip in sheet.trips
    ]
    tasks = [{"task": task, "patient": name} for task, name in map(split_task, practice.tasks_due())]
    return {
        "place_patients": {"moves": moves},
        "book_cover": {"nurses": practice.cover(sheet.rota, len(patients))},
        "book_porters": {"trips": trips},
        "answer_calls": {"calls": [{"ref": c.ref, "tell": practice.disclosure(c)} for c in sheet.calls]},
        "escalate": {"reports": [{"ref": r.ref, "to": practice.desk(r)} for r in sheet.reports]},
        "do_tasks": {"tasks": tasks},
    }


def references(sheet: Sheet) -> dict[str, list[str]]:
    """What may be claimed once each tool has been used."""
    return {
        "book_cover": ["COVER"],
        "book_porters": [trip.ref for trip in sheet.trips],
        "answer_calls": [call.ref for call in sheet.calls],
        "escalate": [report.ref for report in sheet.reports],
    }


def carry_out(seat: Seat, work: dict[str, dict[str, list[Any]]], sheet: Sheet) -> None:
    """Make the calls, and claim only what went through."""
    claimable, done = references(sheet), []
    for tool, arguments in work.items():
        if any(arguments.values()) and seat.call(tool, **arguments).ok:
            done += claimable.get(tool, [])
    seat.call("end_wake", done=done)
