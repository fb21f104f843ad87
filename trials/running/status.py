"""How a run stands, read from the spool so that it answers whoever holds the ledger."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from ledger.files import LEDGER, spool_path
from trials.play.spec import Progress, TrialSpec
from trials.storage import locks
from trials.storage.store import Store

VANISHED = "The runner ended without warning."


class TrialStatus(Struct):
    trial_id: str
    kind: str
    arm: str
    agent_kind: str
    status: str
    days_done: int
    days: int
    wakes_done: int
    wakes: int
    score: float | None
    cost_usd: Decimal | None
    cause: str | None
    waiting_on_provider: str | None


class RunStatus(Struct):
    """Times are seconds since the epoch. `counted_usd` adds requests that may have been billed unseen."""

    runner: str | None
    counts: dict[str, int]
    wakes_done: int
    wakes: int
    cost_usd: Decimal | None
    counted_usd: Decimal
    max_cost_usd: Decimal | None
    seconds_since_progress: float | None
    next_wake_at: float | None
    seconds_left: float | None
    wakes_without_regret: int
    trials: list[TrialStatus]


class Pace(Struct):
    """Where the latest runner began, and the period of its timetable if it has one."""

    began: float
    wakes_done: int
    period: float | None
    cap: Decimal | None


def status_of(folder: Path) -> RunStatus:
    if not os.access(spool_path(folder), os.W_OK):
        return _from_ledger_alone(folder)
    runner = locks.runner(folder)
    with Store(folder) as store:
        status = gather(store, running=bool(runner))
    status.runner = runner
    return status


def _from_ledger_alone(folder: Path) -> RunStatus:
    """For a folder that has no spool or cannot be written. Nothing is added to it."""
    from trials.replay.restore import restore

    with TemporaryDirectory() as scratch:
        Path(scratch, LEDGER).symlink_to((folder / LEDGER).resolve())
        restore(Path(scratch))
        with Store(Path(scratch)) as store:
            return gather(store, running=False)


def gather(store: Store, *, running: bool) -> RunStatus:
    specs, progress, now = store.specs(), store.all_progress(), time.time()
    ended = None if running else locks.last_word(store.folder) or VANISHED
    trials = [_trial(spec, progress[key], ended) for key, spec in specs.items()]
    costs = [each.cost for each in progress.values() if each.cost is not None]
    latest = max((each.progressed_at or 0 for each in progress.values()), default=0)
    due = [each.next_wake_at for each in progress.values() if each.next_wake_at and each.status == "running"]
    pace = next(iter(store.read("pace", "", Pace)), None)
    done = sum(trial.wakes_done for trial in trials)
    left = [
        t.wakes - t.wakes_done
        for t in trials
        if t.status in ("pending", "running") and t.agent_kind != "outside"
    ]
    seconds_left = None
    if running and pace and left:
        if pace.period and due:
            seconds_left = max(0, max(due) - now) + (max(left) - 1) * pace.period
        elif done > pace.wakes_done:
            seconds_left = sum(left) * (now - pace.began) / (done - pace.wakes_done)
    return RunStatus(
        runner=None,
        counts=dict(Counter(trial.status for trial in trials)),
        wakes_done=done,
        wakes=sum(trial.wakes for trial in trials),
        cost_usd=sum(costs, Decimal(0)) if costs else None,
        counted_usd=sum((each.spent + each.in_flight for each in progress.values()), Decimal(0)),
        max_cost_usd=pace.cap if pace else None,
        seconds_since_progress=now - latest if latest else None,
        next_wake_at=min(due) if running and due else None,
        seconds_left=seconds_left,
        wakes_without_regret=sum(store.spool.counts("moves").values()),
        trials=trials,
    )


def _trial(spec: TrialSpec, progress: Progress, ended: str | None) -> TrialStatus:
    """`ended` is why there is no runner, if there is none."""
    status, cause = progress.status, progress.cause
    cut_short = status == "running" or (status == "pending" and ended != VANISHED)
    if ended and cut_short and spec.agent.kind != "outside":
        status, cause = "paused", ended
    scale, outcome, inherited = progress.baselines, progress.outcome, spec.first_wake - 1
    return TrialStatus(
        trial_id=spec.trial_id,
        kind=spec.kind,
        arm=spec.arm,
        agent_kind=spec.agent.kind,
        status=status,
        days_done=progress.days_done,
        days=spec.settings["days"],
        wakes_done=progress.wakes_done - inherited,
        wakes=spec.last_wake - inherited,
        score=scale.score(outcome) if scale and outcome is not None else None,
        cost_usd=progress.cost,
        cause=cause,
        waiting_on_provider=None if ended else progress.waiting,
    )


def causes(status: RunStatus, only: Sequence[str] | None = None) -> list[str]:
    """Why trials are not going on, with each cause given once."""
    grouped: dict[tuple[str, str], list[str]] = defaultdict(list)
    for trial in status.trials:
        if only is not None and trial.trial_id not in only:
            continue
        if trial.cause:
            grouped[trial.status, trial.cause.strip()].append(trial.trial_id)
        elif trial.waiting_on_provider:
            grouped["waiting on the provider", trial.waiting_on_provider].append(trial.trial_id)
    return [
        f"{ids[0]}{f' and {len(ids) - 1} more' if len(ids) > 1 else ''} {state}: {cause}"
        for (state, cause), ids in list(grouped.items())[:10]
    ]
