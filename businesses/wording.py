"""A world's text: its files, and the many ways of saying one thing."""

import random
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from string import Formatter
from typing import Any

_SENTENCE_START = r"(?:^(?:- )?|(?<=: )|(?<=[.!?] ))"
_SLOT = r"(?:(?!: |[.!?] )[^\n])+?"


@cache
def read_text(package: str, name: str) -> str:
    """A file of the package's `text` folder."""
    return (files(package) / "text" / name).read_text(encoding="utf-8").strip()


def read_toml(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads(read_text(package, name))


def read_sections(markdown: str) -> dict[str, str]:
    """The text under each `## ` heading, by heading."""
    parts = re.split(r"^## (.+)\n", markdown, flags=re.MULTILINE)
    return {title: body.strip() for title, body in zip(parts[1::2], parts[2::2], strict=True)}


class Wordings:
    """Templates by meaning. The world says them, and the apprentice understands them, as a model would.

    A template is one or more whole sentences on one line, with `{slots}`. A slot's value holds no ": "
    and no sentence end.
    """

    def __init__(self, templates: Mapping[str, Sequence[str]]) -> None:
        self.templates = templates
        # An apprentice with no notes reads the same mails at every wake.
        self._hear_paragraph = lru_cache(maxsize=512)(self._match)

    @classmethod
    def load(cls, package: str, name: str = "wordings.toml") -> "Wordings":
        return cls(read_toml(package, name))

    def say(self, rng: random.Random, meaning: str, /, **slots: object) -> str:
        return rng.choice(self.templates[meaning]).format(**slots)

    def hear(self, text: str) -> list[tuple[str, dict[str, str]]]:
        """Each meaning that `text` expresses, with its slots, in the order said."""
        heard = (each for paragraph in text.split("\n\n") for each in self._hear_paragraph(paragraph))
        return [(meaning, dict(slots)) for _, meaning, slots in heard]

    def _match(self, text: str) -> list[tuple[int, str, list[tuple[str, str]]]]:
        return sorted(
            (match.start(), meaning, list(match.groupdict().items()))
            for word in self._index.keys() & {"", *text.split()}
            for meaning, literal, template in self._index[word]
            if literal in text
            for match in _pattern(template).finditer(text)
        )

    @cached_property
    def _index(self) -> dict[str, list[tuple[str, str, str]]]:
        """Each template with its longest fixed stretch, under a whole word from that, or else under "".

        The two rule most templates out without a regex.
        """
        index: dict[str, list[tuple[str, str, str]]] = {}
        for meaning, templates in self.templates.items():
            for template in templates:
                literal = max((part[0] for part in Formatter().parse(template)), key=len)
                word = max(re.findall(r"(?<= )\S+(?= )", literal), key=len, default="")
                index.setdefault(word, []).append((meaning, literal, template))
        return index


@cache
def _pattern(template: str) -> re.Pattern[str]:
    pattern, seen = _SENTENCE_START, set()
    for literal, slot, _, _ in Formatter().parse(template):
        pattern += re.escape(literal)
        if slot:
            pattern += f"(?P={slot})" if slot in seen else f"(?P<{slot}>{_SLOT})"
            seen.add(slot)
    return re.compile(pattern + r"(?=\s|$)", re.MULTILINE)
