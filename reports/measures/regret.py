"""Which days went wrong, read from the regret that the runner graded."""

import polars as pl

from reports.measures.outcomes import mean_of_seeds, per_seed_mean
from reports.measures.statistics import estimate, over_seeds
from reports.reading.study import Study


def regret_totals(study: Study) -> pl.DataFrame:
    """For each arm, its regret a trial, and the regret that it saved against its control on the same seed.

    `unattributed` is the part of the gap to the expert that is charged to no wake: luck and evidence never
    gathered where there are inferred lessons, and whatever lay beyond a capped look-ahead.
    """
    gap = pl.col("expert_outcome") - pl.col("outcome")
    graded = study.graded.with_columns(unattributed=(gap - pl.col("regret")).round(2))
    by_seed = graded.group_by("arm", "seed").agg(pl.col("regret").mean())
    paired = study.against_control(by_seed).with_columns(saved=pl.col("regret_control") - pl.col("regret"))
    return (
        over_seeds(paired, ["arm"], regret=estimate, saved=estimate)
        .join(per_seed_mean(graded, ["arm"], "unattributed"), on="arm")
        .join(graded.group_by("arm").agg(graded=pl.len()), on="arm")
        .sort("arm")
    )


def regret_by_day(study: Study) -> pl.DataFrame:
    """For each arm and day, the mean regret. A trend in it is no sign of learning."""
    days = [
        mean_of_seeds(rows, "regret", "day").select(pl.lit(arm).alias("arm"), pl.all())
        for arm, rows in study.by_arm(study.regret.drop("wakes"), study.graded)
    ]
    return pl.concat(days).sort("arm", "day") if days else pl.DataFrame()


def costliest_days(study: Study, each: int = 3) -> pl.DataFrame:
    """Each arm's costliest wakes (20 at most), with the agent's calls and the expert's, as JSON."""
    trials = study.trials.select("trial", "arm", "folder", "trial_id", "seed", "unit")
    return (
        trials.join(study.costly_wakes, on="trial")
        .sort(-pl.col("regret"), "trial", "wake")
        .filter(pl.int_range(pl.len()).over("arm") < each)
        .drop("trial")
    )
