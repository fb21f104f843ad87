"""Each day's bills and invoices, which are the same whatever the treasurer does."""

import math
from functools import lru_cache
from typing import NamedTuple

from businesses import is_working_day, weekday, working_day
from businesses.cash.generate import (
    BILLING_CHANCE,
    MOST_SUPPLIERS,
    TENURE,
    WEEKLY_LEAF,
    WEEKLY_TAX,
    WEEKLY_WAGES,
)
from businesses.cash.state import AUCTION, PAYROLL, BillKind
from businesses.cash.syllabus import Plan

PAR_RATE = 2.5
COPY_CHANCE, HABITUAL_COPY_CHANCE, LONGEST_COPY_LAG = 0.006, 0.7, 13
SLIP_CHANCE = 0.04
LEAF_TO_AUCTION = 14


class Paper(NamedTuple):
    """A bill as it arrives."""

    kind: BillKind
    party: str
    credit_days: int
    goods: int
    carriage: int = 0
    printed_percent: int = 0
    note: str = "-"
    is_copy: bool = False
    habit: str = ""


class Sale(NamedTuple):
    raised: int
    party: str
    due: int
    amount: int
    dollars: int
    arrives: int
    habit: str = ""


class Trade(NamedTuple):
    papers: tuple[Paper, ...]
    sales: tuple[Sale, ...]
    rate_move: float


def flush(plan: Plan, day: int) -> float:
    """The leaf intake against a normal week's. The bushes flush twice a year."""
    return 1 + 0.3 * math.sin(2 * math.pi * (day - plan.factory.season_starts) / TENURE)


@lru_cache(maxsize=512)
def trade_on(plan: Plan, day: int) -> Trade:
    papers = [paper for paper, _, _ in _deliveries(plan, day)]
    for earlier in range(max(1, day - LONGEST_COPY_LAG), day):
        papers += [
            paper._replace(is_copy=True, habit=habit)
            for paper, copy_day, habit in _deliveries(plan, earlier)
            if copy_day == day
        ]
    rng = plan.chance.rng("trade", day)
    move = rng.gauss(0, 0.0008)
    rng.shuffle(papers)
    return Trade((*papers, *_fixed_outgoings(plan, day)), _sales(plan, day), move)


@lru_cache(maxsize=512)
def _deliveries(plan: Plan, day: int) -> tuple[tuple[Paper, int | None, str], ...]:
    """Suppliers' bills, each with the day on which it will come again, and the habit behind that."""
    if not is_working_day(day):
        return ()
    rng, found = plan.chance.rng("deliveries", day), []
    for number, account in enumerate(plan.factory.having("supplier")):
        if account.weekday == weekday(day) and rng.random() < BILLING_CHANCE:
            party, goods = account.name(day), round(account.size * rng.uniform(0.7, 1.3))
            carriage = round(goods * rng.uniform(0.05, 0.09))
            # Multiplying by a prime keeps the numbers distinct without putting them in order.
            note = (
                f"DN{10_000 + (day * MOST_SUPPLIERS + number + plan.factory.season_starts) * 7919 % 90_000}"
            )
            paper = Paper(
                "supplier", party, account.credit_days, goods, carriage, account.printed_percent, note
            )
            habit = plan.habit("copies", party, day)
            twice = rng.random() < (HABITUAL_COPY_CHANCE if habit else COPY_CHANCE)
            copy_day = working_day(day + rng.randint(3, LONGEST_COPY_LAG - 2))
            found.append((paper, copy_day if twice else None, habit))
    return tuple(found)


def _fixed_outgoings(plan: Plan, day: int) -> list[Paper]:
    """Each is announced a week ahead: wages for Thursdays, growers for Fridays, tax every fourth week."""
    rng, week, leaf = plan.chance.rng("outgoings", day), (day - 1) // 7, flush(plan, day)
    if weekday(day) == 3:
        return [
            Paper("wages", PAYROLL, 7, round(WEEKLY_WAGES * (0.7 + 0.3 * leaf) * rng.uniform(0.97, 1.03)))
        ]
    if weekday(day) == 4:
        return [
            Paper("growers", society.name(day), 7, round(society.size * leaf * rng.uniform(0.9, 1.1)))
            for society in plan.factory.having("society")[week % 2 :: 2]
        ]
    if weekday(day) == 2 and week % 4 == 1:
        return [Paper("tax", "Revenue", 7, round(4 * WEEKLY_TAX * rng.uniform(0.85, 1.15)))]
    return []


def _sales(plan: Plan, day: int) -> tuple[Sale, ...]:
    rng, sales = plan.chance.rng("sales", day), []
    for account in plan.factory.having("buyer"):
        if account.weekday == weekday(day):
            party, due = account.name(day), day + account.credit_days
            amount = round(account.size * rng.uniform(0.75, 1.25))
            habit, slipped, slowness = plan.habit("payments", party, due), rng.random(), rng.randint(12, 16)
            late = slowness if habit else 4 if slipped < SLIP_CHANCE else 0
            dollars = round(amount / PAR_RATE) if account.exports else 0
            sales.append(Sale(day, party, due, amount, dollars, working_day(due + late), habit))
    if weekday(day) == 1:
        amount = round(WEEKLY_LEAF * flush(plan, day - LEAF_TO_AUCTION) * rng.uniform(0.85, 1.15))
        sales.append(Sale(day, AUCTION, day + 13, amount, 0, day + 13))
    return tuple(sales)
