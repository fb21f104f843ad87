"""A run folder on the disk: whether it can be used, and its log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from ledger.files import LEDGER, WORKING
from trials.errors import BadInput
from trials.storage.definition import STUDY

LOG = "daybook.log"
LOG_BYTES = 1_000_000


def require_usable(folder: Path) -> None:
    """Refuse a folder in which a run would write over someone's files."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file, not a folder.")
    if not ((folder / WORKING).is_dir() or (folder / LEDGER).exists()):
        for name in (STUDY, "notes", "report.html", LOG):
            if (folder / name).exists():
                raise BadInput(f"{folder} holds a {name} that is not from a run. Choose another --out.")


@contextmanager
def logging_to(folder: Path) -> Iterator[None]:
    log = logging.getLogger("daybook")
    handler = RotatingFileHandler(folder / LOG, maxBytes=LOG_BYTES, backupCount=2, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.handleError = lambda record: None  # type: ignore[method-assign]  # A full disk is reported elsewhere.
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        with suppress(OSError):
            handler.close()
