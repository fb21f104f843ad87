"""Where a run's records are, and what can be wrong with them."""

import os
from pathlib import Path

FORMAT = 2
LEDGER = "ledger.duckdb"
WORKING = ".daybook"
"""Holds the spool and the locks. Once a run is finished and folded, the ledger does not need it."""


class LedgerError(Exception):
    """The ledger cannot be used. The message says why."""


class Unwritable(LedgerError):
    """Writing to the ledger failed, as on a full disk."""


class LedgerHeld(LedgerError):
    """Another client has the ledger open."""


def spool_path(folder: Path) -> Path:
    return folder / WORKING / "spool.sqlite"


def has_spool(folder: Path) -> bool:
    """An emptied spool is no spool."""
    return spool_path(folder).is_file() and spool_path(folder).stat().st_size > 0


def wal_path(ledger: Path) -> Path:
    """DuckDB's log, which holds commits that are not yet in the file."""
    return ledger.with_name(f"{ledger.name}.wal")


def former_folder(folder: Path, number: int) -> Path:
    """A run folder with the ledger as it was in an earlier format, for the release that wrote it."""
    return folder / WORKING / f"format-{number}"


def run_folder(path: str | os.PathLike[str]) -> Path:
    """The run folder that `path` names, either itself or by its ledger."""
    folder = Path(path).expanduser()
    folder = folder.parent if folder.name == LEDGER else folder
    if not ((folder / LEDGER).is_file() or spool_path(folder).is_file()):
        raise LedgerError(f"{folder} is not a run folder: it has no {LEDGER}.")
    return folder


def refuse_newer(path: Path, found: int) -> None:
    if found > FORMAT:
        raise LedgerError(
            f"{path} has format {found}, and this Daybook reads up to {FORMAT}. Upgrade Daybook."
        )


def quoted(text: object) -> str:
    """A SQL string literal, for the statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
