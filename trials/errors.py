"""Errors that the user, not the program, must act on."""

import errno
import shlex
import sqlite3
import sys
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from typing import Any, TypeVar

from ledger.files import Unwritable

T = TypeVar("T")
DISTRIBUTION = "daybook-trials"


class BadInput(Exception):
    """Something that the user gave is wrong. Nothing has been created or spent."""


class MissingKey(BadInput):
    """A model's key is in neither the environment nor `.env`."""


class Unpriced(BadInput):
    """A model's price is unknown, and it would spend outside the caps."""


class Pause(Exception):
    """A trial cannot go on for now, through no fault of its agent. It can be resumed."""


class TrialFailed(Exception):
    """A bug in a business, strategy or agent has stopped a trial. Its traceback is kept with the trial."""


def disk_trouble(error: BaseException) -> str | None:
    """The cause for a pause, if the error says that the run folder cannot be written."""
    of_disk = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
    of_spool = (
        "SQLITE_FULL",
        "SQLITE_IOERR",
        "SQLITE_READONLY",
        "SQLITE_BUSY",
        "SQLITE_CORRUPT",
        "SQLITE_NOTADB",
    )
    if (
        isinstance(error, Unwritable)
        or (isinstance(error, OSError) and error.errno in of_disk)
        or (isinstance(error, sqlite3.Error) and getattr(error, "sqlite_errorname", "").startswith(of_spool))
    ):
        return f"The run folder cannot be written: {error}. Is the disk full?"
    return None


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """A message for a name that does not exist, with the nearest that does."""
    names = sorted(known)
    near = get_close_matches(name[:100].casefold(), names, n=1)
    hint = f"Did you mean {near[0]!r}? " if near else ""
    choices = f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else '.'}" if names else ""
    return f"unknown {what} {name[:100]!r}. {hint}{choices}".strip()


def require_extra(extra: str, module: str, what: str) -> None:
    """Refuse `what` unless the extra that brings `module` is installed.

    The command names the extra's libraries, so it needs neither a checkout nor an index that has Daybook.
    """
    if find_spec(module):
        return
    from importlib.metadata import requires

    needs = (need.partition("; extra == ") for need in requires(DISTRIBUTION) or ())
    libraries = [library for library, _, name in needs if name.strip("'\"") == extra]
    command = shlex.join([sys.executable, "-m", "pip", "install", *libraries])
    raise BadInput(f"{what} needs the {extra} extra. Install it with: {command}")


def for_future(work: Callable[..., T], *args: Any) -> T:
    """Do work that a future waits for. asyncio drops a `StopIteration`, and the wait would never end."""
    try:
        return work(*args)
    except StopIteration as stop:
        raise RuntimeError("StopIteration was raised, as by next() when nothing is left") from stop
