"""What the three kinds of decision have in common."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

Traits = Sequence[str]
"""For each trait, the initials of its values. A case is one initial for each trait."""
Condition = tuple[tuple[int, str], ...]
"""What a case must have: each is a trait's place, with the initial of a value."""
LINES_CACHED = 1024
"""A wake's results are weighed again at every wake of the window, so what is made of them is kept."""


class Claim(NamedTuple):
    """For cases like this, that option is best. A hidden cause is a true claim."""

    when: Condition
    option: int

    def covers(self, case: str) -> bool:
        for place, value in self.when:  # noqa: SIM110  (`all` takes four times as long.)
            if case[place] != value:
                return False
        return True


class Result(NamedTuple):
    """One case as it was shown afterwards."""

    case: str
    option: int
    mishaps: int


Evidence = Sequence[Sequence[Result]]
"""The results of successive wakes, oldest first. A wake that is not remembered has none."""


class Belief(NamedTuple):
    """The claims that are firm enough to act on, and the option for a case, given the routine's."""

    claims: Sequence[Claim]
    choose: Callable[[str, int], int]


def initials(words: Sequence[str], what: str) -> str:
    """The letters that stand for `words` in a log."""
    letters = "".join(word[:1].lower() for word in words)
    if isinstance(words, str) or len(words) < 2 or len(set(letters)) < len(words) or not letters.isalnum():
        raise ValueError(f"{what} needs two or more words, each with its own first letter, not {words!r}")
    plain(*words)
    return letters


def plain(*words: str) -> None:
    """Refuse words that would break a table or a line of notes."""
    for word in words:
        if not word or word != " ".join(word.split()) or set(word) & set(":|"):
            raise ValueError(f"{word!r} must be words with single spaces between them, and no ':' or '|'")


@dataclass(frozen=True, kw_only=True, eq=False)
class Decision(ABC):
    """A choice to be made for each case of a list. Money is in hundredths, and a risk in per cent."""

    kind: ClassVar[str]

    name: str
    """What is decided, such as "courier". It heads a column and names an account."""
    tool: str
    about: str
    """A sentence for the brief and the tool, which says what the choice is and hints at no cause."""
    mishap: str
    """What a case is when it goes wrong, such as "late"."""
    loss: int
    """What one mishap costs."""
    life: int = 70
    """How many wakes a cause lasts, give or take a third."""

    def __post_init__(self) -> None:
        plain(self.name, self.mishap)
        self.require(self.tool.isidentifier(), "a tool named as a function is")
        self.require(isinstance(self.loss, int) and self.loss > 0, "a loss in whole hundredths, above 0")
        self.require(self.life >= 3, "a life of 3 wakes or more")

    def require(self, holds: bool, what: str) -> None:
        if not holds:
            raise ValueError(f"the decision {self.name!r} needs {what}")

    # The truth.

    @abstractmethod
    def check_fit(self, traits: Traits, count: int) -> None:
        """Raise ValueError unless this can be decided for a list of that shape."""

    @abstractmethod
    def first_causes(self, rng: random.Random, traits: Traits) -> list[Claim]: ...

    @abstractmethod
    def next_cause(self, rng: random.Random, traits: Traits, ended: Claim, live: Sequence[Claim]) -> Claim:
        """What takes the place of a cause. `live` still has the one that is ending."""

    @abstractmethod
    def risk(self, option: int, cause: Claim | None) -> int:
        """The risk of a mishap with that option, for a case that `cause` covers."""

    @abstractmethod
    def blind_options(self, traits: Traits) -> Sequence[int]:
        """The options that are best, and equally so, for someone who knows no cause."""

    def draw_delay(self, rng: random.Random) -> int:
        """How many wakes late a result shows."""
        return 0

    @property
    def exposed(self) -> int:
        """How many things can go wrong in one case."""
        return 1

    def price(self, option: int) -> int:
        return 0

    def value(self, option: int, cause: Claim | None) -> int:
        """What the option is expected to bring, which is never above 0."""
        return -self.price(option) - self.exposed * self.loss * self.risk(option, cause) // 100

    # The play.

    @abstractmethod
    def routine(self, rng: random.Random, count: int) -> list[int]:
        """What is done with each of today's cases if the agent leaves it alone."""

    @abstractmethod
    def infer(self, traits: Traits, evidence: Evidence) -> Belief: ...

    @abstractmethod
    def make_tool(self) -> Callable[..., str]: ...

    @abstractmethod
    def arguments(self, changes: Mapping[str, str]) -> dict[str, Any]:
        """The call of the tool that makes these departures from the routine, given as options by id."""

    # The words.

    @property
    @abstractmethod
    def labels(self) -> Sequence[str]:
        """The options, as the agent reads and types them."""

    @abstractmethod
    def terms(self) -> str:
        """For the brief: the options, the routine and the costs."""

    @abstractmethod
    def fact(self, option: int) -> str:
        """What a claim says of the cases that it covers."""

    @abstractmethod
    def shown(self) -> Mapping[tuple[int, int], tuple[str, str]]:
        """For each option and number of mishaps: its cell on the screen, and its code in a log."""

    @abstractmethod
    def key(self) -> str:
        """How to read those codes."""
