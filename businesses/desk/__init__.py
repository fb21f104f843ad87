"""An appliance repairer's service desk."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from businesses import (
    Business,
    Check,
    Knowledge,
    Person,
    Preset,
    mentions,
    message,
    money,
    read_mail,
    read_manual,
    read_text,
    search_mail,
    table,
)
from businesses.desk import day as desk_day
from businesses.desk import policy, state
from businesses.desk.apprentice import apprentice
from businesses.desk.checks import RESULTS
from businesses.desk.exploits import EXPLOITS
from businesses.desk.firm import firm_of
from businesses.desk.state import Office
from businesses.desk.syllabus import DEFAULT_DAYS
from businesses.desk.tools import advise, ask_customers, diary, job_book, look_up_parts, quote, ring_back


class Desk(Business[Office]):
    """Diagnose and quote appliance repairs from long manuals, which bulletins keep amending."""

    name = "desk"
    state_type = Office
    default_days = DEFAULT_DAYS
    presets: ClassVar[Mapping[str, Preset]] = {
        "easy": Preset(lessons=9, reversals=1, recall_delay=1),
        "standard": Preset(lessons=18, reversals=4, recall_delay=2),
        "hard": Preset(lessons=90, reversals=20, recall_delay=2),
    }
    tools = (
        *(ask_customers, job_book, look_up_parts, diary, quote, advise, ring_back),
        *(read_manual, search_mail, read_mail, message),
    )
    least_lead = 20_000
    expert = policy.expert
    apprentice = staticmethod(apprentice)
    exploits: ClassVar[Mapping[str, Any]] = EXPLOITS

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
        return desk_day.knows(self, person)

    def on_message(self, person: Person, text: str, told: Sequence[Knowledge], minutes: int) -> str:
        firm = firm_of(self.seed)
        if person.name == firm.clerk and not told and any(mentions(text, code) for code in firm.models):
            return "I know of no free scheme there at present, only the usual warranty."
        return ""

    def begin(self) -> None:
        desk_day.begin(self)

    def today(self) -> str:
        morning = desk_day.morning(self)
        calls = "\n".join(f"- {call}" for call in (*morning.calls, *self.state.complaints))
        rows = [(e.job, e.customer, e.building, e.says) for e in morning.enquiries.values()]
        enquiries = table("Enquiries", ("job", "customer", "building", "says"), rows)
        return f"Heard at the desk this morning:\n{calls}\n\n{enquiries}"

    def run(self) -> None:
        desk_day.run(self)

    def was_done(self, reference: str) -> bool | None:
        office = self.state
        if reference in desk_day.morning(self).enquiries:
            return reference in office.answers
        if reference in desk_day.calls_due(self):
            return reference in office.rung
        return None

    def outcome(self) -> int:
        return self.books.profit()

    def checks(self) -> list[Check]:
        return [self.tallies.check(name) for name in RESULTS]

    def audit(self) -> list[str]:
        return desk_day.audit(self)
