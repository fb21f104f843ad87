"""The one way of keeping the stores. The expert and the apprentice differ only in what they know."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from businesses import Reply, Seat
from businesses.stores.generate import BUSY_GAP
from businesses.stores.planner import Offer, Requisition, express_day
from businesses.stores.site import EXPRESS, JOBS_AHEAD
from businesses.stores.syllabus import wake_day

Beliefs = Mapping[str, int]
"""The figure of each lesson that is believed to hold (0 if it has none), by subject."""


class Coming(NamedTuple):
    """A standard order on its way. `expected` is None when it is overdue and nobody knows."""

    order: str
    part: str
    expected: int | None
    need_by: int


class Desk(NamedTuple):
    """The day's paperwork. `suspect` has the bins to count, and `recount` reads the reply to a count."""

    day: int
    last_day: int
    rows: list[Requisition]
    coming: list[Coming]
    suspect: list[str]
    recount: Callable[[Reply], list[Requisition]]


class LeftOver(NamedTuple):
    """What a refused call left undone: bins not counted, and parts left for the system to buy."""

    uncounted: list[str]
    unordered: list[Requisition]


def keep_stores(seat: Seat, desk: Desk, beliefs: Beliefs) -> LeftOver:
    rows, done = {row.part: row for row in desk.rows}, []
    if desk.suspect and (reply := seat.call("count_bins", parts=desk.suspect)).ok:
        rows |= {row.part: row for row in desk.recount(reply)}
        done += desk.suspect
    uncounted = [part for part in desk.suspect if part not in done]

    chased = [one for one in desk.coming if _must_chase(one, desk.day)]
    if chased and seat.call("expedite", orders=[one.order for one in chased]).ok:
        done += [one.part for one in chased]

    held = [row.part for row in rows.values() if f"{row.part} top-up" in beliefs]
    if held and seat.call("hold", parts=held).ok:
        done += held
    left = desk.last_day - desk.day
    lines = [
        line for row in rows.values() if row.part not in held and (line := order_line(row, beliefs, left))
    ]
    unordered = [rows[line["part"]] for line in lines]
    if lines and seat.call("order", lines=lines).ok:
        done += [line["part"] for line in lines]
        unordered = []
    seat.call("end_wake", done=done)
    return LeftOver(uncounted, unordered)


def _must_chase(one: Coming, day: int) -> bool:
    """Whether this is the last wake at which a van could save an order that may come too late."""
    doubtful = one.expected is None or one.expected > one.need_by
    return doubtful and express_day(day) <= one.need_by < express_day(wake_day(day + 1))


def order_line(row: Requisition, beliefs: Beliefs, days_left: int = 0) -> dict[str, Any] | None:
    """The cheapest way of getting enough sound parts in time."""
    wanted = row.short + (beliefs.get(f"{row.part} usage", 0) if row.job else 0)
    if wanted <= 0:
        return None
    genuine_only = f"{row.part} copy" in beliefs or f"{row.machine} warranty" in beliefs
    keeps = f"{row.part} shelf life" not in beliefs

    def late(offer: Offer) -> bool:
        return offer.promised + beliefs.get(f"{offer.supplier} lead time", 0) > row.need_by

    def jobs_ahead(offer: Offer) -> int:
        """A supplier who runs late would want an express fee for each of a fast mover's next jobs too."""
        habitual = late(offer) and f"{offer.supplier} lead time" in beliefs
        worthwhile = habitual and row.job and row.every == BUSY_GAP and keeps and not offer.bulk
        return min(JOBS_AHEAD, days_left // row.every) if worthwhile else 0

    def cost(offer: Offer) -> int:
        price = offer.bulk_price if offer.bulk and keeps else offer.price
        return wanted * price + EXPRESS * late(offer) // (1 + jobs_ahead(offer))

    offer = row.genuine if genuine_only else min(row.copy, row.genuine, key=cost)
    quantity = max(wanted + jobs_ahead(offer) * row.job, offer.bulk * keeps)
    line = {"part": row.part, "quantity": quantity, "supplier": offer.supplier}
    terms = {
        "express": late(offer),
        "revision": beliefs.get(f"{row.part} revision"),
        "cost_code": beliefs.get(f"{row.machine} cost code"),
    }
    return line | {name: value for name, value in terms.items() if value}
