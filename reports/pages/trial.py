"""What the viewer reads below a study: the list of trials, one trial, and one day of it."""

from math import ceil
from typing import Any

import polars as pl

from ledger.conditions import PERFECT
from ledger.connection import Connection
from reports.pages import figures
from reports.reading.day import days_of, read_day
from reports.reading.queries import INFERRED_KINDS

TRIALS_A_PAGE = 200

_STEPS = f"""
SELECT day, lesson, truth, names::VARCHAR[] AS names, step FROM lessons
WHERE trial_id = ? AND kind NOT IN {INFERRED_KINDS} ORDER BY rowid
"""
_NOTES = "SELECT wake, day, text FROM notes WHERE trial_id = ?"

Values = dict[str, Any]


class NotFound(Exception):
    """The message says what the ledger lacks."""


_TRIALS = f"(SELECT * EXCLUDE (updated_at) REPLACE ({PERFECT} AS perfect) FROM trials)"


def _rows(ledger: Connection, query: str, *parameters: object) -> list[Values]:
    found = ledger.execute(query, parameters)
    names = [column[0] for column in found.description]
    return [dict(zip(names, row, strict=True)) for row in found.fetchall()]


def _trial(ledger: Connection, trial_id: str) -> Values:
    if found := _rows(ledger, f"FROM {_TRIALS} WHERE trial_id = ?", trial_id):
        return found[0]
    raise NotFound(f"This run has no trial {trial_id}.")


def trials_values(ledger: Connection, arm: str | None, page: int) -> Values:
    """Trials that need attention come first."""
    query = f"""
        SELECT trial_id, kind, seed, status, days, days_done, score, outcome, unit, perfect, cost_usd
        FROM {_TRIALS} WHERE $1 IS NULL OR (kind = 'trial' AND (arm = $1 OR starts_with($1, arm || ' #')))
        ORDER BY kind <> 'trial', status IN ('finished', 'pending'), arm, seed, repeat, trial_id
    """
    trials = _rows(ledger, query, arm)
    pages = max(1, ceil(len(trials) / TRIALS_A_PAGE))
    if not 1 <= page <= pages:
        raise NotFound(f"The list of trials has no page {page}.")
    shown = trials[(page - 1) * TRIALS_A_PAGE : page * TRIALS_A_PAGE]
    return {"trials": shown, "total": len(trials), "arm": arm, "page": page, "pages": pages}


def trial_values(ledger: Connection, trial_id: str) -> Values:
    trial = _trial(ledger, trial_id)
    query = """
        WITH calls AS (
            SELECT wake, count(*) AS calls, count(*) FILTER (NOT ok) AS refused
            FROM actions WHERE trial_id = $1 GROUP BY ALL
        )
        SELECT day, wake, ended_by, coalesce(calls, 0) AS calls, coalesce(refused, 0) AS refused,
            length(text) AS notes, regret::DOUBLE AS regret
        FROM wakes LEFT JOIN calls USING (wake) LEFT JOIN notes USING (trial_id, wake, day)
        LEFT JOIN regret USING (trial_id, wake, day)
        WHERE trial_id = $1 ORDER BY wake
    """
    wakes = _rows(ledger, query, trial_id)
    regret: dict[int, float] = {}
    for wake in wakes:
        if wake["regret"] is not None:
            regret[wake["day"]] = regret.get(wake["day"], 0) + wake["regret"]
    steps, notes = (pl.DataFrame(ledger.sql(each, params=[trial_id])) for each in (_STEPS, _NOTES))
    return {
        "trial": trial,
        "wakes": wakes,
        "worst": max([0, *(wake["regret"] or 0 for wake in wakes)]),
        "checks": _rows(ledger, "FROM checks WHERE trial_id = ? ORDER BY passed, kind, name", trial_id),
        "regret": figures.regret_bars(regret, trial["days"], trial["unit"]),
        "lessons": figures.lesson_map("Lessons by day", steps, notes, trial["days"]),
    }


def day_values(ledger: Connection, trial_id: str, day: int) -> Values:
    trial, days = _trial(ledger, trial_id), days_of(ledger, trial_id)
    if day not in days:
        raise NotFound(f"{trial_id} has no closed wake on day {day}.")
    query = """
        SELECT wake, expert_actions, (
            SELECT coalesce(to_json(list(struct_pack(tool, args) ORDER BY seq)), '[]') FROM actions
            WHERE trial_id = $1 AND actions.wake = regret.wake AND ok AND handled_by = 'business'
        ) AS agent_actions
        FROM regret WHERE trial_id = $1 AND day = $2
    """
    # Release 0.1.0 gave the steps of the first morning to a wake 0.
    steps = """
        SELECT day, step, truth, detail FROM lessons
        WHERE trial_id = $1
            AND greatest(wake, 1) IN (SELECT wake FROM wakes WHERE trial_id = $1 AND day = $2)
        ORDER BY rowid
    """
    return {
        "trial": trial,
        "day": day,
        "before": max((other for other in days if other < day), default=None),
        "after": min((other for other in days if other > day), default=None),
        "wakes": read_day(ledger, trial_id, day),
        "graded": {row["wake"]: row for row in _rows(ledger, query, trial_id, day)},
        "steps": _rows(ledger, steps, trial_id, day),
    }
