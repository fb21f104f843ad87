"""One model on one server: a request, and whose fault it is if that goes wrong."""

import asyncio
import re
from abc import ABC, abstractmethod
from decimal import Decimal
from functools import partial

from msgspec.structs import replace

from trials.errors import BadInput
from trials.inputs import seconds
from trials.models import failures, replies
from trials.models.attempt import CHECK_THE_ADDRESS, Attempt, Failure
from trials.models.client import Client
from trials.models.conversation import Conversation
from trials.models.options import ModelOptions
from trials.models.paid import Offer
from trials.models.prices import PriceList
from trials.models.transport import Exchange, exchange
from trials.models.window import DENSE, LIMIT_FIELD, Prompt
from trials.play.spec import AgentSpec
from trials.play.tools import valid_text
from trials.secrets import hide, secrets_of

RECEIVED_CHARS_KEPT = 100_000
_FIELD_REFUSED = re.compile(r"unsupported|not supported|unrecognized|unknown|not permitted", re.IGNORECASE)


class Served(ABC):
    """What is known of any model on a server, whatever is asked of it."""

    server: tuple[str, str | None]

    def __init__(self, agent: AgentSpec) -> None:
        self.name = agent.name
        self.options = options = ModelOptions.model_validate(agent.options)
        self.prices = PriceList(agent.name, options)
        self._secrets = secrets_of(options.base_url, options.api_key_env)

    def hide(self, text: str) -> str:
        return valid_text(hide(text, self._secrets))

    @abstractmethod
    async def aclose(self) -> None:
        """Close the connections."""


class Provider(Served):
    """Raises `BadInput`, before any request, if the agent cannot be run as it is written."""

    def __init__(self, agent: AgentSpec) -> None:
        super().__init__(agent)
        self._deadline = seconds(self.options.timeout)
        try:
            self._client = Client(agent.name, self.options)
        except BadInput as error:
            raise type(error)(self.hide(f"{self.name}: {error}")) from None
        self.window = self._client.window
        self.server = (self._client.model.system, self._client.connection.url)

    async def aclose(self) -> None:
        async with self._client.model:
            await self._client.transport.aclose()

    def offer(self, conversation: Conversation) -> Offer:
        limit = self.window.limit(conversation.prompt)
        return Offer(
            self.most_it_can_cost(conversation.prompt, limit), partial(self.request, conversation, limit)
        )

    def offer_of(self, instructions: str, prompt: str) -> Offer:
        """A question on its own, with no tools. One that is too long is the set-up's fault."""
        most, send = self.offer(Conversation(instructions, (), prompt))

        async def asked() -> Attempt:
            if (attempt := await send()).finish_reason == "context_overflow":
                cause = f"The memory's request does not fit the model's window. {attempt.error}"
                raise Failure("pause", cause, attempt=replace(attempt, finish_reason=None, reply=None))
            attempt.finish_reason = attempt.finish_reason or "stop"
            return attempt

        return Offer(most, asked)

    def most_it_can_cost(self, prompt: Prompt, reply_tokens: int) -> Decimal:
        """The price if nothing is cached and the new text is dense. 0 if the price is unknown."""
        return self.prices.at_most(prompt.tokens(DENSE), reply_tokens) if self.prices.known else Decimal(0)

    async def request(self, conversation: Conversation, limit: int) -> Attempt:
        """One attempt, which settles the turn or raises `Failure`. `limit` is the longest reply."""
        model, prompt, seen = self._client.model, conversation.prompt, Exchange()
        token = exchange.set(seen)
        try:
            attempt = await self._ask(conversation, limit, seen)
        except Failure as failure:
            if self._refit(failure, seen, prompt, limit, outdated=model is not self._client.model):
                failure.verdict = "resend"
            attempt = self._settle(failure, seen, prompt)
        finally:
            exchange.reset(token)
        if attempt.cost_usd is None and attempt.finish_reason != "context_overflow":
            attempt.reserved_usd = (
                self.most_it_can_cost(prompt, self._most_written(attempt, seen, limit)) or None
            )
        if seen.mended:
            attempt.as_received = self._received(seen)
        return attempt

    async def _ask(self, conversation: Conversation, limit: int, seen: Exchange) -> Attempt:
        try:
            async with asyncio.timeout(self._deadline):
                response = await self._client.ask(conversation, limit)
            attempt = replies.read(response, seen, self.prices)
        except Failure:
            raise
        except TimeoutError:
            raise Failure("retry", f"no whole reply in {self.options.timeout}", billed=True) from None
        except RecursionError:
            return Attempt(finish_reason="error", error=replies.TOO_DEEP)
        except Exception as error:
            raise failures.judge(error, seen) from None
        ollama = self.server[0] == "ollama" or seen.field("system_fingerprint") == "fp_ollama"
        if ollama and not self.window.cuts_prompts:
            self.window.learn_that_it_cuts(await self._ollamas_window(seen, attempt))
        self.window.require_room(conversation.prompt, attempt)
        return attempt

    async def _ollamas_window(self, seen: Exchange, attempt: Attempt) -> int | None:
        """Ollama never refuses a long prompt, but it lists the window of each model that it has loaded."""
        listing = seen.request and await self._client.transport.look_up(seen.request.url.join("../../api/ps"))
        names = (attempt.served_model, f"{attempt.served_model}:latest")
        for loaded in (listing.get("models") or ()) if isinstance(listing, dict) else ():
            match loaded:
                case {"name": name, "context_length": int(size)} if name in names:
                    return size
        return None

    def _refit(self, failure: Failure, seen: Exchange, prompt: Prompt, limit: int, *, outdated: bool) -> bool:
        """Whether the server refused the reply limit, for its size or its field, and the next will differ."""
        words = failures.words_of(seen.body) or failure.cause
        if failure.billed or failure.attempt.tokens or failure.verdict not in ("pause", "context_overflow"):
            return False
        if failure.verdict == "context_overflow":
            return self.window.make_room(f"{words} {failure.cause}", limit, prompt)
        if self.window.lower_ceiling(words, limit):
            return True
        of_field = LIMIT_FIELD.search(failure.cause) and _FIELD_REFUSED.search(words)
        return bool(of_field) and (outdated or self._client.change_field())

    def _settle(self, failure: Failure, seen: Exchange, prompt: Prompt) -> Attempt:
        """The model's own faults settle the turn. Any other is raised again, with all that is known of it."""
        if failure.verdict == "context_overflow" and (fault := self.window.fault_in_overflow(prompt)):
            failure.verdict, failure.cause = "pause", f"{fault} {failure.cause}"
        failure.cause = self.hide(failure.cause)[:1200] + self.hide(self._circumstances(failure, seen))
        if failure.verdict == "slip" or 200 <= seen.status < 300:
            failure.attempt.as_received = self._received(seen)
        if failure.verdict == "slip":
            said = self.hide(failures.words_of(seen.body))[:300]
            return replace(
                failure.attempt, finish_reason="error", error=f"{replies.MALFORMED} {said}".strip()
            )
        if failure.verdict in ("context_overflow", "content_filter"):
            return replace(failure.attempt, finish_reason=failure.verdict, error=failure.cause)
        raise failure from None

    def _circumstances(self, failure: Failure, seen: Exchange) -> str:
        """What the user's own set-up may have to do with it."""
        connection, proxy, found = self._client.connection, self._client.transport.proxy, ""
        astray = failure.verdict in ("unreachable", "no_reply") or CHECK_THE_ADDRESS in failure.cause
        if seen.request and astray:
            found += f" The request went to {seen.request.url.copy_with(userinfo=b'', query=None)}."
        if proxy and (astray or seen.status in (0, 403, 407, 502, 503, 504)):
            found += f" It went through the proxy in {proxy}, which NO_PROXY can bypass."
        if connection.keyless and (seen.status in (401, 403) or "Authentication" in failure.cause):
            found += " No key was sent to this address. Name its variable with api_key_env or --api-key-env."
        return found

    def _most_written(self, attempt: Attempt, seen: Exchange, limit: int) -> int:
        """The tokens of a reply that came without its counts. Only thinking can be billed unseen."""
        if seen.response is None or (attempt.reply and self._client.model.profile.get("supports_thinking")):
            return attempt.output_tokens or limit
        return attempt.output_tokens or min(len(seen.response.content) // DENSE, limit)

    def _received(self, seen: Exchange) -> str | None:
        return None if seen.response is None else self.hide(seen.response.text)[:RECEIVED_CHARS_KEPT]
