"""One runner for a folder, and one caller at a time for a trial. A lock dies with its process."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ledger.files import WORKING
from trials.errors import BadInput


@contextmanager
def as_runner(folder: Path) -> Iterator[None]:
    (folder / WORKING).mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / WORKING / "runner.lock")
    try:
        # `status` takes the lock for an instant, to see whether it is free.
        lock.acquire(timeout=1)
    except Timeout:
        raise BadInput(f"{folder} is already being run by {_holder(folder)}.") from None
    try:
        (folder / WORKING / "runner").write_text(f"process {os.getpid()} on {socket.gethostname()}", "utf-8")
        yield
    finally:
        lock.release()


def runner(folder: Path) -> str | None:
    """Who is running the folder, if anyone is."""
    try:
        with FileLock(folder / WORKING / "runner.lock", timeout=0.06):
            return None
    except Timeout:
        return _holder(folder)


def _holder(folder: Path) -> str:
    note = folder / WORKING / "runner"
    return (note.exists() and note.read_text("utf-8").partition("\n")[0]) or "a process that is starting"


def leave_word(folder: Path, cause: str) -> None:
    """Say why the runner ends when the spool cannot. It fits the note's disk block, so it needs no room."""
    with suppress(OSError), (folder / WORKING / "runner").open("a", encoding="utf-8") as note:
        note.write(f"\n{cause[:300]}")


def last_word(folder: Path) -> str:
    note = folder / WORKING / "runner"
    return note.read_text("utf-8").partition("\n")[2] if note.exists() else ""


def on_trial(folder: Path, trial_id: str) -> FileLock:
    return FileLock(folder / WORKING / f"{trial_id}.lock")
