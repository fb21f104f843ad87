"""All that changes while one line is bought. Money is in whole pounds."""

from typing import Literal

import msgspec

from businesses import Record

Stage = Literal["on order", "delivered", "under repair", "passed", "accepted"]


class Build(Record):
    """What a machine is made for, and the air that it `uses` or `gives`. 0 where it does not apply."""

    volts: int = 0
    film: int = 0
    uses: int = 0
    gives: int = 0


class Quote(Record):
    vendor: str
    price: int
    fitting: int
    lead: int
    build: Build
    issued: int
    expires: int
    negotiated: bool = False

    @property
    def total(self) -> int:
        return self.price + self.fitting


class Form(Record):
    """An approval form, for one vendor's quote."""

    vendor: str
    approver: str
    filed: int
    risks: list[Literal["solvency", "lateness"]]
    signed: bool = False


class Order(Record):
    """`arrives`, `on_arrival` and `fault` are the truth, which the buyer does not see in advance."""

    vendor: str
    total: int
    balance: int
    build: Build
    hand: str
    promised: int
    arrives: int
    on_arrival: dict[str, int]
    stage: Stage = "on order"
    since: int = 0
    invoice: int = 0
    fault: str = ""
    done: list[str] = msgspec.field(default_factory=list)
    """The steps that the buyer, and not the office, has taken."""


class Purchase(Record):
    quotes: dict[str, Quote] = msgspec.field(default_factory=dict)
    form: Form | None = None
    order: Order | None = None


class Line(Record):
    """`purchases` holds the items released so far, by code."""

    number: int
    purchases: dict[str, Purchase] = msgspec.field(default_factory=dict)
    spent: int = 0
    spent_before: int = 0
    running: bool = False

    def orders(self) -> dict[str, Order]:
        return {code: purchase.order for code, purchase in self.purchases.items() if purchase.order}
