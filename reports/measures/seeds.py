"""Each arm's measures by seed, from which every comparison is made."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reports.measures.learning import SHARE, VALUE, seed_shares
from reports.measures.statistics import Array, Estimate, estimate, proportion_gap
from reports.reading.study import Compared, Study

Sides = Sequence[tuple[Sequence[str], Sequence[str]]]
"""Blocks, in each of which some arms are set against some others."""

_COLUMNS = ("score", "outcome", "perfect", "cost_usd", "memory_cost_usd")


def known(values: Array) -> list[float]:
    found: list[float] = values[~np.isnan(values)].tolist()
    return found


def difference(gaps: Array, measure: str) -> Estimate:
    return (proportion_gap if measure == "perfect" else estimate)(known(gaps))


class SeedValues:
    """Arrays over the study's seeds, with the repeats averaged. NaN marks a seed that an arm lacks."""

    def __init__(self, study: Study) -> None:
        self._primary = study.analysis.primary or "score"
        self._none = np.full(len(study.seeds), np.nan)
        self._values: dict[tuple[str, str], Array] = {}
        by_seed = study.priced.group_by("arm", "seed").agg(pl.col(_COLUMNS).cast(pl.Float64).mean())
        for (arm,), rows in by_seed.group_by("arm"):
            places = study.seeds.search_sorted(rows["seed"]).to_numpy()
            for measure in _COLUMNS:
                values = self._values[arm, measure] = self._none.copy()
                values[places] = rows[measure].to_numpy()
        if self._primary == "learning":
            for arm in study.arms["arm"]:
                for measure, ratio in (("learning", SHARE), ("value_share", VALUE)):
                    self._values[arm, measure] = seed_shares(study, arm, ratio)

    def mean(self, arms: Sequence[str], measure: str) -> Array:
        return np.asarray(np.mean([self._values.get((arm, measure), self._none) for arm in arms], axis=0))

    def gaps(self, sides: Sides, measure: str) -> Array:
        """One side less the other, averaged over the blocks, on the seeds that every arm has."""
        return np.asarray(np.mean([self.mean(a, measure) - self.mean(b, measure) for a, b in sides], axis=0))

    def measure_for(self, sides: Sides) -> Compared:
        """Whether a seed has a score depends on the baselines alone, so this never looks at results."""

        def seeds(measure: str) -> int:
            return sum(len(known(self.gaps([block], measure))) for block in sides)

        if self._primary == "learning" and seeds("value_share"):
            return "value_share"
        if self._primary == "score" and 2 * seeds("score") < seeds("outcome"):
            return "outcome"
        return self._primary
