"""The page for a whole study, as a file and in the viewer."""

from pathlib import Path
from typing import Any

from reports.pages.figures import businesses
from reports.pages.render import render, replace_file
from reports.reading.study import Study
from reports.summary.build import Summary
from reports.summary.verdict import where


def study_values(study: Study, summary: Summary) -> dict[str, Any]:
    worlds = businesses(study, summary)
    return {
        "name": " + ".join(folder.resolve().name for folder in study.folders),
        "s": summary,
        "seeds": study.trials["seed"].n_unique(),
        "businesses": worlds,
        "arm_of": {arm.arm: arm for arm in summary.arms},
        "colour": {arm: colour for world in worlds for arm, colour in world.colour.items()},
        "where": where,
    }


def write_report(study: Study, summary: Summary, path: Path) -> None:
    replace_file(path, render("study.html", live=False, **study_values(study, summary)))
