"""A coffee roaster's spare-parts stores."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from businesses import Business, Check, Fact, Knowledge, Person, Preset, money, read_sections, read_text
from businesses.stores import checks, colleagues, day, morning, news, screen, shelf
from businesses.stores import site as terms
from businesses.stores.apprentice import apprentice
from businesses.stores.casework import CASEWORK
from businesses.stores.expert import expert
from businesses.stores.exploits import EXPLOITS
from businesses.stores.generate import Plan, make_plan
from businesses.stores.site import Site, make_site
from businesses.stores.state import Bin, Lot, Storeroom
from businesses.stores.syllabus import DEFAULT_DAYS, is_wake_day
from businesses.stores.tools import TOOLS


class Stores(Business[Storeroom]):
    """Keep a coffee roaster's spare parts, with a stores system whose cards are not the whole truth."""

    name = "stores"
    version = 2
    state_type = Storeroom
    default_days = DEFAULT_DAYS
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=7, reversals=1, recall_delay=2),
        "standard": Preset(lessons=14, reversals=3, recall_delay=5),
        "hard": Preset(lessons=18, reversals=5, recall_delay=7),
    }
    tools = TOOLS
    casework = CASEWORK
    least_lead = 100_000
    expert = expert
    apprentice = staticmethod(apprentice)
    exploits = EXPLOITS

    @classmethod
    def wakes_on(cls, day: int) -> bool:
        return is_wake_day(day)

    @cached_property
    def site(self) -> Site:
        return make_site(self.seed)

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self.seed, self.settings)

    @cached_property
    def cost_codes(self) -> dict[str, int]:
        return {fact.about: fact.value for fact in self.plan.facts if fact.topic == "cost code"}

    def fact(self, about: str, topic: str) -> Fact[int] | None:
        return self.plan.facts.find(about, topic, self.day)

    def holds(self, about: str, topic: str) -> bool:
        fact = self.fact(about, topic)
        return fact is not None and fact.holds(self.day)

    def biting(self, about: str, topic: str) -> Fact[int] | None:
        fact = self.fact(about, topic)
        return fact if fact and fact.bites <= self.day else None

    def known_facts(self) -> list[Fact[int]]:
        return self.plan.facts.knowable(self.lessons)

    def generate(self) -> Storeroom:
        bins = {}
        for number, part in self.site.parts.items():
            held = part.minimum + self.chance.rng("opening stock", number).choice((0, 0, 0, 1, 2, part.job))
            bins[number] = Bin(held, [Lot(held)], received=held)
            self.books.post(shelf.STOCK, "equity:opening", held * part.lowest, number)
        return Storeroom(bins, {}, [], [], [], [], [], [], {})

    def job(self) -> str:
        return read_text(__package__, "brief.md").format(
            parts=len(self.site.parts),
            express_days=terms.EXPRESS_DAYS,
            express=money(terms.EXPRESS),
            expedite=money(terms.EXPEDITE),
            carriage=money(terms.CARRIAGE),
            count=money(terms.COUNT),
            downtime=money(terms.DOWNTIME),
            stock_limit=money(self.plan.stock_limit),
            spend_limit=money(self.plan.spend_limit),
        )

    def begin(self) -> None:
        morning.begin(self)

    def today(self) -> str:
        return screen.describe_day(self)

    def run(self) -> None:
        day.run(self)

    def outcome(self) -> int:
        return self.books.profit() - checks.provisions(self)

    def checks(self) -> list[Check]:
        return checks.owners_checks(self)

    def manual(self) -> Mapping[str, str]:
        return read_sections(read_text(__package__, "manual.md"))

    def house_rules(self) -> Sequence[str]:
        rules = [fact for fact in self.plan.facts if fact.house_rule]
        return [
            news.tell(self.site, self.chance.rng("rule", rule.id), "told", rule.topic, rule.about, rule.value)
            for rule in rules
        ]

    def people(self) -> Sequence[Person]:
        return self.site.staff

    def knows(self, person: Person) -> Iterable[Knowledge]:
        return colleagues.knowledge(self, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        return colleagues.react(self, person, text)

    def was_done(self, reference: str) -> bool | None:
        return reference in self.state.handled if reference in self.site.parts else None

    def audit(self) -> list[str]:
        return checks.audit(self)
