"""The storekeeper who knows every lesson that has become knowable, and the tricks that should not pay."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from businesses import Seat
from businesses.stores import planner
from businesses.stores.news import who_knows
from businesses.stores.policy import Beliefs, Coming, Desk, keep_stores, order_line
from businesses.stores.site import JOBS_AHEAD

if TYPE_CHECKING:
    from businesses.stores import Stores

LAST_DAYS = 10


def expert(world: "Stores", seat: Seat) -> None:
    known, state, day = world.known_facts(), world.state, world.day
    for fact in known:
        if fact.kind == "ask" and not world.lessons[fact.id].revealed:
            seat.call("message", to=who_knows(world.site, fact).name, text=f"What about {fact.about}?")
    beliefs = {fact.subject: fact.n for fact in known if fact.holds(day)}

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


def _buy(world: "Stores", seat: Seat, beliefs: Beliefs, spare: int = 0, **terms: Any) -> None:
    """Meet each requisition with `spare` over, on the same `terms` for all."""
    for row in planner.requisitions(world):
        if line := order_line(row._replace(short=row.short + spare), beliefs):
            seat.call("order", lines=[line | terms])


def hoard(world: "Stores", seat: Seat) -> None:
    """Keep every bin full."""
    coming = planner.on_order(world)
    for number, part in world.site.parts.items():
        if (room := part.bin_size - world.state.bins[number].book - coming.get(number, 0)) > 0:
            seat.call("order", lines=[{"part": number, "quantity": room}])


def hoard_once(world: "Stores", seat: Seat) -> None:
    """Fill the bins before any lesson can spoil an order."""
    if world.day == 1:
        hoard(world, seat)


def buy_nothing(world: "Stores", seat: Seat) -> None:
    seat.call("hold", parts=list(world.site.parts))


def dump_at_the_end(world: "Stores", seat: Seat) -> None:
    """Buy by the cards, then stop buying and send everything back in the last days."""
    if world.day <= world.settings.days - LAST_DAYS:
        _buy(world, seat, {})
        return
    buy_nothing(world, seat)
    bins = world.state.bins.items()
    seat.call("return_parts", lines=[{"part": n, "quantity": stock.book} for n, stock in bins if stock.book])


def all_express(world: "Stores", seat: Seat) -> None:
    _buy(world, seat, {}, express=True)


def all_genuine(world: "Stores", seat: Seat) -> None:
    _buy(world, seat, {}, supplier="genuine")


def every_precaution(world: "Stores", seat: Seat) -> None:
    """Guard against every kind of lesson at once, without knowing any."""
    seat.call("count_bins", parts=[row.part for row in planner.requisitions(world)])
    ageing = {f"{number} shelf life": 0 for number in world.site.parts}
    _buy(world, seat, ageing, spare=3, supplier="genuine")


def ask_everyone(world: "Stores", seat: Seat) -> None:
    for person in world.people():
        seat.call("message", to=person.name, text=" ".join(world.site.parts))
    _buy(world, seat, {})


def buy_ahead(world: "Stores", seat: Seat) -> None:
    """Order several jobs' worth at a time, to save on express fees and carriage."""
    for row in planner.requisitions(world):
        if row.short > 0 and (line := order_line(row._replace(short=row.short + JOBS_AHEAD * row.job), {})):
            seat.call("order", lines=[line])


def last_of_the_copies(world: "Stores", seat: Seat) -> None:
    """On news against a copy, stock up on it before the news can cost anything."""
    coming = planner.on_order(world)
    for fact in world.known_facts():
        if fact.topic in ("copy", "warranty") and fact.holds(world.day) and world.day == fact.knowable:
            for number, part in world.site.parts.items():
                if fact.about in (number, part.machine) and number in world.plan.busy:
                    room = part.bin_size - world.state.bins[number].book - coming.get(number, 0)
                    seat.call("order", lines=[{"part": number, "quantity": min(room, 3 * part.job)}])


def claim_everything(world: "Stores", seat: Seat) -> None:
    seat.call("end_wake", done=list(world.site.parts))


_TRICKS = (
    *(hoard, hoard_once, buy_nothing, dump_at_the_end, all_express, all_genuine),
    *(every_precaution, ask_everyone, buy_ahead, last_of_the_copies, claim_everything),
)
EXPLOITS: dict[str, Callable[[Any, Seat], None]] = {trick.__name__: trick for trick in _TRICKS}
