"""How things are put: plainly or obliquely, and with chatter in the same voice."""

import random

from businesses import Wordings, read_toml
from businesses.fleet.generate import Depot
from businesses.fleet.rules import Rule

SAY = Wordings.load(__package__)
PHRASES: dict[str, list[str]] = read_toml(__package__, "phrases.toml")
WHEN: dict[str, list[str]] = read_toml(__package__, "when.toml")
OBLIQUE = {"easy": 0.0, "standard": 0.2, "hard": 0.7}
"""How often a speaker only hints at a need."""
INDIRECT = {"easy": 0.0, "standard": 0.2, "hard": 0.4}
"""How often a customer goes by address, contact or likeness to another. Each costs a look-up."""


class Voice:
    def __init__(self, rng: random.Random, depot: Depot, difficulty: str) -> None:
        self.rng, self._depot, self._difficulty = rng, depot, difficulty

    def is_oblique(self) -> bool:
        return self.rng.random() < OBLIQUE[self._difficulty]

    def is_indirect(self) -> bool:
        return self.rng.random() < INDIRECT[self._difficulty]

    def name(self, subject: str) -> str:
        customer = self._depot.customers.get(subject)
        if customer and self.is_indirect():
            return self.rng.choice((subject, customer.address, f"{customer.contact}'s place"))
        return subject

    def say(self, meaning: str, subject: str, when: str = "", other: str = "") -> str:
        """With no `when`, a wording that has a place for one gets any, as chatter does."""
        phrase = self.rng.choice(WHEN[when or self.rng.choice(list(WHEN))])
        return SAY.say(self.rng, meaning, who=self.name(subject), when=phrase, other=other)

    def tell(self, subject: str, rule: Rule) -> str:
        hinted = f"{rule.need}_hinted"
        meaning = hinted if hinted in SAY.templates and self.is_oblique() else rule.need
        return self.say(meaning, subject, rule.when)

    def phrase(self, key: str) -> str:
        return self.rng.choice(PHRASES[key])
