"""Has the workers grade each closed wake, during a run or after it."""

import asyncio
import logging
import os
from collections import defaultdict
from collections.abc import Container
from pathlib import Path

from ledger import locks
from ledger.files import WORKING, LedgerError, has_spool, spool_path
from trials.errors import BadInput, Pause, disk_trouble
from trials.play import catalog
from trials.play.spec import TrialSpec
from trials.replay import regret, worlds
from trials.replay.restore import has_usable_spool
from trials.running.workers import Workers
from trials.storage.store import Kept, Store

log = logging.getLogger("daybook")
_HOME = Kept("home", tuple[str, int])
"""By business, the working folder in which the user last had it run. A copy of the folder is not that."""


class Grader:
    """Works out regret as wakes close, off the path of the trials."""

    def __init__(self, store: Store, workers: Workers) -> None:
        self._store, self._workers = store, workers
        self._room = asyncio.Semaphore(2 * workers.count)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._faults: dict[str, str] = {}
        self._pause: Pause | None = None

    def start(self, spec: TrialSpec) -> None:
        if spec.trial_id not in self._tasks and spec.trial_id not in self._faults:
            self._tasks[spec.trial_id] = asyncio.create_task(self._grade(spec))

    def start_waiting(self, businesses: Container[str]) -> None:
        waiting = self._store.count_ungraded()
        for spec in self._store.specs().values() if waiting else ():
            if spec.trial_id in waiting and spec.business_name in businesses:
                self.start(spec)

    async def _grade(self, spec: TrialSpec) -> None:
        try:
            async with self._room:
                while task := regret.next_task(self._store, spec):
                    regret.record(self._store, spec, task[2], await self._workers.run(regret.grade, *task))
        except Exception as error:
            if cause := str(error) if isinstance(error, Pause) else disk_trouble(error):
                self._pause = Pause(cause)
                return
            self._faults[spec.trial_id] = f"{spec.trial_id}: regret could not be worked out: {error!r}"
            log.debug("%s", self._faults[spec.trial_id])
        finally:
            del self._tasks[spec.trial_id]

    async def finish(self) -> list[str]:
        while self._tasks:
            await asyncio.gather(*self._tasks.values())
        if self._pause and self._store.count_ungraded():
            raise self._pause
        return list(self._faults.values())

    def cancel(self) -> None:
        for task in self._tasks.values():
            task.cancel()


def note_home(store: Store, business: str) -> None:
    _HOME.put(store, business, _whereabouts(store.folder))


def _whereabouts(folder: Path) -> tuple[str, int]:
    return str(folder.resolve()), (folder / WORKING).stat().st_ino


def catch_up(folder: Path) -> list[str]:
    """Grade whatever has not been, unless a runner is at work. Gives what could not be graded, and why.

    This is for `report`, so a user's code is run only where it was run before, and only if it is unchanged.
    """
    from ledger.fold import fold

    if not (has_spool(folder) and os.access(spool_path(folder), os.W_OK)) or locks.runner(folder):
        return []

    async def grade_all(store: Store, businesses: set[str]) -> list[str]:
        with Workers.local() as workers:
            grader = Grader(store, workers)
            grader.start_waiting(businesses)
            return await grader.finish()

    try:
        if not (has_usable_spool(folder) or fold(folder)):
            return []
        with Store(folder) as store:
            waiting, ungraded = defaultdict(list), store.count_ungraded()
            specs = store.specs() if ungraded else {}
            names = {specs[key].business_name for key in ungraded}
            for spec in specs.values():
                if spec.business_name in names:
                    waiting[spec.business_name].append(spec)
            obstacles = {name: why for name, own in waiting.items() if (why := _obstacle(store, own))}
            ready = waiting.keys() - obstacles.keys()
            faults = asyncio.run(grade_all(store, ready)) if ready else []
    except LedgerError:
        return []  # The report will say what is wrong with the folder.
    return [*(f"Regret for {name} was not filled in: {why}" for name, why in obstacles.items()), *faults]


def _obstacle(store: Store, specs: list[TrialSpec]) -> str | None:
    """Why one business's trials cannot be graded. Checking a scripted trial runs its strategy too."""
    first = specs[0]
    own_business = any(catalog.split_file(spec.business) for spec in specs)
    own_strategy = any(
        catalog.split_file(spec.memory.name) for spec in specs if spec.agent.kind == "scripted"
    )
    at_home = _HOME.get(store, first.business_name) == _whereabouts(store.folder)
    try:
        moved = (own_business or own_strategy) and not at_home
        if moved or (own_business and not worlds.is_checked(store, first)):
            return "a report runs no code that has moved or changed. `daybook resume` fills it in."
        worlds.take_up_alone(store, first)
    except (BadInput, LedgerError) as error:
        return str(error)
    return None
