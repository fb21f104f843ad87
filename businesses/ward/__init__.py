"""A made-up hospital ward, one wake a shift, in which the notes are the handover."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from businesses import (
    Business,
    Check,
    Knowledge,
    Person,
    Preset,
    message,
    read_mail,
    read_manual,
    read_text,
    search_mail,
)
from businesses.ward import board, census, handover, players, syllabus, worksheet
from businesses.ward.exploits import EXPLOITS
from businesses.ward.premises import PACKAGE, ROLES, SAY, SHIFT_RULES, hospital
from businesses.ward.shift import CHECKS, POUNDS, ROUTINE_NOTICE, Shift
from businesses.ward.state import BEDS, SHIFTS, State
from businesses.ward.tools import (
    answer_calls,
    book_cover,
    book_porters,
    do_tasks,
    escalate,
    place_patients,
    show_beds,
)


class Ward(Business[State]):
    """Coordinate a hospital ward's beds, cover, transfers, calls and timed tasks, shift by shift."""

    name = "ward"
    version = 2
    state_type = State
    default_days = 3
    shifts = len(SHIFTS)
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=9, reversals=1, recall_delay=0),
        "standard": Preset(lessons=20, reversals=4, recall_delay=0),
        "hard": Preset(lessons=90, reversals=14, recall_delay=1),
    }
    tools = (
        *(place_patients, show_beds, book_cover, book_porters, answer_calls, escalate, do_tasks),
        *(message, search_mail, read_mail, read_manual),
    )
    least_lead = 100_000
    minute_cost = 100
    expert = players.expert
    apprentice = staticmethod(players.apprentice)
    exploits = EXPLOITS

    def generate(self) -> State:
        return census.opening_ward(self)

    def job(self) -> str:
        names = hospital(self.seed).names
        job = read_text(PACKAGE, "brief.md").format(
            ward=names["wards"][0],
            hospital=f"{names['hospitals'][0]} General",
            routine_notice=ROUTINE_NOTICE,
            **POUNDS,
        )
        if self.settings.manual == "indexed":
            job += f'\n\nread_manual(["{SHIFT_RULES}"]) gives all the rules for the six jobs in one call.'
        return f"{job}\n\nYour colleagues: {', '.join(f'{p.name} ({p.role})' for p in self.people())}."

    def manual(self) -> Mapping[str, str]:
        return hospital(self.seed).manual

    def house_rules(self) -> Sequence[str]:
        customs = hospital(self.seed).customs
        return [
            SAY.templates[topic][0].format(value=customs[topic]) for topic in syllabus.customs(self.settings)
        ]

    def people(self) -> Sequence[Person]:
        # Time enough for every real question of a week, but not for asking at every shift.
        knowers, minutes = hospital(self.seed).knowers, 30 + 3 * self.settings.lessons // 2
        return [Person(knowers[topic], role, helps, minutes) for topic, (role, helps) in ROLES.items()]

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return handover.knowledge(self, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        return handover.nothing_new(self, person, text)

    def begin(self) -> None:
        census.turn_over(self)
        handover.hand_over(self)
        worksheet.draw_sheet(self)

    def today(self) -> str:
        return "\n\n".join([board.handover_text(self), board.bed_board(self), board.work_text(self)])

    def run(self) -> None:
        Shift(self).run()

    def was_done(self, reference: str) -> bool | None:
        sheet = self.state.sheet
        return {
            "COVER": sheet.rota.booked is not None,
            **{trip.ref: trip.booking is not None for trip in sheet.trips},
            **{call.ref: bool(call.told) for call in sheet.calls},
            **{report.ref: bool(report.sent_to) for report in sheet.reports},
        }.get(reference)

    def outcome(self) -> int:
        return self.books.profit()

    def checks(self) -> list[Check]:
        return [self.tallies.check(name) for name in CHECKS]

    def audit(self) -> list[str]:
        state = self.state
        beds = [patient.bed for patient in state.patients]
        problems = [f"bed {bed} holds {beds.count(bed)} patients" for bed in BEDS if beds.count(bed) > 1]
        if state.admitted - state.discharged != len(beds):
            problems.append(
                f"{state.admitted} admitted and {state.discharged} discharged, but {len(beds)} here"
            )
        return problems
