"""The page for a whole study, as a file and in the viewer."""

from pathlib import Path
from typing import Any

import polars as pl

from reports.pages.figures import businesses, effect
from reports.pages.render import render, replace_file
from reports.reading.study import Study
from reports.summary import effects
from reports.summary.build import Summary
from reports.summary.verdict import where

MOST_STOPS = 8


def study_values(study: Study, summary: Summary) -> dict[str, Any]:
    worlds = businesses(study, summary)
    return {
        "name": " + ".join(folder.resolve().name for folder in study.folders),
        "s": summary,
        "seeds": study.trials["seed"].n_unique(),
        "businesses": worlds,
        "arm_of": {arm.arm: arm for arm in summary.arms},
        "colour": {arm: look.colour for world in worlds for arm, look in world.look.items()},
        "days_done": study.trials["days_done"].sum(),
        "days_in_all": study.trials["days"].sum(),
        "stops": _stops(study),
        "where": where,
        "effects": effects,
        "effect": effect,
    }


def _stops(study: Study) -> list[dict[str, Any]]:
    """The paused and the failed trials, by the last line of their cause. Each group names its furthest."""
    done = pl.col("days_done")
    return (
        study.trials.filter(pl.col("status").is_in(["paused", "failed"]))
        .sort("wakes_done", "trial", descending=[True, False])
        .group_by(
            "folder",
            "status",
            pl.col("cause").str.strip_chars().str.split("\n").list.last(),
            maintain_order=True,
        )
        .agg(
            pl.col("trial_id", "wakes_done").first(),
            pl.col("days", "last_progress").max(),
            trials=pl.len(),
            day=done.first() + 1,
            least_done=done.min(),
            most_done=done.max(),
        )
        .sort("trials", descending=True, maintain_order=True)
        .head(MOST_STOPS)
        .to_dicts()
    )


def write_report(study: Study, summary: Summary, path: Path) -> None:
    replace_file(path, render("study.html", live=False, **study_values(study, summary)))
