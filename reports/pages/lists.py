"""The viewer's lists: of trials, and of the wakes behind a point in a chart."""

from ledger.connection import Connection
from reports.pages.records import OF_ARM, TRIALS, NotFound, Query, Values, paged, rows

_ORDERS = {
    "trial": "trial_id", "score": "score", "status": "status", "seed": "seed", "days": "days_done",
    "outcome": "outcome", "perfect": "perfect", "cost": "cost_usd",
}  # fmt: skip
_NEEDING_ATTENTION = "kind <> 'trial', status IN ('finished', 'pending')"

_DAYS = f"""
WITH own AS (SELECT trial_id, seed, status FROM trials WHERE {OF_ARM}), told AS (
    SELECT trial_id, wake, count(*) AS chances, count(*) FILTER (step <> 'applied') AS misses
    FROM lessons SEMI JOIN own USING (trial_id)
    WHERE day BETWEEN $first AND $last AND step IN ('applied', 'missed', 'stale') GROUP BY ALL
), inferred AS (
    SELECT trial_id, wake, sum(best - made)::DOUBLE AS forgone
    FROM choices SEMI JOIN own USING (trial_id) WHERE day BETWEEN $first AND $last GROUP BY ALL
), graded AS (
    SELECT trial_id, wake, regret::DOUBLE AS regret FROM regret SEMI JOIN own USING (trial_id)
)
SELECT trial_id, seed, status, day, wake, chances, misses, forgone, regret, count(*) OVER () AS total
FROM own JOIN wakes USING (trial_id) LEFT JOIN told USING (trial_id, wake)
LEFT JOIN inferred USING (trial_id, wake) LEFT JOIN graded USING (trial_id, wake)
WHERE day BETWEEN $first AND $last OR chances > 0
ORDER BY regret DESC NULLS LAST, misses DESC NULLS LAST, forgone DESC NULLS LAST, trial_id, wake
"""


def trials_values(ledger: Connection, query: Query) -> Values:
    """`sort` names a column, after a `-` for largest first. Without it, trials in trouble come first."""
    sort, order = query.get("sort", ""), _NEEDING_ATTENTION
    if sort:
        if (column := _ORDERS.get(sort.removeprefix("-"))) is None:
            raise NotFound(f"Trials cannot be sorted by {sort}.")
        order = f"{column} {'DESC' if sort.startswith('-') else 'ASC'} NULLS LAST"
    chosen = f"""
        SELECT *, count(*) OVER () AS total FROM {TRIALS}
        WHERE ($arm = '' OR {OF_ARM}) AND $status IN ('', status) AND contains(lower(trial_id), lower($name))
        ORDER BY {order}, arm, seed, repeat, trial_id
    """
    filters = {name: query.get(name, "").strip() for name in ("arm", "status", "name")}
    return paged(ledger, query, chosen, **filters) | {"arms": arms(ledger), "sort": sort}


def arms(ledger: Connection) -> list[str]:
    return [
        row["arm"] for row in rows(ledger, "SELECT DISTINCT arm FROM trials WHERE kind = 'trial' ORDER BY 1")
    ]


def days_values(ledger: Connection, query: Query) -> Values:
    """One arm's wakes on some days, costliest first."""
    arm, first, last = query.get("arm", ""), query.whole("first"), query.whole("last")
    found = rows(ledger, f"SELECT unit, days FROM trials WHERE {OF_ARM} LIMIT 1", arm=arm)
    if not found:
        raise NotFound(f"This run has no arm {arm}.")
    asked = {"arm": arm, "first": first, "last": last}
    return asked | found[0] | paged(ledger, query, _DAYS, **asked)
