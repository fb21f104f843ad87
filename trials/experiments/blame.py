"""Finds the lines of the notes that caused a bad wake, by undoing them and playing it again."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from ledger.reading import read
from memory import NotesRefusal
from trials.experiments.branch import Morning, add_single_wakes, regrets
from trials.experiments.search import Result, search
from trials.play import catalog
from trials.play.playout import blind_wake, play_on
from trials.play.scripted import expert, idle
from trials.play.spec import MemorySpec, Moves, TrialSpec
from trials.play.trial import build_world, starting_files
from trials.replay.past import read_pasts
from trials.replay.regret import choices_regret, horizon
from trials.replay.verify import repeat_wake
from trials.running.session import Session
from trials.study.expand import digest

Notes = Mapping[str, str]
WAKES_LOOKED_BACK = 60
MOST_PAIRS = 10_000
"""Of lines that came and went in one wake. More is a record rolling on, and not a rewrite."""


class Change(NamedTuple):
    """A line taken away or, if `was` has the line that it displaced, put back as it was."""

    file: str
    number: int
    text: str
    was: str | None = None


def possible_changes(memory: MemorySpec, notes: Notes, earlier: Sequence[Notes]) -> list[Change]:
    """What can be undone in the notes, given their earlier versions, the latest first.

    Taking away a false line does not help if it displaced a true one, so that is tried as well.
    """
    removals = [
        Change(file, number, text)
        for file, whole in notes.items()
        for number, text in enumerate(whole.split("\n"), 1)
        if text.strip() and not text.startswith("## Day ")
    ]
    displaced = {file: _displaced(file, [notes, *earlier]) for file in notes}
    reversals = [each._replace(was=was) for each in removals if (was := displaced[each.file].get(each.text))]
    if catalog.strategy(memory.name).tools:  # Only what the agent writes has a form that can be broken.
        removals = [change for change in removals if _usable(memory, notes, [change])]
    return removals + [change for change in reversals if _usable(memory, notes, [change])]


def _displaced(file: str, versions: Sequence[Notes]) -> dict[str, str]:
    """For each line, of those that went when it came, the one on its subject or else one much like it."""
    found, texts = {}, [dict.fromkeys(version.get(file, "").split("\n")) for version in versions]
    lasting = set(texts[0])
    for later, lines in pairwise(texts):
        came, gone = lasting - lines.keys(), [each for each in lines if each not in later]
        lasting -= came
        for text in came if len(came) * len(gone) <= MOST_PAIRS else ():
            subject, colon, _ = text.partition(":")
            same = [each for each in gone if colon and each.startswith(subject + colon)]
            if was := same or get_close_matches(text, gone, n=1):
                found[text] = was[0]
    return found


def _suspects(
    session: Session, spec: TrialSpec, wake: int, changes: Sequence[Change]
) -> dict[Change, list[Change]]:
    """The changes worth trying, each with all that must be made with it.

    With no tools, an agent sees only what is shown at waking. That may be little of a long record, in which
    any copy of a line would be shown in its place.
    """
    if catalog.strategy(spec.memory.name).tools:
        return {change: [change] for change in changes}
    with read(session.folder) as reader:
        query = "SELECT notes_shown FROM wakes WHERE trial_id = ? AND wake = ?"
        ((shown,),) = reader.connection.execute(query, [spec.trial_id, wake]).fetchall()
    copies = defaultdict(list)
    for change in [each for each in changes if each.text.strip() in shown] or changes:
        copies[change._replace(number=0)].append(change)
    return {alike[-1]: alike for alike in copies.values()}


def _usable(memory: MemorySpec, notes: Notes, changes: Sequence[Change]) -> bool:
    """A change must not make notes that a strategy refuses: too long, or a skill without its front matter."""
    return _adoptable(memory, changed(notes, changes)) or not _adoptable(memory, notes)


def _adoptable(memory: MemorySpec, notes: Notes) -> bool:
    try:
        starting_files(replace(memory, notes=dict(notes), notes_are_own=False))
    except NotesRefusal:
        return False
    return True


def changed(notes: Notes, changes: Sequence[Change]) -> dict[str, str]:
    instead = {(change.file, change.number): change.was for change in changes}

    def rewrite(file: str) -> str:
        lines = (instead.get((file, number), text) for number, text in enumerate(notes[file].split("\n"), 1))
        return "\n".join(text for text in lines if text is not None)

    return {file: rewrite(file) for file in notes}


def usable_variant(memory: MemorySpec, notes: Notes, changes: Sequence[Change]) -> dict[str, str]:
    """The changed notes. Lines that each fit when put back may not fit together, and are then left out."""
    return changed(
        notes, changes if _usable(memory, notes, changes) else [c._replace(was=None) for c in changes]
    )


def unmended_regret(spec: TrialSpec, state: bytes, moves: Moves) -> float:
    """A wake's regret if nobody works after it. Plain regret is blind to what the expert could put right."""
    ideal, actual = build_world(spec, state), build_world(spec, state)
    until = horizon(ideal.day, ideal.settings.days, ideal.default_days)
    blind_wake(ideal, expert)
    repeat_wake(actual, moves)
    before, after = (play_on(world.without_casework(), idle, until) for world in (ideal, actual))
    return (before - after + choices_regret(actual.log)) / 100


def _unmended_regrets(session: Session, morning: Morning, ids: Iterable[str]) -> dict[str, float]:
    with read(session.folder) as reader:
        pasts = read_pasts(reader.connection, session.store.specs(), list(ids))
    return {past.spec.trial_id: unmended_regret(past.spec, morning.state, past.moves[-1]) for past in pasts}


async def blame(
    session: Session,
    spec: TrialSpec,
    morning: Morning,
    changes: Sequence[Change],
    repeats: int,
    allowed: int,
    *,
    unmended: bool,
) -> Result[Change]:
    suspects = _suspects(session, spec, morning.wake, changes)

    async def play(parts: Sequence[tuple[Change, ...]], numbers: range) -> list[list[float]]:
        ids = []
        for part in parts:
            notes = usable_variant(spec.memory, morning.notes, [c for each in part for c in suspects[each]])
            ids.append(
                add_single_wakes(session, spec, morning, "blame", _name(part), notes, numbers, morning.wake)
            )
        found = await regrets(session, [each for group in ids for each in group])
        if unmended:
            found = _unmended_regrets(session, morning, found)
        return [[found[each] for each in group] for group in ids]

    return await search(play, list(suspects), repeats, allowed)


def _name(part: Sequence[Change]) -> str:
    return f"less-{digest(part)}{digest(len(part), part)}" if part else "whole"
