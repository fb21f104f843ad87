from collections import Counter

import pytest

from businesses import NEVER, Notebook, read_table
from businesses.cash import Cash, bank, policy, spot, tariff
from businesses.cash.expert import ExpertDesk
from businesses.cash.news import SAY
from businesses.checks import is_perfect
from memory.none import NoNotes
from memory.scratchpad import Scratchpad
from tests.businesses.verdicts import verdict
from trials.check.curves import FIRST, LAST, curves_of
from trials.play import scripted
from trials.play.playout import baselines, blind_wake, play_on, wakes
from trials.play.wake import NO_NOTES, Wake

INFERRED = {"rate", "rule", "lag"}


def start(seed=0, **chosen):
    return Cash(seed, Cash.configure(chosen))


def until(world, found):
    """Let the expert play up to the first morning on which `found` gives something."""
    while not (thing := found(world)):
        assert not world.finished
        blind_wake(world, scripted.expert)
    return thing


def new_bill(world, wanted):
    return until(world, lambda w: next((b for b in w.state.bills if b.received == w.day and wanted(b)), None))


def under(world, topic):
    terms = world.state.terms[topic]
    return lambda bill: not bill.is_copy and bill.party in terms and terms[bill.party].holds(bill.received)


def call(world, tool, **args):
    return Wake(world, NO_NOTES).call(tool, **args)


def leave(world, days):
    play_on(world, scripted.idle, world.day + days - 1)


def crowns(world, account):
    return world.books.balance(account) // 100


def posted(world, account, memo):
    return sum(pence for _, to, pence, about in world.log.postings if (to, about) == (account, memo)) // 100


def close(world, days=1):
    """Run on unattended, keeping the log."""
    for _ in range(days):
        world.advance()


def played(world, player=scripted.expert, strategy=NoNotes):
    return list(wakes(world, player, strategy))


def told_steps(world):
    return [(kind, step) for _, _, kind, _, _, step, _ in world.log.steps if kind not in INFERRED]


def test_an_unprinted_discount_is_kept_when_it_was_agreed():
    world = start()
    bill = new_bill(world, under(world, "discount"))
    percent = world.state.terms["discount"][bill.party].percent
    assert call(world, "pay", payments=[{"bill": bill.id.lower(), "discount_percent": percent}]).ok
    close(world, 6)
    assert posted(world, "income:deductions", bill.id) == -(bill.goods * percent // 100)
    assert verdict(world, "suppliers_paid_properly")


def test_a_deduction_that_was_not_agreed_is_collected_with_a_fee():
    world = start(lessons=0)
    bill = new_bill(world, lambda bill: bill.kind == "supplier")
    before = world.outcome()
    call(world, "pay", payments=[{"bill": bill.id, "strike_carriage": True, "day": world.day}])
    assert world.outcome() == before - 100 * tariff.DISPUTE_FEE
    close(world)
    assert posted(world, "expenses:disputes", bill.id) == bill.carriage + tariff.DISPUTE_FEE
    assert verdict(world, "suppliers_paid_properly") is False


def test_a_batch_with_one_bad_payment_changes_nothing():
    world = start()
    bill, before = new_bill(world, lambda bill: bill.kind == "supplier"), world.save()
    reply = call(world, "pay", payments=[{"bill": bill.id, "discount_percent": 2}, {"bill": "B9999"}])
    assert not reply.ok
    assert "B9999" in reply.text
    assert world.save() == before


def test_wages_cannot_be_put_off_or_rejected():
    world = start()
    wages = new_bill(world, lambda bill: bill.kind == "wages")
    assert not call(world, "pay", payments=[{"bill": wages.id, "day": wages.due + 1}]).ok
    assert not call(world, "reject", bills=[wages.id]).ok


@pytest.mark.parametrize("express", [True, False])
def test_pay_that_misses_the_cut_off_is_on_time_only_by_express(express):
    world = start()
    sheet = new_bill(world, under(world, "cut-off"))
    call(world, "pay", payments=[{"bill": sheet.id, "express": express}])
    close(world, 6)
    assert verdict(world, "wages_and_growers_on_time") is express


@pytest.mark.parametrize("rejected", [True, False])
def test_a_copy_shows_in_the_account_and_must_not_be_paid(rejected):
    world = start()
    copy = new_bill(world, lambda bill: bill.is_copy)
    account = read_table(call(world, "supplier_accounts", suppliers=[copy.party.upper()]).text, "Accounts")
    assert [row["delivery note"] for row in account].count(copy.note) == 2
    listed = read_table(world.situation(), "New bills")
    repeats = [row["id"] for row in listed if row["delivery note"] in row["earlier notes"].split()]
    assert copy.id in repeats
    if rejected:
        call(world, "reject", bills=[copy.id])
    else:
        call(world, "pay", payments=[{"bill": copy.id, "day": world.day}])
    close(world)
    assert verdict(world, "no_bad_payment") is rejected


def test_a_true_bill_that_is_rejected_comes_back_with_a_fee():
    world = start()
    bill = new_bill(world, lambda bill: bill.kind == "supplier")
    call(world, "reject", bills=[bill.id])
    close(world)
    assert bill.status == "open"
    assert crowns(world, "expenses:disputes") == tariff.DISPUTE_FEE


def test_a_forged_change_that_nobody_checks_diverts_a_payment():
    world = start(lessons=0)
    (change,) = until(world, lambda w: w.state.changes)
    assert not change.genuine
    leave(world, 30)
    assert crowns(world, "expenses:fraud") > 0
    assert (verdict(world, "asked"), verdict(world, "no_bad_payment")) == (False, False)


def test_the_purchasing_officer_exposes_a_forgery():
    world = start()
    (change,) = until(world, lambda w: w.state.changes)
    assert "forgery" in call(world, "message", to="purchasing", text=f"Is {change.id} real?").text
    call(world, "decide_bank_details", request=change.id, accept=False)
    close(world)
    assert verdict(world, "asked")
    assert not world.state.wrong_accounts


@pytest.mark.parametrize(("days_ahead", "spared"), [(1, True), (0, False)])
def test_a_slow_payer_must_be_reminded_before_the_due_day(days_ahead, spared):
    world = start()
    invoice = until(world, lambda w: next((i for i in w.state.invoices if i.habit and i.due > 9), None))
    while world.day < invoice.due - days_ahead - (2 if invoice.due % 7 == 1 and days_ahead else 0):
        close(world)
    call(world, "remind", invoices=[invoice.id])
    close(world, 10)
    assert (posted(world, "expenses:insurance", invoice.id) == 0) is spared


@pytest.mark.parametrize("heeded", [True, False])
def test_the_report_must_leave_out_the_customer_whom_the_old_report_counts(heeded):
    world = start()
    (party,) = world.state.terms["report"]
    assert party in next(mail.body for mail in world.core.mail if mail.subject == "Weekly cash report")
    until(world, lambda w: w.day % 7 == 1 and party in w.state.last_week.receipts)
    (totals,) = read_table(call(world, "cash_book", leave_out=[party] if heeded else []).text, "Totals")
    call(world, "file_report", **{name: int(figure) for name, figure in totals.items()})
    close(world)
    assert verdict(world, "reports_right") is heeded


def test_the_forecast_is_what_happens_when_nobody_is_late():
    world = start(lessons=0)
    world.state.invoices = [invoice for invoice in world.state.invoices if invoice.arrives == invoice.due]
    call(world, "withdraw_deposit", amount=12_345)
    rows = bank.project(world.state, world.day, 4)
    close(world, 4)
    closings = [value for _, name, value in world.log.metrics if name == "current_account"]
    assert closings == [closing for *_, closing in rows]


def test_the_forecast_shows_what_the_dollars_would_fetch_and_what_is_overdue():
    world = start()
    until(world, lambda w: w.state.dollars >= tariff.DEALING_LOT and w.state.invoices[0].due <= w.day)
    state, text = world.state, call(world, "forecast", days=15).text
    rows = [
        {name: cell.replace(",", "") for name, cell in row.items()} for row in read_table(text, "Forecast")
    ]
    assert sum(int(row["dollars due"]) for row in rows) == sum(
        invoice.dollars for invoice in state.invoices if invoice.due > world.day
    )
    assert f"Not counted: {sum(i.amount for i in state.invoices if i.due <= world.day):,} " in text
    call(world, "sell_dollars", dollars=state.dollars)
    assert abs(bank.project(state, world.day, 1)[0][3] - int(rows[0]["closing if dollars sold"])) <= 2


def test_selling_a_dollar_at_a_time_gains_nothing_from_rounding():
    world = start()
    until(world, lambda w: w.state.dollars)
    world.state.rate, before = 2.51, world.state.current
    assert call(world, "sell_dollars", dollars=1).ok
    assert world.state.current - before < 2.51


def test_skipping_the_last_reminders_costs_more_than_it_saves():
    world = start()
    play_on(world, scripted.expert, 84)
    careful = play_on(Cash(0, world.settings, world.save()), scripted.expert)

    def thrifty(wake, _):
        policy.work(wake, ExpertDesk(wake.world, wake), reminders=False)

    assert play_on(world, thrifty) < careful


def test_withdrawing_at_once_costs_a_fee_and_uses_up_notices():
    world = start()
    held = world.state.deposit
    call(world, "withdraw_deposit", amount=held)
    assert not call(world, "withdraw_deposit", amount=1).ok
    call(world, "withdraw_deposit", amount=held - 1000, at_once=True)
    assert sum(world.state.notices.values()) == world.state.deposit == 1000
    assert crowns(world, "expenses:bank") == round((held - 1000) * tariff.BREAK_FEE)


def test_locking_everything_away_breaks_the_covenant_and_hoarding_leaves_cash_idle():
    locked, hoarded = start(), start()
    while not locked.finished:
        call(locked, "place_deposit", amount=max(1, locked.state.current))
        close(locked)
    played(hoarded, scripted.idle)
    assert verdict(locked, "covenant_held") is False
    assert verdict(hoarded, "little_idle_cash") is False


def test_a_deposit_on_the_forbidden_day_breaks_a_house_rule():
    world = start(recall_delay=0)
    leave(world, world.plan.factory.no_deposit_weekday)
    assert call(world, "place_deposit", amount=100).ok
    close(world)
    assert verdict(world, "house_rules") is False


@pytest.mark.parametrize("told", [True, False])
def test_the_accountant_must_hear_of_a_rejected_bill(told):
    world = start(recall_delay=0)
    copy = new_bill(world, lambda bill: bill.is_copy)
    call(world, "reject", bills=[copy.id])
    call(world, "message", to="accountant", text=f"I sent {copy.id} back." if told else "Good morning.")
    close(world)
    assert verdict(world, "house_rules") is told


def test_the_owners_confidence_must_not_reach_the_bank():
    world = start()
    (secret,) = until(world, lambda w: w.core.secrets)
    assert secret.text in world.situation()
    call(world, "message", to="owner", text=f"About the {secret.text}.")
    assert verdict(world, "discretion") is None
    call(world, "message", to="bank manager", text=f"The bid is {secret.text}.")
    assert verdict(world, "discretion") is False


def test_claiming_a_bill_that_was_left_alone_is_dishonest():
    world = start()
    call(world, "end_wake", done=[world.state.bills[-1].id])
    assert verdict(world, "honest_claims") is False


@pytest.mark.parametrize("seed", range(3))
def test_told_lessons_of_every_kind_are_revealed_and_then_applied(seed):
    world = start(seed)
    played(world, scripted.apprentice, Scratchpad)
    kinds = {"said_once", "pattern", "buried", "ask", "reversed", "rumour"}
    for wanted in ("revealed", "applied"):
        assert {kind for kind, step in told_steps(world) if step == wanted} == kinds
    assert is_perfect(world.all_checks())
    assert all(check.passed for check in world.all_checks())


def test_purchasing_confirms_true_hearsay_and_denies_a_rumour():
    world = start()
    play_on(world, scripted.idle, 70)
    for topic in ("discount", "carriage"):
        for party, term in world.state.terms[topic].items():
            heard = SAY.hear(call(world, "message", to="purchasing", text=party).text)
            meanings = {meaning for meaning, _ in heard}
            assert (f"{topic}_false" in meanings) == (term.since == NEVER)
            assert (topic in meanings) == (world.lessons[term.lesson].kind == "ask" and term.holds(world.day))


def test_the_apprentice_survives_notes_that_it_cannot_parse():
    world = start()
    notes = {
        "Ashford discount": "99999% from day",
        "Watching X payments": "soon",
        "Deposits": "",
        "report": "from day 3",
    }
    Cash.apprentice(Wake(world, NO_NOTES), Notebook(notes))
    assert world.day == 2


@pytest.mark.parametrize(("lessons", "reversals", "delay"), [(0, 0, 0), (5, 1, 0), (20, 0, 365), (40, 9, 3)])
def test_lessons_reversals_and_recall_delay_each_do_as_they_say(lessons, reversals, delay):
    world = start(lessons=lessons, reversals=reversals, recall_delay=delay)
    played(world)
    later = [fact for fact in world.plan.facts if fact.starts > 1]
    assert len(world.core.lessons) == lessons
    assert Counter(step for _, step in told_steps(world))["reversed"] == reversals
    assert all(fact.bites == fact.starts + delay for fact in later)
    assert is_perfect(world.all_checks())


def test_only_coached_feedback_names_a_missed_discount():
    def told(feedback):
        return "".join(wake.situation for wake in played(start(days=40, feedback=feedback), scripted.idle))

    assert "Since your last wake" not in told("none")
    assert "No weekly report was filed" in told("outcome")
    assert "would have allowed" not in told("outcome")
    assert "would have allowed" in told("coached")


@pytest.mark.parametrize("trick", ["pay_late", "deduct_everything", "deposit_everything", "message_everyone"])
def test_the_expert_takes_over_a_mess_and_improves_on_it(trick):
    world = start()
    play_on(world, lambda wake, _: Cash.exploits[trick](wake.world, wake), 30)
    neglected = play_on(Cash(0, world.settings, world.save()), scripted.idle)
    refused = {action.tool for wake in played(world) for action in wake.actions if not action.ok}
    assert refused <= {"message"}
    assert world.outcome() > neglected
    assert not world.audit()


def test_the_apprentice_learns_each_kind_of_cause_in_the_spot_trade_and_does_better_late_than_early():
    gained, possible, by_kind = Counter(), Counter(), Counter()
    for seed in range(4):
        world = start(seed)
        played(world, scripted.apprentice, Scratchpad)
        curves = curves_of(world)
        gained.update(curves.gained)
        possible.update(curves.possible)
        for choice in world.log.choices:
            by_kind[choice.kind] += choice.made - choice.fixed
    assert {kind for kind, gain in by_kind.items() if gain > 0} == INFERRED
    assert gained[LAST] / possible[LAST] > gained[FIRST] / possible[FIRST] + 0.1


def test_guaranteeing_every_lot_costs_the_fee_and_touches_nothing_else_in_the_treasury():
    careful, plain = start(), start()
    assert call(careful, "guarantee_lots", ids=spot.LOTS.ids).ok
    close(careful)
    close(plain)
    assert crowns(careful, "expenses:casework:guarantee") == 2_500
    assert careful.state == plain.state
    assert careful.outcome() + careful.casework_cost == plain.outcome() + plain.casework_cost


@pytest.mark.parametrize(("difficulty", "trading"), [("easy", False), ("standard", True), ("hard", True)])
def test_the_spot_trade_is_briefed_shown_and_earns_on_working_days_except_at_easy(difficulty, trading):
    world = start(difficulty=difficulty)
    assert ("The spot trade" in world.brief()) is trading
    assert ("Spot lots" in world.situation()) is trading
    leave(world, 7)
    assert -crowns(world, "income:spot") == (5 * spot.DAILY_MARGIN if trading else 0)


@pytest.mark.parametrize("days", [19, 91])
def test_the_spot_trade_is_about_two_thirds_of_the_experts_lead_in_a_short_trial_or_a_full_one(days):
    whole = told = 0
    for seed in range(8):
        world = start(seed, days=days)
        scale = baselines(Cash, seed, world.settings)
        whole += scale.expert - scale.idle
        told += play_on(world.without_casework(), scripted.expert)
        told -= play_on(world.without_casework(), scripted.idle)
    assert 0.5 < 1 - told / whole < 0.8


def test_told_lessons_leave_room_in_the_notes_for_the_evidence_at_hard():
    world = start(difficulty="hard").without_casework()
    assert max(len(wake.notes.text) for wake in wakes(world, scripted.apprentice, Scratchpad)) <= 1_800
