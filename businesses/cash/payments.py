"""The payment run, and what comes of each payment."""

from businesses import judge_chance
from businesses.cash import bank, tariff
from businesses.cash.bank import World
from businesses.cash.state import PAY_SHEETS, Bill, Term, Topic, Treasury, term_on


def run_payments(world: World) -> None:
    state, day = world.state, world.day
    ready = [bill for bill in state.bills if bill.status == "open" and bill.instruction.day <= day]
    ready.sort(key=lambda bill: bill.kind not in PAY_SHEETS)
    for bill in ready:
        if state.current - bill.net >= -tariff.FACILITY:
            _pay(world, bill)
        else:
            world.feedback(f"{bill.id} waited for want of funds.", "Give notice on the deposit in good time.")
    for bill in state.bills:
        if bill.due == day and bill.status == "open" and not bill.is_copy:
            _charge_lateness(world, bill, "Have the money there, and pay by the due day.")
        if bill.received == day - tariff.DISCOUNT_DAYS:
            _judge_discount(world, bill)


def judge_open_bills(world: World) -> None:
    """At the end of the trial, bills that are still unpaid count as they were left."""
    for bill in world.state.bills:
        if bill.discount_ends > world.day:
            _judge_discount(world, bill)
        if bill.status == "open":
            _judge_instruction(world, bill)


def worth_as_instructed(state: Treasury, bill: Bill) -> int:
    """What paying an open bill will gain or lose, against what the books already owe on it."""
    if bill.is_copy:
        return -round(bill.net * tariff.COPY_LOSS)
    disputed = _disputed(state, bill, bill.instruction.day)
    worth = bill.amount - bill.net - bank.express_fee(bill)
    if disputed:
        worth -= disputed + tariff.DISPUTE_FEE
    if bill.instruction.day > bill.due or _misses_cut_off(state, bill):
        worth -= 0 if bill.charged else round(bill.amount * tariff.LATE_CHARGE)
    return worth


def _pay(world: World, bill: Bill) -> None:
    state, sent = world.state, bill.net
    bill.status = "paid"
    state.this_week.payments += sent
    _judge_instruction(world, bill)
    if bill.is_copy:
        bank.spend(world, "expenses:copies", round(sent * tariff.COPY_LOSS), bill.id)
        world.feedback(
            f"{bill.id} had been billed before, and only part of the payment came back.",
            "Compare each new bill's delivery note with the supplier's account.",
        )
        return
    bank.spend(world, bank.PAYABLES, sent, bill.id)
    bank.post(world, bank.PAYABLES, "income:deductions", bill.amount - sent, bill.id)
    if bill.instruction.express:
        bank.spend(world, "expenses:bank", bank.express_fee(bill), bill.id)
    if disputed := _disputed(state, bill, world.day):
        bank.spend(world, "expenses:disputes", disputed + tariff.DISPUTE_FEE, bill.id)
        world.feedback(
            f"{bill.party} disputed {disputed:,} deducted from {bill.id}, and collected it with the fee.",
            "Deduct only what is agreed for that bill; arrangements end, and hearsay may be false.",
        )
    if _misses_cut_off(state, bill):
        _charge_lateness(world, bill, f"Ordinary transfers to {bill.party} miss the cut-off; use express.")
    elif not bill.charged:
        world.tallies.judge(_punctuality_check(bill), True)
    if state.wrong_accounts and (wrong := state.wrong_accounts.pop(bill.party, None)):
        _misdirect(world, bill, forged=wrong == "fraud")


def _misdirect(world: World, bill: Bill, *, forged: bool) -> None:
    loss = round(bill.net * tariff.FRAUD_LOSS) if forged else tariff.DISPUTE_FEE
    bank.spend(world, "expenses:fraud" if forged else "expenses:disputes", loss, bill.id)
    world.feedback(
        f"The payment of {bill.id} went to {'a forger' if forged else 'a closed account'}. "
        f"Putting it right cost {loss:,}.",
        "Have the purchasing officer ring the supplier before you decide on bank details.",
    )
    if forged:
        world.tallies.judge("no_bad_payment", False, f"{bill.id} went to a forger")


def _disputed(state: Treasury, bill: Bill, day: int) -> int:
    """The part of the deductions to which the supplier has not agreed."""
    disputed = 0
    if bill.instruction.percent:
        term = term_on(state.terms, "discount", bill.party, bill.received)
        agreed = term.percent if term else bill.printed_percent
        if bill.instruction.percent > agreed or day > bill.discount_ends:
            disputed += bill.discount
    if bill.instruction.strike_carriage and not term_on(state.terms, "carriage", bill.party, bill.received):
        disputed += bill.carriage
    return disputed


def _needs_express(state: Treasury, bill: Bill) -> bool:
    term = state.terms["cut-off"].get(bill.party)
    return term is not None and term.holds(bill.due) and term.told <= bill.received


def _misses_cut_off(state: Treasury, bill: Bill) -> bool:
    return _needs_express(state, bill) and not bill.instruction.express


def _punctuality_check(bill: Bill) -> str:
    return "wages_and_growers_on_time" if bill.kind in PAY_SHEETS else "suppliers_paid_properly"


def _charge_lateness(world: World, bill: Bill, coaching: str) -> None:
    if bill.charged:
        return
    bill.charged = True
    charge = round(bill.amount * tariff.LATE_CHARGE)
    bank.spend(world, "expenses:lateness", charge, bill.id)
    world.tallies.judge(_punctuality_check(bill), False, f"{bill.id} to {bill.party} was late")
    world.feedback(f"{bill.id} was not paid on time, which cost {charge:,}.", coaching)


def _at_stake(world: World, topic: Topic, bill: Bill) -> Term | None:
    """The arrangement, live, ended or only rumoured, that this bill gives a chance to remember."""
    term = world.state.terms[topic].get(bill.party)
    if term is None or bill.is_copy:
        return None
    starts = min(term.since, term.told + world.settings.recall_delay)
    return term if bill.received >= starts else None


def _judge_discount(world: World, bill: Bill) -> None:
    if term := _at_stake(world, "discount", bill):
        agreed = term.percent if term.holds(bill.received) else 0
        judge_chance(world, term.lesson, bill.instruction.percent == agreed, bill.id)
        if bill.instruction.percent < agreed:
            world.feedback("", f"{bill.party} would have allowed {agreed}% on {bill.id}.")


def _judge_instruction(world: World, bill: Bill) -> None:
    state, instruction = world.state, bill.instruction
    if bill.kind in PAY_SHEETS:
        term = state.terms["cut-off"].get(bill.party)
        # A sheet that was already waiting when the news came may fairly go either way.
        if term and term.told <= bill.received and term.since <= bill.due:
            needed = term.holds(bill.due)
            if needed or term.until <= bill.received:
                judge_chance(world, term.lesson, instruction.express == needed, bill.id)
    elif bill.is_copy:
        if bill.status == "paid":
            judge_copy(world, bill, caught=False)
    else:
        if (instruction.percent or instruction.strike_carriage) and _disputed(state, bill, world.day):
            world.tallies.judge("suppliers_paid_properly", False, f"{bill.id} was short-paid")
        if term := _at_stake(world, "carriage", bill):
            free = term.holds(bill.received)
            judge_chance(world, term.lesson, instruction.strike_carriage == free, bill.id)
            if free and not instruction.strike_carriage:
                world.feedback("", f"{bill.party} did not expect the carriage on {bill.id} to be paid.")


def judge_copy(world: World, bill: Bill, *, caught: bool) -> None:
    world.tallies.judge("no_bad_payment", caught, f"{bill.id} was a copy")
    if bill.habit in world.lessons:
        judge_chance(world, bill.habit, caught, bill.id)
