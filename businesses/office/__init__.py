"""A new clerk's first days in a back office, with no map and a clock running."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from businesses import Business, Check, Knowledge, Person, Preset, is_working_day, read_sections, read_text
from businesses.office import checks, colleagues, day
from businesses.office.apprentice import apprentice
from businesses.office.drive import first_procedure
from businesses.office.expert import EXPLOITS, expert
from businesses.office.jobs import JOBS
from businesses.office.news import house_rule
from businesses.office.papers import layout_of
from businesses.office.state import OPENING, Day, Desk, OfficeSettings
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
        "hard": Preset(lessons=72, reversals=12, recall_delay=1),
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
        return read_text(__name__, "brief.md")

    def manual(self) -> Mapping[str, str]:
        return read_sections(read_text(__name__, "manual.md"))

    def house_rules(self) -> Sequence[str]:
        return [house_rule(layout_of(self))] if self.settings.lessons else []

    def people(self) -> Sequence[Person]:
        return list(layout_of(self).staff.values())

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return colleagues.knowledge(self, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        return colleagues.nothing_agreed(self, person, text, told)

    def begin(self) -> None:
        if is_working_day(self.day):
            day.open_office(self)

    def today(self) -> str:
        return day.morning(self)

    def run(self) -> None:
        if is_working_day(self.day):
            checks.close_office(self)

    def was_done(self, reference: str) -> bool | None:
        return next((bool(task.done_at) for task in self.state.today.tasks if task.id == reference), None)

    def outcome(self) -> int:
        return self.books.profit()

    def checks(self) -> list[Check]:
        return [self.tallies.check(name) for name in checks.CHECKS]

    def audit(self) -> list[str]:
        today = self.state.today
        finished = {task.id: task.done_at for task in today.tasks if task.done_at}
        kept = sum(task.progress for task in today.tasks)
        laws = {
            "more minutes were worked than have passed": today.agent_minutes <= today.clock - OPENING,
            "tasks hold more work than was done": kept <= today.desk_minutes <= today.agent_minutes,
            "a task is in without its desk time, or the reverse": all(
                (task.progress == JOBS[task.job].minutes) == (task.id in finished) for task in today.tasks
            ),
            "a task is in before the one that it needs": all(
                0 < finished.get(t.needs, 0) < t.done_at for t in today.tasks if t.needs and t.done_at
            ),
            "the wages owed differ from the minutes charged": self.books.balance("expenses:")
            == -self.books.balance("liabilities:wages"),
        }
        return [problem for problem, holds in laws.items() if not holds]
