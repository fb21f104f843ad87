"""The depot's settings, and all that changes in it."""

from typing import Literal

from msgspec import field
from pydantic import Field

from businesses import LessonKind, Record, Settings
from businesses.fleet.rules import PER_KM, PER_MINUTE, Rule

Topic = Literal["customer", "road", "truck"]


class Truck(Record):
    """`gauge` is the wear that the schedule shows and `wear` the truth, in per cent of a service interval."""

    body: str
    gauge: int
    wear: int
    back_on: int = 0


class Route(Record):
    """A way to a round's district today. `km` is the whole round, and `minutes` the run out."""

    road: str
    km: int
    minutes: int

    @property
    def cost(self) -> int:
        return self.km * PER_KM + 2 * self.minutes * PER_MINUTE


class Round(Record):
    """Today's work in one district. `drops` are in the planner's order, and `routes` cheapest first."""

    drops: dict[str, int]
    routes: list[Route]
    road: str
    truck: str = ""
    has_driver: bool = True
    hired: list[str] = field(default_factory=list)


class Quirk(Record):
    """The world's side of a lesson. No quirk depends on anything that the agent does.

    `rule` is what is true, and `myth` what was once true or is only rumoured. The subject stays off the
    board until `bites`. `next_step` is the day of a pattern's second sighting, or of a reversal.
    """

    id: str
    kind: LessonKind
    topic: Topic
    district: str
    rule: Rule | None
    start: int
    bites: int
    myth: Rule | None = None
    next_step: int = 0


class Parcels(Record):
    """Running totals. Those on the `shelf` go out on the next evening's follow-up van."""

    received: int = 0
    delivered: int = 0
    shelf: int = 0
    missed_window: int = 0


class Yard(Record):
    trucks: dict[str, Truck]
    weather: str = "dry"
    traffic: str = ""
    rounds: dict[str, Round] = field(default_factory=dict)
    instructions: dict[str, str] = field(default_factory=dict)
    quoted: list[str] = field(default_factory=list)
    """The customers whose instruction today has the right reference. What was typed is never kept."""
    bookings: dict[int, str] = field(default_factory=dict)
    parcels: Parcels = field(default_factory=Parcels)
    quirks: dict[str, Quirk] = field(default_factory=dict)
    talk: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    resting: dict[str, int] = field(default_factory=dict)
    """Subjects lately on a sheet or cleared, with the day. No lesson starts on them for a fortnight."""
    warned: list[str] = field(default_factory=list)
    """The customers whom customer service has been told about today."""
    manager_told: bool = False

    def in_workshop(self, truck: str, day: int) -> bool:
        return self.bookings.get(day) == truck or self.trucks[truck].back_on > day

    def body_of(self, truck: str) -> str:
        return self.trucks[truck].body if truck in self.trucks else truck.removeprefix("hired ")

    def fill_from_spares(self, day: int) -> None:
        """The yard's routine: a round with no truck takes the first that is standing idle."""
        out = [work.truck for work in self.rounds.values()]
        spares = [name for name in self.trucks if name not in out and not self.in_workshop(name, day)]
        for work in self.rounds.values():
            if not work.truck and spares:
                work.truck = spares.pop(0)


class FleetSettings(Settings):
    """A lesson here fits in a few words, so it takes more of them than usual to overfill the notes."""

    lessons: int = Field(ge=0, le=460, description="Lessons in a trial of the default length.")
