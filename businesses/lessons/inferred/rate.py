"""`rate`: which option does best depends on one trait of the case."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import mul
from typing import Annotated, Any

from pydantic import Field

from businesses.books import money
from businesses.lessons.inferred.contest import Account, Contest, Likelihoods
from businesses.lessons.inferred.decision import LINES_CACHED, Claim, Evidence, Result, Traits


@dataclass(frozen=True, kw_only=True, eq=False)
class Rate(Contest):
    """The seed picks the trait. Each of its values has a best option, which changes now and then."""

    kind = "rate"

    def check_fit(self, traits: Traits, count: int) -> None:
        self.require(bool(traits), "cases with a trait")
        self.require(
            all(option[0].lower() != option[0].upper() for option in self.options),
            "options that start with a letter",
        )

    def first_causes(self, rng: random.Random, traits: Traits) -> list[Claim]:
        place = rng.randrange(len(traits))
        live = [Claim(((place, value),), rng.randrange(len(self.options))) for value in traits[place]]
        # A past of changes spreads the options as they will be spread later, so the start is no harder.
        for changing in rng.choices(range(len(live)), k=5 * len(live)):
            live[changing] = self.next_cause(rng, traits, live[changing], live)
        return live

    def accounts(self, traits: Traits) -> Sequence[Account]:
        return [[((place, value),) for value in values] for place, values in enumerate(traits)]

    def likelihoods(self, traits: Traits, evidence: Evidence) -> list[Likelihoods]:
        return [_likelihoods(self, tuple(traits), tuple(results)) for results in evidence]

    def make_tool(self) -> Callable[..., str]:
        hint = f"for each id to change, one of {', '.join(self.options)}"

        def tool(world: Any, choices: Annotated[dict[str, str], Field(description=hint)]) -> str:
            return str(world.inferred.choose(self.name, choices))

        return tool

    def arguments(self, changes: Mapping[str, str]) -> dict[str, Any]:
        return {"choices": changes}

    def terms(self) -> str:
        return (
            f"The choices ({', '.join(self.options)}) cost the same, and take turns unless you choose. "
            f"Each one {self.mishap} costs {money(self.loss)}."
        )

    def shown(self) -> Mapping[tuple[int, int], tuple[str, str]]:
        cells = {}
        for option, name in enumerate(self.options):
            cells[option, 0] = (f"{name}, fine", name[0].lower())
            cells[option, 1] = (f"{name}, {self.mishap.upper()}", name[0].upper())
        return cells

    def key(self) -> str:
        return f"the {self.name}'s initial (a capital if {self.mishap})"


@lru_cache(maxsize=LINES_CACHED)
def _likelihoods(rate: Rate, traits: tuple[str, ...], results: tuple[Result, ...]) -> Likelihoods:
    even = [1] * len(rate.options)
    groups = {(place, value): even for place, values in enumerate(traits) for value in values}
    for case, option, mishaps in results:
        factors = rate.factors[option, mishaps]
        for trait in enumerate(case):
            groups[trait] = list(map(mul, groups[trait], factors))
    return [factors[option] for option in range(len(even)) for factors in groups.values()]
