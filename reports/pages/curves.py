"""Learning curves: a panel for each arm, and one more for each other share of it that fell."""

from collections.abc import Mapping, Sequence
from math import floor

from reports.measures.regressions import Regression
from reports.measures.statistics import Estimate
from reports.pages import charts
from reports.pages.charts import Look
from reports.pages.figure import Datum, Figure, figure
from reports.pages.links import days_url
from reports.summary import rows
from reports.summary.build import Summary
from reports.summary.wording import days, with_interval

DAILY_UP_TO = 60
"""A longer trial's curve has a point for each week."""

_SHARES = {
    "value": ("value_share", "value gained"),
    "all": ("share", "chances taken"),
    "reversed": ("reversed_share", "chances taken on reversed lessons"),
    "false": ("false_share", "chances taken on false lessons"),
}
"""For each `among` of a regression: the column of the curve that it is about, and its name."""
_OWN, _CONTROL, _EXPERT = "this arm", "no notes", "expert"
_LOOKS = {
    _CONTROL: Look(charts.FAINT, dash=charts.DASHED),
    _EXPERT: Look(charts.INK, dash=charts.DOTTED),
    charts.REGRESSION: Look(charts.BAD),
}


def curves(
    summary: Summary, arms: Sequence[rows.Arm], looks: Mapping[str, Look], *, inferred: bool
) -> list[Figure]:
    """For the arms of one business that are not controls, those with regressions first."""
    span = 1 if all(arm.days <= DAILY_UP_TO for arm in arms) else 7
    points: dict[str, list[rows.CurvePoint]] = {arm.arm: [] for arm in arms}
    for point in summary.learning_by_day if span == 1 else summary.learning_by_week:
        points.get(point.arm, []).append(point)

    def line(arm: str | None, column: str) -> dict[int, Estimate]:
        return {at.day: share for at in points.get(arm or "", []) if (share := getattr(at, column)).seeds}

    main, *others = ["value"] if inferred else ["all", "reversed", "false"]
    fell: dict[tuple[str, str], list[Regression]] = {}
    for fall in summary.regressions:
        fell.setdefault((fall.arm, fall.among), []).append(fall)
    # The panels share a scale, which goes below zero by quarters as far as superstition takes a curve.
    shares = [share.mean or 0 for arm in points for share in line(arm, _SHARES[main][0]).values()]
    lowest = min(0, floor(4 * min(shares, default=0)) / 4)
    controls = {arm.control for arm in arms}
    shown = [
        (arm, among)
        for arm in arms
        for among in (main, *others)
        if arm.arm not in controls and (among == main or (arm.arm, among) in fell)
    ]
    panels = []
    for arm, among in sorted(shown, key=lambda each: (each[0].arm, each[1]) not in fell):
        column, what = _SHARES[among]
        if not (own := line(arm.arm, column)):
            continue
        beside = {
            _CONTROL: line(arm.control, column),
            _EXPERT: line(arm.arm, "expert_value_share") if inferred else {},
        }
        marks = [_point(arm, day, span, share, what) for day, share in own.items()]
        marks += [
            {"line": name, "day": day, "share": share.mean, "seeds": share.seeds}
            for name, curve in beside.items()
            for day, share in curve.items()
        ]
        marks += _stretches(arm.arm, fell.get((arm.arm, among), []))
        drawn = {mark["line"] for mark in marks}
        key = {_OWN: Look(looks[arm.arm].colour)} | {name: _LOOKS[name] for name in _LOOKS if name in drawn}
        note = "The band is the 95% interval." if any(mark.get("low") is not None for mark in marks) else ""
        if all(beside[_EXPERT].get(day) == share for day, share in own.items()):
            note += " The expert's line lies under this arm's."
        if span > 1:
            note += " Each point is the week from that day."
        if not beside[_CONTROL] and arm.strategy != "none":
            note += " Uncontrolled: there is no result without notes to set beside it."
        spec = charts.learning(arm.days, lowest, key)
        panels.append(figure(arm.business, f"{arm.label}: {what}", spec, marks, note.strip()))
    return [*filter(None, panels)]


def _point(arm: rows.Arm, day: int, span: int, share: Estimate, what: str) -> Datum:
    last = min(day + span - 1, arm.days)
    return {
        "line": _OWN,
        "day": day,
        "share": share.mean,
        "low": share.low,
        "high": share.high,
        "seeds": share.seeds,
        "_tip": f"{days(day, last)}: {what} {with_interval(share, 'learning')}",
        "_link": days_url(arm.arm, day, last),
    }


def _stretches(arm: str, falls: Sequence[Regression]) -> list[Datum]:
    """A fall can be found against the control and against the arm's own past. It is drawn once."""
    joined: list[Datum] = []
    for fall in sorted(falls, key=lambda fall: fall.first_day):
        if not joined or fall.first_day > joined[-1]["last_day"]:
            joined.append({"line": charts.REGRESSION, "first_day": fall.first_day, "last_day": fall.last_day})
        stretch = joined[-1]
        first, last = stretch["first_day"], max(stretch["last_day"], fall.last_day)
        stretch |= {
            "last_day": last,
            "_tip": f"Regression on {days(first, last)}",
            "_link": days_url(arm, first, last),
        }
    return joined
