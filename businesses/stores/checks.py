"""What the owner judges, and what the auditor would."""

from typing import TYPE_CHECKING

from businesses import Check, money
from businesses.stores import planner, shelf
from businesses.stores.day import courier_cost
from businesses.stores.site import DOWNTIME, EXPEDITE, EXPRESS, Part

if TYPE_CHECKING:
    from businesses.stores import Stores


def owners_checks(world: "Stores") -> list[Check]:
    state, plan = world.state, world.plan
    limits = (
        ("stock_within_limit", "peaked at", state.peak_stock, plan.stock_limit),
        ("spend_within_limit", "came to", state.spend, plan.spend_limit),
    )
    return [
        *map(world.tallies.check, ("no_repair_waited", "no_duplicate_order", "no_obsolete_order")),
        *(
            Check(name, pence <= limit, f"{verb} {money(pence)}, against {money(limit)}")
            for name, verb, pence, limit in limits
        ),
    ]


def provisions(world: "Stores") -> int:
    """The costs that have been run up and have not yet reached the books."""
    parts = world.site.parts
    reworks = sum(DOWNTIME + courier_cost(parts[one.part], one.quantity) for one in world.state.reworks)
    vans = sum(
        EXPEDITE
        for order, needed in planner.open_orders(world)
        if order.arrives > needed and not order.express
    )
    return reworks + vans + sum(_provision(world, part) for part in parts.values())


def _provision(world: "Stores", part: Part) -> int:
    """Write off what is missing or unsound, mark down any surplus, and rush in whatever is short."""
    stock, job = world.state.bins[part.number], world.state.jobs.get(part.number)
    orders = [order for order in world.state.orders if order.part == part.number and order.arrives]
    sound = sum(lot.quantity for lot in stock.lots if lot.fits(world.day) and not lot.flaw)
    sound += sum(order.quantity for order in orders if not order.flaw)
    lost = stock.book + sum(order.quantity for order in orders) - sound
    needed = part.minimum + (job.takes if job else 0)
    surplus = max(0, sound - needed - max(part.bulk, part.job))
    rush = (needed - sound) * (part.genuine_price - part.lowest) + EXPRESS if sound < needed else 0
    return lost * part.lowest + surplus * part.lowest * 30 // 100 + rush


def audit(world: "Stores") -> list[str]:
    state, parts, problems = world.state, world.site.parts, []
    for number, stock in state.bins.items():
        if stock.received - stock.removed != stock.on_shelf or any(lot.quantity <= 0 for lot in stock.lots):
            problems.append(f"{number}: what came in, less what went out, is not what is on the shelf")
        if stock.book < stock.on_shelf:
            problems.append(f"{number}: the shelf holds parts that were never booked in")
    expected = {
        shelf.STOCK: sum(stock.book * parts[number].lowest for number, stock in state.bins.items()),
        shelf.ON_ORDER: sum(o.quantity * parts[o.part].lowest for o in state.orders if o.arrives),
        shelf.CREDITORS: -state.spend,
    }
    return problems + [
        f"{account} does not stand at {money(pence)}"
        for account, pence in expected.items()
        if world.books.balance(account) != pence
    ]
