"""Short connections to a ledger, and its creation and migration."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple, TypeVar

import duckdb

from ledger import files as layout
from ledger import views
from ledger.conditions import ACTIVE
from ledger.files import LedgerError, LedgerHeld, former_folder, identifier, quoted, refuse_newer, wal_path
from ledger.history import Broken, Mark

Connection = duckdb.DuckDBPyConnection
T = TypeVar("T")

MIGRATIONS: Mapping[int, str] = {
    2: """
        ALTER TABLE actions ADD COLUMN as_sent VARCHAR;
        ALTER TABLE model_calls ADD COLUMN as_received VARCHAR;
        ALTER TABLE trials ADD COLUMN open_turns INTEGER;
        ALTER TABLE trials ADD COLUMN memory_cost_usd DECIMAL(18, 8);
        ALTER TABLE trials ADD COLUMN agent_options JSON;
        ALTER TABLE trials ADD COLUMN memory_options JSON;
        ALTER TABLE trials ADD COLUMN factors JSON;
        ALTER TABLE trials ADD COLUMN confined BOOLEAN;
        ALTER TABLE notes ADD COLUMN folder JSON;
        ALTER TABLE studies ADD COLUMN caps_in_file JSON;
        ALTER TABLE studies ADD COLUMN folder VARCHAR;
        CREATE TABLE sources (source_id VARCHAR, path VARCHAR, text VARCHAR);
        CREATE TABLE changes (
            trial_id VARCHAR, changed_at TIMESTAMPTZ, wakes_done INTEGER,
            part VARCHAR, was VARCHAR, became VARCHAR
        );
        CREATE TABLE command_runs (
            trial_id VARCHAR, day INTEGER, wake INTEGER, confined BOOLEAN, exit_code INTEGER, output VARCHAR,
            input_tokens BIGINT, cached_tokens BIGINT, cache_write_tokens BIGINT, output_tokens BIGINT,
            cost_usd DECIMAL(18, 8), reserved_usd DECIMAL(18, 8), seconds DOUBLE, ended_at TIMESTAMPTZ
        );
        CREATE TABLE memory_calls (
            trial_id VARCHAR, day INTEGER, wake INTEGER, step VARCHAR, seq INTEGER, service VARCHAR,
            purpose VARCHAR, model VARCHAR, request JSON, text VARCHAR, finish_reason VARCHAR,
            input_tokens BIGINT, cached_tokens BIGINT, cache_write_tokens BIGINT, output_tokens BIGINT,
            reasoning_tokens BIGINT, cost_usd DECIMAL(18, 8), reserved_usd DECIMAL(18, 8), seconds DOUBLE,
            error VARCHAR, called_at TIMESTAMPTZ
        );
        CREATE TABLE memory_blocks (
            trial_id VARCHAR, day INTEGER, wake INTEGER, path VARCHAR, block INTEGER, data VARCHAR
        );
        CREATE TABLE choices (
            trial_id VARCHAR, day INTEGER, wake INTEGER, decision VARCHAR, kind VARCHAR, case_id VARCHAR,
            option VARCHAR, expert_option VARCHAR, made DECIMAL(18, 2), fixed DECIMAL(18, 2),
            best DECIMAL(18, 2), expert DECIMAL(18, 2), actual DECIMAL(18, 2), wasted DECIMAL(18, 2),
            lesson VARCHAR, stale_lesson VARCHAR
        );
    """,
}
"""The SQL that takes a ledger from the format before to each format. Entries are only ever added."""

# Older clients can open this storage version. Small row groups keep an append from rewriting much.
_WRITING = "STORAGE_VERSION 'v1.4.0', ROW_GROUP_SIZE 4096"
_HEADER_BYTES = 3 * 4096
_MEGABYTES = (96, 256, 1024, 4096)
_CONFLICT = re.compile(
    r"set lock|already attached|file handle conflict|by another process|already open", re.I
)
_engine: ContextVar[Connection | None] = ContextVar("engine", default=None)


def new_connection() -> Connection:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    # DuckDB draws its bar on standard output, where a command's answer goes.
    return connection.execute("SET enable_progress_bar = false")


def frugally(connection: Connection, work: Callable[[], T], *, least: int = 0) -> T:
    """DuckDB keeps every block that it reads, up to its limit, so work gets the least that will do.

    It may be begun several times. Long notes need the most, since 2,048 rows are unpacked at a time.
    `least` is in megabytes.
    """
    for limit in (each for each in _MEGABYTES if each >= least):
        with suppress(duckdb.OutOfMemoryException):
            connection.execute(f"SET threads = 2; SET memory_limit = '{limit}MB'")
            return work()
    connection.execute("RESET memory_limit")
    return work()


def attach(connection: Connection, path: Path, name: str, *, write: bool, patience: float) -> None:
    """Attach a ledger, waiting up to `patience` seconds for another client to let go of it."""
    deadline = time.monotonic() + patience
    while True:
        try:
            connection.execute(
                f"ATTACH {quoted(path.resolve())} AS {name} ({_WRITING if write else 'READ_ONLY'})"
            )
            return
        except duckdb.Error as error:
            if not _CONFLICT.search(str(error)):
                raise _damaged(path, error) from error
            if time.monotonic() >= deadline:
                holder = re.search(r"held in (.+? \(PID \d+\))", str(error))
                who = holder[1] if holder else "another client"
                raise LedgerHeld(f"{path} is held open by {who}.") from error
            time.sleep(0.05)


def _damaged(path: Path, why: object) -> Broken:
    return Broken(
        f"{path} cannot be opened: {why}. Put a whole copy back, or start afresh in an empty folder."
    )


@contextmanager
def one_engine() -> Iterator[Connection]:
    """Starting DuckDB costs more than a small fold, so each `connect` inside this takes its turn with one.

    An error leaves its ledger attached, and must end the block.
    """
    if engine := _engine.get():
        yield engine
        return
    with new_connection() as engine:
        token = _engine.set(engine)
        try:
            yield engine
        finally:
            _engine.reset(token)


@contextmanager
def connect(path: Path, *, write: bool = False, patience: float = 5) -> Iterator[Connection]:
    with one_engine() as connection:
        attach(connection, path, "ledger", write=write, patience=patience)
        yield connection.execute("USE ledger")
        connection.execute("USE memory; DETACH ledger")


@contextmanager
def writing(path: Path, patience: float = 5) -> Iterator[Connection]:
    """At its end all that was written is in the file itself, and not merely in its log."""
    with one_engine():
        with connect(path, write=True, patience=patience) as connection:
            yield connection
            connection.execute("CHECKPOINT")
        # DuckDB drops free blocks from the file's end, but its header still counts them. Telling that from
        # a cut takes a search, so they are put back. Only a new connection gives the header's count.
        with suppress(LedgerHeld), connect(path, patience=0) as connection:
            blocks, block_size = _blocks(connection)
            if path.stat().st_size < (whole := _HEADER_BYTES + blocks * block_size):
                os.truncate(path, whole)


def _blocks(connection: Connection) -> tuple[int, int]:
    """How many the ledger's header counts, and the size of each."""
    query = "SELECT total_blocks, block_size FROM pragma_database_size() WHERE database_name = 'ledger'"
    ((blocks, block_size),) = connection.execute(query).fetchall()
    return blocks, block_size


def read_meta(connection: Connection) -> dict[str, str]:
    try:
        return dict(connection.execute("SELECT name, value FROM meta").fetchall())
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        raise LedgerError("this DuckDB file is not a Daybook ledger.") from error


def write_meta(connection: Connection, name: str, value: object) -> None:
    connection.execute(f"DELETE FROM meta WHERE name = {quoted(name)}")
    connection.execute(f"INSERT INTO meta VALUES ({quoted(name)}, {quoted(value)})")


def _views() -> tuple[str, str]:
    sql = views.script()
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
    for leftover in (draft, wal_path(draft)):
        leftover.unlink(missing_ok=True)
    if path.exists():
        shutil.copyfile(path, draft)
    with writing(draft) as connection:
        yield connection
        refresh_views(connection)
    wal_path(path).unlink(missing_ok=True)  # DuckDB would apply a lost ledger's log to the new one.
    draft.replace(path)


def create(path: Path) -> None:
    from ledger.schema import create_tables

    with _replacing(path) as connection:
        connection.execute("BEGIN")
        create_tables(connection)
        write_meta(connection, "format", layout.FORMAT)
        write_meta(connection, "folded", 0)
        connection.execute("COMMIT")


class Header(NamedTuple):
    """`is_settled` if it has today's format and views, needs no log, and claims no runner."""

    format: int
    folded: Mark
    is_settled: bool


def header_of(path: Path, patience: float) -> Header:
    """It only reads, so a ledger that is newer or damaged is refused untouched."""
    if not path.exists():
        raise Broken(f"{path} is missing. Put it back, or start afresh in an empty folder.")
    with connect(path, patience=patience) as connection:
        try:
            meta = read_meta(connection)
            refuse_newer(path, found := int(meta["format"]))
            ((active,),) = connection.execute(f"SELECT count(*) FROM trials WHERE {ACTIVE}").fetchall()
            blocks, block_size = _blocks(connection)
            # DuckDB would notice only when it came to read a block that is gone. Free ones need not be there.
            held = (path.stat().st_size - _HEADER_BYTES) // block_size
            if held < blocks and held <= _last_block_in_use(connection):
                raise _damaged(path, "it has been cut short")
        except (duckdb.IOException, duckdb.SerializationException) as error:
            raise _damaged(path, error) from error
    current = (found, meta.get("views")) == (layout.FORMAT, _views()[1])
    folded = Mark(int(meta["folded"]), meta.get("seal", ""))
    return Header(found, folded, current and not active and not wal_path(path).exists())


def _last_block_in_use(connection: Connection) -> int:
    tables = connection.execute(
        "SELECT table_name FROM duckdb_tables() WHERE database_name = 'ledger'"
    ).fetchall()
    parts = ["SELECT block_id FROM pragma_metadata_info()"] + [
        "SELECT unnest([block_id] || additional_block_ids) "
        f"FROM pragma_storage_info({quoted(identifier(name))})"
        for (name,) in tables
    ]
    return int(
        connection.execute(f"SELECT max(block_id) FROM ({' UNION ALL '.join(parts)})").fetchall()[0][0]
    )


def migrate(path: Path, found: int, patience: float) -> None:
    """The original is kept, since only the release that wrote it may have its worlds."""
    from ledger.schema import comment_tables

    with connect(path, write=True, patience=patience) as connection:
        connection.execute("CHECKPOINT")
    (former := former_folder(path.parent, found)).mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, former / layout.LEDGER)
    with _replacing(path) as connection:
        for target in range(found + 1, layout.FORMAT + 1):
            connection.execute(MIGRATIONS[target])
        comment_tables(connection)
        write_meta(connection, "format", layout.FORMAT)
