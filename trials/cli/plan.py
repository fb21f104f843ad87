"""`daybook plan`."""

from math import isfinite
from pathlib import Path
from typing import Annotated

import typer

from trials.cli.report import Arms, AsJson
from trials.errors import BadInput


def plan(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The run folder of a pilot.")],
    budget: Annotated[
        float | None, typer.Option(metavar="USD", help="What the whole study may cost.")
    ] = None,
    arms: Arms = None,
    difference: Annotated[
        float | None, typer.Option(metavar="D", help="The least that would matter. Default: the pilot's.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Size a study from a pilot: the seeds that a budget buys, and those that a difference needs."""
    for flag, value in (("--budget", budget), ("--difference", difference)):
        if value is not None and not (isfinite(value) and value > 0):
            raise BadInput(f"{flag} must be a positive number, not {value:g}.")

    from reports.reading.study import load
    from reports.summary import planning, wording
    from reports.terminal.console import standard_output
    from reports.terminal.plan import print_plan

    try:
        sized = planning.plan(load(folder, arms=arms or (), notes_budget=0), budget, difference=difference)
    except planning.CannotPlan as error:
        raise BadInput(f"cannot plan from {folder}: {error}") from error
    if as_json:
        typer.echo(wording.as_json(sized))
    else:
        print_plan(sized, standard_output())
