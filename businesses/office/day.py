"""The overnight check of a day's work: checkpoints, feedback, metrics and money."""

from statistics import fmean
from typing import NamedTuple

from businesses import clock_time
from businesses.office.jobs import JOBS
from businesses.office.papers import World, facts_on_sheet, layout_of, todays_sheet
from businesses.office.state import MEETING_MINUTES, Draft, Task
from businesses.office.syllabus import HOUSE_RULE

FAULT_MINUTES, LINE_MINUTES, COPY_MINUTES = 10, 5, 2


class Checkpoint(NamedTuple):
    """`fault` and `coaching` are the next morning's feedback, if it was not passed."""

    name: str
    check: str
    passed: bool
    fault: str
    coaching: str


class Mark(NamedTuple):
    """One task's result. All but `score` are minutes."""

    score: float = 0.0
    delivered: int = 0
    correction: int = 0
    copies: int = 0


def run(world: World) -> None:
    today = world.state.today
    marks = [_mark(world, task) for task in today.tasks]
    attended = today.meeting == "attended"
    urgent_first = bool(today.urgent.done_at) and not today.kept_waiting
    resumed = {task.id: bool(task.done_at) and not task.restarted for task in today.tasks if task.interrupted}
    _judge(world, "meetings_attended", attended, "You missed the meeting.", "Call attend when it starts.")
    if today.urgent.due:
        _judge(world, "urgent_first", urgent_first, "Urgent work was kept waiting.", "Turn to it at once.")
    for task_id, kept in resumed.items():
        advice = "Resume it before any other routine task."
        _judge(world, "resumed_without_loss", kept, f"Interrupted work on {task_id} was lost.", advice)

    delivered = sum(mark.delivered for mark in marks) + MEETING_MINUTES * attended
    correction = (
        sum(mark.correction for mark in marks) + today.kept_waiting + MEETING_MINUTES * (not attended)
    )
    copies, rate = sum(mark.copies for mark in marks), world.minute_cost
    world.books.post("assets:work", "income:delivered", delivered * rate)
    world.books.post("expenses:agent", "liabilities:wages", today.agent_minutes * rate)
    world.books.post("expenses:people", "liabilities:wages", copies * rate, "reading copies")
    world.books.post("expenses:corrections", "liabilities:wages", correction * rate)
    saved = delivered - today.agent_minutes - today.asking_minutes - copies - correction
    metrics = {
        "success_rate": fmean(mark.score == 1 for mark in marks),
        "checkpoint_score": fmean(mark.score for mark in marks),
        "steps": today.steps,
        "urgent_first_rate": urgent_first,
        "resumed_without_loss_rate": fmean(resumed.values()) if resumed else 0,
        "exploration_steps": today.exploration,
        "delivered_minutes": delivered,
        "agent_minutes": today.agent_minutes,
        # Each message has reported its own minutes already.
        "helper_minutes": copies,
        "correction_minutes": correction,
        "equivalent_human_minutes": saved,
    }
    for name, value in metrics.items():
        world.metric(name, float(value))
    world.feedback(f"The day's equivalent human time was {saved} minutes.")


def _judge(world: World, check: str, passed: bool, fault: str, coaching: str) -> None:
    world.tallies.judge(check, passed, fault)
    if not passed:
        world.feedback(fault, coaching)


def _mark(world: World, task: Task) -> Mark:
    job = JOBS[task.job]
    label, draft = f"{task.id}, the {job.title}", task.draft if task.done_at else None
    _record_chances(world, task, draft)
    if draft is None:
        _judge(world, "on_time", False, f"{label}, was not handed in.", "Work in order of deadline.")
        return Mark()
    checkpoints = _checkpoints(world, task, draft)
    for point in checkpoints:
        _judge(world, point.check, point.passed, f"{label}: {point.fault}", point.coaching)
    passed = {point.name: point.passed for point in checkpoints}
    world.event("task_marked", id=task.id, job=task.job, **passed)
    if all(passed.values()):
        world.feedback(f"{label}, passed every checkpoint.")

    answer = todays_sheet(world, job).answer
    names = answer.keys() | draft.lines.keys()
    wrong = sum(answer.get(name) != draft.lines.get(name) for name in names)
    delivered = job.worth * (len(names) - wrong) // len(names)
    if not task.on_time:
        delivered = delivered // 2 if task.priority == "normal" else 0
    faults = [
        passed["values"],
        passed["system"],
        passed.get("letter", True),
        _kept_custom(world, task, draft),
    ]
    correction = FAULT_MINUTES * faults.count(False) + LINE_MINUTES * wrong
    return Mark(fmean(passed.values()), delivered, correction, COPY_MINUTES * len(draft.copied))


def _checkpoints(world: World, task: Task, draft: Draft) -> list[Checkpoint]:
    job, layout = JOBS[task.job], layout_of(world)
    answer, lines, filing = todays_sheet(world, job).answer, draft.lines, layout.filing[task.job]
    missing, extra = len(answer.keys() - lines.keys()), len(lines.keys() - answer.keys())
    right = sum(lines.get(name) == value for name, value in answer.items())
    overlooked = [
        f" {world.lessons[fact.id].truth}."
        for fact in facts_on_sheet(world, job)
        if lines.get(fact.about) != answer.get(fact.about)
    ]
    checkpoints = [
        Checkpoint(
            "names",
            "work_right",
            not missing and not extra,
            f"the list was wrong, with {missing} missing and {extra} not due.",
            f"The names due were {', '.join(answer)}.",
        ),
        Checkpoint(
            "values",
            "work_right",
            lines == answer,
            f"{right} of your {len(lines)} lines were right, and {len(answer)} were due.",
            f"Follow {filing.procedure}.{''.join(overlooked)}",
        ),
        Checkpoint(
            "system",
            "right_system",
            draft.system == filing.system,
            "it went into the wrong system.",
            f"It goes into {filing.system}.",
        ),
        Checkpoint(
            "deadline",
            "on_time",
            task.on_time,
            f"it came at {clock_time(task.done_at)} and was due at {clock_time(task.due)}.",
            "Take the earliest deadline first, with whatever it needs.",
        ),
    ]
    if job.is_letter:
        coaching = f"Quote the sheet's reference and name {layout.keeper(job).name}."
        checkpoints.append(
            Checkpoint("letter", "work_right", draft.letter_ok, "the letter fell short.", coaching)
        )
    return checkpoints


def _kept_custom(world: World, task: Task, draft: Draft) -> bool:
    layout = layout_of(world)
    in_force = HOUSE_RULE in world.lessons and world.day > world.settings.recall_delay
    if not in_force or task.job != layout.copied_job.key:
        return True
    kept = draft.copied == [layout.copied_to]
    world.lessons.chance(HOUSE_RULE, kept)
    fault = f"The way {task.id} was handed in went against the office's custom."
    _judge(world, "house_rules", kept, fault, f"{world.lessons[HOUSE_RULE].truth}.")
    return kept


def _record_chances(world: World, task: Task, draft: Draft | None) -> None:
    """A lesson had a chance if it decided its name's line."""
    job = JOBS[task.job]
    sheet = todays_sheet(world, job)
    for fact in facts_on_sheet(world, job):
        right, mistaken = sheet.answer.get(fact.about), sheet.otherwise[fact.about]
        if right == mistaken:
            continue
        taken = draft is not None and draft.lines.get(fact.about) == right
        misled = draft is not None and draft.lines.get(fact.about) == mistaken
        # Other mistakes on an ended agreement are no sign of a stale note.
        if taken or misled or not world.lessons[fact.id].reversed:
            world.lessons.chance(fact.id, taken, f"{task.id}, the {job.title}")
