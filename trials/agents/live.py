"""A wake whose every call is committed before it is answered, for agents that cannot be replayed."""

from collections.abc import Sequence

from businesses import Reply
from trials.play.agent import ToolInfo
from trials.play.host import Host
from trials.play.spec import Commit
from trials.play.trial import Trial
from trials.play.wake import Action, Wake
from trials.secrets import without_known_keys
from trials.storage.store import Store


def reopened(trial: Trial, host: Host | None, calls: Sequence[Action]) -> Wake:
    """The trial's open wake, picked up from the calls in its journal, so that it survives any stop."""
    wake = trial.open_wake(host)
    for action in calls:
        wake.repeat(action)
    return wake


def tool_infos(wake: Wake) -> list[ToolInfo]:
    return [ToolInfo(tool.name, tool.description, tool.schema) for tool in wake.tools]


class LiveWake:
    """`take` and `close` do not touch the store, so they can be done on the strategy's thread."""

    def __init__(self, store: Store, trial: Trial, wake: Wake) -> None:
        self._store, self._trial, self.wake = store, trial, wake
        self._recorded = len(wake.actions)
        store.record_steps(trial.spec.trial_id, wake.host)

    def take(self, tool: str, arguments: str) -> Reply:
        """Make a call without committing it. Such an agent can read the environment, and may quote a key."""
        return self.wake.send(tool, without_known_keys(arguments))

    def record(self) -> None:
        """Commit the latest call."""
        self._recorded = len(self.wake.actions)
        spec = self._trial.spec
        with self._store.transaction():
            self._store.record_steps(spec.trial_id, self.wake.host)
            self._store.record_call(spec, self._trial.key(self.wake), self.wake.actions[-1], self._recorded)

    def close(self, reason: str) -> Commit:
        self.wake.close(reason)
        return self._trial.close_wake(self.wake, self._recorded)
