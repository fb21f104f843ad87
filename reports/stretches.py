"""One max-statistic test over all stretches of days, in all arms.

Each seed gives each stretch a shortfall: the chances taken, less those expected if the two things compared
were alike. If they are, a seed's shortfalls are as likely to have the other sign, all together. So the
test flips whole seeds, and never treats days as independent (Westfall and Young's step-down).
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from math import ceil, log2
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reports.stats import SIDE_ALPHA

Array = NDArray[np.float64]
Against = Literal["control", "earlier"]

FLIPS = 1024
MAX_PERIODS = 60
"""A longer trial's days are grouped, so that the stretches stay under 2,000."""
LEAST_DROP = 0.05
LEAST_SEEDS = ceil(-log2(SIDE_ALPHA))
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


class Stretch(NamedTuple):
    """Periods `first` to `last`. `shares` and `references` are by seed, and NaN for a seed with no chance."""

    arm: str
    against: Against
    first: int
    last: int
    p: float
    shares: Array
    references: Array


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


@dataclass
class _Contrast:
    """By seed and stretch: how far one share is below another, with its weight and chance variance."""

    drop: Array
    weight: Array
    variance: Array

    @classmethod
    def of(cls, ours: Counts, theirs: Counts) -> "_Contrast":
        """As in the Cochran-Mantel-Haenszel test, with a stratum for each seed."""
        total = ours.chances + theirs.chances
        weight = _ratio(ours.chances * theirs.chances, total)
        pooled = _ratio(ours.applied + theirs.applied, total)
        return cls(theirs.share - ours.share, weight, weight * pooled * (1 - pooled))

    def beyond(self, other: "_Contrast") -> "_Contrast":
        """What is left of the drop once the other's is taken off."""
        weight = _ratio(self.weight * other.weight, self.weight + other.weight)
        noise = sum(_ratio(each.variance, each.weight**2) for each in (self, other))
        return _Contrast(self.drop - other.drop, weight, weight**2 * noise)

    def statistic(self, signs: Array, keep: NDArray[np.bool_] | slice = slice(None)) -> Array:
        """Flips by stretches. It is a t-statistic, kept from soaring where few chances happen to agree."""
        shortfall = (self.drop * self.weight)[:, keep]
        seeds = len(shortfall)
        total = signs @ shortfall
        between = ((shortfall**2).sum(0) - total**2 / seeds) * (seeds / (seeds - 1))
        return np.asarray(total / np.sqrt(between + self.variance[:, keep].sum(0) + 1e-9))

    @property
    def size(self) -> Array:
        return _ratio((self.drop * self.weight).sum(0), self.weight.sum(0))

    @property
    def evidence(self) -> Array:
        """Peaks where a stretch starts and ends with the fall itself."""
        return _ratio((self.drop * self.weight).sum(0), np.sqrt(self.variance.sum(0)))


class _Scan:
    """One arm's stretches, against one reference. A stretch must fall in every one of the contrasts."""

    def __init__(self, arm: str, against: Against, ours: Counts, control: Counts | None) -> None:
        self.arm, self.against = arm, against
        self.starts, self.ends = starts, ends = np.triu_indices(ours.applied.shape[1] + 1, 1)
        self.during = ours.between(starts, ends)
        if control is not None and against == "control":
            self.reference = control.between(starts, ends)
        else:
            self.reference = ours.between(0 * starts, starts)
        self.contrasts = [_Contrast.of(self.during, self.reference)]
        if control is not None and against == "earlier":
            # If the control fell as far, the world got harder and the notes did not get worse.
            world = _Contrast.of(control.between(starts, ends), control.between(0 * starts, starts))
            self.contrasts.append(self.contrasts[0].beyond(world))
        self._each = [each.statistic(np.ones((1, len(ours.applied))))[0] for each in self.contrasts]
        large = np.min([each.size for each in self.contrasts], axis=0) >= LEAST_DROP
        self.observed = np.where(large, np.min(self._each, axis=0), 0)

    def chance_peaks(self, signs: Array) -> Array:
        """The highest statistic under each flip.

        A stretch that is clearly above its reference is no null, and flipping it would only hide real falls
        (Hansen's recentring). Where two contrasts must fall, the one that fell least stands for both.
        """
        peaks = np.zeros(len(signs))
        weakest = np.argmin(self._each, axis=0)
        for number, (contrast, observed) in enumerate(zip(self.contrasts, self._each, strict=True)):
            keep = (weakest == number) & (observed > _CLEARLY_FINE)
            peaks = np.maximum(peaks, contrast.statistic(signs, keep).max(axis=1, initial=0))
        return peaks

    def found(self, peaks: Array, least_p: float) -> Iterator[Stretch]:
        """The stretches that pass, strongest first, none overlapping another."""
        ordered = np.sort(peaks)
        p = np.maximum(1 - np.searchsorted(ordered, self.observed - 1e-9) / len(peaks), least_p)
        evidence = np.min([each.evidence for each in self.contrasts], axis=0)
        # Of stretches with the same chances in them, the shortest.
        evidence -= 1e-9 * (self.ends - self.starts)
        left = (p <= SIDE_ALPHA) & (self.observed >= _WORTH_TESTING)
        while left.any():
            best = int(np.argmax(np.where(left, evidence, -np.inf)))
            start, end = int(self.starts[best]), int(self.ends[best])
            judged = self.contrasts[0].weight[:, best] > 0
            shares, references = (
                np.where(judged, counts.share[:, best], np.nan) for counts in (self.during, self.reference)
            )
            yield Stretch(self.arm, self.against, start, end - 1, float(p[best]), shares, references)
            left &= (self.ends <= start) | (self.starts >= end)


@cache
def _flips(seeds: int) -> Array:
    """Every way to flip the seeds or, if those are too many, a fixed sample. The first flips none."""
    if 2**seeds <= FLIPS:
        flipped = (np.arange(2**seeds)[:, None] >> np.arange(seeds)) & 1
    else:
        flipped = np.random.default_rng(0).integers(2, size=(FLIPS, seeds))
        flipped[0] = 0
    return np.asarray(1.0 - 2.0 * flipped)


def find_stretches(arms: Mapping[str, tuple[Counts, Counts | None]]) -> list[Stretch]:
    """Give each arm's counts, and its control's if it has one. Row i is the same seed throughout."""
    scans = []
    for arm, (ours, control) in arms.items():
        if np.count_nonzero(ours.chances.sum(1)) >= LEAST_SEEDS:
            references: list[Against] = ["earlier"] if control is None else ["control", "earlier"]
            scans += [_Scan(arm, against, ours, control) for against in references]
    scans.sort(key=lambda scan: -scan.observed.max())
    if not scans or scans[0].observed.max() < _WORTH_TESTING:
        return []
    signs = _flips(len(scans[0].during.applied))
    peaks = np.array([scan.chance_peaks(signs) for scan in scans])
    stretches: list[Stretch] = []
    least_p = 1 / len(signs)
    for place, scan in enumerate(scans):
        found = list(scan.found(peaks[place:].max(axis=0), least_p))
        if not found:
            break
        stretches += found
        least_p = min(stretch.p for stretch in found)
    return stretches
