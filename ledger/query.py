"""A user's own SQL over one or more ledgers, and its answer as a file."""

from pathlib import Path

import duckdb

from ledger.files import LedgerError, quoted
from ledger.reading import Reader

FORMATS = ("csv", "json", "parquet")
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"[+\-]?\d+(\.\d+)?"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def relations(reader: Reader) -> list[str]:
    """The names of the ledger's tables and views."""
    query = "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'run1' ORDER BY ALL"
    return [name for (name,) in reader.connection.execute(query).fetchall()]


def select(reader: Reader, text: str) -> duckdb.DuckDBPyRelation:
    """The answer to one query. Over several runs, each table and view has all their rows, and a `run` column."""
    connection = reader.connection
    statements = connection.extract_statements(text)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        raise LedgerError("give one query that only reads, such as SELECT, FROM, DESCRIBE or SUMMARIZE.")
    if len(reader.folders) > 1:
        for name in map(identifier, relations(reader)):
            parts = (
                f"SELECT {quoted(folder)} AS run, * FROM run{number}.{name}"
                for number, folder in enumerate(reader.folders, 1)
            )
            connection.execute(f"CREATE OR REPLACE VIEW memory.{name} AS {' UNION ALL BY NAME '.join(parts)}")
        connection.execute("USE memory")
    return connection.sql(text)


def write(result: duckdb.DuckDBPyRelation, path: Path, form: str) -> None:
    """In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if form == "csv":
        cells = (
            f"{_inert(f'#{number}') if str(kind) in ('VARCHAR', 'JSON') else f'#{number}'} AS {identifier(name)}"
            for number, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), 1)
        )
        result = result.query("answer_rows", f"SELECT {', '.join(cells)} FROM answer_rows")
    options = "FORMAT json, ARRAY true" if form == "json" else f"FORMAT {form}"
    result.query("answer", f"COPY answer TO {quoted(path)} ({options})")


def _inert(cell: str) -> str:
    text = f"{cell}::VARCHAR"
    runs = f"regexp_matches({text}, '{_FORMULA}') AND NOT regexp_full_match({text}, '{_NUMBER}')"
    return f"CASE WHEN {runs} THEN '''' || {text} ELSE {text} END"
