"""Tables and lists as text: cheap for a model to read, and exact for a scripted player to parse."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import methodcaller


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A title line, a line of column names and a line for each row. Cells never contain " | "."""
    body = [" | ".join(map(str, row)) for row in rows]
    return "\n".join([f"{title}:", " | ".join(columns), *body]) if body else f"{title}: none"


def read_table(text: str, title: str) -> list[dict[str, str]]:
    """The rows of the table with that title, or no rows if `text` has none."""
    _, found, rest = f"\n{text}".partition(f"\n{title}:\n")
    if not found:
        return []
    lines = map(methodcaller("split", " | "), rest.split("\n"))
    columns = next(lines)
    rows = takewhile(lambda cells: len(cells) == len(columns), lines)
    return [dict(zip(columns, cells, strict=True)) for cells in rows]


def bullets(title: str, lines: Iterable[str]) -> str:
    return f"{title}:\n" + "\n".join(f"- {line}" for line in lines)
