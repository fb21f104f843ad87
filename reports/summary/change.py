"""Whether a new run is worse than an old one, paired by seed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean, stdev
from typing import Literal

import msgspec

from reports.measures.statistics import ALPHA, Estimate, estimate, holm, p_above_zero
from reports.reading.pairing import Arm, paired
from reports.summary.planning import seeds_to_detect

Verdict = Literal["worse", "unfinished", "undecided", "passed"]
EXIT_CODES: dict[Verdict, int] = {"worse": 1, "unfinished": 3, "undecided": 4, "passed": 0}
"""The first of these that any pair has is the verdict of the whole."""

UNNOTICED_LOSS = 0.1
"""With no margin, a pass rules out a loss of this much score. No study could rule out every loss."""
LEAST_SEEDS = 3
"""Two runs that each fail at random are apart by the same amount on two seeds one time in 16."""


class Pair(msgspec.Struct, frozen=True):
    """`difference` is new less old, on the seeds that both finished, with each seed's repeats averaged.

    A pass rules out a loss of `bar`. `seeds_needed` would do that four times in five, if nothing has changed.
    `seeds_left_out` are in one arm only, or have no score. Costs are of one trial.
    """

    old_arm: str
    new_arm: str
    measure: Literal["score", "outcome"]
    unit: str | None
    old: float | None
    new: float | None
    difference: Estimate
    bar: float
    seeds_behind: int
    seeds_left_out: list[int]
    seeds_needed: int | None
    old_unfinished: dict[str, int]
    new_unfinished: dict[str, int]
    old_cost_usd: float | None
    new_cost_usd: float | None
    p_worse: float | None = None
    verdict: Verdict = "undecided"


class Change(msgspec.Struct, frozen=True):
    """`only_new` are arms that have nothing to be compared with."""

    verdict: Verdict
    exit_code: int
    margin: float
    pairs: list[Pair]
    only_new: list[str]


def change(old: Sequence[Arm], new: Sequence[Arm], margin: float = 0) -> Change:
    """A loss of up to `margin` is accepted. False alarms are held to 2.5% over all the pairs."""
    pairing = paired(old, new)
    measured = [_measure(before, after, margin) for before, after in pairing.pairs]
    alarms = holm([_p_above([-gap for gap in gaps], margin) for _, gaps in measured])
    pairs = [
        msgspec.structs.replace(pair, p_worse=p, verdict=_verdict(pair, p, _p_above(gaps, -pair.bar)))
        for (pair, gaps), p in zip(measured, alarms, strict=True)
    ]
    found = {pair.verdict for pair in pairs}
    if any(_unfinished(arm) for arm in new):
        found.add("unfinished")
    verdict = next(verdict for verdict in EXIT_CODES if verdict in found)
    return Change(verdict, EXIT_CODES[verdict], margin, pairs, pairing.only_new)


def _verdict(pair: Pair, p_worse: float | None, p_within: float | None) -> Verdict:
    if p_worse is not None and p_worse <= ALPHA / 2:
        return "worse"
    if pair.old_unfinished or pair.new_unfinished:
        return "unfinished"
    same = pair.difference.seeds >= LEAST_SEEDS and not pair.seeds_behind and pair.difference.low is None
    return "passed" if same or (p_within is not None and p_within <= ALPHA / 2) else "undecided"


def _p_above(gaps: list[float], level: float) -> float | None:
    """One-sided. Gaps with no spread, as between the expert and idle, are taken at their word."""
    if len(gaps) < LEAST_SEEDS:
        return None
    found = estimate([gap - level for gap in gaps])
    return float(fmean(gaps) <= level) if found.low is None else p_above_zero(found)


def _measure(old: Arm, new: Arm, margin: float) -> tuple[Pair, list[float]]:
    measure: Literal["score", "outcome"] = "score"
    scored, finished = (
        sorted(_by_seed(old, name).keys() & _by_seed(new, name)) for name in ("score", "outcome")
    )
    # Whether a seed has a score depends on the baselines alone, so this choice never looks at results.
    if 2 * len(scored) < len(finished):
        measure = "outcome"
    seeds = scored if measure == "score" else finished
    before, after = _by_seed(old, measure), _by_seed(new, measure)
    gaps = [after[seed] - before[seed] for seed in seeds]
    bar = margin or UNNOTICED_LOSS * (measure == "score")
    spread = stdev(gaps) if len(gaps) >= LEAST_SEEDS else 0
    lone = {trial.seed for trial in old} ^ {trial.seed for trial in new}
    pair = Pair(
        old_arm=old[0].arm,
        new_arm=new[0].arm,
        measure=measure,
        unit=old[0].unit if measure == "outcome" else None,
        old=_mean(before[seed] for seed in seeds),
        new=_mean(after[seed] for seed in seeds),
        difference=estimate(gaps),
        bar=bar,
        seeds_behind=sum(gap < 0 for gap in gaps),
        seeds_left_out=sorted(lone | set(finished) - set(seeds)),
        seeds_needed=seeds_to_detect(bar, spread) if bar and spread else None,
        old_unfinished=_unfinished(old),
        new_unfinished=_unfinished(new),
        old_cost_usd=_cost(old),
        new_cost_usd=_cost(new),
    )
    return pair, gaps


def _by_seed(arm: Arm, measure: str) -> dict[int, float]:
    repeats: dict[int, list[float]] = {}
    for trial in arm:
        if trial.status == "finished" and (value := getattr(trial, measure)) is not None:
            repeats.setdefault(trial.seed, []).append(value)
    return {seed: fmean(values) for seed, values in repeats.items()}


def _unfinished(arm: Arm) -> dict[str, int]:
    return dict(Counter(trial.status for trial in arm if trial.status != "finished"))


def _cost(arm: Arm) -> float | None:
    known = all(trial.cost_usd is not None for trial in arm if trial.status == "finished")
    return _mean(_by_seed(arm, "cost_usd").values()) if known else None


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None
