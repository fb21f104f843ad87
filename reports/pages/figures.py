"""Gives each chart its rows. Their number is bounded, so a page does not grow with its trials or days."""

from collections.abc import Iterable, Iterator
from itertools import cycle, groupby
from math import ceil, floor, isfinite
from typing import Any, NamedTuple

import polars as pl

from reports.measures.notes import has_name
from reports.measures.regressions import Regression
from reports.measures.regret import regret_by_day
from reports.measures.statistics import Estimate
from reports.pages import charts
from reports.reading.study import Study
from reports.summary import rows
from reports.summary.build import Summary
from reports.summary.wording import AMONG, counted, days, dollars, number, with_interval
from reports.text import printable

MOST_SEEDS = 40
MOST_PERIODS = 100
DAILY_UP_TO = 60
"""A longer trial's learning curve has a point for each week."""
MOST_PANELS = 12
MOST_LESSONS = 24
COLOURS = (
    "#2f6690", "#d9822b", "#2c7a57", "#9a4f96", "#c2453a", "#3aa0a8",
    "#8a6d3b", "#6f74c9", "#8fa630", "#d874a0", "#14405e", "#b89a1e",
)  # fmt: skip
GREYS = ("#8b8f96", "#4d5158", "#b4b7bc")

Datum = dict[str, Any]


class Figure(NamedTuple):
    title: str
    spec: charts.Spec
    rows: list[Datum]
    note: str = ""


def figure(title: str, spec: charts.Spec, data: Iterable[Datum], note: str = "") -> Figure | None:
    """None if there is nothing to draw."""
    cleaned = [{name: _cell(value) for name, value in datum.items()} for datum in data]
    return Figure(title, spec, cleaned, note) if cleaned else None


def _cell(value: object) -> object:
    if isinstance(value, float):
        return float(f"{value:.6g}") if isfinite(value) else None
    return printable(value) if isinstance(value, str) else value


def _period(length: int) -> int:
    return ceil(length / MOST_PERIODS)


def _first_day(span: int) -> pl.Expr:
    return (pl.col("day") - 1) // span * span + 1


class Business:
    """The figures of one business. Its arms are best first, and keep their colours throughout."""

    def __init__(self, study: Study, summary: Summary, name: str, regret: pl.DataFrame) -> None:
        self.study, self.summary, self.name, self._regret = study, summary, name, regret
        arms = [arm for arm in summary.arms if arm.business == name]
        colours, greys = cycle(COLOURS), cycle(GREYS)
        self.colour = {arm.arm: next(greys if arm.strategy == "none" else colours) for arm in arms}
        self.scored = all(arm.score and arm.score.seeds for arm in arms if arm.finished)
        self.measure = "score" if self.scored else "outcome"
        self.arms = sorted(arms, key=lambda arm: (not arm.finished, -(self._result(arm)["mean"] or 0)))
        self.finished = [arm for arm in self.arms if arm.finished]
        self._by_name = {arm.arm: arm for arm in arms}
        self.days, self.unit = max(arm.days for arm in arms), arms[0].unit

    def _mark(self, arm: str) -> Datum:
        found = self._by_name[arm]
        return {"label": found.label, "colour": self.colour[arm], "order": self.arms.index(found)}

    def _result(self, arm: rows.Arm) -> Datum:
        found = arm.score if self.scored else arm.outcome
        ends = {name: getattr(found, name, None) for name in ("mean", "low", "high")}
        return ends | {"tip": f"{arm.label}: {with_interval(found, self.measure)}"}

    def results(self) -> Figure | None:
        seeds = (
            self.study.finished.filter(business=self.name)
            .group_by("arm", "seed")
            .agg(pl.col(self.measure).mean())
            .sort("arm", "seed")
        )
        drawn = seeds.filter(pl.int_range(pl.len()).over("arm") < MOST_SEEDS)
        dots = (
            self._mark(arm) | {"seed": value, "tip": f"seed {seed}: {number(value, self.measure)}"}
            for arm, seed, value in drawn.iter_rows()
        )
        means = (self._mark(arm.arm) | self._result(arm) for arm in self.finished)
        which = "a seed" if len(drawn) == len(seeds) else f"one of the first {MOST_SEEDS} seeds"
        title = "Score by arm" if self.scored else f"Outcome by arm, in {self.unit}"
        note = f"Mean and 95% interval. Each faint dot is {which}."
        return figure(
            title, charts.arms(self.measure, self.scored, len(self.finished)), [*dots, *means], note
        )

    def against_cost(self) -> Figure | None:
        """With no price, the notes shown at each waking stand for it, since a model pays to read them."""
        priced = {arm.arm: arm.cost_usd for arm in self.finished if arm.cost_usd}
        shown = {row.arm: row.shown for row in self.summary.notes_health}
        costs = priced or {arm.arm: shown.get(arm.arm, 0) for arm in self.finished}
        if len(self.finished) < 2 or not any(costs.values()):
            return None
        points = []
        for arm, cost in costs.items():
            result = self._result(self._by_name[arm])
            price = f"{dollars(cost)} a trial" if priced else f"{cost:,.0f} characters"
            points.append(self._mark(arm) | result | {"cost": cost, "tip": f"{result['tip']}, for {price}"})
        axis = "US dollars a trial" if priced else "characters of notes shown at waking"
        note = "Up and to the left is better."
        if not priced:
            note += " No arm has a price, so the notes that it reads stand for its cost."
        elif left_out := len(self.finished) - len(priced):
            note += f" Not shown: {counted(left_out, 'arm')} with no price."
        return figure(
            f"{self.measure.title()} against cost", charts.against_cost(self.measure, axis), points, note
        )

    def learning(self, *, inferred: bool) -> tuple[list[Figure], int]:
        """A curve for each arm that is not a control, those with regressions first, and how many more."""
        summary = self.summary
        curves: dict[str, dict[int, tuple[Estimate, float | None]]] = {}
        for point in summary.learning_by_day if self.days <= DAILY_UP_TO else summary.learning_by_week:
            share = point.value_share if inferred else point.share
            if share.seeds and point.arm in self._by_name:
                expert = point.expert_value_share.mean if inferred else None
                curves.setdefault(point.arm, {})[point.day] = share, expert
        fell = [row for row in summary.regressions if (row.among == "value") == inferred]
        controls = {arm.control for arm in self.finished}
        arms = [arm for arm in self.finished if arm.arm in curves and arm.arm not in controls]
        arms.sort(key=lambda arm: all(row.arm != arm.arm for row in fell))
        # The panels share a scale, which goes below zero by quarters as far as superstition takes a curve.
        least = min((share.mean or 0 for curve in curves.values() for share, _ in curve.values()), default=0)
        lowest = min(0, floor(4 * least) / 4)
        when = "day" if self.days <= DAILY_UP_TO else "week from day"
        what = AMONG["value" if inferred else "all"]
        panels = []
        for arm in arms[:MOST_PANELS]:
            control = curves.get(arm.control or "", {})
            points = [
                {
                    "day": day,
                    "share": share.mean,
                    "low": share.mean if share.low is None else share.low,
                    "high": share.mean if share.high is None else share.high,
                    "control": control[day][0].mean if day in control else None,
                    "expert": expert,
                    "colour": self.colour[arm.arm],
                    "tip": f"{when} {day}: {number(share.mean, 'learning')} {what}",
                }
                for day, (share, expert) in curves[arm.arm].items()
            ]
            stretches = [_stretch(row) for row in fell if row.arm == arm.arm]
            note = "" if control else "Uncontrolled: there is no arm without notes to set beside it."
            panels.append(figure(arm.label, charts.learning(arm.days, lowest), [*points, *stretches], note))
        return [*filter(None, panels)], len(arms[MOST_PANELS:])

    def by_week(self) -> tuple[list[Figure], int]:
        """A panel for each of the business's own figures, and how many more. Minutes add up over a week."""
        every = _period(ceil(self.days / 7))
        metrics: dict[str, list[Datum]] = {}
        for row in self.summary.metrics_by_week:
            if row.arm in self._by_name and (row.week - 1) % every == 0:
                arm = self._by_name[row.arm]
                value = row.total if row.name.endswith("_minutes") else row.mean
                metrics.setdefault(row.name, []).append(
                    self._mark(row.arm)
                    | {"week": row.week, "value": value, "control": arm.strategy == "none"}
                    | {"tip": f"{arm.label}, week {row.week}: {number(value, 'outcome')}"}
                )
        names = sorted(metrics, key=lambda name: (name.endswith("_minutes"), name))
        panels = (
            figure(
                f"{name.replace('_', ' ')}, {'total' if name.endswith('_minutes') else 'mean'}",
                charts.by_week(ceil(self.days / 7)),
                metrics[name],
            )
            for name in names[:MOST_PANELS]
        )
        return [*filter(None, panels)], len(names[MOST_PANELS:])

    def regret(self) -> Figure | None:
        span = _period(self.days)
        periods = (
            self._regret.filter(pl.col("arm").is_in(list(self._by_name)))
            .group_by("arm", day=_first_day(span))
            .agg(pl.col("regret").sum())
            .sort("arm", "day")
        )
        cells = (
            self._mark(arm) | _regret_cell(day, min(day + span - 1, self.days), regret, self.unit, 0.5)
            for arm, day, regret in periods.iter_rows()
        )
        most = max(map(abs, periods["regret"]), default=0) or 1
        note = f"Each cell is the sum of {span} days." if span > 1 else ""
        return figure(f"Regret by day, in {self.unit}", charts.regret_map(self.days, most), cells, note)

    def example(self) -> tuple[str, Figure] | None:
        """The lesson map of the trial in which one fault in the notes cost most chances, or of the first."""
        faults = [row for row in self.summary.faults if row.arm in self._by_name]
        trials = self.study.finished.filter("traced", business=self.name)
        if worst := max(faults, key=lambda row: row.misses, default=None):
            trials = trials.filter(folder=worst.folder, trial_id=worst.trial_id)
        for trial in trials.sort(pl.col("strategy") == "none", "trial").head(1).iter_rows(named=True):
            steps, notes = (
                frame.filter(trial=trial["trial"]) for frame in (self.study.steps, self.study.notes)
            )
            if drawn := lesson_map(trial["trial_id"], steps, notes, trial["days"]):
                return trial["trial_id"], drawn
        return None


def businesses(study: Study, summary: Summary) -> list[Business]:
    regret = regret_by_day(study)
    return [Business(study, summary, name, regret) for name in sorted({arm.business for arm in summary.arms})]


def _stretch(fall: Regression) -> Datum:
    share = f"{number(fall.share, 'learning')} {AMONG[fall.among]}"
    tip = f"Regression on {days(fall.first_day, fall.last_day)}: {share}"
    return {"first": fall.first_day - 0.5, "last": fall.last_day + 0.5, "tip": tip}


def _regret_cell(first: int, last: int, regret: float, unit: str, reach: float) -> Datum:
    tip = f"{days(first, last)}: {number(regret, 'outcome')} {unit}"
    return {"first": first - reach, "last": last + reach, "regret": regret, "tip": tip}


def regret_bars(by_day: dict[int, float], length: int, unit: str) -> Figure | None:
    """One trial's regret."""
    bars = (
        _regret_cell(day, day, regret, unit, 0.4) | {"colour": charts.BAD if regret > 0 else COLOURS[0]}
        for day, regret in by_day.items()
    )
    return figure(f"Regret by day, in {unit}", charts.regret_bars(length), bars)


def lesson_map(title: str, steps: pl.DataFrame, notes: pl.DataFrame, length: int) -> Figure | None:
    """One trial's lessons, from its rows of a study's `steps` and `notes`."""
    failed = pl.col("step").is_in(["missed", "stale"])
    lessons = steps.group_by("lesson", maintain_order=True).agg(
        pl.col("day", "names", "truth").first(), misses=failed.sum(), steps=pl.len()
    )
    chosen = (
        lessons.sort("misses", "steps", descending=True, maintain_order=True)
        .head(MOST_LESSONS)
        .sort("day", "lesson")
    )
    diary = [(day, text.casefold()) for day, text in notes.sort("wake")["day", "text"].iter_rows()]
    drawn = steps.unique(["lesson", "step", _first_day(_period(length))], keep="first", maintain_order=True)
    own = drawn.select("lesson", "day", "step", "truth").rows_by_key("lesson")
    marks: list[Datum] = []
    for order, lesson in enumerate(chosen.iter_rows(named=True)):
        # Two lessons can say the same, and an axis would give them one row.
        row = {"label": lesson["truth"] + "\u200b" * order, "order": order}
        since = [entry for entry in diary if entry[0] >= lesson["day"]]
        marks += [row | band for band in _mentions(since, [name.casefold() for name in lesson["names"]])]
        marks += [
            row | {"day": day, "step": step, "tip": f"Day {day}, {step}. {truth}"}
            for day, step, truth in own[lesson["lesson"]]
        ]
    note = "A band shows the days on which the notes mentioned the lesson, by a match on its key names."
    if len(chosen) < len(lessons):
        note += f" These are the {len(chosen)} of {len(lessons):,} lessons that were missed most."
    return figure(title, charts.lesson_map(length), marks, note)


def _mentions(diary: list[tuple[int, str]], names: list[str]) -> Iterator[Datum]:
    for mentioned, run in groupby(diary, lambda entry: all(has_name(entry[1], name) for name in names)):
        if mentioned and names:
            held = [day for day, _ in run]
            yield {
                "first": held[0] - 0.5,
                "last": held[-1] + 0.5,
                "tip": f"In the notes, {days(held[0], held[-1])}",
            }
