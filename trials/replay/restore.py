"""Rebuilds working state from the ledger: a whole spool that was not kept, or a failed trial's world."""

import shutil
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ledger.files import LEDGER, WORKING, LedgerError, LedgerHeld, spool_path
from trials.play import catalog, ledger_rows
from trials.play.spec import Baselines, Progress, Snapshot, TrialSpec
from trials.play.trial import describe
from trials.play.wake import Action
from trials.replay.regret import Position
from trials.replay.verify import Diverged, read_notes, read_past, read_specs, replay
from trials.storage.store import Store

if TYPE_CHECKING:
    from ledger.connection import Connection


def restore(folder: Path) -> None:
    """Give a ledger that was copied without its spool a new one, from which its trials can go on."""
    if spool_path(folder).exists() or not (folder / LEDGER).exists():
        return
    from ledger.connection import read_meta
    from ledger.reading import read

    draft = folder / WORKING / "restoring"
    shutil.rmtree(draft, ignore_errors=True)
    with read(folder) as reader, closing((store := Store(draft)).spool), store.spool.transaction():
        ledger = reader.connection
        store.spool.start_after(int(read_meta(ledger)["folded"]))
        specs = read_specs(ledger)
        for spec in specs.values():
            try:
                _restore_trial(store, ledger, specs, spec)
            except Diverged as difference:
                raise LedgerError(f"{spec.trial_id} cannot be taken up, because {difference}.") from None
    for ending in ("-wal", "-shm"):
        # SQLite would apply what a lost spool left behind to the new one.
        Path(f"{spool_path(folder)}{ending}").unlink(missing_ok=True)
    spool_path(draft).replace(spool_path(folder))
    shutil.rmtree(draft)


def _records(ledger: "Connection", query: str, *values: Any) -> list[dict[str, Any]]:
    result = ledger.execute(query, values)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def _restore_trial(store: Store, ledger: "Connection", specs: dict[str, TrialSpec], spec: TrialSpec) -> None:
    trial_id = spec.trial_id
    (row,) = _records(
        ledger,
        """SELECT *, (SELECT max(wake) FROM regret WHERE trial_id = $1) AS graded,
                  (SELECT coalesce(sum(reserved_usd), 0) FROM model_calls WHERE trial_id = $1) AS unanswered
           FROM trials WHERE trial_id = $1""",
        trial_id,
    )
    idle, expert, outcome = (
        None if row[name] is None else ledger_rows.hundredths(row[name])
        for name in ("idle_outcome", "expert_outcome", "outcome")
    )
    done = row["wakes_done"]
    progress = Progress(row["status"], row["cause"], done, row["days_done"], outcome, row["perfect"])
    progress.cost, progress.unanswered = row["cost_usd"], row["unanswered"]
    if idle is not None:
        progress.baselines = Baselines(idle, expert, catalog.business(spec.business).least_lead)
    store.keep_spec(spec)
    store.keep("progress", trial_id, progress)

    graded = row["graded"] or spec.first_wake - 1
    if graded == spec.last_wake:
        return
    past = read_past(ledger, specs, trial_id)
    store.keep("position", trial_id, Position(replay(past, graded).save()))
    for moves in past.moves[graded:]:
        store.keep("moves", trial_id, moves, moves.wake)
    if 0 < done < spec.last_wake:
        files = read_notes(ledger, spec, done) if done >= spec.first_wake else None
        store.keep("snapshot", trial_id, Snapshot(replay(past).save(), files))

    open_wake = "WHERE trial_id = ? AND wake = ?"
    if spec.agent.kind == "model":
        settled = "(reply IS NOT NULL OR finish_reason IS NOT NULL)"
        query = f"SELECT * EXCLUDE (called_at) FROM model_calls {open_wake} AND {settled} ORDER BY turn"
        entries: list[Any] = _records(ledger, query, trial_id, done + 1)
    else:
        query = f"SELECT {', '.join(Action._fields)} FROM actions {open_wake} ORDER BY seq"
        entries = [Action(**action) for action in _records(ledger, query, trial_id, done + 1)]
    for seq, entry in enumerate(entries, 1):
        store.keep("journal", trial_id, entry, seq)


def retry_failed(store: Store) -> None:
    """Let each failed trial go on, if the business as it is now gives the same past."""
    failed = [trial_id for trial_id, progress in store.all_progress().items() if progress.status == "failed"]
    if not failed:
        return
    from ledger.reading import read

    try:
        with read(store.folder) as reader:
            specs = read_specs(reader.connection) | store.specs()
            pasts = [] if reader.warnings else [read_past(reader.connection, specs, each) for each in failed]
    except LedgerHeld:
        return
    for past in pasts:
        try:
            replay(past)
        except Diverged as difference:
            store.set_status(past.spec, "failed", f"It cannot resume, because {difference}.")
        except Exception as error:
            store.set_status(past.spec, "failed", describe(error))
        else:
            store.set_status(past.spec, "pending")
