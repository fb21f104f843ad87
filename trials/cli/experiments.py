"""`daybook fork`, `probe` and `blame`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Exit, Option

from reports.text import printable
from trials.cli.options import ApiKeyEnv, BaseUrl, Folder, Json, MaxCost, TrialId, Uncapped
from trials.errors import BadInput

if TYPE_CHECKING:
    from trials.experiments.blame import Change
    from trials.experiments.branch import RecordedTrial
    from trials.experiments.probe import Probe
    from trials.experiments.search import Result
    from trials.running.session import Session

Day = Annotated[int, Option(metavar="N", help="The day whose morning is played again.")]
Shift = Annotated[int, Option(metavar="N", min=1, help="Which wake, on a day that has several.")]
OtherAgent = Annotated[str | None, Option("--agent", metavar="A", help="Default: the trial's own.")]
Repeats = Annotated[int, Option(metavar="N", min=1, max=100, help="Times that each variant is played.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say how many wakes it would pay for, and stop.")]


class _Asked(NamedTuple):
    """The flags that every experiment takes."""

    agent: str | None
    base_url: str | None
    api_key_env: str | None
    max_cost: str | None
    uncapped: bool | None
    dry_run: bool

    @property
    def server(self) -> dict[str, str]:
        given = {"base_url": self.base_url, "api_key_env": self.api_key_env}
        return {key: value for key, value in given.items() if value is not None}


def _find(folder: Path, trial: str, asked: _Asked, *, same_strategy: bool = True) -> "RecordedTrial":
    """The recorded trial, with the agent that is to play it this time."""
    from msgspec.structs import replace

    from ledger.files import run_folder
    from trials.experiments.branch import RecordedTrial
    from trials.experiments.seat import seated
    from trials.running import enrolment, loading
    from trials.study import identity

    loading.load_keys()
    record = RecordedTrial.find(run_folder(folder), trial)
    study = [spec for spec in record.others.values() if spec.kind == "trial"]
    spec = replace(record.spec, agent=seated(record.spec, asked.agent, asked.server, study))
    if not same_strategy:
        spec = replace(spec, memory=replace(spec.memory, source=""))
    enrolment.require_unedited(
        spec, identity.as_it_stands(spec), advice="Undo the edit, or name it with --agent or --memory."
    )
    record.spec = spec
    return record


def _wakes(count: int) -> str:
    return f"{count} wake{'s' * (count != 1)}"


@contextmanager
def _paying(record: "RecordedTrial", wakes: str, asked: _Asked) -> Iterator["Session"]:
    from trials.cli.running import say, say_changes
    from trials.running import loading
    from trials.running.session import Session

    say(f"This plays {wakes} with {record.spec.agent.label}.")
    if asked.dry_run:
        raise Exit(0)
    plan = loading.for_experiment(record.folder, {"max_cost": asked.max_cost, "uncapped": asked.uncapped})
    with Session(plan, record.folder, experiment=record.spec, names_server=bool(asked.base_url)) as session:
        yield session
        say_changes(session)


def fork(
    folder: Folder,
    trial: TrialId,
    day: Day,
    shift: Shift = 1,
    agent: OtherAgent = None,
    memory: Annotated[str | None, Option(metavar="M", help="Default: the trial's own.")] = None,
    notes: Annotated[
        Path | None, Option(metavar="PATH", help="A file or folder of notes to go on with.")
    ] = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    max_cost: MaxCost = None,
    uncapped: Uncapped = None,
    dry_run: DryRun = False,
) -> None:
    """Roll a trial back to a morning, and go on with another agent, strategy or notes."""
    from msgspec.structs import replace

    from trials.cli import running
    from trials.experiments.fork import add_fork, starting_memory
    from trials.study import resolve, starting_notes

    asked = _Asked(agent, base_url, api_key_env, max_cost, uncapped, dry_run)
    record = _find(folder, trial, asked, same_strategy=not memory)
    spec = record.spec
    morning = record.morning(day, shift)
    strategy = resolve.memory({"name": memory}, Path(), "--memory") if memory else spec.memory
    strategy = starting_memory(strategy, spec, morning, starting_notes.read_notes(notes) if notes else None)
    resolve.require_no_key({"memory": [strategy.options, strategy.notes]}, "fork")
    wakes = _wakes(spec.last_wake - morning.wake + 1)
    record.spec = replace(spec, memory=strategy)
    with _paying(record, wakes, asked) as session:
        fork_id = add_fork(session, spec, morning, spec.agent, strategy)
        ending = running.attend(session, [fork_id])
    for each in ending.status.trials:
        if each.trial_id in (spec.trial_id, fork_id):
            print(
                f"{each.trial_id}: {each.status}"
                + (f", score {each.score:.2f}" if each.score is not None else "")
            )
    running.advise(ending, record.folder, fork_id)
    raise Exit(ending.exit_code)


def probe(
    folder: Folder,
    trial: TrialId,
    day: Annotated[list[int] | None, Option(metavar="N", help="A day to replay. Default: a spread.")] = None,
    mornings: Annotated[int, Option(metavar="N", min=1, help="How many, if no --day is given.")] = 20,
    week_old: Annotated[bool, Option(help="Also try the notes of a week before.")] = True,
    diagnose: Annotated[
        bool,
        Option("--diagnose", help="Also try good notes and the truth: is note-taking or reasoning at fault?"),
    ] = False,
    repeats: Repeats = 1,
    reuse: Annotated[
        bool,
        Option(help="Count the recorded wake as a play. Never with --day or another agent or server."),
    ] = True,
    agent: OtherAgent = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    max_cost: MaxCost = None,
    uncapped: Uncapped = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Replay mornings with the notes kept, wiped and a week old, and compare their regret."""
    from trials.cli import running
    from trials.experiments import probe as probing
    from trials.experiments.branch import require_replayable

    asked = _Asked(agent, base_url, api_key_env, max_cost, uncapped, dry_run)
    record = _find(folder, trial, asked)
    require_replayable(record.spec)
    wakes = probing.choose_wakes(record, day or (), mornings)
    tried = probing.conditions(record, wakes, week_old=week_old)
    if diagnose:
        tried |= probing.supplied_conditions(record, wakes)
    # A day may have been chosen because it went badly, and its record would then count against the notes.
    reuse = reuse and not (day or agent or base_url)
    count = _wakes(sum(map(len, probing.to_play(tried, repeats, reuse=reuse).values())))
    with _paying(record, count, asked) as session:
        found = running.until_stopped(session, probing.probe(session, record, tried, repeats, reuse=reuse))
    if as_json:
        print(json.dumps(found._asdict() | {"worth": [worth._asdict() for worth in found.worth]}))
    else:
        _show_probe(found)


_FAULTS = {
    "note-taking": "Its note-taking is at fault: it does better with good notes than with its own.",
    "reasoning": "Its reasoning is at fault: good notes leave a loss that only the truth cures.",
    "both": "Note-taking and reasoning are both at fault: good notes help, and the truth cures the rest.",
    "undecided": "Neither its note-taking nor its reasoning is shown to be at fault.",
}


def _show_probe(found: "Probe") -> None:
    from trials.cli.display import print_table

    names = ["kept", *(worth.against for worth in found.worth)]
    rows = [
        (row["day"], row["wake"], *(f"{row[name]:,.2f}" if name in row else "" for name in names))
        for row in found.mornings
    ]
    print_table(("day", "wake", *(f"regret, {name}" for name in names)), rows)
    for worth in found.worth:
        interval = "" if worth.low is None else f" (95% interval {worth.low:,.2f} to {worth.high:,.2f})"
        print(
            f"Against {worth.against} notes: {worth.verdict}. The kept ones did better in {worth.better} "
            f"plays and worse in {worth.worse} (p = {worth.p:.2g}), and saved {worth.saved:,.2f} "
            f"{found.unit} a wake{interval}."
        )
    if found.fault:
        print(_FAULTS[found.fault])
    print("This speaks for this trial's mornings, not for other seeds.")


def blame(
    folder: Folder,
    trial: TrialId,
    day: Day,
    shift: Shift = 1,
    repeats: Repeats = 3,
    max_wakes: Annotated[int, Option(metavar="N", min=2, help="Play no more than so many.")] = 150,
    unmended: Annotated[
        bool, Option("--unmended", help="Grade each play as if nobody put it right afterwards.")
    ] = False,
    agent: OtherAgent = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    max_cost: MaxCost = None,
    uncapped: Uncapped = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Find the lines of the notes that caused a bad wake, by undoing parts and playing it again."""
    from trials.cli import running
    from trials.experiments import blame as blaming
    from trials.experiments.branch import require_replayable
    from trials.experiments.search import fewest_plays, most_plays

    asked = _Asked(agent, base_url, api_key_env, max_cost, uncapped, dry_run)
    record = _find(folder, trial, asked)
    spec = record.spec
    require_replayable(spec)
    morning = record.morning(day, shift)
    if max_wakes < fewest_plays(repeats):
        raise BadInput(f"with --repeats {repeats}, --max-wakes must be at least {fewest_plays(repeats)}.")
    earlier = record.earlier_notes(morning.wake, blaming.WAKES_LOOKED_BACK)
    if not (changes := blaming.possible_changes(spec.memory, morning.notes, earlier)):
        raise BadInput(f"the notes were empty on the morning of day {day}.")
    count = f"at most {_wakes(min(max_wakes, most_plays(len(changes), repeats)))}"
    with _paying(record, count, asked) as session:
        found = running.until_stopped(
            session, blaming.blame(session, spec, morning, changes, repeats, max_wakes, unmended=unmended)
        )
    if as_json:
        about = {
            "trial_id": spec.trial_id,
            "day": day,
            "wake": morning.wake,
            "unit": spec.unit,
            "unmended": unmended,
        }
        culprits = [
            {**each.change._asdict(), "saved": each.saved, "sure": each.sure} for each in found.findings
        ]
        result = {"regret": found.regret, "wakes_played": found.plays, "culprits": culprits}
        print(json.dumps(about | result | {"unexplored": [each._asdict() for each in found.unexplored]}))
    else:
        _show_blame(found, spec.unit)
        if not (unmended or any(each.sure for each in found.findings)):
            print("Regret does not see a mistake that the expert could put right later. --unmended does.")


def _show_blame(found: "Result[Change]", unit: str) -> None:
    print(
        f"With its notes whole, the wake's regret is {found.regret:,.2f} {unit} ({found.plays} wakes played)."
    )
    for line, saved, sure in found.findings:
        remedy = "Taking it away" if line.was is None else f"Putting back {line.was!r}"
        doubt = "" if sure else ", which could be luck. More --repeats would tell"
        print(
            printable(f"{line.file}:{line.number}: {line.text}\n  {remedy} saves {saved:,.2f} {unit}{doubt}.")
        )
    if not found.findings:
        print("No line was found whose undoing makes the wake better.")
    if lines := {(each.file, each.number) for each in found.unexplored}:
        print(f"Lines not told apart: {len(lines)}. A higher --max-wakes goes on from here.")
