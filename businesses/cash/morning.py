"""The opening position, and what arrives before the treasurer does."""

from businesses import NEVER, advance, teach, turns, weekday, working_days_after
from businesses.cash import bank, tariff
from businesses.cash.bank import World
from businesses.cash.news import news_on
from businesses.cash.state import NOTICEABLY_LATE, Bill, ChangeRequest, Instruction, Invoice, Term, Week
from businesses.cash.syllabus import SIGHTINGS, Plan
from businesses.cash.trade import PAR_RATE, Paper, Sale, trade_on

OPENING_CURRENT, RESERVE_PER_SUPPLIER = 220_000, 13_000
HISTORY_DAYS = 21


def open_books(world: World, plan: Plan) -> None:
    """Bring forward the balances, and the bills and invoices that were not yet due."""
    reserve = RESERVE_PER_SUPPLIER * len(plan.factory.having("supplier"))
    bank.receive(world, "equity:capital", OPENING_CURRENT + reserve)
    bank.move_to_deposit(world, reserve)
    for day in range(-HISTORY_DAYS, 1):
        trade = trade_on(plan, day)
        for paper in trade.papers:
            if day + paper.credit_days > 0:
                _enter(world, paper._replace(printed_percent=0), day)
        for sale in trade.sales:
            if sale.due > 0:
                _raise(world, sale)
    world.state.surplus = 0


def begin(world: World, plan: Plan) -> None:
    state, day, trade = world.state, world.day, trade_on(plan, world.day)
    state.credits, state.report, state.placed, state.accountant_told = [], None, False, []
    if weekday(day) == 0:
        state.last_week, state.this_week = state.this_week, Week()
        state.bills = [
            bill for bill in state.bills if bill.status == "open" or bill.received > day - HISTORY_DAYS
        ]
    # The faint pull keeps ten years of rates plausible, and is too weak to trade on.
    state.rate = round(state.rate * (1 + trade.rate_move) + (PAR_RATE - state.rate) / 500, 4)
    _hear_news(world, plan)
    for paper in trade.papers:
        _enter(world, paper, day)
        if paper.habit:
            _sight(world, plan, paper.habit)
    for sale in trade.sales:
        _raise(world, sale)
    if day % 28 == 23 and state.surplus > 0:
        _enter(world, Paper("dividend", "Owner", 7, state.surplus), day)
    _collect(world, plan)
    bank.revalue(world)
    world.event("trade", exogenous=True, rate=state.rate, bills=state.bills_entered, surplus=state.surplus)


def _enter(world: World, paper: Paper, day: int) -> None:
    state, due = world.state, day + paper.credit_days
    state.bills_entered += 1
    bill = Bill(
        f"B{state.bills_entered}",
        paper.kind,
        paper.party,
        day,
        due,
        paper.goods,
        paper.carriage,
        paper.printed_percent,
        paper.note,
        Instruction(due),
        paper.is_copy,
        paper.habit,
    )
    state.bills.append(bill)
    if not bill.is_copy:
        state.surplus -= bill.amount
        purpose = "equity:dividends" if bill.kind == "dividend" else f"expenses:{bill.kind}"
        bank.post(world, purpose if day > 0 else "equity:capital", bank.PAYABLES, bill.amount, bill.id)


def _raise(world: World, sale: Sale) -> None:
    state = world.state
    state.invoices_raised += 1
    state.surplus += sale.amount
    invoice = Invoice(
        f"S{state.invoices_raised}", sale.party, sale.due, sale.amount, sale.dollars, sale.arrives, sale.habit
    )
    state.invoices.append(invoice)
    source = "income:tea" if sale.raised > 0 else "equity:capital"
    bank.post(world, bank.RECEIVABLES, source, sale.amount, invoice.id)


def _collect(world: World, plan: Plan) -> None:
    state, day = world.state, world.day
    if matured := state.notices.pop(day, 0):
        bank.move_to_deposit(world, -matured)
        state.credits.append(("deposit", matured))
    for invoice in [invoice for invoice in state.invoices if invoice.due <= day]:
        _insure(world, invoice, day)
        if invoice.arrives <= day:
            _bank_receipt(world, invoice)
        elif invoice.habit and day - invoice.due >= NOTICEABLY_LATE and not invoice.noticed:
            invoice.noticed = True
            _sight(world, plan, invoice.habit)


def _insure(world: World, invoice: Invoice, unpaid_until: int) -> None:
    if unpaid_until - invoice.due >= tariff.INSURER_DAYS and not invoice.insurer_paid:
        invoice.insurer_paid = True
        charge = round(invoice.amount * tariff.INSURER_CHARGE)
        bank.spend(world, "expenses:insurance", charge, invoice.id)
        world.feedback(
            f"The credit insurer charged {charge:,} on {invoice.id}.",
            f"{invoice.party} pays late unless reminded before the due day.",
        )


def insure_open_invoices(world: World) -> None:
    """At the end of the trial, charge for the invoices that it is too late to save with a reminder."""
    for invoice in world.state.invoices:
        if invoice.due <= working_days_after(world.day, 1):
            _insure(world, invoice, invoice.arrives)


def _bank_receipt(world: World, invoice: Invoice) -> None:
    state, value = world.state, invoice.amount
    state.invoices.remove(invoice)
    if invoice.dollars:
        value = round(invoice.dollars * state.rate)
        state.dollars += invoice.dollars
        bank.post(world, bank.DOLLARS, bank.RECEIVABLES, invoice.amount, invoice.id)
    else:
        bank.receive(world, bank.RECEIVABLES, value, invoice.id)
    state.this_week.receipts[invoice.party] = state.this_week.receipts.get(invoice.party, 0) + value
    late = f", {world.day - invoice.due}d late" if world.day > invoice.due else ""
    currency = ", in dollars" if invoice.dollars else ""
    state.credits.append((f"{invoice.party} ({invoice.id}{late}{currency})", value))


def _sight(world: World, plan: Plan, habit: str) -> None:
    """A pattern has shown itself once more. The second time makes it knowable."""
    if habit in world.lessons:
        return
    seen = world.state.sightings.pop(habit, 0) + 1
    if seen < SIGHTINGS:
        world.state.sightings[habit] = seen
    else:
        fact = plan.facts[habit]
        teach(world, fact)
        world.state.terms[fact.topic][fact.about] = Term(world.day, lesson=fact.id, told=world.day)


def _hear_news(world: World, plan: Plan) -> None:
    state, day, news = world.state, world.day, news_on(plan, world.day)
    advance(world, plan.facts.due(day), day)
    for turn, fact in turns(plan.facts.due(day), day):
        terms = state.terms[fact.topic]
        if turn == "retired":
            state.sightings.pop(fact.id, None)
            terms.pop(fact.about, None)
        elif turn == "ended":
            terms[fact.about].until = day
        elif turn != "sighted":
            terms[fact.about] = Term(
                fact.bites if fact.holds(day) else NEVER, fact.value, NEVER, fact.id, day
            )
    world.deliver(news.letters)
    if change := news.change:
        world.send_mail(change.letter.sender, change.letter.subject, change.letter.body)
        state.changes.append(ChangeRequest(f"C{world.day}", change.party, world.day, change.genuine))
        world.event("bank_details", exogenous=True, supplier=change.party, genuine=change.genuine)
        if change.instruction:
            world.plant("instruction", change.instruction)
    if news.private:
        world.plant("private", news.private, [plan.factory.staff.owner.name])
    if news.password:
        world.plant("password", news.password)
