"""The pieces of a terminal report. All text goes through `plain`, so none is markup or a command."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from reports.summary.wording import NOTHING
from reports.text import printable

MOST_ROWS = 12
"""Unless a table says otherwise. The JSON has them all."""
EXAMPLES = 3

Parts = Iterator[RenderableType]


def standard_output() -> Console:
    """A pipe or a file has no width unless COLUMNS gives one, so sentences and rows stay whole there."""
    return Console(width=None if sys.stdout.isatty() or "COLUMNS" in os.environ else 10_000)


def show(console: Console, *parts: RenderableType) -> None:
    """Print without the spaces that Rich leaves at the ends of lines."""
    for part in parts:
        for line in console.render_lines(part, pad=False):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()
            console.print(text, soft_wrap=True)


def plain(text: object, style: str = "") -> Text:
    return Text(printable(text), style)


def table(
    heads: Sequence[str], body: Iterable[Sequence[object]], *, left: int = 1, most: int = MOST_ROWS
) -> Parts:
    """The first `left` columns are names, which may wrap. A column with nothing in it is left out."""
    cells = [[str(cell) for cell in row] for row in body]
    if not cells:
        return
    kept = [
        place for place in range(len(heads)) if any(row[place] not in ("", NOTHING) for row in cells[:most])
    ]
    grid = Table(box=None, pad_edge=False, header_style="dim")
    for place in kept:
        grid.add_column(plain(heads[place]), justify="left" if place < left else "right", overflow="fold")
    for row in cells[:most]:
        grid.add_row(*(plain(row[place]) for place in kept))
    yield grid
    if len(cells) > most:
        yield plain(f"... and {len(cells) - most} more, in --json.", "dim")


def bullets(lines: Iterable[str], mark: str = "-", style: str = "") -> Parts:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for line in lines:
        grid.add_row(Text(mark, style), plain(line))
    if grid.row_count:
        yield grid
