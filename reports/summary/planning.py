"""Sizes a study from a pilot's real cost and spread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import ceil, floor
from statistics import NormalDist

import msgspec
import polars as pl

from reports.measures.comparisons import Comparison, compare
from reports.measures.statistics import ALPHA, detectable, spread_ceiling
from reports.measures.usage import tokens_and_cost
from reports.reading.study import Analysis, Study
from reports.summary.cautions import CEILING

SIZES = (5, 10, 20, 50, 100)


class CannotPlan(Exception):
    """The pilot does not hold what a plan needs. The message says what is missing."""


class Reach(msgspec.Struct, frozen=True):
    """The difference that would be found four times in five. `cautious` allows for the pilot's small size."""

    likely: float
    cautious: float


class Size(msgspec.Struct, frozen=True):
    """`reaches` has one entry for each of the plan's comparisons."""

    seeds: int
    cost_usd: float
    reaches: list[Reach]


class Need(msgspec.Struct, frozen=True):
    """The seeds that find `difference` four times in five. `cautious` allows for the pilot's small size."""

    difference: float
    likely: int
    cautious: int


class Plan(msgspec.Struct, frozen=True):
    """`seeds` is what the budget buys, or None if there is none or the pilot cost nothing.

    `comparisons` are those with a spread in the pilot, and `tests` is how many the correction counts.
    `at_a_bound` names the arms whose scores sat at idle's or the expert's, where the spread says little.
    `needs` has an entry for each comparison, which is None if there is no difference to find.
    """

    budget: float | None
    seed_cost_usd: float
    trials_a_seed: int
    seeds: int | None
    tests: int
    comparisons: list[Comparison]
    sizes: list[Size]
    at_a_bound: list[str]
    arms: list[str]
    needs: list[Need | None]


@dataclass(frozen=True)
class _Confirmation(Study):
    """Some of a pilot's arms, with comparisons of their own."""

    pairs: Sequence[tuple[str, str]] = ()

    @property
    def analysis(self) -> Analysis:
        return msgspec.structs.replace(super().analysis, comparisons=list(self.pairs))


def plan(study: Study, budget: float | None = None, *, difference: float | None = None) -> Plan:
    """How many seeds a budget buys, what they can detect, and how many would find a difference.

    That is the pilot's own, unless `difference` is given. To confirm some of the arms, load only those.
    """
    study = _confirmation(study) if study.left_out else study
    if study.finished.is_empty():
        raise CannotPlan("no trial of the pilot has finished.")
    if waiting := sorted(set(study.arms["arm"]) - set(study.finished["arm"])):
        raise CannotPlan(f"no trial of {waiting[0]} has finished, so its cost is unknown. Resume the pilot.")
    for arm, spent in tokens_and_cost(study)["arm", "spent_usd"].iter_rows():
        if spent is None:
            raise CannotPlan(f"the model in {arm} has no price. Give its prices in the study file.")
    repeats = dict(study.trials.group_by("arm").agg(pl.col("repeat").max()).iter_rows())
    costs = study.finished.group_by("arm").agg(pl.col("cost_usd").fill_null(0).mean())
    seed_cost = sum(cost * repeats[arm] for arm, cost in costs.iter_rows())
    seeds = floor(budget / seed_cost + 1e-9) if seed_cost and budget else None
    every = compare(study)
    measured = [comparison for comparison in every if comparison.spread]
    sizes = [
        Size(count, count * seed_cost, [_reach(comparison, count, len(every)) for comparison in measured])
        for count in sorted({*SIZES, seeds or 0})
        if count >= 2
    ]
    scores = study.finished.group_by("arm").agg(pl.col("score").mean()).sort("arm")
    bounded = scores.filter((pl.col("score").abs() <= 1 - CEILING) | (pl.col("score") >= CEILING))[
        "arm"
    ].to_list()
    needs = [_need(each, difference or abs(each.difference.mean or 0), len(every)) for each in measured]
    a_seed = sum(repeats.values())
    return Plan(
        budget, seed_cost, a_seed, seeds, len(every), measured, sizes, bounded, sorted(repeats), needs
    )


def _confirmation(chosen: Study) -> Study:
    """Arms that differ in one thing are compared, whatever the pilot named. If no two do, every pair is."""
    study = _Confirmation(chosen.folders, chosen.warnings, chosen.all_trials, chosen.frames)
    return study if compare(study) else replace(study, pairs=list(combinations(study.arms["arm"], 2)))


def _need(comparison: Comparison, difference: float, tests: int) -> Need | None:
    if difference < 1e-9:
        return None
    spread = comparison.spread or 0
    spreads = (spread, spread_ceiling(spread, comparison.difference.seeds))
    return Need(difference, *(seeds_to_detect(difference, each, ALPHA / tests) for each in spreads))


def seeds_to_detect(difference: float, spread: float, alpha: float = ALPHA) -> int:
    """The seeds with which a paired t-test finds it four times in five, by Guenther's approximation."""
    sure, power = NormalDist().inv_cdf(1 - alpha / 2), NormalDist().inv_cdf(0.8)
    return max(2, ceil(((sure + power) * spread / difference) ** 2 + sure**2 / 2))


def _reach(comparison: Comparison, seeds: int, tests: int) -> Reach:
    """At Holm's strictest step, which is all that one real difference among many can count on."""
    spread = comparison.spread or 0
    unit = detectable(1, seeds, ALPHA / tests)
    return Reach(unit * spread, unit * spread_ceiling(spread, comparison.difference.seeds))
