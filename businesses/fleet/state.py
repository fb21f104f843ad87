"""All that changes in the depot."""

from typing import Literal

from msgspec import field

from businesses import Fact, Record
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


class RuleFact(Fact[Rule], kw_only=True):
    """A fact about a customer, road or truck, which stays off the board until it `bites`.

    When it ends, it may have `moved` to other occasions. None depends on anything that the agent does.
    """

    moved: Rule | None = None

    def rule(self, day: int) -> Rule | None:
        """What is true."""
        return self.value if self.holds(day) else self.moved

    def myth(self, day: int) -> Rule | None:
        """What was once true, or is only rumoured."""
        return None if self.holds(day) else self.value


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
    bookings: dict[int, str] = field(default_factory=dict)
    parcels: Parcels = field(default_factory=Parcels)
    facts: dict[str, RuleFact] = field(default_factory=dict)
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
