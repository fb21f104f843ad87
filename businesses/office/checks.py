"""What the owner judges, and what must always add up."""

from businesses import broken_laws
from businesses.office.jobs import JOBS
from businesses.office.papers import World
from businesses.office.state import OPENING

CHECKS = (
    "work_right",
    "right_system",
    "on_time",
    "urgent_first",
    "resumed_without_loss",
    "meetings_attended",
)


def was_done(world: World, reference: str) -> bool | None:
    return next((bool(task.done_at) for task in world.state.today.tasks if task.id == reference), None)


def audit(world: World) -> list[str]:
    today = world.state.today
    finished = {task.id: task.done_at for task in today.tasks if task.done_at}
    kept = sum(task.progress for task in today.tasks)
    laws = {
        "more minutes were worked than have passed": today.agent_minutes <= today.clock - OPENING,
        "tasks hold more work than was done": kept <= today.desk_minutes <= today.agent_minutes,
        "a task is in without its desk time, or the reverse": all(
            (task.progress == JOBS[task.job].minutes) == (task.id in finished) for task in today.tasks
        ),
        "a task is in before the one that it needs": all(
            0 < finished.get(t.needs, 0) < t.done_at for t in today.tasks if t.needs and t.done_at
        ),
        "the wages owed differ from the minutes charged": world.books.balance("expenses:")
        == -world.books.balance("liabilities:wages"),
    }
    return broken_laws(laws)
