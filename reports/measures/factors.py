"""Main effects: what each factor of a grid does, averaged over the others and paired by seed.

A block is the arms that are alike in all but one factor. A level's effect is its lead over the baseline,
averaged over the blocks that have both, so a grid with holes still compares like with like.
"""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from reports.measures.comparisons import Verdict, judge
from reports.measures.seeds import SeedValues, Sides, difference, known
from reports.measures.statistics import ALPHA, Estimate, estimate, holm, proportion
from reports.reading.study import Compared, Study
from reports.reading.traits import PLAYERS, levels

_BUSINESS = "business"
_Block = frozenset[tuple[str, str]]
"""The level of each other factor, and the business."""


class Level(msgspec.Struct, frozen=True):
    """`difference` and `cost_usd` are this level's less those of `against`, which is None for a baseline."""

    level: str
    against: str | None
    mean: Estimate
    difference: Estimate = Estimate()
    cost_usd: Estimate = Estimate()
    p_holm: float | None = None
    verdict: Verdict | None = None


class Interaction(msgspec.Struct, frozen=True):
    """`level` less `against` comes to `there` where the factor `other` is `at`, and `elsewhere` otherwise."""

    other: str
    at: str
    level: str
    against: str
    there: float
    elsewhere: float
    p_holm: float


class Factor(msgspec.Struct, frozen=True):
    """Its levels, best first. `business` is None where they are averaged over several.

    It is `crossed` if every level has results in every block. `arms` is how many have the factor at all.
    `interactions` has the clearest with each other factor, and a pair of factors has it under one of them.
    """

    name: str
    business: str | None
    measure: Compared
    unit: str | None
    arms: int
    crossed: bool
    levels: list[Level]
    interactions: list[Interaction]


class _Grid(NamedTuple):
    """The arms with results, by block and then by level of one factor."""

    name: str
    measure: Compared
    blocks: dict[_Block, dict[str, list[str]]]

    def sides(self, level: str, against: str) -> dict[_Block, tuple[list[str], list[str]]]:
        both = {level, against}
        return {key: (arms[level], arms[against]) for key, arms in self.blocks.items() if both <= arms.keys()}


def main_effects(study: Study) -> list[Factor]:
    """Empty unless two or more factors vary, since the comparisons then say it all."""
    arms = study.arms_as_named()
    found = dict(zip((arm["arm"] for arm in arms), levels(arms), strict=True))
    names = sorted({name for own in found.values() for name in own}, key=lambda n: (n != "memory", n))
    names = [name for name in names if len({own[name] for own in found.values() if name in own}) > 1]
    if len(names) < 2:
        return []
    values = SeedValues(study)
    places = {arm["arm"]: _place(arm, arms) for arm in arms}
    done = {arm: found[arm] | {_BUSINESS: places[arm]} for arm in study.finished["arm"].unique().sort()}
    units = {places[arm["arm"]]: arm["unit"] for arm in arms}
    first = [b for _, b in study.analysis.comparisons]
    first += [found[arm["arm"]]["memory"] for arm in arms if arm["strategy"] == "none"]
    grids = [grid for name in names for grid in _grids(name, done, values)]
    factors = [_factor(grid, values, first, units) for grid in grids]
    return _with_interactions(_judged(factors, study), grids, values)


def _place(arm: dict[str, object], arms: list[dict[str, object]]) -> str:
    """Its business, told apart from other versions and editions of it."""
    versions = {each["business_version"] for each in arms if each[_BUSINESS] == arm[_BUSINESS]}
    version = f" version {arm['business_version']}" * (len(versions) > 1)
    return f"{arm[_BUSINESS]}{version}" + f" ({arm['edition']})" * bool(arm["edition"])


def _grids(name: str, arms: dict[str, dict[str, str]], values: SeedValues) -> Iterator[_Grid]:
    """One for each measure. Businesses differ in scale, so their raw outcomes are never averaged."""
    by_place: dict[str, dict[_Block, dict[str, list[str]]]] = {}
    for arm, own in arms.items():
        if name in own:
            # A strategy's options are part of it, and the same goes for an agent's.
            inner = (f"{name}_",) if name in PLAYERS else ()
            block = frozenset(
                item for item in own.items() if not (item[0] == name or item[0].startswith(inner))
            )
            by_place.setdefault(own[_BUSINESS], {}).setdefault(block, {}).setdefault(own[name], []).append(
                arm
            )
    grids: dict[tuple[Compared, str], _Grid] = {}
    for place, blocks in by_place.items():
        if any(len(block) > 1 for block in blocks.values()):
            cells: Sides = [(cell, cell) for block in blocks.values() for cell in block.values()]
            measure = values.measure_for(cells)
            key = (measure, place * (measure == "outcome"))
            grids.setdefault(key, _Grid(name, measure, {})).blocks.update(blocks)
    yield from grids.values()


def _in_order(level: str) -> tuple[float, str]:
    try:
        return float(level), level
    except ValueError:
        return np.inf, level


def _factor(grid: _Grid, values: SeedValues, first: list[str], units: dict[str, str]) -> Factor:
    """The baseline is what the study compares with, or else no notes, or else the lowest level."""
    names = sorted({level for block in grid.blocks.values() for level in block}, key=_in_order)
    names = list(dict.fromkeys([*(name for name in first if name in names), *names]))
    rows = []
    for level in names:
        against = next(name for name in names if grid.sides(level, name))
        sides = list(grid.sides(level, against).values())
        own = known(np.mean([values.mean(arms, grid.measure) for arms, _ in sides], axis=0))
        row = Level(level, None, (proportion if grid.measure == "perfect" else estimate)(own))
        if against != level:
            gap = difference(values.gaps(sides, grid.measure), grid.measure)
            cost = difference(values.gaps(sides, "cost_usd"), "cost_usd")
            row = replace(row, against=against, difference=gap, cost_usd=cost)
        rows.append(row)
    place, *others = {dict(block)[_BUSINESS] for block in grid.blocks}
    return Factor(
        name=grid.name,
        business=None if others else place,
        measure=grid.measure,
        unit=None if others else units[place],
        arms=sum(len(arms) for block in grid.blocks.values() for arms in block.values()),
        crossed=all(len(block) == len(names) for block in grid.blocks.values()),
        levels=sorted(rows, key=lambda row: -(row.difference.mean or 0)),
        interactions=[],
    )


def _judged(factors: list[Factor], study: Study) -> list[Factor]:
    tests = [(row.difference, factor.measure) for factor in factors for row in factor.levels if row.against]
    verdicts = iter(judge(tests, study.analysis))
    return [
        replace(
            factor,
            levels=[
                replace(row, **next(verdicts)._asdict()) if row.against else row for row in factor.levels
            ],
        )
        for factor in factors
    ]


def _with_interactions(factors: list[Factor], grids: list[_Grid], values: SeedValues) -> list[Factor]:
    """One family of tests, corrected together. Two factors are tested from one side only."""
    tested: dict[tuple[str, str], str] = {}
    tests = [
        (number, test)
        for number, (factor, grid) in enumerate(zip(factors, grids, strict=True))
        for test in _contrasts(factor, grid, values)
        if tested.setdefault((min(factor.name, test.other), max(factor.name, test.other)), factor.name)
        == factor.name
    ]
    adjusted = holm([test.p_holm for _, test in tests])
    clearest: list[dict[str, Interaction]] = [{} for _ in factors]
    for p, (number, test) in sorted(zip(adjusted, tests, strict=True), key=lambda pair: pair[1][1].p_holm):
        if p is not None and p <= ALPHA:
            clearest[number].setdefault(test.other, replace(test, p_holm=p))
    return [replace(f, interactions=list(own.values())) for f, own in zip(factors, clearest, strict=True)]


def _contrasts(factor: Factor, grid: _Grid, values: SeedValues) -> Iterator[Interaction]:
    """Each level's effect at each level of another factor, against that at the rest. p is as yet raw."""
    for row in factor.levels:
        if row.against is None:
            continue
        parts: dict[str, dict[str, list[np.ndarray]]] = {}
        for block, sides in grid.sides(row.level, row.against).items():
            gaps = values.gaps([sides], grid.measure)
            for other, at in sorted(block):
                parts.setdefault(other, {}).setdefault(at, []).append(gaps)
        for other, by_level in parts.items():
            effects = {at: np.mean(gaps, axis=0) for at, gaps in by_level.items()}
            # Of two levels, the second's test would be the first's again.
            for at in list(effects)[: len(effects) - (len(effects) <= 2)]:
                there, rest = effects[at], np.mean([e for name, e in effects.items() if name != at], axis=0)
                paired = ~np.isnan(there - rest)
                if (p := estimate((there - rest)[paired]).p) is not None:
                    means = float(there[paired].mean()), float(rest[paired].mean())
                    yield Interaction(other, at, row.level, row.against, *means, p)
