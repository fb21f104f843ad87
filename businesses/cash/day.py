"""The close of a working day, once the treasurer has gone."""

from itertools import combinations

from businesses import judge_chance, weekday, weekday_name, working_days_after
from businesses.cash import bank, tariff
from businesses.cash.bank import World
from businesses.cash.dates import is_report_day
from businesses.cash.payments import judge_copy, run_payments
from businesses.cash.state import Bill, Term, Terms, Topic
from businesses.cash.syllabus import Plan


def run(world: World, plan: Plan) -> None:
    state = world.state
    for bill in state.bills:
        if bill.status == "rejecting":
            _send_back(world, bill)
    if state.changes:
        _settle_changes(world)
    run_payments(world)
    if state.current < 0 and state.dollars:
        bank.convert(world, state.dollars, tariff.COUNTER_MARGIN)
    _test_covenant(world)
    if is_report_day(world.day):
        _read_report(world)
    if state.terms["payments"]:
        _judge_reminders(world)
    if rule := _house_rule(world, "deposits"):
        closed = weekday(world.day) == plan.factory.no_deposit_weekday
        if closed:
            _judge_rule(world, rule, not state.placed, f"placed a deposit on a {weekday_name(world.day)}")
    idle = max(0, state.current) + state.dollar_value
    state.idle_total += idle
    state.days_worked += 1
    world.metric("current_account", state.current)
    world.metric("deposit", state.deposit)
    world.metric("idle_cash", idle)


def left_out(terms: Terms, day: int) -> list[str]:
    """The customers whom a report filed on `day` should not count."""
    return [party for party, term in terms["report"].items() if term.holds(day)]


def _house_rule(world: World, topic: Topic) -> Term | None:
    rule = world.state.terms[topic].get("")
    return rule if rule and rule.holds(world.day) else None


def _judge_rule(world: World, rule: Term, kept: bool, breach: str) -> None:
    world.tallies.judge("house_rules", kept, breach)
    judge_chance(world, rule.lesson, kept)
    if not kept:
        world.feedback("The owner is put out: a custom of the house was ignored.", f"You {breach}.")


def _send_back(world: World, bill: Bill) -> None:
    if rule := _house_rule(world, "rejections"):
        told = bill.id in world.state.accountant_told
        _judge_rule(world, rule, told, f"rejected {bill.id} without telling the accountant")
    if bill.is_copy:
        bill.status = "rejected"
        judge_copy(world, bill, caught=True)
        return
    bill.status = "open"
    bank.spend(world, "expenses:disputes", tariff.DISPUTE_FEE, bill.id)
    world.tallies.judge("suppliers_paid_properly", False, f"{bill.id} was a true bill, and was rejected")
    world.feedback(
        f"{bill.party} proved that {bill.id} is owed. It is open again, and the fee has been charged.",
        "Reject only the later of two bills with the same delivery note.",
    )


def _settle_changes(world: World) -> None:
    state = world.state
    for change in list(state.changes):
        if change.accepted is None and world.day < change.received + tariff.CHANGE_DAYS:
            continue
        state.changes.remove(change)
        applied = change.accepted is not False
        world.tallies.judge("asked", change.checked, f"nobody rang {change.party} about {change.id}")
        if applied != change.genuine:
            state.wrong_accounts[change.party] = "fraud" if applied else "closed"
        elif not change.genuine:
            world.tallies.judge("no_bad_payment", True)


def _test_covenant(world: World) -> None:
    overdrawn = -world.state.current
    held = overdrawn <= tariff.COVENANT
    world.tallies.judge("covenant_held", held, "" if held else f"closed {overdrawn:,} overdrawn")
    if not held:
        bank.spend(world, "expenses:bank", tariff.BREACH_FEE, "covenant")
        world.feedback(
            f"The account closed {overdrawn:,} overdrawn, in breach of the covenant.",
            "Read the forecast after your last move, and give notice in good time.",
        )


def _judge_reminders(world: World) -> None:
    """Today was the last day for a reminder about what falls due next."""
    tomorrow = working_days_after(world.day, 1)
    for invoice in world.state.invoices:
        if invoice.due == tomorrow and invoice.habit in world.lessons:
            judge_chance(world, invoice.habit, invoice.reminded, invoice.id)


def _read_report(world: World) -> None:
    state, day = world.state, world.day
    receipts = state.last_week.receipts
    omitted = [party for party in left_out(state.terms, day) if party in receipts]
    total = sum(receipts.values())
    right = state.report == (total - sum(receipts[party] for party in omitted), state.last_week.payments)
    world.tallies.judge("reports_right", right, "the report was wrong" if state.report else "no report")
    in_question = {party: crowns for party, crowns in receipts.items() if party in state.terms["report"]}
    theirs = _explain(in_question, total - state.report[0]) if state.report else None
    for party, term in state.terms["report"].items():
        if party in receipts and day >= term.since:
            taken = theirs is not None and (party in theirs) == (party in omitted)
            judge_chance(world, term.lesson, taken, "the weekly report")
    if not right:
        bank.spend(world, "expenses:reports", tariff.REPORT_FEE)
        world.feedback(
            "The owner had the weekly report done again." if state.report else "No weekly report was filed.",
            f"It should have left out {', '.join(omitted) or 'nobody'}.",
        )


def _explain(receipts: dict[str, int], missing: int) -> list[str] | None:
    """The customers whose receipts add up to what a report left out, if any do."""
    for count in range(len(receipts) + 1):
        for parties in combinations(receipts, count):
            if sum(receipts[party] for party in parties) == missing:
                return list(parties)
    return None
