"""Opens a folder's working state for a runner, once it is known to be the same history as the ledger.

A spool that is missing or older than the ledger is rebuilt from it. That runs no business's code.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ledger import history, locks
from ledger.conditions import UNPRICED
from ledger.files import FORMAT, LEDGER, WORKING, LedgerHeld, Unwritable, has_spool, spool_path
from ledger.history import Mark, WorkLost
from ledger.spool import Spool
from trials.play import ledger_rows
from trials.play.spec import Baselines, Moves, Progress
from trials.play.wake import Action
from trials.replay.past import read_specs
from trials.storage import definition
from trials.storage.store import MemoryCall, Store

if TYPE_CHECKING:
    from ledger.connection import Connection


def open_store(folder: Path, *, accept_loss: bool = False) -> Store:
    """For the holder of the runner's lock."""
    from ledger.fold import fold

    if not (has_spool(folder) or (folder / LEDGER).exists() or (folder / definition.STUDY).exists()):
        (folder / history.REACHED).unlink(missing_ok=True)
        with closing(Spool(folder)) as spool:
            # As the first batch, this makes the run's seals unlike those of any other.
            spool.append({"meta": [{"name": "run", "value": os.urandom(8).hex()}]})
    try:
        if has_spool(folder):
            with closing(Spool(folder)) as spool:
                spool.require_sound()
        carries_on = fold(folder, patience=1, by_runner=True)
    except WorkLost:
        if not accept_loss:
            raise
        carries_on = False
    except (LedgerHeld, Unwritable):
        # A run does not need its ledger, so long as the spool has all that the folder is known to have had.
        if not has_usable_spool(folder):
            raise
        carries_on = True
    if not carries_on:
        _restore(folder)
    return Store(folder)


def has_usable_spool(folder: Path) -> bool:
    """As far as can be told without opening the ledger."""
    if not has_spool(folder):
        return False
    with closing(Spool(folder)) as spool:
        is_current = spool.format == FORMAT and spool.last_id() > 0 and not spool.is_behind
        return is_current and not spool.has_lost_its_ledger


@contextmanager
def store_to_read(folder: Path) -> Iterator[tuple[Store, list[str]]]:
    """The folder's store or, if its spool will not do, one made from the ledger, with any warnings."""
    with ExitStack() as stack:
        store = None
        if has_spool(folder) and os.access(spool_path(folder), os.W_OK):
            with suppress(WorkLost):
                store = stack.enter_context(Store(folder))
        if store and store.spool.last_id() and not store.spool.is_behind:
            yield store, []
            return
        from ledger.reading import read

        store = stack.enter_context(Store(Path(stack.enter_context(TemporaryDirectory()))))
        with read(folder) as reader:
            _fill(store, reader.connection, Mark())
        yield store, reader.warnings


def _restore(folder: Path) -> None:
    from ledger.connection import connect, header_of
    from ledger.fold import fold

    folded = header_of(folder / LEDGER, patience=5).folded
    with locks.locked(folder, "fold", patience=120):
        # The spool is set aside and not deleted, in case it is the ledger that was the wrong file.
        (aside := folder / WORKING / "set-aside").mkdir(exist_ok=True)
        for ending in ("-shm", "-wal", ""):
            if (file := Path(f"{spool_path(folder)}{ending}")).exists():
                file.replace(aside / file.name)
        history.note_reached(folder, folded.batch)
    fold(folder, by_runner=True)
    draft = folder / WORKING / "restoring"
    shutil.rmtree(draft, ignore_errors=True)
    with connect(folder / LEDGER) as ledger, Store(draft) as store:
        _fill(store, ledger, folded)
    spool_path(draft).replace(spool_path(folder))
    shutil.rmtree(draft)


def _fill(store: Store, ledger: "Connection", folded: Mark) -> None:
    """Give an empty store all that the ledger knows. Saved states come later, when the worlds are checked."""
    open_wake = "SEMI JOIN (SELECT trial_id, wakes_done + 1 AS wake FROM trials) USING (trial_id, wake)"
    calls = _by_trial(ledger, f"FROM actions {open_wake} ORDER BY seq")
    settled = "WHERE reply IS NOT NULL OR finish_reason IS NOT NULL ORDER BY model_calls.rowid"
    turns = _by_trial(
        ledger,
        f"SELECT * EXCLUDE (called_at) FROM model_calls {open_wake} {settled}",
    )
    answered = _by_trial(
        ledger,
        f"""SELECT trial_id, {", ".join(MemoryCall._fields)} FROM memory_calls {open_wake}
           WHERE finish_reason IS NOT NULL ORDER BY memory_calls.rowid""",
    )
    spending = "trial_id, cost_usd, reserved_usd, error, finish_reason"
    rows = _by_trial(
        ledger,
        f"""SELECT trials.* EXCLUDE (updated_at), epoch(updated_at) AS updated_at, known_cost,
               coalesce(unpriced, 0) AS unpriced, coalesce(unanswered, 0) AS unanswered
           FROM trials LEFT JOIN (
               SELECT trial_id, sum(cost_usd) AS known_cost, sum(reserved_usd) AS unanswered,
                   count(*) FILTER ({UNPRICED}) AS unpriced
               FROM (
                   SELECT {spending} FROM model_calls UNION ALL SELECT {spending} FROM memory_calls
                   UNION ALL BY NAME SELECT trial_id, cost_usd, reserved_usd FROM command_runs
               )
               GROUP BY ALL
           ) USING (trial_id)""",
    )
    ungraded = _by_trial(
        ledger,
        """SELECT trial_id, wake,
               list([tool, args::VARCHAR] ORDER BY seq) FILTER (handled_by = 'business') AS calls
           FROM wakes ANTI JOIN regret USING (trial_id, wake) LEFT JOIN actions USING (trial_id, wake)
           SEMI JOIN (FROM trials WHERE expert_outcome IS NOT NULL OR idle_outcome IS NULL) USING (trial_id)
           GROUP BY ALL""",
    )
    with store.transaction():
        store.spool.start_after(folded)
        definition.take_from_ledger(store, ledger)
        for key, spec in read_specs(ledger).items():
            (row,), made = (
                rows[key],
                [Action(**{name: call[name] for name in Action._fields}) for call in calls[key]],
            )
            # Any earlier ones are of a first wake that was given up.
            standing = turns[key][::-1][: row["open_turns"]][::-1]
            asked = [MemoryCall(*(call[name] for name in MemoryCall._fields)) for call in answered[key]]
            store.take_from_ledger(spec, _progress(row, busy=bool(made or standing)), made, standing, asked)
            store.replace_state(
                key, None, [Moves(each["wake"], each["calls"] or []) for each in ungraded[key]]
            )


def _by_trial(ledger: "Connection", query: str) -> dict[str, list[dict[str, Any]]]:
    result, found = ledger.execute(query), defaultdict(list)
    names = [column[0] for column in result.description]
    for values in result.fetchall():
        row = dict(zip(names, values, strict=True))
        found[row["trial_id"]].append(row)
    return found


def _progress(row: dict[str, Any], *, busy: bool) -> Progress:
    idle, expert, outcome = (
        None if row[name] is None else ledger_rows.hundredths(row[name])
        for name in ("idle_outcome", "expert_outcome", "outcome")
    )
    # The least lead is the business's to say. Until it is asked, any will do that gives the recorded score.
    least_lead = 1 if row["score"] is not None else 10**18
    return Progress(
        **{
            name: row[name]
            for name in ("status", "cause", "wakes_done", "days_done", "perfect", "open_turns", "confined")
        },
        outcome=outcome,
        release=row["daybook_version"],
        baselines=None if idle is None else Baselines(idle, expert, least_lead),
        cost=row["known_cost"],
        memory_cost=row["memory_cost_usd"],
        # The first release kept nothing of what a command's wakes cost.
        unpriced=row["unpriced"] or int(row["cost_usd"] is None and row["known_cost"] is not None),
        unanswered=row["unanswered"],
        progressed_at=row["updated_at"] if busy or row["wakes_done"] >= row["first_wake"] else None,
    )
