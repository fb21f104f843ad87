"""The spool: a SQLite file that takes each commit at once, whoever has the ledger open."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from ledger import files
from ledger.files import LedgerError, refuse_newer, spool_path

Rows = Mapping[str, Sequence[Mapping[str, Any]]]
"""New rows by table. JSON columns are given as JSON text, and money as text or Decimal."""

_SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS batches (id INTEGER PRIMARY KEY AUTOINCREMENT, made REAL, rows BLOB);
CREATE TABLE IF NOT EXISTS kept (kind TEXT, key TEXT, seq INTEGER, value BLOB, PRIMARY KEY (kind, key, seq));
PRAGMA user_version = {format};
COMMIT;
"""


class Spool:
    """Batches of rows on their way to the ledger, and whatever the runner must keep in step with them."""

    def __init__(self, folder: Path) -> None:
        path = spool_path(folder)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, timeout=60, isolation_level=None)
        try:
            found = self.format
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            raise LedgerError(
                f"{path} is damaged: {error}. Move {path.parent} away to go on from the ledger."
            ) from None
        refuse_newer(path, found)
        if not found:
            self._db.executescript(_SCHEMA.format(format=files.FORMAT))
        self._db.executescript("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8000000")

    @property
    def format(self) -> int:
        """The format of the ledger that its rows are meant for."""
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    @format.setter
    def format(self, number: int) -> None:
        self._db.execute(f"PRAGMA user_version = {number:d}")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written inside is durable together, or not at all. One inside another joins it."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def append(self, rows: Rows | bytes) -> None:
        encoded = rows if isinstance(rows, bytes) else encode(rows)
        self._db.execute("INSERT INTO batches (made, rows) VALUES (strftime('%s'), ?)", (encoded,))

    def put(self, kind: str, key: str, value: bytes, seq: int = 0) -> None:
        self._db.execute("INSERT OR REPLACE INTO kept VALUES (?, ?, ?, ?)", (kind, key, seq, value))

    def get(self, kind: str, key: str, limit: int = -1) -> list[bytes]:
        query = "SELECT value FROM kept WHERE kind = ? AND key = ? ORDER BY seq LIMIT ?"
        return [value for (value,) in self._db.execute(query, (kind, key, limit))]

    def every(self, kind: str) -> dict[str, bytes]:
        return dict(self._db.execute("SELECT key, value FROM kept WHERE kind = ?", (kind,)))

    def counts(self, kind: str) -> dict[str, int]:
        return dict(self._db.execute("SELECT key, count(*) FROM kept WHERE kind = ? GROUP BY key", (kind,)))

    def drop(self, kind: str, key: str, up_to: int = 2**62) -> None:
        self._db.execute("DELETE FROM kept WHERE kind = ? AND key = ? AND seq <= ?", (kind, key, up_to))

    def last_id(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[0])

    def start_after(self, batch_id: int) -> None:
        """Make a new spool continue an existing ledger."""
        self._db.execute("INSERT INTO batches (id) VALUES (?)", (batch_id,))
        self._db.execute("DELETE FROM batches")

    def waiting_since(self) -> float | None:
        """When the oldest batch that is still here was made."""
        oldest = self._db.execute("SELECT made FROM batches ORDER BY id LIMIT 1").fetchone()
        return oldest[0] if oldest else None

    def continues(self, folded: int) -> bool:
        """Whether it has all that comes after a ledger that is folded so far."""
        query = "SELECT coalesce(min(id) - 1, (SELECT max(seq) FROM sqlite_sequence), 0) FROM batches"
        return bool(self._db.execute(query).fetchone()[0] <= folded <= self.last_id())

    def batches(self, after: int, up_to: int, size: int) -> list[tuple[int, bytes]]:
        """The next batches, until they come to `size` bytes."""
        cursor = self._db.execute("SELECT id, rows FROM batches WHERE id > ? AND id <= ?", (after, up_to))
        taken = []
        while size > 0 and (batch := cursor.fetchone()):
            taken.append(batch)
            size -= len(batch[1])
        cursor.close()
        return taken

    def trim(self, up_to: int) -> None:
        self._db.execute("DELETE FROM batches WHERE id <= ?", (up_to,))

    def shrink(self) -> None:
        self._db.executescript("PRAGMA incremental_vacuum")


def encode(rows: Rows) -> bytes:
    return msgspec.json.encode({table: found for table, found in rows.items() if found})
