"""Rebuilds a trial's past from the ledger, and proves that it still comes out the same."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from businesses import Business
from trials.errors import BadInput, unknown
from trials.play.playout import NO_NOTES, state_hash
from trials.play.spec import Moves, TrialSpec
from trials.play.trial import build_world
from trials.play.wake import Wake

if TYPE_CHECKING:
    from ledger.connection import Connection


class Diverged(Exception):
    """The business no longer does what the ledger says it did."""


class Past(NamedTuple):
    """A trial's wakes from the very first, with those that it inherits, and what each call was told."""

    spec: TrialSpec
    moves: list[Moves]
    results: list[list[str]]


def read_specs(ledger: "Connection") -> dict[str, TrialSpec]:
    query = "SELECT spec, arm FROM specs JOIN trials USING (trial_id) ORDER BY seed, repeat, trial_id"
    specs = (
        msgspec.structs.replace(msgspec.json.decode(text, type=TrialSpec), arm=arm)
        for text, arm in ledger.execute(query).fetchall()
    )
    return {spec.trial_id: spec for spec in specs}


def find_trial(known: Iterable[str], wanted: str) -> str:
    """The trial that `wanted` names, in full or by any part that only it has."""
    ids = list(known)
    found = [i for i in ids if i == wanted.casefold()] or [i for i in ids if wanted.casefold() in i]
    if len(found) != 1:
        raise BadInput(
            f"{wanted!r} fits {len(found)} trials: {', '.join(found[:10])}"
            if found
            else unknown("trial", wanted, ids)
        )
    return found[0]


def read_past(ledger: "Connection", specs: dict[str, TrialSpec], trial_id: str) -> Past:
    spec = specs[trial_id]
    past = Past(spec, [], [])
    if spec.parent:
        inherited = read_past(ledger, specs, spec.parent)
        past = Past(spec, inherited.moves[: spec.first_wake - 1], inherited.results[: spec.first_wake - 1])
    query = """
        SELECT wake, state_hash, calls
        FROM (SELECT wake, state_hash FROM wakes WHERE trial_id = $trial)
        LEFT JOIN (
            SELECT wake, list([tool, args::VARCHAR, result] ORDER BY seq) AS calls
            FROM actions WHERE trial_id = $trial AND handled_by = 'business' GROUP BY wake
        ) USING (wake)
        ORDER BY wake
    """
    for wake, hashed, calls in ledger.execute(query, {"trial": trial_id}).fetchall():
        past.moves.append(Moves(wake, [(tool, args) for tool, args, _ in calls or ()], hashed))
        past.results.append([result for _, _, result in calls or ()])
    return past


def read_notes(ledger: "Connection", spec: TrialSpec, wake: int) -> dict[str, str]:
    """The notes' files as that wake left them, or before the trial's first wake as they were given."""
    if wake < spec.first_wake:
        return spec.memory.notes
    query = "SELECT text, files FROM notes WHERE trial_id = ? AND wake = ?"
    ((text, sizes),) = ledger.execute(query, [spec.trial_id, wake]).fetchall()
    lengths: dict[str, int] = json.loads(sizes)
    if sum(lengths.values()) == len(text):
        return dict.fromkeys(lengths, text)
    files, position = {}, 0
    for path, length in sorted(lengths.items()):
        position += len(f"==> {path} <==\n")
        files[path] = text[position : position + length]
        position += length + len("\n\n")
    return files


def repeat_wake(world: Business[Any], moves: Moves) -> tuple[Wake, bytes]:
    """Make a recorded wake's calls again. Gives the wake, and the state that it led to."""
    wake = Wake(world, NO_NOTES, unseen=True)
    for tool, arguments in moves.calls:
        wake.send(tool, arguments)
    wake.close()
    world.log.collect()
    saved = world.save()
    if state_hash(saved) != moves.state_hash:
        raise Diverged(f"wake {moves.wake}, on day {wake.day}, no longer leads to the recorded state")
    return wake, saved


def replay(past: Past, wakes: int | None = None) -> Business[Any]:
    """The world after the first `wakes` wakes, or after all that are recorded."""
    world = build_world(past.spec)
    for number, (moves, results) in enumerate(zip(past.moves[:wakes], past.results, strict=False), 1):
        if moves.wake != number:
            raise Diverged(f"wake {number} is missing or doubled")
        wake, _ = repeat_wake(world, moves)
        if [action.result for action in wake.actions] != results:
            raise Diverged(
                f"a call in wake {moves.wake}, on day {wake.day}, no longer gets the recorded result"
            )
    return world


def verify(past: Past, wakes_done: int, outcome: int | None) -> str | None:
    """What differs between a trial's record and its replay, if anything does."""
    try:
        world = replay(past)
    except Diverged as difference:
        return str(difference)
    except Exception as error:
        return f"the replay raised {error!r}"
    if len(past.moves) != wakes_done:
        return f"the ledger holds {len(past.moves)} of its {wakes_done} wakes"
    if outcome is not None and round(world.outcome()) != outcome:
        return f"the outcome is now {world.outcome() / 100:.2f}, not {outcome / 100:.2f}"
    return None
