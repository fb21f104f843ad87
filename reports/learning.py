"""The share of chances that an arm took to use what it could have learned, against having no notes."""

from collections.abc import Iterator

import polars as pl

from reports.stats import LEARNER_ALPHA, Estimate, estimate, holm, over_seeds, p_above_zero
from reports.study import Study

_TALLIES = ("chances", "applied", "retests", "relearned")
"""A retest is a chance on a lesson that has been reversed, and it is relearned if it is taken."""


def seed_shares(study: Study, arm: str | None, counts: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """For one arm, by seed and keys: the tallies of an average repeat, and the share of chances taken."""
    trials = study.finished.filter(pl.col("arm").eq_missing(arm))
    tallies = pl.col(name for name in counts.columns if name in _TALLIES)
    return (
        counts.join(trials.select("trial", "seed", repeats=pl.len().over("seed")), on="trial")
        .group_by("seed", *keys)
        .agg((tallies / pl.col("repeats")).sum())
        .with_columns(share=pl.col("applied") / pl.col("chances"))
    )


def _gains(study: Study, counts: pl.DataFrame, *keys: str) -> Iterator[pl.DataFrame]:
    """Each arm's shares, with its gain over the control. One arm at a time keeps the memory small."""
    counts = counts.select("trial", *keys, "applied", "chances")
    # A study with no arms still gives one frame, so that the result has its columns.
    for arm, control in study.arms["arm", "control"].rows() or [("", None)]:
        ours, theirs = (seed_shares(study, name, counts, *keys) for name in (arm, control))
        paired = ours.join(theirs, on=["seed", *keys], how="left")
        gain = pl.col("share") - pl.col("share_right")
        yield paired.select(
            pl.lit(arm).alias("arm"), "seed", *keys, "share", gain=gain, alone=control is None
        )


def _estimates(study: Study, counts: pl.DataFrame, *keys: str) -> pl.DataFrame:
    arms = _gains(study, counts, *keys)
    return pl.concat(over_seeds(arm, ["arm", *keys], share=estimate, gain=estimate) for arm in arms)


def learning_curve(study: Study, days: int = 1) -> pl.DataFrame:
    """Each arm's share and its gain over the control, for each period of `days`, named by its first day."""
    return _estimates(study, study.chances.with_columns(day=(pl.col("day") - 1) // days * days + 1), "day")


def gain_by_kind(study: Study) -> pl.DataFrame:
    """Where an arm's memory gain comes from: its share and gain for each kind of lesson."""
    return _estimates(study, study.chances_by_kind, "kind")


def learning_gain(study: Study) -> pl.DataFrame:
    """For each arm: its `share` of chances taken, its `gain` over the control, and whether it is a `learner`.

    `trend` is the gain in the last third of the days less that in the first. With no control it is the
    same for the bare share, which the world alone can move.
    """
    overall = _estimates(study, study.chances_by_kind)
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
    level = pl.when("alone").then("share").otherwise("gain")
    by_seed = (
        pl.concat(_gains(study, ends, "late"))
        .with_columns(level=level)
        .group_by("arm", "seed")
        .agg(trend=pl.col("level").filter("late").first() - pl.col("level").filter(~pl.col("late")).first())
    )
    return over_seeds(by_seed, ["arm"], trend=estimate)
