"""The charts, in Altair. Each is drawn from the data set `rows`, which a `Figure` supplies.

No text from a ledger is ever part of a specification, so none can become a Vega expression.
"""

from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any, ParamSpec

import altair as alt
from altair.utils.schemapi import debug_mode

Spec = dict[str, Any]
P = ParamSpec("P")

INK, FAINT, RULE, BAD, GOOD = "#22252a", "#6b6f76", "#e9e6df", "#b5382c", "#2c7a57"
STEPS = {
    "revealed": ("#2f6690", "diamond"),
    "applied": (GOOD, "circle"),
    "missed": (BAD, "cross"),
    "reversed": (INK, "triangle-down"),
    "stale": ("#d98a1f", "square"),
}
ROW = 22
"""The height of a row, in a chart that has one for each arm or lesson."""
PANEL = 150

_CONFIG = {
    "background": "transparent",
    "font": '-apple-system, "Segoe UI", "Liberation Sans", sans-serif',
    "view": {"stroke": None},
    "axis": {
        "domain": False, "ticks": False, "gridColor": RULE, "labelColor": FAINT, "labelFontSize": 11,
        "labelPadding": 6, "titleColor": FAINT, "titleFontWeight": "normal", "titleFontSize": 11,
    },
    "axisYDiscrete": {"labelColor": INK, "labelFontSize": 12, "labelLimit": 300},
    "legend": {
        "orient": "top", "labelColor": FAINT, "titleColor": FAINT, "titleFontWeight": "normal",
        "titleOrient": "left", "gradientThickness": 8, "gradientLength": 140,
    },
}  # fmt: skip


def _chart(build: Callable[P, Any]) -> Callable[P, Spec]:
    """Checking a chart against the schema is most of Altair's time, so that is left to the tests."""

    @wraps(build)
    def spec(*args: P.args, **kwargs: P.kwargs) -> Spec:
        with debug_mode(False):
            drawn: Spec = build(*args, **kwargs).to_dict(validate=False)
        return drawn | {"data": {"name": "rows"}, "width": "container", "config": _CONFIG}

    return cache(spec)  # type: ignore[return-value]


def _rows() -> alt.Chart:
    return alt.Chart(alt.NamedData("rows"))


def _colour() -> alt.Color:
    return alt.Color("colour:N", scale=None)


def _row() -> alt.Y:
    return alt.Y("label:N", title=None, sort=alt.EncodingSortField("order", op="min"))


def _days(days: int, field: str = "day:Q") -> alt.X:
    axis = alt.Axis(tickMinStep=1, format="d", grid=False, tickCount=min(days, 8))
    return alt.X(
        field, title="day", axis=axis, scale=alt.Scale(domain=[0.5, days + 0.5], nice=False, zero=False)
    )


def _tip() -> alt.Tooltip:
    return alt.Tooltip("tip:N")


@_chart
def arms(title: str, scored: bool, count: int) -> Any:
    """A mean and its interval for each arm, over a faint dot for each seed."""
    base = _rows().encode(y=_row(), color=_colour(), tooltip=_tip())
    scale = alt.Scale(zero=scored, padding=14, nice=False)
    x = partial(alt.X, title=title, axis=alt.Axis(tickCount=6), scale=scale)
    layers = [
        base.mark_circle(size=26, opacity=0.3).encode(x=x("seed:Q")),
        base.mark_rule(strokeWidth=3, strokeCap="round").encode(x=x("low:Q"), x2="high:Q"),
        base.mark_circle(size=120, opacity=1, stroke="white", strokeWidth=1.5).encode(x=x("mean:Q")),
    ]
    yardstick = alt.Chart(alt.InlineData([{"at": 0, "who": "idle"}, {"at": 1, "who": "expert"}])).encode(
        x=x("at:Q")
    )
    yardsticks = [
        yardstick.mark_rule(color=FAINT, strokeDash=[2, 3]),
        yardstick.mark_text(color=FAINT, dy=-8, y=0).encode(text="who:N"),
    ]
    return alt.layer(*yardsticks * scored, *layers).properties(height=max(PANEL + 50, ROW * count))


@_chart
def against_cost(title: str, cost_title: str) -> Any:
    base = _rows().encode(
        x=alt.X(
            "cost:Q", title=cost_title, axis=alt.Axis(tickCount=6), scale=alt.Scale(padding=14, nice=False)
        ),
        color=_colour(),
        tooltip=_tip(),
    )
    y = alt.Y("mean:Q", title=title, axis=alt.Axis(tickCount=5))
    return alt.layer(
        base.mark_rule(strokeWidth=2).encode(y="low:Q", y2="high:Q"),
        base.mark_circle(size=120, opacity=0.9, stroke="white").encode(y=y),
    ).properties(height=PANEL + 20)


@_chart
def learning(days: int, lowest: float) -> Any:
    """One arm's share, with its control's and the expert's, over the days of its regressions."""
    axis = alt.Axis(format=".0%", tickCount=3)
    y = alt.Y("share:Q", title=None, axis=axis, scale=alt.Scale(domain=[lowest, 1], clamp=True, nice=False))
    fell = _rows().transform_filter("isValid(datum.first)").encode(x=_days(days, "first:Q"))
    curve = _rows().transform_filter("isValid(datum.day)").encode(x=_days(days))
    return alt.layer(
        fell.mark_rect(color=BAD, opacity=0.1).encode(x2="last:Q", tooltip=_tip()),
        fell.mark_text(color=BAD, align="left", dx=4, dy=-7, y=PANEL, text="regression"),
        curve.mark_area(opacity=0.16).encode(y="low:Q", y2="high:Q", color=_colour()),
        curve.mark_line(color=FAINT, strokeDash=[4, 3], strokeWidth=1.3, invalid="filter").encode(
            y="control:Q"
        ),
        curve.mark_line(
            color=INK, strokeDash=[1, 3], strokeWidth=1.6, strokeCap="round", invalid="filter"
        ).encode(y="expert:Q"),
        curve.mark_line(strokeWidth=2).encode(y=y, color=_colour()),
        curve.mark_circle(size=20, opacity=1).encode(y=y, color=_colour(), tooltip=_tip()),
    ).properties(height=PANEL)


@_chart
def by_week(weeks: int) -> Any:
    axis = alt.Axis(tickMinStep=1, tickCount=min(weeks, 6), format="d", grid=False)
    base = _rows().encode(
        x=alt.X("week:Q", axis=axis, scale=alt.Scale(domain=[0.8, weeks + 0.2], nice=False)),
        y=alt.Y("value:Q", title=None, axis=alt.Axis(tickCount=4), scale=alt.Scale(zero=False)),
        color=_colour(),
    )
    dash = alt.StrokeDash(
        "control:N", legend=None, scale=alt.Scale(domain=[False, True], range=[[1, 0], [4, 3]])
    )
    return alt.layer(
        base.mark_line(strokeWidth=1.8).encode(detail="label:N", strokeDash=dash),
        base.mark_circle(size=24, opacity=1).encode(tooltip=_tip()),
    ).properties(height=PANEL)


@_chart
def regret_map(days: int, most: float) -> Any:
    """Gains and losses share one scale, so that a small gain does not look like a large one."""
    scale = alt.Scale(domain=[-most, 0, most], range=["#2f6690", "#f4f1ea", BAD], interpolate="lab")
    return (
        _rows()
        .mark_rect(stroke="white", strokeWidth=1.5)
        .encode(
            x=_days(days, "first:Q"),
            x2="last:Q",
            y=_row(),
            color=alt.Color("regret:Q", scale=scale, title="mean regret"),
            tooltip=_tip(),
        )
        .properties(height=alt.Step(ROW))
    )


@_chart
def regret_bars(days: int) -> Any:
    return (
        _rows()
        .mark_rect()
        .encode(
            x=_days(days, "first:Q"),
            x2="last:Q",
            y=alt.Y("regret:Q", title=None, axis=alt.Axis(tickCount=4)),
            y2=alt.datum(0),
            color=_colour(),
            tooltip=_tip(),
        )
        .properties(height=PANEL)
    )


@_chart
def lesson_map(days: int) -> Any:
    """Each step of each lesson, over a band for the days on which the notes mentioned it."""
    colours, shapes = (list(each) for each in zip(*STEPS.values(), strict=True))
    base = _rows().encode(y=_row(), tooltip=_tip())
    return alt.layer(
        base.transform_filter("isValid(datum.first)")
        .mark_bar(color="#dfe9f2", height=ROW - 8, cornerRadius=3)
        .encode(x=_days(days, "first:Q"), x2="last:Q"),
        base.transform_filter("isValid(datum.step)")
        .mark_point(filled=True, size=60, opacity=0.9)
        .encode(
            x=_days(days),
            color=alt.Color("step:N", title=None, scale=alt.Scale(domain=list(STEPS), range=colours)),
            shape=alt.Shape("step:N", title=None, scale=alt.Scale(domain=list(STEPS), range=shapes)),
        ),
    ).properties(height=alt.Step(ROW - 3))
