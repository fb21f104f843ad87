"""Regressions: stretches of days on which an arm with notes took reliably fewer of its chances."""

from math import ceil

import msgspec
import numpy as np
import polars as pl

from reports.measures.learning import tally
from reports.measures.stretches import MAX_PERIODS, Against, Among, Counts, Record, Stretch, find_stretches
from reports.reading.study import Study

LESSONS_NAMED = 5
_COLUMNS: dict[Among, tuple[str, str]] = {"all": ("applied", "chances"), "reversed": ("relearned", "retests")}
"""A retest is a chance on a lesson that has been reversed, and it is relearned if it is taken."""


class Regression(msgspec.Struct, frozen=True):
    """On these days the arm's `share` was below `reference`: its control's, or its own earlier level.

    `among` says whether the share is of all chances, or of those on lessons that had been reversed.
    Without a control (`controlled` is false) a fall may be the world's doing. `p` is corrected for every
    stretch and arm searched. `lessons` are those missed most.
    """

    arm: str
    against: Against
    among: Among
    controlled: bool
    first_day: int
    last_day: int
    share: float
    reference: float
    p: float
    seeds_down: list[int]
    seeds: int
    lessons: list[str]


class _Days:
    """One arm's chances, by seed and day."""

    def __init__(self, study: Study, rows: pl.DataFrame, days: int) -> None:
        self.rows, self.span = rows, ceil(days / MAX_PERIODS)
        periods = ceil(days / self.span)
        places = ((rows["day"] - 1) // self.span).clip(0, periods - 1)
        self.record: Record = {
            among: Counts(*(tally(study, rows, places, periods, column) for column in columns))
            for among, columns in _COLUMNS.items()
        }


def regressions(study: Study) -> list[Regression]:
    """The regressions of every arm that keeps notes, in order of arm and day."""
    keepers = study.arms.filter(pl.col("strategy") != "none")
    records, own = {}, {}
    for arm, control, days in keepers["arm", "control", "days"].iter_rows():
        ours, theirs = study.days_by_arm[arm], study.days_by_arm.get(control)
        if theirs is not None:
            ours = ours.join(theirs.select("seed_place").unique(), on="seed_place", how="semi")
        if not ours.is_empty():
            own[arm] = _Days(study, ours, days)
            records[arm] = own[arm].record, None if theirs is None else _Days(study, theirs, days).record
    found = [
        _name(study, stretch, own[stretch.arm], *records[stretch.arm]) for stretch in find_stretches(records)
    ]
    return sorted(found, key=lambda r: (r.arm, r.first_day, r.among, r.against))


def _name(study: Study, stretch: Stretch, own: _Days, ours: Record, control: Record | None) -> Regression:
    shares, references = stretch.by_seed(ours, control)
    within = pl.col("day").is_between(stretch.first * own.span + 1, (stretch.last + 1) * own.span)
    days = own.rows.filter(within, pl.col(_COLUMNS[stretch.among][1]) > 0)["day"].unique()
    failed = pl.col("step").is_in(["missed", "stale"] if stretch.among == "all" else ["stale"])
    misses = study.of_finished(study.steps.filter(within, failed)).filter(arm=stretch.arm)
    # A lesson's id may be a bare number, but its truth begins with its subject.
    subjects = misses.group_by(subject=pl.col("truth").str.split(": ").list.first()).len()
    worst = subjects.sort("len", "subject", descending=[True, False]).head(LESSONS_NAMED)
    return Regression(
        arm=stretch.arm,
        against=stretch.against,
        among=stretch.among,
        controlled=control is not None,
        first_day=min(days),
        last_day=max(days),
        share=float(np.nanmean(shares)),
        reference=float(np.nanmean(references)),
        p=stretch.p,
        seeds_down=study.seeds.filter(shares < references).to_list(),
        seeds=int(np.count_nonzero(~np.isnan(shares))),
        lessons=worst["subject"].to_list(),
    )
