"""From an agent's name and options to pydantic-ai's model, with the key that belongs to its server."""

import inspect
import os
import re
from collections.abc import Callable
from typing import Any, cast
from urllib.parse import urlsplit

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import infer_provider_class

from trials.errors import BadInput, MissingKey
from trials.models.options import ModelOptions

NO_KEY = "none"
"""A server of one's own often needs no key, though its client insists on one."""
_OLLAMA = "http://localhost:11434/v1"
_MOVED_BY_VARIABLE = ("OPENAI", "ANTHROPIC", "OLLAMA", "VLLM")
_WITH_A_CLIENT_OF_THEIR_OWN = ("groq", "cohere", "huggingface")


class Connection:
    """`missing` says what key is needed before a request can be made. Settings can be checked without it."""

    def __init__(
        self,
        name: str,
        options: ModelOptions,
        client: httpx2.AsyncClient,
        infer: Callable[..., Any] = infer_model,
    ) -> None:
        self._name, self._options, self._client = name, options, client
        self.url = os.path.expandvars(options.base_url).strip() if options.base_url else None
        self.missing: MissingKey | None = None
        self.keyless = False
        self.uses_client = False
        try:
            if not name.partition(":")[2]:
                raise ValueError("the model's name is missing")
            self.model: Model = infer(name, provider_factory=self._provider)
        except (errors.UserError, ValueError, ImportError, httpx2.InvalidURL) as error:
            proxies = [each for each in os.environ if each.lower().endswith("_proxy")]
            of_proxy = proxies and re.search("proxy|port|url", str(error), re.IGNORECASE)
            advice = f" Check {', '.join(proxies)}." if of_proxy else ""
            raise BadInput(f"{error}{advice}") from None

    def with_profile(self, **changes: Any) -> Model:
        """The same model on the same client, with some of what pydantic-ai believes of it changed."""
        model: Any = self.model
        return cast(Model, type(model)(model.model_name, provider=model.provider, profile=changes))

    def _provider(self, name: str) -> Any:
        kind: Any = infer_provider_class(name)
        takes = inspect.signature(kind).parameters
        for option, parameter in (("base_url", "base_url"), ("api_key_env", "api_key")):
            if getattr(self._options, option) and parameter not in takes:
                raise BadInput(f"this provider takes no {parameter}. Try openai-chat:NAME.")
        self.uses_client = "http_client" in takes and name not in _WITH_A_CLIENT_OF_THEIR_OWN
        given: dict[str, Any] = {"http_client": self._client} if self.uses_client else {}
        stem = name.split("-")[0].upper()
        usual = _address(f"{stem}_BASE_URL", needed=not self.url) if stem in _MOVED_BY_VARIABLE else None
        if name == "ollama":
            usual = usual or _OLLAMA
        if address := self.url or usual:
            given |= {"base_url": address} if "base_url" in takes else {}
        variables = list(kind.credential_env_vars or [f"{stem}_API_KEY"])
        if self._options.api_key_env:
            variables = [self._options.api_key_env]
        elif self.url and _origin(self.url) != _origin(usual or self._home(kind, given)):
            variables = []  # A provider's usual key goes nowhere else, unless it is named.
        key = next(filter(None, map(_key, variables)), None)
        self.keyless = not key
        if "api_key" not in takes or not (address or kind.credential_env_vars or self._options.api_key_env):
            return self._with_its_own_credentials(kind, given)
        if not key and (self._options.api_key_env or not address):
            self.missing = MissingKey(f"{variables[0]} is not set, in the environment or in .env.")
        return kind(api_key=key or NO_KEY, **given)

    def _home(self, kind: Any, given: dict[str, Any]) -> str:
        """The provider's own address, if it has one."""
        try:
            return str(kind(**given | {"base_url": None, "api_key": NO_KEY}).base_url)
        except errors.UserError:
            return ""

    def _with_its_own_credentials(self, kind: Any, given: dict[str, Any]) -> Any:
        try:
            return kind(**given)
        except errors.UserError as error:
            raise MissingKey(re.split(" or pass it| To try ", str(error))[0]) from None


def _origin(url: str) -> tuple[str, str]:
    return urlsplit(url.lower())[:2]


def _value(variable: str) -> str:
    """Without the spaces, line ends and quotes that come with pasting."""
    return os.environ.get(variable, "").strip().strip("\"'").strip()


def _key(variable: str) -> str:
    if not re.fullmatch(r"[!-~]*", key := _value(variable)):
        raise BadInput(
            f"{variable} cannot be a key: it has a space, a line break or a letter that is not ASCII."
        )
    return key


def _address(variable: str, *, needed: bool) -> str:
    address = _value(variable)
    if needed and variable in os.environ and not re.match(r"https?://[^/\s]", address):
        raise BadInput(
            f"{variable} must be an address such as http://localhost:8000/v1, or not be set at all."
        )
    return address
