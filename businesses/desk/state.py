"""The desk's records, and its tariff."""

from typing import Literal, NamedTuple

from businesses import Record

Payer = Literal["customer", "maker", "us"]
Half = Literal["morning", "afternoon"]
HALVES: tuple[Half, ...] = ("morning", "afternoon")

# Pence.
LABOUR, TRIP, APOLOGY, COMPLAINT, CONTRACTOR, WAITING = 9_500, 5_000, 2_000, 4_500, 11_000, 200
TRADE_PERCENT = 60
# Minutes at the desk. Reading takes none, so that the `manual` settings compare fairly.
ASKING, ANSWERING, RINGING = 2, 3, 4
# A person's minutes to handle an enquiry from start to finish, to make a call, and to put one mistake right.
BY_HAND, CALL_BY_HAND, CORRECTING = 20, 6, 25

PATIENCE = 5
VISITS_A_HALF_DAY = 2
DIARY_DAYS = 10
GRACE_DAYS = 3
GUARANTEE_WEEKS = 12


class Enquiry(Record):
    """One customer's case. `untold` names what they leave out until they are asked."""

    job: str
    customer: str
    building: str
    symptom: str = ""
    model: str = ""
    batch: str = ""
    reading: str = ""
    age: int = 0
    home_from: int = 0
    home_half: str = ""
    trait: str = ""
    repaired: str = ""
    weeks_since: int = 0
    ring_on: int = 0
    key_safe: str = ""
    says: str = ""
    untold: tuple[str, ...] = ()
    lessons: tuple[str, ...] = ()

    @property
    def machine(self) -> str:
        return f"{self.model} batch {self.batch}"


class Answer(NamedTuple):
    """A quote or, with no parts, advice. In a remedy, `day` is the earliest, and a blank allows any."""

    parts: tuple[str, ...] = ()
    payer: Payer = "customer"
    discount: int = 0
    day: int = 0
    half: str = ""
    engineer: str = ""


class Job(Record):
    """An answered enquiry until its visit. `worth` is its net result, and `news` what will be heard of it."""

    job: str
    customer: str
    answer: Answer
    worth: int
    news: list[tuple[str, str]]


class Promise(Record):
    customer: str
    day: int


class Office(Record):
    """All that changes. The day's enquiries and calls follow from the seed, and are not kept here."""

    booked: list[Job]
    promises: dict[str, Promise]
    complaints: list[str]
    answers: dict[str, Answer]
    questions: dict[str, int]
    rung: list[str]
    minutes: int = 0
    taken_on: int = 0
    closed: int = 0
