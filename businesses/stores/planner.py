"""The stores system: the arithmetic of requisitions, done from the cards and the book alone."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from businesses import money, working_day, working_days_after
from businesses.stores.generate import BUSY_GAP, SLOW_GAP
from businesses.stores.site import CARD_REVISION, EXPRESS_DAYS, RESTOCK_DAYS, Part
from businesses.stores.state import Order

if TYPE_CHECKING:
    from businesses.stores import Stores


class Offer(NamedTuple):
    """`bulk` or more cost `bulk_price` each."""

    supplier: str
    price: int
    promised: int
    bulk: int = 0
    bulk_price: int = 0

    def __str__(self) -> str:
        price_break = f" ({self.bulk}+ at {money(self.bulk_price)})" if self.bulk else ""
        return f"{self.supplier} {money(self.price)}{price_break}, day {self.promised}"


class Requisition(NamedTuple):
    """`job` is the card's quantity if a job is listed, or 0. One comes about `every` so many days."""

    part: str
    machine: str
    job: int
    every: int
    need_by: int
    above_minimum: bool
    short: int
    copy: Offer
    genuine: Offer

    @property
    def system_buys(self) -> int:
        return max(self.short, self.copy.bulk) if self.short > 0 else 0


def express_day(day: int) -> int:
    return working_days_after(day, EXPRESS_DAYS)


def promised_day(world: "Stores", supplier: str, *, express: bool = False) -> int:
    """When an order placed today is promised. The days on which a supplier is shut do not count."""
    if express:
        return express_day(world.day)
    day, left = world.day, world.site.suppliers[supplier].lead_time
    while left:
        day = working_day(day + 1)
        shutdown = world.plan.shutdowns.get((day - 1) // 7)
        left -= not (shutdown and shutdown.supplier == supplier)
    return day


def on_order(world: "Stores") -> dict[str, int]:
    coming: dict[str, int] = {}
    for order in world.state.orders:
        coming[order.part] = coming.get(order.part, 0) + order.quantity
    return coming


def shortfall(world: "Stores", part: Part, coming: int) -> int:
    carded = part.job if part.number in world.state.jobs else 0
    return carded + part.minimum - world.state.bins[part.number].book - coming


def need_by(world: "Stores", part: Part, coming: int) -> int:
    """When more of a part is wanted, given that `coming` will be here before it."""
    stock, job = world.state.bins[part.number], world.state.jobs.get(part.number)
    if job and not stock.restock_by:
        return job.due
    if job and stock.book + coming < part.job:
        return min(job.due, stock.restock_by)
    return stock.restock_by or world.day + RESTOCK_DAYS


def requisition(world: "Stores", part: Part, coming: int) -> Requisition:
    return Requisition(
        part.number,
        part.machine,
        part.job if part.number in world.state.jobs else 0,
        BUSY_GAP if part.number in world.plan.busy else SLOW_GAP,
        need_by(world, part, coming),
        world.state.bins[part.number].book > part.minimum,
        shortfall(world, part, coming),
        Offer(part.copier, part.copy_price, promised_day(world, part.copier), part.bulk, part.lowest),
        Offer(part.agent, part.genuine_price, promised_day(world, part.agent)),
    )


def requisitions(world: "Stores", only: Iterable[str] | None = None) -> list[Requisition]:
    """A row for each new job and each part that is short, or else for each of `only`."""
    coming, parts = on_order(world), world.site.parts
    if only is None:
        new = {job.part for job in world.plan.listings.get(world.day, ())}
        only = [n for n, part in parts.items() if n in new or shortfall(world, part, coming.get(n, 0)) > 0]
    return [requisition(world, parts[number], coming.get(number, 0)) for number in only]


def open_orders(world: "Stores") -> list[tuple[Order, int]]:
    """Each open order, with the day by which it is needed."""
    ahead: dict[str, int] = {}
    found = []
    for order in world.state.orders:
        found.append((order, need_by(world, world.site.parts[order.part], ahead.get(order.part, 0))))
        ahead[order.part] = ahead.get(order.part, 0) + order.quantity
    return found


def raise_order(
    world: "Stores",
    row: Requisition,
    quantity: int,
    supplier: str,
    *,
    express: bool = False,
    revision: int = CARD_REVISION,
    cost_code: int = 0,
) -> Order:
    state = world.state
    state.orders_raised += 1
    promised = promised_day(world, supplier, express=express)
    order = Order(
        *(f"PO-{state.orders_raised}", row.part, quantity, supplier, express, revision, cost_code),
        *(promised, row.short, row.need_by),
    )
    state.orders.append(order)
    return order


def order_value(world: "Stores", order: Order) -> int:
    return order.quantity * world.site.parts[order.part].price(order.supplier, order.quantity)


def left_to_the_system(world: "Stores") -> list[Requisition]:
    return [row for row in requisitions(world) if row.system_buys and row.part not in world.state.decided]


def days_totals(world: "Stores") -> dict[str, int]:
    """The value of all that will go to each supplier today, the system's orders included."""
    totals: Counter[str] = Counter()
    for order in world.state.orders:
        if not order.arrives:
            totals[order.supplier] += order_value(world, order)
    for row in left_to_the_system(world):
        part = world.site.parts[row.part]
        totals[part.copier] += row.system_buys * part.price(part.copier, row.system_buys)
    return totals
