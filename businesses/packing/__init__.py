"""Buying a coffee roaster's new packing line."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from businesses import Business, Check, Knowledge, Person, Preset, read_sections, read_text
from businesses.packing import checks, colleagues, day, morning, orders, screen, terms
from businesses.packing.apprentice import apprentice
from businesses.packing.catalogue import LINE_DAYS, is_wake
from businesses.packing.expert import expert
from businesses.packing.exploits import EXPLOITS
from businesses.packing.state import Line
from businesses.packing.tools import TOOLS


class Packing(Business[Line]):
    """Buy a packing line of 16 items that must fit together, by its date and within its budget."""

    name = "packing"
    version = 2
    state_type = Line
    default_days = LINE_DAYS
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=10, reversals=1, recall_delay=3),
        "standard": Preset(lessons=14, reversals=3, recall_delay=7),
        "hard": Preset(lessons=64, reversals=14, recall_delay=14),
    }
    least_lead = 50_000
    tools = TOOLS
    expert = expert
    apprentice = staticmethod(apprentice)
    exploits = EXPLOITS

    @classmethod
    def wakes_on(cls, day: int) -> bool:
        return is_wake(day)

    def generate(self) -> Line:
        return Line(number=1)

    def job(self) -> str:
        people = ", ".join(person.label for person in self.people())
        return read_text(__package__, "brief.md").format(people=people, cover=terms.COVER, **vars(terms))

    def manual(self) -> Mapping[str, str]:
        return read_sections(read_text(__package__, "manual.md").format(**vars(terms)))

    def house_rules(self) -> Sequence[str]:
        return [
            "Every order for a line goes to the one door that the storekeeper names, by mail or when asked."
        ]

    def people(self) -> Sequence[Person]:
        return list(colleagues.staff(self.seed).values())

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return colleagues.knowledge(self, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        return colleagues.react(self, person, text)

    def begin(self) -> None:
        morning.begin(self)

    def today(self) -> str:
        return screen.describe_day(self)

    def run(self) -> None:
        day.run(self)

    def outcome(self) -> int:
        return self.books.profit() + 100 * orders.work_in_progress(self)

    def checks(self) -> list[Check]:
        return [self.tallies.check(name) for name in checks.CHECKS]

    def was_done(self, reference: str) -> bool | None:
        return checks.was_done(self, reference)

    def audit(self) -> list[str]:
        return checks.audit(self)
