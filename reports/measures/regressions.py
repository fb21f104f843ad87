"""Regressions: stretches of days on which an arm with notes made reliably less of its lessons."""

from math import ceil

import msgspec
import numpy as np
import polars as pl

from reports.measures.learning import FALSE, REVERSED, SHARE, VALUE, Ratio, tally
from reports.measures.stretches import MAX_PERIODS, Against, Among, Counts, Record, Stretch, find_stretches
from reports.reading.study import Study

LESSONS_NAMED = 5
_RATIOS: dict[Among, Ratio] = {"all": SHARE, "reversed": REVERSED, "false": FALSE, "value": VALUE}


class Regression(msgspec.Struct, frozen=True):
    """On these days the arm's `share` was below `reference`: its control's, or its own earlier level.

    `among` says what the share is of: the chances on all told lessons that held, on reversed ones or on false
    ones, or the value of inferred lessons. Without a control (`controlled` is false) a fall may be the
    world's doing. `p` is corrected for every stretch and arm searched.
    `lessons` are the told ones that were missed most.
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
    """One arm's chances and value, by seed and day, on the seeds given."""

    def __init__(self, study: Study, arm: str, days: int, seeds: list[int]) -> None:
        self.span = ceil(days / MAX_PERIODS)
        periods = ceil(days / self.span)
        self.rows: dict[Among, pl.DataFrame] = {}
        record: dict[Among, Counts] = {}
        for among, ratio in _RATIOS.items():
            rows = self.rows[among] = ratio.by_day(study)[arm].filter(pl.col("seed_place").is_in(seeds))
            places = ((rows["day"] - 1) // self.span).clip(0, periods - 1)
            unit = _stake(rows) if ratio.inferred else 1
            sums = (tally(study, rows, places, periods, column) for column in (ratio.top, ratio.bottom))
            record[among] = Counts(*(each if unit == 1 else each / unit for each in sums))
        self.record: Record = record


def _stake(choices: pl.DataFrame) -> float:
    """What hangs on a typical choice, so that money weighs as much as that many chances, in any currency."""
    possible = float(choices["possible"].sum())
    return float(choices["squares"].sum()) / possible if possible > 0 else 1


def regressions(study: Study) -> list[Regression]:
    """The regressions of every arm that keeps notes, in order of arm and day."""
    keepers = study.arms.filter(pl.col("strategy") != "none")
    records, own = {}, {}
    for arm, control, days in keepers["arm", "control", "days"].iter_rows():
        seeds = study.seeds.search_sorted(study.finished.filter(arm=control or arm)["seed"]).to_list()
        own[arm] = _Days(study, arm, days, seeds)
        records[arm] = own[arm].record, _Days(study, control, days, seeds).record if control else None
    falls = _one_for_each_fall(find_stretches(records), own)
    found = [_name(study, stretch, own[stretch.arm], *records[stretch.arm]) for stretch in falls]
    return sorted(found, key=lambda r: (r.arm, r.first_day, r.among, r.against))


def _one_for_each_fall(stretches: list[Stretch], arms: dict[str, _Days]) -> list[Stretch]:
    """Stretches with no chance between them are joined. Of those that then overlap, the longest stands."""
    joined: list[Stretch] = []
    for stretch in sorted(stretches):
        chances = arms[stretch.arm].record[stretch.among].chances
        last = joined[-1] if joined and joined[-1][:3] == stretch[:3] else None
        if last and not chances[:, last.last + 1 : stretch.first].any():
            joined[-1] = last._replace(last=stretch.last, p=min(last.p, stretch.p))
        else:
            joined.append(stretch)
    kept: list[Stretch] = []
    for stretch in sorted(joined, key=lambda each: each.first - each.last):
        same = [each for each in kept if (each.arm, each.among) == (stretch.arm, stretch.among)]
        if all(each.last < stretch.first or each.first > stretch.last for each in same):
            kept.append(stretch)
    return kept


def _name(study: Study, stretch: Stretch, own: _Days, ours: Record, control: Record | None) -> Regression:
    shares, references = stretch.by_seed(ours, control)
    within = pl.col("day").is_between(stretch.first * own.span + 1, (stretch.last + 1) * own.span)
    days = own.rows[stretch.among].filter(within, pl.col(_RATIOS[stretch.among].bottom) > 0)["day"].unique()
    step, rumour = pl.col("step"), pl.col("kind") == "rumour"
    failed = {
        "all": (step == "missed") & ~rumour,
        "reversed": (step == "stale") & ~rumour,
        "false": step.is_in(["missed", "stale"]) & rumour,
        "value": pl.lit(False),
    }[stretch.among]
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
