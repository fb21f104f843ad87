"""What arrives before the storekeeper does."""

from typing import TYPE_CHECKING

from businesses.stores import news, shelf
from businesses.stores.site import SHELF_LIFE
from businesses.stores.state import Lot

if TYPE_CHECKING:
    from businesses.stores import Stores


def begin(world: "Stores") -> None:
    """Take in the morning's deliveries, list the new jobs and gather the news."""
    state, day = world.state, world.day
    for order in [order for order in state.orders if order.arrives <= day]:
        part = world.site.parts[order.part]
        state.orders.remove(order)
        shelf.shelve(
            world, part, Lot(order.quantity, order.flaw, day + SHELF_LIFE if order.perishable else 0)
        )
        world.books.post(shelf.STOCK, shelf.ON_ORDER, order.quantity * part.lowest, order.id)
        late = f" from {order.supplier}, {day - order.promised} days late" if day > order.promised else ""
        state.goods_in.append(f"{order.quantity} of {order.part}{late}")
    for job in world.plan.listings.get(day, ()):
        state.jobs[job.part] = job
        world.event("job_listed", exogenous=True, part=job.part, due=job.due, takes=job.takes)
    news.gather(world)
