"""The charts, as Vega-Lite specifications without their data.

Text from a ledger enters one only as a literal, never as part of an expression.
"""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from math import ceil
from typing import Any, NamedTuple

Spec = dict[str, Any]

INK, FAINT, RULE, BAD, GOOD, BLUE = "#22252a", "#6b6f76", "#e9e6df", "#b5382c", "#2c7a57", "#2f6690"
COLOURS = (
    BLUE, "#c9941a", GOOD, "#8a55b0", "#2aa3ad", "#7a6a45", "#6f74c9", "#8fa630", "#14405e", "#5fb0e6",
)  # fmt: skip
"""For arms. None is red, which means a loss or a regression."""
GREYS = ("#8b8f96", "#4d5158", "#b4b7bc")
SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right")
SOLID, DASHED, DOTTED = [1, 0], [4, 3], [1, 3]
WIDTH, PANEL = 480, 150
_LINE, _LETTER = 13, 6.2
"""The height of a line of a label, and the width of a usual letter."""

CONFIG: Spec = {
    "font": 'Helvetica, Arial, "Liberation Sans", sans-serif',
    "lineBreak": "\n",
    "view": {"stroke": None},
    "title": {"anchor": "start", "color": INK, "fontSize": 14, "subtitleColor": FAINT, "offset": 12},
    "axis": {
        "domain": False, "ticks": False, "gridColor": RULE, "labelColor": FAINT, "labelFontSize": 11,
        "labelPadding": 6, "titleColor": FAINT, "titleFontWeight": "normal", "titleFontSize": 11,
    },
    "legend": {
        "orient": "bottom", "labelColor": INK, "labelFontSize": 11, "labelLimit": 0, "titleColor": FAINT,
        "titleFontWeight": "normal", "gradientThickness": 8, "gradientLength": 160, "offset": 10,
        "symbolLimit": 0, "symbolOpacity": 1,
    },
}  # fmt: skip


class Look(NamedTuple):
    """How one entry of a legend is drawn."""

    colour: str
    shape: str = "circle"
    dash: list[int] = SOLID


REGRESSION, IN_NOTES = "regression", "in the notes"
STEPS = {
    "revealed": Look(BLUE, "diamond"),
    "applied": Look(GOOD),
    "missed": Look(BAD, "cross"),
    "reversed": Look(INK, "triangle-down"),
    "stale": Look("#d98a1f", "square"),
    IN_NOTES: Look("#cfdfee", "M-1.4,-0.7H1.4V0.7H-1.4Z"),
}

_TIP = {"tooltip": {"field": "_tip"}, "description": {"field": "_tip"}}
_SHIFT = {"expr": "datum._shift"}


def wrapped(label: str) -> str:
    """On as many lines as it needs, since a label that is cut may lose the part that tells it apart."""
    return "\n".join(textwrap.wrap(label, 48))


def _number(field: str, title: str | None = None, axis: Spec | None = None, **scale: Any) -> Spec:
    axis = {"tickCount": 5} | (axis or {})
    return {"field": field, "type": "quantitative", "title": title, "axis": axis, "scale": scale}


def _days(days: int, field: str = "day") -> Spec:
    axis = {"tickMinStep": 1, "format": "d", "grid": False, "tickCount": min(days, 8)}
    return _number(field, "day", axis, domain=[0.5, days + 0.5], nice=False, zero=False)


def _layer(mark: str, encoding: Spec, having: str = "", **look: Any) -> Spec:
    """`having` names the fields without which a row is not part of this layer."""
    only = [{"filter": f"isValid(datum.{field})"} for field in having.split()]
    return {"mark": {"type": mark, **look}, "encoding": encoding, "transform": only}


def _stretches(mark: str, days: int, encoding: Spec, reach: float = 0.5, **look: Any) -> Spec:
    """A mark from each row's `first_day` to its `last_day`."""
    layer = _layer(
        mark, encoding | _TIP | {"x": _days(days, "from"), "x2": {"field": "to"}}, "first_day", **look
    )
    layer["transform"] += [
        {"calculate": f"datum.first_day - {reach}", "as": "from"},
        {"calculate": f"datum.last_day + {reach}", "as": "to"},
    ]
    return layer


def _keyed(field: str, looks: Mapping[str, Look], *channels: str, **more: Any) -> Spec:
    """Channels that share one legend."""
    ranges = {
        "color": [look.colour for look in looks.values()],
        "shape": [look.shape for look in looks.values()],
        "strokeDash": [look.dash for look in looks.values()],
    }
    key = {"field": field, "type": "nominal", "title": None, **more}
    return {name: key | {"scale": {"domain": list(looks), "range": ranges[name]}} for name in channels}


def _whole(layers: list[Spec], height: int, legend: Iterable[str] = (), **config: Spec) -> Spec:
    """`usermeta` tells a page how to fit the chart to another width."""
    entry = round(_widest(legend)) + 30
    config["legend"] = CONFIG["legend"] | {"columns": max(1, WIDTH // entry)}
    sizes = {"width": WIDTH, "height": height, "usermeta": {"legendEntry": entry}}
    return {"layer": layers, **sizes, "background": "white", "config": CONFIG | config}


def _widest(labels: Iterable[str]) -> float:
    return _LETTER * max((len(line) for label in labels for line in label.split("\n")), default=0)


def _in_rows(labels: Sequence[str], room: int, layers: list[Spec], legend: Iterable[str] = ()) -> Spec:
    """A row of height `room` for each `_label`. On a narrow screen, the labels go above their rows."""
    tallest = _LINE * max((label.count("\n") + 1 for label in labels), default=1)
    lines = "length(split(datum.value, '\\n'))"
    beside = {"labelColor": INK, "labelLimit": 0, "labelLineHeight": _LINE}
    beside |= {"labelOffset": {"expr": f"({lines} - 1) * {-_LINE / 2}"}}
    above = {
        "labelAlign": "left",
        "labelPadding": 0,
        "labelOffset": {"expr": f"{lines} * {-_LINE} - {room / 4}"},
    }
    y = {"field": "_label", "type": "nominal", "title": None, "scale": {"domain": list(labels)}}
    for layer in layers:
        if "data" not in layer:
            layer["encoding"] = layer["encoding"] | {"y": y}
    whole = _whole(layers, len(labels) * max(room, tallest + 6), legend, axisYDiscrete=beside)
    whole["usermeta"]["narrow"] = {
        "below": round(2.1 * _widest(labels)),
        "height": len(labels) * (room + tallest + 4),
        "config": {"axisYDiscrete": above},
    }
    return whole


def intervals(title: str, looks: Mapping[str, Look], yardsticks: Mapping[str, float]) -> Spec:
    """A `mean` and its interval in each row, over a faint dot for each seed's `value`."""
    marked = _TIP | _keyed("_label", looks, "color", legend=None)

    def x(field: str) -> Spec:
        return {"x": _number(field, title, zero=False, padding=14, nice=False)}

    lines = {"data": {"values": [{"at": at, "who": who} for who, at in yardsticks.items()]}}
    layers = [
        lines | _layer("rule", x("at"), color=FAINT, strokeDash=[2, 3]),
        lines | _layer("text", x("at") | {"text": {"field": "who"}}, color=FAINT, dy=-8, y=0),
    ] * bool(yardsticks)
    layers += [
        _layer("circle", marked | x("value"), "value", size=30, opacity=0.3),
        _layer(
            "rule", marked | x("low") | {"x2": {"field": "high"}}, "low", strokeWidth=3, strokeCap="round"
        ),
        _layer("circle", marked | x("mean"), "mean", size=120, opacity=1, stroke="white", strokeWidth=1.5),
    ]
    return _in_rows(list(looks), max(26, PANEL // max(3, len(looks))), layers)


def against_cost(title: str, cost_title: str, looks: Mapping[str, Look]) -> Spec:
    placed = _TIP | {"x": _number("cost", cost_title, {"labelBound": True}, padding=24, nice=False)}
    spread = {"y": _number("low", title), "y2": {"field": "high"}} | _keyed("_label", looks, "color")
    means = {"y": _number("mean", title)} | _keyed("_label", looks, "color", "shape")
    layers = [
        _layer("rule", placed | spread, "low", strokeWidth=2, xOffset=_SHIFT, x2Offset=_SHIFT),
        _layer("point", placed | means, "mean", filled=True, size=110, opacity=0.9, xOffset=_SHIFT),
    ]
    return _whole(layers, PANEL, looks)


def learning(days: int, lowest: float, looks: Mapping[str, Look]) -> Spec:
    """Each `line`, of which the first is the arm's own, over the days of its regressions."""
    axis = {"format": ".0%", "tickCount": 3}
    scale: Spec = {"domain": [lowest, 1], "clamp": True, "nice": False}
    point = {"x": _days(days), "y": _number("share", None, axis, **scale)}
    band = point | {"y": _number("low", None, axis, **scale), "y2": {"field": "high"}}
    own = next(iter(looks.values())).colour
    keyed = _keyed("line", looks, "color", "strokeDash", legend={"symbolType": "stroke"})
    layers = [
        _stretches("rect", days, {}, color=BAD, opacity=0.09),
        _stretches("rule", days, {"y": {"value": -5}}, color=BAD, strokeWidth=3),
        _layer("area", band, "low", color=own, opacity=0.16),
        _layer("line", point | keyed, "day", strokeWidth=1.8),
        _layer("circle", point | _TIP, "day _tip", color=own, size=28, opacity=1),
    ]
    return _whole(layers, PANEL, looks)


def by_week(days: int, looks: Mapping[str, Look]) -> Spec:
    weeks, left = ceil(days / 7), days % 7
    ticks = sorted(range(weeks, 0, -ceil(weeks / 5)))
    axis: Spec = {"values": ticks, "format": "d", "grid": False, "labelFlush": False}
    if left:
        axis["labelExpr"] = f"datum.value == {weeks} ? [datum.label, '{left} of 7 days'] : datum.label"
    point = {
        "x": _number("week", "week", axis, domain=[0.6, weeks + 0.4], nice=False),
        "y": _number("value", axis={"tickCount": 4}, zero=False),
    }
    dashes = {"strokeDash": {"condition": {"test": "datum._control", "value": DASHED}, "value": SOLID}}
    marks = point | _TIP | _keyed("_label", looks, "color", "shape")
    layers = [
        _layer("line", point | dashes | _keyed("_label", looks, "color"), strokeWidth=1.6, xOffset=_SHIFT),
        _layer("point", marks, filled=True, size=36 if weeks < 20 else 14, opacity=1, xOffset=_SHIFT),
    ]
    return _whole(layers, PANEL, looks)


def regret_map(days: int, most: float, labels: Sequence[str]) -> Spec:
    """Gains and losses share one scale, so that a small gain does not look like a large one."""
    scale = {"domain": [-most, 0, most], "range": [BLUE, "#f4f1ea", BAD], "interpolate": "lab"}
    colour = {"field": "regret", "type": "quantitative", "scale": scale, "title": "mean regret"}
    return _in_rows(labels, 22, [_stretches("bar", days, {"color": colour}, 0.46, height=19)])


def regret_bars(days: int) -> Spec:
    colour = {"condition": {"test": "datum.regret > 0", "value": BAD}, "value": BLUE}
    bars = {"y": _number("regret"), "y2": {"datum": 0}, "color": colour}
    return _whole([_stretches("rect", days, bars, 0.4)], PANEL)


def lesson_map(days: int, labels: Sequence[str]) -> Spec:
    """Each step of each lesson, over a band for the days on which the notes mentioned it."""
    steps = _TIP | {"x": _days(days)} | _keyed("step", STEPS, "color", "shape")
    layers = [
        _stretches("bar", days, {}, color=STEPS[IN_NOTES].colour, height=16, cornerRadius=3),
        _layer("point", steps, "day", filled=True, size=56, opacity=1, yOffset=_SHIFT),
    ]
    return _in_rows(labels, 28, layers, STEPS)
