"""One max-statistic test over all stretches of days, in all arms.

Each seed gives each stretch a shortfall: the chances that it would have taken at the reference's rate, less
those that it took. What chance alone can do is found by taking off the mean and flipping the signs of whole
seeds (a wild bootstrap), so days are never treated as independent.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from math import ceil, log2
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reports.measures.statistics import REGRESSION_ALPHA, Array, estimate, holm, p_above_zero

Against = Literal["control", "earlier"]
Among = Literal["all", "reversed", "false", "value"]

FLIPS = 1024
MAX_PERIODS = 60
"""A longer trial's days are grouped, so that the stretches stay under 2,000."""
MAX_BLOCKS = 100
"""More seeds than this are flipped in blocks, which keeps the test valid and its cost flat."""
LEAST_DROP: Mapping[Among, float] = {"all": 0.05, "reversed": 0.25, "false": 0.25, "value": 0.1}
"""Even good notes lag a little behind a reversal, so a fall there must be larger to count."""
LEAST_SEEDS = ceil(-log2(REGRESSION_ALPHA))
"""With fewer, even a fall on every seed could be chance."""
_FLIPS_AT_ONCE = 128
_STEADYING = 4
"""Times the binomial variance that is added to the seeds' own, so that a few chances that happen to agree
do not look like strong evidence. Like the next, it changes the test's power and not its level."""
_HANDICAP = 0.15
"""Short stretches are many, and would drown out long ones (after Duembgen and Spokoiny)."""


class Counts(NamedTuple):
    """Chances taken and had, as seeds by periods or seeds by stretches."""

    applied: Array
    chances: Array

    def between(self, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> "Counts":
        """The sums over periods `start` to `end` - 1."""
        running = (np.pad(np.cumsum(part, axis=1), ((0, 0), (1, 0))) for part in self)
        return Counts(*(sums[:, ends] - sums[:, starts] for sums in running))

    def in_blocks(self) -> "Counts":
        blocks = range(min(MAX_BLOCKS, len(self.chances)))
        return Counts(*(np.array([part[block::MAX_BLOCKS].sum(0) for block in blocks]) for part in self))

    @property
    def share(self) -> Array:
        return _ratio(self.applied, self.chances)


Record = Mapping[Among, Counts]
"""An arm's chances on all told lessons that hold, on reversed ones and on false ones, and its value on
inferred lessons, counted in choices of a typical stake."""


class Stretch(NamedTuple):
    """Periods `first` to `last`."""

    arm: str
    against: Against
    among: Among
    first: int
    last: int
    p: float

    def by_seed(self, ours: Record, control: Record | None) -> tuple[Array, Array]:
        """Each seed's share and its reference. Both are NaN for a seed that lacked a chance in either."""
        starts, ends = np.array([self.first]), np.array([self.last + 1])
        during, reference = _sides(
            ours, control if self.against == "control" else None, self.among, starts, ends
        )
        unjudged = np.where(during.chances * reference.chances > 0, 0, np.nan)
        return (during.share + unjudged)[:, 0], (reference.share + unjudged)[:, 0]


def _sides(
    ours: Record, control: Record | None, among: Among, starts: NDArray[np.intp], ends: NDArray[np.intp]
) -> tuple[Counts, Counts]:
    """The counts in each stretch, beside the control's or, given none, those of all the days before."""
    # There are few retests before stale notes begin to show, so they are set against lessons that held.
    before = ours["all" if among == "reversed" else among]
    reference = control[among].between(starts, ends) if control else before.between(0 * starts, starts)
    return ours[among].between(starts, ends), reference


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


class _Scan:
    """One arm's stretches against one reference, weighted as in the Cochran-Mantel-Haenszel test."""

    def __init__(
        self, arm: str, against: Against, among: Among, ours: Record, control: Record | None
    ) -> None:
        self.arm, self.against, self.among = arm, against, among
        self.ours, self.control = ours, control
        starts, ends = np.triu_indices(ours[among].applied.shape[1] + 1, 1)
        sides = _sides(ours, control if against == "control" else None, among, starts, ends)
        judged = np.count_nonzero(sides[0].chances * sides[1].chances, axis=0) >= LEAST_SEEDS
        self.starts, self.ends = starts[judged], ends[judged]
        during, reference = (Counts(side.applied[:, judged], side.chances[:, judged]) for side in sides)

        total = during.chances + reference.chances
        # A share of value has no bounds, so it is steadied as the least steady share of chances would be.
        pooled = 0.5 if among == "value" else _ratio(during.applied + reference.applied, total)
        self.weight = _ratio(during.chances * reference.chances, total)
        self.shortfall = self.weight * (reference.share - during.share)
        self.chances = during.chances.sum(0)
        self.variance = (self.weight * pooled * (1 - pooled)).sum(0) + 1e-9
        self.observed = self._statistic(self.shortfall, np.ones((1, len(total))))[0]

    def _statistic(self, shortfall: Array, signs: Array) -> Array:
        """Flips by stretches: a steadied t-statistic, or 0 where the fall is too small to count."""
        seeds, heft, total = len(shortfall), self.weight.sum(0), signs @ shortfall
        handicap = _HANDICAP * np.sqrt(2 * np.log(heft.max(initial=0) / heft))
        # There are millions of cells, so they are worked on in place.
        t = np.square(total)
        t *= -1 / (seeds - 1)
        t += (shortfall**2).sum(0) * (seeds / (seeds - 1)) + _STEADYING * self.variance
        np.divide(total, np.sqrt(t, out=t), out=t)
        t -= handicap
        t *= total >= LEAST_DROP[self.among] * heft
        return t

    def chance_peaks(self, signs: Array) -> Array:
        """The highest statistic under each flip."""
        seeds = np.count_nonzero(self.weight, axis=0)
        residuals = self.shortfall - self.weight * self.shortfall.sum(0) / self.weight.sum(0)
        residuals *= np.sqrt(seeds / (seeds - 1))
        batches = np.array_split(signs, ceil(len(signs) / _FLIPS_AT_ONCE))
        return np.concatenate([self._statistic(residuals, some).max(axis=1, initial=0) for some in batches])

    def found(self, peaks: Array) -> Iterator[tuple[Stretch, float | None]]:
        """The stretches that pass, none overlapping another, each with the p-value of `_beyond_control`."""
        p = (1 + len(peaks) - np.searchsorted(np.sort(peaks), self.observed)) / (1 + len(peaks))
        # This peaks where a stretch starts and ends with the fall itself. Of equals, the shortest wins.
        evidence = self.shortfall.sum(0) / np.sqrt(self.variance) - 1e-6 * (self.ends - self.starts)
        # The days before do not grow with the stretch, so its evidence levels off while the fall goes on.
        # The end is fitted by least squares instead, among the stretches that pass.
        fit = self.shortfall.sum(0) / self.weight.sum(0) * np.sqrt(self.chances)
        left = p <= REGRESSION_ALPHA
        while left.any():
            best = int(np.argmax(np.where(left, evidence, -np.inf)))
            if self.against == "earlier":
                longer = left & (self.starts == self.starts[best]) & (self.ends >= self.ends[best])
                best = int(np.argmax(np.where(longer, fit, -np.inf)))
            start, end = int(self.starts[best]), int(self.ends[best])
            stretch = Stretch(self.arm, self.against, self.among, start, end - 1, float(p[best]))
            yield stretch, self._beyond_control(stretch)
            left &= (self.ends <= start) | (self.starts >= end)

    def _beyond_control(self, stretch: Stretch) -> float | None:
        """One-sided p that the arm fell further than its control. If not, the world simply got harder."""
        if self.control is None or self.against == "control":
            return None
        ours, theirs = (np.subtract(*stretch.by_seed(record, None)) for record in (self.ours, self.control))
        gaps = theirs - ours
        p = p_above_zero(estimate(gaps[~np.isnan(gaps)]))
        return 1.0 if p is None else p


@cache
def _flips(seeds: int) -> Array:
    """Every way to flip the seeds or, if those are too many, a fixed sample."""
    if 2**seeds <= FLIPS:
        flipped = (np.arange(2**seeds)[:, None] >> np.arange(seeds)) & 1
    else:
        flipped = np.random.default_rng(0).integers(2, size=(FLIPS, seeds))
    return np.asarray(1.0 - 2.0 * flipped)


def find_stretches(arms: Mapping[str, tuple[Record, Record | None]]) -> list[Stretch]:
    """Give each arm's record, and its control's if it has one. Row i is the same seed throughout."""
    scans = []
    for arm, (ours, control) in arms.items():
        references: list[Against] = ["control", "earlier"] if control else ["earlier"]
        blocks = _blocks(ours), control and _blocks(control)
        scans += [
            _Scan(arm, against, among, *blocks)
            for against, among in product(references, ours)
            if np.count_nonzero(ours[among].chances.sum(1)) >= LEAST_SEEDS
        ]
    if not any(np.any(scan.observed > 0) for scan in scans):
        return []
    signs = _flips(len(scans[0].weight))
    peaks = np.max([scan.chance_peaks(signs) for scan in scans], axis=0)
    falls = [fall for scan in scans for fall in scan.found(peaks)]
    confirmed = holm([p for _, p in falls])
    stretches = [fall._replace(p=max(fall.p, p or 0)) for (fall, _), p in zip(falls, confirmed, strict=True)]
    return [stretch for stretch in stretches if stretch.p <= REGRESSION_ALPHA]


def _blocks(record: Record) -> Record:
    return {among: counts.in_blocks() for among, counts in record.items()}
