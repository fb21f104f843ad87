"""One request to a model, through pydantic-ai, and what its failure means."""

import asyncio
import inspect
import json
import os
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, cast

from pydantic_ai import exceptions as errors
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from trials.errors import BadInput, MissingKey
from trials.inputs import seconds
from trials.models.conversation import Conversation, mend_and_keep
from trials.models.options import ModelOptions
from trials.models.prices import PriceList
from trials.play.spec import AgentSpec
from trials.play.tools import MAX_DEPTH, Tool, valid_text
from trials.secrets import hide, secrets_of

_MALFORMED = "Your reply held a tool call that the provider could not read, so nothing was done."
_TOO_DEEP = f"Your reply was nested too deeply to read, so nothing was done. The limit is {MAX_DEPTH} levels."
_MODELS_OWN_ERRORS = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")
_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")
_PASSING = (408, 409, 425, 429, 498, 499)
_TIMED_OUT = (408, 504, 524)
"""A gateway gave up waiting, and the model behind it may have gone on."""
_TOO_LONG = re.compile(r"context (?:length|window|size)|prompt is too long|too many tokens", re.IGNORECASE)

Verdict = Literal["retry", "unreachable", "pause_all", "pause", "context_overflow", "content_filter"]


class Failure(Exception):
    """A request with no usable reply. `billed` says that the provider may have charged for it."""

    def __init__(
        self, verdict: Verdict, cause: str, *, billed: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(cause)
        self.verdict, self.cause, self.billed, self.wait = verdict, cause, billed, wait


def _describe(tools: Sequence[Tool]) -> ModelRequestParameters:
    return ModelRequestParameters(
        function_tools=[
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.schema, strict=False
            )
            for t in tools
        ]
    )


def _unreadable(refusal: str) -> dict[str, Any]:
    """The columns for a reply that is the model's own mistake, though no call can be made out in it."""
    return {"finish_reason": "error", "error": refusal, "cost_usd": None}


class Provider:
    """One model on one server."""

    def __init__(self, agent: AgentSpec) -> None:
        self.name = agent.name
        self.options = options = ModelOptions.model_validate(agent.options)
        url = os.path.expandvars(options.base_url) if options.base_url else None
        self._secrets = secrets_of(options.base_url, options.api_key_env)
        self._deadline = seconds(options.request_timeout)
        self._model = self._connect(url)
        self.server = (self._model.system, url)
        self.prices = PriceList(agent.name, options.prices)
        chosen = options.model_dump(
            include={"max_tokens", "temperature", "top_p", "thinking", "cache"}, exclude_none=True
        )
        if self.hide(sampling := json.dumps(options.sampling)) != sampling:
            raise BadInput(f"{self.name}: sampling is stored, so it cannot hold a key. Use api_key_env.")
        # Retrying is Daybook's job, and pydantic-ai is not to add to the brief for some models only.
        fixed = {"max_retries": 0, "timeout": self._deadline, "framing_announcement": "never"}
        self._settings = cast(ModelSettings, {**chosen, **options.sampling, **fixed})
        self.max_tokens = self._settings["max_tokens"]
        self._spare_repeated_work()

    def _spare_repeated_work(self) -> None:
        """Do once what pydantic-ai would do for each request, which is a third of a turn's CPU."""
        model: Any = self._model
        fit = model.customize_request_parameters
        self._parameters = cache(lambda tools: fit(_describe(tools)))
        model.customize_request_parameters = lambda fitted: fitted
        # Given as a setting, this has the SDK's client copied, and each copy starts a thread.
        if hasattr(getattr(model, "client", None), "max_retries"):
            model.client.max_retries = self._settings.pop("max_retries")

    def _connect(self, url: str | None) -> Model:
        given: dict[str, str] = {"base_url": url} if url else {}
        if variable := self.options.api_key_env:
            if not os.environ.get(variable):
                raise MissingKey(
                    f"{self.name}: {self.hide(variable)} is not set, in the environment or in .env."
                )
            given["api_key"] = os.environ[variable]

        def provider(name: str) -> Any:
            kind = infer_provider_class(name)
            if unwanted := given.keys() - inspect.signature(kind).parameters.keys():
                raise BadInput(f"{self.name}: this provider takes no {min(unwanted)}. Try openai-chat:NAME.")
            if name == "ollama" and not (url or os.environ.get("OLLAMA_BASE_URL")):
                return cast(Any, kind)(base_url="http://localhost:11434/v1", **given)
            try:
                return kind(**given)
            except errors.UserError as error:
                if not url:
                    raise MissingKey(
                        f"{self.name}: {re.split(' or pass it| To try ', str(error))[0]}"
                    ) from None
                # A server of one's own often needs no key, though its client insists on one.
                return cast(Any, kind)(api_key="none", **given)

        try:
            if not self.name.partition(":")[2]:
                raise ValueError("the model's name is missing")
            return infer_model(self.name, provider)
        except (errors.UserError, ValueError, ImportError) as error:
            raise BadInput(self.hide(f"{self.name}: {error}")) from None

    def hide(self, text: str) -> str:
        return hide(text, self._secrets)

    async def __aenter__(self) -> None:
        await self._model.__aenter__()

    async def __aexit__(self, *_: object) -> None:
        """Close the connections."""
        await self._model.__aexit__(None, None, None)

    async def request(self, conversation: Conversation) -> dict[str, Any]:
        """One attempt. Gives the reply's columns of `model_calls`, or raises `Failure`."""
        try:
            async with asyncio.timeout(self._deadline):
                response = await model_request(
                    self._model,
                    conversation.request(),
                    model_settings=self._settings,
                    model_request_parameters=self._parameters(conversation.tools),
                    instrument=False,
                )
            return self._columns(response)
        except Failure:
            raise
        except RecursionError:
            return _unreadable(_TOO_DEEP)
        except Exception as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> Failure:
        cause = valid_text(self.hide(f"{type(error).__name__}: {error}"))[:1000]
        match error:
            case TimeoutError():
                return Failure("retry", f"no whole reply in {self.options.request_timeout}", billed=True)
            case errors.ModelContextWindowExceededError():
                return Failure("context_overflow", cause)
            case errors.ModelNotFoundError() if self.options.base_url:
                return Failure(
                    "pause_all", f"{cause} Check the model's name and the base URL, which often ends in /v1."
                )
            case (
                errors.ModelAuthenticationError()
                | errors.ModelNotFoundError()
                | errors.ModelQuotaExceededError()
            ):
                return Failure("pause_all", cause)
            case errors.ModelRequestRejectedError():
                return Failure("context_overflow" if _TOO_LONG.search(cause) else "pause", cause)
            case errors.ContentFilterError():
                return Failure("content_filter", cause, billed=True)
            case errors.ModelConnectionError(phase="connect"):
                return Failure("unreachable", cause)
            case errors.ModelHTTPError(status_code=status) if status < 500 and status not in _PASSING:
                return Failure("pause", cause)
            case errors.ModelHTTPError(status_code=status):
                return Failure("retry", cause, billed=status in _TIMED_OUT, wait=error.retry_after)
            case errors.UserError():
                return Failure("pause_all", cause)
        return Failure("retry", cause, billed=True)

    def _columns(self, response: wire.ModelResponse) -> dict[str, Any]:
        usage = response.usage
        counts = {
            "input_tokens": usage.input_tokens,
            "cached_tokens": usage.cache_read_tokens,
            "cache_write_tokens": usage.cache_write_tokens,
            "output_tokens": usage.output_tokens,
            "reasoning_tokens": usage.output_reasoning_tokens,
            "cost_usd": self.prices.cost(usage),
        }
        counted = bool(usage.input_tokens or usage.output_tokens)
        served = {"served_model": response.model_name, **(counts if counted else {"cost_usd": None})}
        reason = (response.provider_details or {}).get("finish_reason")
        if reason in _MODELS_OWN_ERRORS and not response.tool_calls:
            return _unreadable(_MALFORMED) | served
        if reason not in _MODELS_OWN_ERRORS and (response.finish_reason == "error" or reason in _BROKEN_OFF):
            raise Failure("retry", f"the provider broke off its reply: {reason!r:.100}", billed=True)
        if not (response.parts or response.finish_reason or counted):
            raise Failure("retry", "the server's answer is not a model's reply", billed=True)

        reply = mend_and_keep(response)
        return served | {"text": response.text, "reply": reply, "finish_reason": response.finish_reason}
