"""Finds which of a set of changes would have made a wake better, in few plays and in spite of noise."""

from collections.abc import Awaitable, Callable, Sequence
from math import ceil, sqrt
from statistics import median
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")
Play = Callable[[Sequence[tuple[T, ...]], range], Awaitable[list[list[float]]]]
"""For each part, the wake's regret in each of the numbered repeats, with that part's changes made."""

FINALISTS = 3
SPLIT_AT_ONCE = 2
LEVEL = 0.05


class Finding(NamedTuple, Generic[T]):
    """The regret that one change typically saves. It is `sure` if luck is unlikely to explain that."""

    change: T
    saved: float
    sure: bool


class Result(NamedTuple, Generic[T]):
    """`findings` have the surest and largest first. `unexplored` are changes that the plays did not reach."""

    regret: float
    plays: int
    findings: list[Finding[T]]
    unexplored: list[T]


def fewest_plays(repeats: int) -> int:
    """One part tried, the wake as it was, and the final round."""
    return 2 * repeats + _final_round(repeats)


def most_plays(changes: int, repeats: int) -> int:
    return 2 * changes * repeats + _final_round(repeats)


def _final_round(repeats: int) -> int:
    return (FINALISTS + 1) * 2 * repeats


async def search(play: Play[T], changes: Sequence[T], repeats: int, allowed: int) -> Result[T]:
    """Narrow the changes down by halving, then try the best few again on plays that did not select them."""
    first, fresh = range(1, repeats + 1), range(repeats + 1, 3 * repeats + 1)
    (as_it_was,) = await play([()], first)
    narrowing = _Narrowing(changes, as_it_was)
    plays = repeats
    while parts := narrowing.next_parts((allowed - _final_round(repeats) - plays) // repeats):
        narrowing.note(parts, await play(parts, first))
        plays += len(parts) * repeats

    findings = []
    if finalists := narrowing.best()[:FINALISTS]:
        before, *after = await play([(), *((change,) for change in finalists)], fresh)
        plays += (len(finalists) + 1) * len(fresh)
        as_it_was += before
        findings = [
            _judge(change, before, regrets, LEVEL / len(finalists))
            for change, regrets in zip(finalists, after, strict=True)
        ]
    findings = sorted((each for each in findings if each.saved > 0), key=lambda f: (not f.sure, -f.saved))
    return Result(median(as_it_was), plays, findings, narrowing.unexplored())


class _Narrowing(Generic[T]):
    """One unlucky play can dwarf what a change does, so parts are judged by their median or best play."""

    def __init__(self, changes: Sequence[T], as_it_was: Sequence[float]) -> None:
        # Half of the notes is nearly always missed, which tells nothing. So the first parts are smaller.
        size = ceil(sqrt(len(changes)))
        self._untried = [tuple(changes[start : start + size]) for start in range(0, len(changes), size)]
        self._median, self._best = median(as_it_was), min(as_it_was)
        self._saved: dict[tuple[T, ...], float] = {}

    def next_parts(self, room: int) -> list[tuple[T, ...]]:
        if room > 0 and not self._untried:
            for part in self._worth_splitting()[:SPLIT_AT_ONCE]:
                del self._saved[part]
                self._untried += [part[: len(part) // 2], part[len(part) // 2 :]]
        parts, self._untried = self._untried[:room], self._untried[room:]
        return parts

    def note(self, parts: Sequence[tuple[T, ...]], regrets: Sequence[Sequence[float]]) -> None:
        for part, found in zip(parts, regrets, strict=True):
            self._saved[part] = max(self._median - median(found), self._best - min(found))

    def _worth_splitting(self) -> list[tuple[T, ...]]:
        """Parts that help, then parts that hurt, whose sound lines may hide a bad one.

        Last, if nothing else has been found, come parts that seem to do nothing: two effects can cancel.
        """
        saved, found = self._saved, bool(self.best())
        parts = [part for part in saved if len(part) > 1 and (saved[part] or not found)]
        return sorted(parts, key=lambda part: (saved[part] == 0, -saved[part]))

    def best(self) -> list[T]:
        helpful = [part for part, saved in self._saved.items() if len(part) == 1 and saved > 0]
        return [part[0] for part in sorted(helpful, key=lambda part: -self._saved[part])]

    def unexplored(self) -> list[T]:
        return [change for part in (*self._untried, *self._worth_splitting()) for change in part]


def _judge(change: T, before: Sequence[float], after: Sequence[float], level: float) -> Finding[T]:
    """The Hodges-Lehmann shift, and the rank test that goes with it."""
    from trials.experiments.ranks import rank_sum_p

    saved = median(one - other for one in before for other in after)
    return Finding(change, round(saved, 2), rank_sum_p(before, after) <= level)
