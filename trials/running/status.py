"""How a run stands, read from the spool so that it answers whoever holds the ledger."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from msgspec import Struct

from ledger import locks
from ledger.files import LedgerError
from trials.play.spec import Progress, TrialSpec
from trials.replay.restore import store_to_read
from trials.storage.store import Kept, Store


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
    cost_is_unknown: bool
    cause: str | None
    waiting_on_provider: str | None


class RunStatus(Struct):
    """Times are seconds since the epoch. `counted_usd` adds requests that may have been billed unseen."""

    runner: str | None
    counts: dict[str, int]
    wakes_done: int
    wakes: int
    cost_usd: Decimal | None
    cost_is_unknown: bool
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


_PACE = Kept("pace", Pace)


def note_pace(store: Store, pace: Pace) -> None:
    _PACE.put(store, "", pace)


def status_of(folder: Path) -> RunStatus:
    """Nothing is added to the folder. One that has lost its ledger or part of its history is refused."""
    runner = locks.runner(folder)
    with store_to_read(folder) as (store, warnings):
        if warnings and os.access(folder, os.W_OK):
            raise LedgerError(warnings[0])
        if store.folder == folder:
            store.require_files()
        status = gather(store, ended=None if runner else locks.last_word(folder))
    status.runner = runner
    return status


def gather(store: Store, *, ended: str | None) -> RunStatus:
    """`ended` is why there is no runner, if there is none."""
    specs, progress, now = store.specs(), store.all_progress(), time.time()
    trials = [_trial(spec, progress[key], ended) for key, spec in specs.items()]
    costs = [each.cost for each in progress.values() if each.cost is not None]
    unknown = any(trial.cost_is_unknown for trial in trials)
    latest = max((each.progressed_at or 0 for each in progress.values()), default=0)
    due = [each.next_wake_at for each in progress.values() if each.next_wake_at and each.status == "running"]
    pace = _PACE.get(store)
    done = sum(trial.wakes_done for trial in trials)
    left = [
        t.wakes - t.wakes_done
        for t in trials
        if t.status in ("pending", "running") and t.agent_kind != "outside"
    ]
    seconds_left = None
    if not ended and pace and left:
        if pace.period and due:
            seconds_left = max(0, max(due) - now) + (max(left) - 1) * pace.period
        elif done > pace.wakes_done:
            seconds_left = sum(left) * (now - pace.began) / (done - pace.wakes_done)
    return RunStatus(
        runner=None,
        counts=dict(Counter(trial.status for trial in trials)),
        wakes_done=done,
        wakes=sum(trial.wakes for trial in trials),
        cost_usd=sum(costs, Decimal(0)) if costs and not unknown else None,
        cost_is_unknown=unknown,
        counted_usd=sum((each.spent + each.in_flight for each in progress.values()), Decimal(0)),
        max_cost_usd=pace.cap if pace else None,
        seconds_since_progress=now - latest if latest else None,
        next_wake_at=min(due) if due and not ended else None,
        seconds_left=seconds_left,
        wakes_without_regret=sum(store.count_ungraded().values()),
        trials=trials,
    )


def _trial(spec: TrialSpec, progress: Progress, ended: str | None) -> TrialStatus:
    status, cause = progress.status, progress.cause
    if ended and status in ("pending", "running") and spec.agent.kind != "outside":
        status, cause = "paused", ended
    inherited = spec.first_wake - 1
    replied = spec.agent.kind == "model" and progress.has_begun(spec)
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
        score=progress.score,
        cost_usd=progress.whole_cost,
        cost_is_unknown=bool(progress.unpriced) or (replied and progress.cost is None),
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
