"""The buyer's desk: the specification, requisitions, quotes and orders, as text."""

import re

from businesses import bullets, new_mail, table
from businesses.packing import orders
from businesses.packing.catalogue import ITEMS
from businesses.packing.colleagues import staff
from businesses.packing.generate import World, plan_of
from businesses.packing.news import news_of
from businesses.packing.state import Build, Order, Purchase, Quote

_BUILD = {"volts": "{}V", "film": "{}mm film", "uses": "uses {} l/min", "gives": "supplies {} l/min"}
_REQUISITION = ("item", "what", "wanted", "vendors", "office buys", "need by", "status")
_PATTERNS = {name: re.compile(words.format("([0-9]+)")) for name, words in _BUILD.items()}


def describe(build: Build) -> str:
    parts = [words.format(value) for name, words in _BUILD.items() if (value := getattr(build, name))]
    return ", ".join(parts) or "standard"


def as_ordered(order: Order) -> str:
    return describe(order.build) + f", {order.hand}-hand" * bool(order.hand)


def read_build(text: str) -> Build:
    return Build(
        **{name: int(found[1]) for name, pattern in _PATTERNS.items() if (found := pattern.search(text))}
    )


def describe_day(world: World) -> str:
    remarks = news_of(world.seed, plan_of(world))[world.day].remarks
    mail = new_mail(mail for mail in world.core.mail if mail.day == world.day)
    return "\n\n".join([papers(world), mail, bullets("Heard today", remarks)])


def papers(world: World) -> str:
    """All that is on file about the line."""
    open_items = {code: p for code, p in world.state.purchases.items() if not p.order}
    quotes = [
        (c, q) for c, p in open_items.items() for q in p.quotes.values() if orders.is_live(q, world.day)
    ]
    requisitions = [_requisition(world, code, purchase) for code, purchase in open_items.items()]
    placed = [] if world.state.running else world.state.orders().items()
    unpaid = [(code, order) for code, order in world.state.orders().items() if order.balance]
    return "\n\n".join(
        [
            _heading(world),
            table("Requisitions", _REQUISITION, requisitions),
            quote_table(world, quotes),
            table(
                "Orders",
                ("item", "vendor", "build", "status", "balance", "invoice"),
                [_order(code, order) for code, order in placed or unpaid],
            ),
        ]
    )


def quote_table(world: World, quotes: list[tuple[str, Quote]]) -> str:
    plan = plan_of(world)
    columns = (
        "item",
        "vendor",
        "build",
        "price",
        "fitting",
        "total",
        "lead",
        "days spare",
        "expires",
        "negotiated",
    )
    rows = [
        (
            *(code, quote.vendor, describe(quote.build), quote.price, quote.fitting, quote.total, quote.lead),
            *(plan.need_by(ITEMS[code]) - world.day - quote.lead, quote.expires),
            "yes" if quote.negotiated else "no",
        )
        for code, quote in quotes
    ]
    return table("Quotes", columns, rows)


def _heading(world: World) -> str:
    plan, line = plan_of(world), world.state
    hand = "hand not shown on the drawing" if plan.hand_known_to else f"{plan.hand}-hand"
    lines = [
        f"Line {line.number} {'is running' if line.running else f'is due to run on day {plan.due}'}. "
        f"Budget {plan.budget:,} (confidential), committed {line.spent:,}. "
        f"Ordered {len(line.orders())} of {len(ITEMS)} items.",
        f"Specification revision {plan.revision(world.day)}: "
        f"{plan.volts}V, {plan.film(world.day)}mm film, {hand}.",
    ]
    if world.day in plan.leave:
        lines.append(f"{staff(world.seed)['owner'].name}, the owner, is away until day {plan.leave.stop}.")
    return "\n".join(lines)


def _requisition(world: World, code: str, purchase: Purchase) -> tuple[object, ...]:
    plan, item = plan_of(world), ITEMS[code]
    if form := orders.live_form(purchase, world.day):
        status = "approved" if form.signed else f"form waiting with {form.approver}"
        status += f" for {form.vendor} (risks: {', '.join(form.risks) or 'none'})"
    elif any(orders.is_live(quote, world.day) for quote in purchase.quotes.values()):
        status = "quotes in"
    else:
        status = "quotes expired" if purchase.quotes else "no quotes requested"
    wanted = describe(orders.wanted(world, item)).replace("l/min", "l/min or more")
    if item.handed:
        wanted += ", handed (give the line's hand, left or right, on the order)"
    return code, item.name, wanted, ", ".join(plan.bids[code]), plan.buy_by(item), plan.need_by(item), status


def _order(code: str, order: Order) -> tuple[object, ...]:
    status = f"promised day {order.promised}" if order.stage == "on order" else order.stage
    return code, order.vendor, as_ordered(order), status, order.balance or "paid", order.invoice or "-"
