"""What a trial is, and how far it has got. Defaults fill in what an earlier release did not record."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field

VERSION = "0.2.0"
FIRST_RELEASE = "0.1.0"

AgentKind = Literal["scripted", "model", "python", "command", "outside"]
Status = Literal["pending", "running", "paused", "finished", "failed"]


class AgentSpec(Struct, frozen=True):
    """`source` is the id of a class's or a command's code. `server` is where a model's requests go, with no
    key in it, and is empty for its provider's own address."""

    kind: AgentKind
    name: str
    label: str
    options: dict[str, Any] = field(default_factory=dict)
    source: str = ""
    server: str | None = None


class MemorySpec(Struct, frozen=True):
    """`notes` holds the files that the trial starts with. The strategy adopts any that are not its own.

    `folder_from` is the trial and the wake whose private folder it starts with.
    """

    name: str
    label: str
    options: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    notes_are_own: bool = False
    source: str = ""
    folder_from: tuple[str, int] | None = None


class Limits(Struct, frozen=True):
    """On one wake."""

    max_turns: int
    max_wake_tokens: int | None = None
    max_wake_seconds: float | None = None


class Identity(Struct, frozen=True):
    """Hashes by which a report tells whether two folders' arms are the same thing. Empty where unknown."""

    business: str = ""
    agent: str = ""
    memory: str = ""


class TrialSpec(Struct, frozen=True):
    """`business` is how to find the business, and `business_name` what it calls itself.

    `folder` is where the run was when the paths here were last true, and `release` the Daybook that ran it.
    """

    trial_id: str
    arm: str
    business: str
    business_name: str
    business_version: int
    unit: str
    settings: dict[str, Any]
    seed: int
    repeat: int
    agent: AgentSpec
    memory: MemorySpec
    limits: Limits
    last_wake: int
    first_wake: int = 1
    kind: Literal["trial", "fork", "probe", "blame"] = "trial"
    parent: str | None = None
    business_source: str = ""
    identity: Identity = Identity()
    folder: str = ""
    release: str = FIRST_RELEASE
    factors: dict[str, Any] = field(default_factory=dict)


class Change(NamedTuple):
    """Something that decides a trial's play, and is not as it was."""

    part: Literal["business", "agent", "strategy", "server"]
    was: str
    became: str


class Baselines(Struct, frozen=True):
    """The two ends of the score's scale. `expert` is None for a business that has none."""

    idle: int
    expert: int | None
    least_lead: int

    @property
    def are_too_close(self) -> bool:
        return self.expert is not None and self.expert - self.idle < max(self.least_lead, 1)

    def score(self, outcome: int) -> float | None:
        if self.expert is None or self.are_too_close:
            return None
        return (outcome - self.idle) / (self.expert - self.idle)


class Played(Struct, frozen=True):
    """Where its closed wakes have left a trial."""

    wakes_done: int = 0
    days_done: int = 0
    outcome: int | None = None
    perfect: bool | None = None
    text_ids: tuple[str, ...] = ()
    release: str = ""
    """The Daybook that closed the latest."""


class Progress(Played, frozen=True):
    """Only the store changes it. Times are seconds since the epoch."""

    status: Status = "pending"
    cause: str | None = None
    baselines: Baselines | None = None
    cost: Decimal | None = None
    """Of the replies whose cost is known."""
    memory_cost: Decimal | None = None
    """The strategy's part of that."""
    unpriced: int = 0
    """Replies whose cost is not."""
    unanswered: Decimal = Decimal(0)
    """Estimated cost of requests that may have been billed without a reply that says how much."""
    in_flight: Decimal = Decimal(0)
    open_turns: int | None = None
    """How many of a model's latest settled turns stand in the open wake, if it has had any."""
    waiting: str | None = None
    """The provider's trouble, while a request is being retried."""
    progressed_at: float | None = None
    woke_at: float | None = None
    next_wake_at: float | None = None
    confined: bool | None = None
    """Whether a command has always run in the sandbox."""

    @property
    def spent(self) -> Decimal:
        """All that counts against a cost cap."""
        return (self.cost or Decimal(0)) + self.unanswered

    @property
    def whole_cost(self) -> Decimal | None:
        return None if self.unpriced else self.cost

    @property
    def score(self) -> float | None:
        return self.baselines.score(self.outcome) if self.baselines and self.outcome is not None else None

    def has_begun(self, spec: TrialSpec) -> bool:
        return self.wakes_done >= spec.first_wake or self.progressed_at is not None


class Snapshot(Struct, frozen=True):
    """A trial between wakes: the world, the notes unless they are still the starting ones, and the folder."""

    state: bytes
    files: dict[str, str] | None
    folder: dict[str, bytes] = field(default_factory=dict)


class CommandRun(Struct, frozen=True):
    """One start of a command's program, as a row of `command_runs`."""

    day: int
    wake: int
    confined: bool
    exit_code: int | None
    output: str
    cost_usd: Decimal | None
    reserved_usd: Decimal | None
    seconds: float
    ended_at: datetime
    input_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None


class Moves(Struct, frozen=True):
    """The calls of one wake that reached the business."""

    wake: int
    calls: list[tuple[str, str]]


class Commit(NamedTuple):
    """One or more closed wakes, and where they leave the trial."""

    played: Played
    snapshot: Snapshot
    rows: list[bytes]
    moves: list[Moves]
