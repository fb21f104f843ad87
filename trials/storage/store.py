"""A run folder's working state, kept in the spool so that it commits together with the ledger's rows.

The store owns each trial's spec, progress, saved state and open wake, and every change to them is a method
here. Any other piece of state is a `Kept` that is private to the one module that owns it.
"""

import shutil
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import msgspec
from msgspec import msgpack
from msgspec.structs import asdict, replace

from ledger.files import LEDGER, WORKING, spool_path
from ledger.history import Broken
from ledger.spool import Rows, Spool
from trials.play import ledger_rows
from trials.play.host import Host, Serve, Step
from trials.play.playout import state_hash
from trials.play.spec import (
    AgentSpec,
    Baselines,
    Change,
    CommandRun,
    Commit,
    Moves,
    Progress,
    Snapshot,
    Status,
    TrialSpec,
)
from trials.play.tools import valid_text
from trials.play.trial import Trial
from trials.play.wake import Action
from trials.secrets import hide, secrets_of

T = TypeVar("T")


@dataclass(frozen=True)
class Kept(Generic[T]):
    """One kind of state. A key, often a trial's id, has one value or a numbered series of them."""

    kind: str
    shape: type[T]

    def get(self, store: "Store", key: str = "") -> T | None:
        return next(iter(self.series(store, key, 1)), None)

    def series(self, store: "Store", key: str, limit: int = -1) -> list[T]:
        return [msgpack.decode(value, type=self.shape) for value in store.spool.get(self.kind, key, limit)]

    def every(self, store: "Store") -> dict[str, T]:
        return {
            key: msgpack.decode(value, type=self.shape) for key, value in store.spool.every(self.kind).items()
        }

    def put(self, store: "Store", key: str, value: T, number: int = 0) -> None:
        store.spool.put(self.kind, key, msgpack.encode(value), number)

    def drop(self, store: "Store", key: str, up_to: int = 2**62) -> None:
        store.spool.drop(self.kind, key, up_to)


class ModelAttempt(Protocol):
    """What the store must know of a request to a model."""

    turn: int
    cost_usd: Decimal | None
    reserved_usd: Decimal | None
    finish_reason: str | None
    error: str | None

    @property
    def settled(self) -> bool: ...


class MemoryCall(NamedTuple):
    """A strategy's request, and any answer to it. Its fields are columns of `memory_calls`."""

    step: str
    service: str
    purpose: str
    seq: int
    model: str
    request: str
    text: str | None = None


_PROGRESS = Kept("progress", Progress)
_SNAPSHOT = Kept("snapshot", Snapshot)
_UNGRADED = Kept("moves", Moves)
# A trial's open wake holds the one or the other, by the kind of its agent.
_CALLS = Kept("journal", Action)
_TURNS = Kept("journal", object)
# It also holds its strategy's steps, and the requests that those have made.
_STEPS = Kept("step", Step)
_ANSWERED = Kept("memory call", MemoryCall)
_IN_FLIGHT = Kept("memory calls in flight", list[tuple[MemoryCall, Decimal]])


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.spool = Spool(folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.spool.close()

    def transaction(self) -> AbstractContextManager[None]:
        return self.spool.transaction()

    def add_rows(self, rows: Rows | bytes) -> None:
        self.spool.append(rows)

    def require_files(self) -> None:
        """Quick enough to ask before each paid request."""
        if not self.spool.is_in_place:
            raise Broken(f"{spool_path(self.folder)} was deleted or replaced during the run.")
        if self.spool.has_lost_its_ledger:
            raise Broken(
                f"{self.folder / LEDGER} is missing. Put it back, or start afresh in an empty folder."
            )

    # What each trial is.

    def specs(self) -> dict[str, TrialSpec]:
        """Seed by seed, across all arms."""
        found = [msgspec.json.decode(value, type=TrialSpec) for value in self.spool.every("spec").values()]
        found.sort(key=lambda spec: (spec.seed, spec.repeat, spec.trial_id))
        return {spec.trial_id: spec for spec in found}

    def spec(self, trial_id: str) -> TrialSpec | None:
        found = self.spool.get("spec", trial_id)
        return msgspec.json.decode(found[0], type=TrialSpec) if found else None

    def enrol(self, spec: TrialSpec, progress: Progress, changes: Iterable[Change] = ()) -> None:
        """Add a trial, or give one a new spec and record how that changes its play."""
        text, key = msgspec.json.encode(spec), {"trial_id": spec.trial_id}
        when = {"changed_at": ledger_rows.now(), "wakes_done": progress.wakes_done}
        with self.transaction():
            self.spool.put("spec", spec.trial_id, text)
            rows: Rows = {
                "specs": [key | {"spec": text.decode()}],
                "changes": [key | when | c._asdict() for c in changes],
            }
            self._announce(spec, progress, rows)

    def take_from_ledger(
        self,
        spec: TrialSpec,
        progress: Progress,
        calls: Sequence[Action],
        turns: Sequence[dict[str, Any]],
        answered: Sequence[MemoryCall],
    ) -> None:
        """Add a trial that the ledger already has, with its open wake."""
        self.spool.put("spec", spec.trial_id, msgspec.json.encode(spec))
        _PROGRESS.put(self, spec.trial_id, progress)
        for number, call in enumerate(calls, 1):
            _CALLS.put(self, spec.trial_id, call, number)
        for number, turn in enumerate(turns, 1):
            _TURNS.put(self, spec.trial_id, turn, number)
        for number, answer in enumerate(answered):
            _ANSWERED.put(self, spec.trial_id, answer, number)

    # How far it has got.

    def progress(self, trial_id: str) -> Progress:
        return _PROGRESS.series(self, trial_id)[0]

    def all_progress(self) -> dict[str, Progress]:
        return _PROGRESS.every(self)

    def has_closed_a_wake(self, agent: AgentSpec) -> bool:
        """In any of its trials. No first wake closes without a call, so this shows that it can make one."""
        progress = self.all_progress()
        return any(
            spec.agent == agent and progress[key].wakes_done >= spec.first_wake
            for key, spec in self.specs().items()
        )

    def set_status(
        self, spec: TrialSpec, status: Status, cause: str | None = None, *, next_wake_at: float | None = None
    ) -> Progress:
        cause = cause and valid_text(hide(cause, secrets_of(None, None)))
        return self._change(spec, status=status, cause=cause, waiting=None, next_wake_at=next_wake_at)

    def set_baselines(self, spec: TrialSpec, baselines: Baselines | None) -> Progress:
        return self._change(spec, baselines=baselines)

    def _change(self, spec: TrialSpec, rows: Rows | None = None, /, **fields: Any) -> Progress:
        with self.transaction():
            progress = replace(self.progress(spec.trial_id), **fields)
            self._announce(spec, progress, rows)
        return progress

    def _announce(self, spec: TrialSpec, progress: Progress, rows: Rows | None = None) -> None:
        _PROGRESS.put(self, spec.trial_id, progress)
        self.add_rows({**(rows or {}), "trials": [ledger_rows.trial_row(spec, progress)]})

    # Its open wake.

    def calls(self, trial_id: str) -> list[Action]:
        return _CALLS.series(self, trial_id)

    def record_call(self, spec: TrialSpec, key: ledger_rows.Row, call: Action, number: int) -> None:
        with self.spool.transaction(precious=True):
            _CALLS.put(self, spec.trial_id, call, number)
            rows = {"actions": [{**key, "seq": number, **call._asdict()}]}
            self._change(spec, rows, status="running", cause=None, progressed_at=time.time())

    def turns(self, trial_id: str, shape: type[T]) -> list[T]:
        """The attempts that have settled its turns."""
        return Kept(_TURNS.kind, shape).series(self, trial_id)

    def hold(self, spec: TrialSpec, cost: Decimal) -> None:
        """Note a request that is about to go, so that it counts against the cap if the runner dies first."""
        self.require_files()
        if cost:
            with self.transaction():
                _PROGRESS.put(self, spec.trial_id, replace(self.progress(spec.trial_id), in_flight=cost))

    def record_attempt(self, spec: TrialSpec, attempt: ModelAttempt, row: ledger_rows.Row) -> None:
        with self.spool.transaction(precious=attempt.settled):
            progress = replace(_charged(self.progress(spec.trial_id), attempt), in_flight=Decimal(0))
            if attempt.settled:
                _TURNS.put(self, spec.trial_id, attempt, attempt.turn)
                progress = replace(progress, open_turns=attempt.turn, progressed_at=time.time())
            self._announce(spec, progress, {"model_calls": [row]})

    def host(self, trial: Trial, serve: Serve) -> Host:
        """For the open wake's strategy. A scripted player works on it directly, and is played again."""
        spec = trial.spec
        taken = None if spec.agent.kind == "scripted" else _STEPS.series(self, spec.trial_id)
        return Host(trial.strategy, serve, trial.folder, taken, self._scratch(spec.trial_id))

    def _scratch(self, trial_id: str) -> Path:
        """A trial's id has its seed, which a strategy is not told."""
        return self.folder / WORKING / "folders" / state_hash(trial_id.encode())

    def record_steps(self, trial_id: str, host: Host | None) -> None:
        if steps := host and host.collect():
            with self.transaction():
                for number, step in steps.items():
                    _STEPS.put(self, trial_id, step, number)

    def memory_calls(self, trial_id: str) -> list[MemoryCall]:
        """Those that have been answered."""
        return _ANSWERED.series(self, trial_id)

    def memory_calls_in_flight(self, trial_id: str) -> list[tuple[MemoryCall, Decimal]]:
        return _IN_FLIGHT.get(self, trial_id) or []

    def hold_for_memory(self, spec: TrialSpec, call: MemoryCall, cost: Decimal) -> None:
        """As `hold`, but a strategy can have several requests in flight."""
        with self.transaction():
            self.hold(spec, cost and self.progress(spec.trial_id).in_flight + cost)
            if cost:
                _IN_FLIGHT.put(
                    self, spec.trial_id, [*self.memory_calls_in_flight(spec.trial_id), (call, cost)]
                )

    def record_memory_call(
        self, spec: TrialSpec, call: MemoryCall, attempt: ModelAttempt, row: ledger_rows.Row
    ) -> None:
        trial_id, cost = spec.trial_id, attempt.cost_usd
        with self.spool.transaction(precious=attempt.settled):
            was, held = self.progress(trial_id), dict(self.memory_calls_in_flight(trial_id))
            progress = replace(
                _charged(was, attempt),
                memory_cost=was.memory_cost if cost is None else (was.memory_cost or 0) + cost,
                in_flight=was.in_flight - held.pop(call._replace(text=None), 0),
            )
            _IN_FLIGHT.put(self, trial_id, list(held.items()))
            if attempt.settled:
                _ANSWERED.put(self, trial_id, call, self.spool.last_id())
            self._announce(spec, progress, {"memory_calls": [row]})

    def record_run(self, spec: TrialSpec, run: CommandRun) -> None:
        with self.transaction():
            was, cost = self.progress(spec.trial_id), run.cost_usd
            # The first release neither confined a command nor kept its cost.
            has_unseen_past = was.confined is None and was.wakes_done >= spec.first_wake
            self._change(
                spec,
                {"command_runs": [{"trial_id": spec.trial_id, **asdict(run)}]},
                cost=was.cost if cost is None else (was.cost or 0) + cost,
                unanswered=was.unanswered + (run.reserved_usd or 0),
                unpriced=was.unpriced + (cost is None or has_unseen_past),
                confined=run.confined and was.confined is not False and not has_unseen_past,
            )

    def forget_turns(self, spec: TrialSpec) -> None:
        """Have a trial's first wake played afresh. The ledger keeps its attempts, and their cost."""
        with self.transaction():
            _TURNS.drop(self, spec.trial_id)
            _STEPS.drop(self, spec.trial_id)
            self._change(spec, open_turns=0, progressed_at=None)

    # Its closed wakes.

    def snapshot(self, trial_id: str) -> Snapshot | None:
        return _SNAPSHOT.get(self, trial_id)

    def commit(self, spec: TrialSpec, commit: Commit, woke_at: float | None = None) -> Progress:
        trial_id, finished = spec.trial_id, commit.played.wakes_done == spec.last_wake
        with self.spool.transaction(precious=spec.agent.kind != "scripted"):
            for rows in commit.rows:
                self.add_rows(rows)
            self._save_state(trial_id, None if finished else commit.snapshot, commit.moves)
            for of_open_wake in (_CALLS, _STEPS, _ANSWERED, _IN_FLIGHT):
                of_open_wake.drop(self, trial_id)
            progress = self._change(
                spec,
                **asdict(commit.played),
                status="finished" if finished else "running",
                cause=None,
                progressed_at=time.time(),
                open_turns=None,
                woke_at=woke_at,
                next_wake_at=None,
            )
            # Written before the commit ends, so that a finished trial never lacks its last notes.
            self._write_notes(trial_id, commit.snapshot.files or {})
        if finished:
            shutil.rmtree(self._scratch(trial_id), ignore_errors=True)
        return progress

    def replace_state(self, trial_id: str, snapshot: Snapshot | None, ungraded: Iterable[Moves]) -> None:
        """Take what a replay has rebuilt, in place of what was saved."""
        with self.transaction():
            _UNGRADED.drop(self, trial_id)
            self._save_state(trial_id, snapshot, ungraded)

    def _save_state(self, trial_id: str, snapshot: Snapshot | None, ungraded: Iterable[Moves]) -> None:
        for moves in ungraded:
            _UNGRADED.put(self, trial_id, moves, moves.wake)
        if snapshot:
            _SNAPSHOT.put(self, trial_id, snapshot)
        else:
            _SNAPSHOT.drop(self, trial_id)

    def ungraded(self, trial_id: str, limit: int) -> list[Moves]:
        return _UNGRADED.series(self, trial_id, limit)

    def count_ungraded(self) -> dict[str, int]:
        return self.spool.counts(_UNGRADED.kind)

    def mark_graded(self, trial_id: str, up_to: int) -> None:
        _UNGRADED.drop(self, trial_id, up_to)

    def _write_notes(self, trial_id: str, files: dict[str, str]) -> None:
        """Make the notes folder a copy of what is recorded. It is never read back."""
        root = self.folder / "notes" / trial_id
        if root.exists():
            shutil.rmtree(root)
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())


def _charged(was: Progress, attempt: ModelAttempt) -> Progress:
    cost = attempt.cost_usd
    unpriced = (
        attempt.settled and cost is None and (attempt.error is None or attempt.finish_reason == "error")
    )
    return replace(
        was,
        cost=was.cost if cost is None else (was.cost or 0) + cost,
        unanswered=was.unanswered + (attempt.reserved_usd or 0),
        unpriced=was.unpriced + unpriced,
        waiting=None if attempt.settled else attempt.error,
    )
