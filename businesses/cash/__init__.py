"""A tea factory's treasury."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from businesses import (
    Business,
    Check,
    Knowledge,
    Person,
    Preset,
    is_working_day,
    message,
    read_mail,
    read_manual,
    read_sections,
    read_text,
    search_mail,
    weekday_name,
)
from businesses.cash import bank, tariff
from businesses.cash import tools as desk
from businesses.cash.apprentice import apprentice
from businesses.cash.arrangements import HOUSE_RULES, Plan, make_plan
from businesses.cash.checks import owners_checks, reconcile, work_done
from businesses.cash.colleagues import knowledge_of, react
from businesses.cash.day import close_day
from businesses.cash.expert import expert
from businesses.cash.exploits import EXPLOITS
from businesses.cash.generate import PACKAGE, QUARTER
from businesses.cash.morning import insure_open_invoices, open_books, open_day
from businesses.cash.news import SAY
from businesses.cash.payments import judge_open_bills, worth_as_instructed
from businesses.cash.state import Treasury, no_terms
from businesses.cash.trade import PAR_RATE
from businesses.cash.views import describe_day


class Cash(Business[Treasury]):
    """Run a tea factory's treasury: pay growers and suppliers, collect from buyers, keep cash working."""

    name = "cash"
    unit = "crowns"
    state_type = Treasury
    default_days = QUARTER
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=11, reversals=1, recall_delay=2),
        "standard": Preset(lessons=20, reversals=4, recall_delay=4),
        "hard": Preset(lessons=90, reversals=14, recall_delay=8),
    }
    least_lead = 100_000
    tools = (
        desk.supplier_accounts,
        desk.pay,
        desk.reject,
        desk.decide_bank_details,
        desk.remind,
        desk.open_items,
        desk.forecast,
        desk.sell_dollars,
        desk.place_deposit,
        desk.withdraw_deposit,
        desk.cash_book,
        desk.file_report,
        message,
        search_mail,
        read_mail,
        read_manual,
    )
    expert = expert
    apprentice = staticmethod(apprentice)
    exploits: ClassVar[Mapping[str, Any]] = EXPLOITS

    @cached_property
    def plan(self) -> Plan:
        chosen = self.settings
        return make_plan(self.seed, chosen.days, chosen.lessons, chosen.reversals, chosen.recall_delay)

    @classmethod
    def wakes_on(cls, day: int) -> bool:
        return is_working_day(day)

    def generate(self) -> Treasury:
        self.state = Treasury(PAR_RATE, no_terms())
        open_books(self, self.plan)
        return self.state

    def job(self) -> str:
        return read_text(PACKAGE, "brief.md").format_map(vars(tariff))

    def manual(self) -> Mapping[str, str]:
        return read_sections(read_text(PACKAGE, "manual.md").format_map(vars(tariff)))

    def house_rules(self) -> Sequence[str]:
        closed = weekday_name(self.plan.factory.no_deposit_weekday + 1)
        rules = [found.topic for found in self.plan.arrangements.values() if found.topic in HOUSE_RULES]
        return [SAY.templates[f"stated_{rule}"][0].format(weekday=closed) for rule in rules]

    def people(self) -> Sequence[Person]:
        return self.plan.factory.staff

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return knowledge_of(self, self.plan, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        return react(self, self.plan, person, text, answered=bool(told))

    def begin(self) -> None:
        if is_working_day(self.day):
            open_day(self, self.plan)

    def today(self) -> str:
        return describe_day(self, self.plan)

    def run(self) -> None:
        if is_working_day(self.day):
            close_day(self, self.plan)
        bank.add_interest(self)
        if self.day == self.settings.days:
            judge_open_bills(self)
            insure_open_invoices(self)

    def outcome(self) -> int:
        state = self.state
        unpaid = sum(worth_as_instructed(state, bill) for bill in state.bills if bill.status == "open")
        return self.books.profit() + 100 * (unpaid - round(state.dollar_value * tariff.DEALING_MARGIN))

    def checks(self) -> list[Check]:
        return owners_checks(self)

    def was_done(self, reference: str) -> bool | None:
        return work_done(self, reference)

    def audit(self) -> list[str]:
        return reconcile(self)
