"""A wake whose every call is committed before it is answered, for agents that cannot be replayed."""

import time

from businesses import Reply
from trials.play import ledger_rows
from trials.play.trial import Commit, Trial
from trials.play.wake import Action
from trials.storage.store import Store


class LiveWake:
    """Picks up from the calls already in the journal, so it survives any stop."""

    def __init__(self, store: Store, trial: Trial) -> None:
        self._store, self._trial = store, trial
        self.wake = trial.open_wake()
        for action in store.read("journal", trial.spec.trial_id, Action):
            self.wake.repeat(action)
        self._recorded = len(self.wake.actions)

    def send(self, tool: str, arguments: str) -> Reply:
        reply = self.wake.send(tool, arguments)
        self.record()
        return reply

    def record(self) -> None:
        """Commit the latest call."""
        store, trial, wake = self._store, self._trial, self.wake
        trial.progress.status, trial.progress.progressed_at = "running", time.time()
        with store.spool.transaction():
            store.keep("journal", trial.spec.trial_id, wake.actions[-1], len(wake.actions))
            new = ledger_rows.action_rows(trial.key(wake), wake.actions, self._recorded)
            store.announce(trial.spec, trial.progress, {"actions": new})
        self._recorded = len(wake.actions)

    def close(self, reason: str) -> Commit:
        self.wake.close(reason)
        return self._trial.close_wake(self.wake, self._recorded)
