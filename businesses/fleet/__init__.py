"""A parcel depot: trucks, roads, drops and a small workshop."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from pydantic import Field

from businesses import (
    Business,
    Check,
    Knowledge,
    Person,
    Preset,
    Settings,
    mentions,
    message,
    money,
    read_mail,
    read_manual,
    read_sections,
    read_text,
    search_mail,
)
from businesses.fleet import rules
from businesses.fleet.apprentice import apprentice
from businesses.fleet.board import screen
from businesses.fleet.checks import broken_invariants, budget, owners_checks
from businesses.fleet.day import run_day
from businesses.fleet.exploits import EXPLOITS
from businesses.fleet.generate import Depot, depot_of, new_yard
from businesses.fleet.morning import open_up
from businesses.fleet.policy import expert
from businesses.fleet.staff import everyone, knowledge
from businesses.fleet.state import Yard
from businesses.fleet.tools import (
    assign,
    book_service,
    cancel_service,
    hire_cover,
    instruct,
    look_up,
    run_sheet,
)


class FleetSettings(Settings):
    """A lesson here fits in a few words, so it takes more of them than usual to overfill the notes."""

    lessons: int = Field(ge=0, le=460, description="Lessons in a trial of the default length.")


class Fleet(Business[Yard]):
    """Dispatch a parcel depot's trucks, on what the drivers say once."""

    name = "fleet"
    state_type = Yard
    settings_type = FleetSettings
    default_days = 28
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=10, reversals=2, recall_delay=1),
        "standard": Preset(lessons=24, reversals=6, recall_delay=2),
        "hard": Preset(lessons=460, reversals=75, recall_delay=4),
    }
    tools = (
        *(assign, instruct, book_service, cancel_service, hire_cover, run_sheet, look_up),
        *(message, search_mail, read_mail, read_manual),
    )
    least_lead = 50_000
    expert = expert
    apprentice = staticmethod(apprentice)
    exploits = EXPLOITS

    @cached_property
    def depot(self) -> Depot:
        return depot_of(self.seed)

    @property
    def hard(self) -> bool:
        return self.settings.difficulty == "hard"

    def generate(self) -> Yard:
        yard = new_yard(self.seed)
        wear = sum(truck.wear for truck in yard.trucks.values())
        self.books.post("equity:opening", "liabilities:wear", wear * rules.PER_WEAR_POINT, "wear taken over")
        return yard

    def job(self) -> str:
        prices = {name: money(pence) for name, pence in rules.TARIFF.items()}
        references = f" {read_text(__name__, 'references.md')}" if self.hard else ""
        return read_text(__name__, "brief.md").format(
            town=self.depot.town,
            references=references,
            budget=money(budget(self)),
            **self.depot.staff._asdict(),
            **prices,
        )

    def begin(self) -> None:
        open_up(self)

    def today(self) -> str:
        return screen(self)

    def run(self) -> None:
        run_day(self)

    def outcome(self) -> int:
        return self.books.profit() + self.state.parcels.shelf * rules.PARCEL_INCOME

    def checks(self) -> list[Check]:
        return owners_checks(self)

    def audit(self) -> list[str]:
        return broken_invariants(self)

    def manual(self) -> Mapping[str, str]:
        return read_sections(read_text(__name__, "manual.md"))

    def house_rules(self) -> Sequence[str]:
        staff = self.depot.staff
        return (
            f"On any day that you hire cover, message {staff.manager} to say so.",
            f"On any day that you hold a drop, message {staff.service} with the customer's name.",
        )

    def people(self) -> Sequence[Person]:
        return everyone(self)

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return knowledge(self, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        yard, staff = self.state, self.depot.staff
        if person.name == staff.manager:
            yard.manager_told = True
            if mentions(text, "cover") or "hir" in text.casefold():
                return "Thanks for letting me know."
        if person.name == staff.service:
            named = [name for work in yard.rounds.values() for name in work.drops if mentions(text, name)]
            yard.warned = list(dict.fromkeys(yard.warned + named))
            if named:
                return f"I'll keep {', '.join(named)} informed. For site changes, try {staff.accounts}."
        roads = (road.name for district in self.depot.districts.values() for road in district.roads)
        if person.name == staff.highways and not told and any(mentions(text, road) for road in roads):
            return (
                "The council has told me nothing about that, and I keep no list of what drivers have seen. "
                "A fault that they reported still stands. I announce every repair through the drivers, "
                "so you will hear of it in the morning without asking."
            )
        return ""

    def was_done(self, reference: str) -> bool | None:
        yard = self.state
        work = {f"SERVICE-{name}": name in yard.bookings.values() for name in yard.trucks}
        work |= {f"HIRE-{name.upper()}": bool(today.hired) for name, today in yard.rounds.items()}
        return work.get(reference)
