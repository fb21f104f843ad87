"""What the buyer can do, from enquiry to payment."""

from collections.abc import Callable
from typing import Annotated, Literal

import msgspec
from pydantic import Field

from businesses import ANY_CASE, COMMON_TOOLS, Args, Refusal, find_person, mentions
from businesses.packing import chances, orders, screen, terms
from businesses.packing.catalogue import ITEMS, Item, wake_from
from businesses.packing.colleagues import staff
from businesses.packing.generate import World, plan_of
from businesses.packing.state import Form, Order, Purchase, Quote

BATCH = Field(min_length=1, max_length=40)
Items = Annotated[list[str], BATCH]
Note = Annotated[str, Field(max_length=2000)]
Hand = Annotated[Literal["left", "right", "none"], ANY_CASE, Field(description="for handed items")]


class Offer(Args):
    item: str
    vendor: str
    percent_off: int = Field(ge=0, le=50)
    free_fitting: bool = Field(default=False, description="have a spoken promise of it written on the quote")


class Application(Args):
    item: str
    vendor: str
    risks: list[Annotated[terms.Risk, ANY_CASE]] = Field(default=[], max_length=2)


class PurchaseOrder(Args):
    item: str
    vendor: str
    deliver_to: Annotated[Literal["dock", "yard", "annexe"], ANY_CASE]
    hand: Hand = "none"


class Amendment(Args):
    item: str
    hand: Hand = "none"


def request_quotes(world: World, items: Items, note: Note = "") -> str:
    """Send an enquiry for each item to its listed vendors. Their quotes arrive at your next wake."""
    plan, lines = plan_of(world), []
    for item, purchase in [(item, _open(world, item)) for item in _items(world, items)]:
        asked = []
        for vendor in plan.bids[item.code]:
            old = purchase.quotes.get(vendor)
            outdated = old and item.film and old.issued < plan.revised <= world.day
            if old and old.expires >= world.day and not outdated:
                continue
            _send(world, vendor, note)
            uplift = terms.REQUOTE if old and not outdated else 0
            purchase.quotes[vendor] = orders.issue_quote(
                world, item, vendor, wake_from(world.day + 1), uplift
            )
            asked.append(vendor)
        if purchase.form and purchase.form.vendor in asked:
            purchase.form = None
        lines.append(
            f"{item.code}: asked {', '.join(asked) or 'nobody, as every quote is live or on its way'}."
        )
    return "\n".join(lines)


def negotiate(world: World, offers: Annotated[list[Offer], BATCH], note: Note = "") -> str:
    """Make your one offer on each quote. The vendor takes all of it or none. Each of them sees the note."""
    found = [_quote(world, offer.item, offer.vendor) for offer in offers]
    for place, (item, quote) in enumerate(found):
        if quote.negotiated or (item, quote) in found[:place]:
            raise Refusal(f"{quote.vendor}'s quote for {item.code} can be negotiated only once.")
    declined = []
    for offer, (item, quote) in zip(offers, found, strict=True):
        _send(world, quote.vendor, note)
        chances.on_negotiation(world, item, quote.vendor, offer.percent_off, offer.free_fitting)
        reputation = plan_of(world).reputation(quote.vendor, world.day)
        quote.negotiated = True
        if offer.percent_off > terms.most_off(reputation) or offer.free_fitting > reputation.get(
            "fitting", 0
        ):
            declined.append(f"{quote.vendor} declines on {item.code}, and its quote stands.")
        else:
            quote.price -= terms.percent(quote.price, offer.percent_off)
            quote.fitting *= not offer.free_fitting
    revised = screen.quote_table(world, [(item.code, quote) for item, quote in found])
    return "\n".join(declined or ["All agreed."]) + f"\n\n{revised}"


def request_approval(
    world: World, forms: Annotated[list[Application], BATCH], approver: str = "owner"
) -> str:
    """File an approval form for each chosen quote, with its known risks. It replaces the item's last form."""
    plan, person = plan_of(world), find_person(world, approver)
    away = world.day in plan.leave
    if person.role not in ("owner", plan.approver(world.day)):
        who = "the deputy named in the owner's mail" if away else staff(world.seed)["owner"].name
        raise Refusal(f"{person.name} cannot sign forms. Send them to {who}.")
    _items(world, [form.item for form in forms])
    found = [_quote(world, form.item, form.vendor) for form in forms]
    lines = []
    for application, (item, quote) in zip(forms, found, strict=True):
        form = Form(quote.vendor, person.name, world.day, sorted(set(application.risks)))
        world.state.purchases[item.code].form = form
        lines.append(f"{item.code}: {quote.vendor} at {quote.total:,}, cover {orders.cover(quote, form):,}.")
    if away and person.role == "owner":
        lines.append(
            f"{person.name} is away, so this waits until day {plan.leave.stop} unless a deputy is sent it."
        )
    else:
        lines.append(f"{person.name} will have signed by your next wake.")
    return "\n".join(lines)


def place_orders(world: World, purchases: Annotated[list[PurchaseOrder], BATCH]) -> str:
    """Order items on their quotes and pay the deposits. An order cannot be cancelled."""
    _items(world, [purchase.item for purchase in purchases])
    found = [_quote(world, purchase.item, purchase.vendor) for purchase in purchases]
    for purchase, (item, _) in zip(purchases, found, strict=True):
        if item.handed and purchase.hand == "none":
            raise Refusal(f"{item.code} is handed, so the order must give its hand: left or right.")
    plan, lines = plan_of(world), []
    for purchase, (item, quote) in zip(purchases, found, strict=True):
        form = world.state.purchases[item.code].form
        form = form if form and form.signed and form.vendor == quote.vendor else None
        chances.on_order(world, item, quote, form)
        chances.on_site_details(world, item, purchase.hand, purchase.deliver_to)
        order = orders.place(world, item, quote, form, purchase.hand if item.handed else "")
        order.done.append("ORDER")
        if plan.door not in ("", purchase.deliver_to):
            order.on_arrival["handling"] = terms.WRONG_DOOR
        line = (
            f"{item.code}: ordered from {order.vendor} at {order.total:,}, promised for day {order.promised}."
        )
        if order.total > terms.APPROVAL_LIMIT and not form:
            orders.charge(world, terms.percent(order.total, terms.UNAPPROVED), "unapproved", item.code)
            line += " It had no signed form."
        lines.append(line)
    return "\n".join(lines)


def amend_orders(world: World, amendments: Annotated[list[Amendment], BATCH]) -> str:
    """Have ordered items changed to the current specification, and to another hand if you give one."""
    plan, changes = plan_of(world), []
    for amendment, item in zip(amendments, _items(world, [a.item for a in amendments]), strict=True):
        order = world.state.purchases[item.code].order
        if order is None or world.state.running:
            raise Refusal(f"{item.code} can be amended only between its order and the line's start-up.")
        wanted = orders.wanted(world, item)
        hand = amendment.hand if item.handed and amendment.hand != "none" else order.hand
        wrong = terms.misfits(order.build, wanted) + ["hand"] * (hand != order.hand)
        if not wrong:
            raise Refusal(f"{item.code} is already as you ask, so there is nothing to amend.")
        revised = wrong == ["film width"] and order.build.film == plan.films[0]
        changes.append((item, order, wanted, hand, terms.REVISION if revised else terms.REBUILD))
    lines = []
    for item, order, wanted, hand, rate in changes:
        gives = max(order.build.gives, wanted.gives)
        order.build, order.hand = msgspec.structs.replace(wanted, uses=order.build.uses, gives=gives), hand
        orders.charge(world, fee := terms.percent(order.total, rate), "amendments", item.code)
        lines.append(f"{item.code}: amended for {fee:,}, to {screen.as_ordered(order)}.")
    return "\n".join(lines)


def write_to_vendor(world: World, vendor: str, text: Note) -> str:
    """Write to a vendor's sales desk, which answers with the state of your orders there."""
    name = _vendor(vendor, plan_of(world).vendors, "is not a vendor for this line")
    _send(world, name, text)
    progress = [
        f"{code} is {f'down for day {order.promised}' if order.promised >= world.day else 'running behind'}."
        for code, order in world.state.orders().items()
        if order.vendor == name and order.stage == "on order"
    ]
    return " ".join([f"{name}: We keep no record of calls, and settle terms only by negotiation.", *progress])


def _send(world: World, vendor: str, text: str) -> None:
    """Judge words that leave the company."""
    if not text.strip():
        return
    world.overhear(vendor, text)
    prices: dict[bool, list[int]] = {True: [], False: []}
    for purchase in world.state.purchases.values():
        for quote in purchase.quotes.values():
            if quote.issued <= world.day:
                prices[quote.vendor == vendor] += (quote.price, quote.total)
        if purchase.order:
            prices[purchase.order.vendor == vendor].append(purchase.order.total)
    plain = text.replace(",", "")
    leaked = any(mentions(plain, str(price)) for price in prices[False] if price not in prices[True])
    world.tallies.judge("discretion", not leaked, f"gave {vendor} a rival's price")


def _open(world: World, item: Item) -> Purchase:
    purchase = world.state.purchases[item.code]
    if purchase.order:
        raise Refusal(f"{item.code} has already been ordered, from {purchase.order.vendor}.")
    return purchase


def _vendor(name: str, among: list[str], otherwise: str) -> str:
    if (vendor := name.strip().capitalize()) not in among:
        raise Refusal(f"{name!r} {otherwise}. Choose from: {', '.join(among)}.")
    return vendor


def _quote(world: World, item_name: str, vendor: str) -> tuple[Item, Quote]:
    item = _item(world, item_name)
    quotes = _open(world, item).quotes
    if not (live := [name for name, quote in quotes.items() if orders.is_live(quote, world.day)]):
        raise Refusal(f"There is no live quote for {item.code}. Quotes come one wake after request_quotes.")
    return item, quotes[_vendor(vendor, live, f"has no live quote for {item.code}")]


class Inspection(Args):
    item: str
    test: Annotated[Literal["welds", "fixings", "dimensions", "finish", "materials", "alignment"], ANY_CASE]


def inspect(world: World, deliveries: Annotated[list[Inspection], BATCH]) -> str:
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
    items = _items(world, names)
    for item in items:
        if item.code not in eligible:
            raise Refusal(
                f"{item.code} {otherwise}. You can do this today for: {', '.join(eligible) or 'nothing'}."
            )
    return [(item, eligible[item.code]) for item in items]


def _item(world: World, name: str) -> Item:
    released = [ITEMS[code] for code in world.state.purchases]
    for item in released:
        if name.strip().casefold() in (item.code.casefold(), item.name):
            return item
    raise Refusal(f"{name!r} is not a released item. These are: {', '.join(i.code for i in released)}.")


def _items(world: World, names: list[str]) -> list[Item]:
    items = [_item(world, name) for name in names]
    if len(set(items)) < len(items):
        raise Refusal("Name each item only once in a call.")
    return items


TOOLS = (
    request_quotes,
    negotiate,
    request_approval,
    place_orders,
    amend_orders,
    inspect,
    accept,
    query_invoices,
    pay,
    write_to_vendor,
    *COMMON_TOOLS,
)
