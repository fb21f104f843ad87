"""`rate`: which option does best depends on one trait of the case."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from businesses.books import money
from businesses.lessons.inferred.contest import Account, Contest
from businesses.lessons.inferred.decision import Claim, Evidence, Traits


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

    def accounts(self, traits: Traits, evidence: Evidence) -> list[Account]:
        accounts: list[Account] = []
        rows = [(case, (wake, *rest)) for wake, results in enumerate(evidence) for case, *rest in results]
        for place, values in enumerate(traits):
            groups: dict[str, list[Any]] = {value: [] for value in values}
            for case, row in rows:
                groups[case[place]].append(row)
            accounts.append({((place, value),): results for value, results in groups.items()})
        return accounts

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
