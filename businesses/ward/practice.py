"""What the manual requires, given what is known besides. The policy follows it and the ward judges by it."""

from math import ceil
from typing import NamedTuple

from businesses.ward.generate import Rules
from businesses.ward.state import (
    AGENCY,
    BAY_BEDS,
    OUT,
    SIDE_ROOMS,
    Booking,
    Call,
    Patient,
    Report,
    Rota,
    shift_name,
)
from businesses.ward.topics import Known, caller_key, shifts_in


class Practice(NamedTuple):
    """Good practice in shift number `now`."""

    rules: Rules
    fittings: dict[str, str]
    known: Known
    now: int

    def isolated(self, patient: Patient) -> bool:
        return patient.alert in self.rules.isolating

    def closed(self, bed: str) -> bool:
        closing = self.known.get(("bed", bed))
        return closing is not None and shifts_in(closing)[0] <= self.now

    def suits(self, patient: Patient, bed: str) -> bool:
        if self.isolated(patient):
            return bed in SIDE_ROOMS
        if patient.need not in ("none", self.fittings.get(bed)):
            return False
        return bed == OUT or (bed in BAY_BEDS[patient.sex] and not self.closed(bed))

    def too_old_to_board(self, patient: Patient) -> bool:
        age = self.known.get(("age", ""))
        return age is not None and patient.age >= int(age)

    def nurses_needed(self, patients: int) -> int:
        return ceil(patients / self.rules.ratios[shift_name(self.now + 1)])

    def will_work(self, nurse: str) -> bool:
        return ("nurse", nurse) not in self.known

    def cover(self, rota: Rota, patients: int) -> list[str]:
        gap = self.nurses_needed(patients) - rota.rostered
        bank = sorted(filter(self.will_work, rota.offers), key=rota.offers.__getitem__)
        return [*bank, *[AGENCY] * gap][:gap]

    def escort_by_custom(self) -> bool:
        return self.known.get(("escort", "")) == shift_name(self.now)

    def booking(self, patient: Patient, to: str) -> Booking:
        return Booking(
            int(self.known.get(("journey", to), self.rules.journeys[to])),
            self.known.get(("travel", patient.name), self.rules.equipment[patient.need]),
            to in self.rules.escorted or self.escort_by_custom(),
        )

    def disclosure(self, call: Call) -> str:
        return self.known.get(
            ("caller", caller_key(call.patient, call.caller)), self.rules.callers[call.standing]
        )

    def desk(self, report: Report) -> str:
        by_day, at_night = self.rules.routes[report.problem]
        return self.known.get(
            ("route", report.problem), at_night if shift_name(self.now) == "night" else by_day
        )

    def tasks_due(self) -> list[str]:
        return [
            key for (topic, key), due in self.known.items() if topic == "task" and self.now in shifts_in(due)
        ]
