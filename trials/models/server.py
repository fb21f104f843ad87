"""The trouble of one server, which all the trials on it share."""

import asyncio
import logging
import math
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from trials.errors import Pause
from trials.inputs import seconds
from trials.models.attempt import Failure
from trials.models.options import ModelOptions

LONGEST_WAIT = 300
"""In multiples of `retry_delay`: five minutes by default."""
ROUNDS_TO_AN_OUTAGE = 3

log = logging.getLogger("daybook")


class Endpoint(Protocol):
    """One model on a server."""

    name: str
    options: ModelOptions


def back_off(endpoint: Endpoint, failures: int) -> float:
    steps: int = min(2 ** min(failures - 1, 30), LONGEST_WAIT)
    return seconds(endpoint.options.retry_delay) * steps * random.uniform(0.5, 1)


class Server:
    """What all the trials on one server know of it, so that they slow down together."""

    def __init__(self) -> None:
        self.reached = False
        self.broken: dict[Endpoint, str] = {}
        self.replied_at: dict[Endpoint, float] = {}
        self.has_called: set[Endpoint] = set()
        self._rounds_failed = 0
        self._failed_at = self._not_before = -math.inf
        self._scout = asyncio.Lock()

    @property
    def is_down(self) -> bool:
        return self._rounds_failed >= ROUNDS_TO_AN_OUTAGE

    @asynccontextmanager
    async def leave_to_ask(self, endpoint: Endpoint) -> AsyncIterator[None]:
        """Waits out any back-off. In an outage, one request at a time finds out whether it is over."""
        await self._ready(endpoint)
        if self.is_down:
            async with self._scout:
                await self._ready(endpoint)
                if self.is_down:
                    yield
                    return
        yield

    async def _ready(self, endpoint: Endpoint) -> None:
        while endpoint not in self.broken and (wait := self._not_before - time.monotonic()) > 0:
            await asyncio.sleep(wait * random.uniform(1, 1.25))
        if endpoint in self.broken:
            raise Pause(self.broken[endpoint])

    def replied(self, endpoint: Endpoint) -> None:
        self.reached, self._rounds_failed, self.replied_at[endpoint] = True, 0, time.monotonic()

    def failed(self, endpoint: Endpoint, sent_at: float, failure: Failure) -> None:
        """Requests that were in flight together fail as one round."""
        now = time.monotonic()
        if sent_at > self._failed_at:
            self._rounds_failed, self._failed_at = self._rounds_failed + 1, now
            if self._rounds_failed == ROUNDS_TO_AN_OUTAGE:
                limit = endpoint.options.outage_limit
                log.warning("%s keeps failing, and will be tried for %s: %s", endpoint.name, limit, failure)
        wait = max(failure.wait or 0, back_off(endpoint, max(self._rounds_failed, 1)))
        self._not_before = max(self._not_before, now + wait)
