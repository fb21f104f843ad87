"""Small things that several commands print. Text from a ledger is never markup."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reports.text import printable


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, wrap: int = 0) -> None:
    """In a file or a pipe, lines are as long as they need to be, or `wrap` long."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, name in enumerate(columns):
        numeric = any(type(row[number]) in (int, float, Decimal) for row in rows)
        table.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(cell)) for cell in row))
    console = Console()
    console.width = console.width if console.is_terminal else wrap or 100_000
    with console.capture() as drawn:
        console.print(table)
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()))


def _cell(value: object) -> str:
    return "" if value is None else f"{value:f}" if isinstance(value, Decimal) else printable(value)


def dollars(amount: Decimal | int | None, unknown: str = "") -> str:
    return unknown if amount is None else f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"


def say(text: str) -> None:
    with suppress(OSError):  # The terminal may have been closed.
        print(printable(text), file=sys.stderr, flush=True)


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"daybook: {printable(warning)}", file=sys.stderr)
