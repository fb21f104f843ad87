"""Judging the use of a told lesson, and the asking and reading that the expert does to pass."""

from collections.abc import Callable, Iterable
from typing import Any

from businesses.contract import Business
from businesses.lessons.facts import HEARSAY
from businesses.lessons.schedule import F
from businesses.players import Seat

NAMES_IN_A_MESSAGE = 80


def judge_chance(world: Business[Any], lesson_id: str, taken: bool, detail: str = "") -> None:
    """Record a chance to use a lesson, and whether the agent had asked first if it had to."""
    world.lessons.chance(lesson_id, taken, detail)
    judge_asking(world, lesson_id)


def judge_asking(world: Business[Any], lesson_id: str) -> None:
    """A lucky guess at true hearsay fails `asked`. Ignoring false hearsay does no harm, and fails nothing."""
    lesson = world.lessons[lesson_id]
    if lesson.kind == "ask":
        world.tallies.judge("asked", lesson.revealed, f"never asked about {lesson.subject}")


def question(names: Iterable[str]) -> str:
    return f"Any news of {', '.join(list(dict.fromkeys(names))[:NAMES_IN_A_MESSAGE])}?"


def find_out(world: Business[Any], seat: Seat, facts: Iterable[F], who_knows: Callable[[F], str]) -> None:
    """Have the expert read and ask what it has not yet been shown. Like anyone, it asks about rumours too."""
    unseen = {lesson.id for lesson in world.lessons if not lesson.revealed}
    if not unseen:
        return
    for mail in world.core.mail:
        if mail.lesson in unseen:
            seat.call("read_mail", ids=[mail.id])
    doubts: dict[str, list[str]] = {}
    for fact in facts:
        if fact.id in unseen and fact.kind in HEARSAY:
            doubts.setdefault(who_knows(fact), []).append(fact.about)
    for who, names in doubts.items():
        seat.call("message", to=who, text=question(names))
