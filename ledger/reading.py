"""Opens one or more runs for reading, as fresh as they can be had."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from ledger import files as layout
from ledger.connection import Connection, attach, format_of, new_connection
from ledger.files import LEDGER, LedgerError, run_folder, spool_path
from ledger.fold import fold
from ledger.spool import Spool


class Reader(NamedTuple):
    """`warnings` say which ledgers are behind their runs, by how much, and why."""

    connection: Connection
    folders: list[Path]
    warnings: list[str]


@contextmanager
def read(*paths: str | os.PathLike[str], patience: float = 3) -> Iterator[Reader]:
    """Fold each run, then attach it read-only as `run1`, `run2` and so on, with the first in use.

    Close it soon: the runner cannot fold while anyone reads.
    """
    folders = [run_folder(path) for path in paths]
    folders = list({folder.resolve(): folder for folder in folders}.values())
    warnings = [warning for folder in folders if (warning := _freshen(folder, patience))]
    with new_connection() as connection:
        for number, folder in enumerate(folders, 1):
            attach(connection, folder / LEDGER, f"run{number}", write=False, patience=5 * patience)
        connection.execute("USE run1")
        yield Reader(connection, folders, warnings)


def _freshen(folder: Path, patience: float) -> str | None:
    try:
        fold(folder, patience)
    except (LedgerError, OSError, sqlite3.OperationalError) as error:
        if not (folder / LEDGER).exists() or format_of(folder / LEDGER, patience) != layout.FORMAT:
            raise
        if not (spool_path(folder).exists() and os.access(spool_path(folder), os.W_OK)):
            return f"{folder} cannot be written, so its ledger is read as it stands."
        with closing(Spool(folder)) as spool:
            since = spool.waiting_since()
        if since is not None:
            return f"{error} This answer lacks the last {time.time() - since:,.0f} s of the run."
        return str(error)
    return None
