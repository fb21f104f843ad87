"""The life of a told lesson: when it shows, can be known, starts to matter, ends and is dropped."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from typing import Any, Generic, Literal, TypeVar

from businesses.calendar import NEVER
from businesses.contract import Business
from businesses.lessons.facts import SHOWN, Lesson, LessonKind, Lessons
from businesses.record import Record

V = TypeVar("V")
Card = TypeVar("Card")
Turn = Literal["told", "mailed", "hearsay", "sighted", "ended", "retired"]

_ARRIVES: dict[LessonKind, Turn] = {
    "said_once": "told",
    "reversed": "told",
    "buried": "mailed",
    "ask": "hearsay",
    "rumour": "hearsay",
    "pattern": "sighted",
}


class Fact(Record, Generic[V], kw_only=True):
    """The world's side of a told lesson. Times are days, or whatever else the world counts in.

    `kind` says how it arrives, and a fact of any kind may end. A `reversed` one is said once, and is dealt
    so that it ends early.
    """

    id: str
    kind: LessonKind
    topic: str
    about: str
    value: V
    """The particulars, in the world's own terms. A rumour's are those that are wrongly claimed."""
    truth: str
    """How a note puts it while it holds."""
    otherwise: str = ""
    """How a note puts it if it is a rumour, or once it has ended."""
    subject: str = ""
    """The note's heading, which is `about` and `topic` unless it is given."""
    names: tuple[str, ...] = ()
    """Words that any note on it would contain, which is `about` unless they are given."""
    house_rule: bool = False
    """Whether the brief gives it away when `house_rules` is `stated`."""
    signs: tuple[int, ...]
    """When it shows: once, or for a pattern several times. It can be known from the last."""
    bites: int
    """When it starts to matter."""
    ends: int = NEVER
    retires: int = NEVER
    """When it can no longer matter, even to someone whose notes are stale."""

    def __post_init__(self) -> None:
        self.subject = self.subject or f"{self.about} {self.topic}"
        self.names = self.names or (self.about,)

    @property
    def starts(self) -> int:
        return self.signs[0]

    @property
    def known(self) -> int:
        return self.signs[-1]

    def holds(self, now: int) -> bool:
        return self.kind != "rumour" and self.signs[0] <= now < self.ends

    def turn(self, now: int) -> Turn | None:
        """What becomes of it now, which the world must put into words."""
        if now == self.retires:
            return "retired"
        if now in self.signs:
            return _ARRIVES[self.kind]
        return "ended" if now == self.ends and self.kind != "rumour" else None

    def lesson(self) -> Lesson:
        note = self.otherwise if self.kind == "rumour" else self.truth
        return Lesson(self.id, self.kind, self.subject, note, self.names)


F = TypeVar("F", bound=Fact[Any])


def deal(count: int, reversals: int, turning: Sequence[Card], lasting: Iterable[Card]) -> list[Card]:
    """`count` cards: first those to be reversed, then the rest, each going round its own deck."""
    reversals = min(reversals, count)
    return [*islice(cycle(turning), reversals), *islice(cycle(lasting), count - reversals)]


def turns(facts: Iterable[F], now: int) -> list[tuple[Turn, F]]:
    """The facts to which something happens now, in the order given."""
    return [(turn, fact) for fact in facts if (turn := fact.turn(now))]


def advance(
    world: Business[Any], facts: Iterable[Fact[Any]], now: int, shown: Sequence[LessonKind] = SHOWN
) -> None:
    """Bring the world's lessons up to `now`. Call it once for each period in which a fact can turn.

    The `shown` kinds are revealed as they become knowable. The rest wait to be read, asked about or heard.
    """
    for turn, fact in turns(facts, now):
        if turn == "retired":
            if fact.id in world.lessons:
                world.lessons.retire(fact.id)
        elif turn == "ended":
            world.lessons.reverse(fact.id, fact.otherwise)
        elif now == fact.known:
            teach(world, fact, shown)


def teach(world: Business[Any], fact: Fact[Any], shown: Sequence[LessonKind] = SHOWN) -> None:
    """Make a fact knowable. A world calls it only for a pattern whose signs depend on the agent."""
    world.lessons.add(fact.lesson())
    if fact.house_rule and world.settings.house_rules == "stated":
        world.lessons.reveal(fact.id, "in the brief")
    elif fact.kind in shown:
        world.lessons.reveal(fact.id, "seen again" if fact.kind == "pattern" else "said aloud")


class Schedule(Generic[V]):
    """A whole trial's facts, indexed, for a world that can draw them all from its seed."""

    def __init__(self, facts: Iterable[Fact[V]]) -> None:
        self._by_id = {fact.id: fact for fact in facts}
        self._by_time: dict[int, list[Fact[V]]] = defaultdict(list)
        self._by_matter: dict[tuple[str, str], list[Fact[V]]] = defaultdict(list)
        for fact in self:
            self._by_matter[fact.about, fact.topic].append(fact)
            for time in {*fact.signs, fact.ends, fact.retires}:
                self._by_time[time].append(fact)

    def __iter__(self) -> Iterator[Fact[V]]:
        return iter(self._by_id.values())

    def __getitem__(self, fact_id: str) -> Fact[V]:
        return self._by_id[fact_id]

    def due(self, now: int) -> Sequence[Fact[V]]:
        """The only facts that `turns` and `advance` need be given now."""
        return self._by_time.get(now, ())

    def find(self, about: str, topic: str, now: int) -> Fact[V] | None:
        """The fact on a matter, whether it holds, has lately ended or is only a rumour."""
        for fact in self._by_matter.get((about, topic), ()):
            if fact.signs[0] <= now < fact.retires:
                return fact
        return None

    def knowable(self, lessons: Lessons) -> list[Fact[V]]:
        """Its facts that are lessons at present, oldest first."""
        return [self._by_id[lesson.id] for lesson in lessons if lesson.id in self._by_id]
