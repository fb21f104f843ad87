"""A made-up hospital ward, one wake a shift, in which the notes are the handover."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from businesses import Business, Check, Knowledge, Person, Preset, read_text
from businesses.ward import census, checks, colleagues, news, screen, syllabus, worksheet
from businesses.ward.apprentice import apprentice
from businesses.ward.day import POUNDS, ROUTINE_NOTICE, Shift
from businesses.ward.expert import expert
from businesses.ward.exploits import EXPLOITS
from businesses.ward.generate import ROLES, SAY, SHIFT_RULES, hospital
from businesses.ward.state import SHIFTS, State
from businesses.ward.tools import TOOLS


class Ward(Business[State]):
    """Coordinate a hospital ward's beds, cover, transfers, calls and timed tasks, shift by shift."""

    name = "ward"
    version = 2
    state_type = State
    default_days = 3
    shifts = len(SHIFTS)
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=9, reversals=1, recall_delay=0),
        "standard": Preset(lessons=20, reversals=4, recall_delay=0),
        "hard": Preset(lessons=28, reversals=8, recall_delay=1),
    }
    tools = TOOLS
    least_lead = 100_000
    minute_cost = 100
    expert = expert
    apprentice = staticmethod(apprentice)
    exploits = EXPLOITS

    def generate(self) -> State:
        return census.opening_ward(self)

    def job(self) -> str:
        names = hospital(self.seed).names
        job = read_text(__package__, "brief.md").format(
            ward=names["wards"][0],
            hospital=f"{names['hospitals'][0]} General",
            routine_notice=ROUTINE_NOTICE,
            **POUNDS,
        )
        if self.settings.manual == "indexed":
            job += f'\n\nread_manual(["{SHIFT_RULES}"]) gives all the rules for the six jobs in one call.'
        return f"{job}\n\nYour colleagues: {', '.join(person.label for person in self.people())}."

    def manual(self) -> Mapping[str, str]:
        return hospital(self.seed).manual

    def house_rules(self) -> Sequence[str]:
        customs = hospital(self.seed).customs
        return [
            SAY.templates[topic][0].format(value=customs[topic]) for topic in syllabus.customs(self.settings)
        ]

    def people(self) -> Sequence[Person]:
        # Time enough for every real question of a week, but not for asking at every shift.
        knowers, minutes = hospital(self.seed).knowers, 30 + 3 * self.settings.lessons // 2
        return [Person(knowers[topic], role, helps, minutes) for topic, (role, helps) in ROLES.items()]

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return colleagues.knowledge(self, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        return colleagues.react(self, person, text)

    def begin(self) -> None:
        census.turn_over(self)
        news.hand_over(self)
        worksheet.draw_sheet(self)

    def today(self) -> str:
        return screen.describe_day(self)

    def run(self) -> None:
        Shift(self).run()

    def was_done(self, reference: str) -> bool | None:
        return checks.was_done(self, reference)

    def outcome(self) -> int:
        return self.books.profit()

    def checks(self) -> list[Check]:
        return [self.tallies.check(name) for name in checks.CHECKS]

    def audit(self) -> list[str]:
        return checks.audit(self)
