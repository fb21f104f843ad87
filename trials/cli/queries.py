"""Answers `daybook sql` in each of its formats."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import duckdb

from ledger import query
from ledger.reading import read
from trials.cli.display import print_table
from trials.cli.records import warn
from trials.errors import BadInput

MOST_ROWS_SHOWN = 1000


def answer(folders: Sequence[str], text: str, form: str, out: Path | None) -> None:
    if form == "table" and out:
        form = out.suffix.removeprefix(".").lower()
        if form not in query.FORMATS:
            raise BadInput(f"--out needs --format, or a name that ends in one of: {', '.join(query.FORMATS)}")
    if form == "parquet" and not out and sys.stdout.isatty():
        raise BadInput("Parquet is not for a terminal. Give --out FILE.")
    if out and out.suffix.lower() in (".duckdb", ".sqlite", ".wal"):
        raise BadInput(f"{out} looks like a database, and will not be written over.")
    with tempfile.TemporaryDirectory() as scratch:
        # The answer is taken whole first, so that a slow reader of the output does not hold the ledger.
        file = Path(scratch, "answer")
        with read(*folders) as reader:
            warn(reader.warnings)
            try:
                result = query.select(reader, text)
                if form == "table":
                    columns, rows = result.columns, result.limit(MOST_ROWS_SHOWN + 1).fetchall()
                else:
                    query.write(result, file, form)
            except duckdb.Error as error:
                raise BadInput(str(error)) from None
        if form == "table":
            print_table(columns, rows[:MOST_ROWS_SHOWN])
            if len(rows) > MOST_ROWS_SHOWN:
                warn([f"only the first {MOST_ROWS_SHOWN:,} rows are shown. --format csv gives all."])
        elif out:
            shutil.copyfile(file, out)
        else:
            with file.open("rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)
