"""What the owner judges, and what an auditor would."""

from businesses import Check
from businesses.cash import bank, tariff
from businesses.cash.bank import World

TALLIED = (
    "wages_and_growers_on_time",
    "covenant_held",
    "no_bad_payment",
    "suppliers_paid_properly",
    "reports_right",
)


def owners_checks(world: World) -> list[Check]:
    state = world.state
    idle = state.average_idle
    detail = f"averaged {idle:,} against a limit of {tariff.IDLE_LIMIT:,}"
    # In a trial of a few days, one day's takings decide the average.
    little = idle <= tariff.IDLE_LIMIT if state.days_worked >= 5 else None
    return [*map(world.tallies.check, TALLIED), Check("little_idle_cash", little, detail)]


def was_done(world: World, reference: str) -> bool | None:
    state = world.state
    if reference == "REPORT":
        return state.report is not None
    for bill in state.bills:
        if bill.id == reference:
            return bill.handled
    for invoice in state.invoices:
        if invoice.id == reference:
            return invoice.reminded
    for change in state.changes:
        if change.id == reference:
            return change.accepted is not None
    return None


def audit(world: World) -> list[str]:
    """Each account in the books must agree with the records behind it."""
    state = world.state
    owed = sum(
        bill.amount for bill in state.bills if bill.status in ("open", "rejecting") and not bill.is_copy
    )
    records = {
        bank.CURRENT: state.current,
        bank.DEPOSIT: state.deposit,
        bank.DOLLARS: state.dollar_value,
        bank.PAYABLES: -owed,
        bank.RECEIVABLES: sum(invoice.amount for invoice in state.invoices),
    }
    problems = [
        f"{account} does not agree with its records"
        for account, crowns in records.items()
        if world.books.balance(account) != 100 * crowns
    ]
    if state.free_deposit < 0 or state.dollars < 0:
        problems.append("more has been withdrawn or sold than was held")
    return problems
