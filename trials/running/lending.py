"""A strategy's requests in one open wake: each is paid for once, and is committed before it is answered."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from decimal import Decimal
from typing import Any

from memory.services import Request
from trials.errors import Pause
from trials.models.attempt import STOPPED_IN_FLIGHT, Attempt
from trials.models.budget import Budget
from trials.models.paid import Offer, PaidRequests
from trials.play import embedding, ledger_rows
from trials.play.host import Place, without_ids_and_times
from trials.play.spec import TrialSpec
from trials.play.threads import in_thread
from trials.play.tools import to_json
from trials.running.providers import Providers
from trials.storage.store import MemoryCall, Store

TEXTS_A_REQUEST = 96
_COUNTS = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")


class Lender:
    """It is made, and works, on the event loop that has the store. `serve` can be called from any thread."""

    def __init__(
        self, store: Store, spec: TrialSpec, key: ledger_rows.Row, providers: Providers, budget: Budget
    ) -> None:
        self._store, self._spec, self._key = store, spec, key
        self._providers, self._budget, self._loop = providers, budget, asyncio.get_running_loop()
        self._asked: set[Future[Any]] = set()
        self._is_closed = False
        for call, cost in store.memory_calls_in_flight(spec.trial_id):
            # The budget has counted this since the runner started.
            self._books(call).commit(Attempt(error=STOPPED_IN_FLIGHT, reserved_usd=cost))
        self._answered = store.memory_calls(spec.trial_id)

    def serve(self, request: Request, place: Place) -> Future[Any]:
        self._require_open()
        answer = asyncio.run_coroutine_threadsafe(self._answer(request, place), self._loop)
        self._asked.add(answer)
        return answer

    def close(self) -> None:
        """A strategy that is still at work on its thread can spend no more."""
        self._is_closed = True
        for answer in list(self._asked):
            answer.cancel()

    def _require_open(self) -> None:
        if self._is_closed:
            raise Pause("The wake was stopped.")

    async def _answer(self, request: Request, place: Place) -> Any:
        self._require_open()  # It may have been closed while the request was on its way to this loop.
        if request.service == "model":
            return await self._ask(request, place)
        vectors, texts = [], request.texts
        for start in range(0, len(texts), TEXTS_A_REQUEST):
            vectors += await self._embed(
                request._replace(texts=texts[start : start + TEXTS_A_REQUEST]), place
            )
        return vectors

    async def _ask(self, request: Request, place: Place) -> str:
        provider = self._providers.model_for(self._spec)
        instructions, prompt = request.texts
        call = _call(request, place, provider.name, {"instructions": instructions, "prompt": prompt})
        if (earlier := self._earlier(call, place)) is None:
            earlier = await self._pay(provider, lambda: provider.offer_of(instructions, prompt), call)
        return earlier.rpartition("</think>")[2]

    async def _embed(self, request: Request, place: Place) -> list[list[float]]:
        embedder, texts = self._providers.embedder_for(self._spec), request.texts
        call = _call(request, place, embedder if isinstance(embedder, str) else embedder.name, texts)
        earlier = self._earlier(call)
        if not isinstance(embedder, str):
            if earlier is None:
                earlier = await self._pay(embedder, lambda: embedder.offer(texts), call)
            return embedding.unpacked(earlier, len(texts))
        began = time.monotonic()
        vectors = await in_thread(lambda: embedding.embed(texts, embedder))
        if earlier is None:
            # They cost nothing to work out again, so they are not kept.
            took = time.monotonic() - began
            self._books(call).commit(Attempt(finish_reason="stop", cost_usd=Decimal(0), seconds=took))
        return vectors

    def _earlier(self, call: MemoryCall, place: Place | None = None) -> str | None:
        """The answer from before a stop. Given its `place`, a prompt need not be word for word the same."""
        alike = [each for each in self._answered if each[:3] == call[:3]]
        found = [each for each in alike if each.request == call.request]
        if place and alike and not found:
            gist = without_ids_and_times(call.request)
            found = [each for each in alike if place.in_order and each.seq == call.seq]
            found += [each for each in alike if without_ids_and_times(each.request) == gist]
        if not found:
            return None
        self._answered.remove(found[0])
        return found[0].text or ""

    async def _pay(self, endpoint: Any, offer: Callable[[], Offer], call: MemoryCall) -> str:
        requests = PaidRequests(endpoint, self._providers.server_of(endpoint), self._budget)
        settled: Awaitable[Attempt] = requests.settle(offer, self._books(call))
        return (await settled).text or ""

    def _books(self, call: MemoryCall) -> "_Books":
        return _Books(self._store, self._spec, self._key, call, self._budget.cap)


def _call(request: Request, place: Place, model: str, sent: object) -> MemoryCall:
    return MemoryCall(place.step, request.service, request.purpose, place.number, model, to_json(sent))


class _Books:
    def __init__(
        self, store: Store, spec: TrialSpec, key: ledger_rows.Row, call: MemoryCall, cap: Decimal
    ) -> None:
        self._store, self._spec, self._key, self._call, self._cap = store, spec, key, call, cap

    def spent_by_trial(self) -> Decimal:
        progress = self._store.progress(self._spec.trial_id)
        return progress.spent + progress.in_flight

    def hold(self, cost: Decimal) -> None:
        """Outside trials are in several processes, whose budgets cannot see each other."""
        with self._store.transaction():
            if cost and self._spec.agent.kind == "outside":
                everyone = self._store.all_progress().values()
                if cost + sum(each.spent + each.in_flight for each in everyone) > self._cap:
                    raise Pause(
                        f"The next request could pass the study's cap of ${self._cap}. Raise --max-cost."
                    )
            self._store.hold_for_memory(self._spec, self._call, cost)

    def commit(self, attempt: Attempt) -> Attempt:
        if attempt.finish_reason in ("content_filter", "length"):
            attempt.text = None  # What was cut off may be only thinking, or half of a list.
        call = self._call._replace(text=attempt.text)
        columns = (*_COUNTS, "finish_reason", "cost_usd", "reserved_usd", "seconds", "error")
        row = self._key | call._asdict() | {name: getattr(attempt, name) for name in columns}
        self._store.record_memory_call(self._spec, call, attempt, row | {"called_at": ledger_rows.now()})
        return attempt
