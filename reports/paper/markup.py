"""Tables as CSV, Markdown and LaTeX, in each of which text from a ledger stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ledger.query import inert
from reports.text import printable

ROWS_ON_A_PAGE = 40

_MARKDOWN = re.compile(r"[\\`*_\[\]<>#|!~$&]")
_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    # A bracket or a star could be read as part of the line break before it, and two dashes as one.
    **{character: f"{{{character}}}" for character in "[]*-"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}",
}  # fmt: skip


class Table(NamedTuple):
    """`cells` are for reading, and the first `left` of a row are words. `data` has the figures unrounded."""

    name: str
    caption: str
    heads: list[str]
    cells: list[list[str]]
    left: int
    data: list[dict[str, object]]


def as_csv(rows: Iterable[Mapping[str, object]]) -> str:
    rows = list(rows)
    heads = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    lines: list[Iterable[object]] = [heads, *(map(row.get, heads) for row in rows)]
    for cells in lines:
        csv.writer(text).writerow(inert(printable(cell)) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def as_markdown(table: Table) -> str:
    rule = [":--" if place < table.left else "--:" for place in range(len(table.heads))]
    heads, *body = ([markdown(cell) for cell in row] for row in (table.heads, *table.cells))
    lines = [f"| {' | '.join(row)} |" for row in (heads, rule, *body)]
    return "\n".join([markdown(table.caption), "", *lines, ""])


def latex(text: str) -> str:
    return "".join(map(_in_latex, unicodedata.normalize("NFC", _one_line(text))))


def _in_latex(character: str) -> str:
    """pdfLaTeX stops at a letter that its font lacks, so it gets the code of any beyond Western Europe's."""
    plain = unicodedata.normalize("NFD", character)[0].isascii() and ord(character) < 256
    if plain or character in "£ßæÆøØ":
        return _LATEX.get(character, character)
    return rf"\ifdefined\Umathcode{{{character}}}\else{{[U+{ord(character):04X}]}}\fi{{}}"


def as_latex(table: Table) -> str:
    def line(row: list[str], left: int) -> str:
        figures = (re.sub(r"\{-\}(?=\\\$|\d)", "$-$", latex(cell)) for cell in row[left:])
        return " & ".join([*map(latex, row[:left]), *figures]) + r" \\"

    lines = [r"% Needs \usepackage{booktabs, graphicx}"]
    for start in range(0, len(table.cells), ROWS_ON_A_PAGE):
        caption = rf"\caption{{{latex(table.caption)}}}\label{{tab:{table.name}}}"
        lines += [
            r"\begin{table}[htbp]\centering\small",
            rf"\caption{{Table~\ref{{tab:{table.name}}}, continued.}}" if start else caption,
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * table.left}{'r' * (len(table.heads) - table.left)}}}",
            r"\toprule",
            line(table.heads, len(table.heads)),
            r"\midrule",
            *(line(row, table.left) for row in table.cells[start : start + ROWS_ON_A_PAGE]),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join([*lines, ""])
