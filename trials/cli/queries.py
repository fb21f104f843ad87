"""Answers `daybook sql` in each of its formats, and writes the files of `daybook export`."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

import duckdb

from ledger import query
from ledger.connection import frugally
from ledger.files import WORKING, identifier
from ledger.reading import Reader, read
from reports.text import printable, printable_json
from trials.cli.display import print_table, warn
from trials.errors import BadInput

MOST_ROWS_SHOWN = 1000
EXPORT_MEGABYTES = 1024
"""Enough to sort the transcript on disk. With no limit DuckDB would hold it all in memory."""


def answer(folders: Sequence[str], text: str, form: str, out: Path | None, *, allow_files: bool) -> None:
    if form == "table" and out:
        form = out.suffix.removeprefix(".").lower()
        if form not in query.FORMATS:
            raise BadInput(f"--out needs --format, or a name that ends in one of: {', '.join(query.FORMATS)}")
    if form == "parquet" and not out and sys.stdout.isatty():
        raise BadInput("Parquet is not for a terminal. Give --out FILE.")
    if out:
        _check_target(out)
    with tempfile.TemporaryDirectory() as scratch:
        # The answer is taken whole first, so that a slow reader of the output does not hold the ledger.
        file = Path(scratch, "answer")
        with read(*folders, allow_files=allow_files) as reader:
            warn(reader.warnings)
            try:
                result = query.select(reader, text)
                if form == "table":
                    columns, rows = result.columns, result.limit(MOST_ROWS_SHOWN + 1).fetchall()
                else:
                    _write(reader, result, file, form)
            except duckdb.PermissionException as error:
                raise BadInput(
                    f"{error}\nA query reads the ledger alone, unless --allow-files is given."
                ) from None
            except duckdb.Error as error:
                raise BadInput(str(error)) from None
        if form == "table":
            print_table(columns, rows[:MOST_ROWS_SHOWN])
            if len(rows) > MOST_ROWS_SHOWN:
                warn([f"only the first {MOST_ROWS_SHOWN:,} rows are shown. --format csv gives all."])
        elif out:
            shutil.copyfile(file, out)
        elif sys.stdout.isatty():
            with file.open(encoding="utf-8", newline="\n") as lines:
                sys.stdout.writelines(map(printable_json if form == "json" else printable, lines))
        else:
            with file.open("rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)


def _write(reader: Reader, result: duckdb.DuckDBPyRelation, file: Path, form: str) -> None:
    query.write(result, reader.scratch / "answer", form)
    shutil.move(reader.scratch / "answer", file)


def export(folder: Path, out: Path, form: str) -> list[Path]:
    """One file for each table and view, all from the same moment of the run, and the stored code."""
    from trials.replay.places import unpack_sources

    if out.exists() and not out.is_dir():
        raise BadInput(f"--out needs a folder, and {out} is a file.")
    with read(folder) as reader:
        warn(reader.warnings)
        out.mkdir(parents=True, exist_ok=True)
        if form == "inspect":
            from trials.adapters.inspect_logs import write_logs

            return write_logs(reader.connection, out)
        # A ledger can come from anyone, so a table's name is not trusted as a path.
        files = {name: out / f"{quote(name, safe='')}.{form}" for name in query.relations(reader)}
        for name, file in files.items():
            _check_target(file)
            try:
                write = partial(_write, reader, query.select(reader, f"FROM {identifier(name)}"), file, form)
                frugally(reader.connection, write, least=EXPORT_MEGABYTES)
            except duckdb.Error as error:
                raise BadInput(f"{name} cannot be written to {file}: {error}") from None
        unpack_sources(reader.connection, out / "code")
    return list(files.values())


def _check_target(out: Path) -> None:
    real = out.resolve()
    if real.suffix.lower() in (".duckdb", ".sqlite", ".wal") or WORKING in real.parts:
        raise BadInput(f"{out} looks like a database, and will not be written over.")
    if real.is_dir():
        raise BadInput(f"{out} is a folder. Name a file.")
    if not real.parent.is_dir():
        raise BadInput(f"{out} cannot be written: there is no folder {out.parent}.")
