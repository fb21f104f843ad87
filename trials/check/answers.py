"""Whether a world's methods return the right kind of thing. A wrong one fails far from its cause."""

from collections.abc import Iterator
from typing import Any

from businesses import Business, Check


def wrong_on_waking(world: Business[Any]) -> Iterator[str]:
    yield from _unless("job", world.job(), str, "text")
    yield from _unless("today", world.today(), str, "text")


def wrong_at_the_end(world: Business[Any]) -> Iterator[str]:
    yield from _unless("outcome", world.outcome(), int, "whole hundredths")
    checks: Any = world.checks()
    if isinstance(checks, Check | None) or not all(isinstance(check, Check) for check in checks):
        yield f"checks() must return a list of Checks, not {checks!r:.60}"


def _unless(method: str, answer: object, kind: type, words: str) -> Iterator[str]:
    if not isinstance(answer, kind):
        yield f"{method}() must return {words}, not {answer!r:.60}"
