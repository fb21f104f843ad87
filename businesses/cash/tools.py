"""What the treasurer can do."""

from collections.abc import Iterable, Sequence
from typing import Annotated, TypeVar

from pydantic import Field

from businesses import COMMON_TOOLS, Args, Refusal, is_working_day, table, working_day, working_days_after
from businesses.cash import bank, screen, tariff
from businesses.cash.bank import World
from businesses.cash.dates import dated, is_report_day
from businesses.cash.state import PAY_SHEETS, Bill, ChangeRequest, Instruction, Invoice

Paperwork = TypeVar("Paperwork", Bill, Invoice, ChangeRequest)
Names = Annotated[list[str], Field(min_length=1, max_length=200)]
Amount = Annotated[int, Field(ge=1, le=10**8)]
Total = Annotated[int, Field(ge=0, le=10**9)]
LONGEST_DELAY = 14


class Payment(Args):
    bill: str
    discount_percent: int = Field(default=0, ge=0, le=20)
    strike_carriage: bool = False
    express: bool = False
    day: int = Field(
        default=0, ge=0, le=4000, description="default: the discount's last day, or else the due day"
    )


def pay(world: World, payments: Annotated[list[Payment], Field(min_length=1, max_length=400)]) -> str:
    """Set how and when bills will be paid. Each replaces any earlier instruction for that bill."""
    bills = _unsettled(world, [payment.bill for payment in payments])
    instructions = [_instruction(world.day, *pair) for pair in zip(bills, payments, strict=True)]
    for bill, instruction in zip(bills, instructions, strict=True):
        bill.instruction, bill.status, bill.handled = instruction, "open", True
    return "\n".join(
        f"{bill.id}: {bill.net:,} to {bill.party} on day {dated(bill.instruction.day)}"
        + (", express" if bill.instruction.express else "")
        + (", which is late" if bill.instruction.day > bill.due else "")
        for bill in bills
    )


def _instruction(today: int, bill: Bill, payment: Payment) -> Instruction:
    percent = payment.discount_percent
    day = payment.day or max(today, bill.discount_ends if percent else bill.due)
    if bill.kind != "supplier" and (percent or payment.strike_carriage or day != max(today, bill.due)):
        raise Refusal(f"{bill.id} ({bill.kind}) is paid in full on day {bill.due}. Only express can be set.")
    if payment.express and bill.kind not in PAY_SHEETS:
        raise Refusal(f"Express is for wages and growers. {bill.id} does not need it.")
    latest = max(today, bill.due + LONGEST_DELAY)
    if not (today <= day <= latest and is_working_day(day)):
        raise Refusal(f"{bill.id} can be paid on a working day from {today} to {latest}, not on day {day}.")
    if percent and day > bill.discount_ends:
        raise Refusal(f"The last day for any discount on {bill.id} is day {bill.discount_ends}.")
    return Instruction(day, percent, payment.strike_carriage, payment.express)


def reject(world: World, bills: Names) -> str:
    """Send suppliers' bills back unpaid, as copies of earlier ones."""
    found = _unsettled(world, bills)
    for bill in found:
        if bill.kind != "supplier":
            raise Refusal(f"{bill.id} is {bill.kind}. Only a supplier's bill can be rejected.")
    for bill in found:
        bill.status, bill.handled = "rejecting", True
    return f"Going back at the close: {', '.join(bill.id for bill in found)}."


def supplier_accounts(world: World, suppliers: Names) -> str:
    """The last three weeks' bills from each supplier named, with their delivery notes."""
    parties = _parties(suppliers, (bill.party for bill in world.state.bills), "payee with a recent bill")
    rows = [
        (party, bill.id, bill.note, f"{bill.amount:,}", bill.received, screen.standing(bill))
        for party in parties
        for bill in world.state.bills
        if bill.party == party
    ]
    return table("Accounts", ("supplier", "id", "delivery note", "amount", "arrived", "standing"), rows)


def open_items(world: World) -> str:
    """Every unpaid bill and invoice. It is long, and a normal day does not need it."""
    state = world.state
    bills = screen.bill_table("Unpaid bills", (bill for bill in state.bills if bill.status == "open"), state)
    return f"{bills}\n\n{screen.invoice_table('Unpaid invoices', state.invoices, world.day)}"


def decide_bank_details(world: World, request: str, accept: bool) -> str:
    """Accept or refuse a request to change a supplier's bank details."""
    (change,) = _find(world.state.changes, [request], "open request")
    change.accepted = accept
    return f"{change.id} is {'accepted' if accept else 'refused'}."


def remind(world: World, invoices: Names) -> str:
    """Have the collection agency ring buyers about invoices, once for each invoice."""
    found = _find(world.state.invoices, invoices, "unpaid invoice")
    if again := [invoice.id for invoice in found if invoice.reminded]:
        raise Refusal(f"A reminder has already gone for {', '.join(again)}.")
    for invoice in found:
        invoice.reminded = True
        bank.spend(world, "expenses:reminders", tariff.REMINDER_FEE, invoice.id)
        if invoice.habit:
            promised = invoice.due + 1 if world.day < invoice.due else world.day + tariff.LATE_REMINDER_DAYS
            invoice.arrives = min(invoice.arrives, working_day(promised))
    return f"Reminders sent for {', '.join(invoice.id for invoice in found)}."


def forecast(world: World, days: Annotated[int, Field(ge=1, le=15)] = 6) -> str:
    """The current account at each close from today, for up to 15 working days, without and with dollars."""
    state, rows = world.state, []
    dollars = state.dollars
    for day, money_in, money_out, closing in bank.project(state, world.day, days):
        landing = sum(invoice.dollars for invoice in state.invoices if world.day < invoice.due == day)
        dollars += landing
        if_sold = closing + round(dollars * state.rate * (1 - tariff.DEALING_MARGIN))
        rows.append((dated(day), *(f"{n:,}" for n in (money_in, money_out, closing, landing, if_sold))))
    unpaid = sum(invoice.amount for invoice in state.invoices if invoice.due <= world.day)
    arrives = dated(working_days_after(world.day, tariff.NOTICE_DAYS))
    ahead = table("Forecast", ("day", "in", "out", "closing", "dollars due", "closing if dollars sold"), rows)
    return (
        f"{screen.balances(state)}\n\n{ahead}\n"
        f"Not counted: {unpaid:,} crowns' worth of unpaid invoices that were due today or earlier.\n"
        f"Notice given today pays out on day {arrives}."
    )


def sell_dollars(world: World, dollars: Amount) -> str:
    """Sell dollars for crowns, which reach the current account at once."""
    if dollars > world.state.dollars:
        raise Refusal(f"The dollar account holds ${world.state.dollars:,}.")
    margin = tariff.DEALING_MARGIN if dollars >= tariff.DEALING_LOT else tariff.COUNTER_MARGIN
    crowns = bank.convert(world, dollars, margin)
    return f"Sold for {crowns:,}. The current account is at {world.state.current:,}."


def place_deposit(world: World, amount: Amount) -> str:
    """Move crowns from the current account to the deposit."""
    if amount > world.state.current:
        raise Refusal(f"The current account is at {world.state.current:,}, and a deposit cannot be borrowed.")
    bank.move_to_deposit(world, amount)
    world.state.placed = True
    return f"Placed. The current account is at {world.state.current:,}."


def withdraw_deposit(world: World, amount: Amount, at_once: bool = False) -> str:
    """Give notice to withdraw crowns from the deposit, or take them at once for a fee."""
    state = world.state
    most = state.deposit if at_once else state.free_deposit
    if amount > most:
        raise Refusal(f"At most {most:,} can be withdrawn that way.")
    if not at_once:
        arrives = working_days_after(world.day, tariff.NOTICE_DAYS)
        state.notices[arrives] = state.notices.get(arrives, 0) + amount
        return f"Notice given. {amount:,} arrives on the morning of day {dated(arrives)}."
    bank.move_to_deposit(world, -amount)
    bank.spend(world, "expenses:bank", max(1, round(amount * tariff.BREAK_FEE)), "early withdrawal")
    # Money that was under notice is taken last, from the latest notice first.
    for day in sorted(state.notices, reverse=True):
        state.notices[day] -= min(state.notices[day], max(0, -state.free_deposit))
    return f"Withdrawn. The current account is at {state.current:,}."


def cash_book(world: World, leave_out: Annotated[list[str], Field(max_length=20)] = []) -> str:  # noqa: B006
    """Last week's receipts by customer, and the two totals for the report, without the customers named."""
    state = world.state
    week = state.last_week
    customers = (*week.receipts, *(invoice.party for invoice in state.invoices))
    omitted = _parties(leave_out, customers, "current customer")
    counted = {party: crowns for party, crowns in sorted(week.receipts.items()) if party not in omitted}
    receipts = table("Receipts", ("customer", "crowns"), counted.items())
    return (
        f"{receipts}\n\n{table('Totals', ('receipts', 'payments'), [(sum(counted.values()), week.payments)])}"
    )


def file_report(world: World, receipts: Total, payments: Total) -> str:
    """Give the owner last week's totals. Mondays only."""
    if not is_report_day(world.day):
        raise Refusal("No report is due today. One is due on each Monday after day 1.")
    world.state.report = (receipts, payments)
    return "Filed. The owner reads it tonight."


def _find(papers: Sequence[Paperwork], ids: Sequence[str], what: str) -> list[Paperwork]:
    by_id = {paper.id: paper for paper in papers}
    wanted = [given.strip().upper() for given in ids]
    for number, key in enumerate(wanted):
        if key not in by_id:
            raise Refusal(
                f"There is no {what} {key[:40]!r}. The latest are: {', '.join(list(by_id)[-12:]) or 'none'}."
            )
        if key in wanted[:number]:
            raise Refusal(f"{key} is named twice.")
    return [by_id[key] for key in wanted]


def _unsettled(world: World, ids: Sequence[str]) -> list[Bill]:
    return _find(
        [bill for bill in world.state.bills if bill.status in ("open", "rejecting")], ids, "unpaid bill"
    )


def _parties(names: Sequence[str], known: Iterable[str], what: str) -> list[str]:
    by_key = {party.casefold(): party for party in known}
    for name in names:
        if name.strip().casefold() not in by_key:
            raise Refusal(f"{name[:40]!r} is not a {what}. They are: {', '.join(sorted(by_key.values()))}.")
    return list(dict.fromkeys(by_key[name.strip().casefold()] for name in names))


TOOLS = (
    supplier_accounts,
    pay,
    reject,
    decide_bank_details,
    remind,
    open_items,
    forecast,
    sell_dollars,
    place_deposit,
    withdraw_deposit,
    cash_book,
    file_report,
    *COMMON_TOOLS,
)
