"""Regressions: stretches of days on which an arm with notes took reliably fewer of its chances."""

from math import ceil

import msgspec
import numpy as np
import polars as pl

from reports.learning import seed_shares
from reports.stretches import MAX_PERIODS, Against, Counts, Stretch, find_stretches
from reports.study import Study

LESSONS_NAMED = 5


class Regression(msgspec.Struct, frozen=True):
    """On these days the arm's `share` was below `reference`: its control's, or its own earlier level.

    Without a control (`controlled` is false) a fall may be the world's doing. `p` is corrected for every
    stretch and arm searched. `lessons` are those missed most, and `stale` is the part of the misses that
    acted on a lesson after its reversal.
    """

    arm: str
    against: Against
    controlled: bool
    first_day: int
    last_day: int
    share: float
    reference: float
    p: float
    seeds_down: list[int]
    seeds: int
    lessons: list[str]
    stale: float


def regressions(study: Study) -> list[Regression]:
    """The regressions of every arm that keeps notes, in order of arm and day."""
    shares = seed_shares(study, study.chances, "day")
    by_arm = {arm: rows for (arm,), rows in shares.partition_by("arm", as_dict=True).items()}
    seeds = np.unique(shares["seed"].to_numpy())
    counts, spans = {}, {}
    for arm, control, days in study.arms.filter(pl.col("strategy") != "none")[
        "arm", "control", "days"
    ].rows():
        if arm not in by_arm:
            continue
        ours, theirs = by_arm[arm], by_arm.get(control)
        if theirs is not None:
            ours = ours.join(theirs, on="seed", how="semi")
        spans[arm] = span = ceil(days / MAX_PERIODS)
        shape = (len(seeds), ceil(days / span))
        counts[arm] = (
            _grid(ours, seeds, span, shape),
            None if theirs is None else _grid(theirs, seeds, span, shape),
        )
    found = [
        _name(
            study, stretch, by_arm[stretch.arm], seeds, spans[stretch.arm], counts[stretch.arm][1] is not None
        )
        for stretch in find_stretches(counts)
    ]
    return sorted(found, key=lambda regression: (regression.arm, regression.first_day, regression.against))


def _grid(rows: pl.DataFrame, seeds: np.ndarray, span: int, shape: tuple[int, int]) -> Counts:
    periods = ((rows["day"].to_numpy() - 1) // span).clip(0, shape[1] - 1)
    cells = (np.searchsorted(seeds, rows["seed"].to_numpy()), periods)
    grid = Counts(np.zeros(shape), np.zeros(shape))
    np.add.at(grid.applied, cells, rows["applied"].to_numpy())
    np.add.at(grid.chances, cells, rows["chances"].to_numpy())
    return grid


def _name(
    study: Study, stretch: Stretch, days: pl.DataFrame, seeds: np.ndarray, span: int, controlled: bool
) -> Regression:
    within = pl.col("day").is_between(stretch.first * span + 1, (stretch.last + 1) * span)
    days = days.filter(within)
    misses = study.of_finished(study.steps.filter(within, pl.col("step").is_in(["missed", "stale"])))
    subject = pl.col("truth").str.split(": ").list.first()
    worst = (
        misses.filter(arm=stretch.arm).group_by(subject).len().sort(-pl.col("len").cast(pl.Int64), "truth")
    )
    missed = float((days["chances"] - days["applied"]).sum())
    return Regression(
        arm=stretch.arm,
        against=stretch.against,
        controlled=controlled,
        first_day=min(days["day"]),
        last_day=max(days["day"]),
        share=float(np.nanmean(stretch.shares)),
        reference=float(np.nanmean(stretch.references)),
        p=stretch.p,
        seeds_down=seeds[stretch.shares < stretch.references].tolist(),
        seeds=int(np.count_nonzero(~np.isnan(stretch.shares))),
        lessons=worst["truth"].head(LESSONS_NAMED).to_list(),
        stale=float(days["stale"].sum()) / missed,
    )
