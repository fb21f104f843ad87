"""The charts of a study. Their rows are bounded, so a page does not grow with its trials or days."""

from collections import Counter
from collections.abc import Iterator
from itertools import cycle
from math import ceil

import polars as pl

from reports.measures.factors import Factor
from reports.measures.regret import regret_by_day
from reports.pages import charts
from reports.pages.charts import Look
from reports.pages.curves import curves
from reports.pages.figure import Datum, Figure, figure, period, set_apart
from reports.pages.lesson_map import lesson_map
from reports.pages.links import days_url, trial_url, url
from reports.reading.study import Study
from reports.summary import effects, rows
from reports.summary.build import Summary
from reports.summary.wording import counted, days, dollars, number, with_interval
from reports.text import printable

MOST_SEEDS = 40


class Business:
    """The figures of one business. Its arms are best first, and keep their looks throughout."""

    def __init__(self, study: Study, summary: Summary, name: str, regret: pl.DataFrame) -> None:
        self.study, self.summary, self.name, self._regret = study, summary, name, regret
        arms = [arm for arm in summary.arms if arm.business == name]
        colours, greys = cycle(charts.COLOURS), cycle(charts.GREYS)
        self.look = {
            arm.arm: Look(next(greys if arm.strategy == "none" else colours), shape)
            for arm, shape in zip(arms, cycle(charts.SHAPES))
        }
        self.scored = all(arm.score and arm.score.seeds for arm in arms if arm.finished)
        self.measure = "score" if self.scored else "outcome"
        self.arms = rows.ranked(arms)
        self.finished = [arm for arm in self.arms if arm.finished]
        self._by_name = {arm.arm: arm for arm in arms}
        self._label = {arm.arm: charts.wrapped(printable(arm.label)) for arm in arms}
        self._looks = {self._label[arm.arm]: self.look[arm.arm] for arm in self.finished}
        self.days, self.unit = max(arm.days for arm in arms), arms[0].unit

    def figures(self) -> list[Figure]:
        return [
            *filter(None, [self.results(), self.against_cost()]),
            *self.learning(inferred=True),
            *self.learning(inferred=False),
            *filter(None, [self.example(), self.regret()]),
            *self.by_week(),
        ]

    def _mark(self, arm: str) -> Datum:
        return {"arm": self._by_name[arm].label, "_label": self._label[arm]}

    def _result(self, arm: rows.Arm) -> Datum:
        found = arm.score if self.scored else arm.outcome
        ends = {name: getattr(found, name, None) for name in ("mean", "low", "high")}
        tip = f"{arm.label}: {with_interval(found, self.measure)}"
        return ends | {"_tip": tip, "_link": url("trials", arm=arm.arm)}

    def results(self) -> Figure | None:
        seeds = (
            self.study.finished.filter(business=self.name)
            .group_by("arm", "seed")
            .agg(pl.col(self.measure).mean(), pl.col("trial_id").min())
            .sort("arm", "seed")
        )
        drawn = seeds.filter(pl.int_range(pl.len()).over("arm") < MOST_SEEDS)
        dots = (
            self._mark(arm)
            | {"seed": seed, "value": value}
            | {"_tip": f"seed {seed}: {number(value, self.measure)}", "_link": trial_url(trial_id)}
            for arm, seed, value, trial_id in drawn.iter_rows()
        )
        means = (self._mark(arm.arm) | self._result(arm) for arm in self.finished)
        which = "a seed" if len(drawn) == len(seeds) else f"one of the first {MOST_SEEDS} seeds"
        title = "Score by arm" if self.scored else f"Outcome by arm, in {self.unit}"
        spec = charts.intervals(self.measure, self._looks, {"idle": 0, "expert": 1} if self.scored else {})
        note = f"Mean and 95% interval. Each faint dot is {which}."
        return figure(self.name, title, spec, [*means, *dots], note)

    def against_cost(self) -> Figure | None:
        """With no price, the notes shown at each waking stand for it, since a model pays to read them."""
        priced = {arm.arm: arm.cost_usd for arm in self.finished if arm.cost_usd}
        shown = {row.arm: row.shown for row in self.summary.notes_health}
        costs = priced or {arm.arm: shown.get(arm.arm, 0) for arm in self.finished}
        if len(self.finished) < 2 or not any(costs.values()):
            return None
        points: list[Datum] = []
        for arm, cost in costs.items():
            result = self._result(self._by_name[arm])
            price = f"{dollars(cost)} a trial" if priced else f"{cost:,.0f} characters"
            points.append(self._mark(arm) | result | {"cost": cost, "_tip": f"{result['_tip']}, for {price}"})
        dearest, best = max(costs.values()), max(abs(point["mean"]) for point in points) or 1
        points = set_apart(
            points, lambda at: (round(40 * at["cost"] / dearest), round(20 * at["mean"] / best)), 8
        )
        axis = "US dollars a trial" if priced else "characters of notes shown at waking"
        note = "Up and to the left is better."
        if not priced:
            note += " No arm has a price, so the notes that it reads stand for its cost."
        elif left_out := len(self.finished) - len(priced):
            note += f" Not shown: {counted(left_out, 'arm')} with no price."
        spec = charts.against_cost(self.measure, axis, {self._label[arm]: self.look[arm] for arm in costs})
        return figure(self.name, f"{self.measure.title()} against cost", spec, points, note)

    def learning(self, *, inferred: bool) -> list[Figure]:
        return curves(self.summary, self.finished, self.look, inferred=inferred)

    def by_week(self) -> list[Figure]:
        """A panel for each of the business's figures. Minutes are by the day, since a week can be short."""
        every = period(ceil(self.days / 7))
        metrics: dict[str, list[Datum]] = {}
        for row in self.summary.metrics_by_week:
            if (arm := self._by_name.get(row.arm)) and (row.week - 1) % every == 0:
                first, last = 7 * row.week - 6, min(7 * row.week, arm.days)
                if first > last:
                    continue
                value = row.total / (last - first + 1) if row.name.endswith("_minutes") else row.mean
                tip = f"{arm.label}, {days(first, last)}: {number(value, 'outcome')}"
                metrics.setdefault(row.name, []).append(
                    self._mark(row.arm)
                    | {"week": row.week, "days": last - first + 1, "value": value}
                    | {
                        "_tip": tip,
                        "_link": days_url(row.arm, first, last),
                        "_control": arm.strategy == "none",
                    }
                )
        spec = charts.by_week(self.days, self._looks)
        panels = (
            figure(
                self.name,
                name.replace("_", " ") + (" a day" if name.endswith("_minutes") else ", mean"),
                spec,
                set_apart(metrics[name], lambda at: (at["week"], f"{at['value']:.3g}"), 6),
            )
            for name in sorted(metrics, key=lambda name: (name.endswith("_minutes"), name))
        )
        return [*filter(None, panels)]

    def regret(self) -> Figure | None:
        if self._regret.is_empty():
            return None
        span = period(self.days)
        periods = (
            self._regret.filter(pl.col("arm").is_in(list(self._by_name)))
            .group_by("arm", day=(pl.col("day") - 1) // span * span + 1)
            .agg(pl.col("regret").sum())
            .sort("arm", "day")
        )
        cells = []
        for arm, first, regret in periods.iter_rows():
            last = min(first + span - 1, self.days)
            cell = _regret_cell(first, last, regret, self.unit)
            cells.append(self._mark(arm) | cell | {"_link": days_url(arm, first, last)})
        spec = charts.regret_map(self.days, max(map(abs, periods["regret"]), default=0) or 1, [*self._looks])
        note = f"Each cell is the sum of {span} days." if span > 1 else ""
        return figure(self.name, f"Regret by day, in {self.unit}", spec, cells, note)

    def example(self) -> Figure | None:
        """The lesson map of the trial in which one fault in the notes cost most chances, or of the first."""
        faults = [row for row in self.summary.faults if row.arm in self._by_name]
        trials = self.study.finished.filter("traced", business=self.name)
        if worst := max(faults, key=lambda row: row.misses, default=None):
            trials = trials.filter(folder=worst.folder, trial_id=worst.trial_id)
        for trial in trials.sort(pl.col("strategy") == "none", "trial").head(1).iter_rows(named=True):
            steps, notes = (
                frame.filter(trial=trial["trial"]) for frame in (self.study.steps, self.study.notes)
            )
            return lesson_map(trial, steps, notes)
        return None


def businesses(study: Study, summary: Summary) -> list[Business]:
    regret = regret_by_day(study)
    return [Business(study, summary, name, regret) for name in sorted({arm.business for arm in summary.arms})]


def effect(factor: Factor) -> Figure | None:
    """Each level of a factor against its baseline."""
    levels = [level for level in factor.levels if level.against and level.difference.seeds]
    labels = [charts.wrapped(printable(f"{level.level} less {level.against}")) for level in levels]
    marks = (
        {"level": level.level, "against": level.against, "_label": label}
        | {name: getattr(level.difference, name) for name in ("mean", "low", "high", "seeds")}
        | {"_tip": with_interval(level.difference, factor.measure, signed=True)}
        for level, label in zip(levels, labels, strict=True)
    )
    axis = f"difference in {factor.unit if factor.measure == 'outcome' else factor.measure.replace('_', ' ')}"
    spec = charts.intervals(axis, dict.fromkeys(labels, Look(charts.BLUE)), {"no difference": 0})
    note = "Mean and 95% interval, paired by seed and averaged over the other factors."
    return figure("Main effects", effects.title(factor), spec, marks, note)


def study_figures(study: Study, summary: Summary) -> Iterator[Figure]:
    """Every chart of the study, each with a name of its own."""
    uses: Counter[str] = Counter()
    own = (each for business in businesses(study, summary) for each in business.figures())
    for each in (*filter(None, map(effect, summary.factors)), *own):
        uses[each.name] += 1
        yield each._replace(name=f"{each.name}_{uses[each.name]}") if uses[each.name] > 1 else each


def _regret_cell(first: int, last: int, regret: float, unit: str) -> Datum:
    tip = f"{days(first, last)}: {number(regret, 'outcome')} {unit}"
    return {"first_day": first, "last_day": last, "regret": regret, "_tip": tip}


def regret_bars(trial: Datum, by_day: dict[int, float]) -> Figure | None:
    """One trial's regret."""
    trial_id, unit = trial["trial_id"], trial["unit"]
    bars = (
        _regret_cell(day, day, regret, unit) | {"_link": trial_url(trial_id, day)}
        for day, regret in by_day.items()
    )
    return figure(trial_id, f"Regret by day, in {unit}", charts.regret_bars(trial["days"]), bars)
