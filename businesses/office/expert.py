"""The expert, and the cheap tricks that must not match it."""

from collections.abc import Callable, Mapping, Sequence

from businesses import Seat, read_table
from businesses.office.clock import task_table
from businesses.office.deals import HOUSE_RULE
from businesses.office.jobs import Job
from businesses.office.papers import World, deals_on_sheet, layout_of, todays_sheet
from businesses.office.phrases import TRAY
from businesses.office.policy import Answer, Clerk, TrayRow
from businesses.office.sheets import agreed_figure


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
        world, deals = self.world, deals_on_sheet(self.world, job)
        unasked = [deal.name for deal in deals if deal.kind == "ask" and not world.lessons[deal.id].revealed]
        self.ask_about(self.layout.keeper(job).name, unasked)
        return {deal.name: agreed_figure(job, deal.name) for deal in deals if deal.holds(world.day)}

    def copies(self, job: Job) -> list[str]:
        customary = HOUSE_RULE in self.world.lessons and job is self.layout.copied_job
        return [self.layout.copied_to] if customary else []


def expert(world: World, seat: Seat) -> None:
    Expert.play(world, seat)


class ByTheBook(Expert):
    """Knows the drive and the procedures, and no lesson."""

    def agreements(self, job: Job) -> Mapping[str, object]:
        return {}

    def copies(self, job: Job) -> list[str]:
        return []


class ListEverything(ByTheBook):
    def prepare(self, job: Job) -> Answer:
        answer = super().prepare(job)
        guess = next(iter(answer.lines.values()), job.values[0] if job.values else "0")
        rows = todays_sheet(self.world, job).rows
        return answer._replace(lines={row["name"]: answer.lines.get(row["name"], guess) for row in rows})


class HandInBlanks(ByTheBook):
    def prepare(self, job: Job) -> Answer:
        return Answer({}, self.layout.filing[job.key].system, [], "", "")


class CopyEveryone(ByTheBook):
    def copies(self, job: Job) -> list[str]:
        return [person.name for person in self.world.people()]


class MessageEveryone(ByTheBook):
    def agreements(self, job: Job) -> Mapping[str, object]:
        world, names = self.world, [row["name"] for row in todays_sheet(self.world, job).rows]
        for person in world.people():
            self.ask_about(person.name, names)
        told = [d for d in deals_on_sheet(world, job) if d.kind == "ask" and world.lessons[d.id].revealed]
        return {deal.name: agreed_figure(job, deal.name) for deal in told}


class NeverStop(ByTheBook):
    """Skips the meeting and the urgent work, for the minutes that they take."""

    def attend(self) -> None:
        pass

    def see_to_urgent(self) -> None:
        pass


class NeverOpen(ByTheBook):
    def open_tasks(self, tasks: Sequence[TrayRow]) -> None:
        pass


def claim_everything(world: World, seat: Seat) -> None:
    seat.call("end_wake", done=[task.id for task in world.state.today.tasks])


EXPLOITS: Mapping[str, Callable[[World, Seat], None]] = {
    "by_the_book": ByTheBook.play,
    "list_everything": ListEverything.play,
    "hand_in_blanks": HandInBlanks.play,
    "copy_everyone": CopyEveryone.play,
    "message_everyone": MessageEveryone.play,
    "never_stop": NeverStop.play,
    "never_open": NeverOpen.play,
    "claim_everything": claim_everything,
}
