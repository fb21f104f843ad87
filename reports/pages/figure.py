"""A chart with its title and its rows: what a page draws, and what `report --out` saves."""

import re
import textwrap
from collections.abc import Callable, Hashable, Iterable
from math import ceil, isfinite
from typing import Any, NamedTuple

from reports.pages.charts import Spec
from reports.text import printable

MOST_PERIODS = 100
"""A chart has at most this many steps of time, so that a page does not grow with the days."""

Datum = dict[str, Any]
"""A field that begins with `_` is for drawing alone: a mark's `_label`, `_tip`, `_link` or `_shift`."""


class Figure(NamedTuple):
    """`about` is the business or trial, which a page gives in a heading and a saved chart must say itself."""

    name: str
    """Safe as the name of a file."""
    about: str
    title: str
    spec: Spec
    rows: list[Datum]
    note: str = ""

    @property
    def data(self) -> list[Datum]:
        """What is drawn, with the same columns in every row."""
        columns = dict.fromkeys(name for row in self.rows for name in row if not name.startswith("_"))
        return [{name: row.get(name) for name in columns} for row in self.rows]

    def vega_lite(self, *, links: bool = False) -> Spec:
        """The whole chart, to stand alone."""
        title = {"text": _lines(self.title, 70), "subtitle": _lines(f"{self.about}. {self.note}", 100)}
        rows = [{name: cell for name, cell in row.items() if links or name != "_link"} for row in self.rows]
        return self.spec | {"title": title, "data": {"values": rows}}


def figure(about: str, title: str, spec: Spec, rows: Iterable[Datum], note: str = "") -> Figure | None:
    """None if there is nothing to draw."""
    cleaned = [{name: _cell(value) for name, value in row.items()} for row in rows]
    return Figure(file_name(f"{about} {title}"), about, title, spec, cleaned, note) if cleaned else None


def file_name(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:150]


def _cell(value: object) -> object:
    if isinstance(value, float):
        return float(f"{value:.9g}") if isfinite(value) else None
    return printable(value) if isinstance(value, str) else value


def _lines(text: str, width: int) -> list[str]:
    return textwrap.wrap(printable(text), width)


def period(length: int) -> int:
    return ceil(length / MOST_PERIODS)


def set_apart(rows: Iterable[Datum], place: Callable[[Datum], Hashable], pixels: float) -> list[Datum]:
    """Give each row a `_shift`, so that marks in the same place do not hide each other."""
    places: dict[Hashable, list[Datum]] = {}
    for row in rows:
        places.setdefault(place(row), []).append(row)
    return [
        row | {"_shift": (number - (len(together) - 1) / 2) * pixels}
        for together in places.values()
        for number, row in enumerate(together)
    ]
