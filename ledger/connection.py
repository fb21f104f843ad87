"""Short connections to a ledger, and its creation and migration."""

import re
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b
from importlib.resources import files
from pathlib import Path

import duckdb

from ledger import files as layout
from ledger.files import LedgerError, LedgerHeld, quoted, refuse_newer

Connection = duckdb.DuckDBPyConnection

MIGRATIONS: Mapping[int, str] = {
    2: """
        ALTER TABLE actions ADD COLUMN as_sent VARCHAR;
        ALTER TABLE model_calls ADD COLUMN as_received VARCHAR;
    """,
}
"""The SQL that takes a ledger from the format before to each format. Entries are only ever added."""

# Older clients can open this storage version. Small row groups keep an append from rewriting much.
_WRITING = "STORAGE_VERSION 'v1.4.0', ROW_GROUP_SIZE 4096"
_CONFLICT = re.compile(
    r"set lock|already attached|file handle conflict|by another process|already open", re.I
)


def new_connection() -> Connection:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    # DuckDB draws its bar on standard output, where a command's answer goes.
    return connection.execute("SET enable_progress_bar = false")


def attach(connection: Connection, path: Path, name: str, *, write: bool, patience: float) -> None:
    """Attach a ledger, waiting up to `patience` seconds for another client to let go of it."""
    deadline = time.monotonic() + patience
    while True:
        try:
            connection.execute(
                f"ATTACH {quoted(path.resolve())} AS {name} ({_WRITING if write else 'READ_ONLY'})"
            )
            return
        except (duckdb.IOException, duckdb.ResourceInUseException) as error:
            if not _CONFLICT.search(str(error)):
                raise LedgerError(f"{path} cannot be opened: {error}") from error
            if time.monotonic() >= deadline:
                holder = re.search(r"held in (.+? \(PID \d+\))", str(error))
                who = holder[1] if holder else "another client"
                raise LedgerHeld(f"{path} is held open by {who}.") from error
            time.sleep(0.05)


@contextmanager
def connect(path: Path, *, write: bool = False, patience: float = 5) -> Iterator[Connection]:
    with new_connection() as connection:
        attach(connection, path, "ledger", write=write, patience=patience)
        connection.execute("USE ledger")
        yield connection


def read_meta(connection: Connection) -> dict[str, str]:
    try:
        return dict(connection.execute("SELECT name, value FROM meta").fetchall())
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        raise LedgerError("this DuckDB file is not a Daybook ledger.") from error


def write_meta(connection: Connection, name: str, value: object) -> None:
    connection.execute(f"DELETE FROM meta WHERE name = {quoted(name)}")
    connection.execute(f"INSERT INTO meta VALUES ({quoted(name)}, {quoted(value)})")


def _views() -> tuple[str, str]:
    sql = (files("ledger") / "views.sql").read_text(encoding="utf-8")
    return sql, blake2b(sql.encode(), digest_size=8).hexdigest()


def refresh_views(connection: Connection) -> None:
    sql, version = _views()
    if read_meta(connection).get("views") != version:
        connection.execute(f"BEGIN; {sql}")
        write_meta(connection, "views", version)
        connection.execute("COMMIT")


@contextmanager
def _replacing(path: Path) -> Iterator[Connection]:
    """Work on a copy, which takes the ledger's place only when it is whole."""
    draft = path.with_name(f"{path.name}.new")
    for leftover in (draft, path.with_name(f"{draft.name}.wal")):
        leftover.unlink(missing_ok=True)
    if path.exists():
        shutil.copyfile(path, draft)
    with connect(draft, write=True) as connection:
        yield connection
        refresh_views(connection)
        connection.execute("CHECKPOINT")
    draft.replace(path)


def create(path: Path) -> None:
    from ledger.schema import create_tables

    with _replacing(path) as connection:
        connection.execute("BEGIN")
        create_tables(connection)
        write_meta(connection, "format", layout.FORMAT)
        write_meta(connection, "folded", 0)
        connection.execute("COMMIT")


def marks_of(path: Path, patience: float) -> tuple[int, int]:
    """The format, and the last batch folded. It only reads, so a newer ledger is refused untouched."""
    with connect(path, patience=patience) as connection:
        meta = read_meta(connection)
    refuse_newer(path, int(meta["format"]))
    return int(meta["format"]), int(meta["folded"])


def format_of(path: Path, patience: float) -> int:
    return marks_of(path, patience)[0]


def migrate(path: Path, found: int, patience: float) -> None:
    with connect(path, write=True, patience=patience) as connection:
        connection.execute("CHECKPOINT")
    with _replacing(path) as connection:
        for target in range(found + 1, layout.FORMAT + 1):
            connection.execute(MIGRATIONS[target])
        write_meta(connection, "format", layout.FORMAT)
