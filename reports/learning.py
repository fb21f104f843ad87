"""The share of chances that an arm took to use what it could have learned, against having no notes."""

import polars as pl

from reports.stats import LEARNER_ALPHA, Estimate, estimate, holm, over_seeds, p_above_zero
from reports.study import Study

_TALLIES = ("chances", "applied", "retests", "relearned")
"""A retest is a chance on a lesson that has been reversed, and it is relearned if it is taken."""


def seed_shares(study: Study, counts: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """For each arm, seed and key: the tallies of an average repeat, and the share of chances taken."""
    repeats = study.finished.group_by("arm", "seed").agg(repeats=pl.len())
    tallies = pl.col(name for name in counts.columns if name in _TALLIES)
    return (
        study.of_finished(counts)
        .group_by("arm", "seed", *keys)
        .agg(tallies.sum())
        .join(repeats, on=["arm", "seed"])
        .select(
            "arm", "seed", *keys, tallies / pl.col("repeats"), share=pl.col("applied") / pl.col("chances")
        )
    )


def _gains(study: Study, counts: pl.DataFrame, *keys: str) -> pl.DataFrame:
    paired = study.against_control(seed_shares(study, counts, *keys), *keys)
    return paired.with_columns(gain=pl.col("share") - pl.col("share_control"))


def learning_curve(study: Study, days: int = 1) -> pl.DataFrame:
    """Each arm's share and its gain over the control, for each period of `days`, named by its first day."""
    periods = study.chances.with_columns(day=(pl.col("day") - 1) // days * days + 1)
    return over_seeds(_gains(study, periods, "day"), ["arm", "day"], share=estimate, gain=estimate)


def gain_by_kind(study: Study) -> pl.DataFrame:
    """Where an arm's memory gain comes from: its share and gain for each kind of lesson."""
    return over_seeds(
        _gains(study, study.chances_by_kind, "kind"), ["arm", "kind"], share=estimate, gain=estimate
    )


def learning_gain(study: Study) -> pl.DataFrame:
    """For each arm: its `share` of chances taken, its `gain` over the control, and whether it is a `learner`.

    `trend` is the gain in the last third of the days less that in the first. With no control it is the
    same for the bare share, which the world alone can move.
    """
    overall = over_seeds(_gains(study, study.chances), ["arm"], share=estimate, gain=estimate)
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
    ends = (
        study.chances.join(study.trials.select("trial", "days"), on="trial")
        .with_columns(late=day > third)
        .filter((day <= third) | (day > pl.col("days") - third))
    )
    level = pl.when(pl.col("control").is_null()).then("share").otherwise("gain")
    by_seed = (
        _gains(study, ends, "late")
        .with_columns(level=level)
        .group_by("arm", "seed")
        .agg(trend=pl.col("level").filter("late").first() - pl.col("level").filter(~pl.col("late")).first())
    )
    return over_seeds(by_seed, ["arm"], trend=estimate)
