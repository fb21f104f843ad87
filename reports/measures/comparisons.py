"""Which arm is better: paired comparisons on one primary measure, corrected for their number."""

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
import polars as pl

from reports.measures.learning import SHARE, VALUE, seed_shares
from reports.measures.statistics import (
    ALPHA,
    Estimate,
    equivalence_p,
    estimate,
    holm,
    over_seeds,
    proportion_gap,
)
from reports.reading.study import Compared, Measure, Study
from reports.reading.traits import Arm, differences, trait_label, varied

Verdict = Literal["better", "worse", "equivalent", "undecided"]


class Comparison(msgspec.Struct, frozen=True):
    """`a` against `b`, as a minus b on the seeds that both finished.

    `business` is None where the difference is averaged over several, and `arms` then has a pair for each.
    `factor` is what differs, and `held` names what does not, where the study has more than one of it.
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
    p_holm: float | None = None
    verdict: Verdict = "undecided"

    def is_on(self, primary: Measure) -> bool:
        return primary == ("learning" if self.measure == "value_share" else self.measure)

    @property
    def tied(self) -> bool:
        """Whether the two had the same result on every seed."""
        return bool(self.difference.seeds) and not (self.seeds_ahead or self.seeds_behind)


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
    """The comparisons that the study named or, if it named none, all pairs that differ in one thing."""
    values = _SeedValues(study)
    pairs = list(_pairs(study))
    found = [values.compare([pair]) for pair in pairs]
    alike: dict[tuple[Any, ...], list[_Pair]] = {}
    for pair, comparison in zip(pairs, found, strict=True):
        # Businesses differ in scale, so their raw outcomes are never averaged.
        if comparison.measure != "outcome":
            alike.setdefault((pair.factor, pair.labels, pair.held, comparison.measure), []).append(pair)
    for group in alike.values():
        if len({pair.a["business"] for pair in group}) == len(group) > 1:
            found.append(values.compare(group))
    found.sort(key=lambda comparison: (not comparison.against_control, comparison.business is not None))
    return _judge(found, study)


def unmatched_comparisons(study: Study) -> list[tuple[str, str]]:
    """The comparisons that the study named and that fit no two arms."""
    arms = study.arms_as_named()
    return [names for names in study.analysis.comparisons if not any(_named(arms, *names))]


def _judge(found: list[Comparison], study: Study) -> list[Comparison]:
    margin, primary = study.analysis.margin, study.analysis.primary or "score"
    differing = holm([comparison.difference.p for comparison in found])
    within = holm(
        [equivalence_p(c.difference, margin) if margin and c.is_on(primary) else None for c in found]
    )
    judged = []
    for comparison, p_differing, p_within in zip(found, differing, within, strict=True):
        verdict: Verdict = "undecided"
        if p_within is not None and p_within <= ALPHA:
            verdict = "equivalent"
        elif p_differing is not None and p_differing <= ALPHA:
            verdict = "better" if (comparison.difference.mean or 0) > 0 else "worse"
        judged.append(msgspec.structs.replace(comparison, p_holm=p_differing, verdict=verdict))
    return judged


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


class _SeedValues:
    """Each arm's measures by seed, with the repeats averaged."""

    def __init__(self, study: Study) -> None:
        self._primary: Measure = study.analysis.primary or "score"
        measures = pl.col("score", "outcome", "perfect", "cost_usd").cast(pl.Float64)
        self._values: dict[tuple[str, str], dict[int, float]] = {}
        by_seed = study.finished.group_by("arm", "seed").agg(measures.mean()).sort("seed")
        for (arm,), rows in by_seed.group_by("arm"):
            for measure in rows.columns[2:]:
                self._values[arm, measure] = dict(rows["seed", measure].drop_nulls().iter_rows())
        if self._primary == "learning":
            for arm in study.arms["arm"]:
                for measure, ratio in (("learning", SHARE), ("value_share", VALUE)):
                    seeds = pl.DataFrame({"seed": study.seeds, "share": seed_shares(study, arm, ratio)})
                    self._values[arm, measure] = dict(seeds.drop_nans().iter_rows())

    def _gaps(self, pairs: list[_Pair], measure: str) -> list[float]:
        """a minus b for each seed that every arm has, averaged over the pairs."""
        sides = [[self._values.get((arm["arm"], measure), {}) for arm in (pair.a, pair.b)] for pair in pairs]
        seeds = sorted(set.intersection(*(a.keys() & b.keys() for a, b in sides)))
        gaps: list[float] = np.mean(
            [[a[seed] - b[seed] for seed in seeds] for a, b in sides], axis=0
        ).tolist()
        return gaps

    def compare(self, pairs: list[_Pair]) -> Comparison:
        first, alone = pairs[0], len(pairs) == 1
        outcomes = self._gaps(pairs, "outcome") if alone else []
        measure: Compared = "value_share" if self._gaps(pairs, "value_share") else self._primary
        gaps = self._gaps(pairs, measure)
        # Whether a seed has a score depends on the baselines alone, so this choice never looks at results.
        if measure == "score" and 2 * len(gaps) < len(outcomes):
            measure, gaps = "outcome", outcomes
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
            difference=(proportion_gap if measure == "perfect" else estimate)(gaps),
            spread=float(np.std(gaps, ddof=1)) if len(gaps) > 1 else None,
            seeds_ahead=sum(gap > 0 for gap in gaps),
            seeds_behind=sum(gap < 0 for gap in gaps),
            outcome=estimate(outcomes),
            cost_usd=estimate(self._gaps(pairs, "cost_usd")),
        )
