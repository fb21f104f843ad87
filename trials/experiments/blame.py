"""Finds the lines of the notes that caused a bad wake, by taking parts away and playing it again."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from msgspec.structs import replace

from memory import NotesRefusal, Waking
from trials.experiments.branch import Morning, add_single_wakes, regrets
from trials.grid import digest
from trials.session import Session
from trials.spec import TrialSpec
from trials.trial import build_notes


class Line(NamedTuple):
    file: str
    number: int
    text: str


class Effect(NamedTuple):
    """The regret saved by taking some lines away, and its standard error over the repeats."""

    lines: tuple[Line, ...]
    saved: float
    error: float


class Blame(NamedTuple):
    """`culprits` are single lines, worst first. `unexplored` mattered, but the wakes allowed ran out."""

    trial_id: str
    day: int
    unit: str
    regret: float
    wakes_played: int
    culprits: list[Effect]
    unexplored: list[Line]


def removable_lines(spec: TrialSpec, morning: Morning) -> list[Line]:
    """Every line with words in it that the strategy can do without, unlike a skill's front matter."""
    lines = (
        Line(file, number, text)
        for file, whole in morning.notes.items()
        for number, text in enumerate(whole.split("\n"), 1)
        if text.strip() and not text.startswith("## Day ")
    )
    return [line for line in lines if _usable(spec, _without(morning, [line]))]


def _usable(spec: TrialSpec, notes: dict[str, str]) -> bool:
    try:
        build_notes(replace(spec.memory, notes=notes), None, Waking(0))
    except NotesRefusal:
        return False
    return True


def _without(morning: Morning, lines: Sequence[Line]) -> dict[str, str]:
    gone = {(line.file, line.number) for line in lines}
    return {
        file: "\n".join(
            text for number, text in enumerate(whole.split("\n"), 1) if (file, number) not in gone
        )
        for file, whole in morning.notes.items()
    }


async def blame(
    session: Session, spec: TrialSpec, morning: Morning, lines: Sequence[Line], repeats: int, most_wakes: int
) -> Blame:
    """Halve each part whose removal changes the regret, for better or worse.

    A part that makes things worse is split too, since its sound lines may hide a bad one among them.
    """

    async def play(parts: Sequence[Sequence[Line]]) -> list[list[float]]:
        ids = [
            add_single_wakes(session, spec, morning, "blame", _name(part), _without(morning, part), repeats)
            for part in parts
        ]
        found = await regrets(session, [each for group in ids for each in group])
        return [[found[each] for each in group] for group in ids]

    (whole,) = await play([()])
    played, culprits = repeats, []
    suspects = _halves(tuple(lines))
    while room := min(len(suspects), (most_wakes - played) // repeats):
        parts, suspects = suspects[:room], suspects[room:]
        played += room * repeats
        effects = [
            _effect(part, whole, without) for part, without in zip(parts, await play(parts), strict=True)
        ]
        for effect in sorted(effects, key=lambda effect: -effect.saved):
            if len(effect.lines) > 1 and abs(effect.saved) > effect.error / 2:
                suspects += _halves(effect.lines)
            elif len(effect.lines) == 1 and effect.saved > effect.error:
                culprits.append(effect)
    culprits.sort(key=lambda effect: -effect.saved)
    unexplored = [line for part in suspects for line in part]
    return Blame(spec.trial_id, morning.day, spec.unit, fmean(whole), played, culprits, unexplored)


def _name(part: Sequence[Line]) -> str:
    return f"less-{digest(part)}{digest(len(part), part)}" if part else "whole"


def _halves(lines: tuple[Line, ...]) -> list[tuple[Line, ...]]:
    return [half for half in (lines[: len(lines) // 2], lines[len(lines) // 2 :]) if half]


def _effect(lines: tuple[Line, ...], whole: Sequence[float], without: Sequence[float]) -> Effect:
    savings = [before - after for before, after in zip(whole, without, strict=True)]
    return Effect(lines, fmean(savings), stdev(savings) / len(savings) ** 0.5 if len(savings) > 1 else 0)
