"""`daybook report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from reports.text import printable
from trials.cli.suite import is_results_file, show_ranking

AsJson = Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")]


def report(
    dirs: Annotated[
        list[Path],
        typer.Argument(
            metavar="DIR...", help="Run folders, as one study. Or results files of `suite`, to rank."
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Say which arm is better, how surely, at what cost, and where it got worse."""
    if any(map(is_results_file, dirs)):
        return show_ranking(dirs, as_json=as_json)

    from ledger.files import run_folder
    from trials.running.grader import catch_up

    folders = [run_folder(path) for path in dirs]
    for folder in folders:
        for trouble in catch_up(folder):
            typer.echo(printable(trouble), err=True)
    show_report(folders, as_json=as_json)


def show_report(folders: Sequence[Path], *, as_json: bool = False) -> None:
    from reports.reading.study import loading

    with loading(*folders) as study:
        # These take a moment to import, and the ledger is read meanwhile.
        from reports.summary import wording
        from reports.summary.build import summarise
        from reports.terminal.console import standard_output
        from reports.terminal.report import print_summary

        summary = summarise(study)
    if as_json:
        typer.echo(wording.as_json(summary))
    else:
        print_summary(summary, standard_output())

    # Imported only now, so that the answer is on the screen before Altair loads.
    from reports.pages.study import write_report

    page = study.folders[0] / ("report-pooled.html" if study.folders[1:] else "report.html")
    try:
        write_report(study, summary, page)
    except OSError as error:
        typer.echo(printable(f"daybook: {page} could not be written: {error.strerror}."), err=True)
    else:
        typer.echo(printable(f"\nCharts and tables: {page}"), err=True)
