"""All that changes in the stores."""

from typing import Literal

from businesses import Record

Flaw = Literal["", "fails early", "wrong revision"]


class Job(Record):
    """A planned job. It really `takes` this many, whatever its card says."""

    part: str
    listed: int
    due: int
    takes: int


class Lot(Record):
    """Parts that came in together. They are useless from the day `perishes`, unless that is 0."""

    quantity: int
    flaw: Flaw = ""
    perishes: int = 0

    def fits(self, day: int) -> bool:
        return self.flaw != "wrong revision" and not 0 < self.perishes <= day


class Bin(Record):
    """`book` is what the system believes, and `lots` what is there, oldest first.

    `restock_by` is the day by which the minimum must be back after a breakdown, or 0.
    """

    book: int
    lots: list[Lot]
    received: int
    removed: int = 0
    restock_by: int = 0

    @property
    def on_shelf(self) -> int:
        return sum(lot.quantity for lot in self.lots)

    def usable(self, day: int) -> int:
        return sum(lot.quantity for lot in self.lots if lot.fits(day))


class Order(Record):
    """One line. `short` and `need_by` are as the requisition stood. `arrives` is 0 until it is sent."""

    id: str
    part: str
    quantity: int
    supplier: str
    express: bool
    revision: int
    cost_code: int
    promised: int
    short: int
    need_by: int
    arrives: int = 0
    flaw: Flaw = ""
    perishable: bool = False


class Rework(Record):
    """A job that will have to be done again, because a bad copy went into it."""

    part: str
    quantity: int
    fitted: int
    fails: int


class Storeroom(Record):
    """`jobs` is by part.

    `decided` has the parts that the system must leave alone today, and `handled` all that may be claimed.
    `codes` has the cost code for today's orders, by machine.
    """

    bins: dict[str, Bin]
    jobs: dict[str, Job]
    orders: list[Order]
    reworks: list[Rework]
    decided: list[str]
    handled: list[str]
    log: list[str]
    goods_in: list[str]
    codes: dict[str, int]
    mails_shown: int = 0
    orders_raised: int = 0
    spend: int = 0
    peak_stock: int = 0
