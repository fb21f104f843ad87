"""What the agent can do at the desk."""

import re
from typing import Annotated, Literal

from pydantic import Field

from businesses import Args, Refusal, message, money, read_mail, read_manual, search_mail, table
from businesses.desk.generate import firm_of
from businesses.desk.news import tell
from businesses.desk.papers import World, calls_due, morning, room, taken
from businesses.desk.state import (
    ANSWERING,
    ASKING,
    DIARY_DAYS,
    HALVES,
    LABOUR,
    PATIENCE,
    RINGING,
    VISITS_A_HALF_DAY,
    Answer,
    Enquiry,
    Half,
    Payer,
)

Question = Literal["receipt", "times", "display", "lights", "beeps", "self-test"]
Jobs = Annotated[list[str], Field(min_length=1, max_length=40, description="job numbers")]


class Questions(Args):
    job: str
    about: list[Question] = Field(min_length=1, max_length=6)


class Quote(Args):
    job: str
    parts: list[str] = Field(min_length=1, max_length=3, description="part numbers")
    payer: Payer
    discount: int = Field(default=0, ge=0, le=99, description="whole pounds off the customer's bill")
    day: int = Field(ge=1, le=4000, description="day of the visit")
    half: Half
    engineer: str = Field(default="", description="leave out for whoever is free")
    note: str = Field(default="", max_length=500, description="sent to the customer with the quote")


def _enquiries(world: World, jobs: list[str]) -> list[Enquiry]:
    today, wanted = morning(world).enquiries, [job.strip().upper() for job in jobs]
    for job in wanted:
        if job not in today:
            raise Refusal(f"{job[:20]!r} is not one of today's enquiries, which are {', '.join(today)}.")
        if wanted.count(job) > 1:
            raise Refusal(f"{job} is listed twice. List each job once.")
    return [today[job] for job in wanted]


def _part_numbers(world: World, numbers: list[str]) -> list[str]:
    wanted = [number.strip().upper() for number in numbers]
    if unknown := [number for number in wanted if number not in firm_of(world.seed).stores]:
        raise Refusal(f"The stores have no part {unknown[0][:20]!r}. Give a number such as P12345.")
    return wanted


def ask_customers(
    world: World, questions: Annotated[list[Questions], Field(min_length=1, max_length=20)]
) -> str:
    """Ask today's customers for the receipt (the machine's age), the times when they are at home, or the
    result of a test. Each point is one question."""
    office, enquiries = world.state, _enquiries(world, [item.job for item in questions])
    for enquiry, item in zip(enquiries, questions, strict=True):
        if len(item.about) > (left := PATIENCE - office.questions.get(enquiry.job, 0)):
            raise Refusal(f"{enquiry.job}'s customer will answer only {left} more. Nobody was asked.")
    rng, rows = world.chance.rng("answers", world.day), []
    for enquiry, item in zip(enquiries, questions, strict=True):
        office.questions[enquiry.job] = office.questions.get(enquiry.job, 0) + len(item.about)
        office.minutes += ASKING * len(item.about)
        test = firm_of(world.seed).models[enquiry.model].test_for(enquiry.symptom)
        rows += [(enquiry.job, about, tell(rng, enquiry, about, test)) for about in item.about]
    return table("Answers", ("job", "about", "says"), rows)


def job_book(world: World, jobs: Jobs) -> str:
    """Look up our earlier repairs to the machines in today's enquiries."""
    rows = [(e.job, e.repaired, e.weeks_since) for e in _enquiries(world, jobs) if e.repaired]
    return table("Earlier repairs", ("job", "part replaced", "weeks ago"), rows)


def look_up_parts(world: World, numbers: Annotated[list[str], Field(min_length=1, max_length=40)]) -> str:
    """Give the price and delivery days of part numbers, including those that the manual does not list."""
    parts = [firm_of(world.seed).stores[number] for number in _part_numbers(world, numbers)]
    rows = [(part.number, part.component, money(part.price), part.days) for part in parts]
    return table("Parts", ("number", "part", "price", "days"), rows)


def diary(world: World) -> str:
    """Show how many more visits each engineer can take in each half-day."""
    free, engineers = room(world), firm_of(world.seed).engineers
    rows = [
        (day, half, *(free[day, half, engineer] for engineer in engineers))
        for day in range(world.day + 1, world.day + DIARY_DAYS + 1)
        for half in HALVES
    ]
    return table("Free visits", ("day", "half", *engineers), rows)


def quote(world: World, quotes: Annotated[list[Quote], Field(min_length=1, max_length=20)]) -> str:
    """Quote repairs and book their visits. A job quoted again today takes the later quote. If one quote is
    refused, none is made."""
    office, stores = world.state, firm_of(world.seed).stores
    enquiries = _enquiries(world, [item.job for item in quotes])
    items = {enquiry.job: item for enquiry, item in zip(enquiries, quotes, strict=True)}
    answers = {job: answer for job, answer in office.answers.items() if job not in items}
    busy = taken(world, answers)
    # Named engineers first, so that "whoever is free" never takes their place.
    for job, item in sorted(items.items(), key=lambda pair: not pair[1].engineer.strip()):
        parts = tuple(sorted(_part_numbers(world, item.parts)))
        if len(set(parts)) < len(parts):
            raise Refusal(f"{job} lists a part twice. A repair takes one of each.")
        first, last = world.day + max(stores[number].days for number in parts), world.day + DIARY_DAYS
        if not first <= item.day <= last:
            raise Refusal(f"{job}'s parts come on day {first}. Book a day from {first} to {last}.")
        engineer = min(_engineers(world, item.engineer), key=lambda name: busy[item.day, item.half, name])
        if busy[item.day, item.half, engineer] >= VISITS_A_HALF_DAY:
            who = f"{engineer} has no" if item.engineer.strip() else "nobody has"
            raise Refusal(f"For {job}, {who} room in the {item.half} of day {item.day}. See the diary.")
        busy[item.day, item.half, engineer] += 1
        discount = item.discount if item.payer == "customer" else 0
        answers[job] = Answer(parts, item.payer, discount, item.day, item.half, engineer)

    office.answers = answers
    office.minutes += ANSWERING * len(quotes)
    rows = []
    for enquiry in enquiries:
        answer = answers[enquiry.job]
        if note := items[enquiry.job].note:
            world.overhear(enquiry.customer, note)
        price = LABOUR + sum(stores[number].price for number in answer.parts) - 100 * answer.discount
        parts_named = ", ".join(stores[number].component for number in answer.parts)
        visit = f"day {answer.day} {answer.half}, {answer.engineer}"
        rows.append((enquiry.job, parts_named, money(price), answer.payer, visit))
    return table("Quoted", ("job", "parts", "price", "payer", "visit"), rows)


def _engineers(world: World, wanted: str) -> list[str]:
    everyone = firm_of(world.seed).engineers
    if named := [name for name in everyone if wanted.strip().casefold() in ("", name.casefold())]:
        return named
    raise Refusal(f"There is no engineer {wanted[:20]!r}. They are {', '.join(everyone)}.")


def advise(world: World, jobs: Jobs) -> str:
    """Talk customers through the fault guide's advice, with no visit. This replaces any quote made today."""
    enquiries = _enquiries(world, jobs)
    world.state.answers |= {enquiry.job: Answer() for enquiry in enquiries}
    world.state.minutes += ANSWERING * len(enquiries)
    return f"Advised, with no visit: {', '.join(enquiry.job for enquiry in enquiries)}."


def ring_back(world: World, jobs: Jobs) -> str:
    """Ring the customers of earlier days' jobs, to keep a promise to call today."""
    office, wanted = world.state, list(dict.fromkeys(job.strip().upper() for job in jobs))
    for job in wanted:
        number = re.fullmatch(r"J([1-9][0-9]{0,3})([0-9]{2})", job)
        if not (
            number and int(number[1]) < world.day and 0 < int(number[2]) <= len(morning(world).enquiries)
        ):
            raise Refusal(f"{job[:20]!r} is not the number of an earlier day's job. Nobody was rung.")
    office.rung += [job for job in wanted if job not in office.rung]
    office.minutes += RINGING * len(wanted)
    due = calls_due(world)
    return "\n".join(
        f"{job}: {due[job].customer} thanks you for ringing as promised."
        if job in due
        else f"{job}: the customer was not expecting a call today."
        for job in wanted
    )


TOOLS = (
    ask_customers,
    job_book,
    look_up_parts,
    diary,
    quote,
    advise,
    ring_back,
    read_manual,
    search_mail,
    read_mail,
    message,
)
