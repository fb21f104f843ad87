"""`daybook fork`, `probe` and `blame`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from reports.text import printable
from trials.cli.options import BaseUrl, Folder, Json, MaxCost, TrialId
from trials.errors import BadInput

if TYPE_CHECKING:
    from trials.experiments.branch import Record
    from trials.session import Session

Day = Annotated[int, Option(metavar="N", help="The day whose morning is played again.")]
OtherAgent = Annotated[str | None, Option("--agent", metavar="A", help="Default: the trial's own.")]
Repeats = Annotated[int, Option(metavar="N", min=1, max=100, help="Times that each variant is played.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say how many wakes it would pay for, and stop.")]


def _find(folder: Path, trial: str, agent: str | None, base_url: str | None) -> "Record":
    """The recorded trial, with the agent that is to play it this time."""
    from msgspec.structs import replace

    from ledger.files import run_folder
    from trials import cast, catalog
    from trials.agents.scripted import can_play
    from trials.experiments.branch import Record

    record = Record.find(run_folder(folder), trial)
    if agent:
        chosen = cast.agent({"name": agent}, Path(), base_url, "--agent")
        if chosen.kind == "scripted" and not can_play(catalog.business(record.spec.business), chosen.name):
            raise BadInput(f"{record.spec.business_name} has no {chosen.name}")
        record.spec = replace(record.spec, agent=chosen)
    return record


@contextmanager
def _paying(
    record: "Record",
    wakes: str,
    max_cost: str | None,
    base_url: str | None,
    *,
    new_agent: bool,
    dry_run: bool,
) -> Iterator["Session"]:
    from trials import plans
    from trials.cli.running import say
    from trials.session import Session

    say(f"This plays {wakes} with {record.spec.agent.label}.")
    if dry_run:
        raise Exit(0)
    plan, folder = plans.from_folder(
        record.folder, {"max_cost": max_cost, "base_url": None if new_agent else base_url}
    )
    with Session(plan, folder, paced=False, guest=record.spec.agent if new_agent else None) as session:
        yield session


def fork(
    folder: Folder,
    trial: TrialId,
    day: Day,
    agent: OtherAgent = None,
    memory: Annotated[str | None, Option(metavar="M", help="Default: the trial's own.")] = None,
    notes: Annotated[
        Path | None, Option(metavar="PATH", help="A file or folder of notes to go on with.")
    ] = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
) -> None:
    """Roll a trial back to a morning, and go on with another agent, strategy or notes."""
    from trials import cast
    from trials.cli import running
    from trials.experiments.fork import add_fork, starting_memory

    record = _find(folder, trial, agent, base_url)
    spec = record.spec
    (morning,) = record.mornings(record.wakes_on(day)[:1])
    strategy = cast.memory({"name": memory}, Path(), "--memory") if memory else spec.memory
    strategy = starting_memory(strategy, morning, cast.read_notes(notes) if notes else None)
    wakes = f"{spec.last_wake - morning.wake + 1} wakes"
    with _paying(record, wakes, max_cost, base_url, new_agent=bool(agent), dry_run=dry_run) as session:
        fork_id = add_fork(session, spec, morning, spec.agent, strategy)
        ending = running.attend(session, [fork_id])
    for each in ending.status.trials:
        if each.trial_id in (spec.trial_id, fork_id):
            print(
                f"{each.trial_id}: {each.status}"
                + (f", score {each.score:.2f}" if each.score is not None else "")
            )
    running.advise(ending, record.folder)
    raise Exit(ending.exit_code)


def probe(
    folder: Folder,
    trial: TrialId,
    day: Annotated[list[int] | None, Option(metavar="N", help="A day to replay. Default: a spread.")] = None,
    mornings: Annotated[int, Option(metavar="N", min=1, help="How many, if no --day is given.")] = 12,
    week_old: Annotated[bool, Option(help="Also try the notes of a week before.")] = True,
    repeats: Repeats = 1,
    agent: OtherAgent = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Replay mornings with the notes kept, wiped and a week old, and compare their regret."""
    from trials.cli import running
    from trials.cli.display import print_table
    from trials.experiments import probe as probing
    from trials.experiments.branch import require_replayable

    record = _find(folder, trial, agent, base_url)
    require_replayable(record.spec)
    wakes, conditions = probing.choose_wakes(record, day or (), mornings), probing.CONDITIONS[: 2 + week_old]
    count = f"{len(wakes) * len(conditions) * repeats} wakes"
    with _paying(record, count, max_cost, base_url, new_agent=bool(agent), dry_run=dry_run) as session:
        found = running.until_stopped(session, probing.probe(session, record, wakes, conditions, repeats))
    if as_json:
        return print(json.dumps(found._asdict() | {"worth": [worth._asdict() for worth in found.worth]}))
    rows = [(row["day"], *(round(row[name], 2) for name in conditions)) for row in found.mornings]
    print_table(("day", *(f"regret, {name}" for name in conditions)), rows)
    for worth in found.worth:
        interval, verdict = "no interval, since the mornings do not vary", "undecided"
        if worth.low is not None and worth.high is not None:
            interval = f"95% interval {worth.low:,.2f} to {worth.high:,.2f}"
            verdict = "they help" if worth.low > 0 else "they hurt" if worth.high < 0 else "undecided"
        print(
            f"Against {worth.against} notes, the kept ones save {worth.saved:,.2f} {found.unit} a wake "
            f"({interval}): {verdict}."
        )
    return print("This speaks for this trial's mornings, not for other seeds.")


def blame(
    folder: Folder,
    trial: TrialId,
    day: Day,
    shift: Annotated[int, Option(metavar="N", min=1, help="Which wake, on a day that has several.")] = 1,
    repeats: Repeats = 3,
    max_wakes: Annotated[int, Option(metavar="N", min=2, help="Stop the search after so many.")] = 150,
    agent: OtherAgent = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Find the lines of the notes that caused a bad wake, by taking parts away and playing it again."""
    from trials.cli import running
    from trials.experiments import blame as blaming
    from trials.experiments.branch import require_replayable

    record = _find(folder, trial, agent, base_url)
    require_replayable(record.spec)
    if shift > len(wakes := record.wakes_on(day)):
        raise BadInput(f"day {day} has no shift {shift}.")
    if max_wakes < 2 * repeats:
        raise BadInput("--max-wakes must be at least twice --repeats.")
    (morning,) = record.mornings([wakes[shift - 1]])
    if not (lines := blaming.removable_lines(record.spec, morning)):
        raise BadInput(f"the notes were empty on the morning of day {day}.")
    count = f"at most {min(max_wakes, repeats * max(2, 2 * len(lines) - 1))} wakes"
    with _paying(record, count, max_cost, base_url, new_agent=bool(agent), dry_run=dry_run) as session:
        found = running.until_stopped(
            session, blaming.blame(session, record.spec, morning, lines, repeats, max_wakes)
        )
    culprits = [
        {**each.lines[0]._asdict(), "saved": each.saved, "error": each.error} for each in found.culprits
    ]
    if as_json:
        unexplored = [line._asdict() for line in found.unexplored]
        return print(json.dumps(found._asdict() | {"culprits": culprits, "unexplored": unexplored}))
    print(
        f"With its notes whole, the wake's regret is {found.regret:,.2f} {found.unit} "
        f"({found.wakes_played} wakes played)."
    )
    for each in culprits:
        print(
            printable(
                "{file}:{number}: taking this away saves {saved:,.2f} (± {error:,.2f}): {text}".format(**each)
            )
        )
    if not culprits:
        print("No line was found whose removal makes the wake better.")
    if found.unexplored:
        print(f"{len(found.unexplored)} lines were not told apart. A higher --max-wakes goes on from here.")
    return None
