"""What arrives in the morning, and what happens when the buyer has gone."""

from businesses import Lesson
from businesses.packing import orders, terms
from businesses.packing.catalogue import ITEMS, LINE_DAYS, Item, is_wake
from businesses.packing.colleagues import site_lesson, staff
from businesses.packing.news import news_of
from businesses.packing.plan import Plan, World, plan_of
from businesses.packing.state import Line, Order, Purchase
from businesses.packing.traits import note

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
    for trait in plan.all_traits():
        if world.day == trait.known:
            world.lessons.add(lesson := trait.lesson(plan.number))
            if trait.kind in ("said_once", "pattern", "reversed"):
                world.lessons.reveal(lesson.id)
        elif world.day == trait.ends:
            world.lessons.reverse(trait.lesson_id(plan.number), note(trait.name, 0))
    news = news_of(world.seed, plan)[world.day]
    for letter in news.letters:
        world.send_mail(letter.sender, letter.subject, letter.body, lesson=letter.lesson)
    for planted in news.planted:
        world.plant(*planted)


def _progress(world: World, item: Item, order: Order) -> None:
    if order.stage == "on order":
        if order.balance and not order.invoice and world.day >= order.arrives - terms.INVOICED_BEFORE:
            orders.send_invoice(world, item, order)
        if world.day >= order.arrives:
            _deliver(world, item, order)
    elif order.stage == "under repair" and world.day >= order.since + terms.REPAIR_DAYS:
        order.stage, order.since = "passed", world.day


def _deliver(world: World, item: Item, order: Order) -> None:
    order.stage, order.since = "delivered", world.day
    world.event("delivered", item=item.code, vendor=order.vendor, days_late=order.arrives - order.promised)
    for reason, pounds in order.on_arrival.items():
        orders.charge(world, pounds, reason, item.code)
        what, coaching = _CHARGES[reason]
        coaching = coaching.format(vendor=order.vendor, door=plan_of(world).door)
        world.feedback(f"{item.code} arrived, and cost another {pounds:,} in {what}.", coaching)
    order.on_arrival = {}


def run(world: World) -> None:
    plan, line = plan_of(world), world.state
    for code, purchase in list(line.purchases.items()):
        if purchase.order:
            _tidy_up(world, ITEMS[code], purchase.order)
        else:
            _chase(world, plan, ITEMS[code], purchase)
    last_day = world.day == plan.eve + LINE_DAYS
    if not line.running and world.day >= plan.due:
        placed = line.orders()
        ready = all(order.stage == "accepted" for order in placed.values())
        if last_day or (ready and world.day >= plan.due + orders.days_late(world, placed)):
            _start_up(world, plan)
    if last_day:
        for code, order in line.orders().items():
            if order.balance:
                _pay_overdue(world, ITEMS[code], order)
    elif world.day == world.settings.days and not line.running and line.orders():
        _judge_line(world, plan, orders.days_late(world, line.orders()))
    world.metric("committed", line.spent)
    world.metric("items_ordered", len(line.orders()))
    world.metric("items_accepted", sum(order.stage == "accepted" for order in line.orders().values()))


def _chase(world: World, plan: Plan, item: Item, purchase: Purchase) -> None:
    form = orders.live_form(purchase, world.day)
    if form and not (world.day in plan.leave and form.approver == staff(world.seed)["owner"].name):
        form.signed = True
    if world.day >= plan.buy_by(item) + (terms.GRACE_DAYS if form and form.signed else 0):
        quote = orders.issue_quote(world, item, plan.usual_vendor, world.day)
        orders.place(world, item, quote, None, plan.hand * item.handed)
        world.feedback(
            f"The office bought {item.code} from {quote.vendor} at list price, {quote.total:,}.",
            "Request quotes on the day that an item is released.",
        )


def _tidy_up(world: World, item: Item, order: Order) -> None:
    if order.stage in ("delivered", "passed") and world.day >= order.since + terms.SIGNED_AFTER:
        orders.take_over(world, item, order)
        world.feedback(f"The stores signed for {item.code}.", "Inspect and accept deliveries as they come.")
    elif order.stage == "accepted" and order.balance and world.day >= order.since + terms.PAID_AFTER:
        _pay_overdue(world, item, order)


def _pay_overdue(world: World, item: Item, order: Order) -> None:
    if not order.invoice:
        orders.send_invoice(world, item, order)
    orders.charge(world, fee := terms.percent(order.balance, terms.OVERDUE), "late_fees", item.code)
    orders.settle(world, item, order)
    world.feedback(
        f"Accounts paid for {item.code}, with a late fee of {fee:,}.", "Pay once you have accepted."
    )


def _start_up(world: World, plan: Plan) -> None:
    """Commission the line. On its last day, whatever is still outstanding is settled as it would turn out."""
    line, placed = world.state, world.state.orders()
    late = orders.days_late(world, placed)
    for code, order in placed.items():
        item = ITEMS[code]
        if order.stage == "on order":
            _deliver(world, item, order)
        if order.stage != "accepted":
            orders.take_over(world, item, order)
        if cost := orders.put_right(world, item, order):
            orders.charge(world, cost, "start_up", code)
            wrong = [f"the wrong {way}" for way in orders.misfits(world, item, order)] + [order.fault]
            coaching = f"It had {' and '.join(filter(None, wrong))}."
            world.feedback(f"{code} cost {cost:,} to put right at start-up.", coaching)
    world.books.post("expenses:lost_output", "assets:cash", terms.LOST_DAY * late * 100)
    world.books.post("assets:plant", "income:line_worth", sum(plan.worth.values()) * 100)
    line.running = True
    _judge_line(world, plan, late)
    world.tallies.judge(
        "within_budget", line.spent <= plan.budget, f"spent {line.spent:,} of {plan.budget:,}"
    )
    world.event("started_up", line=line.number, days_late=late, pounds=line.spent)
    world.feedback(f"Line {line.number} is running, {late} days late, at a cost of {line.spent:,}.")


def _judge_line(world: World, plan: Plan, late: int) -> None:
    world.tallies.judge("line_on_time", not late, f"line {plan.number} was put back {late} days")
    for code, order in world.state.orders().items():
        wrong = orders.misfits(world, ITEMS[code], order)
        world.tallies.judge("everything_fits", not wrong, f"{code} had the wrong {' and '.join(wrong)}")
