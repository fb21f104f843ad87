"""A request made safe: within the budget, retried through trouble, and committed before it is used."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from decimal import Decimal
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from trials.errors import Pause
from trials.inputs import seconds
from trials.models.attempt import CHECK_THE_ADDRESS, Attempt, Failure
from trials.models.budget import Budget
from trials.models.server import ROUNDS_TO_AN_OUTAGE, Endpoint, Server, back_off

log = logging.getLogger("daybook")


class Offer(NamedTuple):
    """A request that is ready to go. `send` gives the attempt that settles it, or raises `Failure`."""

    most_it_can_cost: Decimal
    send: Callable[[], Awaitable[Attempt]]


class Books(Protocol):
    """Where one request's attempts are written down."""

    def spent_by_trial(self) -> Decimal: ...

    def hold(self, cost: Decimal) -> None: ...

    def commit(self, attempt: Attempt) -> Attempt: ...


class PaidRequests:
    """Those to one model."""

    def __init__(self, endpoint: Endpoint, server: Server, budget: Budget) -> None:
        self._endpoint, self._server, self._budget = endpoint, server, budget

    async def settle(self, offer: Callable[[], Offer], books: Books) -> Attempt:
        began, failures = time.monotonic(), list[Failure]()
        while True:
            async with self._server.leave_to_ask(self._endpoint):
                sent_at = time.monotonic()
                try:
                    return await self._attempt(offer(), books)
                except Failure as failure:
                    if failure.verdict == "resend":
                        continue
                    failures.append(failure)
                    wait = max(failure.wait or 0, back_off(self._endpoint, len(failures)))
                    self._pause_if_hopeless(failures, began, wait)
                    self._server.failed(self._endpoint, sent_at, failure)
                    log.debug("%s: trying again in %.1f s. %s", self._endpoint.name, wait, failure.cause)
            await asyncio.sleep(wait)

    def _pause_if_hopeless(self, failures: list[Failure], began: float, wait: float) -> None:
        endpoint, server, verdict = self._endpoint, self._server, failures[-1].verdict
        cause = f"{endpoint.name}: {failures[-1].cause}"
        if verdict == "pause":
            raise Pause(cause)
        if verdict == "pause_all" or (verdict == "unreachable" and not server.reached):
            raise Pause(server.broken.setdefault(endpoint, cause))
        strange = sum(failure.verdict == "no_reply" for failure in failures)
        if strange >= ROUNDS_TO_AN_OUTAGE and endpoint not in server.replied_at:
            raise Pause(server.broken.setdefault(endpoint, f"{cause} {CHECK_THE_ADDRESS}"))
        # One failure is no outage, however long it took: the runner itself may have been suspended.
        limit = endpoint.options.outage_limit
        tried = server.is_down or len(failures) >= ROUNDS_TO_AN_OUTAGE
        if wait > seconds(limit) or (tried and time.monotonic() + wait - began > seconds(limit)):
            cause = f"No reply could be had within the outage_limit of {limit}. {cause}"
            # If others were answered meanwhile, the trouble is with this one request.
            if server.replied_at.get(endpoint, began) <= began:
                cause = server.broken.setdefault(endpoint, cause)
            raise Pause(cause)

    async def _attempt(self, offer: Offer, books: Books) -> Attempt:
        reserve = offer.most_it_can_cost
        async with self._budget.reserving(reserve, books.spent_by_trial()):
            books.hold(reserve)
            began = time.monotonic()
            try:
                attempt = await offer.send()
            except Failure as failure:
                self._server.reached |= failure.verdict != "unreachable"
                unseen = reserve if failure.billed and failure.attempt.cost_usd is None else None
                self._commit(
                    replace(failure.attempt, error=failure.cause, reserved_usd=unseen or None), books, began
                )
                raise
            self._server.replied(self._endpoint)
            return self._commit(attempt, books, began)

    def _commit(self, attempt: Attempt, books: Books, began: float) -> Attempt:
        self._budget.spend((attempt.cost_usd or 0) + (attempt.reserved_usd or Decimal(0)))
        return books.commit(replace(attempt, seconds=time.monotonic() - began))
