"""Main effects in words."""

from collections.abc import Iterator

from reports.measures.factors import Factor, Interaction
from reports.summary.wording import Finding, Tone, counted, listed, number, p_equals, points_of, with_interval


def title(factor: Factor) -> str:
    place = f"in {factor.business}" if factor.business else "across businesses"
    return f"The effect of {factor.name}, {place}"


def remarks(factor: Factor, arms: int) -> list[str]:
    """What to know before reading a factor's table. `arms` is how many the study has."""
    found = [_depends(factor, interaction).claim for interaction in factor.interactions]
    if not factor.crossed:
        found.append(
            "The grid is not fully crossed, so each level is compared only where its baseline also has "
            "results. Read the differences, and not the means."
        )
    elif factor.arms < arms:
        found.append(f"This rests on {factor.arms:,} of {counted(arms, 'arm')}.")
    return found


def findings(factors: list[Factor]) -> Iterator[Finding]:
    for factor in factors:
        yield from _effect(factor)
        yield from (_depends(factor, interaction) for interaction in factor.interactions)


def _named(factor: Factor, level: str) -> str:
    if factor.name == "memory":
        return "no notes" if level == "none" else level
    return level if factor.name == "agent" else f"{factor.name}={level}"


def _effect(factor: Factor) -> Iterator[Finding]:
    place = f"In {factor.business}" if factor.business else "Across businesses"
    opening = f"{place}, averaged over the other factors"
    for against in dict.fromkeys(row.against for row in factor.levels if row.against):
        rows = [row for row in factor.levels if row.against == against and row.difference.seeds]
        if not rows:
            continue
        baseline = _named(factor, against)
        names = {
            verdict: listed(_named(factor, row.level) for row in rows if row.verdict == verdict)
            for verdict in ("better", "worse", "equivalent")
        }
        verbs = {"better": "did better than", "worse": "did worse than", "equivalent": "did as well as"}
        claims = [f"{who} {verbs[verdict]} {baseline}" for verdict, who in names.items() if who]
        claim = ", and ".join(claims) or f"no level of {factor.name} differs reliably from {baseline}"
        most = max(rows, key=lambda row: (row.verdict != "undecided", abs(row.difference.mean or 0)))
        evidence = (
            f"For {_named(factor, most.level)} the difference is "
            f"{with_interval(most.difference, factor.measure, signed=True)} "
            f"{points_of(factor.measure, factor.unit)}, on {counted(most.difference.seeds, 'seed')}."
        )
        if not factor.crossed:
            evidence += " The grid is not fully crossed."
        tone: Tone = "good" if names["better"] else "bad" if names["worse"] else "plain"
        yield Finding(tone, f"{opening}, {claim}.", evidence)


def _depends(factor: Factor, found: Interaction) -> Finding:
    there, elsewhere = (number(gap, factor.measure, signed=True) for gap in (found.there, found.elsewhere))
    return Finding(
        "plain",
        f"The effect of {factor.name} depends on {found.other}, so its average does not hold everywhere.",
        f"{_named(factor, found.level)} less {_named(factor, found.against)} is {there} "
        f"{points_of(factor.measure, factor.unit)} where {found.other} is {found.at}, and {elsewhere} "
        f"elsewhere ({p_equals(found.p_holm)}).",
    )
