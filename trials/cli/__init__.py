"""The `daybook` command. Each command imports what it needs when it runs, so that all start quickly."""

import atexit
import gc
import sqlite3
import sys
from typing import Annotated

import typer

from ledger.files import LedgerError, LedgerHeld
from reports.text import printable
from trials.cli import (
    authoring,
    compare,
    experiments,
    outside,
    pages,
    plan,
    records,
    report,
    run,
    suite,
    verify,
)
from trials.errors import BadInput, Pause, TrialFailed

app = typer.Typer(
    help="Long-horizon trials of AI agents that run simulated businesses on their notes alone.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    *(run.run, run.resume, records.status, suite.suite),
    *(report.report, compare.compare, records.show, records.sql, plan.plan, verify.verify),
    *(pages.view, pages.export),
    *(experiments.fork, experiments.probe, experiments.blame),
    *(outside.wake, outside.call, outside.play, outside.mcp),
    *(authoring.new, authoring.check),
):
    app.command()(command)
app.command("list")(authoring.list_parts)


def _print_version(asked: bool) -> None:
    if asked:
        from trials.play.spec import VERSION

        print(f"daybook {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # The libraries make a great many lasting objects, which the collector need not keep visiting.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app()
    except (LedgerHeld, TrialFailed) as error:
        _fail(error, 1)
    except Pause as pause:
        _fail(Pause(f"{pause}\nRepeat the command to go on."), 3)
    except (BadInput, LedgerError) as error:
        _fail(error, 2)
    except (OSError, sqlite3.OperationalError) as error:
        _fail(error, 1)


def _fail(error: Exception, code: int) -> None:
    print(f"daybook: {printable(error)}", file=sys.stderr)
    sys.exit(code)
