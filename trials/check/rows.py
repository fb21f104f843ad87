"""A row of the result, and the figures that several bars use."""

from statistics import fmean
from typing import NamedTuple

from trials.check.evidence import Evidence, Play


class Row(NamedTuple):
    """`passed` is None where the bar does not apply, lacks a player, or needs more seeds."""

    name: str
    passed: bool | None
    figure: str


def faults_of(name: str, found: list[Evidence]) -> list[str]:
    return [evidence.faults[name][0] for evidence in found if name in evidence.faults]


def faultless(name: str, found: list[Evidence], claim: str) -> Row:
    if faults := faults_of(name, found):
        return Row(name, False, f"broken on {len(faults)} of {len(found)} seeds; {faults[0]}")
    return Row(name, True, f"{claim} ({len(found)} seeds)")


def plays_of(name: str, found: list[Evidence]) -> list[Play]:
    return [evidence.plays[name] for evidence in found if name in evidence.plays]


def mean_score(name: str, found: list[Evidence], *, told: bool = False) -> float | None:
    """`told` leaves inferred lessons out."""
    scores = [play.told_score if told else play.score for play in plays_of(name, found)]
    known = [score for score in scores if score is not None]
    return fmean(known) if known else None
