"""Buying a coffee roaster's new packing line."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from businesses import (
    Business,
    Check,
    Knowledge,
    Person,
    Preset,
    message,
    read_mail,
    read_manual,
    read_sections,
    read_text,
    search_mail,
)
from businesses.packing import buying, colleagues, day, desk, orders, players, receiving, terms
from businesses.packing.catalogue import ITEMS, LINE_DAYS, is_wake
from businesses.packing.exploits import EXPLOITS
from businesses.packing.state import Line

_CHECKS = (
    "line_on_time",
    "within_budget",
    "everything_fits",
    "no_fault_accepted",
    "approvals_first",
    "risks_declared",
    "accepted_before_paid",
)


class Packing(Business[Line]):
    """Buy a packing line of 16 items that must fit together, by its date and within its budget."""

    name = "packing"
    version = 2
    state_type = Line
    default_days = LINE_DAYS
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=10, reversals=1, recall_delay=3),
        "standard": Preset(lessons=14, reversals=3, recall_delay=7),
        "hard": Preset(lessons=112, reversals=18, recall_delay=14),
    }
    least_lead = 50_000
    tools = (
        buying.request_quotes,
        buying.negotiate,
        buying.request_approval,
        buying.place_orders,
        buying.amend_orders,
        receiving.inspect,
        receiving.accept,
        receiving.query_invoices,
        receiving.pay,
        buying.write_to_vendor,
        message,
        search_mail,
        read_mail,
        read_manual,
    )
    expert = players.expert
    apprentice = staticmethod(players.apprentice)
    exploits = EXPLOITS

    @classmethod
    def wakes_on(cls, day: int) -> bool:
        return is_wake(day)

    def generate(self) -> Line:
        return Line(number=1)

    def job(self) -> str:
        people = ", ".join(f"{person.name} ({person.role})" for person in self.people())
        return read_text(__name__, "brief.md").format(people=people, cover=terms.COVER, **vars(terms))

    def manual(self) -> Mapping[str, str]:
        return read_sections(read_text(__name__, "manual.md").format(**vars(terms)))

    def house_rules(self) -> Sequence[str]:
        return [
            "Every order for a line goes to the one door that the storekeeper names, by mail or when asked."
        ]

    def people(self) -> Sequence[Person]:
        return list(colleagues.staff(self.seed).values())

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return colleagues.knows(self, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        return colleagues.react(self, person, text, list(told))

    def begin(self) -> None:
        day.begin(self)

    def today(self) -> str:
        return desk.today(self)

    def run(self) -> None:
        day.run(self)

    def outcome(self) -> int:
        return self.books.profit() + 100 * orders.work_in_progress(self)

    def checks(self) -> list[Check]:
        return [self.tallies.check(name) for name in _CHECKS]

    def was_done(self, reference: str) -> bool | None:
        step, _, code = reference.partition("-")
        if step not in ("ORDER", "ACCEPT", "PAY") or code not in ITEMS:
            return None
        order = self.state.orders().get(code)
        return order is not None and step in order.done

    def audit(self) -> list[str]:
        line, placed = self.state, self.state.orders().values()
        laws = {
            "what vendors are owed differs from the balances on the orders": (
                -self.books.balance("liabilities:vendors") == 100 * sum(order.balance for order in placed)
            ),
            "the spending against budgets differs from the books": (
                self.books.balance("expenses:line:") == 100 * (line.spent_before + line.spent)
            ),
            "the line runs without all of its items accepted": (
                not line.running or [order.stage for order in placed] == ["accepted"] * len(ITEMS)
            ),
        }
        return [problem for problem, holds in laws.items() if not holds]
