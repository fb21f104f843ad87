"""The expert, who knows every lesson that has become knowable."""

from typing import TYPE_CHECKING

from businesses import Seat, find_out
from businesses.stores import planner
from businesses.stores.news import who_knows
from businesses.stores.policy import Coming, Desk, keep_stores

if TYPE_CHECKING:
    from businesses.stores import Stores


def expert(world: "Stores", seat: Seat) -> None:
    known, state, day = world.known_facts(), world.state, world.day
    find_out(world, seat, known, lambda fact: who_knows(world.site, fact.topic).name)
    beliefs = {fact.subject: fact.value for fact in known if fact.holds(day)}

    # Only another storekeeper's wakes can have left a bad order, or a job with too little on its way.
    if bad := [order.id for order in state.orders if order.flaw]:
        seat.call("cancel_orders", orders=bad)
    rows = {row.part: row for row in planner.requisitions(world)}
    heavy = [n for n, job in state.jobs.items() if job.takes > world.site.parts[n].job and n not in rows]
    rows |= {row.part: row for row in planner.requisitions(world, heavy)}

    suspect = [
        number
        for number, stock in state.bins.items()
        if number in state.jobs and stock.book - stock.usable(day) > world.site.parts[number].minimum
    ]
    coming = [
        Coming(
            order.id,
            order.part,
            order.arrives if f"{order.supplier} lead time" in beliefs else order.promised,
            needed,
        )
        for order, needed in planner.open_orders(world)
        if not order.express
    ]
    desk = Desk(
        day,
        world.settings.days,
        list(rows.values()),
        coming,
        suspect,
        lambda _: planner.requisitions(world, suspect),
    )
    keep_stores(seat, desk, beliefs)
