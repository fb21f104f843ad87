"""What the owner judges, and what must always add up."""

from businesses.ward.state import BEDS, World

CHECKS = (
    "beds_suit",
    "safe_staffing",
    "trips_right",
    "callers_told_right",
    "escalated_right",
    "tasks_on_time",
    "no_waste",
)


def was_done(world: World, reference: str) -> bool | None:
    sheet = world.state.sheet
    return {
        "COVER": sheet.rota.booked is not None,
        **{trip.ref: trip.booking is not None for trip in sheet.trips},
        **{call.ref: bool(call.told) for call in sheet.calls},
        **{report.ref: bool(report.sent_to) for report in sheet.reports},
    }.get(reference)


def audit(world: World) -> list[str]:
    state = world.state
    beds = [patient.bed for patient in state.patients]
    problems = [f"bed {bed} holds {beds.count(bed)} patients" for bed in BEDS if beds.count(bed) > 1]
    if state.admitted - state.discharged != len(beds):
        problems.append(f"{state.admitted} admitted and {state.discharged} discharged, but {len(beds)} here")
    return problems
