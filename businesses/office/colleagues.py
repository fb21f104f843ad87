"""What each colleague can tell."""

from collections.abc import Iterator, Sequence

from businesses import HEARSAY, Knowledge, Person, mentions
from businesses.office.jobs import JOBS
from businesses.office.news import tell
from businesses.office.papers import World, layout_of
from businesses.office.syllabus import entries, live_facts


def knowledge(world: World, person: Person) -> Iterator[Knowledge]:
    layout = layout_of(world)
    if person == layout.staff["manager"]:
        guides = layout.other_files
        yield Knowledge(
            ("drive", "file", "procedure", "sheet", "guide", "staff"),
            f"Search the drive for the job's title. See also {guides['systems']} and {guides['staff']}.",
        )
    for task in world.state.today.tasks:
        job, filing = JOBS[task.job], layout.filing[task.job]
        topics, keeper = (job.title, job.sheet, task.id), layout.keeper(job)
        if person == keeper:
            sheet = layout.sheet_path(job, world.day)
            yield Knowledge(topics, f"For the {job.title}, follow {filing.procedure} and use {sheet}.")
        elif person == layout.staff["it"]:
            yield Knowledge((*topics, "system"), f"The {job.title} goes into {filing.system}.")
        elif person == layout.staff["reception"]:
            yield Knowledge(topics, f"{keeper.name} looks after the {job.title}.")
    for fact in live_facts(layout, world.day):
        if fact.kind in HEARSAY and person == layout.keeper(fact.value.job):
            answer = tell(
                world.chance.rng("reply", fact.id), "confirmed" if fact.kind == "ask" else "denied", fact
            )
            yield Knowledge((fact.about,), answer, fact.id)


def react(world: World, person: Person, text: str, told: Sequence[Knowledge]) -> str:
    """A keeper's answer on the other names on their sheets, whether or not a director has agreed anything."""
    layout = layout_of(world)
    answered = [topic for knowledge in told for topic in knowledge.topics]
    jobs = [job for job in layout.jobs if layout.keeper(job) == person]
    names = [entry.name for job in jobs for entry in entries(layout, world.day, job)]
    if named := [name for name in names if mentions(text, name) and name not in answered]:
        return (
            f"I know of nothing wrong with the figures for {', '.join(named)}. "
            "The directors' own agreements and the returns slip never reach me, so any of those still stands."
        )
    return ""
