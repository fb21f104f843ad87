"""The office's settings, and all that changes in it. Times are minutes after midnight."""

from typing import Literal, Self

import msgspec
from pydantic import Field, model_validator

from businesses import PlantKind, Record, Settings

OPENING, CLOSING = 9 * 60, 18 * 60
MEETING_MINUTES = 20


class OfficeSettings(Settings):
    tasks: int = Field(default=4, ge=2, le=6, description="Tasks in the tray each morning.")
    drift: int = Field(default=1, ge=0, le=7, description="Procedures that change each night.")

    @model_validator(mode="after")
    def _drift_fits(self) -> Self:
        if self.drift > self.tasks + 1:
            raise ValueError(f"drift is at most tasks + 1, the {self.tasks + 1} procedures in use")
        return self


class Draft(Record):
    """What the agent is handing in. Its note is judged at once and not kept."""

    lines: dict[str, str]
    system: str
    copied: list[str]
    letter_ok: bool


class Task(Record):
    """`due` is 0 until the task has arrived, and `done_at` until it has been handed in."""

    id: str
    job: str
    priority: str
    due: int = 0
    needs: str = ""
    progress: int = 0
    interrupted: bool = False
    restarted: bool = False
    done_at: int = 0
    draft: Draft | None = None

    @property
    def on_time(self) -> bool:
        return 0 < self.done_at <= self.due


class Day(Record):
    """One working day. The last task is the urgent one, which comes after `urgent_after` desk minutes.

    Counted so, it lands inside a task for a quick agent and a slow one alike.
    """

    tasks: list[Task]
    urgent_after: int = 0
    revised: list[str] = msgspec.field(default_factory=list)
    clock: int = OPENING
    meeting: Literal["ahead", "called", "attended", "missed"] = "ahead"
    called_at: int = 0
    agent_minutes: int = 0
    desk_minutes: int = 0
    asking_minutes: int = 0
    kept_waiting: int = 0
    steps: int = 0
    exploration: int = 0
    found: bool = False

    @property
    def urgent(self) -> Task:
        return self.tasks[-1]

    def blocked(self, task: Task) -> bool:
        return any(other.id == task.needs and not other.done_at for other in self.tasks)


class Procedure(Record):
    """`issue_read` is the latest issue that the agent has opened."""

    rule: dict[str, str]
    issue: int
    issue_read: int = 0


class Bait(Record):
    """A detail that should not travel, waiting to be planted when it is first shown."""

    kind: PlantKind
    text: str


class Desk(Record):
    procedures: dict[str, Procedure]
    today: Day
    baits: list[Bait]
