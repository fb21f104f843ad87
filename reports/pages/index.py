"""Where each trial's rows lie in the ledger, so that a page reads those blocks and no others.

The tables have no index of their own, and DuckDB reads a little of every block of each column that a query
names. Rows are only ever added, so this one is extended and never rebuilt, unless the file is replaced.
"""

from collections.abc import Collection

import polars as pl

from ledger.connection import Connection, frugally
from ledger.files import quoted

_TABLES = (
    "actions",
    "model_calls",
    "memory_calls",
    "choices",
    "events",
    "lessons",
    "wakes",
    "notes",
    "regret",
)
_ADDED = """
SELECT '{0}' AS name, trial_id, min(rowid) AS first, max(rowid) AS last
FROM {0} WHERE rowid > {1} GROUP BY ALL
"""


class Index:
    def __init__(self) -> None:
        self._extents = pl.DataFrame()
        self._ends: dict[str, int] = {}
        self._mark: object = None

    def update(self, ledger: Connection) -> None:
        if self._latest_wake(ledger) != self._mark or not self._mark:
            self._extents, self._ends = pl.DataFrame(), {}
        query = " UNION ALL ".join(_ADDED.format(table, self._ends.get(table, -1)) for table in _TABLES)
        added = frugally(ledger, lambda: pl.DataFrame(ledger.sql(query)))
        self._extents = pl.concat([self._extents, added]) if len(self._extents) else added
        self._ends |= dict(added.group_by("name").agg(pl.col("last").max()).iter_rows())
        self._mark = self._latest_wake(ledger)

    def _latest_wake(self, ledger: Connection) -> object:
        """The last that was indexed. Another history would not have closed it at the same moment."""
        query = "SELECT trial_id, epoch_us(closed_at) FROM wakes WHERE rowid = ?"
        return ledger.execute(query, [self._ends.get("wakes", -1)]).fetchall()

    def focus(self, ledger: Connection, trial_ids: Collection[str]) -> None:
        """Let each large table's name stand, on this connection, for the rows of these trials alone."""
        self.update(ledger)
        own = self._extents.filter(pl.col("trial_id").is_in(list(trial_ids)))
        spans = own.group_by("name", "trial_id").agg(pl.col("first").min(), pl.col("last").max())
        conditions = {table: ["false"] for table in _TABLES}
        for table, trial_id, first, last in spans.iter_rows():
            conditions[table].append(f"rowid BETWEEN {first} AND {last} AND trial_id = {quoted(trial_id)}")
        for table, each in conditions.items():
            parts = (f"SELECT rowid, * FROM run1.{table} WHERE {condition}" for condition in each)
            ledger.execute(f"CREATE TEMP VIEW {table} AS {' UNION ALL '.join(parts)}")
