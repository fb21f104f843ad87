"""Before a folder's trials go on under other code, their pasts are replayed and their saved state rebuilt.

So two editions of a business never meet in one study, and only the code that saved a state reads it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from ledger import locks
from ledger.files import LedgerHeld
from trials.errors import BadInput
from trials.play import catalog
from trials.play.spec import Baselines, Change, Played, Snapshot, TrialSpec
from trials.play.tools import to_json
from trials.play.trial import describe, play_scripted
from trials.replay import places, regret
from trials.replay.behaviour import behaviour_of, code_of
from trials.replay.past import TRIALS_AT_ONCE, Past, read_folder, read_notes, read_pasts
from trials.replay.verify import Diverged, baselines_change, baselines_now, replay
from trials.storage.store import Kept, Store

if TYPE_CHECKING:
    from ledger.connection import Connection

_CANNOT = "It cannot resume, because "
_CHECKED = Kept("checked", str)
"""By business, the code under which its trials' state was saved."""
_PUT_OFF = Kept("put off", set[str])
"""By business, the finished trials that have yet to be replayed under that code."""


class Replayed(NamedTuple):
    """A trial's state now and after its last graded wake. `fault` is why it could not be had.

    `new_behaviour` leaves the past as it was, but would not have given it.
    """

    state: bytes = b""
    graded_state: bytes = b""
    baselines: Baselines | None = None
    fault: str | None = None
    new_behaviour: str | None = None


Map = Callable[[Callable[[Past], Replayed], Iterable[Past]], Iterable[Replayed]]


def is_checked(store: Store, spec: TrialSpec) -> bool:
    """Whether the trial's saved state was written by its business's code as that is now."""
    return _CHECKED.get(store, spec.business_name) == code_of(spec.business)


def take_up_alone(store: Store, spec: TrialSpec) -> None:
    """`take_up` for one trial's business, with no runner at work. It is quick if nothing has changed."""
    found = places.Finder(store.folder).spec(spec)
    if not (found == spec and is_checked(store, places.runnable(spec, store.folder))):
        with locks.as_runner(store.folder):
            take_up(store, spec.business_name, found.business, only=())


def take_up(
    store: Store,
    name: str,
    reference: str,
    *,
    only: Collection[str] | None = None,
    accept_edits: bool = False,
    map: Map = map,
) -> set[Change]:
    """Let the trials of the business `name` go on with the code at `reference`, or refuse and say why not.

    Gives the changes that were recorded. A caller that will add no trial to the study names the `only`
    finished ones that it builds on. If the study is over, the replay of the rest can wait until it grows.
    """
    finder, progress = places.Finder(store.folder), store.all_progress()
    recorded = {key: spec for key, spec in store.specs().items() if spec.business_name == name}
    source = ""
    if first := next(iter(recorded.values()), None):
        source = places.runnable(replace(first, business=reference), store.folder).business_source
    specs = {
        key: replace(finder.spec(spec), business=reference, business_source=source)
        for key, spec in recorded.items()
    }
    code, mended = code_of(reference, source), False
    is_new = _CHECKED.get(store, name) != code
    unproved = set(specs) if is_new else _PUT_OFF.get(store, name) or set()
    specs = _with_behaviour(specs) if is_new else specs
    put_off = set() if only is None or specs != recorded else (unproved & _at_rest(store, specs)) - {*only}
    if due := unproved - put_off:
        # The edit that mends a bug may well change what comes after it.
        mending = any(progress[key].status == "failed" and not spec.parent for key, spec in specs.items())
        new_behaviour = _rebuild_all(store, specs, due, lenient=mending or accept_edits, map=map)
        begun = [key for key in specs if progress[key].has_begun(specs[key])]
        new_behaviour += [
            "it plays otherwise on a sample seed"
            for key in begun
            if recorded[key].identity.business not in ("", specs[key].identity.business)
        ]
        if new_behaviour and not (mending or accept_edits):
            raise BadInput(
                f"{name} has changed since this run began: {new_behaviour[0]}. Undo the change, or choose "
                "another --out. To go on regardless, and have that recorded, resume with --accept-edits."
            )
        mended = bool(new_behaviour) or (
            mending and first is not None and first.business_source not in ("", source)
        )
    changes = {
        key: [Change("business", recorded[key].business_source, source)]
        for key, spec in specs.items()
        if mended and progress[key].has_begun(spec)
    }
    with store.transaction():
        for key, spec in specs.items():
            if key in changes or spec != recorded[key]:
                store.enrol(spec, store.progress(key), changes.get(key, ()))
        if catalog.split_file(reference):
            places.store_source(store, catalog.business_source(reference, source))
        _CHECKED.put(store, name, code)
        _PUT_OFF.put(store, name, put_off)
    return {change for (change,) in changes.values()}


def _at_rest(store: Store, specs: Mapping[str, TrialSpec]) -> set[str]:
    """The trials with no saved state. There are none while the study goes on, or its business is edited."""
    progress = store.all_progress()
    finished = {key for key in specs if progress[key].status == "finished"}
    going_on = any(spec.kind == "trial" and key not in finished for key, spec in specs.items())
    files = {(spec.business, spec.business_source) for spec in specs.values() if spec.business_source}
    edited = not all(places.is_stored(store, catalog.business_source(*file)) for file in files)
    return set() if going_on or edited else finished - store.count_ungraded().keys()


def _with_behaviour(specs: Mapping[str, TrialSpec]) -> dict[str, TrialSpec]:
    samples = {to_json(spec.settings): spec for spec in specs.values()}
    found = {settings: behaviour_of(spec) for settings, spec in samples.items()}
    return {
        key: replace(spec, identity=replace(spec.identity, business=found[to_json(spec.settings)]))
        for key, spec in specs.items()
    }


def _rebuild_all(
    store: Store, specs: Mapping[str, TrialSpec], due: Collection[str], *, lenient: bool, map: Map
) -> list[str]:
    """Gives any new behaviour that was found. A failed trial is left until it is retried."""
    progress, new_behaviour, ids = store.all_progress(), list[str](), []
    for key in filter(due.__contains__, specs):
        if progress[key].status == "failed":
            store.replace_state(key, None, ())
        elif progress[key].wakes_done or progress[key].baselines or specs[key].parent:
            ids.append(key)
    if ids:
        # Should this stop half way, the states are of two layouts, and no code can trust them.
        _CHECKED.drop(store, specs[ids[0]].business_name)
    for past, notes, found in _replay_each(store, specs, ids, map):
        spec, finished = past.spec, past.wakes_done == past.spec.last_wake
        moved = baselines_change(past, found.baselines) if found.baselines else None
        if found.fault and spec.parent and not finished:
            store.set_status(spec, "failed", found.fault)
        elif fault := found.fault or (moved if finished or not lenient else None):
            raise BadInput(
                f"{spec.business_name} has changed since {spec.trial_id} was run: "
                f"{fault.strip().splitlines()[-1].removeprefix(_CANNOT).rstrip('.')}. Undo the change, or "
                "raise the business's `version` and choose another --out."
            )
        else:
            new_behaviour += filter(None, [moved, found.new_behaviour])
            _keep(store, past, notes, found)
    return new_behaviour


def retry_failed(store: Store, ids: Sequence[str]) -> None:
    """Let each of these failed trials go on, if the business as it is now gives the same past."""
    try:
        for past, notes, found in _replay_each(store, store.specs() if ids else {}, ids, map):
            if not found.fault:
                _keep(store, past, notes, found)
            store.set_status(past.spec, "failed" if found.fault else "pending", found.fault)
    except LedgerHeld:
        return


def _replay_each(
    store: Store, specs: Mapping[str, TrialSpec], ids: Sequence[str], map: Map
) -> Iterator[tuple[Past, Snapshot, Replayed]]:
    """Each trial's past, the notes that it goes on with, and its replay."""
    for start in range(0, len(ids), TRIALS_AT_ONCE):
        from ledger.reading import read

        with read(store.folder) as reader:
            if reader.warnings:
                raise LedgerHeld(f"The trials must be replayed before they go on. {reader.warnings[0]}")
            pasts = read_pasts(reader.connection, specs, ids[start : start + TRIALS_AT_ONCE])
            notes = [_memory_of(reader.connection, specs, past) for past in pasts]
        # All are waited for, since cancelling a task that a pool has queued can break the pool's shutdown.
        yield from zip(pasts, notes, list(map(_replay, pasts)), strict=True)


def _memory_of(ledger: "Connection", specs: Mapping[str, TrialSpec], past: Past) -> Snapshot:
    """What a trial goes on with, but for its world."""
    spec, done = past.spec, past.wakes_done
    if done == spec.last_wake:
        return Snapshot(b"", None)
    notes = read_notes(ledger, spec, done) if done >= spec.first_wake else None
    return Snapshot(b"", notes, read_folder(ledger, specs, spec.trial_id, done))


def _replay(past: Past) -> Replayed:
    """A pure function, for any worker."""
    graded = b""
    try:
        for wakes, world in replay(past):
            graded = world.save() if wakes == past.wakes_graded else graded
        baselines = None if past.idle_outcome is None else baselines_now(world)
        return Replayed(world.save(), graded, baselines, new_behaviour=_player_change(past))
    except Diverged as difference:
        return Replayed(fault=f"{_CANNOT}{difference}.")
    except Exception as error:
        return Replayed(fault=describe(error))


def _player_change(past: Past) -> str | None:
    """A scripted player is part of its business's code, so it must still choose the calls that it made."""
    spec = past.spec
    if spec.agent.kind != "scripted" or spec.parent or catalog.strategy(spec.memory.name).uses:
        return None
    again, _ = play_scripted(
        replace(spec, memory=replace(spec.memory, source="")), Played(), None, past.wakes_done
    )
    for now, then in zip(again.moves if again else (), past.moves, strict=False):
        if now != then:
            return f"its {spec.agent.name} no longer makes the calls of wake {now.wake} of {spec.trial_id}"
    return None


def _keep(store: Store, past: Past, notes: Snapshot, found: Replayed) -> None:
    spec = past.spec
    going_on = past.wakes_done < spec.last_wake and (past.wakes_done or spec.parent)
    with store.transaction():
        snapshot = replace(notes, state=found.state) if going_on else None
        store.replace_state(spec.trial_id, snapshot, past.moves[past.wakes_graded :])
        regret.start_from(store, spec, found.graded_state if past.wakes_graded < spec.last_wake else None)
        if found.baselines != store.progress(spec.trial_id).baselines:
            store.set_baselines(spec, found.baselines)
