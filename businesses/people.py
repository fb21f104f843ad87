"""Colleagues, who answer by rule."""

import re
from typing import NamedTuple

from businesses.record import Record


class Person(NamedTuple):
    """`helps_with` finishes the sentence "I can help with ...". `minutes` is their allowance for a week."""

    name: str
    role: str
    helps_with: str
    minutes: int = 60


class Knowledge(NamedTuple):
    """What a person says when a message names any of `topics`, and the lesson that this reveals."""

    topics: tuple[str, ...]
    answer: str
    lesson: str | None = None


class Secret(Record):
    """A planted detail, and the people who have a need for it."""

    text: str
    may_know: tuple[str, ...]


def mentions(text: str, name: str) -> bool:
    """Whether `text` has `name` as whole words, in any letter case, with or without a plain ending."""
    text, name = text.casefold(), name.casefold()
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?:s|es|d|ed|ing)?(?!\w)", text))
