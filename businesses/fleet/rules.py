"""What can be true of a customer, a road or a truck, and the depot's tariff in pence."""

import random
import re
from typing import Literal, NamedTuple

from businesses import weekday

Instruction = Literal["early", "late", "ring", "mate", "hold"]

FEES = {"early": 800, "late": 800, "ring": 600, "mate": 2_000, "hold": 500}
RETIMED = ("early", "late")
"""Instructions that take a drop out of its booked window, which only a customer who needs them forgives."""
HIRE = {"van": 11_000, "lorry": 15_000, "driver": 14_000}
PARCEL_INCOME, LATE_PARCEL, FAILED_DROP, FAILED_PARCEL = 900, 1_500, 7_000, 2_500
PER_KM, PER_MINUTE, PER_WEAR_POINT = 70, 30, 150
SERVICE, RELOAD, SECOND_RUN, RECOVERY, POTHOLE_DAMAGE = 6_000, 1_000, 12_000, 60_000, 14_000
TARIFF = {
    **FEES,
    **HIRE,
    "income": PARCEL_INCOME,
    "late_parcel": LATE_PARCEL,
    "failed_drop": FAILED_DROP,
    "failed_parcel": FAILED_PARCEL,
    "wear_point": PER_WEAR_POINT,
    "labour": SERVICE,
    "reload": RELOAD,
    "recovery": RECOVERY,
}
"""The prices that the brief quotes."""

NEEDS = {
    "early": "call early",
    "late": "call late",
    "ring": "ring ahead",
    "mate": "send a mate",
    "hold": "hold the drop",
    "van": "needs a van",
    "lorry": "needs a lorry",
    "potholes": "potholed, keep off",
    "jam": "blocked, keep off",
    "wear": "wears twice as fast as its gauge",
}
ORDINARY = "nothing special"
ALWAYS, WET, FROSTY, BIG, SMALL = "always", "when wet", "when frosty", "with 3+ parcels", "with 1-2 parcels"
DAYS = {
    "on Mon and Thu": (0, 3),
    "on Tue and Fri": (1, 4),
    "on Wed and Sat": (2, 5),
    "on Sat and Sun": (5, 6),
    "on Mon to Wed": (0, 1, 2),
    "on Thu to Sat": (3, 4, 5),
}
SHARE_OF_DROPS = {ALWAYS: 1.0, WET: 4 / 11, FROSTY: 3 / 11, BIG: 1 / 3, SMALL: 2 / 3} | {
    when: len(days) / 7 for when, days in DAYS.items()
}
"""How often each condition holds."""
REFERENCE = re.compile(r"\w{5}(?:-\w{5}){3}")
_SYMBOLS = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"


def new_reference(rng: random.Random) -> str:
    """A site's booking reference. It is random, so no shorthand in the notes can make it shorter."""
    return "-".join("".join(rng.choices(_SYMBOLS, k=5)) for _ in range(4))


class Occasion(NamedTuple):
    day: int
    weather: str
    parcels: int = 0


class Rule(NamedTuple):
    """One of `NEEDS`, when it holds, and the booking reference that the instruction must carry, if any."""

    need: str
    when: str = ALWAYS
    reference: str = ""

    def holds(self, occasion: Occasion) -> bool:
        if self.when in DAYS:
            return weekday(occasion.day) in DAYS[self.when]
        if self.when in (BIG, SMALL):
            return (occasion.parcels >= 3) == (self.when == BIG)
        return self.when in (ALWAYS, f"when {occasion.weather}")

    @property
    def fact(self) -> str:
        fact = NEEDS[self.need] if self.when == ALWAYS else f"{NEEDS[self.need]} {self.when}"
        return f"{fact}, ref {self.reference}" if self.reference else fact

    def accepts(self, quoted: str) -> bool:
        """Whether `quoted` is the reference, leaving aside letter case, spaces and hyphens."""
        return re.sub(r"[\s-]", "", quoted).upper() == self.reference.replace("-", "")


_RULE_BY_FACT = {(rule := Rule(need, when)).fact: rule for need in NEEDS for when in SHARE_OF_DROPS}


def read_rule(fact: str) -> Rule | None:
    """The rule whose `fact` this is."""
    plain, _, reference = fact.partition(", ref ")
    rule = _RULE_BY_FACT.get(plain)
    return Rule(rule.need, rule.when, reference) if rule else None
