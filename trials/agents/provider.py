"""The one module that knows pydantic-ai: one request to a model, and what its failure means."""

import asyncio
import dataclasses
import inspect
import os
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple, cast

from pydantic import TypeAdapter
from pydantic_ai import exceptions as errors
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from trials.agents.prices import PriceList
from trials.cast import ModelOptions
from trials.errors import BadInput
from trials.privacy import hide, secrets_of
from trials.spec import AgentSpec
from trials.timetable import seconds
from trials.toolbox import BadArguments, Tool, clean_arguments, to_json, valid_text
from trials.wake import RAW_CHARS_KEPT

_RESPONSE = TypeAdapter(wire.ModelResponse)
_CUT_OFF = "Your reply was cut off at the token limit, so this call was not made."
_TOO_LONG = re.compile(r"context (?:length|window|size)|prompt is too long|too many tokens", re.IGNORECASE)

Verdict = Literal["retry", "unreachable", "pause_all", "pause", "context_overflow", "content_filter"]


class Failure(Exception):
    """A request with no usable reply. `billed` says that the provider may have charged for it."""

    def __init__(
        self, verdict: Verdict, cause: str, *, billed: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(cause)
        self.verdict, self.cause, self.billed, self.wait = verdict, cause, billed, wait


class Call(NamedTuple):
    """`refusal` is why the call is not to be made, if it is not."""

    id: str
    tool: str
    arguments: str
    refusal: str


class Conversation:
    """The messages of one wake. Each request repeats the one before it, byte for byte, and adds to it."""

    def __init__(self, brief: str, tools: Sequence[Tool], opening: str) -> None:
        self.messages: list[wire.ModelMessage] = []
        self.parameters = ModelRequestParameters(
            function_tools=[
                ToolDefinition(
                    name=t.name, description=t.description, parameters_json_schema=t.schema, strict=False
                )
                for t in tools
            ]
        )
        self._brief = brief
        self._unsent: list[wire.ModelRequestPart] = []
        self.characters = len(brief) + sum(len(t.description) + len(to_json(t.schema)) for t in tools)
        self.say(opening)

    def say(self, text: str) -> None:
        self._unsent.append(wire.UserPromptPart(text))
        self.characters += len(text)

    def answer(self, call: Call, result: str) -> None:
        self._unsent.append(wire.ToolReturnPart(call.tool, result, call.id))
        self.characters += len(result) + len(call.arguments)

    def request(self) -> list[wire.ModelMessage]:
        return [*self.messages, wire.ModelRequest(self._unsent, instructions=self._brief)]

    def hear(self, reply: str) -> list[Call]:
        """Take in a reply as it was committed, so that a resumed wake sends what an unbroken one would."""
        response = _RESPONSE.validate_json(reply)
        refusals, response.metadata = (response.metadata or {}).get("refused", {}), None
        self.messages, self._unsent = [*self.request(), response], []
        self.characters += len(response.text or "")
        calls = []
        for number, part in enumerate(response.tool_calls):
            raw, refusal = refusals.get(str(number), (_arguments(part), ""))
            calls.append(Call(part.tool_call_id, part.tool_name, raw, refusal))
        return calls


def _arguments(part: wire.ToolCallPart) -> str:
    return part.args if isinstance(part.args, str) else to_json(part.args or {})


class Provider:
    """One model on one server."""

    def __init__(self, agent: AgentSpec) -> None:
        self.name = agent.name
        self.options = options = ModelOptions.model_validate(agent.options)
        url = os.path.expandvars(options.base_url) if options.base_url else None
        self._secrets = secrets_of(url, options.api_key_env)
        self._deadline = seconds(options.request_timeout)
        self._model = self._connect(url)
        self.server = (self._model.system, url)
        self.prices = PriceList(agent.name, options.prices)
        chosen = options.model_dump(
            include={"max_tokens", "temperature", "top_p", "thinking", "cache"}, exclude_none=True
        )
        # Retrying is Daybook's job, so the SDK's own is off.
        self._settings = cast(
            ModelSettings, {**chosen, **options.sampling, "max_retries": 0, "timeout": self._deadline}
        )

    def _connect(self, url: str | None) -> Model:
        given: dict[str, str] = {"base_url": url} if url else {}
        if variable := self.options.api_key_env:
            if not os.environ.get(variable):
                raise BadInput(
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
            except errors.UserError:
                if not url:
                    raise
                # A server of one's own often needs no key, though its client insists on one.
                return cast(Any, kind)(api_key="none", **given)

        try:
            if not self.name.partition(":")[2]:
                raise ValueError("the model's name is missing")
            return infer_model(self.name, provider)
        except (errors.UserError, ValueError, ImportError) as error:
            reason = re.split(r" or pass it| To try ", str(error))[0]
            raise BadInput(self.hide(f"{self.name}: {reason}")) from None

    def hide(self, text: str) -> str:
        return hide(text, self._secrets)

    async def request(self, conversation: Conversation) -> dict[str, Any]:
        """One attempt. Gives the reply's columns of `model_calls`, or raises `Failure`."""
        try:
            async with asyncio.timeout(self._deadline):
                response = await model_request(
                    self._model,
                    conversation.request(),
                    model_settings=self._settings,
                    model_request_parameters=conversation.parameters,
                    instrument=False,
                )
            return self._columns(response)
        except Exception as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> Failure:
        cause = valid_text(self.hide(f"{type(error).__name__}: {error}"))[:1000]
        match error:
            case TimeoutError():
                return Failure("retry", f"no whole reply in {self.options.request_timeout}", billed=True)
            case errors.ModelContextWindowExceededError():
                return Failure("context_overflow", cause)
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
            case errors.ModelHTTPError():
                return Failure("retry", cause, wait=error.retry_after)
            case errors.UserError():
                return Failure("pause_all", cause)
        return Failure("retry", cause, billed=True)

    def _columns(self, response: wire.ModelResponse) -> dict[str, Any]:
        usage, refused = response.usage, {}
        for number, part in enumerate(response.tool_calls):
            raw = valid_text(_arguments(part))
            try:
                if response.finish_reason == "length" and part is response.parts[-1]:
                    raise BadArguments(_CUT_OFF)
                cleaned = clean_arguments(raw)
                part.args = cleaned
            except BadArguments as refusal:
                # What goes back to the server must be an object of a sane size, or a strict one refuses it.
                refused[str(number)] = (raw[:RAW_CHARS_KEPT], str(refusal))
                part.args = to_json({"unreadable": raw[:500]})
        for each in response.parts:
            for name, value in vars(each).items():
                if isinstance(value, str):
                    setattr(each, name, valid_text(value))
        kept = dataclasses.replace(
            response, provider_url=None, metadata={"refused": refused} if refused else None
        )
        counted = bool(usage.input_tokens or usage.output_tokens)
        tokens = {
            "input_tokens": usage.input_tokens,
            "cached_tokens": usage.cache_read_tokens,
            "cache_write_tokens": usage.cache_write_tokens,
            "output_tokens": usage.output_tokens,
            "reasoning_tokens": usage.output_reasoning_tokens,
        }
        cost: Decimal | None = self.prices.cost(usage) if counted else None
        return {
            "served_model": response.model_name,
            "text": response.text,
            "reply": _RESPONSE.dump_json(kept, exclude=_NOT_KEPT, exclude_none=True).decode(),
            "finish_reason": response.finish_reason,
            "cost_usd": cost,
            **(tokens if counted else {}),
        }


_NOT_KEPT = {"usage", "timestamp", "request_timestamp", "duration"}
