"""What arrives before the buyer does: deliveries, invoices, requisitions and news."""

from businesses import Lesson, advance
from businesses.packing import orders, terms
from businesses.packing.catalogue import ITEMS, LINE_DAYS, Item, is_wake
from businesses.packing.colleagues import site_lesson
from businesses.packing.generate import Plan, World, plan_of
from businesses.packing.news import news_of
from businesses.packing.state import Line, Order, Purchase

_CHARGES = {
    "surcharge": ("extra charges", "Allow for what {vendor} adds to its quotes."),
    "deposit": ("making good lost money", "Put a solvency risk on any form for {vendor}."),
    "waiting": ("fitters kept waiting", "Order sooner, allow for a vendor's record, or cover lateness."),
    "handling": ("extra handling", "Have everything delivered to the {door}."),
}


def begin(world: World) -> None:
    if world.day > world.state.number * LINE_DAYS:
        for lesson in list(world.lessons):
            world.lessons.retire(lesson.id)
        last = world.state
        world.state = Line(last.number + 1, spent_before=last.spent_before + last.spent)
    plan = plan_of(world)
    for code, order in world.state.orders().items():
        _progress(world, ITEMS[code], order)
    if not is_wake(world.day):
        return
    if world.day == plan.eve + 1:
        _open_line(world, plan)
    if world.day == plan.revised:
        world.event("specification_revised", exogenous=True, film=plan.films[1])
    for item in ITEMS.values():
        if world.day == plan.released(item):
            world.state.purchases[item.code] = Purchase()
            world.event("released", exogenous=True, item=item.code, bidders=list(plan.bids[item.code]))
    _break_news(world, plan)


def _open_line(world: World, plan: Plan) -> None:
    world.event("line_opened", exogenous=True, line=plan.number, budget=plan.budget)
    if plan.hand_known_to:
        world.lessons.add(Lesson(site_lesson(plan.number, "hand"), "ask", "Hand", plan.hand, (plan.hand,)))
    if plan.door:
        world.lessons.add(
            Lesson(site_lesson(plan.number, "door"), "buried", "Deliver to", plan.door, (plan.door,))
        )


def _break_news(world: World, plan: Plan) -> None:
    advance(world, plan.all_facts(), world.day)
    news = news_of(world.seed, plan)[world.day]
    world.deliver(news.letters)
    for planted in news.planted:
        world.plant(*planted)


def _progress(world: World, item: Item, order: Order) -> None:
    if order.stage == "on order":
        if order.balance and not order.invoice and world.day >= order.arrives - terms.INVOICED_BEFORE:
            orders.send_invoice(world, item, order)
        if world.day >= order.arrives:
            take_delivery(world, item, order)
    elif order.stage == "under repair" and world.day >= order.since + terms.REPAIR_DAYS:
        order.stage, order.since = "passed", world.day


def take_delivery(world: World, item: Item, order: Order) -> None:
    order.stage, order.since = "delivered", world.day
    world.event("delivered", item=item.code, vendor=order.vendor, days_late=order.arrives - order.promised)
    for reason, pounds in order.on_arrival.items():
        orders.charge(world, pounds, reason, item.code)
        what, coaching = _CHARGES[reason]
        coaching = coaching.format(vendor=order.vendor, door=plan_of(world).door)
        world.feedback(f"{item.code} arrived, and cost another {pounds:,} in {what}.", coaching)
    order.on_arrival = {}
