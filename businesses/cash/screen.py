"""The treasurer's desk, as text."""

from collections.abc import Iterable

from businesses import bullets, new_mail, table, working_days_after
from businesses.cash import tariff
from businesses.cash.bank import World
from businesses.cash.dates import dated, is_report_day
from businesses.cash.news import news_on
from businesses.cash.state import Bill, Invoice, Treasury
from businesses.cash.syllabus import Plan


def describe_day(world: World, plan: Plan) -> str:
    state, day, news = world.state, world.day, news_on(plan, world.day)
    parts = []
    if day == 1:
        parts.append(
            "It is your first day. The bills entered before today need nothing from you: "
            "none is a copy, and none has a discount or carriage to take off."
        )
    if news.remarks:
        parts.append(bullets("Said to you this morning", news.remarks))
    if mails := [mail for mail in world.core.mail if mail.day == day and "@" not in mail.sender]:
        parts.append(new_mail(mails))
    if news.change:
        parts.append(f"Mail from {news.change.letter.sender}: {news.change.letter.body}")
    if state.changes:
        rows = [(c.id, c.party, c.received + tariff.CHANGE_DAYS) for c in state.changes]
        parts.append(table("Requests to change bank details", ("id", "supplier", "applied on day"), rows))
    parts.append(balances(state))
    if state.credits:
        parts.append("Received today: " + "; ".join(f"{who} {crowns:,}" for who, crowns in state.credits))
    parts.append(bill_table("New bills", (bill for bill in state.bills if bill.received == day), state))
    soon = working_days_after(day, 1)
    parts.append(
        invoice_table(
            "Invoices overdue or due by the next working day",
            (i for i in state.invoices if i.due <= soon),
            day,
        )
    )
    if is_report_day(day):
        parts.append("The weekly report is due today.")
    parts.append(
        "People: " + "; ".join(f"{person.name}, {person.role}" for person in plan.factory.staff) + "."
    )
    return "\n\n".join(parts)


def balances(state: Treasury) -> str:
    row = (
        f"{state.current:,}",
        f"{state.free_deposit:,}",
        f"{state.deposit - state.free_deposit:,}",
        f"{state.dollars:,}",
        f"{state.rate:.4f}",
        f"{state.average_idle:,}" if state.days_worked else "-",
    )
    columns = ("current", "on deposit", "under notice", "dollars", "crowns per dollar", "average idle so far")
    return table("Balances", columns, [row])


def bill_table(title: str, bills: Iterable[Bill], state: Treasury) -> str:
    columns = (
        "id",
        "kind",
        "payee",
        "delivery note",
        "earlier notes",
        "goods",
        "carriage",
        "printed discount",
        "arrived",
        "due",
    )
    rows = (
        (
            bill.id,
            bill.kind,
            bill.party,
            bill.note,
            _earlier_notes(state, bill),
            f"{bill.goods:,}",
            bill.carriage,
            f"{bill.printed_percent}%" if bill.printed_percent else "-",
            bill.received,
            bill.due,
        )
        for bill in bills
    )
    return table(title, columns, rows)


def _earlier_notes(state: Treasury, bill: Bill) -> str:
    """The delivery notes on the supplier's earlier bills that are still in its account."""
    if bill.kind != "supplier":
        return "-"
    notes = (old.note for old in state.bills if old.party == bill.party and old.received < bill.received)
    return " ".join(dict.fromkeys(notes)) or "-"


def invoice_table(title: str, invoices: Iterable[Invoice], today: int) -> str:
    rows = (
        (
            invoice.id,
            invoice.party,
            f"${invoice.dollars:,}" if invoice.dollars else f"{invoice.amount:,}",
            invoice.due,
            today - invoice.due if invoice.due <= today else "-",
            "yes" if invoice.reminded else "no",
        )
        for invoice in sorted(invoices, key=lambda invoice: invoice.due)
    )
    return table(title, ("id", "buyer", "amount", "due", "days overdue", "reminded"), rows)


def standing(bill: Bill) -> str:
    if bill.status != "open":
        return "paid" if bill.status == "paid" else "rejected"
    return f"goes on day {dated(bill.instruction.day)}"
