"""A model's turn made safe: within the budget, retried through trouble, and committed before it is used."""

import asyncio
import logging
import math
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from decimal import Decimal
from typing import Any

from trials.errors import Pause
from trials.inputs import seconds
from trials.models.budget import Budget
from trials.models.conversation import Conversation
from trials.models.provider import Failure, Provider
from trials.play import ledger_rows
from trials.play.trial import Trial
from trials.play.wake import Wake
from trials.storage.store import Store

LONGEST_WAIT = 300
"""In multiples of `retry_delay`: five minutes by default."""
ROUNDS_TO_AN_OUTAGE = 3
MOST_CHARACTERS_A_TOKEN = 8
STOPPED_IN_FLIGHT = "The runner stopped before the reply came."

log = logging.getLogger("daybook")


def _back_off(provider: Provider, failures: int) -> float:
    steps: int = min(2 ** min(failures - 1, 30), LONGEST_WAIT)
    return seconds(provider.options.retry_delay) * steps * random.uniform(0.5, 1)


class Server:
    """What all the trials on one server know of it, so that they slow down together."""

    def __init__(self) -> None:
        self.reached = False
        self.broken: dict[Provider, str] = {}
        self.replied_at: dict[Provider, float] = {}
        self._rounds_failed = 0
        self._failed_at = self._not_before = -math.inf
        self._scout = asyncio.Lock()

    @property
    def is_down(self) -> bool:
        return self._rounds_failed >= ROUNDS_TO_AN_OUTAGE

    @asynccontextmanager
    async def leave_to_ask(self, provider: Provider) -> AsyncIterator[None]:
        """Waits out any back-off. In an outage, one request at a time finds out whether it is over."""
        await self._ready(provider)
        if self.is_down:
            async with self._scout:
                await self._ready(provider)
                if self.is_down:
                    yield
                    return
        yield

    async def _ready(self, provider: Provider) -> None:
        while provider not in self.broken and (wait := self._not_before - time.monotonic()) > 0:
            await asyncio.sleep(wait * random.uniform(1, 1.25))
        if provider in self.broken:
            raise Pause(self.broken[provider])

    def replied(self, provider: Provider) -> None:
        self.reached, self._rounds_failed, self.replied_at[provider] = True, 0, time.monotonic()

    def failed(self, provider: Provider, sent_at: float, failure: Failure) -> None:
        """Requests that were in flight together fail as one round."""
        now = time.monotonic()
        if sent_at > self._failed_at:
            self._rounds_failed, self._failed_at = self._rounds_failed + 1, now
            if self._rounds_failed == ROUNDS_TO_AN_OUTAGE:
                limit = provider.options.outage_limit
                log.warning("%s keeps failing, and will be tried for %s: %s", provider.name, limit, failure)
        wait = max(failure.wait or 0, _back_off(provider, max(self._rounds_failed, 1)))
        self._not_before = max(self._not_before, now + wait)


class PaidTurns:
    """The turns of one open wake."""

    def __init__(
        self, store: Store, trial: Trial, wake: Wake, provider: Provider, server: Server, budget: Budget
    ) -> None:
        self._store, self._trial, self._key = store, trial, trial.key(wake)
        self._provider, self._server, self._budget = provider, server, budget
        self._committed: list[dict[str, Any]] = store.read("journal", trial.spec.trial_id, dict)
        self._last = (0, 0, 0)

    async def __call__(self, conversation: Conversation, turn: int, prompt: str | None) -> dict[str, Any]:
        key = {**self._key, "turn": turn, "prompt": prompt}
        if turn <= len(self._committed):
            row = self._committed[turn - 1]
        else:
            if lost := self._trial.progress.in_flight:
                # The budget has counted this since the runner started.
                self._budget.spend(-lost)
                self._commit({**key, "error": STOPPED_IN_FLIGHT, "reserved_usd": lost})
            row = await self._persist(conversation, key)
        self._last = (row.get("input_tokens") or 0, row.get("output_tokens") or 0, conversation.characters)
        return row

    async def _persist(self, conversation: Conversation, key: ledger_rows.Row) -> ledger_rows.Row:
        began, failures = time.monotonic(), 0
        while True:
            async with self._server.leave_to_ask(self._provider):
                sent_at = time.monotonic()
                try:
                    return await self._attempt(conversation, key)
                except Failure as failure:
                    failures += 1
                    wait = max(failure.wait or 0, _back_off(self._provider, failures))
                    self._pause_if_hopeless(failure, failures, began, wait)
                    self._server.failed(self._provider, sent_at, failure)
                    log.debug("%s: trying again in %.1f s. %s", key["trial_id"], wait, failure.cause)
            await asyncio.sleep(wait)

    def _pause_if_hopeless(self, failure: Failure, failures: int, began: float, wait: float) -> None:
        provider, server = self._provider, self._server
        cause = f"{provider.name}: {failure.cause}"
        if failure.verdict == "pause":
            raise Pause(cause)
        if failure.verdict == "pause_all" or (failure.verdict == "unreachable" and not server.reached):
            raise Pause(server.broken.setdefault(provider, cause))
        # One failure is no outage, however long it took: the runner itself may have been suspended.
        limit, tried = (
            seconds(provider.options.outage_limit),
            server.is_down or failures >= ROUNDS_TO_AN_OUTAGE,
        )
        if wait > limit or (tried and time.monotonic() + wait - began > limit):
            cause = (
                f"No reply could be had within the outage_limit of {provider.options.outage_limit}. {cause}"
            )
            # If others were answered meanwhile, the trouble is with this one request.
            if server.replied_at.get(provider, -math.inf) < began:
                cause = server.broken.setdefault(provider, cause)
            raise Pause(cause)

    async def _attempt(self, conversation: Conversation, key: ledger_rows.Row) -> ledger_rows.Row:
        trial, provider = self._trial, self._provider
        reserve = self._most_it_can_cost(conversation)
        async with self._budget.reserving(trial, reserve):
            if reserve:
                trial.progress.in_flight = reserve
                self._store.keep("progress", trial.spec.trial_id, trial.progress)
            began = time.monotonic()
            try:
                row = {**key, **await provider.request(conversation), "seconds": time.monotonic() - began}
            except Failure as failure:
                self._server.reached |= failure.verdict != "unreachable"
                row = {**key, "error": failure.cause, "seconds": time.monotonic() - began}
                row["reserved_usd"] = reserve if failure.billed and reserve else None
                if failure.verdict in ("context_overflow", "content_filter"):
                    return self._commit({**row, "finish_reason": failure.verdict}, final=True)
                self._commit(row)
                raise
            self._server.replied(provider)
            if tokens := row.get("input_tokens"):
                row["prompt_cut"] = self._was_cut(conversation, tokens, prompted=bool(key["prompt"]))
            if row["cost_usd"] is None and reserve:
                row["reserved_usd"] = reserve
            return self._commit(row, final=True)

    def _was_cut(self, conversation: Conversation, tokens: int, *, prompted: bool) -> bool:
        """No tokeniser packs text very tightly, and within a wake a prompt only grows.

        The exception is that many servers drop earlier thinking when the user speaks again.
        """
        may_shrink = prompted and conversation.has_thinking
        too_few = tokens < conversation.characters / MOST_CHARACTERS_A_TOKEN
        return too_few or (tokens <= self._last[0] and not may_shrink)

    def _most_it_can_cost(self, conversation: Conversation) -> Decimal:
        """The price if nothing is cached, the new text is dense, and the reply runs to its limit."""
        if not self._provider.prices.known:
            return Decimal(0)
        prompt, reply, characters = self._last if self._last[0] else (0, 0, 0)
        tokens = prompt + reply + (conversation.characters - characters) // 2
        return self._provider.prices.at_most(tokens, self._provider.max_tokens)

    def _commit(self, row: ledger_rows.Row, *, final: bool = False) -> ledger_rows.Row:
        """Record an attempt. A final one settles its turn, and is never made again."""
        store, trial, progress = self._store, self._trial, self._trial.progress
        cost, unseen = row.get("cost_usd"), row.get("reserved_usd") or Decimal(0)
        if cost is not None:
            progress.cost = (progress.cost or 0) + cost
        progress.unanswered += unseen
        progress.in_flight, progress.waiting = Decimal(0), None if final else row["error"]
        if final:
            progress.progressed_at = time.time()
        self._budget.spend((cost or 0) + unseen)
        with store.spool.transaction():
            if final:
                store.keep("journal", trial.spec.trial_id, row, row["turn"])
            store.announce(trial.spec, progress, {"model_calls": [{**row, "called_at": ledger_rows.now()}]})
        return row
