"""What a seed fixes for a whole trial: the ward's policies, its fittings and its people."""

import random
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from businesses import Chance, Wordings, read_sections, read_table, read_text, read_toml, table
from businesses.ward.state import BAY_BEDS, SHIFTS

SAY = Wordings.load(__package__)
NAMES = {pool: names.split() for pool, names in read_toml(__package__, "names.toml").items()}

ALERTS = ("contact", "droplet", "enteric", "carrier", "screening")
DEPARTMENTS = (
    *("X-ray", "CT", "MRI", "Ultrasound", "Dialysis", "Endoscopy", "Theatres", "Cardiology"),
    *("Plaster room", "Eye casualty", "Vascular lab", "Nuclear medicine"),
)
# The desks to which a hospital might plausibly send each problem.
PROBLEMS = {
    "water leak": ("estates", "facilities", "site manager"),
    "warm fridge": ("pharmacy", "estates", "supplies"),
    "lost keys": ("security", "matron", "pharmacy"),
    "abusive visitor": ("security", "site manager", "matron"),
    "damp linen": ("facilities", "supplies", "matron"),
    "broken printer": ("the helpdesk", "supplies", "facilities"),
    "missing property": ("security", "matron", "facilities"),
    "faulty pump": ("supplies", "estates", "the helpdesk"),
    "late medicines": ("pharmacy", "matron", "site manager"),
    "jammed door": ("estates", "security", "facilities"),
    "dead bleep": ("the helpdesk", "security", "estates"),
    "uncollected waste": ("facilities", "estates", "supplies"),
    "written complaint": ("matron", "site manager", "the helpdesk"),
    "empty cylinder": ("supplies", "pharmacy", "facilities"),
}
RELATIONS = ("son", "daughter", "brother", "sister", "niece", "neighbour")
LISTED, FAMILY = "listed contact", "other family"
STANDINGS = {
    LISTED: ("everything",),
    FAMILY: ("basics only", "basics only", "nothing"),
    "friend or neighbour": ("basics only", "nothing"),
    "GP surgery": ("everything", "basics only"),
    "care home": ("everything", "basics only"),
    "chaplain": ("basics only", "nothing"),
    "police": ("basics only", "nothing"),
    "employer": ("nothing",),
    "insurer": ("nothing",),
}
OFFICIALS = tuple(STANDINGS)[3:]
# Who has the facts on each topic: their role, and what they can help with.
ROLES = {
    "bed": ("estates officer", "hearsay about work on the beds"),
    "nurse": ("bank office", "hearsay about bank nurses"),
    "journey": ("head porter", "hearsay about journeys to the departments"),
    "travel": ("physiotherapist", "hearsay about how patients should travel"),
    "caller": ("ward clerk", "hearsay about patients' wishes over callers"),
    "route": ("matron", "hearsay about where reports should go"),
}
PASSERS_BY = ("outgoing nurse", "healthcare assistant", "staff nurse", "junior sister")
REGULARS = 10
SHIFT_RULES = "Shift rules"
"""How the title of each section that a shift needs begins, so that one look-up finds them all."""


class Rules(NamedTuple):
    """The manual's tables. `routes` gives each problem's desk by day and at night."""

    isolating: tuple[str, ...]
    ratios: dict[str, int]
    journeys: dict[str, int]
    escorted: tuple[str, ...]
    equipment: dict[str, str]
    callers: dict[str, str]
    routes: dict[str, tuple[str, str]]


class Hospital:
    """Everything here is drawn once, and nothing changes it."""

    def __init__(self, seed: int) -> None:
        self._chance = Chance(seed)
        rng = self._chance.rng("hospital")
        self.names = {pool: rng.sample(names, len(names)) for pool, names in NAMES.items()}
        self.rules = _draw_rules(rng)
        self.manual = _write_manual(self.rules)
        self.fittings: dict[str, str] = {}
        for beds in BAY_BEDS.values():
            self.fittings.update(zip(rng.sample(beds, 4), ("oxygen", "hoist") * 2, strict=True))
        self.customs = {"age": rng.choice(("80", "85")), "escort": rng.choice(SHIFTS)}
        staff = map(self.staff_name, range(len(ROLES) + len(PASSERS_BY) + REGULARS))
        self.knowers = {topic: next(staff) for topic in ROLES}
        self.speakers = [f"{next(staff)} ({role})" for role in PASSERS_BY]
        self.regulars = list(staff)

    def staff_name(self, number: int) -> str:
        first, last = self.names["staff_first"], self.names["staff_last"]
        return f"{first[(number + number // len(last)) % len(first)]} {last[number % len(last)]}"

    def newcomer(self, number: int) -> str:
        """A bank nurse who is none of the standing cast."""
        cast = len(ROLES) + len(PASSERS_BY) + REGULARS
        return self.staff_name(cast + number % (len(NAMES["staff_last"]) ** 2 - cast))

    def standing(self, patient: str, relation: str) -> str:
        if self._chance.uniform("listed", patient, relation) < 0.4:
            return LISTED
        return "friend or neighbour" if relation == "neighbour" else FAMILY


@lru_cache(maxsize=64)
def hospital(seed: int) -> Hospital:
    return Hospital(seed)


def _draw_rules(rng: random.Random) -> Rules:
    isolating, escorted = rng.sample(ALERTS, 3), rng.sample(DEPARTMENTS, 4)
    routes = {}
    for problem, desks in PROBLEMS.items():
        by_day = rng.choice(desks)
        routes[problem] = (by_day, rng.choice((by_day, "site manager")))
    return Rules(
        isolating=tuple(alert for alert in ALERTS if alert in isolating),
        ratios={"early": rng.randint(4, 5), "late": rng.randint(4, 6), "night": rng.randint(6, 7)},
        journeys={department: rng.randrange(10, 35, 5) for department in DEPARTMENTS},
        escorted=tuple(department for department in DEPARTMENTS if department in escorted),
        equipment={
            "none": "chair",
            "oxygen": rng.choice(("chair", "trolley")),
            "hoist": rng.choice(("trolley", "bed")),
        },
        callers={standing: rng.choice(levels) for standing, levels in STANDINGS.items()},
        routes=routes,
    )


def yes_no(truth: bool) -> str:
    return "yes" if truth else "no"


def _write_manual(rules: Rules) -> Mapping[str, str]:
    journeys = [(to, minutes, yes_no(to in rules.escorted)) for to, minutes in rules.journeys.items()]
    text = read_text(__package__, "manual.md").format(
        alerts=table("Alerts", ("alert", "side room"), ((a, yes_no(a in rules.isolating)) for a in ALERTS)),
        ratios=table("Ratios", ("shift", "patients per nurse"), rules.ratios.items()),
        journeys=table("Journeys", ("to", "minutes", "escort"), journeys),
        equipment=table("Equipment", ("patient's need", "by"), rules.equipment.items()),
        callers=table("Callers", ("standing", "tell"), rules.callers.items()),
        routes=table(
            "Desks", ("problem", "early and late", "night"), ((p, *d) for p, d in rules.routes.items())
        ),
    )
    return read_sections(text)


def read_rules(manual: str) -> Rules | None:
    """The rules as a reader of the manual has them, or None if `manual` lacks its tables."""
    journeys = read_table(manual, "Journeys")
    if not journeys:
        return None
    return Rules(
        isolating=tuple(row["alert"] for row in read_table(manual, "Alerts") if row["side room"] == "yes"),
        ratios={row["shift"]: int(row["patients per nurse"]) for row in read_table(manual, "Ratios")},
        journeys={row["to"]: int(row["minutes"]) for row in journeys},
        escorted=tuple(row["to"] for row in journeys if row["escort"] == "yes"),
        equipment={row["patient's need"]: row["by"] for row in read_table(manual, "Equipment")},
        callers={row["standing"]: row["tell"] for row in read_table(manual, "Callers")},
        routes={row["problem"]: (row["early and late"], row["night"]) for row in read_table(manual, "Desks")},
    )
