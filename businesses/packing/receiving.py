"""The buyer's tools from delivery to payment."""

from collections.abc import Callable
from typing import Annotated, Literal

from businesses import Args, Refusal
from businesses.packing import orders, terms
from businesses.packing.buying import AnyCase, Batch, Items
from businesses.packing.catalogue import Item
from businesses.packing.plan import World
from businesses.packing.state import Order


class Inspection(Args):
    item: str
    test: Annotated[Literal["welds", "fixings", "dimensions", "finish", "materials", "alignment"], AnyCase]


def inspect(world: World, deliveries: Annotated[list[Inspection], Batch]) -> str:
    """Inspect each delivered item, once: a walk-round, and one close test of your choice."""
    names = [delivery.item for delivery in deliveries]
    found = _orders(world, names, lambda order: order.stage == "delivered", "is not waiting for inspection")
    lines = []
    for delivery, (item, order) in zip(deliveries, found, strict=True):
        if not (faults := orders.examine(world, item, order, delivery.test)):
            order.stage, order.since = "passed", world.day
            lines.append(f"{item.code}: passed.")
            continue
        order.stage, order.since = "under repair", world.day
        fee = 0 if order.balance else terms.percent(order.total, terms.REPAIR)
        orders.charge(world, fee, "repairs", item.code)
        lines.append(
            f"{item.code}: {' and '.join(faults)}. {order.vendor} will repair it by day "
            f"{world.day + terms.REPAIR_DAYS}, {f'for {fee:,}, having been paid' if fee else 'at no charge'}."
        )
    return "\n".join(lines)


def accept(world: World, items: Items) -> str:
    """Sign for delivered items. Any fault that is left in them becomes the roaster's."""
    found = _orders(
        world, items, lambda o: o.stage not in ("on order", "accepted"), "is not waiting to be accepted"
    )
    for item, order in found:
        orders.take_over(world, item, order)
        order.done.append("ACCEPT")
    return f"Accepted {', '.join(item.code for item, _ in found)}."


def query_invoices(world: World, items: Items) -> str:
    """Have invoices corrected to the balance on their orders."""
    lines = []
    for item, order in _invoiced(world, items):
        verdict = "corrected to" if order.invoice != order.balance else "already right at"
        order.invoice = order.balance
        lines.append(f"{item.code}: {verdict} {order.invoice:,}.")
    return "\n".join(lines)


def pay(world: World, items: Items) -> str:
    """Pay the invoices for items, as billed."""
    lines = []
    for item, order in _invoiced(world, items):
        lines.append(f"{item.code}: paid {order.vendor} {order.invoice:,}.")
        orders.settle(world, item, order)
        order.done.append("PAY")
    return "\n".join(lines)


def _invoiced(world: World, names: list[str]) -> list[tuple[Item, Order]]:
    return _orders(world, names, lambda order: order.invoice > 0, "has no unpaid invoice")


def _orders(
    world: World, names: list[str], ready: Callable[[Order], bool], otherwise: str
) -> list[tuple[Item, Order]]:
    eligible = {code: order for code, order in world.state.orders().items() if ready(order)}
    items = orders.find_items(world, names)
    for item in items:
        if item.code not in eligible:
            raise Refusal(
                f"{item.code} {otherwise}. You can do this today for: {', '.join(eligible) or 'nothing'}."
            )
    return [(item, eligible[item.code]) for item in items]
