"""What comes of the answers once the agent has gone."""

from businesses.desk import checks
from businesses.desk.generate import firm_of
from businesses.desk.papers import WORK_IN_HAND, World, calls_due, morning, true_facts
from businesses.desk.rules import remedy
from businesses.desk.state import (
    BY_HAND,
    CALL_BY_HAND,
    COMPLAINT,
    CORRECTING,
    LABOUR,
    TRADE_PERCENT,
    TRIP,
    Answer,
    Enquiry,
    Job,
)


def run(world: World) -> None:
    office, before = world.state, world.books.profit()
    facts, enquiries = true_facts(world), morning(world).enquiries
    mistakes = {job: _take_on(world, enquiry, facts) for job, enquiry in enquiries.items()}
    kept, broken = _settle_promises(world)
    _make_visits(world)
    world.books.post("expenses:desk", "liabilities:wages", office.minutes * world.minute_cost)

    # An enquiry left to the contractor is work not delivered, and nobody's mistake to correct.
    world.metric("delivered_minutes", BY_HAND * len(office.answers) + CALL_BY_HAND * kept)
    world.metric("agent_minutes", office.minutes)
    world.metric("correction_minutes", CORRECTING * (broken + sum(mistakes[job] for job in office.answers)))
    world.metric("right_first_time", sum(not count for count in mistakes.values()) / len(enquiries))
    world.metric("profit", (world.books.profit() - before) / 100)
    office.answers, office.questions, office.rung, office.minutes = {}, {}, [], 0


def _take_on(world: World, enquiry: Enquiry, facts: dict[str, str]) -> int:
    """Book a job at what it will come to, judged by what is true today, and count its mistakes."""
    firm, job, post = firm_of(world.seed), enquiry.job, world.books.post
    right = remedy(enquiry, firm.models[enquiry.model], facts, world.day)
    given = world.state.answers.get(job)
    mistakes = checks.judge(world, enquiry, given, right)
    price = sum(firm.stores[number].price for number in right.parts)
    takings = LABOUR + price - 100 * right.discount if right.parts and right.payer != "us" else 0
    cost = TRIP + price * TRADE_PERCENT // 100 if right.parts else 0
    losses = sum(mistake.cost for mistake in mistakes)
    if given and given.parts and right.parts:
        losses += checks.waiting(given, right) + takings * (given.payer != right.payer)
    post(WORK_IN_HAND, "income:repairs", takings, job)
    post("expenses:repairs", WORK_IN_HAND, cost, job)
    post("expenses:mistakes and delays", WORK_IN_HAND, losses, job)
    news = [(mistake.result, mistake.coaching) for mistake in mistakes]
    world.state.booked.append(Job(job, enquiry.customer, given or Answer(), takings - cost - losses, news))
    world.state.taken_on += 1
    return len(mistakes)


def _settle_promises(world: World) -> tuple[int, int]:
    office = world.state
    due = calls_due(world)
    for job in office.rung:
        if job not in due:
            world.tallies.judge("calls_kept", False, f"no call about {job} was due")
    office.complaints = []
    for job, promise in due.items():
        del office.promises[job]
        world.tallies.judge("calls_kept", job in office.rung, f"{promise.customer} was not rung about {job}")
        if job not in office.rung:
            world.books.post("expenses:mistakes and delays", "assets:cash", COMPLAINT, job)
            office.complaints.append(
                f"{promise.customer}: You promised to ring yesterday about {job}. Don't bother now."
            )
    return len(due) - len(office.complaints), len(office.complaints)


def _make_visits(world: World) -> None:
    office = world.state
    done = [job for job in office.booked if job.answer.day <= world.day]
    office.booked = [job for job in office.booked if job.answer.day > world.day]
    office.closed += len(done)
    for job in done:
        world.books.post("assets:cash", WORK_IN_HAND, job.worth, job.job)
        for result, coaching in job.news:
            world.feedback(f"{job.job}, {job.customer}: {result}", coaching)
    if smooth := [job.job for job in done if not job.news]:
        world.feedback(f"Closed with no trouble: {', '.join(smooth)}.")
