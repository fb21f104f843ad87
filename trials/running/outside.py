"""Agents that Daybook does not start: each `wake` or `call` may come from a new process."""

import sqlite3
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from businesses import Reply
from ledger import locks
from ledger.files import LedgerError
from memory.services import Request
from trials.agents.live import LiveWake, reopened, tool_infos
from trials.errors import BadInput, Pause, TrialFailed
from trials.play.agent import ToolInfo
from trials.play.host import Place, Serve, needs_host
from trials.play.spec import TrialSpec
from trials.play.tools import to_json, valid_text
from trials.play.trial import Trial, describe
from trials.replay import worlds
from trials.replay.past import find_trial
from trials.replay.restore import has_usable_spool, open_store
from trials.storage.store import Kept, Store

OVER = "The trial is over. There are no more wakes."
PATIENCE = 600
"""Seconds to wait for another caller of the same trial."""
_ANSWERS = Kept("answer", tuple[str, Reply])
"""By a call's id, what was sent and what it was told."""


class OutsideTrial:
    """One trial of a run folder whose agent is `outside`. It keeps nothing between calls but which."""

    def __init__(self, folder: Path, trial: str | None = None) -> None:
        self.folder = folder
        with _store_of(folder) as store:
            self._spec = _choose(store, trial)

    @property
    def trial_id(self) -> str:
        return self._spec.trial_id

    @property
    def wakes_done(self) -> int:
        with Store(self.folder) as store:
            return store.progress(self.trial_id).wakes_done

    @property
    def finished(self) -> bool:
        with Store(self.folder) as store:
            return self._is_over(store)

    def prompt(self) -> str:
        """The open wake, with the calls made in it so far."""
        with self._locked() as store:
            if self._is_over(store):
                return OVER
            with self._opened(store) as live:
                return live.wake.prompt

    def tools(self) -> list[ToolInfo]:
        with self._locked() as store, self._opened(store) as live:
            return tool_infos(live.wake)

    def call(self, tool: str, /, **args: Any) -> Reply:
        return self.send(tool, to_json(args))

    def send(self, tool: str, arguments: str, call_id: str | None = None) -> Reply:
        """Make a call. One with the id of an earlier call gets that call's answer, and does nothing."""
        with self._locked() as store:
            key, sent = valid_text(f"{self.trial_id} {call_id}"), valid_text(f"{tool} {arguments}")
            for earlier, answer in _ANSWERS.series(store, key) if call_id else ():
                return (
                    answer if earlier == sent else Reply("Refused: that id was used for another call.", False)
                )
            if self._is_over(store):
                return Reply(f"Refused: {OVER}", False)
            with self._opened(store) as live:
                reply = live.take(tool, arguments)
                commit = live.close(live.wake.ended_by) if live.wake.ended_by else None
            with store.transaction():
                if commit:
                    store.commit(self._spec, commit)
                    reply = self._with_ending(store, tool, reply)
                else:
                    live.record()
                if call_id:
                    _ANSWERS.put(store, key, (sent, reply))
            return reply

    def _with_ending(self, store: Store, tool: str, reply: Reply) -> Reply:
        """The reply to a wake's last call, saying so if the agent could not otherwise tell."""
        text = reply.text
        if not (tool == "end_wake" and reply.ok):
            text += "\nThat was this wake's last call."
        if self._is_over(store):
            text += f" {OVER}"
        return Reply(text, reply.ok)

    def _is_over(self, store: Store) -> bool:
        return store.progress(self.trial_id).wakes_done == self._spec.last_wake

    @contextmanager
    def _opened(self, store: Store) -> Iterator[LiveWake]:
        trial = Trial(self._spec, store.progress(self.trial_id), store.snapshot(self.trial_id))
        with ExitStack() as stack:
            host = None
            if needs_host(trial.strategy):
                host = stack.enter_context(store.host(trial, self._lending(trial, stack)))
            yield LiveWake(store, trial, reopened(trial, host, store.calls(self.trial_id)))

    def _lending(self, trial: Trial, stack: ExitStack) -> Serve:
        """Most calls need no service, and are spared the imports."""
        key, starting = trial.key(), threading.Lock()

        @cache
        def lender() -> Serve:
            from trials.running.lending_alone import LoneLender

            return stack.enter_context(closing(LoneLender(self.folder, self._spec, key))).serve

        def serve(request: Request, place: Place) -> Future[Any]:
            with starting:
                return lender()(request, place)

        return serve

    @contextmanager
    def _locked(self) -> Iterator[Store]:
        failed = f"{self.trial_id} has failed on a fault that is not the agent's. `daybook status` shows it."
        with _store_of(self.folder) as store, locks.locked(self.folder, self.trial_id, PATIENCE):
            if store.progress(self.trial_id).status == "failed":
                raise TrialFailed(failed)
            worlds.take_up_alone(store, store.spec(self.trial_id) or self._spec)
            self._spec = store.spec(self.trial_id) or self._spec
            try:
                yield store
            except (BadInput, Pause, LedgerError, OSError, sqlite3.Error):
                raise
            except Exception as error:
                store.set_status(self._spec, "failed", describe(error))
                raise TrialFailed(failed) from error


def _store_of(folder: Path) -> Store:
    if has_usable_spool(folder):
        return Store(folder)
    with locks.as_runner(folder):
        return open_store(folder)


def _choose(store: Store, wanted: str | None) -> TrialSpec:
    specs = {key: spec for key, spec in store.specs().items() if spec.agent.kind == "outside"}
    if not specs:
        raise BadInput(f"{store.folder} has no trial whose agent is `outside`.")
    if wanted:
        return specs[find_trial(specs, wanted)]
    waiting = [key for key in specs if store.progress(key).status != "finished"]
    waiting = [key for key in waiting if specs[key].kind == "trial"] or waiting
    if len(waiting) > 1:
        raise BadInput(
            f"{len(waiting)} trials are waiting. Choose one with --trial: {', '.join(waiting[:20])}"
        )
    return specs[
        waiting[0] if waiting else max(specs, key=lambda key: store.progress(key).progressed_at or 0)
    ]
