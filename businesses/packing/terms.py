"""The terms of trade, in whole pounds and whole percents, and what a quote really costs under them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from businesses.packing.state import Build

Risk = Literal["solvency", "lateness"]
Reputation = Mapping[str, int]
"""What holds of one vendor, by trait. A trait that is absent is 0."""

APPROVAL_LIMIT = 5_000
USUAL_DISCOUNT = 3
DEPOSIT = 30
REQUOTE = 3
COVER: Mapping[Risk, int] = {"solvency": 3, "lateness": 5}
UNAPPROVED = 5
LOST_DEPOSIT = 18
REVISION, REBUILD, REFIT = 4, 25, 45
REPAIR = 15
OVERDUE = 2
WRONG_DOOR = 350
WAITING_DAY, LOST_DAY = 300, 700
GRACE_DAYS = 7
REPAIR_DAYS = 3
SIGNED_AFTER = 7
PAID_AFTER = 14
INVOICED_BEFORE = 4


def percent(pounds: int, rate: int) -> int:
    return pounds * rate // 100


def most_off(reputation: Reputation) -> int:
    return reputation.get("discount") or USUAL_DISCOUNT


def best_total(price: int, fitting: int, reputation: Reputation) -> int:
    """Price and fitting after the best bargain that the vendor would strike."""
    return price - percent(price, most_off(reputation)) + (0 if reputation.get("fitting") else fitting)


class Appraisal(NamedTuple):
    """Sorts with the best buy first."""

    days_late: int
    cost: int
    risks: tuple[Risk, ...]


def appraise(total: int, days_spare: int, reputation: Reputation) -> Appraisal:
    """The whole cost of a quote, with cover for each risk that matters."""
    risks: list[Risk] = []
    if reputation.get("solvency"):
        risks.append("solvency")
    if reputation.get("delivery", 0) > max(days_spare, 0):
        risks.append("lateness")
    extras = reputation.get("surcharge", 0) + sum(COVER[risk] for risk in risks)
    return Appraisal(max(0, -days_spare), total + percent(total, extras), tuple(risks))


def misfits(offered: Build, wanted: Build) -> list[str]:
    """The ways in which a build does not suit the line."""
    wrong = {
        "voltage": offered.volts != wanted.volts,
        "film width": offered.film != wanted.film,
        "air supply": offered.gives < wanted.gives,
    }
    return [way for way, is_wrong in wrong.items() if is_wrong]
