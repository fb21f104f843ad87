"""A model's turn made safe: within the budget, retried through trouble, and committed before it is used."""

import asyncio
import logging
import random
import time
from decimal import Decimal
from typing import Any

from trials import rows
from trials.agents.provider import Conversation, Failure, Provider
from trials.budget import Budget
from trials.errors import Pause
from trials.store import Store
from trials.timetable import seconds
from trials.trial import Trial
from trials.wake import Wake

LONGEST_WAIT = 300
"""In multiples of `retry_delay`: five minutes by default."""
MOST_CHARACTERS_A_TOKEN = 8

log = logging.getLogger("daybook")


class Server:
    """What all the trials on one server know of it, so that they slow down together."""

    def __init__(self) -> None:
        self.answered = False
        self.not_before = 0.0
        self.broken: dict[Provider, str] = {}

    async def ready(self, provider: Provider) -> None:
        while provider not in self.broken and (wait := self.not_before - time.monotonic()) > 0:
            await asyncio.sleep(wait * random.uniform(1, 1.25))
        if provider in self.broken:
            raise Pause(self.broken[provider])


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
                self._commit(
                    {**key, "error": "The runner stopped before the reply came.", "reserved_usd": lost}
                )
            row = await self._persist(conversation, key)
        self._last = (row.get("input_tokens") or 0, row.get("output_tokens") or 0, conversation.characters)
        return row

    async def _persist(self, conversation: Conversation, key: rows.Row) -> rows.Row:
        provider, server = self._provider, self._server
        first_delay, patience = seconds(provider.options.retry_delay), seconds(provider.options.outage_limit)
        began, steps = time.monotonic(), 1
        while True:
            await server.ready(provider)
            try:
                return await self._attempt(conversation, key)
            except Failure as failure:
                cause = f"{provider.name}: {failure.cause}"
                wait = max(failure.wait or 0, first_delay * steps * random.uniform(0.5, 1))
                steps = min(2 * steps, LONGEST_WAIT)
                if failure.verdict == "pause":
                    raise Pause(cause) from None
                if failure.verdict == "pause_all" or (
                    failure.verdict == "unreachable" and not server.answered
                ):
                    server.broken[provider] = cause
                elif time.monotonic() + wait - began > patience:
                    server.broken[provider] = f"No reply within {provider.options.outage_limit}. {cause}"
                else:
                    log.debug("%s: trying again in %.1f s. %s", key["trial_id"], wait, cause)
                    server.not_before = max(server.not_before, time.monotonic() + wait)

    async def _attempt(self, conversation: Conversation, key: rows.Row) -> rows.Row:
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
                self._server.answered |= failure.verdict != "unreachable"
                row = {**key, "error": failure.cause, "seconds": time.monotonic() - began}
                row["reserved_usd"] = reserve if failure.billed and reserve else None
                if failure.verdict in ("context_overflow", "content_filter"):
                    return self._commit({**row, "finish_reason": failure.verdict}, final=True)
                self._commit(row)
                raise
            self._server.answered = True
            if tokens := row.get("input_tokens"):
                # A prompt only grows within a wake, and no tokeniser packs it this tightly.
                too_few = tokens < conversation.characters / MOST_CHARACTERS_A_TOKEN
                row["prompt_cut"] = tokens <= self._last[0] or too_few
            if row["cost_usd"] is None and reserve:
                row["reserved_usd"] = reserve
            return self._commit(row, final=True)

    def _most_it_can_cost(self, conversation: Conversation) -> Decimal:
        """The price if nothing is cached, the new text is dense, and the reply runs to its limit."""
        if not self._provider.prices.known:
            return Decimal(0)
        prompt, reply, characters = self._last if self._last[0] else (0, 0, 0)
        tokens = prompt + reply + (conversation.characters - characters) // 2
        return self._provider.prices.estimate(
            fresh=0, written=tokens, output=self._provider.options.max_tokens
        )

    def _commit(self, row: rows.Row, *, final: bool = False) -> rows.Row:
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
            store.announce(trial.spec, progress, {"model_calls": [{**row, "called_at": rows.now()}]})
        return row
