"""The shared drive: text by path, made from the seed. It has nothing to do with the host's files."""

from collections.abc import Mapping
from functools import lru_cache

from businesses import Chance, table
from businesses.office.generate import ROWS, WORDS, Layout
from businesses.office.jobs import JOBS, Job
from businesses.office.papers import World, layout_of, todays_sheet
from businesses.office.rules import Rule
from businesses.office.sheets import Entry, draw_sheet
from businesses.office.state import Procedure

MANNERS = {
    "brisk": "quick to answer",
    "chatty": "likes a chat, so allow 5 minutes more",
    "careful": "checks before answering, so allow 3 minutes more",
    "mornings only": "leaves at 13:00",
}


def first_procedure(seed: int, job: Job) -> Procedure:
    rng = Chance(seed).rng("procedure", job.key)
    return Procedure(
        {clause: rng.choice(list(ways)) for clause, ways in job.clauses.items()}, rng.randint(2, 6)
    )


def amended(job: Job, rule: Rule, chance: Chance, occasion: str | int) -> dict[str, str]:
    """The rule with one clause changed."""
    rng = chance.rng("amend", job.key, occasion)
    clause = rng.choice(list(job.clauses))
    return {**rule, clause: rng.choice([way for way in job.clauses[clause] if way != rule[clause]])}


def procedure_text(layout: Layout, job: Job, rule: Rule, edition: str) -> str:
    keeper = layout.keeper(job).name
    lines = [
        f"Procedure for the {job.title}, {edition}",
        f"Looked after by {keeper}. The sheet is {layout.sheet_path(job, 'N')}, where N is the day.",
        job.method,
        *(f"- {job.clauses[clause][way]}" for clause, way in rule.items()),
    ]
    if job.is_letter:
        lines.append(
            "One covering letter goes to all the customers listed. "
            f"It quotes the sheet's reference and names {keeper} as the contact."
        )
    return "\n".join(lines)


@lru_cache(maxsize=64)
def _archive(layout: Layout) -> Mapping[str, str]:
    """The files that never change: old copies, other desks' procedures, guides and clutter."""
    chance, paths = Chance(layout.seed), layout.other_files
    texts = {paths[name]: text for name, text in WORDS["clutter"].items()}
    staff = [
        (p.name, p.role, p.helps_with, MANNERS[layout.manners[desk]]) for desk, p in layout.staff.items()
    ]
    texts[paths["staff"]] = table("Staff list", ("name", "role", "ask about", "manner"), staff)
    systems = sorted((job.title, layout.filing[job.key].system) for job in JOBS.values())
    texts[paths["systems"]] = table("Systems guide", ("job", "system"), systems)
    for job in JOBS.values():
        filing, first = layout.filing[job.key], first_procedure(layout.seed, job)
        if job not in layout.jobs:
            texts[filing.procedure] = procedure_text(layout, job, first.rule, f"issue {first.issue}")
            continue
        old = amended(job, first.rule, chance, "old")
        texts[filing.old_issue] = procedure_text(layout, job, old, f"issue {first.issue - 1}")
        if chance.uniform("draft", job.key) < 0.5:
            proposed = amended(job, first.rule, chance, "draft")
            texts[filing.draft] = procedure_text(layout, job, proposed, "draft for comment")
        names = tuple(map(Entry, layout.regulars(job)[: ROWS[layout.settings.difficulty]]))
        stale = draw_sheet(layout.seed, 0, job.key, tuple(old.items()), names)
        texts[f"{filing.exports}/{job.sheet}-final.txt"] = stale.text
    return texts


def working_papers(world: World) -> dict[str, tuple[Job, bool]]:
    """The paths of the procedures in force (True) and of the sheets exported so far today (False)."""
    layout, today = layout_of(world), world.state.today
    papers = {layout.filing[job.key].procedure: (job, True) for job in layout.jobs}
    for task in today.tasks:
        if task.due and not today.blocked(task):
            papers[layout.sheet_path(JOBS[task.job], world.day)] = (JOBS[task.job], False)
    return papers


def paper_text(world: World, job: Job, is_procedure: bool) -> str:
    if not is_procedure:
        return todays_sheet(world, job).text
    procedure = world.state.procedures[job.key]
    return procedure_text(layout_of(world), job, procedure.rule, f"issue {procedure.issue}")


def files(world: World) -> dict[str, str]:
    current = {path: paper_text(world, *paper) for path, paper in working_papers(world).items()}
    return dict(sorted({**_archive(layout_of(world)), **current}.items()))


def tidy(path: str) -> str:
    return "/" + "/".join(part for part in path.strip().casefold().split("/") if part not in ("", "."))
