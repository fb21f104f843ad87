"""The answer in plain words, and the paragraph that says how it was reached."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

import msgspec

from reports.measures.comparisons import Comparison
from reports.measures.regressions import Regression
from reports.measures.statistics import ALPHA, LEARNER_ALPHA, REGRESSION_ALPHA
from reports.measures.stretches import LEAST_DROP, LEAST_SEEDS
from reports.reading.study import Analysis, Study
from reports.summary.rows import Arm, Learning
from reports.summary.wording import counted, days, dollars, interval, listed, number, p_value, with_interval

SPELT_OUT = 4
"""Comparisons, and again regressions, that get a sentence of their own."""

Tone = Literal["good", "bad", "plain"]

MEASURES = {
    "score": "score, on which 0 is doing nothing and 1 is the scripted expert on the same seed",
    "outcome": "the business's outcome",
    "perfect": "the share of trials that passed every check",
    "learning": "the share of chances taken to use a told lesson",
    "value_share": "the share gained of the expected value of knowing the hidden causes",
}
_UNITS = {
    "score": "in score",
    "perfect": "points of perfect trials",
    "learning": "points of chances taken",
    "value_share": "points of value share",
}
_TOOK = {
    "all": "took {} of its chances on told lessons",
    "reversed": "took {} of its chances on lessons that had been reversed",
    "false": "took {} of its chances to ignore a false lesson",
    "value": "gained {} of the value of knowing the hidden causes",
}


class Finding(msgspec.Struct, frozen=True):
    """One claim, and the evidence for it."""

    tone: Tone
    claim: str
    evidence: str = ""


def verdict(
    arms: list[Arm],
    comparisons: list[Comparison],
    learning: list[Learning],
    regressions: list[Regression],
    analysis: Analysis,
) -> list[Finding]:
    if not any(arm.finished for arm in arms):
        return [Finding("plain", "No trial has finished, so there is no result yet.")]
    label = {arm.arm: arm.label for arm in arms}
    leading = _leading(comparisons, analysis)
    findings = [*_best(comparisons), *(_compared(comparison, analysis) for comparison in leading[:SPELT_OUT])]
    if more := leading[SPELT_OUT:]:
        tally = Counter(comparison.verdict for comparison in more)
        findings.append(Finding("plain", f"Of the others: {listed(f'{n} {v}' for v, n in tally.items())}."))
    if not comparisons:
        findings += _uncompared(arms)
    return [*findings, *_learners(learning, label), *_setbacks(regressions, label)]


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
            what = "learned told lessons from the notes, with no reliable gain on inferred ones"
        else:
            what = "learned from the notes"
        yield Finding("good", f"{listed(label[row.arm] for row, *_ in learners)} {what}.", evidence)


def _leading(comparisons: list[Comparison], analysis: Analysis) -> list[Comparison]:
    """What the user asked first: the named comparisons, or those against no notes, and across businesses."""
    chosen = (
        comparisons if analysis.comparisons else [c for c in comparisons if c.against_control] or comparisons
    )
    if len(chosen) > SPELT_OUT:
        across = [c for c in chosen if c.business is None]
        chosen = across + [c for c in chosen if c.business and (not across or c.verdict == "worse")]
    if len(chosen) > SPELT_OUT:
        chosen.sort(key=lambda c: (c.verdict != "worse", c.verdict == "undecided", -(c.difference.mean or 0)))
    return chosen


def where(comparison: Comparison) -> str:
    place = comparison.business or f"{len(comparison.arms)} businesses"
    return f"{place} ({comparison.held})" if comparison.held else place


def _opening(comparison: Comparison) -> str:
    return f"{'In' if comparison.business else 'Across'} {where(comparison)}"


def _compared(comparison: Comparison, analysis: Analysis) -> Finding:
    a, b, gap, measure = comparison.a, comparison.b, comparison.difference, comparison.measure
    b = "no notes" if comparison.against_control and b == "none" else b
    if not gap.seeds:
        return Finding(
            "plain", f"{_opening(comparison)}, {a} and {b} have no finished seed in common to compare."
        )
    if comparison.verdict == "undecided" and comparison.tied:
        same = f"{a} and {b} had the same result on {gap.seeds} of {counted(gap.seeds, 'seed')}"
        return Finding("plain", f"{_opening(comparison)}, {same}.", _price(comparison).strip())
    claim = {
        "better": f"{a} did better than {b}",
        "worse": f"{a} did worse than {b}",
        "equivalent": f"{a} and {b} are equivalent, within {analysis.margin or 0:g}",
        "undecided": f"{a} against {b} is undecided",
    }[comparison.verdict]
    size = f"{number(gap.mean, measure, signed=True)} {_UNITS.get(measure, comparison.unit)}"
    if measure != "outcome" and comparison.outcome.mean is not None:
        money = (
            f" That is {number(comparison.outcome.mean, 'outcome', signed=True)} {comparison.unit} a trial."
        )
    else:
        money = ""
    tone: Tone = (
        "good" if comparison.verdict == "better" else "bad" if comparison.verdict == "worse" else "plain"
    )
    evidence = f"The difference is {size}{_sureness(comparison)}.{money}{_price(comparison)}"
    return Finding(tone, f"{_opening(comparison)}, {claim}.", evidence)


def _sureness(comparison: Comparison) -> str:
    gap = comparison.difference
    if gap.seeds == 1:
        return " on one seed, which cannot tell a difference from chance"
    p = f"p {'' if (comparison.p_holm or 0) < 0.001 else '= '}{p_value(comparison.p_holm)}".replace("<", "< ")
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
    return f" Its model calls cost {dollars(abs(extra))} {'more' if extra > 0 else 'less'} a trial."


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
    across = any(comparison.business is None for comparison in comparisons)
    for comparison in comparisons:
        if comparison.difference.seeds > 1 and (comparison.business is None or not across):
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


def methods(study: Study, comparisons: list[Comparison]) -> str:
    """A paragraph for a write-up."""
    trials, analysis = study.trials, study.analysis
    if trials.is_empty():
        return "The study has no trials."

    def each(column: str) -> str:
        return listed(trials[column].unique().sort(), most=20)

    worlds = (
        trials["business", "business_version", "days"].unique().sort("business", "business_version", "days")
    )
    places = listed(
        (f"{name} (version {version}, {counted(n, 'day')})" for name, version, n in worlds.rows()), 20
    )
    repeats = max(trials["repeat"])
    parts = [
        f"We used Daybook {each('daybook_version')} to simulate {places}. Agents: {each('agent')}. "
        f"Note-taking strategies: {each('memory')}. "
        f"{len(study.finished):,} of {counted(len(trials), 'trial')} finished, on "
        f"{counted(study.finished['seed'].n_unique(), 'seed')}, and only those were scored."
    ]
    if outside := trials.filter(agent_kind="outside")["agent"].unique().sort().to_list():
        parts.append(
            f"Trials labelled {listed(outside, 20)} were played from outside Daybook, which cannot tell who "
            "played or whether they remembered more than their notes."
        )
    if (trials["agent_kind"] != "outside").any():
        parts.append(f"Each {'other ' * bool(outside)}wake began in a fresh context.")
    if scripted := trials.filter(agent_kind="scripted")["agent"].unique().sort().to_list():
        parts.append(f"Scripted programs, not models, played as {listed(scripted, 20)}.")
    if served := study.calls["served_model"].drop_nulls().unique().sort().to_list():
        parts.append(f"The servers reported {listed(served, 20)}.")
    averaged = f", with up to {repeats} repeats averaged within it" if repeats > 1 else ""
    parts.append(f"The seed is the unit of analysis{averaged}.")
    if comparisons:
        lack = (
            "there were no inferred lessons"
            if analysis.primary == "learning"
            else "too few seeds had a score"
        )
        measures = f" or, where {lack}, ".join(
            MEASURES[measure] for measure in sorted({c.measure for c in comparisons}, reverse=True)
        )
        parts.append(
            f"The primary measure{', named in the study file,' if analysis.primary else ''} was {measures}."
        )
    if tests := sum(c.p_holm is not None for c in comparisons):
        padded = " (with Bonett and Price's adjustment)" if analysis.primary == "perfect" else ""
        corrected = f" and Holm's correction over {tests:,} comparisons" * (tests > 1)
        parts.append(
            f"Arms were paired by seed and compared by t-test{padded} at {ALPHA:.0%}, "
            f"with 95% intervals{corrected}."
        )
        if analysis.margin:
            parts.append(f"Equivalence within {analysis.margin:g} was judged by two one-sided tests.")
    kinds = {"value_share": study.choices, "learning": study.chances}
    learning = " and ".join(MEASURES[measure] for measure, rows in kinds.items() if not rows.is_empty())
    if learning:
        controlled = study.arms["control"].is_not_null().any()
        against = (
            f"against no notes on the same seed (one-sided, Holm, {LEARNER_ALPHA:.1%})"
            if controlled
            else "with no control"
        )
        parts.append(f"Learning is {learning}, {against}.")
    if learning and len(study.seeds) >= LEAST_SEEDS:
        in_value = f"{100 * LEAST_DROP['value']:.0f} in value, and " * (not study.choices.is_empty())
        parts.append(
            "A regression is a fall in it of at least "
            f"{100 * LEAST_DROP['all']:.0f} points ({in_value}{100 * LEAST_DROP['reversed']:.0f} among "
            "reversed or false lessons, which are counted apart), found by one max-statistic test over all "
            "stretches of days and all arms, by a wild "
            f"bootstrap of seeds, at {REGRESSION_ALPHA:.1%}."
        )
    if study.seeds_added:
        parts.append("Seeds were added after some results were known, and the tests do not allow for that.")
    return " ".join(parts)
