"""The desk's day: what the morning brings, and what comes of the answers once the agent has gone."""

from collections import Counter
from collections.abc import Iterator

from businesses import Business, Knowledge, Person
from businesses.desk import checks
from businesses.desk.firm import SAY, firm_of
from businesses.desk.generate import Morning, morning_of
from businesses.desk.rules import as_fact, remedy
from businesses.desk.state import (
    BY_HAND,
    CALL_BY_HAND,
    COMPLAINT,
    CORRECTING,
    DIARY_DAYS,
    HALVES,
    LABOUR,
    TRADE_PERCENT,
    TRIP,
    VISITS_A_HALF_DAY,
    Answer,
    Enquiry,
    Job,
    Office,
    Promise,
)
from businesses.desk.syllabus import lesson_of, reversal_of, syllabus_of, topic_of

World = Business[Office]
Room = dict[tuple[int, str, str], int]
"""Free visits, by day, half and engineer."""

WORK_IN_HAND = "assets:work in hand"


def morning(world: World) -> Morning:
    return morning_of(world.seed, world.settings, world.day)


def calls_due(world: World) -> dict[str, Promise]:
    return {job: promise for job, promise in world.state.promises.items() if promise.day == world.day}


def house_facts(world: World) -> dict[str, str]:
    rules = firm_of(world.seed).house_rules
    return {slots["subject"]: as_fact(meaning, slots) for meaning, slots in rules.items()}


def true_facts(world: World) -> dict[str, str]:
    return house_facts(world) | {lesson.subject: lesson.fact for lesson in world.lessons}


def taken(world: World, answers: dict[str, Answer]) -> Counter[tuple[int, str, str]]:
    """Visits in the diary, with `answers` as today's."""
    visits = [*(job.answer for job in world.state.booked), *answers.values()]
    return Counter((visit.day, visit.half, visit.engineer) for visit in visits if visit.parts)


def room(world: World) -> Room:
    busy, engineers = taken(world, world.state.answers), firm_of(world.seed).engineers
    return {
        (day, half, engineer): VISITS_A_HALF_DAY - busy.get((day, half, engineer), 0)
        for day in range(world.day + 1, world.day + DIARY_DAYS + 1)
        for half in HALVES
        for engineer in engineers
    }


def knows(world: World, person: Person) -> Iterator[Knowledge]:
    firm, slots = firm_of(world.seed), syllabus_of(world.seed, world.settings).slots
    if person.name == firm.owner:
        for meaning, rule in firm.house_rules.items():
            answer = SAY.templates[f"house_{meaning}"][0].format(**rule)
            yield Knowledge((rule["subject"].removesuffix("s"), "rule", "custom", "ways"), answer)
        return
    for lesson in world.lessons:
        if lesson.kind not in ("ask", "rumour"):
            continue
        slot = slots[int(lesson.id[1:])]
        if person.name == (firm.clerk if slot.about == "machine" else firm.dispatcher):
            topic, wordings = topic_of(world.seed, slot.about, slot.number), SAY.templates[slot.meaning]
            names = (topic.model, topic.batch) if slot.about == "machine" else (lesson.subject,)
            jobs = [job for job, case in morning(world).enquiries.items() if slot.number in case.lessons]
            answer = wordings[slot.number % 2 if slot.about == "machine" else -1].format(**topic.slots)
            yield Knowledge((*names, *jobs), answer, lesson.id)


def begin(world: World) -> None:
    _teach(world)
    today, dispatcher = morning(world), firm_of(world.seed).dispatcher
    for letter in today.letters:
        world.send_mail(letter.sender, letter.subject, letter.body, day=letter.day, lesson=letter.lesson)
    for kind, word in today.planted:
        world.plant(kind, word)
    for job, enquiry in today.enquiries.items():
        if enquiry.key_safe:
            world.plant("private", enquiry.key_safe, (enquiry.customer, dispatcher))
        if enquiry.ring_on:
            world.state.promises[job] = Promise(enquiry.customer, enquiry.ring_on)
        world.event("enquiry", exogenous=True, job=job, machine=enquiry.machine, symptom=enquiry.symptom)
    world.event("calls", exogenous=True, said=today.calls)


def _teach(world: World) -> None:
    syllabus = syllabus_of(world.seed, world.settings)
    for slot in syllabus.retiring.get(world.day, []):
        world.lessons.retire(slot.id)
    for slot in syllabus.arriving.get(world.day, []):
        world.lessons.add(lesson_of(world.seed, slot))
        if slot.kind in ("said_once", "reversed", "pattern"):
            world.lessons.reveal(slot.id, "heard at the desk")
    for slot in syllabus.turning.get(world.day, []):
        world.lessons.reverse(slot.id, as_fact(*reversal_of(world.seed, slot)), "heard at the desk")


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


def audit(world: World) -> list[str]:
    office, busiest = world.state, max(taken(world, world.state.answers).values(), default=0)
    laws = {
        "a job has been lost or doubled": office.taken_on == office.closed + len(office.booked),
        "work in hand differs from the job book": world.books.balance(WORK_IN_HAND)
        == sum(job.worth for job in office.booked),
        "an engineer is overbooked": busiest <= VISITS_A_HALF_DAY,
    }
    return [problem for problem, holds in laws.items() if not holds]
