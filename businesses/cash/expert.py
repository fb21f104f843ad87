"""The expert: the policy, fed from the world's own records."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from businesses import Seat, find_out, question, weekday
from businesses.cash import bank, tariff
from businesses.cash.policy import Position, work
from businesses.cash.state import Bill, Invoice

if TYPE_CHECKING:
    from businesses.cash import Cash


def expert(world: "Cash", seat: Seat) -> None:
    find_out(world, seat, world.plan.facts.knowable(world.lessons), lambda _: "purchasing")
    seat.call("end_wake", done=work(seat, ExpertDesk(world, seat)))


class ExpertDesk:
    """Reads the records directly. Of the hidden fields it uses only what careful reading would show."""

    def __init__(self, world: "Cash", seat: Seat) -> None:
        self._state, self._seat = world.state, seat
        self.day, self.terms, self.dollars = world.day, world.state.terms, world.state.dollars
        closed = weekday(world.day) == world.plan.factory.no_deposit_weekday
        self.no_deposits_today = closed and bool(self.terms["deposits"])
        self.tells_accountant = bool(self.terms["rejections"])

    def bills(self) -> Sequence[Bill]:
        return [bill for bill in self._state.bills if bill.status == "open"]

    def invoices(self) -> Sequence[Invoice]:
        return self._state.invoices

    def verdicts(self) -> Sequence[tuple[str, bool]]:
        changes = self._state.changes
        if unchecked := [change.party for change in changes if not change.checked]:
            self._seat.call("message", to="purchasing", text=question(unchecked))
        return [(change.id, change.genuine) for change in changes if change.checked]

    def totals(self, leave_out: list[str]) -> tuple[int, int]:
        week = self._state.last_week
        return sum(crowns for party, crowns in week.receipts.items() if party not in leave_out), week.payments

    def position(self) -> Position:
        state = self._state
        closings = [row[3] for row in bank.project(state, self.day, tariff.NOTICE_DAYS + 1)]
        free = state.free_deposit
        return Position(state.current, free, state.deposit - free, state.average_idle, closings)
