"""A strategy's services for an outside agent's call, where no runner is at work to lend them."""

import asyncio
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any

from memory.services import Request
from trials.models.budget import Budget
from trials.play import ledger_rows
from trials.play.host import Place
from trials.play.spec import TrialSpec
from trials.play.threads import Lane
from trials.running import loading
from trials.running.lending import Lender
from trials.running.providers import Providers
from trials.storage.store import Store


class LoneLender:
    """A lender with a thread, an event loop and a connection to the store of its own."""

    def __init__(self, folder: Path, spec: TrialSpec, key: ledger_rows.Row) -> None:
        ready: Future[Any] = Future()
        self._stop: Future[None] = Future()
        lane = Lane()
        self._ended: Future[Any] = lane.submit(lambda: asyncio.run(self._lend(folder, spec, key, ready)))
        lane.close()
        wait([ready, self._ended], return_when=FIRST_COMPLETED)
        if not ready.done():
            self._ended.result()
        self._lender: Lender = ready.result()

    async def _lend(self, folder: Path, spec: TrialSpec, key: ledger_rows.Row, ready: Future[Lender]) -> None:
        study = loading.for_experiment(folder, {}).study
        with Store(folder) as store:
            budget = Budget(study.cap, study.max_trial_cost, {}, store.specs(), store.all_progress())
            async with Providers(study, []) as providers:
                ready.set_result(Lender(store, spec, key, providers, budget))
                await asyncio.wrap_future(self._stop)

    def serve(self, request: Request, place: Place) -> Future[Any]:
        return self._lender.serve(request, place)

    def close(self) -> None:
        self._lender.close()
        self._stop.set_result(None)
        self._ended.result()
