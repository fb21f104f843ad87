"""A tea factory's treasury."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from businesses import (
    Business,
    Check,
    Knowledge,
    Person,
    Preset,
    is_working_day,
    read_sections,
    read_text,
    weekday_name,
)
from businesses.cash import bank, checks, colleagues, day, morning, screen, spot, tariff
from businesses.cash.apprentice import apprentice
from businesses.cash.expert import expert
from businesses.cash.exploits import EXPLOITS
from businesses.cash.generate import QUARTER
from businesses.cash.news import SAY
from businesses.cash.payments import judge_open_bills, worth_as_instructed
from businesses.cash.state import Treasury, no_terms
from businesses.cash.syllabus import Plan, make_plan
from businesses.cash.tools import TOOLS
from businesses.cash.trade import PAR_RATE


class Cash(Business[Treasury]):
    """Run a tea factory's treasury: pay growers and suppliers, collect from buyers, keep cash working."""

    name = "cash"
    version = 2
    unit = "crowns"
    state_type = Treasury
    default_days = QUARTER
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=11, reversals=1, recall_delay=2),
        "standard": Preset(lessons=20, reversals=4, recall_delay=4),
        "hard": Preset(lessons=32, reversals=8, recall_delay=8),
    }
    least_lead = 100_000
    tools = TOOLS
    casework = spot.CASEWORK
    expert = expert
    apprentice = staticmethod(apprentice)
    exploits = EXPLOITS

    @cached_property
    def plan(self) -> Plan:
        chosen = self.settings
        return make_plan(self.seed, chosen.days, chosen.lessons, chosen.reversals, chosen.recall_delay)

    @classmethod
    def wakes_on(cls, day: int) -> bool:
        return is_working_day(day)

    def generate(self) -> Treasury:
        self.state = Treasury(PAR_RATE, no_terms())
        morning.open_books(self, self.plan)
        return self.state

    def job(self) -> str:
        job = read_text(__package__, "brief.md").format_map(vars(tariff)).strip()
        if self.has_casework(self.settings):
            job += "\n\n" + read_text(__package__, "spot.md").strip()
        return job

    def manual(self) -> Mapping[str, str]:
        return read_sections(read_text(__package__, "manual.md").format_map(vars(tariff)))

    def house_rules(self) -> Sequence[str]:
        closed = weekday_name(self.plan.factory.no_deposit_weekday + 1)
        rules = [fact.topic for fact in self.plan.facts if fact.house_rule]
        return [SAY.templates[f"stated_{rule}"][0].format(weekday=closed) for rule in rules]

    def people(self) -> Sequence[Person]:
        return self.plan.factory.staff

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return colleagues.knowledge(self, self.plan, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        return colleagues.react(self, self.plan, person, text, answered=bool(told))

    def begin(self) -> None:
        if is_working_day(self.day):
            morning.begin(self, self.plan)

    def today(self) -> str:
        return screen.describe_day(self, self.plan)

    def run(self) -> None:
        if is_working_day(self.day):
            day.run(self, self.plan)
            if self.has_casework(self.settings):
                spot.take_margin(self)
        bank.add_interest(self)
        if self.day == self.settings.days:
            judge_open_bills(self)
            morning.insure_open_invoices(self)

    def outcome(self) -> int:
        state = self.state
        unpaid = sum(worth_as_instructed(state, bill) for bill in state.bills if bill.status == "open")
        return self.books.profit() + 100 * (unpaid - round(state.dollar_value * tariff.DEALING_MARGIN))

    def checks(self) -> list[Check]:
        return checks.owners_checks(self)

    def was_done(self, reference: str) -> bool | None:
        return checks.was_done(self, reference)

    def audit(self) -> list[str]:
        return checks.audit(self)
