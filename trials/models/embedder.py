"""An embedding model on a server."""

import asyncio
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from pydantic_ai.embeddings import infer_embedding_model

from trials.errors import BadInput
from trials.inputs import seconds
from trials.models import failures
from trials.models.attempt import Attempt, Failure
from trials.models.connection import Connection
from trials.models.paid import Offer
from trials.models.provider import Served
from trials.models.transport import Exchange, Transport, exchange
from trials.models.window import DENSE
from trials.play.embedding import packed, unit
from trials.play.spec import AgentSpec


class Embedder(Served):
    """Raises `BadInput`, before any request, if the model cannot be used as it is written."""

    def __init__(self, agent: AgentSpec) -> None:
        super().__init__(agent)
        self._transport = Transport()
        try:
            client = self._transport.client(seconds(self.options.timeout))
            connection = Connection(agent.name, self.options, client, infer_embedding_model)
            if connection.missing:
                raise connection.missing
        except BadInput as error:
            raise type(error)(self.hide(f"{self.name}: {error}")) from None
        self._model: Any = connection.model
        if hasattr(sdk := getattr(self._model, "_client", None), "max_retries"):
            sdk.max_retries = 0  # type: ignore[union-attr]
        self.server = (self._model.system, connection.url)

    async def aclose(self) -> None:
        await self._transport.aclose()

    def offer(self, texts: Sequence[str]) -> Offer:
        tokens = sum(len(text.encode()) for text in texts) // DENSE + len(texts)
        most = self.prices.at_most(tokens, 0) if self.prices.known else Decimal(0)
        return Offer(most, partial(self._request, texts, most))

    async def _request(self, texts: Sequence[str], most: Decimal) -> Attempt:
        token = exchange.set(seen := Exchange())
        try:
            async with asyncio.timeout(seconds(self.options.timeout)):
                found = await self._model.embed(list(texts), input_type="document")
        except TimeoutError:
            raise Failure("retry", f"no whole reply in {self.options.timeout}", billed=True) from None
        except Exception as error:
            failure = failures.judge(error, seen)
            failure.cause = self.hide(failure.cause)[:1200]
            if failure.verdict in ("slip", "content_filter", "context_overflow"):
                failure.verdict = "pause"
            raise failure from None
        finally:
            exchange.reset(token)
        if len(found.embeddings) != len(texts):
            raise Failure("pause", f"{len(texts)} texts got {len(found.embeddings)} vectors.", billed=True)
        tokens = found.usage.input_tokens or None
        cost = self.prices.cost(found.usage) if tokens else None
        return Attempt(
            text=packed(map(unit, found.embeddings)),
            finish_reason="stop",
            input_tokens=tokens,
            output_tokens=0,
            cost_usd=cost,
            reserved_usd=(most or None) if cost is None else None,
        )
