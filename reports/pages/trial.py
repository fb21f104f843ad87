"""The page of one trial: its days, its lessons and its checks."""

from ledger.connection import Connection
from reports.pages.figures import regret_bars
from reports.pages.lesson_map import lesson_map
from reports.pages.records import NOTES, TOLD_STEPS, Query, Values, find_trial, history, rows

_WAKES = """
WITH calls AS (
    SELECT wake, count(*) AS calls, count(*) FILTER (NOT ok) AS refused
    FROM actions WHERE trial_id = $id GROUP BY ALL
), missed AS (
    SELECT wake, count(*) AS misses
    FROM lessons WHERE trial_id = $id AND step IN ('missed', 'stale') GROUP BY ALL
)
SELECT day, wake, ended_by, epoch(closed_at) AS closed_at, coalesce(calls, 0) AS calls, refused, misses,
    notes, regret::DOUBLE AS regret
FROM wakes LEFT JOIN calls USING (wake) LEFT JOIN missed USING (wake)
LEFT JOIN (SELECT wake, length(text) AS notes FROM notes WHERE trial_id = $id) USING (wake)
LEFT JOIN (SELECT wake, regret FROM regret WHERE trial_id = $id) USING (wake)
WHERE trial_id = $id ORDER BY wake
"""
_LESSONS = """
WITH told AS (
    SELECT lesson, kind, arg_min(truth, rowid) AS truth, min(day) AS day,
        count(*) FILTER (step IN ('applied', 'missed', 'stale')) AS chances,
        count(*) FILTER (step IN ('missed', 'stale')) AS misses
    FROM lessons WHERE trial_id = $id AND kind NOT IN ('rate', 'rule', 'lag') GROUP BY ALL
), began AS MATERIALIZED (
    SELECT data::VARCHAR AS data FROM events WHERE trial_id = $id AND kind = 'cause_began'
), inferred AS (
    SELECT lesson, kind, min(day) AS day, count(*) AS chances, count(*) FILTER (made < best) AS misses
    FROM choices WHERE trial_id = $id AND lesson IS NOT NULL GROUP BY ALL
)
FROM told UNION ALL BY NAME
SELECT inferred.*, coalesce(data ->> 'truth', lesson) AS truth
FROM inferred LEFT JOIN began ON lesson = (data ->> 'lesson')
ORDER BY misses DESC, day, lesson
"""


def trial_values(ledger: Connection, query: Query) -> Values:
    trial = find_trial(ledger, trial_id := query.get("id", ""))
    wakes = rows(ledger, _WAKES, id=trial_id)
    regret: dict[int, float] = {}
    for wake in wakes:
        if wake["regret"] is not None:
            regret[wake["day"]] = regret.get(wake["day"], 0) + wake["regret"]
    return {
        "trial": trial,
        "wakes": wakes,
        "worst": max([0, *(wake["regret"] or 0 for wake in wakes)]),
        "checks": rows(ledger, "FROM checks WHERE trial_id = $id ORDER BY passed, kind, name", id=trial_id),
        "lessons": rows(ledger, _LESSONS, id=trial_id),
        "regret": regret_bars(trial, regret),
        "lesson_map": lesson_map(trial, history(ledger, trial, TOLD_STEPS), history(ledger, trial, NOTES)),
    }
