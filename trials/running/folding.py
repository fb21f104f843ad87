"""Keeps the ledger up to date during a run, and notices if it and the spool cease to be one history."""

import asyncio
import logging
import sqlite3
import time

from ledger.files import LEDGER, LedgerError
from ledger.history import Broken
from trials.storage.store import Store

FOLD_EVERY = 15
FOLD_BATCHES = 1500

log = logging.getLogger("daybook")


async def fold_until_broken(store: Store) -> str:
    """Gives why the run must stop."""
    try:
        while True:
            mark, due = store.spool.last_id(), time.monotonic() + FOLD_EVERY
            await _fold(store, patience=0)
            inode, size = _ledger_file(store)
            while True:
                await asyncio.sleep(min(FOLD_EVERY, 0.5))
                now = _ledger_file(store)
                # A fast run is folded sooner, so that little is left to wait for at its end.
                busy = store.spool.last_id() >= mark + FOLD_BATCHES
                if busy or time.monotonic() >= due or now[0] != inode or now[1] < size:
                    break
    except (Broken, sqlite3.DatabaseError) as error:
        return str(error)


def _ledger_file(store: Store) -> tuple[int, int]:
    store.require_files()
    if not (store.folder / LEDGER).exists():
        return 0, 0
    found = (store.folder / LEDGER).stat()
    return found.st_ino, found.st_size


async def _fold(store: Store, patience: float) -> str | None:
    """Gives why the fold was put off, if it was."""
    from ledger.fold import fold

    store.require_files()
    try:
        if not await asyncio.to_thread(fold, store.folder, patience, by_runner=True):
            raise Broken(f"{store.folder / LEDGER} was replaced during the run.")
    except Broken:
        raise
    except (LedgerError, OSError, sqlite3.OperationalError) as error:
        log.debug("The fold is put off: %s", error)
        return f"{error} Nothing is lost: the next command that can will bring the ledger up to date."
    return None


async def fold_at_last(store: Store, cause: str, patience: float) -> str | None:
    """Leave the ledger as it will stand with no runner. Gives what went wrong, if anything did."""
    from ledger.fold import rescue, settle

    try:
        if not store.spool.is_in_place:
            rescue(store.spool, store.folder)
        elif put_off := await _fold(store, patience):
            return put_off
        settle(store.folder / LEDGER, cause, patience)
    except (LedgerError, OSError, sqlite3.Error) as error:
        return str(error)
    return None
