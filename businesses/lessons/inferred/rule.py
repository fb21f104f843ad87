"""`rule`: cases with a certain pair of traits often go wrong, unless a precaution hides it."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import accumulate, combinations, pairwise, product
from typing import Annotated, Any

from pydantic import Field

from businesses.books import money
from businesses.lessons.inferred.decision import Belief, Claim, Condition, Decision, Evidence, Traits, plain

LEFT, PROTECTED = 0, 1
ONE = 1 << 32
FIRM = 40
"""How likely, in per cent, a claim must be to act on."""
TESTS_IN_A_LIFE = 8
"""A precaution hides the evidence, so now and then it is left off for a wake."""


@cache
def _pairs(traits: tuple[str, ...]) -> list[Condition]:
    values = [[(place, value) for value in trait] for place, trait in enumerate(traits)]
    return [pair for first, second in combinations(values, 2) for pair in product(first, second)]


@cache
def _marking(values: str, value: str) -> dict[int, str]:
    """For `str.translate`: a trait's initials as binary digits, with 1 for `value`."""
    return {ord(each): "01"[each == value] for each in values}


@cache
def _odds(risk: int, background: int, cases: int, bad: int) -> tuple[int, int]:
    """How likely it is that just those cases go bad: at `risk`, and at the background's."""
    return risk**bad * (100 - risk) ** (cases - bad), background**bad * (100 - background) ** (cases - bad)


@cache
def _added_risk(rule: "Rule", traits: tuple[str, ...]) -> Fraction:
    """What the causes add to the risk of a case of which nothing is known."""
    one_covers = Fraction(len(traits) * (len(traits) - 1) // 2, len(_pairs(traits)))
    return (1 - (1 - one_covers) ** rule.causes) * (rule.cause_risk - rule.usual_risk)


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule(Decision):
    """There are always `causes` risky pairs. When one ends, another begins."""

    kind = "rule"

    protected: str
    """What a case is once the precaution is taken, such as "padded"."""
    cost: int
    """What the precaution costs for one case."""
    causes: int = 2
    usual_risk: int = 2
    cause_risk: int = 90

    def __post_init__(self) -> None:
        super().__post_init__()
        plain(self.protected)
        self.require(len({"fine", self.protected, self.mishap.upper()}) == 3, "a word for each result")
        self.require(isinstance(self.cost, int) and self.cost >= 0, "a cost in whole hundredths")
        self.require(0 < self.usual_risk < self.cause_risk < 100, "0 < usual_risk < cause_risk < 100")

    def check_fit(self, traits: Traits, count: int) -> None:
        self.require(
            0 < self.causes < len(_pairs(tuple(traits))), "a cause, and more pairs of traits than causes"
        )

    def first_causes(self, rng: random.Random, traits: Traits) -> list[Claim]:
        return [Claim(pair, PROTECTED) for pair in rng.sample(_pairs(tuple(traits)), self.causes)]

    def next_cause(self, rng: random.Random, traits: Traits, ended: Claim, live: Sequence[Claim]) -> Claim:
        taken = [claim.when for claim in live]
        return Claim(rng.choice([pair for pair in _pairs(tuple(traits)) if pair not in taken]), PROTECTED)

    def risk(self, option: int, cause: Claim | None) -> int:
        return 0 if option == PROTECTED else self.cause_risk if cause else self.usual_risk

    def price(self, option: int) -> int:
        return self.cost if option == PROTECTED else 0

    def blind_options(self, traits: Traits) -> Sequence[int]:
        risk = self.usual_risk + _added_risk(self, tuple(traits))
        return [PROTECTED if risk * self.loss > 100 * self.cost else LEFT]

    def routine(self, rng: random.Random, count: int) -> list[int]:
        return [LEFT] * count

    def infer(self, traits: Traits, evidence: Evidence) -> Belief:
        """Take the pair that best explains the mishaps, set its cases aside, and look again.

        A set of cases is a whole number with a bit for each. A protected case shows nothing, and has none.
        """
        pairs = _pairs(tuple(traits))
        left = [[result for result in results if result.option == LEFT] for results in evidence]
        ends = [1 << count for count in accumulate(map(len, left), initial=0)]
        wakes = [end - start for start, end in pairwise(ends)]
        shown = [result for results in left for result in results][::-1]
        letters = "".join([result.case for result in shown])
        having = {
            (place, value): int("0" + letters[place :: len(traits)].translate(_marking(values, value)), 2)
            for place, values in enumerate(traits)
            for value in values
        }
        failed = int("0" + "".join(["01"[result.mishaps] for result in shown]), 2)
        # Causes that have not been found yet make the other cases look riskier than they are.
        background = self.usual_risk + _added_risk(self, tuple(traits)) // 3
        prior = ONE * self.causes // len(pairs)
        suspects, claims = [(pair, having[pair[0]] & having[pair[1]]) for pair in pairs], []
        while True:
            suspects = [(pair, cases) for pair, cases in suspects if (cases & failed).bit_count() > 1]
            weighed = {pair: self._weigh(cases, failed, wakes, prior, background) for pair, cases in suspects}
            likely = {pair: cases for pair, cases in suspects if weighed[pair][0] > 2 * ONE}
            if not likely:
                break
            best = max(likely, key=weighed.__getitem__)
            if 100 * weighed[best][1] > FIRM * ONE:
                claims.append(Claim(best, PROTECTED))
            suspects = [(pair, cases & ~likely[best]) for pair, cases in likely.items()]
        worth_it = self.value(PROTECTED, None) > self.value(LEFT, Claim((), PROTECTED))
        firm = claims if worth_it else []
        lately = sum(wakes[-max(2, self.life // TESTS_IN_A_LIFE) :])
        tested = [claim for claim in firm if having[claim.when[0]] & having[claim.when[1]] & lately]
        return Belief(firm, lambda case, routine: int(any(claim.covers(case) for claim in tested)))

    def _weigh(
        self, cases: int, failed: int, wakes: list[int], prior: int, background: int
    ) -> tuple[int, int]:
        """How much better than luck a pair explains its cases, and the chance that it is a cause now."""
        life, live, dead = self.life, prior, ONE - prior
        for wake in wakes:
            if these := cases & wake:
                if_cause, if_luck = _odds(
                    self.cause_risk, background, these.bit_count(), (these & failed).bit_count()
                )
                live = live * if_cause // if_luck
            change = (dead * prior // ONE - live) // life
            live, dead = live + change, dead - change
        return live + dead, ONE * live // (live + dead)

    def make_tool(self) -> Callable[..., str]:
        hint = f"all that are to be {self.protected} today"

        def tool(world: Any, ids: Annotated[list[str], Field(description=hint)]) -> str:
            choices = dict.fromkeys(world.inferred.ids(self.name), self.labels[LEFT])
            return str(world.inferred.choose(self.name, choices | dict.fromkeys(ids, self.protected)))

        return tool

    def arguments(self, changes: Mapping[str, str]) -> dict[str, Any]:
        return {"ids": list(changes)}

    @property
    def labels(self) -> Sequence[str]:
        return "no", self.protected

    def terms(self) -> str:
        return (
            f"Each one {self.mishap} costs {money(self.loss)}. Each one {self.protected} costs "
            f"{money(self.cost)} and is never {self.mishap}, so you do not learn whether it would have been. "
            f"None is {self.protected} unless you say so."
        )

    def fact(self, option: int) -> str:
        return f"often {self.mishap} unless {self.protected}"

    def shown(self) -> Mapping[tuple[int, int], tuple[str, str]]:
        return {
            (LEFT, 0): ("fine", "."),
            (LEFT, 1): (self.mishap.upper(), "!"),
            (PROTECTED, 0): (self.protected, "+"),
        }

    def key(self) -> str:
        return f". fine, ! {self.mishap} or + {self.protected}"
