"""How requests are put to one model: its settings, its caching, and the field for its reply limit."""

import json
from collections.abc import Callable, Sequence
from functools import cache, partial
from hashlib import blake2b
from typing import Any, cast

from pydantic_ai import native_tools
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from memory.memory_tool import MemoryTool
from trials.errors import BadInput
from trials.inputs import seconds
from trials.models import settings
from trials.models.connection import Connection
from trials.models.conversation import Conversation
from trials.models.options import ModelOptions
from trials.models.transport import Transport
from trials.models.window import Window
from trials.play.tools import Tool
from trials.secrets import hide, secrets_of

ROOM_TO_THINK = 32_000
ROOM_TO_ANSWER = 8_192
_LARGE_WINDOW = 1_000_000
"""For a maker's own model whose window is not listed, until a refusal says otherwise."""
_MAKERS = ("openai", "anthropic", "google")
_CACHING_OF_TURNS = ("anthropic_cache", "anthropic_cache_messages")
_NEWER_FIELD = "openai_chat_supports_max_completion_tokens"


class Client:
    """Raises `BadInput`, before any request, if the model cannot be asked as the options say."""

    def __init__(self, name: str, options: ModelOptions) -> None:
        self._options, self.transport = options, Transport()
        self.connection = connection = Connection(
            name, options, self.transport.client(seconds(options.timeout))
        )
        self.model = model = connection.model
        known = model.profile.get("context_window") or model.model_name.startswith("gemini-")
        self._is_listed = model.system in _MAKERS and bool(known)
        if hide(sampling := json.dumps(options.sampling), secrets_of(None, options.api_key_env)) != sampling:
            raise BadInput("sampling is stored, so it cannot hold a key. Use api_key_env.")
        if not options.allow_retired:
            settings.require_in_service(model)
        self.window = self._window()
        own = self._caching() | self._fixed_settings() | {"max_tokens": self.window.ceiling}
        self._settings = own | options.settings
        is_claude = model.system == "anthropic" and "claude" in model.model_name
        describe = partial(_describe, is_claude=is_claude)
        self._parameters: Callable[[Sequence[Tool]], ModelRequestParameters] = cache(describe)
        self._field_was_changed = False
        if connection.uses_client:
            # Fitting the tools' schemas to a model is a third of a turn's CPU, so it is done once.
            self._parameters = cache(lambda tools: model.customize_request_parameters(describe(tools)))
            # Compatible servers all read `max_tokens`, and many ignore the newer name.
            is_compatible = model.system == "openai" and not self._is_listed
            newer = not is_compatible or "openai.com" in (model.base_url or "")
            self._use_field(newer=newer and bool(model.profile.get(_NEWER_FIELD, True)))
            self.transport.aim_at(settings.require_sent(self.model, options.settings, own))
        else:
            settings.require_known(model, options.settings)
        if connection.missing:
            raise connection.missing

    def _window(self) -> Window:
        asked, profile = self._options.settings, self.model.profile
        # A server of one's own may give any window to a model of a known name.
        listed = profile.get("context_window") if self._is_listed or not self.connection.url else None
        listed = listed or (_LARGE_WINDOW if self._is_listed else None)
        ceiling = ROOM_TO_THINK * (2 if asked.get("thinking") in ("xhigh", "max") else 1)
        if self._is_listed and not profile.get("supports_thinking"):
            ceiling = ROOM_TO_ANSWER
        size = self._options.context_window or listed
        return Window(size, asked.get("max_tokens", ceiling), chosen="max_tokens" in asked)

    def _fixed_settings(self) -> dict[str, Any]:
        """Retrying is Daybook's job, and pydantic-ai is not to add to the brief for some models only."""
        fixed = {"max_retries": 0, "timeout": seconds(self._options.timeout), "framing_announcement": "never"}
        if taken := fixed.keys() & self._options.sampling.keys():
            raise BadInput(
                f"sampling.{min(taken)} is Daybook's to set. See request_timeout and outage_limit."
            )
        sdk: Any = getattr(self.model, "client", None)
        if hasattr(sdk, "max_retries"):
            # Given as a setting, this has the SDK's client copied, and each copy starts a thread.
            sdk.max_retries = fixed.pop("max_retries")
        return fixed

    def _caching(self) -> dict[str, Any]:
        """Claude keeps the brief and the tools for an hour, so that they outlast a wait between wakes."""
        options = self._options
        if any(name.startswith(("cache", "anthropic_cache")) for name in options.sampling):
            return {}
        if not (options.cache and self.model.system == "anthropic"):
            return {"cache": options.cache}
        turns = (
            "anthropic_cache" if self.model.profile.get("supports_auto_cache") else "anthropic_cache_messages"
        )
        return {"anthropic_cache_tool_definitions": "1h", "anthropic_cache_instructions": "1h", turns: "5m"}

    def _use_field(self, *, newer: bool) -> None:
        self.model = self.connection.with_profile(json_schema_transformer=None, **{_NEWER_FIELD: newer})

    def change_field(self) -> bool:
        """Send the reply limit under its other name from now on, unless that has been tried."""
        if self._field_was_changed or not self.connection.uses_client:
            return False
        self._field_was_changed = True
        self._use_field(newer=not self.model.profile.get(_NEWER_FIELD))
        return True

    async def ask(self, conversation: Conversation, limit: int) -> ModelResponse:
        chosen = self._settings | {"max_tokens": limit}
        if self._options.cache and self._is_listed and self.model.system == "openai":
            # OpenAI sends requests that share this key to the machine that has their prefix.
            key = blake2b(conversation.brief.encode(), digest_size=8).hexdigest()
            chosen.setdefault("openai_prompt_cache_key", key)
        if not conversation.tools:
            # No later turn will read this one from the cache, so writing it there would be paid for in vain.
            chosen = {key: value for key, value in chosen.items() if key not in _CACHING_OF_TURNS}
        return await model_request(
            self.model,
            conversation.request(),
            model_settings=cast(ModelSettings, chosen),
            model_request_parameters=self._parameters(conversation.tools),
            instrument=False,
        )


def _describe(tools: Sequence[Tool], *, is_claude: bool) -> ModelRequestParameters:
    """Claude was trained on Anthropic's own definition of the memory tool, and gets that in place of ours."""
    is_native = is_claude and any(tool.function is MemoryTool.memory for tool in tools)
    return ModelRequestParameters(
        native_tools=[native_tools.MemoryTool()] if is_native else [],
        function_tools=[
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.schema, strict=False
            )
            for t in tools
        ],
    )
