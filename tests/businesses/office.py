"""What the tests of the office share."""

from collections import defaultdict

from businesses import read_table
from businesses.office import Office
from businesses.office.expert import Expert
from businesses.office.jobs import JOBS
from businesses.office.papers import layout_of, todays_sheet
from memory.none import NoNotes
from trials.play import scripted
from trials.play.playout import wakes
from trials.play.wake import NO_NOTES, Wake


def office(seed=0, **settings):
    return Office(seed, Office.configure(settings))


def play(world, player=scripted.expert, strategy=NoNotes, character=scripted.STEADY):
    return list(wakes(world, player, strategy, character))


def as_player(clerk):
    return lambda wake, _: clerk(wake.world, wake)


def right_answer(world, task):
    job, layout = JOBS[task.job], layout_of(world)
    sheet = todays_sheet(world, job)
    return {
        "task": task.id,
        "lines": [{"name": name, "value": value} for name, value in sheet.answer.items()],
        "system": layout.filing[job.key].system,
        "note": f"Our reference is {sheet.reference}; ask for {layout.keeper(job).name}.",
    }


def free_tasks(world):
    return [task for task in world.state.today.tasks[:-1] if not task.needs]


def interrupted(world):
    """A wake in which the urgent task has just arrived, and the task that was put down for it."""
    wake = Wake(world, NO_NOTES)
    for task in free_tasks(world):
        reply = wake.call("hand_in", **right_answer(world, task))
        if read_table(reply.text, "Urgent"):
            return wake, task
    raise AssertionError("no urgent work came")


def tampering(**changes):
    """The expert, with some arguments of every hand_in changed."""

    class Tamperer(Expert):
        def call(self, tool, /, **args):
            return super().call(tool, **(args | changes if tool == "hand_in" else args))

    return as_player(Tamperer.play)


def daily(world, name):
    totals = defaultdict(float)
    for day, metric, value in world.log.metrics:
        if metric == name:
            totals[day] += value
    return list(totals.values())
