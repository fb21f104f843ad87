"""`daybook report`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reports.text import printable
from trials.cli.ranking import is_results_file, show_ranking
from trials.errors import BadInput, require_extra

if TYPE_CHECKING:
    from reports import Study, Summary

Arms = Annotated[
    list[str] | None,
    typer.Option(
        "--arm",
        metavar="NAME",
        help="Only this arm, or those of this business, agent or strategy. Repeatable.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")]


def report(
    dirs: Annotated[
        list[Path],
        typer.Argument(
            metavar="DIR...", help="Run folders, as one study. Or results files of `suite`, to rank."
        ),
    ],
    as_json: AsJson = False,
    seeds: Annotated[str | None, typer.Option(metavar="0-9,42", help="Report on these seeds alone.")] = None,
    arms: Arms = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Write figures (SVG, PDF) and tables (CSV, Markdown, LaTeX) for a paper here."
        ),
    ] = None,
) -> None:
    """Say which arm is better, how surely, at what cost, and where it got worse."""
    if any(map(is_results_file, dirs)):
        if seeds or arms:
            raise BadInput("--seeds and --arm are for run folders, and not for results files.")
        return show_ranking(dirs, as_json=as_json, out=out)

    from ledger.files import run_folder
    from trials.running.grader import catch_up

    folders, chosen = [run_folder(path) for path in dirs], _seeds(seeds)
    if out:
        require_extra("paper", "vl_convert", "report --out")
        if not next(path for path in (out, *out.absolute().parents) if path.exists()).is_dir():
            raise BadInput(f"--out needs a folder, and a file is in the way of {out}.")
    for folder in folders:
        for trouble in catch_up(folder):
            typer.echo(printable(trouble), err=True)
    show_report(folders, as_json=as_json, seeds=chosen, arms=arms or (), out=out)


def _seeds(given: str | None) -> list[int] | None:
    if given is None:
        return None
    from trials.study.schema import parse_seeds

    try:
        return parse_seeds(given)
    except ValueError as error:
        raise BadInput(f"--seeds: {error}") from None


def show_report(
    folders: Sequence[Path],
    *,
    as_json: bool = False,
    seeds: list[int] | None = None,
    arms: Sequence[str] = (),
    out: Path | None = None,
) -> None:
    # NumPy's products are small here, and its idle threads would spin on the cores that DuckDB needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # DuckDB's thread takes the interpreter's lock between its tasks, and would wait 5 ms for it each time.
    sys.setswitchinterval(0.0002)
    from reports.reading.study import loading

    with loading(*folders, seeds=seeds, arms=arms) as study:
        # These take a moment to import, and the ledger is read meanwhile.
        from reports.summary import wording
        from reports.summary.build import summarise
        from reports.terminal.console import standard_output
        from reports.terminal.report import print_summary

        summary = summarise(study)
    try:
        if as_json:
            typer.echo(wording.as_json(summary))
        else:
            print_summary(summary, standard_output())
    finally:  # The reader may have gone, as `head` does.
        if out:
            from reports.paper.files import write_paper

            write_paper(study, summary, out)
        _write_page(study, summary, out)


def _write_page(study: "Study", summary: "Summary", out: Path | None) -> None:
    from reports.pages.study import write_report

    # Only the whole of one run is its report.html.
    name = "-".join(["report", *["pooled"] * (len(study.folders) > 1), *["part"] * bool(study.left_out)])
    page = (out or study.folders[0]) / f"{name}.html"
    try:
        write_report(study, summary, page)
    except OSError as error:
        typer.echo(printable(f"daybook: {page} could not be written: {error.strerror}."), err=True)
    else:
        beside = ", and beside it figures/ and tables/" * bool(out)
        typer.echo(printable(f"\nCharts and tables: {page}{beside}"), err=True)
