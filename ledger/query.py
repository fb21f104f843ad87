"""A user's own SQL over one or more ledgers, and its answer as a file."""

import re
from pathlib import Path

import duckdb

from ledger.files import LedgerError, identifier, quoted
from ledger.reading import Reader

FORMATS = ("csv", "json", "parquet")
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"[+\-]?\d+(\.\d+)?"
_NEVER_A_FORMULA = re.compile(
    r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*|BOOLEAN|DATE|TIME.*"
)
_STRING_OR_NOT_FINITE = re.compile(r'("(?:[^"\\]|\\.)*")|-?Infinity|-?NaN')


def relations(reader: Reader, run: int = 1) -> list[str]:
    """The names of a ledger's tables and views."""
    query = "SELECT table_name FROM information_schema.tables WHERE table_catalog = ? ORDER BY ALL"
    return [name for (name,) in reader.connection.execute(query, [f"run{run}"]).fetchall()]


def select(reader: Reader, text: str) -> duckdb.DuckDBPyRelation:
    """The answer to one query. Over several runs, each table and view has all their rows, named by `run`."""
    connection = reader.connection
    statements = connection.extract_statements(text)
    kinds = [statement.type.name for statement in statements]
    if kinds == ["MULTI"]:
        # Any statement with a PIVOT in it has this type, and only a query can stand in brackets.
        text = f"FROM (\n{_before_semicolon(statements[0].query)}\n)"
    elif kinds != ["SELECT"]:
        raise LedgerError(
            "give one query that only reads, such as SELECT, FROM, PIVOT, DESCRIBE or SUMMARIZE."
        )
    if len(reader.folders) > 1:
        _pool(reader)
    return connection.sql(text)


def _before_semicolon(text: str) -> str:
    data = text.encode()  # Tokens are placed by byte.
    end = next((place for place, _ in duckdb.tokenize(text) if data[place : place + 1] == b";"), None)
    return data[:end].decode()


def _pool(reader: Reader) -> None:
    """A ledger that an older Daybook wrote may lack a view, and then adds no rows to it."""
    parts: dict[str, list[str]] = {}
    for number, folder in enumerate(reader.folders, 1):
        for name in map(identifier, relations(reader, number)):
            parts.setdefault(name, []).append(f"SELECT {quoted(folder)} AS run, * FROM run{number}.{name}")
    for name, selects in parts.items():
        reader.connection.execute(
            f"CREATE OR REPLACE VIEW memory.{name} AS {' UNION ALL BY NAME '.join(selects)}"
        )
    reader.connection.execute("USE memory")


def write(result: duckdb.DuckDBPyRelation, path: Path, form: str) -> None:
    if form == "csv":
        _write_csv(result, path)
    elif form == "json":
        _write_json(result, path)
    else:
        result.write_parquet(str(path))


def _write_csv(result: duckdb.DuckDBPyRelation, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, in the header too."""
    cells = []
    for number, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), 1):
        cell = f"#{number}" if _NEVER_A_FORMULA.fullmatch(str(kind)) else _inert_in_sql(f"#{number}")
        cells.append(f"{cell} AS {identifier(inert(name))}")
    result.project(", ".join(cells)).write_csv(str(path))


def inert(text: str) -> str:
    """Text that no spreadsheet would run as a formula."""
    return f"'{text}" if re.search(_FORMULA, text) and not re.fullmatch(_NUMBER, text) else text


def _inert_in_sql(cell: str) -> str:
    text = f"{cell}::VARCHAR"
    runs = f"regexp_matches({text}, '{_FORMULA}') AND NOT regexp_full_match({text}, '{_NUMBER}')"
    return f"CASE WHEN {runs} THEN '''' || {text} ELSE {text} END"


def _write_json(result: duckdb.DuckDBPyRelation, path: Path) -> None:
    """A list of row objects. DuckDB writes NaN and Infinity, which are not JSON, so they become null."""
    lines = path.with_name(f"{path.name}.lines")
    objects = result.set_alias("answer row").project('to_json("answer row")')
    objects.write_csv(str(lines), header=False, quotechar="", escapechar="", sep="\t")
    with lines.open(encoding="utf-8") as rows, path.open("w", encoding="utf-8") as file:
        file.write("[")
        for number, line in enumerate(rows):
            row = line.removesuffix("\n")
            if "NaN" in row or "Infinity" in row:
                row = _STRING_OR_NOT_FINITE.sub(lambda found: found[1] or "null", row)
            file.write(f"{',' if number else ''}\n{row}")
        file.write("\n]\n")
    lines.unlink()
