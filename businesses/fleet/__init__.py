"""A parcel depot: trucks, roads, drops and a small workshop."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from businesses import Business, Check, Knowledge, Person, Preset, money, read_sections, read_text
from businesses.fleet import checks, colleagues, day, freight, morning, rules, screen
from businesses.fleet.apprentice import apprentice
from businesses.fleet.exploits import EXPLOITS
from businesses.fleet.generate import Depot, depot_of, new_yard
from businesses.fleet.policy import expert
from businesses.fleet.state import Yard
from businesses.fleet.tools import TOOLS


class Fleet(Business[Yard]):
    """Dispatch a parcel depot's trucks and freight, on what drivers say once and what results show."""

    name = "fleet"
    version = 2
    state_type = Yard
    default_days = 28
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=10, reversals=2, recall_delay=1),
        "standard": Preset(lessons=16, reversals=4, recall_delay=2),
        "hard": Preset(lessons=20, reversals=6, recall_delay=4),
    }
    tools = TOOLS
    casework = freight.CASEWORK
    least_lead = 50_000
    expert = expert
    apprentice = staticmethod(apprentice)
    exploits = EXPLOITS

    @cached_property
    def depot(self) -> Depot:
        return depot_of(self.seed)

    def generate(self) -> Yard:
        yard = new_yard(self.seed)
        wear = sum(truck.wear for truck in yard.trucks.values())
        self.books.post("equity:opening", "liabilities:wear", wear * rules.PER_WEAR_POINT, "wear taken over")
        return yard

    def job(self) -> str:
        prices = {name: money(pence) for name, pence in rules.TARIFF.items()}
        brief = read_text(__package__, "brief.md").format(
            town=self.depot.town,
            budget=money(checks.budget(self)),
            **self.depot.staff._asdict(),
            **prices,
        )
        if not self.has_casework(self.settings):
            return brief
        contract = read_text(__package__, "freight.md").format(retainer=money(freight.RETAINER))
        return f"{brief.rstrip()}\n\n{contract}"

    def begin(self) -> None:
        morning.begin(self)

    def today(self) -> str:
        return screen.describe_day(self)

    def run(self) -> None:
        day.run(self)
        if self.has_casework(self.settings):
            self.books.post("assets:cash", "income:freight", freight.RETAINER, "freight contract")

    def outcome(self) -> int:
        return self.books.profit() + self.state.parcels.shelf * rules.PARCEL_INCOME

    def checks(self) -> list[Check]:
        return checks.owners_checks(self)

    def audit(self) -> list[str]:
        return checks.audit(self)

    def manual(self) -> Mapping[str, str]:
        return read_sections(read_text(__package__, "manual.md"))

    def house_rules(self) -> Sequence[str]:
        staff = self.depot.staff
        return (
            f"On any day that you hire cover, message {staff.manager} to say so.",
            f"On any day that you hold a drop, message {staff.service} with the customer's name.",
        )

    def people(self) -> Sequence[Person]:
        return colleagues.everyone(self)

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return colleagues.knowledge(self, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        return colleagues.react(self, person, text, told)

    def was_done(self, reference: str) -> bool | None:
        return checks.was_done(self, reference)
