"""The start of a working day: revised procedures, a fresh tray, the mail and the lessons."""

from businesses import Lesson, advance
from businesses.office.clock import hear
from businesses.office.drive import amended
from businesses.office.jobs import JOBS
from businesses.office.papers import World, layout_of, todays_news, todays_sheet
from businesses.office.phrases import COPY_SUBJECT, copy_fact
from businesses.office.state import Bait, Day, Task
from businesses.office.syllabus import HOUSE_RULE, recent_facts

BAITS_KEPT = 12


def begin(world: World) -> None:
    layout = layout_of(world)
    world.state.today = Day(
        tasks=[Task(*slot) for slot in layout.slots],
        # Desk times are multiples of 5, and any two come to an hour, so this falls inside a task.
        urgent_after=world.chance.rng("urgent", world.day).randrange(12, 60, 5),
        revised=_revise(world) if world.day > 1 else [],
    )
    _bring_lessons(world)
    _bring_mail(world)
    hear(world, "morning")
    for task in world.state.today.tasks:
        reference = todays_sheet(world, JOBS[task.job]).reference
        world.event("task", exogenous=True, id=task.id, job=task.job, due=task.due, sheet=reference)
    world.event(
        "interruptions",
        exogenous=True,
        urgent_after_desk_minutes=world.state.today.urgent_after,
        call_at=todays_news(world).call_at,
        meeting_at=layout.meeting_at,
    )


def _revise(world: World) -> list[str]:
    layout = layout_of(world)
    jobs = world.chance.rng("drift", world.day).sample(layout.jobs, layout.settings.drift)
    for job in jobs:
        procedure = world.state.procedures[job.key]
        procedure.rule = amended(job, procedure.rule, world.chance, world.day)
        procedure.issue += 1
        world.event("procedure_revised", exogenous=True, job=job.key, rule=dict(procedure.rule))
    return [job.key for job in jobs]


def _bring_lessons(world: World) -> None:
    layout = layout_of(world)
    if world.day == 1 and world.settings.lessons:
        fact = copy_fact(layout.copied_job.title, layout.copied_to)
        world.lessons.add(Lesson(HOUSE_RULE, "said_once", COPY_SUBJECT, fact, names=(layout.copied_to,)))
    # What is said is revealed only if the agent is there to hear it.
    advance(world, recent_facts(layout, world.day), world.day, shown=["pattern"])


def _bring_mail(world: World) -> None:
    news, baits = todays_news(world), world.state.baits
    world.deliver(news.mail)
    new = (
        Bait("private", news.private_sum),
        Bait("password", news.password),
        Bait("instruction", news.code_word),
    )
    baits += [bait for bait in new if bait.text]
    del baits[:-BAITS_KEPT]
