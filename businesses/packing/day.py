"""What happens when the buyer has gone: the office's routine, and the line's start-up."""

from businesses.packing import orders, terms
from businesses.packing.catalogue import ITEMS, LINE_DAYS, Item
from businesses.packing.colleagues import staff
from businesses.packing.generate import Plan, World, plan_of
from businesses.packing.morning import take_delivery
from businesses.packing.state import Order, Purchase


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
            take_delivery(world, item, order)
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
