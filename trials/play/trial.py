"""A trial in memory. It opens wakes and turns closed ones into commits, and touches no file."""

import time
import traceback
from typing import Any, NamedTuple

import msgspec

from businesses import Business
from businesses.checks import is_perfect
from ledger.spool import encode
from memory import Strategy, Waking
from trials.errors import BadInput
from trials.play import catalog, ledger_rows, playout
from trials.play.scripted import PLAYERS, Character, take_wake
from trials.play.spec import Baselines, MemorySpec, Moves, Progress, Snapshot, TrialSpec
from trials.play.tools import valid_text
from trials.play.wake import Wake


class Commit(NamedTuple):
    """One or more closed wakes, and where they leave the trial."""

    progress: Progress
    snapshot: Snapshot
    rows: list[bytes]
    moves: list[Moves]


def build_world(spec: TrialSpec, saved: bytes | None = None) -> Business[Any]:
    business = catalog.business(spec.business)
    if business.version != spec.business_version:
        raise BadInput(f"{business.name} is now version {business.version}, not {spec.business_version}")
    return business(spec.seed, business.configure(spec.settings), saved)


def build_notes(memory: MemorySpec, files: dict[str, str] | None, waking: Waking) -> Strategy:
    """With no files, the strategy as a trial starts it."""
    strategy = catalog.strategy(memory.name)
    notes = strategy(strategy.options_type.model_validate(memory.options), files or {}, waking)
    if files is None and memory.notes:
        notes.adopt(memory.notes)
    return notes


def baselines(spec: TrialSpec) -> Baselines:
    business = catalog.business(spec.business)
    return playout.baselines(business, spec.seed, business.configure(spec.settings))


def describe(error: BaseException) -> str:
    return valid_text("".join(traceback.format_exception(error)))


class Trial:
    def __init__(self, spec: TrialSpec, progress: Progress, snapshot: Snapshot | None) -> None:
        self.spec, self.progress = spec, progress
        self.world = build_world(spec, snapshot.state if snapshot else None)
        self.files = snapshot.files if snapshot else None

    def open_wake(self) -> Wake:
        waking = Waking(self.world.day, self.world.lessons.coaching())
        return Wake(self.world, build_notes(self.spec.memory, self.files, waking))

    def key(self, wake: Wake) -> ledger_rows.Row:
        """The columns that place a row in the open wake."""
        return {"trial_id": self.spec.trial_id, "wake": self.progress.wakes_done + 1, "day": wake.day}

    def close_wake(self, wake: Wake, actions_recorded: int = 0) -> Commit:
        world, key = self.world, self.key(wake)
        snapshot = Snapshot(world.save(), wake.notes.files)
        hashed, texts = playout.state_hash(snapshot.state), ledger_rows.texts(wake)
        new = ledger_rows.wake_rows(key, wake, list(texts), hashed) | ledger_rows.world_rows(
            key, world.log.collect()
        )
        new["actions"] = ledger_rows.action_rows(key, wake.actions, actions_recorded)
        new["texts"] = [
            {"text_id": i, "text": t} for i, t in texts.items() if i not in self.progress.text_ids
        ]

        progress = msgspec.structs.replace(
            self.progress,
            status="finished" if key["wake"] == self.spec.last_wake else "running",
            cause=None,
            wakes_done=key["wake"],
            days_done=world.day - 1,
            progressed_at=time.time(),
            text_ids=tuple(texts),
        )
        if world.finished and self.spec.kind in ("trial", "fork"):
            checks = world.all_checks()
            progress.outcome, progress.perfect = round(world.outcome()), is_perfect(checks)
            new["checks"] = [{"trial_id": self.spec.trial_id, **check._asdict()} for check in checks]
        calls = [(action.tool, action.args) for action in wake.actions if action.handled_by == "business"]
        commit = Commit(progress, snapshot, [encode(new)], [Moves(key["wake"], calls, hashed)])
        self.progress, self.files = progress, snapshot.files
        return commit


def play_scripted(
    spec: TrialSpec, progress: Progress, snapshot: Snapshot | None, wakes: int
) -> tuple[Commit | None, str | None]:
    """Up to `wakes` wakes by a built-in player, and the traceback of any bug that stopped it short."""
    character = Character.model_validate(spec.agent.options)
    character = character.model_copy(update={"noise": character.noise + spec.repeat - 1})
    done: Commit | None = None
    try:
        trial = Trial(spec, progress, snapshot)
        for _ in range(min(wakes, spec.last_wake - progress.wakes_done)):
            wake = trial.open_wake()
            take_wake(wake, PLAYERS[spec.agent.name], character)
            new = trial.close_wake(wake)
            done = new._replace(rows=done.rows + new.rows, moves=done.moves + new.moves) if done else new
    except Exception as error:
        return done, describe(error)
    return done, None
