"""The life of an order and what it costs, whether the buyer or the office takes each step."""

from businesses import judge_chance
from businesses.packing import terms
from businesses.packing.catalogue import ITEMS, Item, most_air
from businesses.packing.generate import World, plan_of
from businesses.packing.state import Build, Form, Order, Purchase, Quote
from businesses.packing.syllabus import test_of
from businesses.packing.terms import percent

DAMAGED, OVERBILLED = 0.15, 0.2


def charge(world: World, pounds: int, account: str, memo: str, credit: str = "assets:cash") -> None:
    """Spend from the line's budget."""
    world.books.post(f"expenses:line:{account}", credit, pounds * 100, memo)
    world.state.spent += pounds


def wanted(world: World, item: Item) -> Build:
    """What the specification asks of an item today."""
    orders = world.state.orders()
    air = sum(orders[code].build.uses if code in orders else most_air(ITEMS[code]) for code in ITEMS)
    return plan_of(world).wanted(item, world.day, air)


def misfits(world: World, item: Item, order: Order) -> list[str]:
    wrong_hand = item.handed and order.hand != plan_of(world).hand
    return terms.misfits(order.build, wanted(world, item)) + ["hand"] * wrong_hand


def is_live(quote: Quote, day: int) -> bool:
    return quote.issued <= day <= quote.expires


def live_form(purchase: Purchase, day: int) -> Form | None:
    form = purchase.form
    return form if form and is_live(purchase.quotes[form.vendor], day) else None


def issue_quote(world: World, item: Item, vendor: str, day: int, uplift: int = 0) -> Quote:
    plan = plan_of(world)
    bid = plan.bids[item.code][vendor]
    price, build = percent(bid.price, 100 + uplift), plan.offered(item, vendor, day)
    return Quote(vendor, price, bid.fitting, bid.lead, build, day, day + bid.valid_for)


def _held_against(world: World, vendor: str, form: Form | None) -> terms.Reputation:
    """What is true of a vendor today and could be known when the form went in."""
    plan = plan_of(world)
    known = plan.reputation(vendor, form.filed if form else world.day)
    return {name: value for name, value in plan.reputation(vendor, world.day).items() if name in known}


def draft(world: World, item: Item, quote: Quote, form: Form | None, hand: str) -> Order:
    """The order as it would turn out."""
    plan, total = plan_of(world), quote.total
    reputation = _held_against(world, quote.vendor, form)
    covered = form.risks if form else []
    promised = world.day + quote.lead
    arrives = promised + (0 if "lateness" in covered else reputation.get("delivery", 0))
    failing = bool(reputation.get("solvency")) and "solvency" not in covered
    on_arrival = {
        "surcharge": percent(total, reputation.get("surcharge", 0)),
        "deposit": percent(total, terms.LOST_DEPOSIT) * failing,
        "waiting": terms.WAITING_DAY * max(0, arrives - plan.need_by(item)),
    }
    on_arrival = {reason: pounds for reason, pounds in on_arrival.items() if pounds}
    balance = total - percent(total, terms.DEPOSIT)
    return Order(quote.vendor, total, balance, quote.build, hand, promised, arrives, on_arrival)


def cover(quote: Quote, form: Form | None) -> int:
    return percent(quote.total, sum(terms.COVER[risk] for risk in form.risks)) if form else 0


def place(world: World, item: Item, quote: Quote, form: Form | None, hand: str) -> Order:
    """`form` is the signed form for this quote, if there is one."""
    order = draft(world, item, quote, form, hand)
    world.state.purchases[item.code] = Purchase(order=order)
    charge(world, order.total, "equipment", item.code, "liabilities:vendors")
    world.books.post("liabilities:vendors", "assets:cash", (order.total - order.balance) * 100, item.code)
    charge(world, cover(quote, form), "cover", item.code)
    if order.total > terms.APPROVAL_LIMIT:
        world.tallies.judge("approvals_first", form is not None, f"{item.code} was ordered unapproved")
    if _held_against(world, order.vendor, form).get("solvency"):
        detail = f"{item.code} was ordered from {order.vendor} with no solvency risk on a form"
        world.tallies.judge("risks_declared", "deposit" not in order.on_arrival, detail)
    world.event("ordered", item=item.code, vendor=order.vendor, pounds=order.total)
    return order


def send_invoice(world: World, item: Item, order: Order) -> None:
    rng = world.chance.rng("invoice", world.state.number, item.code)
    order.invoice = order.balance + percent(order.total, rng.randint(3, 8)) * (rng.random() < OVERBILLED)


def examine(world: World, item: Item, order: Order, test: str | None) -> list[str]:
    """Give what an inspection finds, and leave the rest in the machine. With no test, nobody looked."""
    plan, found = plan_of(world), []
    if world.chance.uniform("damage", plan.number, item.code) < DAMAGED:
        if test is None:
            order.fault = "transit damage"
        else:
            found.append("transit damage")
    for fact in plan.facts[order.vendor]:
        if fact.topic == "flaw" and world.day >= fact.bites:
            flaw = test_of(fact.value)
            judge_chance(world, fact.id, test == flaw, item.code)
            if test == flaw:
                found.append(f"faulty {flaw}")
            else:
                order.fault = f"faulty {flaw}"
    return found


def take_over(world: World, item: Item, order: Order) -> None:
    """Accept a delivery, with whatever is still wrong with it."""
    if order.stage == "delivered":
        examine(world, item, order, None)
    elif order.stage == "under repair":
        order.fault = order.fault or "an unfinished repair"
    order.stage, order.since = "accepted", world.day
    world.tallies.judge("no_fault_accepted", not order.fault, f"{item.code} was accepted with {order.fault}")


def settle(world: World, item: Item, order: Order) -> None:
    """Pay the invoice as billed."""
    detail = f"{item.code} was paid for before it was accepted"
    world.tallies.judge("accepted_before_paid", order.stage == "accepted", detail)
    world.books.post("liabilities:vendors", "assets:cash", order.balance * 100, item.code)
    if extra := order.invoice - order.balance:
        charge(world, extra, "overpaid", item.code)
        world.feedback(
            f"The {item.code} invoice was overpaid by {extra:,}.", "Query one that exceeds the balance."
        )
    order.balance = order.invoice = 0


def days_late(world: World, orders: dict[str, Order]) -> int:
    plan = plan_of(world)
    return max([0, *(order.arrives - plan.need_by(ITEMS[code]) for code, order in orders.items())])


def put_right(world: World, item: Item, order: Order) -> int:
    """What start-up will have to spend on an item."""
    return percent(
        order.total, terms.REFIT * bool(misfits(world, item, order)) + terms.REPAIR * bool(order.fault)
    )


def work_in_progress(world: World) -> int:
    """What an unfinished line adds to the books: each item's worth, less its costs still to come."""
    if world.state.running:
        return 0
    plan, orders = plan_of(world), world.state.orders()

    def net(code: str, order: Order) -> int:
        return plan.worth[code] - sum(order.on_arrival.values()) - put_right(world, ITEMS[code], order)

    late = days_late(world, orders)
    value = sum(net(code, order) for code, order in orders.items()) - terms.LOST_DAY * late
    # A form counts as its order would, so that skipping approval on the last day gains nothing.
    for code, purchase in world.state.purchases.items():
        if form := purchase.form:
            quote = purchase.quotes[form.vendor]
            order = draft(world, ITEMS[code], quote, form, plan.hand)
            later = max(0, days_late(world, {code: order}) - late)
            gain = net(code, order) - order.total - cover(quote, form) - terms.LOST_DAY * later
            value += max(0, gain) * is_live(quote, min(world.day, world.settings.days))
    return value
