"""A day's data for one job, with its right answer."""

import operator
import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from businesses import Chance, table
from businesses.office.jobs import JOBS, Job
from businesses.office.rules import Row, Rule

_OPERATORS = {"-": operator.sub, "*": operator.mul}
_REDRAWS = 25


class Entry(NamedTuple):
    """A name on a sheet. `disputed` if anyone has given it another standing figure, which `holds` or not."""

    name: str
    disputed: bool = False
    holds: bool = False


class Sheet(NamedTuple):
    """`otherwise` is the line that each disputed name would get from someone who had its figure wrong."""

    rows: Sequence[Row]
    answer: dict[str, str]
    otherwise: dict[str, str | None]
    reference: str
    text: str


def standing_figure(job: Job, name: str, step: int = 0) -> Any:
    """The figure that the sheets carry for a name, or the one `step` places along from it."""
    figures = job.columns[job.standing]
    return figures[(sum(name.encode()) + step) % len(figures)]


def agreed_figure(job: Job, name: str) -> Any:
    """Two places along, which is far enough to change the answer."""
    return standing_figure(job, name, 2)


def draw_row(job: Job, name: str, rng: random.Random, shift: int = 0) -> Row:
    row: dict[str, Any] = {"name": name}
    for column, draw in job.columns.items():
        if column == job.standing:
            row[column] = standing_figure(job, name, shift)
        elif isinstance(draw, list):
            row[column] = rng.choice(draw)
        elif "span" in draw:
            first, last, step = draw["span"]
            row[column] = rng.randrange(first, last + 1, step)
        else:
            left, *rest = draw["of"]
            base = _OPERATORS[rest[0]](row[left], row[rest[1]]) if rest else row[left]
            row[column] = base + rng.choice(draw["by"])
    return row


def _telling_row(job: Job, name: str, rule: Rule, rng: random.Random) -> Row:
    """A row on which it matters which standing figure is used."""
    for _ in range(_REDRAWS):
        row = draw_row(job, name, rng)
        if job.solve([row], rule) != job.solve([row], rule, {name: agreed_figure(job, name)}):
            break
    return row


@lru_cache(maxsize=512)
def draw_sheet(
    seed: int, day: int, key: str, clauses: tuple[tuple[str, str], ...], entries: tuple[Entry, ...]
) -> Sheet:
    """A sheet whose answer has at least two lines, and never every name."""
    job, rule, rng = JOBS[key], dict(clauses), Chance(seed).rng("sheet", day, key)
    agreed = {entry.name: agreed_figure(job, entry.name) for entry in entries if entry.holds}
    for attempt in count():
        # The regulars' own figures can rule out every such sheet, so in the end those move too.
        leeway = attempt // _REDRAWS
        rows = [
            _telling_row(job, entry.name, rule, rng)
            if entry.disputed
            else draw_row(job, entry.name, rng, rng.randint(0, leeway))
            for entry in entries
        ]
        answer = job.solve(rows, rule, agreed)
        if 2 <= len(answer) < len(rows):
            break
    otherwise = {}
    for name, disputed, holds in entries:
        if disputed:
            mistaken = standing_figure(job, name) if holds else agreed_figure(job, name)
            otherwise[name] = job.solve(rows, rule, {**agreed, name: mistaken}).get(name)
    reference = f"{key[:3].upper()}-{rng.randrange(1000, 10000)}"
    when = f"on day {day}" if day else "last quarter"
    body = table("Rows", list(rows[0]), [list(row.values()) for row in rows])
    text = f"Sheet for the {job.title}, exported {when}. Reference {reference}.\n{body}"
    return Sheet(rows, answer, otherwise, reference, text)
