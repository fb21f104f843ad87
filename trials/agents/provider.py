"""The one module that knows pydantic-ai: one request to a model, and what its failure means."""

import asyncio
import dataclasses
import inspect
import json
import os
import re
from collections.abc import Sequence
from functools import cache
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
from trials.errors import BadInput, MissingKey
from trials.privacy import hide, secrets_of
from trials.spec import AgentSpec
from trials.timetable import seconds
from trials.toolbox import MAX_DEPTH, BadArguments, Tool, clean_arguments, to_json, valid_text
from trials.wake import RAW_CHARS_KEPT

_RESPONSE = TypeAdapter(wire.ModelResponse)
_CUT_OFF = "Your reply was cut off at the token limit, so this call was not made."
_MALFORMED = "Your reply held a tool call that the provider could not read, so nothing was done."
_TOO_DEEP = f"Your reply was nested too deeply to read, so nothing was done. The limit is {MAX_DEPTH} levels."
_MODELS_OWN_ERRORS = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")
_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")
_PASSING = (408, 409, 425, 429, 498, 499)
_TIMED_OUT = (408, 504, 524)
"""A gateway gave up waiting, and the model behind it may have gone on."""
_DEEPEST_SENT_BACK = 30
_NOT_KEPT = {"usage", "timestamp", "request_timestamp", "duration"}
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
        self.tools = tuple(tools)
        self.has_thinking = False
        self._brief = brief
        self._call_ids: set[str] = set()
        self._unsent: list[wire.ModelRequestPart] = []
        self.characters = len(brief) + sum(len(t.description) + len(to_json(t.schema)) for t in tools)
        self.say(opening)

    def say(self, text: str) -> None:
        self._unsent.append(wire.UserPromptPart(text))
        self.characters += len(text)

    def answer(self, call: Call, result: str) -> None:
        self._unsent.append(wire.ToolReturnPart(_allowed_name(call.tool), result, call.id))
        self.characters += len(result)

    def request(self) -> list[wire.ModelMessage]:
        return [*self.messages, wire.ModelRequest(self._unsent, instructions=self._brief)]

    def hear(self, reply: str) -> list[Call]:
        """Take in a reply as it was committed, so that a resumed wake sends what an unbroken one would."""
        response = _RESPONSE.validate_json(reply)
        given, response.metadata = (response.metadata or {}).get("given", {}), None
        calls = []
        for number, part in enumerate(response.tool_calls):
            while part.tool_call_id in self._call_ids:
                part.tool_call_id += "x"  # Some servers number each reply's calls afresh.
            self._call_ids.add(part.tool_call_id)
            as_made = given.get(str(number), (part.tool_name, _arguments(part), ""))
            calls.append(Call(part.tool_call_id, *as_made))
            self.characters += len(_arguments(part))
        # Servers refuse blank text, and a reply with nothing in it but thinking.
        response.parts = [part for part in response.parts if not _blank(part)]
        if not (calls or (response.text or "").strip()):
            response = _silence()
        self._add(response)
        return calls

    def pass_over(self) -> None:
        """Take in a reply that could not be read."""
        self._add(_silence())

    def _add(self, response: wire.ModelResponse) -> None:
        self.messages, self._unsent = [*self.request(), response], []
        self.characters += len(response.text or "")
        self.has_thinking |= any(isinstance(part, wire.ThinkingPart) for part in response.parts)


def _describe(tools: Sequence[Tool]) -> ModelRequestParameters:
    return ModelRequestParameters(
        function_tools=[
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.schema, strict=False
            )
            for t in tools
        ]
    )


def _silence() -> wire.ModelResponse:
    return wire.ModelResponse([wire.TextPart("(no reply)")])


def _blank(part: wire.ModelResponsePart) -> bool:
    """Text with nothing in it, not even an id or a signature that must go back."""
    return isinstance(part, wire.TextPart) and not (part.content.strip() or part.id or part.provider_details)


def _arguments(part: wire.ToolCallPart) -> str:
    return part.args if isinstance(part.args, str) else to_json(part.args or {})


def _allowed_name(tool: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", tool[:64]) or "_"


def _too_deep_to_send(arguments: str) -> bool:
    level = [json.loads(arguments)]
    for _ in range(_DEEPEST_SENT_BACK):
        inner = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for children in inner for child in children if isinstance(child, dict | list)]
    return bool(level)


def _make_sendable(part: wire.ToolCallPart, *, cut_off: bool) -> tuple[str, str, str] | None:
    """Mend a call that a strict server would refuse to be sent back, and then give it as it was made."""
    tool, raw = valid_text(part.tool_name[:100]), valid_text(_arguments(part))
    part.tool_name, part.args = _allowed_name(tool), to_json({"unreadable": raw[:500]})
    if cut_off:
        return tool, raw[:RAW_CHARS_KEPT], _CUT_OFF
    try:
        cleaned = clean_arguments(raw)
    except BadArguments as refusal:
        return tool, raw[:RAW_CHARS_KEPT], str(refusal)
    if not _too_deep_to_send(cleaned):
        part.args = cleaned
    return None if (part.tool_name, part.args) == (tool, cleaned) else (tool, cleaned, "")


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

        cut_off = response.parts[-1] if response.parts and response.finish_reason == "length" else None
        given = {
            str(number): as_made
            for number, part in enumerate(response.tool_calls)
            if (as_made := _make_sendable(part, cut_off=part is cut_off))
        }
        for each in response.parts:
            for name, value in vars(each).items():
                if isinstance(value, str):
                    setattr(each, name, valid_text(value))
        kept = dataclasses.replace(response, provider_url=None, metadata={"given": given} if given else None)
        return served | {
            "text": response.text,
            "reply": _RESPONSE.dump_json(kept, exclude=_NOT_KEPT, exclude_none=True).decode(),
            "finish_reason": response.finish_reason,
        }
