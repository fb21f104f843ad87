"""`lag`: one choice a wake, whose effect shows some wakes later with nothing to link the two."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from businesses.books import money
from businesses.lessons.inferred.contest import UNKNOWN, Account, Contest, Likelihoods
from businesses.lessons.inferred.decision import Claim, Evidence, Traits


@dataclass(frozen=True, kw_only=True, eq=False)
class Lag(Contest):
    """The seed picks one of `delays`, in wakes. One option does best, and which changes now and then."""

    kind = "lag"

    out_of: int
    """How many things the choice bears on, such as the trucks that take the fuel."""
    delays: Sequence[int] = (2, 3, 4)
    best_risk: int = 12
    other_risk: int = 45

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.out_of > 0, "out_of above 0")
        self.require(min(self.delays, default=0) > 0, "delays of a wake or more")

    def check_fit(self, traits: Traits, count: int) -> None:
        self.require(count == 1, "a list of one case")

    def first_causes(self, rng: random.Random, traits: Traits) -> list[Claim]:
        return [Claim((), rng.randrange(len(self.options)))]

    def draw_delay(self, rng: random.Random) -> int:
        return rng.choice(self.delays)

    @property
    def exposed(self) -> int:
        return self.out_of

    def accounts(self, traits: Traits) -> Sequence[Account]:
        return [[()]] * len(self.delays)

    def likelihoods(self, traits: Traits, evidence: Evidence) -> list[Likelihoods]:
        chosen = {wake: results[0].option for wake, results in enumerate(evidence) if results}
        options, likelihoods = range(len(self.options)), list[Likelihoods]()
        for wake, results in enumerate(evidence):
            by_delay = [[1] * len(options)] * len(self.delays)
            if results:
                mishaps = results[0].mishaps
                by_delay = [self.factors[chosen.get(wake - delay, UNKNOWN), mishaps] for delay in self.delays]
            likelihoods.append([factors[option] for option in options for factors in by_delay])
        return likelihoods

    def make_tool(self) -> Callable[..., str]:
        hint = f"one of {', '.join(self.options)}"

        def tool(world: Any, choice: Annotated[str, Field(description=hint)]) -> str:
            return str(world.inferred.choose(self.name, dict.fromkeys(world.inferred.ids(self.name), choice)))

        return tool

    def arguments(self, changes: Mapping[str, str]) -> dict[str, Any]:
        [choice] = changes.values()
        return {"choice": choice}

    def terms(self) -> str:
        return (
            f"The choices ({', '.join(self.options)}) cost the same, and the one shown is used unless you "
            "name another. "
            f"Each of the {self.out_of} {self.mishap} costs {money(self.loss)}."
        )

    def shown(self) -> Mapping[tuple[int, int], tuple[str, str]]:
        return {
            (option, count): (f"{name}; {count} of {self.out_of} {self.mishap}", f"{name[0].upper()}{count}")
            for option, name in enumerate(self.options)
            for count in range(self.out_of + 1)
        }

    def key(self) -> str:
        return f"the {self.name}'s initial, then the number of {self.mishap}"
