"""What a trial is, and how far it has got."""

from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct, field

VERSION = "0.1.0"

AgentKind = Literal["scripted", "model", "python", "command", "outside"]
Status = Literal["pending", "running", "paused", "finished", "failed"]


class AgentSpec(Struct, frozen=True):
    kind: AgentKind
    name: str
    label: str
    options: dict[str, Any] = field(default_factory=dict)


class MemorySpec(Struct, frozen=True):
    """`notes` holds the files that the trial starts with."""

    name: str
    label: str
    options: dict[str, Any] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)


class Limits(Struct, frozen=True):
    """On one wake."""

    max_turns: int
    max_wake_tokens: int | None = None
    max_wake_seconds: float | None = None


class TrialSpec(Struct, frozen=True):
    """`business` is how to find the business, and `business_name` what it calls itself."""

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


class Baselines(Struct, frozen=True):
    """The two ends of the score's scale. `expert` is None for a business that has none."""

    idle: int
    expert: int | None
    least_lead: int

    def score(self, outcome: int) -> float | None:
        if self.expert is None or self.expert - self.idle < max(self.least_lead, 1):
            return None
        return (outcome - self.idle) / (self.expert - self.idle)


class Progress(Struct):
    """Times are seconds since the epoch."""

    status: Status = "pending"
    cause: str | None = None
    wakes_done: int = 0
    days_done: int = 0
    outcome: int | None = None
    perfect: bool | None = None
    baselines: Baselines | None = None
    cost: Decimal | None = None
    unanswered: Decimal = Decimal(0)
    """Estimated cost of requests that may have been billed without a reply that says how much."""
    in_flight: Decimal = Decimal(0)
    waiting: str | None = None
    """The provider's trouble, while a request is being retried."""
    progressed_at: float | None = None
    woke_at: float | None = None
    next_wake_at: float | None = None
    text_ids: tuple[str, ...] = ()

    @property
    def spent(self) -> Decimal:
        """All that counts against a cost cap."""
        return (self.cost or Decimal(0)) + self.unanswered


class Snapshot(Struct, frozen=True):
    """A trial between wakes: the saved world, and the notes unless they are still the starting ones."""

    state: bytes
    files: dict[str, str] | None


class Moves(Struct, frozen=True):
    """The calls of one wake that reached the business, and the hash of the state that they led to."""

    wake: int
    calls: list[tuple[str, str]]
    state_hash: str
