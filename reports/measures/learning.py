"""The share of chances that an arm took to use what it could have learned, against having no notes."""

from collections.abc import Iterator, Mapping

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


def tally(study: Study, rows: pl.DataFrame, places: pl.Series, width: int, column: str) -> Array:
    """An average repeat's sums of a column, as the study's seeds by `width`. `places` says where rows go."""
    cells = rows["seed_place"].to_numpy().astype(np.intp) * width + places.to_numpy()
    weights = (rows[column] / rows["repeats"]).to_numpy()
    sums = np.bincount(cells, weights, minlength=len(study.seeds) * width)
    return sums.astype(np.float64, copy=False).reshape(len(study.seeds), width)


def seed_shares(study: Study, rows: pl.DataFrame, places: pl.Series, width: int) -> Array:
    """The share of chances taken, as seeds by `width`. It is NaN where there was no chance."""
    applied, chances = (tally(study, rows, places, width, column) for column in ("applied", "chances"))
    return np.divide(applied, chances, out=np.full_like(chances, np.nan), where=chances > 0)


def _shares(
    study: Study, by_arm: Mapping[str, pl.DataFrame], place: pl.Expr, width: int
) -> Iterator[tuple[str, Array, Array | None]]:
    """Each arm's shares, and its gains if it has a control."""
    shares = {
        arm: seed_shares(study, rows, rows.with_columns(place=place)["place"], width)
        for arm, rows in by_arm.items()
    }
    for arm, control in study.arms["arm", "control"].iter_rows():
        yield arm, shares[arm], shares[arm] - shares[control] if control else None


def _known(values: Array) -> Estimate:
    return estimate(values[~np.isnan(values)])


def _estimates(
    study: Study, by_arm: Mapping[str, pl.DataFrame], place: pl.Expr, keys: pl.Series
) -> pl.DataFrame:
    """A row for each arm and key in which it had a chance. `place` is the place of a row's key."""
    arms, places, shares, gains = [], [], [], []
    for arm, share, gain in _shares(study, by_arm, place, len(keys)):
        for had in np.flatnonzero(~np.isnan(share).all(axis=0)).tolist():
            arms.append(arm)
            places.append(had)
            shares.append(_known(share[:, had]))
            gains.append(Estimate() if gain is None else _known(gain[:, had]))
    names = pl.Series("arm", arms, pl.String), keys.gather(pl.Series(places, dtype=pl.UInt32))
    return pl.DataFrame([*names, as_column("share", shares), as_column("gain", gains)])


def learning_curve(study: Study, days: int = 1) -> pl.DataFrame:
    """Each arm's share and its gain over the control, for each period of `days`, named by its first day."""
    last = study.chances.select(pl.col("day").max()).item() or 0
    first_days = pl.Series("day", range(1, last + 1, days), pl.Int32)
    return _estimates(study, study.days_by_arm, (pl.col("day") - 1).clip(0) // days, first_days)


def gain_by_kind(study: Study) -> pl.DataFrame:
    """Where an arm's memory gain comes from: its share and gain for each kind of lesson."""
    kinds = study.chances_by_kind["kind"].unique().sort()
    place = pl.col("kind").cast(pl.Enum(kinds)).to_physical()
    return _estimates(study, study.kinds_by_arm, place, kinds)


def learning_gain(study: Study) -> pl.DataFrame:
    """For each arm: its `share` of chances taken, its `gain` over the control, and whether it is a `learner`.

    `trend` is the gain in the last third of the days less that in the first. With no control it is the
    same for the bare share, which the world alone can move.
    """
    overall = _estimates(study, study.kinds_by_arm, pl.lit(0), pl.Series("all", [0])).drop("all")
    adjusted = holm([p_above_zero(Estimate(**gain)) for gain in overall["gain"]])
    return (
        overall.with_columns(p_holm=pl.Series(adjusted, dtype=pl.Float64))
        .join(study.arms.select("arm", "control"), on="arm")
        .join(_trend(study), on="arm", how="left")
        .with_columns(learner=(pl.col("p_holm") <= LEARNER_ALPHA).fill_null(False))
        .sort("arm")
    )


def _trend(study: Study) -> pl.DataFrame:
    third, day = (pl.col("days") / 3).round().clip(1), pl.col("day")
    early, middle, late = range(3)
    place = pl.when(day <= third).then(early).when(day > pl.col("days") - third).then(late).otherwise(middle)
    trends = {}
    for arm, share, gain in _shares(study, study.days_by_arm, place, 3):
        level = share if gain is None else gain
        trends[arm] = _known(level[:, late] - level[:, early])
    return pl.DataFrame([pl.Series("arm", [*trends], pl.String), as_column("trend", [*trends.values()])])
