"""Opens one or more runs for reading, as fresh as they can be had."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ledger import files as layout
from ledger import locks
from ledger.connection import Connection, attach, header_of, migrate, new_connection
from ledger.files import LEDGER, LedgerError, quoted, run_folder, spool_path, wal_path
from ledger.fold import fold, settle
from ledger.history import Broken
from ledger.spool import Spool


class Reader(NamedTuple):
    """`warnings` say which ledgers are behind their runs, by how much, and why.

    `scratch` is an empty folder that the connection may write in, and that goes when it is closed.
    """

    connection: Connection
    folders: list[Path]
    warnings: list[str]
    scratch: Path


@contextmanager
def read(*paths: str | os.PathLike[str], patience: float = 3, allow_files: bool = False) -> Iterator[Reader]:
    """Fold each run, then attach it read-only as `run1`, `run2` and so on, with the first in use.

    Neither a query nor a view in a ledger can reach other files, unless `allow_files` is set.
    Close it soon: the runner cannot fold while anyone reads.
    """
    folders = [run_folder(path) for path in paths]
    folders = list({folder.resolve(): folder for folder in folders}.values())
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary, "scratch")
        scratch.mkdir()
        found = [
            _freshen(folder, Path(temporary, f"{n}.duckdb"), patience) for n, folder in enumerate(folders)
        ]
        with new_connection() as connection:
            for number, (path, _) in enumerate(found, 1):
                attach(connection, path, f"run{number}", write=False, patience=5 * patience)
            connection.execute(f"USE run1; SET temp_directory = {quoted(scratch / 'spill')}")
            if not allow_files:
                connection.execute(
                    f"SET allowed_directories = [{quoted(scratch)}]; SET enable_external_access = false"
                )
            yield Reader(connection, folders, [warning for _, warning in found if warning], scratch)


def _freshen(folder: Path, spare: Path, patience: float) -> tuple[Path, str | None]:
    """The file to read, which is `spare` if the ledger cannot be put right in place, and any warning."""
    path = folder / LEDGER
    try:
        fold(folder, patience)
    except (LedgerError, OSError, sqlite3.OperationalError) as error:
        if not (path.exists() or isinstance(error, Broken)):
            raise
        header, running = header_of(path, patience), locks.runner(folder)
        warning = _behind(folder, error)
    else:
        return path, None
    if header.format == layout.FORMAT and (running or header.is_settled):
        return path, warning
    shutil.copyfile(path, spare)
    if wal_path(path).exists():
        shutil.copyfile(wal_path(path), wal_path(spare))
    if header.format < layout.FORMAT:
        migrate(spare, header.format, patience)
    if not running:
        settle(spare, locks.last_word(folder), patience)
    return spare, warning


def _behind(folder: Path, error: Exception) -> str | None:
    if isinstance(error, Broken):
        return str(error)
    if not spool_path(folder).exists():
        return None
    if not os.access(spool_path(folder), os.W_OK):
        return f"{folder} cannot be written, so its ledger is read as it stands."
    with closing(Spool(folder)) as spool:
        since = spool.waiting_since()
    if since is not None:
        return f"{error} This answer lacks the last {time.time() - since:,.0f} s of the run."
    return None
