"""A request and a reply, as they are in every wire format."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple


class Invalid(Exception):
    """A request that the real provider would refuse with a 400."""


def require(condition, message):
    if not condition:
        raise Invalid(message)


def digest(*parts):
    return blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=8).hexdigest()


@dataclass
class Exchange:
    """An earlier reply, and what was said back. A call is (id, tool, arguments), a result (id, text)."""

    text: str = ""
    thoughts: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    results: list = field(default_factory=list)


@dataclass
class Ask:
    """`prompts` are the user's texts: the wake's opening, then any prompt that follows no tool's result."""

    model: str
    brief: str = ""
    tools: dict = field(default_factory=dict)
    prompts: list = field(default_factory=list)
    exchanges: list = field(default_factory=list)
    caching: bool = True
    body: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)

    @property
    def limit(self):
        """The reply limit, in whichever field it came."""
        fields = self.body | self.body.get("generationConfig", {})
        names = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")
        return next(fields[name] for name in names if name in fields)

    @property
    def turn(self):
        return len(self.exchanges) + 1

    @property
    def closing(self):
        return any("This wake is over" in text for text in [*self.prompts[1:], *self.results])

    @property
    def results(self):
        return [text for exchange in self.exchanges for _, text in exchange.results]

    @cached_property
    def key(self):
        """The same for the same point of the same wake, in any format."""
        calls = [call[1:] for exchange in self.exchanges for call in exchange.calls]
        return digest(self.brief, self.prompts, calls, self.results)

    def tokens(self, turns=None):
        """Four characters a token. With `turns`, the size of the prompt after that many replies."""
        exchanges = [(each.text, each.calls, each.results) for each in self.exchanges[:turns]]
        prompts = self.prompts if turns is None else self.prompts[:1]
        return len(json.dumps([self.brief, self.tools, prompts, exchanges])) // 4


class Usage(NamedTuple):
    """`prompt` includes the tokens read from and written to the cache, and `output` includes reasoning."""

    prompt: int
    output: int
    cached: int = 0
    written: int = 0
    reasoning: int = 0


class Say(NamedTuple):
    """A reply. A call is (tool, arguments), with the arguments as an object or as raw JSON text.

    `finish` is `length`, `filter`, `error` (OpenAI) or `malformed` (Gemini) for a reply that was stopped.
    `ids` overrides the calls' ids, and `edit` changes the answer's body in place before it is sent.
    """

    calls: tuple | list = ()
    text: str = ""
    finish: str | None = None
    usage: Usage | None = None
    thought: str = ""
    ids: tuple | list = ()
    edit: object = None


class Answer(NamedTuple):
    """Any answer at all, in the words of some real server."""

    status: int
    body: object
    headers: dict | None = None


class Fault(NamedTuple):
    """`kind` is a key of `errors.ERRORS`, or one of `server.BREAKAGES`."""

    kind: str
    retry_after: float | None = None


def signature(thought):
    """Sixteen hex digits, which are also valid base64."""
    return digest("signed", thought)
