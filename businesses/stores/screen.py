"""The storekeeper's screen."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from businesses import bullets, money, new_mail, table
from businesses.stores import shelf
from businesses.stores.planner import Requisition, express_day, on_order, open_orders, requisitions, shortfall
from businesses.stores.state import Order

if TYPE_CHECKING:
    from businesses.stores import Stores


REQUISITION_COLUMNS = (
    *("part", "name", "machine", "for", "need by", "book", "minimum", "short"),
    *("system buys", "job every", "copy", "genuine"),
)


def describe_day(world: "Stores") -> str:
    state = world.state
    unseen = world.core.mails_sent - state.mails_shown
    mails = world.core.mail[-unseen:] if unseen else []
    short = [row for row in requisitions(world) if row.short > 0]
    return "\n\n".join(
        [
            f"Book stock {money(world.books.balance(shelf.STOCK))}. Spent so far {money(state.spend)}. "
            f"Express or expedited today comes on day {express_day(world.day)}.",
            bullets("Stores log", state.log),
            new_mail(mails),
            f"Goods in: {'; '.join(state.goods_in) or 'none'}.",
            requisition_table(world, short),
            job_table(world, short),
            order_table(world),
        ]
    )


def requisition_table(world: "Stores", rows: Iterable[Requisition]) -> str:
    cells = []
    for row in rows:
        part, book = world.site.parts[row.part], world.state.bins[row.part].book
        purpose = f"job of {row.job}" if row.job else "minimum"
        buys = 0 if row.part in world.state.decided else row.system_buys
        stock = (row.need_by, book, part.minimum, row.short)
        buying = (buys, row.every, row.copy, row.genuine)
        cells.append((row.part, part.name, part.machine, purpose, *stock, *buying))
    return table("Requisitions", REQUISITION_COLUMNS, cells)


def job_table(world: "Stores", shown: Iterable[Requisition]) -> str:
    """The jobs listed today that have no row among those `shown`."""
    coming, skipped = on_order(world), {row.part for row in shown}
    rows = [
        (number, job.due, -shortfall(world, world.site.parts[number], coming.get(number, 0)))
        for number, job in world.state.jobs.items()
        if job.listed == world.day and number not in skipped
    ]
    return table("Other new jobs", ("part", "job day", "to spare"), rows)


def order_table(world: "Stores") -> str:
    def status(order: Order, needed: int) -> str:
        if order.promised <= world.day:
            return "overdue"
        return "too late" if order.promised > needed else "express" if order.express else "open"

    rows = [
        (order.id, order.part, order.quantity, order.supplier, order.promised, needed, status(order, needed))
        for order, needed in open_orders(world)
    ]
    return table("Open orders", ("order", "part", "qty", "supplier", "promised", "need by", "status"), rows)
