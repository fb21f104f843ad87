"""A wake whose every call is committed before it is answered, for agents that cannot be replayed."""

from businesses import Reply
from trials.play.spec import Commit
from trials.play.trial import Trial
from trials.secrets import without_known_keys
from trials.storage.store import Store


class LiveWake:
    """Picks up from the calls already in the journal, so it survives any stop."""

    def __init__(self, store: Store, trial: Trial) -> None:
        self._store, self._trial = store, trial
        self.wake = trial.open_wake()
        for action in store.calls(trial.spec.trial_id):
            self.wake.repeat(action)
        self._recorded = len(self.wake.actions)

    def send(self, tool: str, arguments: str) -> Reply:
        reply = self.take(tool, arguments)
        self.record()
        return reply

    def take(self, tool: str, arguments: str) -> Reply:
        """Make a call without committing it. Such an agent can read the environment, and may quote a key."""
        return self.wake.send(tool, without_known_keys(arguments))

    def record(self) -> None:
        """Commit the latest call."""
        self._recorded = len(self.wake.actions)
        self._store.record_call(
            self._trial.spec, self._trial.key(self.wake), self.wake.actions[-1], self._recorded
        )

    def close(self, reason: str) -> Commit:
        self.wake.close(reason)
        return self._trial.close_wake(self.wake, self._recorded)
