"""The answer in plain words."""

from collections.abc import Iterator
from statistics import fmean

from reports.measures.comparisons import Comparison
from reports.measures.factors import Factor
from reports.measures.regressions import Regression
from reports.measures.statistics import ALPHA
from reports.reading.study import Analysis
from reports.summary import effects
from reports.summary.rows import Arm, Learning
from reports.summary.wording import (
    Finding,
    Tone,
    counted,
    days,
    dollars,
    interval,
    listed,
    number,
    p_equals,
    points_of,
    with_interval,
)

SPELT_OUT = 4
"""Comparisons, and again regressions, that get a sentence of their own."""

_TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "equivalent": "plain", "undecided": "plain"}
_TOOK = {
    "all": "took {} of its chances on told lessons",
    "reversed": "took {} of its chances on lessons that had been reversed",
    "false": "took {} of its chances to ignore a false lesson",
    "value": "gained {} of the value of knowing the hidden causes",
}


def verdict(
    arms: list[Arm],
    comparisons: list[Comparison],
    factors: list[Factor],
    learning: list[Learning],
    regressions: list[Regression],
    analysis: Analysis,
) -> list[Finding]:
    if not any(arm.finished for arm in arms):
        return [Finding("plain", "No trial has finished, so there is no result yet.")]
    label = {arm.arm: arm.label for arm in arms}
    if not comparisons:
        paired = list(_uncompared(arms))
    elif reads_by_factor(comparisons, factors, analysis):
        paired = []
    else:
        leading, others = _leading(comparisons, analysis)
        paired = [
            *(_challenge(comparisons, arms) if analysis.comparisons else ()),
            *_best(comparisons),
            *(_compared(comparison, analysis) for comparison in leading),
            *_in_brief(others, analysis),
        ]
    return [*paired, *effects.findings(factors), *_learners(learning, label), *_setbacks(regressions, label)]


def reads_by_factor(comparisons: list[Comparison], factors: list[Factor], analysis: Analysis) -> bool:
    """Whether main effects stand in for the pairs, which are too many to read and were not asked for."""
    return bool(factors) and not analysis.comparisons and len(comparisons) > 2 * SPELT_OUT


def _challenge(comparisons: list[Comparison], arms: list[Arm]) -> Iterator[Finding]:
    """Where the study set several things against one: whether any beat it, and at what cost."""
    by_name = {arm.arm: arm for arm in arms}
    contests: dict[tuple[str, str], list[Comparison]] = {}
    for comparison in _widest(comparisons):
        if comparison.difference.seeds:
            contests.setdefault((_opening(comparison), comparison.b), []).append(comparison)

    def cost(comparison: Comparison, side: int) -> str:
        own = [by_name[pair[side]] for pair in comparison.arms]
        if any(arm.cost_usd is None for arm in own):
            return "unknown"
        memory = fmean(arm.memory_cost_usd or 0 for arm in own)
        return dollars(fmean(arm.cost_usd or 0 for arm in own)) + f" ({dollars(memory)} on memory)" * bool(
            memory
        )

    for (opening, holder), met in [item for item in contests.items() if len(item[1]) > 1][:SPELT_OUT]:
        names = {found: listed((c.a for c in met if c.verdict == found), 8) for found in _TONES}
        rest = {"equivalent": "As good", "undecided": "Undecided", "worse": "Worse"}
        evidence = [f"{words}: {names[found]}." for found, words in rest.items() if names[found]]
        costs = {c.a: cost(c, 0) for c in met}
        if {cost(met[0], 1), *costs.values()} != {"unknown"}:
            each = listed((f"{name} {price}" for name, price in costs.items()), 12)
            evidence.append(f"The cost of a trial: {holder} {cost(met[0], 1)}, against {each}.")
        winners = names["better"] or f"none of the {len(met)} others reliably"
        yield Finding(
            "good" if names["better"] else "plain", f"{opening}, {winners} beat {holder}.", " ".join(evidence)
        )


def _widest(comparisons: list[Comparison]) -> list[Comparison]:
    """Those across businesses, if there are any."""
    return [comparison for comparison in comparisons if comparison.business is None] or comparisons


def _learners(learning: list[Learning], label: dict[str, str]) -> Iterator[Finding]:
    inferred = [(row, row.value_share, row.value_gain) for row in learning if row.learned_inferred]
    told = [(row, row.share, row.gain) for row in learning if row.learned_told and not row.learned_inferred]
    for among, learners in (("value", inferred), ("all", told)):
        if not learners:
            continue
        best, share, gain = max(learners, key=lambda learner: learner[2].mean or 0)
        who = label[best.arm] if learners[1:] else "It"
        evidence = (
            f"{who} {_TOOK[among].format(number(share.mean, 'learning'))} over the whole trial, "
            f"{100 * (gain.mean or 0):.0f} points more than with no notes."
        )
        if among == "value":
            what = "learned from experience"
            expert = number(best.expert_value_share.mean, "learning")
            evidence += f" On the same evidence the expert would have gained {expert}."
        elif any(row.value_share.seeds for row, *_ in learners):
            what = "learned told lessons from the notes, and any gain on inferred ones is not yet sure"
        else:
            what = "learned from the notes"
        yield Finding("good", f"{listed(label[row.arm] for row, *_ in learners)} {what}.", evidence)


def _leading(comparisons: list[Comparison], analysis: Analysis) -> tuple[list[Comparison], list[Comparison]]:
    """What the user asked first, which is the named comparisons or those against no notes, in two parts.

    The first is spelt out. Of the second, a business's own result is kept only if it is decided.
    """
    chosen = (
        comparisons if analysis.comparisons else [c for c in comparisons if c.against_control] or comparisons
    )
    if len(chosen) <= SPELT_OUT:
        return chosen, []
    widest = sorted(
        _widest(chosen),
        key=lambda c: (c.verdict != "worse", c.verdict == "undecided", -(c.difference.mean or 0)),
    )
    decided = [c for c in chosen if c not in widest and c.verdict != "undecided"]
    return widest[:SPELT_OUT], widest[SPELT_OUT:] + decided


def _in_brief(comparisons: list[Comparison], analysis: Analysis) -> Iterator[Finding]:
    """A sentence for those with the same verdict against the same thing in the same places."""
    places: dict[tuple[str, str, str], list[str]] = {}
    for c in comparisons:
        if c.difference.seeds:
            places.setdefault((c.verdict, c.a, _rival(c)), []).append(where(c))
    alike: dict[tuple[str, str, str], list[str]] = {}
    for (found, a, b), its_places in places.items():
        alike.setdefault((found, b, listed(its_places, 8)), []).append(a)
    for (found, b, place), names in sorted(alike.items(), key=lambda item: item[0][0] == "undecided"):
        yield Finding(_TONES[found], f"In {place}, {_claim(found, listed(names, 8), b, analysis)}.")


def _rival(comparison: Comparison) -> str:
    return "no notes" if comparison.against_control and comparison.b == "none" else comparison.b


def _claim(found: str, a: str, b: str, analysis: Analysis) -> str:
    return {
        "better": f"{a} did better than {b}",
        "worse": f"{a} did worse than {b}",
        "equivalent": f"{a} did as well as {b}, within {analysis.margin or 0:g}",
        "undecided": f"{a} cannot yet be told from {b}",
    }[found]


def where(comparison: Comparison) -> str:
    place = comparison.business or f"{len(comparison.arms)} businesses"
    return f"{place} ({comparison.held})" if comparison.held else place


def _opening(comparison: Comparison) -> str:
    return f"{'In' if comparison.business else 'Across'} {where(comparison)}"


def _compared(comparison: Comparison, analysis: Analysis) -> Finding:
    a, b, gap, measure = comparison.a, _rival(comparison), comparison.difference, comparison.measure
    if not gap.seeds:
        return Finding(
            "plain", f"{_opening(comparison)}, {a} and {b} have no finished seed in common to compare."
        )
    if comparison.verdict == "undecided" and comparison.tied:
        same = f"{a} and {b} had the same result on {gap.seeds} of {counted(gap.seeds, 'seed')}"
        return Finding("plain", f"{_opening(comparison)}, {same}.", _price(comparison).strip())
    claim = _claim(comparison.verdict, a, b, analysis)
    size = f"{number(gap.mean, measure, signed=True)} {points_of(measure, comparison.unit)}"
    if measure != "outcome" and comparison.outcome.mean is not None:
        money = (
            f" That is {number(comparison.outcome.mean, 'outcome', signed=True)} {comparison.unit} a trial."
        )
    else:
        money = ""
    evidence = f"The difference is {size}{_sureness(comparison)}.{money}{_price(comparison)}"
    return Finding(_TONES[comparison.verdict], f"{_opening(comparison)}, {claim}.", evidence)


def _sureness(comparison: Comparison) -> str:
    gap = comparison.difference
    if gap.seeds == 1:
        return " on one seed, which cannot tell a difference from chance"
    p = p_equals(comparison.p_holm)
    if gap.low is None:
        short = ": too few, since with no spread only their signs count" * (comparison.verdict == "undecided")
        return f" on each of {gap.seeds} seeds{short} ({p})"
    side, count = (
        ("behind", comparison.seeds_behind) if (gap.mean or 0) < 0 else ("ahead", comparison.seeds_ahead)
    )
    if comparison.verdict == "undecided" and (gap.p or 1) <= ALPHA:
        p += " once corrected for the other comparisons"
    ends = interval(gap, comparison.measure, signed=True)
    return f" (95% interval {ends}; {side} on {count} of {gap.seeds} seeds; {p})"


def _price(comparison: Comparison) -> str:
    if not (extra := comparison.cost_usd.mean):
        return ""
    memory = ", with the memory's" * bool(comparison.memory_cost_usd.mean)
    return f" Its model calls cost {dollars(abs(extra))} {'more' if extra > 0 else 'less'} a trial{memory}."


def _uncompared(arms: list[Arm]) -> Iterator[Finding]:
    for arm in [arm for arm in arms if arm.outcome][:SPELT_OUT]:
        assert arm.outcome and arm.score
        result = f"made {with_interval(arm.outcome, 'outcome')} {arm.unit}"
        if arm.score.seeds:
            result = f"scored {with_interval(arm.score)} and {result}"
        yardsticks = listed(
            f"{who} made {number(outcome, 'outcome')} {arm.unit}"
            for who, outcome in (("doing nothing", arm.idle_outcome), ("the expert", arm.expert_outcome))
            if outcome is not None
        )
        claim = f"{arm.label} {result} on {counted(arm.outcome.seeds, 'seed')}."
        yield Finding("plain", claim, yardsticks and f"By comparison, {yardsticks}.")
    yield Finding("plain", "No two arms were compared.")


def _best(comparisons: list[Comparison]) -> Iterator[Finding]:
    """Where three or more things met, which came first and whom it did not clearly beat."""
    contests: dict[tuple[str, str], list[Comparison]] = {}
    for comparison in _widest(comparisons):
        if comparison.difference.seeds > 1:
            contests.setdefault((_opening(comparison), comparison.factor), []).append(comparison)
    contested = [
        (key, met) for key, met in contests.items() if len(met) >= 3 and not all(c.tied for c in met)
    ]
    for (opening, _), met in contested[:SPELT_OUT]:
        leads: dict[str, dict[str, tuple[float, bool]]] = {}
        for c in met:
            leads.setdefault(c.a, {})[c.b] = (c.difference.mean or 0, c.verdict == "better")
            leads.setdefault(c.b, {})[c.a] = (-(c.difference.mean or 0), c.verdict == "worse")
        for name, rivals in leads.items():
            if len(rivals) == len(leads) - 1 and all(lead >= 0 for lead, _ in rivals.values()):
                if level := [rival for rival, (lead, _) in rivals.items() if not lead]:
                    yield Finding("plain", f"{opening}, {listed([name, *level])} came equal first.")
                elif close := [rival for rival, (_, beaten) in rivals.items() if not beaten]:
                    claim = f"{opening}, {name} came first, but is not clearly ahead of"
                    yield Finding("plain", f"{claim} {listed(close)}.")
                else:
                    yield Finding("good", f"{opening}, {name} is the best: it beat each of the others.")
                break


def describe(regression: Regression, label: str) -> Finding:
    reference = "with no notes" if regression.against == "control" else "before"
    evidence = (
        f"It {_TOOK[regression.among].format(number(regression.share, 'learning'))}, against "
        f"{number(regression.reference, 'learning')} {reference} (lower on {len(regression.seeds_down)} of "
        f"{regression.seeds} seeds; p = {regression.p:.3f})."
    )
    if regression.lessons:
        evidence += f" Missed most: {listed(regression.lessons[:3])}."
    if not regression.controlled:
        evidence += " With no control, this may be the business getting harder."
    fell = "fell below having no notes" if regression.against == "control" else "got worse"
    return Finding("bad", f"{label} {fell} on {days(regression.first_day, regression.last_day)}.", evidence)


def _setbacks(regressions: list[Regression], label: dict[str, str]) -> Iterator[Finding]:
    """One sentence an arm, for its longest regression: in value if it has one, or else on told lessons."""
    longest: dict[str, Regression] = {}
    order = ["value", "all", "reversed", "false"]
    for regression in sorted(
        regressions, key=lambda r: (order.index(r.among), r.first_day - r.last_day, r.p)
    ):
        longest.setdefault(label[regression.arm], regression)
    for name in list(longest)[:SPELT_OUT]:
        yield describe(longest[name], name)
    if others := list(longest)[SPELT_OUT:]:
        yield Finding("bad", f"{listed(others)} also got worse.")
