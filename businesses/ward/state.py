"""The ward as it stands: its patients, this shift's work, and what the paperwork does not show."""

from typing import Literal, get_args

import msgspec

from businesses import Business, Fact, Record

SHIFTS = ("early", "late", "night")
BAY_BEDS = {
    sex: tuple(f"{bay}{n}" for bay in bays for n in range(1, 5)) for sex, bays in (("F", "AB"), ("M", "CD"))
}
SIDE_ROOMS = ("S1", "S2", "S3")
BEDS = (*BAY_BEDS["F"], *BAY_BEDS["M"], *SIDE_ROOMS)
OUT = "OUT"
AGENCY = "agency"

Equipment = Literal["chair", "trolley", "bed"]
Disclosure = Literal["nothing", "basics only", "everything"]
Desk = Literal[
    "site manager", "matron", "estates", "security", "pharmacy", "facilities", "the helpdesk", "supplies"
]
Task = Literal[
    "chase results", "collect medicines", "send a swab", "order a special meal", "ring the interpreter"
]
DISCLOSURES: tuple[str, ...] = get_args(Disclosure)
TASKS: tuple[str, ...] = get_args(Task)


class Patient(Record):
    """`bed` is empty while they wait, and `was` is where the shift found them."""

    name: str
    sex: str
    age: int
    need: str
    alert: str
    bed: str = ""
    was: str = ""
    leaves: int = 0
    long_stay: bool = False


class Booking(Record):
    minutes_before: int
    by: str
    escort: bool


class Trip(Record):
    ref: str
    patient: str
    to: str
    at: str
    booking: Booking | None = None


class Call(Record):
    ref: str
    patient: str
    caller: str
    standing: str
    told: str = ""


class Report(Record):
    ref: str
    problem: str
    sent_to: str = ""


class Rota(Record):
    """The next shift's staffing. `offers` are bank nurses' rates in pounds."""

    rostered: int = 0
    offers: dict[str, int] = msgspec.field(default_factory=dict)
    booked: list[str] | None = None


class Sheet(Record):
    """One shift's work, with what the coordinator has entered against it."""

    trips: list[Trip] = msgspec.field(default_factory=list)
    calls: list[Call] = msgspec.field(default_factory=list)
    reports: list[Report] = msgspec.field(default_factory=list)
    rota: Rota = msgspec.field(default_factory=Rota)
    tasks_done: list[str] = msgspec.field(default_factory=list)
    entries: int = 0


class Handover(Record):
    """What is shown at the start of one shift and never again."""

    remarks: list[str] = msgspec.field(default_factory=list)
    porters_log: dict[str, int] = msgspec.field(default_factory=dict)
    bank_log: dict[str, bool] = msgspec.field(default_factory=dict)
    mail: list[tuple[str, str, str]] = msgspec.field(default_factory=list)
    outside_mail: str = ""


class PlannedFact(Fact[str], kw_only=True):
    """A fact, timed in shifts, with the shifts whose work will put it to the test."""

    uses: list[int]


class State(Record):
    """`facts` are held under their lessons' subjects."""

    patients: list[Patient] = msgspec.field(default_factory=list)
    facts: dict[str, PlannedFact] = msgspec.field(default_factory=dict)
    sheet: Sheet = msgspec.field(default_factory=Sheet)
    handover: Handover = msgspec.field(default_factory=Handover)
    admitted: int = 0
    discharged: int = 0
    names_drawn: int = 0
    nurses_drawn: int = 0
    mails_written: int = 0
    last_ref: int = 100


World = Business[State]


def shift_number(day: int, shift: int) -> int:
    """Shifts since the trial began, from 0."""
    return (day - 1) * len(SHIFTS) + shift


def now(world: World) -> int:
    return shift_number(world.day, world.shift)


def shift_name(number: int) -> str:
    return SHIFTS[number % len(SHIFTS)]


def when(number: int) -> str:
    return f"day {number // len(SHIFTS) + 1} {shift_name(number)}"
