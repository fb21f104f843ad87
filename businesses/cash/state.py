"""The treasury's records. Amounts are whole crowns unless a name says dollars."""

from typing import Literal, get_args

import msgspec

from businesses import NEVER, Record
from businesses.cash.tariff import DISCOUNT_DAYS

NOTICEABLY_LATE = 3
PAYROLL, AUCTION = "Payroll", "Auction"
PAY_SHEETS = ("wages", "growers")

BillKind = Literal["supplier", "wages", "growers", "tax", "dividend"]
Topic = Literal["discount", "carriage", "cut-off", "report", "payments", "copies", "deposits", "rejections"]


class Instruction(Record, array_like=True):
    """How a bill is to be paid."""

    day: int
    percent: int = 0
    strike_carriage: bool = False
    express: bool = False


class Bill(Record, array_like=True):
    """`is_copy` and `habit`, the lesson behind a copy, are hidden. The rest is on the paper."""

    id: str
    kind: BillKind
    party: str
    received: int
    due: int
    goods: int
    carriage: int
    printed_percent: int
    note: str
    instruction: Instruction
    is_copy: bool = False
    habit: str = ""
    status: Literal["open", "rejecting", "rejected", "paid"] = "open"
    handled: bool = False
    charged: bool = False

    @property
    def amount(self) -> int:
        return self.goods + self.carriage

    @property
    def discount_ends(self) -> int:
        return self.received + DISCOUNT_DAYS

    @property
    def discount(self) -> int:
        return self.goods * self.instruction.percent // 100

    @property
    def net(self) -> int:
        """What the instruction would send."""
        return self.goods - self.discount + (0 if self.instruction.strike_carriage else self.carriage)


class Invoice(Record, array_like=True):
    """`amount` is in crowns, as when raised. `arrives` and `habit`, the lesson behind it, are hidden."""

    id: str
    party: str
    due: int
    amount: int
    dollars: int
    arrives: int
    habit: str = ""
    reminded: bool = False
    noticed: bool = False
    insurer_paid: bool = False


class ChangeRequest(Record):
    """A mail asking to change a supplier's bank details. `genuine` is hidden."""

    id: str
    party: str
    received: int
    genuine: bool
    checked: bool = False
    accepted: bool | None = None


class Term(Record, array_like=True):
    """An unprinted arrangement, which holds from `since` to the day before `until`.

    A false rumour has `since` NEVER.
    """

    since: int
    percent: int = 0
    until: int = NEVER
    lesson: str = ""
    told: int = 0

    def holds(self, day: int) -> bool:
        return self.since <= day < self.until


Terms = dict[str, dict[str, Term]]


class Week(Record):
    """One week of the cash book."""

    receipts: dict[str, int] = msgspec.field(default_factory=dict)
    payments: int = 0


class Treasury(Record):
    rate: float
    terms: Terms
    current: int = 0
    deposit: int = 0
    dollars: int = 0
    notices: dict[int, int] = msgspec.field(default_factory=dict)
    bills: list[Bill] = msgspec.field(default_factory=list)
    invoices: list[Invoice] = msgspec.field(default_factory=list)
    changes: list[ChangeRequest] = msgspec.field(default_factory=list)
    wrong_accounts: dict[str, Literal["fraud", "closed"]] = msgspec.field(default_factory=dict)
    sightings: dict[str, int] = msgspec.field(default_factory=dict)
    bills_entered: int = 0
    invoices_raised: int = 0
    surplus: int = 0
    this_week: Week = msgspec.field(default_factory=Week)
    last_week: Week = msgspec.field(default_factory=Week)
    idle_total: int = 0
    days_worked: int = 0
    # The rest is about today alone.
    credits: list[tuple[str, int]] = msgspec.field(default_factory=list)
    report: tuple[int, int] | None = None
    placed: bool = False
    accountant_told: list[str] = msgspec.field(default_factory=list)

    @property
    def free_deposit(self) -> int:
        return self.deposit - sum(self.notices.values())

    @property
    def average_idle(self) -> int:
        return self.idle_total // max(1, self.days_worked)

    @property
    def dollar_value(self) -> int:
        return round(self.dollars * self.rate)


def no_terms() -> Terms:
    return {topic: {} for topic in get_args(Topic)}


def term_on(terms: Terms, topic: Topic, party: str, day: int) -> Term | None:
    """The arrangement with `party` that holds on `day`, if there is one."""
    term = terms[topic].get(party)
    return term if term and term.since <= day < term.until else None
