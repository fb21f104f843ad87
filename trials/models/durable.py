"""A model's turn made safe: within the budget, retried through trouble, and committed before it is used."""

import asyncio
import logging
import time
from decimal import Decimal
from typing import NoReturn

from msgspec.structs import asdict, replace

from trials.errors import Pause
from trials.inputs import seconds
from trials.models.attempt import Attempt, Failure
from trials.models.budget import Budget
from trials.models.conversation import Conversation
from trials.models.failures import CHECK_THE_ADDRESS
from trials.models.provider import Provider
from trials.models.server import ROUNDS_TO_AN_OUTAGE, Server, back_off
from trials.play import ledger_rows
from trials.play.trial import Trial
from trials.play.wake import Wake
from trials.storage.store import Store

STOPPED_IN_FLIGHT = "The runner stopped before the reply came."

log = logging.getLogger("daybook")


class PaidTurns:
    """The turns of one open wake."""

    def __init__(
        self, store: Store, trial: Trial, wake: Wake, provider: Provider, server: Server, budget: Budget
    ) -> None:
        self._store, self._spec, self._key = store, trial.spec, trial.key(wake)
        self._provider, self._server, self._budget = provider, server, budget
        self._committed = store.turns(trial.spec.trial_id, Attempt)
        self._progress = store.progress(trial.spec.trial_id)

    async def take(self, conversation: Conversation, turn: int, prompt: str | None) -> Attempt:
        if turn <= len(self._committed):
            return self._committed[turn - 1]
        if lost := self._progress.in_flight:
            # The budget has counted this since the runner started.
            self._budget.spend(-lost)
            self._commit(Attempt(turn, prompt, error=STOPPED_IN_FLIGHT, reserved_usd=lost))
        return await self._persist(conversation, turn, prompt)

    def note_call(self) -> None:
        self._server.has_called.add(self._provider)

    def has_worked(self) -> bool:
        """No first wake closes without a call, so any closed wake of this agent's is proof."""
        if self._provider in self._server.has_called:
            return True
        progress, agent = self._store.all_progress(), self._spec.agent
        return any(
            spec.agent == agent and progress[key].wakes_done >= spec.first_wake
            for key, spec in self._store.specs().items()
        )

    def give_up(self, cause: str) -> NoReturn:
        self._store.forget_turns(self._spec)
        raise Pause(self._server.broken.setdefault(self._provider, f"{self._provider.name}: {cause}"))

    async def _persist(self, conversation: Conversation, turn: int, prompt: str | None) -> Attempt:
        began, failures = time.monotonic(), list[Failure]()
        while True:
            async with self._server.leave_to_ask(self._provider):
                sent_at = time.monotonic()
                try:
                    return await self._attempt(conversation, turn, prompt)
                except Failure as failure:
                    if failure.verdict == "resend":
                        continue
                    failures.append(failure)
                    wait = max(failure.wait or 0, back_off(self._provider, len(failures)))
                    self._pause_if_hopeless(failures, began, wait)
                    self._server.failed(self._provider, sent_at, failure)
                    log.debug("%s: trying again in %.1f s. %s", self._key["trial_id"], wait, failure.cause)
            await asyncio.sleep(wait)

    def _pause_if_hopeless(self, failures: list[Failure], began: float, wait: float) -> None:
        provider, server, verdict = self._provider, self._server, failures[-1].verdict
        cause = f"{provider.name}: {failures[-1].cause}"
        if verdict == "pause":
            raise Pause(cause)
        if verdict == "pause_all" or (verdict == "unreachable" and not server.reached):
            raise Pause(server.broken.setdefault(provider, cause))
        strange = sum(failure.verdict == "no_reply" for failure in failures)
        if strange >= ROUNDS_TO_AN_OUTAGE and provider not in server.replied_at:
            raise Pause(server.broken.setdefault(provider, f"{cause} {CHECK_THE_ADDRESS}"))
        # One failure is no outage, however long it took: the runner itself may have been suspended.
        limit = provider.options.outage_limit
        tried = server.is_down or len(failures) >= ROUNDS_TO_AN_OUTAGE
        if wait > seconds(limit) or (tried and time.monotonic() + wait - began > seconds(limit)):
            cause = f"No reply could be had within the outage_limit of {limit}. {cause}"
            # If others were answered meanwhile, the trouble is with this one request.
            if server.replied_at.get(provider, began) <= began:
                cause = server.broken.setdefault(provider, cause)
            raise Pause(cause)

    async def _attempt(self, conversation: Conversation, turn: int, prompt: str | None) -> Attempt:
        provider = self._provider
        limit = provider.window.limit(conversation.prompt)
        reserve = provider.most_it_can_cost(conversation.prompt, limit)
        async with self._budget.reserving(reserve, self._progress.spent):
            self._store.hold(self._spec, reserve)
            began = time.monotonic()
            try:
                attempt = await provider.request(conversation, limit)
            except Failure as failure:
                self._server.reached |= failure.verdict != "unreachable"
                unseen = reserve if failure.billed and failure.attempt.cost_usd is None else None
                failed = replace(failure.attempt, error=failure.cause, reserved_usd=unseen or None)
                self._commit(replace(failed, turn=turn, prompt=prompt, seconds=time.monotonic() - began))
                raise
            self._server.replied(provider)
            return self._commit(replace(attempt, turn=turn, prompt=prompt, seconds=time.monotonic() - began))

    def _commit(self, attempt: Attempt) -> Attempt:
        """Record an attempt. One that settles its turn is never made again."""
        self._budget.spend((attempt.cost_usd or 0) + (attempt.reserved_usd or Decimal(0)))
        row = {**self._key, **asdict(attempt), "called_at": ledger_rows.now()}
        self._progress = self._store.record_attempt(self._spec, attempt, row)
        return attempt
