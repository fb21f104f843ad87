"""Errors that the user, not the program, must act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class BadInput(Exception):
    """Something that the user gave is wrong. Nothing has been created or spent."""


class Pause(Exception):
    """A trial cannot go on for now, through no fault of its agent. It can be resumed."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """A message for a name that does not exist, with the nearest that does."""
    names = sorted(known)
    near = get_close_matches(name[:100].casefold(), names, n=1)
    hint = f"Did you mean {near[0]!r}? " if near else ""
    choices = f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else '.'}" if names else ""
    return f"unknown {what} {name[:100]!r}. {hint}{choices}".strip()


class TrialFailed(Exception):
    """A bug in a business, strategy or agent has stopped a trial. Its traceback is kept with the trial."""
