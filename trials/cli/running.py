"""A run as the terminal sees it: signals, the report, and what to do next."""

import asyncio
import logging
import shlex
import signal
from collections.abc import Awaitable, Sequence
from pathlib import Path
from typing import TypeVar

from trials.cli.display import say as say
from trials.cli.progress import watching
from trials.running.session import Ending, Session
from trials.running.status import causes

T = TypeVar("T")


def say_changes(session: Session) -> None:
    for part, was, became in sorted(session.changes):
        moved = f"the server has moved from {was or 'the provider'} to {became or 'the provider'}"
        say(f"Recorded in the ledger: {moved if part == 'server' else f'the {part} has been edited'}.")


class _Saying(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


_WARNINGS = _Saying(logging.WARNING)


def run_study(session: Session, *, report: bool, repeat: bool = False) -> Ending:
    """With `repeat`, the way to go on is to repeat the command, not `resume`."""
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
    advise(ending, folder, repeat=repeat)
    return ending


def attend(session: Session, only: Sequence[str] | None = None) -> Ending:
    """Run with progress on show."""
    logging.getLogger("daybook").addHandler(_WARNINGS)
    with watching(session, only) as watcher:
        return until_stopped(session, session.run(watcher, only))


def until_stopped(session: Session, work: Awaitable[T]) -> T:
    """Do the session's work, which Ctrl-C, SIGTERM or SIGHUP asks to stop."""

    async def run() -> T:
        under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        for stop in (signal.SIGINT, signal.SIGTERM, *(() if under_nohup else (signal.SIGHUP,))):
            asyncio.get_running_loop().add_signal_handler(stop, session.stop.set)
        return await work

    return asyncio.run(run())


def advise(ending: Ending, folder: Path, fork: str | None = None, *, repeat: bool = False) -> None:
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
            if fork or repeat
            else f"To go on: daybook resume {where}{raised}"
        )
