"""`daybook plan`."""

from math import isfinite
from pathlib import Path
from typing import Annotated

import typer

from trials.cli.report import AsJson
from trials.errors import BadInput


def plan(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The run folder of a pilot.")],
    budget: Annotated[float, typer.Option(metavar="USD", help="What the whole study may cost.")],
    as_json: AsJson = False,
) -> None:
    """Size a study from a pilot: how many seeds a budget buys, and what difference they can detect."""
    if not (isfinite(budget) and budget > 0):
        raise BadInput(f"--budget must be a positive number of dollars, not {budget:g}.")

    from reports.reading.study import load
    from reports.summary import planning, wording
    from reports.terminal.console import standard_output
    from reports.terminal.plan import print_plan

    try:
        sized = planning.plan(load(folder, notes_budget=0), budget)
    except planning.CannotPlan as error:
        raise BadInput(f"cannot plan from {folder}: {error}") from error
    if as_json:
        typer.echo(wording.as_json(sized))
    else:
        print_plan(sized, standard_output())
