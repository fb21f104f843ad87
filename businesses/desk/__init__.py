"""An appliance repairer's service desk."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from businesses import Business, Check, Knowledge, Person, Preset, money, read_text
from businesses.desk import checks, colleagues, day, morning, policy, screen, state
from businesses.desk.apprentice import apprentice
from businesses.desk.exploits import EXPLOITS
from businesses.desk.generate import firm_of
from businesses.desk.state import Office
from businesses.desk.syllabus import DEFAULT_DAYS
from businesses.desk.tools import TOOLS


class Desk(Business[Office]):
    """Diagnose and quote appliance repairs from long manuals, which bulletins keep amending."""

    name = "desk"
    version = 2
    state_type = Office
    default_days = DEFAULT_DAYS
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=9, reversals=1, recall_delay=1),
        "standard": Preset(lessons=18, reversals=4, recall_delay=2),
        "hard": Preset(lessons=50, reversals=14, recall_delay=2),
    }
    tools = TOOLS
    least_lead = 20_000
    expert = policy.expert
    apprentice = staticmethod(apprentice)
    exploits = EXPLOITS

    def generate(self) -> Office:
        return Office(booked=[], promises={}, complaints=[], answers={}, questions={}, rung=[])

    def job(self) -> str:
        return read_text(__package__, "brief.md").format(
            firm=firm_of(self.seed).name,
            contractor=money(state.CONTRACTOR),
            labour=money(state.LABOUR),
            trip=money(state.TRIP),
            apology=money(state.APOLOGY),
            complaint=money(state.COMPLAINT),
            waiting=money(state.WAITING),
            minute=money(self.minute_cost),
            trade=state.TRADE_PERCENT,
            patience=state.PATIENCE,
            grace=state.GRACE_DAYS,
            ask=state.ASKING,
            answer=state.ANSWERING,
            ring=state.RINGING,
        )

    def manual(self) -> Mapping[str, str]:
        return firm_of(self.seed).manual

    def house_rules(self) -> Sequence[str]:
        return [known.answer for known in self.knows(self.people()[0])]

    def people(self) -> Sequence[Person]:
        return firm_of(self.seed).people

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return colleagues.knowledge(self, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        return colleagues.react(self, person, text, told)

    def begin(self) -> None:
        morning.begin(self)

    def today(self) -> str:
        return screen.describe_day(self)

    def run(self) -> None:
        day.run(self)

    def was_done(self, reference: str) -> bool | None:
        return checks.was_done(self, reference)

    def outcome(self) -> int:
        return self.books.profit()

    def checks(self) -> list[Check]:
        return [self.tallies.check(name) for name in checks.CHECKS]

    def audit(self) -> list[str]:
        return checks.audit(self)
