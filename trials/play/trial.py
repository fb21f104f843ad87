"""A trial in memory. It opens wakes and turns closed ones into commits, and touches no file."""

import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from businesses import Business
from businesses.checks import is_perfect
from businesses.record import Log
from ledger.spool import encode
from memory import Strategy, Waking
from memory.services import NO_SERVICES
from trials.errors import BadInput, Pause
from trials.play import catalog, ledger_rows, playout
from trials.play.host import Host, needs_host, rehearsing
from trials.play.private_folder import difference
from trials.play.scripted import PLAYERS, Character, take_wake
from trials.play.spec import VERSION, Baselines, Commit, MemorySpec, Moves, Played, Snapshot, TrialSpec
from trials.play.tools import to_json, valid_text
from trials.play.wake import Wake


def business_of(spec: TrialSpec) -> type[Business[Any]]:
    business = catalog.business(spec.business, spec.business_source)
    if business.version != spec.business_version:
        raise BadInput(f"{business.name} is now version {business.version}, not {spec.business_version}")
    return business


def build_world(spec: TrialSpec, saved: bytes | None = None) -> Business[Any]:
    business = business_of(spec)
    return business(spec.seed, business.configure(spec.settings), saved)


def build_notes(memory: MemorySpec, files: dict[str, str] | None, waking: Waking) -> Strategy:
    """With no files, the strategy as a trial starts it. With no services, it gets a rehearsal's."""
    strategy = catalog.strategy(memory.name, memory.source)
    if strategy.uses and waking.services is NO_SERVICES:
        with Host(strategy, rehearsing(strategy)) as host:
            return build_notes(memory, files, waking._replace(services=host.services))
    if files is None and memory.notes_are_own:
        files = memory.notes
    notes = strategy(strategy.options_type.model_validate(memory.options), files or {}, waking)
    if files is None and memory.notes:
        notes.adopt(memory.notes)
    return notes


def starting_files(memory: MemorySpec) -> dict[str, str]:
    """The files that the strategy makes of its starting notes. Raises `NotesRefusal` if it cannot."""
    return build_notes(memory, None, Waking(0)).files


def baselines(spec: TrialSpec) -> Baselines:
    business = business_of(spec)
    return playout.baselines(business, spec.seed, business.configure(spec.settings))


def describe(error: BaseException) -> str:
    return valid_text("".join(traceback.format_exception(error)))


class Trial:
    def __init__(self, spec: TrialSpec, played: Played, snapshot: Snapshot | None) -> None:
        self.spec, self.played = spec, played
        self.world = build_world(spec, snapshot.state if snapshot else None)
        self.files = snapshot.files if snapshot else None
        self.folder = snapshot.folder if snapshot else {}
        self.strategy = catalog.strategy(spec.memory.name, spec.memory.source)

    def open_wake(self, host: Host | None = None) -> Wake:
        """With no `host`, no step is written down, and any services are only a rehearsal's."""
        memory = self.spec.memory
        if not host and needs_host(self.strategy):
            host = Host(self.strategy, rehearsing(self.strategy), self.folder)
        make = partial(build_notes, memory, waking=playout.waking(self.world, self.strategy, host))
        wake = Wake(self.world, host.build(make, self.files) if host else make(self.files), host)
        # No wake follows a probe's, so its notes are not worth a model's last word.
        wake.closes_notes = self.spec.kind in ("trial", "fork") or "model" not in self.strategy.uses
        return wake

    def key(self, wake: Wake | None = None) -> ledger_rows.Row:
        """The columns that place a row in the open wake, or in the one that is about to open."""
        day = wake.day if wake else self.world.day
        return {"trial_id": self.spec.trial_id, "wake": self.played.wakes_done + 1, "day": day}

    def snapshot(self) -> Snapshot:
        """Only between wakes, or before the open one has had a call."""
        return Snapshot(self.world.save(), self.files, self.folder)

    def leave_wake(self, wake: Wake) -> tuple[Moves, Log]:
        """Move on from a closed wake, and make no rows of it."""
        self.files, self.folder = wake.notes.files, wake.host.contents if wake.host else {}
        self.played = Played(self.played.wakes_done + 1, self.world.day - 1, text_ids=self.played.text_ids)
        calls = [(action.tool, action.args) for action in wake.actions if action.handled_by == "business"]
        return Moves(self.played.wakes_done, calls), self.world.log.collect()

    def close_wake(self, wake: Wake, actions_recorded: int = 0) -> Commit:
        world, key, folder_before = self.world, self.key(wake), self.folder
        moves, log = self.leave_wake(wake)
        snapshot, texts = self.snapshot(), ledger_rows.texts(wake)
        new = ledger_rows.wake_rows(key, wake, list(texts), playout.state_hash(snapshot.state))
        new |= ledger_rows.world_rows(key, log, None if world.finished else wake.steps_at_end)
        if snapshot.folder:
            sizes, blocks = difference(folder_before, snapshot.folder)
            new["notes"][0]["folder"] = to_json(sizes)
            new["memory_blocks"] = [key | block._asdict() for block in blocks]
        new["actions"] = ledger_rows.action_rows(key, wake.actions, actions_recorded)
        new["texts"] = [{"text_id": i, "text": t} for i, t in texts.items() if i not in self.played.text_ids]

        outcome = perfect = None
        if world.finished and self.spec.kind in ("trial", "fork"):
            checks = world.all_checks()
            outcome, perfect = round(world.outcome()), is_perfect(checks)
            new["checks"] = [{"trial_id": self.spec.trial_id, **check._asdict()} for check in checks]
        self.played = Played(key["wake"], world.day - 1, outcome, perfect, tuple(texts), VERSION)
        return Commit(self.played, snapshot, [encode(new)], [moves])


def script_of(spec: TrialSpec) -> Callable[[Wake], None]:
    """How a built-in player takes one of this trial's wakes, and closes it."""
    character = Character.model_validate(spec.agent.options)
    character = character.model_copy(update={"noise": character.noise + spec.repeat - 1})
    return partial(take_wake, player=PLAYERS[spec.agent.name], character=character)


def play_scripted(
    spec: TrialSpec, played: Played, snapshot: Snapshot | None, wakes: int
) -> tuple[Commit | None, str | None]:
    """Up to `wakes` wakes by a built-in player, and the traceback of any bug that stopped it short."""
    play = script_of(spec)
    done: Commit | None = None
    try:
        trial = Trial(spec, played, snapshot)
        for _ in range(min(wakes, spec.last_wake - played.wakes_done)):
            wake = trial.open_wake()
            play(wake)
            new = trial.close_wake(wake)
            done = new._replace(rows=done.rows + new.rows, moves=done.moves + new.moves) if done else new
    except Pause:
        raise
    except Exception as error:
        return done, describe(error)
    return done, None
