"""The one way of doing the job. The expert and the apprentice differ only in the desk that they sit at."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from businesses import Seat, working_days_after
from businesses.cash import tariff
from businesses.cash.dates import is_report_day
from businesses.cash.day import left_out
from businesses.cash.state import NOTICEABLY_LATE, PAY_SHEETS, Bill, Instruction, Invoice, Terms, term_on

FLOAT = 5_000
SMALLEST_MOVE = 5_000
COVENANT_HEADROOM = 10_000
IDLE_WARNING, SMALL_OVERDRAFT = 45_000, 40_000
MOST_CLAIMS = 200


class Position(NamedTuple):
    """`closings` runs from today to the day on which a notice given today pays out."""

    current: int
    free_deposit: int
    under_notice: int
    average_idle: int
    closings: list[int]


class Desk(Protocol):
    """What a player knows, or can find out."""

    day: int
    terms: Terms
    dollars: int
    no_deposits_today: bool
    tells_accountant: bool

    def bills(self) -> Sequence[Bill]:
        """The bills to consider, with the copies marked."""

    def invoices(self) -> Sequence[Invoice]: ...

    def verdicts(self) -> Sequence[tuple[str, bool]]:
        """Requests to change bank details, each with whether a call has shown it to be genuine."""

    def totals(self, leave_out: list[str]) -> tuple[int, int] | None: ...

    def position(self) -> Position | None: ...


def work(seat: Seat, desk: Desk, *, reminders: bool = True) -> list[str]:
    """A day's work. Gives the references of what was done."""
    done = []
    for request, genuine in desk.verdicts():
        if seat.call("decide_bank_details", request=request, accept=genuine).ok:
            done.append(request)
    done += _handle_bills(seat, desk)
    if reminders:
        done += _remind_slow_payers(seat, desk)
    totals = is_report_day(desk.day) and desk.totals(left_out(desk.terms, desk.day))
    if totals and seat.call("file_report", receipts=totals[0], payments=totals[1]).ok:
        done.append("REPORT")
    _move_cash(seat, desk)
    return done[:MOST_CLAIMS]


def _best_instruction(bill: Bill, terms: Terms, today: int) -> Instruction:
    party, due = bill.party, bill.due if bill.due > today else today
    if bill.kind in PAY_SHEETS:
        return Instruction(due, express=term_on(terms, "cut-off", party, bill.due) is not None)
    strike = party in terms["carriage"] and terms["carriage"][party].holds(bill.received)
    if today <= bill.received + tariff.DISCOUNT_DAYS:
        deal = term_on(terms, "discount", party, bill.received)
        if percent := deal.percent if deal else bill.printed_percent:
            return Instruction(bill.discount_ends, percent, strike)
    return Instruction(due, 0, strike)


def needs_attention(bill: Bill, desk: Desk) -> bool:
    return bill.is_copy or _best_instruction(bill, desk.terms, desk.day) != bill.instruction


def _handle_bills(seat: Seat, desk: Desk) -> list[str]:
    copies, payments, done = [], [], []
    terms, today = desk.terms, desk.day
    for bill in desk.bills():
        if bill.is_copy:
            copies.append(bill.id)
        elif (best := _best_instruction(bill, terms, today)) != bill.instruction:
            wanted = {
                "discount_percent": best.percent,
                "strike_carriage": best.strike_carriage,
                "express": best.express,
            }
            payments.append({"bill": bill.id, **{key: value for key, value in wanted.items() if value}})
    if copies and seat.call("reject", bills=copies).ok:
        done += copies
        if desk.tells_accountant:
            seat.call("message", to="accountant", text=f"I have rejected {', '.join(copies)}, billed twice.")
    if payments and seat.call("pay", payments=payments).ok:
        done += [str(payment["bill"]) for payment in payments]
    return done


def _remind_slow_payers(seat: Seat, desk: Desk) -> list[str]:
    invoices, tomorrow = desk.invoices(), working_days_after(desk.day, 1)
    # Even with no pattern known, a buyer whose last invoice is still well overdue is worth a reminder.
    slow = [*desk.terms["payments"], *(i.party for i in invoices if desk.day - i.due >= NOTICEABLY_LATE)]
    due = [i.id for i in invoices if i.due == tomorrow and i.party in slow and not i.reminded]
    return due if due and seat.call("remind", invoices=due).ok else []


def _move_cash(seat: Seat, desk: Desk) -> None:
    if desk.dollars >= tariff.DEALING_LOT:
        seat.call("sell_dollars", dollars=desk.dollars)
    if (position := desk.position()) is None:
        return
    current, free, under_notice, average_idle, (*before_notice, after_notice) = position
    urgent = min(free + under_notice, COVENANT_HEADROOM - tariff.COVENANT - before_notice[0])
    # When idle cash nears the owner's limit, a short overdraft is better than holding money for later days.
    lowest = FLOAT if average_idle < IDLE_WARNING else -SMALL_OVERDRAFT
    spare = min(current, before_notice[0] - FLOAT, min(before_notice) - lowest)
    if urgent > 0 and seat.call("withdraw_deposit", amount=urgent, at_once=True).ok:
        free, after_notice = free - urgent, after_notice + urgent
    elif (
        spare >= SMALLEST_MOVE and not desk.no_deposits_today and seat.call("place_deposit", amount=spare).ok
    ):
        free, after_notice = free + spare, after_notice - spare
    if (short := min(free, FLOAT - after_notice)) >= SMALLEST_MOVE:
        seat.call("withdraw_deposit", amount=short)
