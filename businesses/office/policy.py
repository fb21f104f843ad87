"""The one way of working a day. The expert and the apprentice differ in how they come by what they know."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from businesses import Reply, Seat, question, read_table
from businesses.office.jobs import BY_TITLE, Job
from businesses.office.phrases import HANDED_IN, MEETING_CALLED, PUT_DOWN, URGENT

TrayRow = Mapping[str, str]


class Answer(NamedTuple):
    lines: Mapping[str, str]
    system: str
    copy_to: Sequence[str]
    reference: str
    contact: str


def in_order(tray: Sequence[TrayRow]) -> list[TrayRow]:
    """Earliest deadline first, where a task takes on the deadline of any that needs it."""

    def urgency(task: TrayRow) -> tuple[str, bool]:
        deadlines = [other["due"] for other in tray if task["id"] in (other["id"], other["needs"])]
        return min(deadlines), task["needs"] != "-"

    return sorted(tray, key=urgency)


class Clerk(ABC):
    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.urgent: list[TrayRow] = []
        self.done: list[str] = []
        self.attended = False

    @abstractmethod
    def prepare(self, job: Job) -> Answer | None:
        """Read and ask whatever the job takes, and work out its answer."""

    def notice(self, text: str) -> None:  # noqa: B027
        """Take in a tool's result."""

    def wind_up(self) -> None:  # noqa: B027
        """Do whatever is left before going home."""

    def call(self, tool: str, /, **args: Any) -> Reply:
        reply = self.seat.call(tool, **args)
        self.notice(reply.text)
        self.urgent += read_table(reply.text, URGENT)
        if MEETING_CALLED in reply.text:
            self.attend()
        return reply

    def open_tasks(self, tasks: Sequence[TrayRow]) -> None:
        self.call("open_task", ids=[task["id"] for task in tasks])

    def ask_about(self, keeper: str, names: Sequence[str]) -> None:
        if names:
            self.call("message", to=keeper, text=question(names))

    def attend(self) -> None:
        if not self.attended:
            self.attended = self.call("attend").ok

    def work(self, tray: Sequence[TrayRow]) -> None:
        self.open_tasks(tray)
        for task in in_order(tray):
            self.do(task)
        self.attend()
        self.wind_up()
        self.seat.call("end_wake", done=self.done)

    def do(self, task: TrayRow) -> None:
        job = BY_TITLE[task["job"]]
        if (answer := self.prepare(job)) is None:
            return
        letter = f"Our reference is {answer.reference}. Please contact {answer.contact} with any questions."
        reply = self.call(
            "hand_in",
            task=task["id"],
            lines=[{"name": name, "value": value} for name, value in answer.lines.items()],
            system=answer.system,
            copy_to=list(answer.copy_to),
            note=letter if job.is_letter else "",
        )
        self.see_to_urgent()
        while PUT_DOWN in reply.text:
            reply = self.call("resume", task=task["id"])
            self.see_to_urgent()
        if reply.ok and HANDED_IN in reply.text:
            self.done.append(task["id"])

    def see_to_urgent(self) -> None:
        if self.urgent:
            task = self.urgent.pop()
            self.open_tasks([task])
            self.do(task)
