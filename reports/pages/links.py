"""The addresses of the viewer's pages. They are relative, so they keep the key in the viewer's own."""

from collections.abc import Mapping
from urllib.parse import urlencode


def url(path: str, query: Mapping[str, object] | None = None, /, **more: object) -> str:
    given = {name: value for name, value in {**(query or {}), **more}.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def trial_url(trial_id: str, day: int | None = None, wake: int | None = None) -> str:
    """A trial, a day of it, or the day of a wake, scrolled to that wake."""
    if wake:
        return f"{url('trial', id=trial_id, wake=wake)}#wake-{wake}"
    return url("trial", id=trial_id, day=day)


def lesson_url(trial_id: str, lesson: str, wake: int | None = None) -> str:
    return url("lesson", id=trial_id, lesson=lesson) + (f"#wake-{wake}" if wake else "")


def days_url(arm: str, first: int, last: int) -> str:
    return url("days", arm=arm, first=first, last=last)
