"""Regret: each wake graded by what the expert could make of the position before it and after it.

One different inferred choice would give the expert different evidence for ever after, and a play-out would
measure luck. So play-outs leave the casework out, and those choices are charged at their expected values.
"""

from collections.abc import Sequence

from msgspec import Struct

from businesses.record import Log
from ledger.spool import encode
from trials.play import ledger_rows
from trials.play.playout import blind_wake, play_on
from trials.play.scripted import expert
from trials.play.spec import Moves, TrialSpec
from trials.play.trial import build_world
from trials.replay.verify import repeat_wake
from trials.storage.store import Kept, Store

WAKES_A_TASK = 40


class Position(Struct, frozen=True):
    """A trial after its last graded wake, with the expert's outcome from there if that is known."""

    state: bytes
    horizon: int = 0
    value: int = 0


_POSITION = Kept("position", Position)


def horizon(day: int, days: int, default_days: int) -> int:
    """The day up to which the expert plays on: the end, or one to two default lengths ahead.

    It moves in whole lengths, so that one wake's "after" can serve as the next one's "before".
    """
    return min(days, ((day - 1) // default_days + 2) * default_days)


def choices_regret(log: Log) -> int:
    """What the inferred choices were expected to lose, against the expert's on the same evidence."""
    return sum(choice.expert - choice.made for choice in log.choices)


def grade(spec: TrialSpec, start: Position | None, wakes: Sequence[Moves]) -> tuple[Position, bytes]:
    """The position after `wakes`, and their rows for the spool. A pure function, for any worker."""
    position, rows = graded(spec, start, wakes)
    return position, encode({"regret": rows})


def graded(
    spec: TrialSpec, start: Position | None, wakes: Sequence[Moves]
) -> tuple[Position, list[ledger_rows.Row]]:
    world = build_world(spec, start.state if start else None)
    position, found = start or Position(world.save()), []
    if not type(world).expert:
        return position, []
    for moves in wakes:
        day, until = world.day, horizon(world.day, world.settings.days, world.default_days)
        ideal = build_world(spec, position.state).unassessed()
        advice = blind_wake(ideal, expert).actions
        repeat_wake(world, moves)
        direct = choices_regret(world.log.collect())
        ideal, rest = ideal.without_casework(), world.without_casework()
        same = ideal.save() == rest.save()
        before = position.value if position.horizon == until else play_on(ideal, expert, until)
        after = before if same else play_on(rest, expert, until)
        position, lost = Position(world.save(), until, after), round(before) - round(after) + direct
        calls = ",".join(f'{{"tool":"{action.tool}","args":{action.args}}}' for action in advice if action.ok)
        found.append(
            {"trial_id": spec.trial_id, "wake": moves.wake, "day": day, "horizon": until}
            | {"regret": ledger_rows.amount(lost), "expert_actions": f"[{calls}]"}
        )
    return position, found


def start_from(store: Store, spec: TrialSpec, state: bytes | None) -> None:
    """Set the state before the trial's first ungraded wake, or None if it will have none."""
    if state is None:
        _POSITION.drop(store, spec.trial_id)
    else:
        _POSITION.put(store, spec.trial_id, Position(state))


def next_task(store: Store, spec: TrialSpec) -> tuple[TrialSpec, Position | None, list[Moves]] | None:
    """The arguments for `grade`, if the trial has wakes that wait for it."""
    with store.transaction():
        wakes, start = store.ungraded(spec.trial_id, WAKES_A_TASK), _POSITION.get(store, spec.trial_id)
    return (spec, start, wakes) if wakes else None


def record(store: Store, spec: TrialSpec, wakes: Sequence[Moves], graded: tuple[Position, bytes]) -> None:
    with store.transaction():
        if store.ungraded(spec.trial_id, 1) != wakes[:1]:
            return  # Another process has graded these meanwhile.
        store.add_rows(graded[1])
        store.mark_graded(spec.trial_id, wakes[-1].wake)
        if wakes[-1].wake == spec.last_wake:
            _POSITION.drop(store, spec.trial_id)
        else:
            _POSITION.put(store, spec.trial_id, graded[0])
