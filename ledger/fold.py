"""Moves rows from the spool to the ledger, each exactly once."""

import json
from contextlib import ExitStack, closing
from pathlib import Path

import duckdb
import msgspec
from filelock import FileLock, Timeout

from ledger import files as layout
from ledger.connection import (
    Connection,
    connect,
    create,
    format_of,
    marks_of,
    migrate,
    refresh_views,
    write_meta,
)
from ledger.files import LEDGER, WORKING, LedgerError, LedgerHeld, spool_path
from ledger.spool import Spool

BATCH_BYTES = 4_000_000
_TABLES = msgspec.json.Decoder(dict[str, msgspec.Raw])


def fold(folder: Path, patience: float = 5) -> None:
    """Bring the ledger up to date: create it, take in what the spool holds, and migrate it, as need be."""
    path = folder / LEDGER
    spooled = spool_path(folder).exists()
    if not spooled and format_of(path, patience) == layout.FORMAT:
        return
    (folder / WORKING).mkdir(exist_ok=True)
    try:
        with FileLock(folder / WORKING / "fold.lock", timeout=120), ExitStack() as stack:
            spool = stack.enter_context(closing(Spool(folder))) if spooled else None
            if spool and not path.exists():
                if not spool.continues(0):
                    raise LedgerError(f"{path} is missing. Put it back, or start afresh in an empty folder.")
                create(path)
            found, folded = marks_of(path, patience)
            if spool:
                _drain(spool, path, folded, patience, current=found == layout.FORMAT)
            if found < layout.FORMAT:
                migrate(path, found, patience)
            if spool and spool.format < layout.FORMAT:
                spool.format = layout.FORMAT
    except Timeout:
        raise LedgerHeld(f"{path} is being written by another Daybook process.") from None
    except duckdb.Error as error:
        raise LedgerError(f"{path} cannot be written: {error}") from error


def _drain(spool: Spool, path: Path, folded: int, patience: float, *, current: bool) -> None:
    if not spool.continues(folded):
        raise LedgerError(
            f"{path} does not belong with the spool beside it. Put the right one back, or delete "
            f"{path.with_name(WORKING)} to go on from this ledger."
        )
    if spool.waiting_since() is None:
        return
    last = spool.last_id()
    with connect(path, write=True, patience=patience) as connection:
        connection.execute("SET threads = 1")
        if current:
            refresh_views(connection)
        shapes = _shapes(connection)
        while batches := spool.batches(folded, last, BATCH_BYTES):
            folded = batches[-1][0]
            # The rows and the mark of how far they go commit together.
            connection.execute("BEGIN")
            _insert(connection, shapes, [rows for _, rows in batches])
            write_meta(connection, "folded", folded)
            connection.execute("COMMIT")
            spool.trim(folded)
    spool.trim(folded)
    spool.shrink()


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
        if table == "trials":
            latest = {row["trial_id"]: row for row in msgspec.json.decode(text)}
            text = msgspec.json.encode(list(latest.values())).decode()
            connection.execute(
                f"DELETE FROM trials WHERE trial_id IN (SELECT trial_id FROM ({source}))", {"rows": text}
            )
        elif table == "texts":
            source = f"SELECT DISTINCT * FROM ({source}) ANTI JOIN texts USING (text_id)"
        connection.execute(f"INSERT INTO {table} BY NAME {source}", {"rows": text})
