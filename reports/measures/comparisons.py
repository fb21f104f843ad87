"""Which arm is better: paired comparisons on one primary measure, corrected for their number."""

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
import polars as pl

from reports.measures.seeds import SeedValues, difference, known
from reports.measures.statistics import ALPHA, Estimate, equivalence_p, estimate, holm, over_seeds
from reports.reading.study import Analysis, Compared, Measure, Study
from reports.reading.traits import Arm, differences, trait_label, varied

Verdict = Literal["better", "worse", "equivalent", "undecided"]


class Comparison(msgspec.Struct, frozen=True):
    """`a` against `b`, as a minus b on the seeds that both finished.

    `business` is None where the difference is averaged over several, and `arms` then has a pair for each.
    `factor` is what differs, and `held` names what does not, where the study has more than one of it.
    `cost_usd` is the difference in a trial's whole cost, and `memory_cost_usd` that in its memory's part.
    """

    business: str | None
    factor: str
    a: str
    b: str
    held: str
    arms: list[tuple[str, str]]
    against_control: bool
    measure: Compared
    unit: str | None
    difference: Estimate
    spread: float | None
    seeds_ahead: int
    seeds_behind: int
    outcome: Estimate
    cost_usd: Estimate
    memory_cost_usd: Estimate
    p_holm: float | None = None
    verdict: Verdict = "undecided"

    def is_on(self, primary: Measure) -> bool:
        return _is_on(self.measure, primary)

    @property
    def tied(self) -> bool:
        """Whether the two had the same result on every seed."""
        return bool(self.difference.seeds) and not (self.seeds_ahead or self.seeds_behind)


class Judgement(NamedTuple):
    p_holm: float | None
    verdict: Verdict


class _Pair(NamedTuple):
    a: Arm
    b: Arm
    factor: str
    labels: tuple[str, str]
    held: str


def memory_gain(study: Study) -> pl.DataFrame:
    """For each arm with a control: its outcome and its score less the control's, paired by seed."""
    by_seed = study.finished.group_by("arm", "seed").agg(pl.col("outcome", "score").mean())
    gains = study.against_control(by_seed).drop_nulls("control")
    gains = gains.with_columns(pl.col(name) - pl.col(f"{name}_control") for name in ("outcome", "score"))
    return over_seeds(gains, ["arm", "control"], outcome=estimate, score=estimate)


def compare(study: Study) -> list[Comparison]:
    """The comparisons that the study named or, if it named none, all pairs that differ in one thing.

    Those against no notes come first, and within a business the greatest lead comes first.
    """
    values = SeedValues(study)
    pairs = list(_pairs(study))
    found = [_compare(values, [pair]) for pair in pairs]
    alike: dict[tuple[Any, ...], list[_Pair]] = {}
    for pair, comparison in zip(pairs, found, strict=True):
        # Businesses differ in scale, so their raw outcomes are never averaged.
        if comparison.measure != "outcome":
            alike.setdefault((pair.factor, pair.labels, pair.held, comparison.measure), []).append(pair)
    for (*_, measure), group in alike.items():
        if len({pair.a["business"] for pair in group}) == len(group) > 1:
            found.append(_compare(values, group, measure))
    found.sort(
        key=lambda c: (
            not c.against_control, c.business is not None, c.business, c.measure, -(c.difference.mean or 0),
        )
    )  # fmt: skip
    judged = judge([(c.difference, c.measure) for c in found], study.analysis)
    return [msgspec.structs.replace(c, **its._asdict()) for c, its in zip(found, judged, strict=True)]


def unmatched_comparisons(study: Study) -> list[tuple[str, str]]:
    """The comparisons that the study named and that fit no two arms."""
    arms = study.arms_as_named()
    return [names for names in study.analysis.comparisons if not any(_named(arms, *names))]


def judge(tests: list[tuple[Estimate, Compared]], analysis: Analysis) -> list[Judgement]:
    """The verdict on each of a family of differences, corrected for their number."""
    margin, primary = analysis.margin, analysis.primary or "score"
    differing = holm([gap.p for gap, _ in tests])
    within = holm(
        [equivalence_p(gap, margin) if margin and _is_on(on, primary) else None for gap, on in tests]
    )
    judged = []
    for (gap, _), p_differing, p_within in zip(tests, differing, within, strict=True):
        verdict: Verdict = "undecided"
        if p_within is not None and p_within <= ALPHA:
            verdict = "equivalent"
        elif p_differing is not None and p_differing <= ALPHA:
            verdict = "better" if (gap.mean or 0) > 0 else "worse"
        judged.append(Judgement(p_differing, verdict))
    return judged


def _is_on(measure: Compared, primary: Measure) -> bool:
    return primary == ("learning" if measure == "value_share" else measure)


def _comparable(a: Arm, b: Arm) -> bool:
    return all(a[trait] == b[trait] for trait in ("business", "business_version", "edition"))


def _named(arms: list[dict[str, Any]], first: str, second: str) -> Iterator[tuple[Arm, Arm]]:
    """The names are the study file's, so they hold within each part that a report has kept apart."""
    for a, b in permutations(arms, 2):
        named = [
            key
            for key in ("arm", "memory", "agent")
            if (a[f"named_{key}"], b[f"named_{key}"]) == (first, second)
        ]
        if (
            named
            and _comparable(a, b)
            and a["runs"] & b["runs"]
            and ("arm" in named or differences([a, b]) in ([key] for key in named))
        ):
            yield a, b


def _pairs(study: Study) -> Iterator[_Pair]:
    arms = sorted(study.arms_as_named(), key=lambda arm: (arm["strategy"] == "none", arm["arm"]))
    if study.analysis.comparisons:
        chosen = [
            pair for names in dict.fromkeys(study.analysis.comparisons) for pair in _named(arms, *names)
        ]
    else:
        chosen = [
            (a, b) for a, b in combinations(arms, 2) if _comparable(a, b) and len(differences([a, b])) <= 1
        ]
    traits = varied(arms)
    for a, b in chosen:
        differing = differences([a, b])
        if len(differing) == 1:
            factor = differing[0]
            held = ", ".join(trait_label(a, trait) for trait in traits[a["business"]] if trait != factor)
            yield _Pair(a, b, factor, (trait_label(a, factor), trait_label(b, factor)), held)
        else:
            yield _Pair(a, b, "arm", (a["arm"], b["arm"]), "")


def _compare(values: SeedValues, pairs: list[_Pair], measure: Compared | None = None) -> Comparison:
    first, alone = pairs[0], len(pairs) == 1
    sides = [([pair.a["arm"]], [pair.b["arm"]]) for pair in pairs]
    measure = measure or values.measure_for(sides)
    by_seed = values.gaps(sides, measure)
    gaps = known(by_seed)
    return Comparison(
        business=first.a["business"] if alone else None,
        factor=first.factor,
        a=first.labels[0],
        b=first.labels[1],
        held=first.held,
        arms=[(pair.a["arm"], pair.b["arm"]) for pair in pairs],
        against_control=first.a["control"] == first.b["arm"],
        measure=measure,
        unit=first.a["unit"] if alone else None,
        difference=difference(by_seed, measure),
        spread=float(np.std(gaps, ddof=1)) if len(gaps) > 1 else None,
        seeds_ahead=sum(gap > 0 for gap in gaps),
        seeds_behind=sum(gap < 0 for gap in gaps),
        outcome=estimate(known(values.gaps(sides, "outcome")) if alone else []),
        cost_usd=estimate(known(values.gaps(sides, "cost_usd"))),
        memory_cost_usd=estimate(known(values.gaps(sides, "memory_cost_usd"))),
    )
