"""The locks of a run folder, and who is running it. A lock dies with its process."""

import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from ledger.files import WORKING, LedgerError, LedgerHeld

VANISHED = "The runner ended without warning."


class Lock:
    """One of the folder's locks. Its file stays open, so that taking it again and again costs little."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._file = folder, (folder / WORKING / f"{name}.lock").open("ab", buffering=0)

    @contextmanager
    def held(self, patience: float) -> Iterator[None]:
        deadline = time.monotonic() + patience
        while not _taken(self._file.fileno(), fcntl.LOCK_EX):
            if time.monotonic() >= deadline:
                raise LedgerHeld(f"{self._folder} is being written by another Daybook process.")
            time.sleep(0.002)
        try:
            yield
        finally:
            fcntl.flock(self._file, fcntl.LOCK_UN)

    def close(self) -> None:
        self._file.close()


@contextmanager
def locked(folder: Path, name: str, patience: float) -> Iterator[None]:
    """Hold a lock once, waiting up to `patience` seconds for it."""
    with closing(Lock(folder, name)) as lock, lock.held(patience):
        yield


def _taken(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def as_runner(folder: Path) -> Iterator[None]:
    (folder / WORKING).mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            # `runner` takes the lock for an instant, to see whether it is free.
            stack.enter_context(locked(folder, "runner", patience=1))
        except LedgerHeld:
            raise LedgerError(f"{folder} is already being run by {_holder(folder)}.") from None
        _note(folder).write_text(f"process {os.getpid()} on {socket.gethostname()}", "utf-8")
        yield


def runner(folder: Path) -> str | None:
    """Who is running the folder, if anyone is."""
    with suppress(FileNotFoundError), (folder / WORKING / "runner.lock").open("rb") as file:
        if not _taken(file.fileno(), fcntl.LOCK_SH):
            return _holder(folder)
    return None


def leave_word(folder: Path, cause: str) -> None:
    """Say why the runner ends, even if the spool cannot. It fits the note's block, so needs no room."""
    with suppress(OSError), _note(folder).open("r+b") as note:
        note.write(f"{_holder(folder)}\n{cause[:500]}".encode(errors="replace"))
        note.truncate()


def last_word(folder: Path) -> str:
    """Why the latest runner left trials unfinished, for those that it could not pause itself."""
    return _read_note(folder)[2] or VANISHED


def _holder(folder: Path) -> str:
    return _read_note(folder)[0] or "a process that is starting"


def _note(folder: Path) -> Path:
    return folder / WORKING / "runner"


def _read_note(folder: Path) -> tuple[str, str, str]:
    return (_note(folder).read_text("utf-8", "replace") if _note(folder).exists() else "").partition("\n")
