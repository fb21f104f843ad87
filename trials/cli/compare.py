"""`daybook compare`."""

import sqlite3
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ledger.files import LedgerHeld, run_folder
from trials.cli.options import Json
from trials.cli.ranking import is_results_file
from trials.errors import BadInput

if TYPE_CHECKING:
    from reports.reading.results import Result

_WHICH = "Only the {} run's arms with this name, business, agent or strategy."


def compare(
    old: Annotated[Path, Argument(metavar="OLD", help="A run folder, or a results file of `suite`.")],
    new: Annotated[Path, Argument(metavar="NEW", help="Another, on the same worlds and seeds.")],
    margin: Annotated[float, Option(metavar="M", help="A loss of score that you accept.")] = 0,
    old_arm: Annotated[list[str] | None, Option(metavar="NAME", help=_WHICH.format("old"))] = None,
    new_arm: Annotated[list[str] | None, Option(metavar="NAME", help=_WHICH.format("new"))] = None,
    as_json: Json = False,
) -> None:
    """Say whether NEW is worse than OLD, paired by seed.

    Exits with 0 for a pass, 1 if NEW is reliably worse, 2 if they cannot be compared, 3 if a trial has not
    finished, and 4 if there are too few seeds to tell.
    """
    if not (isfinite(margin) and margin >= 0):
        raise BadInput(f"--margin is a loss of score, such as 0.05, and cannot be {margin:g}.")

    from reports.reading.pairing import Unlike, chosen
    from reports.summary.change import change
    from reports.summary.wording import as_json as json_of
    from reports.terminal.change import print_change
    from reports.terminal.console import standard_output

    old, new = _place(old), _place(new)
    try:
        found = change(
            chosen(_results(old), old_arm or (), old), chosen(_results(new), new_arm or (), new), margin
        )
    except Unlike as error:
        raise BadInput(f"cannot compare {old} with {new}: {error}") from None
    if old.samefile(new) and any(pair.old_arm == pair.new_arm for pair in found.pairs):
        raise BadInput(
            f"OLD and NEW are both {new}, which would always pass. To compare two of its arms, give "
            "--old-arm and --new-arm."
        )
    if as_json:
        print(json_of(found))
    else:
        print_change(found, standard_output())
    raise Exit(found.exit_code)


def _place(path: Path) -> Path:
    return path.expanduser() if is_results_file(path) else run_folder(path)


def _results(path: Path) -> list["Result"]:
    from reports.reading.results import read_results
    from reports.summary import suite_file
    from trials.cli.display import warn

    if is_results_file(path):
        return suite_file.read(path).as_results()
    try:
        results, warnings = read_results(path)
    except (LedgerHeld, OSError, sqlite3.OperationalError) as error:
        # Other commands exit with 1 for these, which here would raise the alarm.
        raise BadInput(f"{path} cannot be read: {error}") from None
    warn(warnings)
    return results
