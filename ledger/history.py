"""How a folder knows that its ledger and its spool are one history, and that none of it is missing."""

import os
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from ledger.files import LedgerError

REACHED = ".reached"
"""Outside the working folder, so that it can tell of that folder's loss."""
_ORIGIN = 8


class Broken(LedgerError):
    """The ledger is missing or damaged, or it and the spool are not one history."""


class WorkLost(Broken):
    """The ledger is sound, but the run had gone further than it and the spool now show."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} Put the right file back or, to go on from this ledger and pay again for whatever it "
            "lacks, resume with --accept-loss."
        )


class Mark(NamedTuple):
    """A point in a history. The seal is a hash of the first batch, then one of all the batches so far."""

    batch: int = 0
    seal: str = ""

    def after(self, batch: int, rows: bytes) -> "Mark":
        chained = blake2b(rows, key=self.seal.encode(), digest_size=8).hexdigest()
        return Mark(batch, (self.seal or chained)[:_ORIGIN] + chained)

    def is_of_another_run_than(self, other: "Mark") -> bool:
        return bool(self.seal and other.seal) and self.seal[:_ORIGIN] != other.seal[:_ORIGIN]


def reached(folder: Path) -> int:
    """The last batch that was paid for or folded, as far as the folder remembers."""
    try:
        return int((folder / REACHED).read_bytes())
    except (FileNotFoundError, ValueError):
        return 0


def note_reached(folder: Path, batch: int) -> None:
    """Call this after the commit. It is not synced, so it can fall short of the truth but never pass it."""
    with suppress(OSError):
        descriptor = os.open(f"{folder}/{REACHED}", os.O_WRONLY | os.O_CREAT, 0o666)
        try:
            os.write(descriptor, b"%20d\n" % batch)
        finally:
            os.close(descriptor)
