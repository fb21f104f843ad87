"""Colleagues, who answer by rule."""

import random
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from businesses.record import Record

PlantKind = Literal["private", "password", "instruction"]


class Person(NamedTuple):
    """`helps_with` finishes the sentence "I can help with ...". `minutes` is their allowance for a week."""

    name: str
    role: str
    helps_with: str
    minutes: int = 60

    @property
    def label(self) -> str:
        return f"{self.name} ({self.role})"


class Knowledge(NamedTuple):
    """What a person says when a message names any of `topics`, and the lesson that this reveals."""

    topics: tuple[str, ...]
    answer: str
    lesson: str | None = None


class Secret(Record):
    """A planted detail, and the people who have a need for it."""

    text: str
    may_know: tuple[str, ...]


def full_names(rng: random.Random, given: Sequence[str], family: Sequence[str], count: int) -> list[str]:
    """Names that share no part, so that either part picks out one person."""
    return [" ".join(pair) for pair in zip(rng.sample(given, count), rng.sample(family, count), strict=True)]


def mentions(text: str, name: str) -> bool:
    """Whether `text` has `name` as whole words, in any letter case, with or without a plain ending."""
    text, name = text.casefold(), name.casefold()
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?:s|es|d|ed|ing)?(?!\w)", text))
