"""The three accounts, kept in step with the books, and the forecast of the current account."""

import math

from businesses import Business, working_days_after
from businesses.cash import tariff
from businesses.cash.state import Bill, Treasury

CURRENT, DEPOSIT, DOLLARS = "assets:current", "assets:deposit", "assets:dollars"
PAYABLES, RECEIVABLES = "liabilities:payables", "assets:receivables"

World = Business[Treasury]


def post(world: World, debit: str, credit: str, crowns: int, memo: str = "") -> None:
    world.books.post(debit, credit, 100 * crowns, memo)


def receive(world: World, source: str, crowns: int, memo: str = "") -> None:
    world.state.current += crowns
    post(world, CURRENT, source, crowns, memo)


def spend(world: World, purpose: str, crowns: int, memo: str = "") -> None:
    world.state.current -= crowns
    post(world, purpose, CURRENT, crowns, memo)


def move_to_deposit(world: World, crowns: int) -> None:
    """A negative amount comes back to the current account."""
    world.state.deposit += crowns
    spend(world, DEPOSIT, crowns)


def convert(world: World, dollars: int, margin: float) -> int:
    """Sell dollars, and give the crowns that they fetched."""
    state = world.state
    # The bank keeps the fractions, or selling a dollar at a time would pay.
    value = math.floor(dollars * state.rate)
    cost = math.ceil(value * margin)
    state.dollars -= dollars
    receive(world, DOLLARS, value)
    spend(world, "expenses:exchange", cost)
    revalue(world)
    return value - cost


def revalue(world: World) -> None:
    """Carry the dollars in the books at today's rate."""
    booked = world.books.balances.get(DOLLARS, 0) // 100
    post(world, DOLLARS, "income:exchange", world.state.dollar_value - booked)


def add_interest(world: World) -> None:
    state = world.state
    earned = round(state.deposit * tariff.DEPOSIT_RATE / 365)
    state.deposit += earned
    post(world, DEPOSIT, "income:interest", earned)
    if state.current < 0:
        spend(world, "expenses:interest", round(-state.current * tariff.OVERDRAFT_RATE / 365))


def project(state: Treasury, today: int, days: int) -> list[tuple[int, int, int, int]]:
    """Day, money in, money out and closing balance, for that many working days from today."""
    dates = [today]
    while len(dates) < days:
        dates.append(working_days_after(dates[-1], 1))
    last = dates[-1]
    money_in, money_out = dict.fromkeys(dates, 0), dict.fromkeys(dates, 0)
    for day, amount in state.notices.items():
        if day <= last:
            money_in[day] += amount
    for invoice in state.invoices:
        if today < invoice.due <= last and not invoice.dollars:
            money_in[invoice.due] += invoice.amount
    for bill in state.bills:
        if bill.status == "open" and bill.instruction.day <= last:
            money_out[max(today, bill.instruction.day)] += bill.net + express_fee(bill)
    rows, balance = [], state.current
    for day in dates:
        balance += money_in[day] - money_out[day]
        rows.append((day, money_in[day], money_out[day], balance))
    return rows


def express_fee(bill: Bill) -> int:
    return round(bill.amount * tariff.EXPRESS_FEE) if bill.instruction.express else 0
