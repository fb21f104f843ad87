"""The trace of an inferred lesson. Its names in the notes would prove nothing, so it is read from choices."""

import polars as pl

from reports.measures.statistics import estimate, over_seeds
from reports.reading.study import Study


def cause_traces(study: Study) -> pl.DataFrame:
    """A row for each hidden cause of the traced, finished trials that had enough cases to be found.

    If it has no `found_day`, `days_to_find` runs to its last case and is a floor. Only a cause that was
    found and then ended has `days_to_let_go`.
    """
    return study.of_finished(study.causes, "folder", "trial_id").sort("trial", "began_day", "lesson")


def causes_by_arm(study: Study) -> pl.DataFrame:
    """For each arm: its causes, how many it found, the days to find and to let go, and the money `wasted`.

    That is what a trial spent on precautions with no live cause.
    """
    traces = cause_traces(study)
    counts = traces.group_by("arm").agg(
        causes=pl.len(), found=pl.col("found_day").count(), ended=pl.col("days_to_let_go").count()
    )
    days = over_seeds(traces, ["arm"], days_to_find=estimate, days_to_let_go=estimate)
    spent = study.of_finished(study.choices_by_kind.group_by("trial").agg(pl.col("wasted").sum()))
    return (
        over_seeds(spent, ["arm"], wasted=estimate)
        .join(days, on="arm", how="left")
        .join(counts, on="arm", how="left")
        .with_columns(pl.col("causes", "found", "ended").fill_null(0))
        .sort("arm")
    )
