"""The chart of one trial's told lessons."""

from collections.abc import Iterator
from itertools import groupby

import polars as pl

from reports.measures.traces import trace_trial
from reports.pages import charts
from reports.pages.figure import Datum, Figure, figure, period, set_apart
from reports.pages.links import lesson_url, trial_url
from reports.summary.wording import days
from reports.text import printable

MOST_LESSONS = 24


def lesson_map(trial: Datum, steps: pl.DataFrame, notes: pl.DataFrame) -> Figure | None:
    """From the trial's rows of a study's `steps` and `notes`."""
    if steps.is_empty() or notes.is_empty():
        return None
    trial_id, notes = trial["trial_id"], notes.sort("wake")
    lessons = steps.group_by("lesson", maintain_order=True).agg(
        pl.col("day", "truth").first(), misses=pl.col("step").is_in(["missed", "stale"]).sum(), steps=pl.len()
    )
    chosen = lessons.sort("misses", "steps", descending=True, maintain_order=True).head(MOST_LESSONS)
    steps = steps.join(chosen, on="lesson", how="semi", maintain_order="left")
    traces = trace_trial(steps, notes)
    own = (
        steps.group_by(
            "lesson", "step", period=(pl.col("day") - 1) // period(trial["days"]), maintain_order=True
        )
        .agg(pl.col("day", "wake", "truth").first(), times=pl.len())
        .sort("period", "step")
        .rows_by_key("lesson", named=True)
    )
    labels: list[str] = []
    marks: list[Datum] = []
    for lesson, truth in chosen.sort("day", "lesson")["lesson", "truth"].iter_rows():
        # Two lessons can say the same, and an axis would give them one row.
        label = charts.wrapped(printable(truth))
        while label in labels:
            label += "\u200b"
        labels.append(label)
        row = {"lesson": lesson, "truth": truth, "_label": label}
        for first, last in _runs(notes, set(traces[lesson].kept)):
            if first > traces[lesson].steps[-1].day:
                break  # That is a later lesson with the same names.
            band = {"step": charts.IN_NOTES, "first_day": first, "last_day": last}
            marks.append(
                row
                | band
                | {
                    "_tip": f"In the notes, {days(first, last)}. {truth}",
                    "_link": lesson_url(trial_id, lesson),
                }
            )
        for step in set_apart(own[lesson], lambda step: step["period"], 8):
            times = f" {step['times']} times" if step["times"] > 1 else ""
            marks.append(
                row
                | {name: step[name] for name in ("step", "day", "times", "_shift")}
                | {"_tip": f"Day {step['day']}, {step['step']}{times}. {step['truth']}"}
                | {"_link": trial_url(trial_id, wake=max(1, step["wake"]))}
            )
    held = "the lines that told the lesson" if traces[lesson].diary.is_raw else "the lesson's key names"
    note = f"A band shows the days on which the notes held {held}."
    if len(chosen) < len(lessons):
        note += f" These are the {len(chosen)} of {len(lessons):,} lessons that were missed most."
    return figure(trial_id, "Told lessons by day", charts.lesson_map(trial["days"], labels), marks, note)


def _runs(notes: pl.DataFrame, kept: set[int]) -> Iterator[tuple[int, int]]:
    """The first and last day of each run of wakes that left the lesson in the notes."""
    for held, run in groupby(notes["wake", "day"].iter_rows(), lambda entry: entry[0] in kept):
        if held:
            wakes = list(run)
            yield wakes[0][1], wakes[-1][1]
