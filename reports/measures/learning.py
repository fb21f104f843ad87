"""What an arm made of what it could have learned, against having no notes.

Told lessons are measured by the share of chances taken, and inferred ones by the share of value gained.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from reports.measures.statistics import (
    LEARNER_ALPHA,
    Array,
    Estimate,
    as_column,
    estimate,
    holm,
    p_above_zero,
)
from reports.reading.study import Study


class Ratio(NamedTuple):
    """Two columns, of a study's `choices` if it is `inferred` and otherwise of its `chances`."""

    top: str
    bottom: str
    inferred: bool = False

    def by_day(self, study: Study) -> Mapping[str, pl.DataFrame]:
        return study.choices_by_arm if self.inferred else study.days_by_arm


SHARE = Ratio("applied", "chances")
REVERSED = Ratio("relearned", "retests")
FALSE = Ratio("resisted", "rumours")
VALUE = Ratio("gained", "possible", inferred=True)
EXPERT_VALUE = Ratio("expert_gained", "possible", inferred=True)

_COLUMNS = {
    "share": (SHARE, False),
    "gain": (SHARE, True),
    "reversed_share": (REVERSED, False),
    "false_share": (FALSE, False),
    "value_share": (VALUE, False),
    "value_gain": (VALUE, True),
    "expert_value_share": (EXPERT_VALUE, False),
}
"""The ratio behind each column, and whether the control's is taken from it."""


def tally(study: Study, rows: pl.DataFrame, places: pl.Series, width: int, column: str) -> Array:
    """An average repeat's sums of a column, as the study's seeds by `width`. `places` says where rows go."""
    cells = rows["seed_place"].to_numpy().astype(np.intp) * width + places.to_numpy()
    weights = (rows[column] / rows["repeats"]).to_numpy()
    sums = np.bincount(cells, weights, minlength=len(study.seeds) * width)
    return sums.astype(np.float64, copy=False).reshape(len(study.seeds), width)


def _divided(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.full_like(bottom, np.nan), where=bottom > 0)


class _Shares:
    """One ratio for each arm, as seeds by places. A cell is NaN where its seed has nothing to say."""

    def __init__(
        self, study: Study, by_arm: Mapping[str, pl.DataFrame], ratio: Ratio, place: pl.Expr
    ) -> None:
        self._study, self._by_arm, self._ratio, self._place = study, by_arm, ratio, place
        self._controls = dict(study.arms["arm", "control"].iter_rows())
        # An arm's and its control's are enough at a time, and thousands of seeds make them large.
        self._sums = lru_cache(2)(self._tally)

    def _tally(self, arm: str, width: int) -> list[Array]:
        rows, (top, bottom, inferred) = self._by_arm[arm], self._ratio
        places = rows.with_columns(place=self._place)["place"]
        columns = (top, bottom, "repeats") if inferred else (top, bottom)
        return [tally(self._study, rows, places, width, column) for column in columns]

    def width(self, arm: str) -> int:
        """How many places it takes to hold the arm's rows and its control's."""
        both = (self._by_arm[each] for each in (arm, self._controls[arm] or arm))
        return max(1 + (rows.select(self._place.max()).item() or 0) for rows in both)

    def own(self, arm: str, width: int, beside: str | None = None) -> Array:
        """On the seeds that it shares with `beside`."""
        if self._by_arm[arm].is_empty() or self._by_arm[beside or arm].is_empty():
            return np.empty((0, width))
        top, bottom, *_ = sums = self._sums(arm, width)
        counted = (sums[-1] > 0) & (self._sums(beside or arm, width)[-1] > 0)
        if not self._ratio.inferred:
            return np.where(counted, _divided(top, bottom), np.nan)
        # A seed can waste money on a day with nothing to gain, and then has no ratio of its own. So each
        # gets its linearised part in the ratio of sums, which is the mean of those parts.
        tops, bottoms = (top * counted).sum(0), (bottom * counted).sum(0)
        whole = _divided(tops, bottoms)
        parts = whole + (top - whole * bottom) * _divided(counted.sum(0), bottoms)
        return np.where(counted, parts, np.nan)

    def gain(self, arm: str, width: int) -> Array:
        if control := self._controls[arm]:
            return self.own(arm, width, control) - self.own(control, width, arm)
        return np.empty((0, width))


def seed_shares(study: Study, arm: str, ratio: Ratio) -> Array:
    """Each seed's ratio over the whole trial. It is NaN where there was nothing to take."""
    rows = ratio.by_day(study)[arm]
    places = pl.zeros(len(rows), pl.Int32, eager=True)
    return _divided(*(tally(study, rows, places, 1, column)[:, 0] for column in (ratio.top, ratio.bottom)))


def _known(values: Array) -> Estimate:
    return estimate(values[~np.isnan(values)])


def _estimates(study: Study, keys: pl.Series, columns: Mapping[str, tuple[_Shares, bool]]) -> pl.DataFrame:
    """A row for each arm and key that has anything to say."""
    arms, places = [], []
    found: dict[str, list[Estimate]] = {name: [] for name in columns}
    for arm in study.arms["arm"]:
        width = max(shares.width(arm) for shares in {shares for shares, _ in columns.values()})
        cells = [(shares.gain if gain else shares.own)(arm, width) for shares, gain in columns.values()]
        had = np.flatnonzero(~np.all([np.isnan(values).all(axis=0) for values in cells], axis=0)).tolist()
        arms += [arm] * len(had)
        places += had
        for name, values in zip(columns, cells, strict=True):
            found[name] += [_known(values[:, place]) for place in had]
    names = pl.Series("arm", arms, pl.String), keys.gather(pl.Series(places, dtype=pl.UInt32))
    return pl.DataFrame([*names, *(as_column(name, each) for name, each in found.items())])


def _by_period(study: Study, place: pl.Expr, keys: pl.Series) -> pl.DataFrame:
    ratios = {ratio for ratio, _ in _COLUMNS.values()}
    shares = {ratio: _Shares(study, ratio.by_day(study), ratio, place) for ratio in ratios}
    return _estimates(study, keys, {name: (shares[ratio], gain) for name, (ratio, gain) in _COLUMNS.items()})


def learning_curve(study: Study, days: int = 1) -> pl.DataFrame:
    """Each arm's shares and gains, as in `learning_gain`, for each period of `days`, named by its first."""
    last = max(frame.select(pl.col("day").max()).item() or 0 for frame in (study.chances, study.choices))
    first_days = pl.Series("day", range(1, last + 1, days), pl.Int32)
    return _by_period(study, (pl.col("day") - 1).clip(0) // days, first_days)


def gain_by_kind(study: Study) -> pl.DataFrame:
    """Where an arm's memory gain comes from: its share and gain for each kind of lesson.

    The share is of value if the kind is `inferred`, and otherwise of all its chances.
    """
    parts = []
    for frame, ratio in ((study.chances_by_kind, SHARE), (study.choices_by_kind, VALUE)):
        kinds = frame["kind"].unique().sort()
        place = pl.col("kind").cast(pl.Enum(kinds)).to_physical()
        shares = _Shares(study, dict(study.by_arm(frame)), ratio, place)
        found = _estimates(study, kinds, {"share": (shares, False), "gain": (shares, True)})
        parts.append(found.with_columns(inferred=ratio.inferred))
    return pl.concat(parts).sort("arm", maintain_order=True)


def learning_gain(study: Study) -> pl.DataFrame:
    """For each arm, over the whole trial: what it took, what it gained over its control, and the verdict.

    `share` and `gain` are for told lessons that hold, with `reversed_share` and `false_share` apart.
    `value_share` and `value_gain` are for inferred lessons, and `expert_value_share` is what the expert would
    have made of the same evidence. A `learner` has a reliable gain in either, as `learned_told` and
    `learned_inferred` say. `trend` and `value_trend` are the gain in the last third of the days less that in
    the first. With no control they are the same for the bare share, which the world alone can move.
    """
    overall = _by_period(study, pl.lit(0), pl.Series("all", [0])).drop("all")
    gains = [*overall["gain"], *overall["value_gain"]]
    adjusted = pl.Series(holm([p_above_zero(Estimate(**gain)) for gain in gains]), dtype=pl.Float64)
    reliable, arms = (adjusted <= LEARNER_ALPHA).fill_null(False), len(overall)
    return (
        overall.with_columns(
            _trend(study, "trend", SHARE, overall["arm"]),
            _trend(study, "value_trend", VALUE, overall["arm"]),
            p_holm=adjusted[:arms],
            value_p_holm=adjusted[arms:],
            learned_told=reliable[:arms],
            learned_inferred=reliable[arms:],
            learner=reliable[:arms] | reliable[arms:],
        )
        .join(study.arms.select("arm", "control"), on="arm")
        .sort("arm")
    )


def _trend(study: Study, name: str, ratio: Ratio, arms: pl.Series) -> pl.Series:
    third, day = (pl.col("days") / 3).round().clip(1), pl.col("day")
    early, middle, late = range(3)
    place = pl.when(day <= third).then(early).when(day > pl.col("days") - third).then(late).otherwise(middle)
    shares = _Shares(study, ratio.by_day(study), ratio, place)
    controlled = set(study.arms.drop_nulls("control")["arm"])
    levels = ((shares.gain if arm in controlled else shares.own)(arm, 3) for arm in arms)
    return as_column(name, [_known(level[:, late] - level[:, early]) for level in levels])
