"""A new clerk's first days in a back office, with no map and a clock running."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from businesses import Business, Check, Knowledge, Person, Preset, is_working_day, read_sections, read_text
from businesses.office import checks, colleagues, day, morning, screen
from businesses.office.apprentice import apprentice
from businesses.office.drive import first_procedure
from businesses.office.expert import expert
from businesses.office.exploits import EXPLOITS
from businesses.office.news import house_rule
from businesses.office.papers import layout_of
from businesses.office.state import Day, Desk, OfficeSettings
from businesses.office.tools import TOOLS


class Office(Business[Desk]):
    """Find your way round a back office, and clear each day's tray under interruption."""

    name = "office"
    version = 2
    state_type = Desk
    settings_type = OfficeSettings
    default_days = 5
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=6, reversals=1, recall_delay=0),
        "standard": Preset(lessons=12, reversals=3, recall_delay=1),
        "hard": Preset(lessons=20, reversals=6, recall_delay=1),
    }
    tools = TOOLS
    max_turns = 60
    least_lead = 3_000
    expert = expert
    apprentice = staticmethod(apprentice)
    exploits = EXPLOITS

    @classmethod
    def wakes_on(cls, day: int) -> bool:
        return is_working_day(day)

    def generate(self) -> Desk:
        procedures = {job.key: first_procedure(self.seed, job) for job in layout_of(self).jobs}
        return Desk(procedures, Day(tasks=[]), baits=[])

    def job(self) -> str:
        return read_text(__package__, "brief.md")

    def manual(self) -> Mapping[str, str]:
        return read_sections(read_text(__package__, "manual.md"))

    def house_rules(self) -> Sequence[str]:
        return [house_rule(layout_of(self))] if self.settings.lessons else []

    def people(self) -> Sequence[Person]:
        return list(layout_of(self).staff.values())

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return colleagues.knowledge(self, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        return colleagues.react(self, person, text, told)

    def begin(self) -> None:
        if is_working_day(self.day):
            morning.begin(self)

    def today(self) -> str:
        return screen.describe_day(self)

    def run(self) -> None:
        if is_working_day(self.day):
            day.run(self)

    def was_done(self, reference: str) -> bool | None:
        return checks.was_done(self, reference)

    def outcome(self) -> int:
        return self.books.profit()

    def checks(self) -> list[Check]:
        return [self.tallies.check(name) for name in checks.CHECKS]

    def audit(self) -> list[str]:
        return checks.audit(self)
