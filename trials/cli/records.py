"""Commands that read a run: `status`, `show` and `sql`."""

import sys
import time
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ledger.files import run_folder
from reports.text import printable, printable_json
from trials.cli.options import Folder, Json, TrialId
from trials.errors import BadInput

MOST_TRIALS_LISTED = 40


def status(folder: Folder, as_json: Json = False) -> None:
    """Show progress, spend, the next wake, the time left, and the cause of any pause."""
    import msgspec

    from trials.running.status import causes, status_of

    run = status_of(run_folder(folder))
    if as_json:
        return print(printable_json(msgspec.json.Encoder(decimal_format="number").encode(run).decode()))
    from trials.cli.display import dollars, duration, print_table

    whole = [trial for trial in run.trials if trial.kind in ("trial", "fork")]
    listed = sorted(whole, key=lambda trial: trial.status in ("finished", "pending"))[:MOST_TRIALS_LISTED]
    print_table(
        ("trial", "status", "day", "score", "cost"),
        [
            (
                t.trial_id,
                t.status,
                f"{t.days_done}/{t.days}",
                None if t.score is None else Decimal(f"{t.score:z.2f}"),
                dollars(t.cost_usd, "unknown" * t.cost_is_unknown),
            )
            for t in listed
        ],
    )
    counts = ", ".join(f"{count:,} {state}" for state, count in run.counts.items())
    lines = [f"\nTrials: {counts}. Wakes: {run.wakes_done:,} of {run.wakes:,}."]
    if len(listed) < len(run.trials):
        lines.append(f"{len(listed)} are listed; --json has all.")
    if run.cost_is_unknown:
        capped = run.max_cost_usd is not None and run.counted_usd
        lines.append(
            "Spent: unknown"
            + (
                f". {dollars(run.counted_usd)} counts against the cap of {dollars(run.max_cost_usd)}."
                if capped
                else "."
            )
        )
    elif run.max_cost_usd is not None:
        unseen = run.counted_usd - (run.cost_usd or 0)
        held = f", with {dollars(unseen)} more held for unanswered requests" if unseen else ""
        lines.append(f"Spent: {dollars(run.cost_usd or 0)} of {dollars(run.max_cost_usd)}{held}.")
    if run.seconds_since_progress is not None:
        lines.append(f"Last progress: {duration(run.seconds_since_progress)} ago.")
    if run.next_wake_at:
        lines.append(f"Next wake: {time.strftime('%F %T %Z', time.localtime(run.next_wake_at))}.")
    if run.seconds_left is not None:
        lines.append(f"Time left: about {duration(run.seconds_left)}.")
    if run.runner or run.wakes_done < run.wakes:
        lines.append(f"Runner: {run.runner or 'none'}.")
    return print(printable("\n".join([*lines, *causes(run)])))


def show(
    folder: Folder,
    trial: TrialId,
    day: Annotated[int | None, Option(metavar="N", help="Default: the latest day.")] = None,
    brief: Annotated[bool, Option("--brief", help="Print the brief too.")] = False,
) -> None:
    """Print a day's wakes as the agent saw them, with the change to its notes and the regret."""
    from ledger.reading import read
    from reports.reading.day import as_text, days_of, read_day
    from trials.cli.display import warn
    from trials.replay.past import find_trial

    with read(folder) as reader:
        warn(reader.warnings)
        ledger = reader.connection
        trial_id = find_trial(
            (key for (key,) in ledger.execute("SELECT trial_id FROM trials").fetchall()), trial
        )
        days = days_of(ledger, trial_id)
        if not days or (day is not None and day not in days):
            nearest = f" The nearest is day {min(days, key=lambda d: abs(d - (day or 0)))}." if days else ""
            raise BadInput(f"{trial_id} has no closed wake{f' on day {day}' if days else ''}.{nearest}")
        wakes = read_day(ledger, trial_id, day or days[-1])
    print(printable("\n\n".join(as_text(wake, brief=brief) for wake in wakes)))


def sql(
    given: Annotated[
        list[str], Argument(metavar="DIR... QUERY", help="Run folders, then a query or - for stdin.")
    ],
    form: Annotated[
        Literal["table", "csv", "json", "parquet"], Option("--format", case_sensitive=False)
    ] = "table",
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here, not to standard output.")] = None,
    allow_files: Annotated[
        bool, Option("--allow-files", help="Let the query read other files, as with read_csv.")
    ] = False,
) -> None:
    """Query one or more ledgers, also while they run. Nothing can be changed."""
    from trials.cli.queries import answer

    if len(given) < 2:
        raise BadInput("give a run folder, then a query: daybook sql DIR 'FROM trials'")
    *folders, query = given
    try:
        text = (sys.stdin.buffer.read() if query == "-" else query.encode()).decode("utf-8-sig")
    except UnicodeError:
        raise BadInput("the query is not UTF-8 text.") from None
    answer(folders, text, form, out, allow_files=allow_files)
