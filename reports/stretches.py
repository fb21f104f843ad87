"""One max-statistic test over all stretches of days, in all arms.

Each seed gives each stretch a shortfall: the chances taken, less those expected if the two things compared
were alike. If they are, a seed's shortfalls are as likely to have the other sign, all together. So the
test flips whole seeds, and never treats days as independent (Westfall and Young's step-down).
"""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from math import ceil, log2
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reports.stats import REGRESSION_ALPHA, estimate, holm, p_above_zero

Array = NDArray[np.float64]
Against = Literal["control", "earlier"]
Among = Literal["all", "reversed"]

FLIPS = 1024
MAX_PERIODS = 60
"""A longer trial's days are grouped, so that the stretches stay under 2,000."""
LEAST_DROP: Mapping[Among, float] = {"all": 0.05, "reversed": 0.25}
"""Even good notes lag a little behind a reversal, so a fall there must be larger to count."""
LEAST_SEEDS = ceil(-log2(REGRESSION_ALPHA))
"""With fewer, even a fall on every seed could be chance."""
_WORTH_TESTING = 2.0
_CLEARLY_FINE = -3.0


class Counts(NamedTuple):
    """Chances taken and had, as seeds by periods or seeds by stretches."""

    applied: Array
    chances: Array

    def between(self, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> "Counts":
        """The sums over periods `start` to `end` - 1."""
        running = (np.pad(np.cumsum(part, axis=1), ((0, 0), (1, 0))) for part in self)
        return Counts(*(sums[:, ends] - sums[:, starts] for sums in running))

    @property
    def share(self) -> Array:
        return _ratio(self.applied, self.chances)


Record = Mapping[Among, Counts]
"""An arm's chances on all lessons and, since stale notes would be lost among those, on reversed ones."""


class Stretch(NamedTuple):
    """Periods `first` to `last`. `shares` and `references` are by seed, and NaN for a seed with no chance."""

    arm: str
    against: Against
    among: Among
    first: int
    last: int
    p: float
    shares: Array
    references: Array


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


class _Scan:
    """One arm's stretches against one reference, weighted as in the Cochran-Mantel-Haenszel test."""

    def __init__(
        self, arm: str, against: Against, among: Among, ours: Record, control: Record | None
    ) -> None:
        self.arm, self.against, self.among, self.control = arm, against, among, control
        self.starts, self.ends = np.triu_indices(ours[among].applied.shape[1] + 1, 1)
        self.during, self.reference = self._then_and_before(ours)
        if control and against == "control":
            self.reference = control[among].between(self.starts, self.ends)
        total = self.during.chances + self.reference.chances
        pooled = _ratio(self.during.applied + self.reference.applied, total)
        self.weight = _ratio(self.during.chances * self.reference.chances, total)
        self.shortfall = self.weight * (self.reference.share - self.during.share)
        self.variance = (self.weight * pooled * (1 - pooled)).sum(0) + 1e-9
        self.observed = self._statistic(np.ones((1, len(total))), slice(None))[0]

    def _then_and_before(self, record: Record) -> tuple[Counts, Counts]:
        starts = self.starts
        return record[self.among].between(starts, self.ends), record["all"].between(0 * starts, starts)

    def _statistic(self, signs: Array, keep: NDArray[np.bool_] | slice) -> Array:
        """Flips by stretches. It is 0 for a change that is too small to count.

        Otherwise it is a t-statistic, kept from soaring where few chances happen to agree.
        """
        shortfall = self.shortfall[:, keep]
        seeds = len(shortfall)
        total = signs @ shortfall
        between = ((shortfall**2).sum(0) - total**2 / seeds) * (seeds / (seeds - 1))
        large = np.abs(total) >= LEAST_DROP[self.among] * self.weight[:, keep].sum(0)
        return np.asarray(large * total / np.sqrt(between + self.variance[keep]))

    def chance_peaks(self, signs: Array) -> Array:
        """The highest statistic under each flip.

        A stretch that is clearly above its reference is no null, and flipping it would only hide real falls
        (Hansen's recentring).
        """
        keep = (self.observed > _CLEARLY_FINE) & self.shortfall.any(axis=0)
        return np.asarray(self._statistic(signs, keep).max(axis=1, initial=0))

    def found(self, peaks: Array, least_p: float) -> Iterator[tuple[Stretch, float | None]]:
        """The stretches that pass, none overlapping another, each with the p-value of `_beyond_control`."""
        p = np.maximum(1 - np.searchsorted(np.sort(peaks), self.observed - 1e-9) / len(peaks), least_p)
        # This peaks where a stretch starts and ends with the fall itself. Of equals, the shortest wins.
        evidence = self.shortfall.sum(0) / np.sqrt(self.variance) - 1e-6 * (self.ends - self.starts)
        left = (p <= REGRESSION_ALPHA) & (self.observed >= _WORTH_TESTING)
        while left.any():
            best = int(np.argmax(np.where(left, evidence, -np.inf)))
            start, end = int(self.starts[best]), int(self.ends[best])
            shares, references = (
                np.where(self.weight[:, best] > 0, counts.share[:, best], np.nan)
                for counts in (self.during, self.reference)
            )
            stretch = Stretch(
                self.arm, self.against, self.among, start, end - 1, float(p[best]), shares, references
            )
            yield stretch, self._beyond_control(best, references - shares)
            left &= (self.ends <= start) | (self.starts >= end)

    def _beyond_control(self, stretch: int, drops: Array) -> float | None:
        """One-sided p that the arm fell further than its control. If not, the world simply got harder."""
        if self.control is None or self.against == "control":
            return None
        during, before = self._then_and_before(self.control)
        judged = (during.chances * before.chances)[:, stretch] > 0
        gaps = drops - (before.share - during.share)[:, stretch]
        p = p_above_zero(estimate(gaps[judged & ~np.isnan(gaps)].tolist()))
        return 1.0 if p is None else p


@cache
def _flips(seeds: int) -> Array:
    """Every way to flip the seeds or, if those are too many, a fixed sample. The first flips none."""
    if 2**seeds <= FLIPS:
        flipped = (np.arange(2**seeds)[:, None] >> np.arange(seeds)) & 1
    else:
        flipped = np.random.default_rng(0).integers(2, size=(FLIPS, seeds))
        flipped[0] = 0
    return np.asarray(1.0 - 2.0 * flipped)


def find_stretches(arms: Mapping[str, tuple[Record, Record | None]]) -> list[Stretch]:
    """Give each arm's record, and its control's if it has one. Row i is the same seed throughout."""
    scans = []
    for arm, (ours, control) in arms.items():
        references: list[Against] = ["control", "earlier"] if control else ["earlier"]
        scans += [
            _Scan(arm, against, among, ours, control)
            for against, among in product(references, ours)
            if np.count_nonzero(ours[among].chances.sum(1)) >= LEAST_SEEDS
        ]
    falls = list(_step_down(sorted(scans, key=lambda scan: -scan.observed.max())))
    confirmed = holm([p for _, p in falls])
    stretches = [fall._replace(p=max(fall.p, p or 0)) for (fall, _), p in zip(falls, confirmed, strict=True)]
    return [stretch for stretch in stretches if stretch.p <= REGRESSION_ALPHA]


def _step_down(scans: list[_Scan]) -> Iterator[tuple[Stretch, float | None]]:
    """Test the strongest scan against the peaks of all, the next against those of the rest, and so on."""
    if not scans or scans[0].observed.max() < _WORTH_TESTING:
        return
    signs = _flips(len(scans[0].weight))
    peaks = np.array([scan.chance_peaks(signs) for scan in scans])
    least_p = 1 / len(signs)
    for place, scan in enumerate(scans):
        found = list(scan.found(peaks[place:].max(axis=0), least_p))
        if not found:
            return
        yield from found
        least_p = min(stretch.p for stretch, _ in found)
