"""Chance that depends on what is asked, never on what was asked before."""

import random
from hashlib import blake2b


class Chance:
    """Draws keyed by seed, stream, day and entity, so that every agent meets the same world.

    Never key a draw by an id that the agent's actions allocate, such as an order number.
    """

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def _bits(self, key: tuple[str | int, ...]) -> int:
        return int.from_bytes(blake2b(repr((self.seed, key)).encode(), digest_size=8).digest())

    def uniform(self, *key: str | int) -> float:
        """One number in [0, 1). Several times cheaper than `rng` for a single draw."""
        return (self._bits(key) >> 11) / 2**53

    def rng(self, *key: str | int) -> random.Random:
        """A fresh generator, for a run of draws whose number does not depend on the agent."""
        return random.Random(self._bits(key))
