"""Intervals and tests in which each value is one seed's."""

from collections.abc import Callable, Sequence
from math import comb, sqrt
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from reports.measures.distributions import (
    beta_quantile,
    chi_square_quantile,
    t_critical,
    t_shift,
    t_two_sided,
)

Array = NDArray[np.float64]

ALPHA = 0.05
"""The chance of a false "better" or "worse" among all of a report's comparisons."""
LEARNER_ALPHA = 0.005
REGRESSION_ALPHA = 0.015
"""The same for "learner" and for "regression", so that the three together come to 7%."""


class Estimate(msgspec.Struct, frozen=True):
    """A mean over seeds, its 95% interval, and the two-sided p-value against zero.

    There is no interval for one seed, or for seeds that all gave the same value.
    """

    seeds: int = 0
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None


ESTIMATE = pl.Struct({"seeds": pl.Int64, **dict.fromkeys(("mean", "low", "high", "p"), pl.Float64)})
Estimator = Callable[[Sequence[float]], Estimate]


def estimate(values: Sequence[float] | Array) -> Estimate:
    """Student's t. Seeds that agree exactly show no spread, so they get the sign test's p instead."""
    seeds = len(values)
    if seeds < 2:
        return Estimate(seeds, float(values[0]) if seeds else None)
    mean, error = float(np.mean(values)), float(np.std(values, ddof=1)) / sqrt(seeds)
    if error < 1e-12 * max(1, abs(mean)):
        return Estimate(seeds, mean, p=2.0 ** (1 - seeds) if abs(mean) > 1e-12 else 1.0)
    reach = t_critical(seeds - 1, ALPHA) * error
    return Estimate(seeds, mean, mean - reach, mean + reach, t_two_sided(seeds - 1, mean / error))


def proportion(values: Sequence[float]) -> Estimate:
    """A share of seeds, with the Clopper-Pearson interval, which holds at 0 and at 1."""
    seeds, hits = len(values), float(sum(values))
    if not seeds:
        return Estimate()
    low = beta_quantile(hits, seeds - hits + 1, ALPHA / 2) if hits > 0 else 0
    high = beta_quantile(hits + 1, seeds - hits, 1 - ALPHA / 2) if hits < seeds else 1
    return Estimate(seeds, hits / seeds, float(low), float(high))


def proportion_gap(differences: Sequence[float]) -> Estimate:
    """A paired difference of yes-or-no results. One seed is added each way, after Bonett and Price."""
    plain, padded = estimate(differences), estimate([*differences, -1, 1])
    if plain.seeds < 2 or padded.low is None or padded.high is None:
        return plain
    return Estimate(plain.seeds, plain.mean, max(padded.low, -1), min(padded.high, 1), padded.p)


def p_above_zero(found: Estimate) -> float | None:
    """The one-sided p-value."""
    if found.p is None or found.mean is None:
        return None
    return found.p / 2 if found.mean > 0 else 1 - found.p / 2


def equivalence_p(found: Estimate, margin: float) -> float | None:
    """Two one-sided tests, doubled, so that p < 0.05 means that the 95% interval is inside the margin."""
    if found.mean is None or found.seeds < 2:
        return None
    if found.low is None or found.high is None:
        return 2.0 ** (1 - found.seeds) if abs(found.mean) < margin else 1.0
    room = margin - abs(found.high + found.low) / 2
    error = (found.high - found.low) / 2 / t_critical(found.seeds - 1, ALPHA)
    return t_two_sided(found.seeds - 1, room / error) if room > 0 else 1.0


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted p-values, in the order given. A missing one is no test."""
    ranked = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(ranked):
        adjusted[place] = highest = max(highest, min(1.0, p * (len(ranked) - rank)))
    return adjusted


def pass_hat(passed: int, repeats: int, k: int) -> float:
    """The chance that k repeats on one seed, drawn from those made, are all perfect."""
    return comb(passed, k) / comb(repeats, k)


def detectable(spread: float, seeds: int, alpha: float = ALPHA, power: float = 0.8) -> float:
    """The true difference that a paired t-test finds with the given power."""
    return t_shift(seeds - 1, t_critical(seeds - 1, alpha), power) * spread / sqrt(seeds)


def spread_ceiling(spread: float, seeds: int, confidence: float = 0.8) -> float:
    """An upper confidence limit for a standard deviation that was measured on few seeds."""
    return spread * sqrt((seeds - 1) / chi_square_quantile(seeds - 1, 1 - confidence))


def over_seeds(frame: pl.DataFrame, by: Sequence[str], **how: Estimator) -> pl.DataFrame:
    """For each group, an `Estimate` struct of each named column. Repeats are first averaged in their seed."""
    numbers = frame.select(*by, "seed", pl.col(*how).cast(pl.Float64).fill_nan(None))
    by_seed = numbers.group_by(*by, "seed").mean()
    groups = by_seed.sort("seed").group_by(by).agg(pl.col(*how).drop_nulls()).sort(by)
    return groups.with_columns(
        as_column(name, [estimator(values) for values in groups[name].to_list()])
        for name, estimator in how.items()
    )


def as_column(name: str, estimates: Sequence[Estimate]) -> pl.Series:
    rows: list[dict[str, Any]] = [msgspec.structs.asdict(found) for found in estimates]
    return pl.Series(name, rows, dtype=ESTIMATE)
