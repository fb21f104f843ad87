"""Moves rows from the spool to the ledger, each exactly once, and leaves the ledger whole by itself."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import duckdb
import msgspec

from ledger import files as layout
from ledger import history, locks
from ledger.conditions import ACTIVE
from ledger.connection import (
    Connection,
    Header,
    create,
    header_of,
    migrate,
    one_engine,
    refresh_views,
    write_meta,
    writing,
)
from ledger.files import LEDGER, WORKING, LedgerHeld, Unwritable, has_spool, wal_path
from ledger.history import Mark, WorkLost
from ledger.spool import Spool

BATCH_BYTES = 4_000_000
_TABLES = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ONE_ROW_A_TRIAL = ("trials", "specs")


def fold(folder: Path, patience: float = 5, *, by_runner: bool = False) -> bool:
    """Bring the ledger up to date, as need be: create it, take in the spool's rows, migrate it, and pause
    the trials that have lost their runner.

    Gives whether the spool carries on from the ledger. If not, it is missing or older, and can be rebuilt.
    """
    path, reached = folder / LEDGER, history.reached(folder)
    if not has_spool(folder) and (header := header_of(path, patience)).is_settled:
        _require_reached(folder, header.folded, reached)
        return False
    (folder / WORKING).mkdir(exist_ok=True)
    try:
        with locks.locked(folder, "fold", patience=120), one_engine(), ExitStack() as stack:
            spool = stack.enter_context(closing(Spool(folder))) if has_spool(folder) else None
            if spool and not path.exists() and spool.continues(Mark()) and reached <= spool.last_id():
                create(path)
            header = header_of(path, patience)
            if spool and not _carries_on(spool, header.folded, path):
                spool = None
            folded = _drain(spool, path, header, patience) if spool else header.folded
            if header.format < layout.FORMAT:
                if not by_runner and (runner := locks.runner(folder)):
                    raise LedgerHeld(f"{folder} cannot be migrated while it is being run by {runner}.")
                migrate(path, header.format, patience)
            if spool and spool.format < layout.FORMAT:
                spool.format = layout.FORMAT
            changed = not header.is_settled or folded != header.folded
            if changed and not (by_runner or locks.runner(folder)):
                settle(path, locks.last_word(folder), patience)
    except duckdb.Error as error:
        raise Unwritable(f"{path} cannot be written: {error}") from error
    _require_reached(folder, folded, reached)
    return bool(spool)


def _carries_on(spool: Spool, folded: Mark, path: Path) -> bool:
    """False for a spool that the ledger has passed. One that has what the ledger cannot take is refused."""
    if spool.continues(folded):
        return True
    if folded.batch > spool.last_id() and not folded.is_of_another_run_than(spool.trimmed):
        return False
    raise WorkLost(
        f"{path} does not belong with the spool beside it: it is an earlier copy, or another run's."
    )


def _require_reached(folder: Path, folded: Mark, reached: int) -> None:
    if folded.batch < reached:
        raise WorkLost(
            f"{folder} has lost its latest work: files in {WORKING} were deleted, cut or replaced."
        )


def rescue(spool: Spool, folder: Path) -> None:
    """Fold from a spool whose file has been deleted, and that only this process can still read."""
    (folder / WORKING).mkdir(exist_ok=True)
    with locks.locked(folder, "fold", patience=120):
        header = header_of(folder / LEDGER, patience=5)
        if spool.continues(header.folded):
            _drain(spool, folder / LEDGER, header, patience=5)


def settle(path: Path, cause: str, patience: float) -> None:
    """With no runner at work, no trial is running or about to, and no row is left in the ledger's log."""
    if not header_of(path, patience).is_settled:
        with _writing(path, patience) as connection:
            refresh_views(connection)
            connection.execute(f"UPDATE trials SET status = 'paused', cause = ? WHERE {ACTIVE}", [cause])


@contextmanager
def _writing(path: Path, patience: float) -> Iterator[Connection]:
    try:
        with writing(path, patience) as connection:
            yield connection.execute("SET threads = 1")
    except duckdb.Error as error:
        raise Unwritable(f"{path} cannot be written: {error}") from error


def _drain(spool: Spool, path: Path, header: Header, patience: float) -> Mark:
    """Take in all that the spool holds beyond the ledger, which it must continue. Gives the new mark."""
    folded, last = header.folded, spool.last_id()
    if spool.waiting_since() is None and not wal_path(path).exists():
        return folded
    with _writing(path, patience) as connection:
        if header.format == layout.FORMAT:
            refresh_views(connection)
        shapes = _shapes(connection)
        while batches := spool.batches(folded.batch, last, BATCH_BYTES):
            for batch in batches:
                folded = folded.after(*batch)
            # The rows and the mark of how far they go commit together.
            connection.execute("BEGIN")
            _insert(connection, shapes, [rows for _, rows in batches])
            write_meta(connection, "folded", folded.batch)
            write_meta(connection, "seal", folded.seal)
            connection.execute("COMMIT")
    spool.trim(folded)
    return folded


def _shapes(connection: Connection) -> dict[str, str]:
    """For each table, the structure that `from_json` needs to read its rows."""
    columns: dict[str, dict[str, str]] = {}
    query = "SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE database_name = 'ledger'"
    for table, name, kind in connection.execute(query).fetchall():
        columns.setdefault(table, {})[name] = "VARCHAR" if kind == "JSON" else kind
    return {table: json.dumps([shape]) for table, shape in columns.items()}


def _insert(connection: Connection, shapes: dict[str, str], batches: list[bytes]) -> None:
    pieces: dict[str, list[memoryview]] = {}
    for batch in batches:
        for table, rows in _TABLES.decode(batch).items():
            pieces.setdefault(table, []).append(memoryview(rows)[1:-1])
    for table, parts in pieces.items():
        text = f"[{b','.join(parts).decode()}]"
        source = f"SELECT unnest(r) FROM (SELECT unnest(from_json($rows, '{shapes[table]}')) AS r)"
        if table in _ONE_ROW_A_TRIAL:
            latest = {row["trial_id"]: row for row in msgspec.json.decode(text)}
            text = msgspec.json.encode(list(latest.values())).decode()
            connection.execute(
                f"DELETE FROM {table} WHERE trial_id IN (SELECT trial_id FROM ({source}))", {"rows": text}
            )
        elif table == "texts":
            source = f"SELECT DISTINCT * FROM ({source}) ANTI JOIN texts USING (text_id)"
        elif table == "sources":
            source = f"{source} EXCEPT SELECT source_id, path, text FROM sources"
        connection.execute(f"INSERT INTO {table} BY NAME {source}", {"rows": text})
