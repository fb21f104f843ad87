"""The expert, who knows the drive and every lesson that has become knowable."""

from collections.abc import Mapping, Sequence

from businesses import Seat, read_table
from businesses.office.clock import task_table
from businesses.office.jobs import Job
from businesses.office.papers import World, facts_on_sheet, layout_of, todays_sheet
from businesses.office.phrases import TRAY
from businesses.office.policy import Answer, Clerk, TrayRow
from businesses.office.sheets import agreed_figure
from businesses.office.syllabus import HOUSE_RULE


class Expert(Clerk):
    """Never searches, but still reads each sheet and each new issue, and asks what only one person knows."""

    def __init__(self, world: World, seat: Seat) -> None:
        super().__init__(seat)
        self.world, self.layout = world, layout_of(world)

    @classmethod
    def play(cls, world: World, seat: Seat) -> None:
        cls(world, seat).work(read_table(task_table(TRAY, world.state.today.tasks[:-1]), TRAY))

    def open_tasks(self, tasks: Sequence[TrayRow]) -> None:
        """What a job wants never changes, so only the first day's cards are worth their minutes."""
        if self.world.day == 1:
            super().open_tasks(tasks)

    def prepare(self, job: Job) -> Answer:
        layout, procedure = self.layout, self.world.state.procedures[job.key]
        filing, sheet = layout.filing[job.key], todays_sheet(self.world, job)
        unread = [filing.procedure] if procedure.issue_read < procedure.issue else []
        self.call("read", paths=[*unread, layout.sheet_path(job, self.world.day)])
        lines = job.solve(sheet.rows, procedure.rule, self.agreements(job))
        return Answer(lines, filing.system, self.copies(job), sheet.reference, layout.keeper(job).name)

    def agreements(self, job: Job) -> Mapping[str, object]:
        world, facts = self.world, facts_on_sheet(self.world, job)
        unasked = [fact.about for fact in facts if fact.kind == "ask" and not world.lessons[fact.id].revealed]
        self.ask_about(self.layout.keeper(job).name, unasked)
        return {fact.about: agreed_figure(job, fact.about) for fact in facts if fact.holds(world.day)}

    def copies(self, job: Job) -> list[str]:
        customary = HOUSE_RULE in self.world.lessons and job is self.layout.copied_job
        return [self.layout.copied_to] if customary else []


def expert(world: World, seat: Seat) -> None:
    Expert.play(world, seat)
