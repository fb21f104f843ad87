"""Has the workers grade each closed wake, during a run or after it."""

import asyncio
import logging
import os
from pathlib import Path

from ledger.files import spool_path
from trials.errors import Pause, disk_trouble
from trials.play.spec import TrialSpec
from trials.replay import regret
from trials.running.workers import Workers
from trials.storage import locks
from trials.storage.store import Store

log = logging.getLogger("daybook")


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

    def start_waiting(self) -> None:
        waiting = self._store.spool.counts("moves")
        for spec in self._store.specs().values():
            if spec.trial_id in waiting:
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
        if self._pause and self._store.spool.counts("moves"):
            raise self._pause
        return list(self._faults.values())

    def cancel(self) -> None:
        for task in self._tasks.values():
            task.cancel()


def catch_up(folder: Path) -> list[str]:
    """Grade whatever has not been, unless a runner is at work. Gives what could not be graded, and why."""
    if not (spool_path(folder).exists() and os.access(spool_path(folder), os.W_OK)) or locks.runner(folder):
        return []

    async def grade_all(store: Store) -> list[str]:
        with Workers.local() as workers:
            grader = Grader(store, workers)
            grader.start_waiting()
            return await grader.finish()

    with Store(folder) as store:
        return asyncio.run(grade_all(store)) if store.spool.counts("moves") else []
