"""A model's turns, each committed to the store before it is used."""

from decimal import Decimal
from typing import NoReturn

from msgspec.structs import asdict

from trials.errors import Pause
from trials.models.attempt import STOPPED_IN_FLIGHT, Attempt
from trials.models.budget import Budget
from trials.models.conversation import Conversation
from trials.models.paid import PaidRequests
from trials.models.provider import Provider
from trials.models.server import Server
from trials.play import ledger_rows
from trials.play.trial import Trial
from trials.play.wake import Wake
from trials.storage.store import Store


class PaidTurns:
    """The turns of one open wake."""

    def __init__(
        self, store: Store, trial: Trial, wake: Wake, provider: Provider, server: Server, budget: Budget
    ) -> None:
        self._store, self._spec, self._key = store, trial.spec, trial.key(wake)
        self._provider, self._server = provider, server
        self._requests = PaidRequests(provider, server, budget)
        self._committed = store.turns(trial.spec.trial_id, Attempt)
        self._lost = store.progress(trial.spec.trial_id).in_flight

    async def take(self, conversation: Conversation, turn: int, prompt: str | None) -> Attempt:
        if turn <= len(self._committed):
            return self._committed[turn - 1]
        self._turn = (turn, prompt)
        if self._lost:
            # The budget has counted this since the runner started.
            self.commit(Attempt(error=STOPPED_IN_FLIGHT, reserved_usd=self._lost))
            self._lost = Decimal(0)
        return await self._requests.settle(lambda: self._provider.offer(conversation), self)

    def note_call(self) -> None:
        self._server.has_called.add(self._provider)

    def has_worked(self) -> bool:
        return self._provider in self._server.has_called or self._store.has_closed_a_wake(self._spec.agent)

    def give_up(self, cause: str) -> NoReturn:
        self._store.forget_turns(self._spec)
        raise Pause(self._server.broken.setdefault(self._provider, f"{self._provider.name}: {cause}"))

    def spent_by_trial(self) -> Decimal:
        return self._store.progress(self._spec.trial_id).spent

    def hold(self, cost: Decimal) -> None:
        self._store.hold(self._spec, cost)

    def commit(self, attempt: Attempt) -> Attempt:
        """Record an attempt. One that settles its turn is never made again."""
        attempt.turn, attempt.prompt = self._turn
        row = {**self._key, **asdict(attempt), "called_at": ledger_rows.now()}
        self._store.record_attempt(self._spec, attempt, row)
        return attempt
