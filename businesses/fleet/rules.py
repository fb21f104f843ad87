"""What can be true of a customer, a road or a truck, and the depot's tariff in pence."""

from typing import Literal, NamedTuple

from businesses import weekday

Instruction = Literal["early", "late", "ring", "mate", "hold"]

FEES = {"early": 800, "late": 800, "ring": 600, "mate": 2_000, "hold": 500}
RETIMED = ("early", "late")
"""Instructions that take a drop out of its booked window, which only a customer who needs them forgives."""
HIRE = {"van": 11_000, "lorry": 15_000, "driver": 14_000}
PARCEL_INCOME, LATE_PARCEL, FAILED_DROP, FAILED_PARCEL = 1_200, 1_500, 5_000, 2_000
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


class Occasion(NamedTuple):
    day: int
    weather: str
    parcels: int = 0


class Rule(NamedTuple):
    """One of `NEEDS`, and when it holds."""

    need: str
    when: str = ALWAYS

    def holds(self, occasion: Occasion) -> bool:
        if self.when in DAYS:
            return weekday(occasion.day) in DAYS[self.when]
        if self.when in (BIG, SMALL):
            return (occasion.parcels >= 3) == (self.when == BIG)
        return self.when in (ALWAYS, f"when {occasion.weather}")

    @property
    def fact(self) -> str:
        return NEEDS[self.need] if self.when == ALWAYS else f"{NEEDS[self.need]} {self.when}"


_RULES = [Rule(need, when) for need in NEEDS for when in (ALWAYS, WET, FROSTY, BIG, SMALL, *DAYS)]
RULE_BY_FACT = {rule.fact: rule for rule in _RULES}
