"""What happens when the storekeeper has gone: orders, jobs and breakdowns."""

from typing import TYPE_CHECKING

from businesses import judge_chance, money, working_day
from businesses.stores import planner, shelf
from businesses.stores.buying import send_orders
from businesses.stores.site import DOWNTIME, RESTOCK_DAYS, Part
from businesses.stores.state import Job, Lot, Rework
from businesses.stores.syllabus import is_wake_day

if TYPE_CHECKING:
    from businesses.stores import Stores

COPY_LASTS = 4


def run(world: "Stores") -> None:
    """All that follows the storekeeper's visit."""
    state, day, parts = world.state, world.day, world.site.parts
    before = world.books.profit()
    if is_wake_day(day):
        send_orders(world)
        for shown in (state.decided, state.handled, state.log, state.goods_in, state.codes):
            shown.clear()
        state.mails_shown = world.core.mails_sent
    stock_value = world.books.balances[shelf.STOCK]
    state.peak_stock = max(state.peak_stock, stock_value)

    served = [_planned_job(world, job) for job in list(state.jobs.values()) if job.due == day]
    for number in world.plan.breakdowns.get(day, ()):
        world.event("breakdown", exogenous=True, part=number)
        served.append(_issue(world, parts[number], parts[number].minimum, "A breakdown"))
        # Spare stock may have covered it, and a date left standing would rush the next job's order.
        if number in state.jobs or state.bins[number].book < parts[number].minimum:
            state.bins[number].restock_by = day + RESTOCK_DAYS
    for rework in [rework for rework in state.reworks if rework.fails == day]:
        state.reworks.remove(rework)
        served.append(False)
        _wait(world, parts[rework.part], rework.quantity, f"Redoing the work of day {rework.fitted}")
    _top_up(world)

    holding = stock_value // 700 + max(0, stock_value - world.plan.stock_limit) * 3 // 100
    world.books.post("expenses:holding", "liabilities:overheads", holding)
    world.metric("cost", (before - world.books.profit()) / 100)
    world.metric("stock_value", stock_value / 100)
    world.metric("repairs", len(served))
    world.metric("repairs_kept_waiting", served.count(False))


def courier_cost(part: Part, quantity: int) -> int:
    return quantity * part.genuine_price * 3 // 2


def _planned_job(world: "Stores", job: Job) -> bool:
    part, stock = world.site.parts[job.part], world.state.bins[job.part]
    del world.state.jobs[job.part]
    booked = not world.holds(job.part, "count")
    served = _issue(world, part, job.takes, "A planned job", booked=booked)
    for topic in ("usage", "count"):
        fact = world.fact(job.part, topic)
        if fact and fact.bites <= job.listed and fact.holds(job.listed):
            judge_chance(world, fact.id, served)
    if stock.book >= part.minimum:
        stock.restock_by = 0
    return served


def _issue(world: "Stores", part: Part, wanted: int, repair: str, *, booked: bool = True) -> bool:
    """Hand a repair its parts, and say whether they were all there."""
    if unfit := shelf.scrap_unfit(world, part):
        world.feedback(f"The fitters scrapped {unfit} of {part.label} as unusable.")
    lots = shelf.draw(world, part, wanted)
    drawn = sum(lot.quantity for lot in lots)
    if bad := sum(lot.quantity for lot in lots if lot.flaw):
        world.state.reworks.append(Rework(part.number, bad, world.day, working_day(world.day + COPY_LASTS)))
    if booked:
        shelf.book_out(world, part, drawn, "expenses:parts")
    if drawn < wanted:
        shelf.correct_book(world, part)
        _wait(world, part, wanted - drawn, repair)
    else:
        world.tallies.judge("no_repair_waited", True)
    return drawn == wanted


def _wait(world: "Stores", part: Part, missing: int, repair: str) -> None:
    courier = courier_cost(part, missing)
    shelf.spend(world, "expenses:couriers", courier, part.number)
    world.books.post("expenses:downtime", "liabilities:overheads", DOWNTIME, part.machine)
    world.event("repair_waited", part=part.number, missing=missing)
    world.tallies.judge("no_repair_waited", False, f"the {part.machine} waited for {part.label}")
    causes = [
        f"{fact.subject}: {fact.truth}."
        for fact in world.known_facts()
        if fact.about in (part.number, part.copier) and fact.holds(world.day)
    ]
    world.feedback(
        f"Day {world.day}: {repair} on the {part.machine} waited two shifts for {part.label}, "
        f"and cost {money(DOWNTIME + courier)}.",
        " ".join(causes) or "Order what is short, from a supplier who will deliver it in time.",
    )


def _top_up(world: "Stores") -> None:
    """A supplier who looks after a bin leaves whatever it is short of."""
    for fact in world.known_facts():
        if fact.topic == "top-up" and fact.holds(world.day):
            part = world.site.parts[fact.about]
            short = planner.shortfall(world, part, planner.on_order(world).get(part.number, 0))
            if short > 0:
                shelf.shelve(world, part, Lot(short))
                shelf.spend(world, shelf.STOCK, short * part.lowest, part.number)
