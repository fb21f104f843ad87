"""What every page below the study needs: its query, rows of the ledger, and a trial's ancestry."""

from math import ceil
from typing import Any

import polars as pl

from ledger.conditions import PERFECT
from ledger.connection import Connection
from reports.reading.queries import INFERRED_KINDS

ROWS_A_PAGE = 200
TRIALS = f"(SELECT * EXCLUDE (updated_at) REPLACE ({PERFECT} AS perfect) FROM trials)"
OF_ARM = "kind = 'trial' AND (arm = $arm OR starts_with($arm, arm || ' #'))"
"""A report adds ` #2` to an arm's name where it keeps two editions of it apart."""


Values = dict[str, Any]


class NotFound(Exception):
    """The message says what the ledger lacks."""


class Query(dict[str, str]):
    """What follows the `?` in a page's address."""

    def whole(self, name: str, default: int = 0) -> int:
        text = self.get(name, str(default))
        if not (text.isascii() and text.isdigit() and len(text) < 16):
            raise NotFound(f"{text} is not a whole number that {name} can be.")
        return int(text)


def rows(ledger: Connection, query: str, **parameters: object) -> list[Values]:
    found = ledger.execute(query, parameters)
    names = [column[0] for column in found.description]
    return [dict(zip(names, row, strict=True)) for row in found.fetchall()]


def paged(ledger: Connection, query: Query, ordered: str, **parameters: object) -> Values:
    """The page that was asked for of some ordered rows, in which `total` counts them all."""
    page = query.whole("page", 1)
    found = rows(
        ledger, f"{ordered} LIMIT {ROWS_A_PAGE} OFFSET {max(0, page - 1) * ROWS_A_PAGE}", **parameters
    )
    if not page or (page > 1 and not found):
        raise NotFound(f"The list has no page {page}.")
    total = found[0]["total"] if found else 0
    return {"rows": found, "total": total, "page": page, "pages": ceil(total / ROWS_A_PAGE)}


def find_trial(ledger: Connection, trial_id: str) -> Values:
    if found := rows(ledger, f"FROM {TRIALS} WHERE trial_id = $id", id=trial_id):
        return found[0]
    raise NotFound(f"This run has no trial {trial_id}.")


def lineage(ledger: Connection, trial: Values) -> list[tuple[Values, range]]:
    """The trials whose wakes make up this one's history, eldest first, each with those wakes."""
    line = [(trial, range(trial["first_wake"], trial["last_wake"] + 1))]
    while line[0][1].start > 1 and (parent_id := line[0][0]["parent_trial_id"]):
        parent, end = find_trial(ledger, parent_id), line[0][1].start
        line.insert(0, (parent, range(min(parent["first_wake"], end), end)))
    return line


def history(ledger: Connection, trial: Values, query: str, **parameters: object) -> pl.DataFrame:
    """The rows of a query on `$id` that has a `wake`, for the trial and for the past that it inherited.

    The news of a fork's first morning is recorded with its parent, since it came before the two parted.
    """
    parts = []
    for owner, wakes in lineage(ledger, trial):
        part = pl.DataFrame(ledger.sql(query, params=parameters | {"id": owner["trial_id"]}))
        news = pl.col("step").is_in(["revealed", "reversed"]) if "step" in part.columns else pl.lit(False)
        inherited = (pl.col("wake") < wakes.stop) | (news & (pl.col("wake") == wakes.stop))
        parts.append(part if owner is trial else part.filter(inherited))
    whole = pl.concat(parts)
    if len(parts) > 1 and "step" in whole.columns:
        return whole.filter(~news | pl.struct("lesson", "step", "wake").is_first_distinct())
    return whole


# Release 0.1.0 gave the steps of the first morning to a wake 0.
TOLD_STEPS = f"""
SELECT greatest(wake, 1) AS wake, day, lesson, kind, truth, names::VARCHAR[] AS names, step, detail
FROM lessons WHERE trial_id = $id AND kind NOT IN {INFERRED_KINDS} ORDER BY rowid
"""
NOTES = """
SELECT wake, day, coalesce(text, '') AS text, notes_shown AS shown
FROM (SELECT wake, day, notes_shown FROM wakes WHERE trial_id = $id)
LEFT JOIN (SELECT wake, text FROM notes WHERE trial_id = $id) USING (wake) ORDER BY wake
"""
