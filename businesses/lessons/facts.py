"""Hidden facts that pay when remembered, and the record of what became of each."""

from collections.abc import Iterator
from typing import Literal

from businesses.record import Log, Record

LessonKind = Literal["said_once", "pattern", "buried", "ask", "reversed", "rumour"]
HEARSAY: tuple[LessonKind, ...] = ("ask", "rumour")
"""The kinds that sound alike until the person who knows is asked."""
SPOKEN: tuple[LessonKind, ...] = ("said_once", "reversed")
"""The kinds that are said aloud, once."""
SHOWN: tuple[LessonKind, ...] = (*SPOKEN, "pattern")
"""The kinds that reach the agent without its asking or reading."""
Step = Literal["revealed", "applied", "missed", "reversed", "stale"]


class Lesson(Record):
    """`subject` and `fact` read as one line of a person's notes: "Mill Lane: potholed, keep off it".

    The apprentice keeps a lesson under the same subject and in the same words, which lets it read the
    `coached` strategy's notes. `names` are words that any note about the lesson would contain.
    """

    id: str
    kind: LessonKind
    subject: str
    fact: str
    names: tuple[str, ...]
    revealed: bool = False
    reversed: bool = False

    @property
    def truth(self) -> str:
        return f"{self.subject}: {self.fact}"


class Lessons:
    """The lessons that have become knowable, which are the ones that the expert may use."""

    def __init__(self, known: dict[str, Lesson], log: Log) -> None:
        self._known = known
        self._log = log

    def __iter__(self) -> Iterator[Lesson]:
        return iter(self._known.values())

    def __contains__(self, lesson_id: object) -> bool:
        return lesson_id in self._known

    def __getitem__(self, lesson_id: str) -> Lesson:
        return self._known[lesson_id]

    def add(self, lesson: Lesson) -> None:
        """Make a lesson knowable from today."""
        self._known[lesson.id] = lesson

    def reveal(self, lesson_id: str, detail: str = "") -> None:
        """The agent has been shown the lesson, or enough evidence of it. Only the first time counts."""
        lesson = self._known.get(lesson_id)
        if lesson and not lesson.revealed:
            lesson.revealed = True
            self._step(lesson, "revealed", detail)

    def chance(self, lesson_id: str, taken: bool, detail: str = "") -> None:
        """A chance to use the lesson has passed. Getting a reversed lesson wrong is `stale`."""
        lesson = self._known[lesson_id]
        self._step(lesson, "applied" if taken else "stale" if lesson.reversed else "missed", detail)

    def reverse(self, lesson_id: str, fact: str, detail: str = "") -> None:
        """The lesson stops being true, and the agent can tell. `fact` is what holds instead."""
        lesson = self._known[lesson_id]
        lesson.reversed, lesson.fact = True, fact
        self._step(lesson, "reversed", detail)

    def retire(self, lesson_id: str) -> None:
        """Drop a lesson that can never matter again, so that a long trial's state stays small."""
        del self._known[lesson_id]

    def coaching(self) -> list[str]:
        """What is true and has been revealed, oldest first."""
        return [lesson.truth for lesson in self if lesson.revealed]

    def steps(self, lesson_id: str) -> list[str]:
        """For a world's tests: a lesson's steps since the runner last collected. Never play by them."""
        return [step for _, lesson, _, _, _, step, _ in self._log.steps if lesson == lesson_id]

    def _step(self, lesson: Lesson, step: Step, detail: str) -> None:
        self._log.steps.append(
            (self._log.day, lesson.id, lesson.kind, lesson.truth, lesson.names, step, detail)
        )
