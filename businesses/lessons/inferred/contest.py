"""What `rate` and `lag` share: options that cost the same, of which one at a time does best."""

import random
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import dropwhile, islice, repeat
from math import prod
from operator import add, itemgetter, mul, not_

from businesses.lessons.inferred.decision import (
    Belief,
    Claim,
    Condition,
    Decision,
    Evidence,
    Traits,
    initials,
)

Account = Sequence[Condition]
"""One way to explain the evidence. It sorts cases into groups that have a best option each."""
Likelihoods = Sequence[int]
"""How likely one wake's results were: by the option that is best, then by group, account after account."""

UNKNOWN = -1
"""In place of an option that is not remembered."""
CERTAIN = 10_000
FIRM = 6_000
"""How likely a claim must be to count as a conclusion."""
MARGIN = 500
"""How much likelier than the routine's an option must be. Short of that, the rota explores for free."""


def _added(first: list[int], second: list[int]) -> list[int]:
    return list(map(add, first, second))


@dataclass(frozen=True, kw_only=True, eq=False)
class Contest(Decision):
    options: Sequence[str]
    best_risk: int = 8
    other_risk: int = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        initials(self.options, f"the decision {self.name!r}")
        self.require(0 < self.best_risk < self.other_risk < 100, "0 < best_risk < other_risk < 100")

    @property
    def labels(self) -> Sequence[str]:
        return self.options

    def next_cause(self, rng: random.Random, traits: Traits, ended: Claim, live: Sequence[Claim]) -> Claim:
        """Another option, and one that is best for the fewest cases, so that none comes to suit them all."""
        taken = [claim.option for claim in live]
        others = [option for option in range(len(self.options)) if option != ended.option]
        return Claim(ended.when, min(rng.sample(others, len(others)), key=taken.count))

    def risk(self, option: int, cause: Claim | None) -> int:
        return self.best_risk if cause and cause.option == option else self.other_risk

    def blind_options(self, traits: Traits) -> Sequence[int]:
        return range(len(self.options))

    def routine(self, rng: random.Random, count: int) -> list[int]:
        first = rng.randrange(len(self.options))
        return [(first + place) % len(self.options) for place in range(count)]

    def fact(self, option: int) -> str:
        return f"{self.options[option]} does best"

    @abstractmethod
    def accounts(self, traits: Traits) -> Sequence[Account]:
        """The rival explanations, each of which covers every result once."""

    @abstractmethod
    def likelihoods(self, traits: Traits, evidence: Evidence) -> list[Likelihoods]:
        """One for each wake of the evidence."""

    def infer(self, traits: Traits, evidence: Evidence) -> Belief:
        """Weigh each account by how well it foretold the results, and each option within its groups."""
        options, rivals = range(len(self.options)), self.accounts(traits)
        wakes = self.likelihoods(traits, list(dropwhile(not_, evidence)))
        unit, weighed = self._weigh(wakes, sum(map(len, rivals)))
        accounts = [dict(zip(groups, islice(weighed, len(groups)), strict=True)) for groups in rivals]
        # A group's weights sum to `unit` if it has no results, so accounts with fewer groups are made up.
        largest = max(map(len, accounts))
        fits = [prod(map(sum, groups.values())) * unit ** (largest - len(groups)) for groups in accounts]
        chances: dict[Condition, list[int]] = {}
        all_fits = sum(fits)
        for groups, fit in zip(accounts, fits, strict=True):
            if share := CERTAIN * fit // all_fits:
                for when, weights in groups.items():
                    before, total = chances.get(when, [0] * len(options)), sum(weights)
                    chances[when] = [before[option] + share * weights[option] // total for option in options]

        def choose(case: str, routine: int) -> int:
            groups = [chances[when] for when in ((), *zip(enumerate(case))) if when in chances]
            odds = reduce(_added, groups)
            return odds.index(most) if (most := max(odds)) > odds[routine] + MARGIN else routine

        firm = [Claim(when, option) for when in chances for option in options if chances[when][option] > FIRM]
        return Belief(firm, choose)

    def _weigh(self, wakes: list[Likelihoods], groups: int) -> tuple[int, Iterator[tuple[int, ...]]]:
        """What the weights of a group with no results sum to. Then, for each group, how strongly its
        results point to each option's being the best at the coming wake."""
        count = len(self.options)
        whole, even = self.life * (count - 1), [1] * (groups * count)
        by_option = itemgetter(*(slice(n * groups, (n + 1) * groups) for n in range(count)))
        # At each wake another option may become the best, so a part of each weight is spread over them all.
        kept, weights = repeat(whole - count), even
        for wake in (*wakes, even):
            spread = reduce(_added, by_option(weights)) * count
            weights = list(map(mul, map(add, map(mul, weights, kept), spread), wake))
        return count * whole ** (len(wakes) + 1), zip(*by_option(weights), strict=True)

    @cached_property
    def factors(self) -> dict[tuple[int, int], list[int]]:
        """For an option and its mishaps: how likely they were, were each option the best."""
        count, factors = len(self.options), {}
        for mishaps in range(self.exposed + 1):
            best, other = (
                risk**mishaps * (100 - risk) ** (self.exposed - mishaps)
                for risk in (self.best_risk, self.other_risk)
            )
            factors[UNKNOWN, mishaps] = [(best + other * (count - 1)) // count] * count
            for option in range(count):
                factors[option, mishaps] = [best if each == option else other for each in range(count)]
        return factors
