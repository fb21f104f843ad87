"""A run as the terminal sees it: progress, signals, and what to do next."""

import asyncio
import logging
import shlex
import signal
import sys
import time
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

from reports.text import printable
from trials.cli.display import dollars, print_table
from trials.errors import BadInput, MissingKey, Unpriced
from trials.play.spec import Progress, TrialSpec
from trials.running.providers import Providers
from trials.running.session import Ending, Session, Watcher
from trials.running.status import causes
from trials.study.estimate import ASSUMPTIONS, estimate
from trials.study.expand import Plan

T = TypeVar("T")
PLAIN_LINE_EVERY = 30
MOST_BARS = 20


def say(text: str) -> None:
    with suppress(OSError):  # The terminal may have been closed.
        print(printable(text), file=sys.stderr, flush=True)


def say_changes(session: Session) -> None:
    for part, was, became in sorted(session.changes):
        moved = f"the server has moved from {was or 'the provider'} to {became or 'the provider'}"
        say(f"Recorded in the ledger: {moved if part == 'server' else f'the {part} has been edited'}.")


class _Saying(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


_WARNINGS = _Saying(logging.WARNING)


def run_study(session: Session, *, report: bool) -> int:
    plan, folder = session.plan, session.folder
    with session:
        say(f"{len(plan.trials):,} trial{'s' * (len(plan.trials) != 1)} in {folder}")
        if any(spec.agent.kind == "scripted" and "prompt" in spec.memory.options for spec in plan.trials):
            say("A scripted agent ignores prompts. To compare them, give a model with --agent.")
        say_changes(session)
        ending = attend(session)
    if report and not ending.stopped and ending.status.counts.get("finished") and not ending.notices:
        from trials.cli.report import show_report

        show_report([folder])
    advise(ending, folder)
    return ending.exit_code


def attend(session: Session, only: Sequence[str] | None = None) -> Ending:
    """Run with progress on show."""
    logging.getLogger("daybook").addHandler(_WARNINGS)
    with _watching(session, only) as watcher:
        return until_stopped(session, session.run(watcher, only))


def until_stopped(session: Session, work: Awaitable[T]) -> T:
    """Do the session's work, which Ctrl-C, SIGTERM or SIGHUP asks to stop."""

    async def run() -> T:
        under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        for stop in (signal.SIGINT, signal.SIGTERM, *(() if under_nohup else (signal.SIGHUP,))):
            asyncio.get_running_loop().add_signal_handler(stop, session.stop.set)
        return await work

    return asyncio.run(run())


def advise(ending: Ending, folder: Path, fork: str | None = None) -> None:
    """What to do next, about the study or about one fork."""
    where = shlex.quote(str(folder))
    mine = [t for t in ending.status.trials if (t.trial_id == fork if fork else t.kind == "trial")]
    for line in [*causes(ending.status, [fork] if fork else None), *ending.notices]:
        say(line)
    if any(trial.agent_kind == "outside" and trial.status != "finished" for trial in mine):
        say(
            f"Waiting for the agent. It starts with: daybook wake {where}{f' --trial {fork}' if fork else ''}"
        )
    if ending.exit_code:
        raised = " --max-cost USD" * any("--max-cost" in (trial.cause or "") for trial in mine)
        say(
            f"To go on, repeat the command{raised and f' with{raised}'}."
            if fork
            else f"To go on: daybook resume {where}{raised}"
        )


@contextmanager
def _watching(session: Session, only: Sequence[str] | None) -> Iterator[Watcher]:
    """Bars on a terminal, and plain lines anywhere else."""
    specs = [spec for key, spec in session.store.specs().items() if only is None or key in only]
    known, console = session.store.all_progress(), Console(stderr=True)
    done = {spec.trial_id: known[spec.trial_id].wakes_done for spec in specs}
    spent = {spec.trial_id: known[spec.trial_id].spent for spec in specs}
    few = len({spec.arm for spec in specs}) <= MOST_BARS
    bars = Bars(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("wakes {task.fields[cost]}"),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    )
    groups: dict[str, list[TrialSpec]] = {}
    for spec in specs:
        groups.setdefault(spec.arm if few else "all arms", []).append(spec)
    costs = {name: sum(spent[spec.trial_id] for spec in group) for name, group in groups.items()}
    tasks = {
        name: bars.add_task(
            printable(name),
            total=sum(spec.last_wake - spec.first_wake + 1 for spec in group),
            completed=sum(done[spec.trial_id] - spec.first_wake + 1 for spec in group),
            cost="",
        )
        for name, group in groups.items()
    }
    last_line = time.monotonic()

    def watch(spec: TrialSpec, progress: Progress) -> None:
        nonlocal last_line
        name, key = spec.arm if few else "all arms", spec.trial_id
        costs[name] += progress.spent - spent[key]
        bars.update(
            tasks[name], advance=progress.wakes_done - done[key], cost=dollars(costs[name] or None, "")
        )
        done[key], spent[key] = progress.wakes_done, progress.spent
        if not console.is_terminal and (
            progress.status != "running" or time.monotonic() > last_line + PLAIN_LINE_EVERY
        ):
            last_line = time.monotonic()
            overall = (
                f"{sum(t.completed for t in bars.tasks):,.0f} of {sum(t.total or 0 for t in bars.tasks):,.0f}"
            )
            say(
                f"{time.strftime('%F %T')} {key} {progress.status}, "
                f"day {progress.days_done} ({overall} wakes)"
            )

    bars.start()
    try:
        yield watch
    finally:
        with suppress(OSError):
            bars.stop()


def show_estimate(plan: Plan) -> None:
    obstacle = _obstacle(plan)
    arms = estimate(plan)
    rows: list[Sequence[object]] = [
        (
            a.arm,
            a.trials,
            a.wakes,
            a.input_tokens,
            a.output_tokens,
            dollars(a.cost_usd),
            dollars(a.uncached_cost_usd),
        )
        for a in arms
    ]
    models = [arm for arm in arms if arm.input_tokens]
    columns = ("arm", "trials", "wakes", "tokens in", "tokens out", "cost", "uncached")[: 7 if models else 3]
    print_table(columns, [row[: len(columns)] for row in rows])
    trials, wakes = len(plan.trials), sum(arm.wakes for arm in arms)
    print(f"The whole study is {trials:,} trial{'s' * (trials != 1)}, {wakes:,} wakes. Nothing was run.")
    if priced := [arm.cost_usd for arm in models if arm.cost_usd is not None]:
        cap = plan.study.cap
        print(f"Estimated cost: {dollars(sum(priced))}. The run pauses at {dollars(cap)} (--max-cost).")
    if len(priced) < len(models):
        print("An arm with no cost has a model whose price is unknown. The study file can give its `prices`.")
    if models:
        print(ASSUMPTIONS)
    if obstacle:
        say(f"Before it can run: {obstacle}")


def _obstacle(plan: Plan) -> BadInput | None:
    """Refuse what a real run would, except that an estimate needs no key and no price."""
    try:
        Providers(plan.study, plan.agents.values()).connect(plan.agents.values())
    except (MissingKey, Unpriced) as missing:
        return missing
    return None
