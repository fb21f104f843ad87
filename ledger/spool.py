"""The spool: a SQLite file that takes each commit at once, whoever has the ledger open."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import msgspec

from ledger import files, history, locks
from ledger.files import refuse_newer, spool_path
from ledger.history import Mark, WorkLost

Rows = Mapping[str, Sequence[Mapping[str, Any]]]
"""New rows by table. JSON columns are given as JSON text, and money as text or Decimal."""

PATIENCE = 60
# Some builds of SQLite write zeros over what is deleted, and here that is nearly all that was written.
_SETTINGS = "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8000000; PRAGMA secure_delete = OFF"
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
        self._folder, self._path = folder, spool_path(folder)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(self._path, timeout=PATIENCE, isolation_level=None)
        self._lock, self._precious = locks.Lock(folder, "spool"), False
        self._ledger = folder / files.LEDGER
        with self._naming_damage():
            refuse_newer(self._path, found := self.format)
            if not found:
                with self._alone():
                    self._db.executescript(_SCHEMA.format(format=files.FORMAT))
            self._db.executescript(_SETTINGS)
            self.last_id()
        self._file = self._path.stat().st_ino

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            self.close()
            raise WorkLost(f"{self._path} is damaged: {error}.") from None

    def require_sound(self) -> None:
        """Read every page, for a runner that is about to rely on them."""
        with self._naming_damage():
            if (verdict := self._db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict.rpartition("\n")[2])

    @property
    def is_in_place(self) -> bool:
        """SQLite would go on writing to a file that has been deleted or replaced."""
        try:
            found = self._path.stat()
        except FileNotFoundError:
            return False
        return found.st_ino == self._file and found.st_size > 0

    @property
    def has_lost_its_ledger(self) -> bool:
        """Until the first fold there need be none."""
        return not self._ledger.exists() and self.trimmed.batch > 0

    @property
    def is_behind(self) -> bool:
        """Whether it lacks batches that the folder is known to have had. The ledger need not be opened."""
        return history.reached(self._folder) > self.last_id()

    @property
    def format(self) -> int:
        """The format of the ledger that its rows are meant for."""
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    @format.setter
    def format(self, number: int) -> None:
        with self.transaction():
            self._db.execute(f"PRAGMA user_version = {number:d}")

    def close(self) -> None:
        self._db.close()
        self._lock.close()

    def _alone(self) -> AbstractContextManager[None]:
        """Before 3.51.3, SQLite can lose a commit made while another connection checkpoints the log.

        A checkpoint is the last step of a commit, after SQLite's own lock is gone. This lock covers both.
        """
        return self._lock.held(PATIENCE)

    @contextmanager
    def transaction(self, *, precious: bool = False) -> Iterator[None]:
        """All that is written inside is durable together, or not at all. One inside another joins it.

        What is `precious` cannot be had again for nothing, so the folder remembers that it had it.
        """
        if self._db.in_transaction:
            self._precious |= precious
            yield
            return
        with self._alone():
            self._db.execute("BEGIN IMMEDIATE")
            self._precious = precious
            with self._db:
                yield
            if self._precious:
                history.note_reached(self._folder, self.last_id())

    def _write(self, statement: str, *values: object) -> None:
        with nullcontext() if self._db.in_transaction else self.transaction():
            self._db.execute(statement, values)

    def append(self, rows: Rows | bytes) -> None:
        encoded = rows if isinstance(rows, bytes) else encode(rows)
        self._write("INSERT INTO batches (made, rows) VALUES (strftime('%s'), ?)", encoded)

    def put(self, kind: str, key: str, value: bytes, seq: int = 0) -> None:
        self._write("INSERT OR REPLACE INTO kept VALUES (?, ?, ?, ?)", kind, key, seq, value)

    def get(self, kind: str, key: str, limit: int = -1) -> list[bytes]:
        query = "SELECT value FROM kept WHERE kind = ? AND key = ? ORDER BY seq LIMIT ?"
        return [value for (value,) in self._db.execute(query, (kind, key, limit))]

    def every(self, kind: str) -> dict[str, bytes]:
        return dict(self._db.execute("SELECT key, value FROM kept WHERE kind = ?", (kind,)))

    def counts(self, kind: str) -> dict[str, int]:
        return dict(self._db.execute("SELECT key, count(*) FROM kept WHERE kind = ? GROUP BY key", (kind,)))

    def drop(self, kind: str, key: str, up_to: int = 2**62) -> None:
        self._write("DELETE FROM kept WHERE kind = ? AND key = ? AND seq <= ?", kind, key, up_to)

    def last_id(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[0])

    def start_after(self, folded: Mark) -> None:
        """Make a new spool continue an existing ledger."""
        self._write("INSERT INTO batches (id) VALUES (?)", folded.batch)
        self._write("DELETE FROM batches")
        self.put("seal", "", folded.seal.encode())

    def waiting_since(self) -> float | None:
        """When the oldest batch that is still here was made."""
        oldest = self._db.execute("SELECT made FROM batches ORDER BY id LIMIT 1").fetchone()
        return oldest[0] if oldest else None

    @property
    def trimmed(self) -> Mark:
        """Where the batches that are still here begin."""
        query = "SELECT coalesce(min(id) - 1, (SELECT max(seq) FROM sqlite_sequence), 0) FROM batches"
        return Mark(self._db.execute(query).fetchone()[0], b"".join(self.get("seal", "")).decode())

    def continues(self, folded: Mark) -> bool:
        """Whether the ledger's history is this one's, and all that comes after it is here."""
        mark = self.trimmed
        query = "SELECT id, rows FROM batches WHERE id <= ? ORDER BY id"
        for batch in self._db.execute(query, (folded.batch,)):
            mark = mark.after(*batch)
        # A ledger of format 1 has no seal.
        return mark == folded or (mark.batch == folded.batch and not (folded.seal or self.trimmed.seal))

    def batches(self, after: int, up_to: int, size: int) -> list[tuple[int, bytes]]:
        """The next batches, until they come to `size` bytes."""
        cursor = self._db.execute("SELECT id, rows FROM batches WHERE id > ? AND id <= ?", (after, up_to))
        taken = []
        while size > 0 and (batch := cursor.fetchone()):
            taken.append(batch)
            size -= len(batch[1])
        cursor.close()
        return taken

    def trim(self, folded: Mark) -> None:
        """Let go of what the ledger now has."""
        with self.transaction():
            self._write("DELETE FROM batches WHERE id <= ?", folded.batch)
            self.put("seal", "", folded.seal.encode())
        with self._alone():
            history.note_reached(self._folder, max(folded.batch, history.reached(self._folder)))
            self._db.executescript("PRAGMA incremental_vacuum")


def encode(rows: Rows) -> bytes:
    return msgspec.json.encode({table: found for table, found in rows.items() if found})
