"""What a user's own Python agent is."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable
from typing import Any, NamedTuple, Protocol

from businesses import Reply


class ToolInfo(NamedTuple):
    """`parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: dict[str, Any]


class Desk(Protocol):
    """One wake as an agent meets it. It holds nothing that a model would not be shown."""

    day: int
    brief: str
    notes: str
    situation: str
    tools: list[ToolInfo]

    @property
    def prompt(self) -> str:
        """The brief, the tools, the notes, the situation and any calls made so far, as one text."""

    @property
    def ended(self) -> bool: ...

    def call(self, tool: str, /, **args: Any) -> Reply: ...

    def send(self, tool: str, arguments: str) -> Reply:
        """The same as `call`, with the arguments as JSON text."""


class Agent(ABC):
    """Built anew for every wake, with the options that the study gives it, so it keeps nothing but notes."""

    @abstractmethod
    def wake(self, desk: Desk) -> Awaitable[None] | None:
        """Do one wake's work. It may be `async`. Raise `trials.Pause` for trouble that is not the agent's."""
