"""The desk's policy as a calculation. The world judges by it, and the players quote by it."""

from collections.abc import Mapping
from functools import lru_cache

from businesses import Wordings
from businesses.desk.generate import Model
from businesses.desk.state import GUARANTEE_WEEKS, HALVES, Answer, Enquiry, Payer

Facts = Mapping[str, str]
"""What is believed about each machine, customer, building or group of customers, as a line of notes."""

FORMS = {
    "swap": "Fit {new} in place of {old}.",
    "unswap": "Fit {old} as the manual says.",
    "extra": "Add {kit} to every {component} job.",
    "misread": "When the guide says {component}, fit the {real}.",
    "scheme": "The maker pays for the {component} at any age.",
    "no_scheme": "No free scheme, only the usual warranty.",
    "credit": "Take {pounds} pounds off every job.",
    "uncredit": "No discount any more.",
    "half": "Book visits in the {half} only.",
    "engineer": "Send {engineer} and no other engineer.",
}
_FORMS = Wordings({meaning: [form] for meaning, form in FORMS.items()})


def as_fact(meaning: str, slots: Mapping[str, str]) -> str:
    return FORMS[meaning].format(**slots)


@lru_cache(maxsize=1024)
def _read(fact: str) -> tuple[str, Mapping[str, str]]:
    heard = _FORMS.hear(fact)
    return heard[0] if heard else ("", {})


def remedy(enquiry: Enquiry, model: Model, facts: Facts, today: int) -> Answer:
    """The right answer to an enquiry, if `facts` are true."""
    subjects = (enquiry.machine, enquiry.customer, enquiry.building, enquiry.trait)
    known = dict(_read(facts[subject]) for subject in subjects if subject in facts)

    def says(meaning: str, slot: str) -> str:
        return known[meaning][slot] if meaning in known else ""

    cause = next(f.cause for f in model.guide if (f.symptom, f.reading) == (enquiry.symptom, enquiry.reading))
    if says("misread", "component") == cause:
        cause = says("misread", "real")
    part = model.part_for(cause, enquiry.batch)
    if part is None:
        return Answer()
    parts = [says("swap", "new") if says("swap", "old") == part.number else part.number]
    if says("extra", "component") == cause:
        parts.append(says("extra", "kit"))

    payer: Payer = "customer"
    if enquiry.repaired == cause and enquiry.weeks_since <= GUARANTEE_WEEKS:
        payer = "us"
    elif enquiry.age <= part.warranty or says("scheme", "component") == cause:
        payer = "maker"
    pounds, half = says("credit", "pounds"), says("half", "half")
    return Answer(
        parts=tuple(sorted(parts)),
        payer=payer,
        discount=int(pounds) if payer == "customer" and pounds.isdecimal() and len(pounds) < 3 else 0,
        day=max(today + part.days, enquiry.home_from),
        half=half if half in HALVES else enquiry.home_half,
        engineer=says("engineer", "engineer"),
    )
