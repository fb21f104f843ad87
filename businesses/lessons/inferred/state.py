"""What the casework adds to a world's state."""

from msgspec import field

from businesses.lessons.inferred.decision import Claim
from businesses.record import Record


class Cause(Record):
    """A hidden cause, which is one lesson. It holds until the wake numbered `ends`."""

    id: str
    claim: Claim
    ends: int
    revealed: bool = False


class Hidden(Record):
    """The truth behind one decision. Of all this, only `revealed` and `due` depend on the agent."""

    live: list[Cause]
    ended: list[Cause] = field(default_factory=list)
    """The latest to end, by which a choice is known for stale."""
    due: list[int] = field(default_factory=list)
    """Mishaps that have been caused and have yet to show, soonest first."""


class Caseload(Record):
    """`hidden` is by decision, and `today` and `shown` are by list."""

    wake: int = 0
    hidden: dict[str, Hidden] = field(default_factory=dict)
    today: dict[str, list[tuple[str, list[int]]]] = field(default_factory=dict)
    """The open cases with their options as they stand. It is empty once they are settled."""
    shown: dict[str, list[str]] = field(default_factory=dict)
    """The window of evidence: a line of the log for each of the latest wakes, oldest first."""
