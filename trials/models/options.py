"""What a study can say about a model."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from trials.inputs import Strict, seconds

CONNECTION = (
    *("base_url", "api_key_env", "prices", "tier", "context_window", "allow_retired"),
    *("request_timeout", "outage_limit", "retry_delay"),
)
"""The options of a model that may change when a study is resumed."""
EFFORTS = ("minimal", "low", "medium", "high", "xhigh", "max")


def _duration(text: str) -> str:
    seconds(text)
    return text


def _thinking(given: Any) -> Any:
    level = given.strip().lower() if isinstance(given, str) else given
    if not (level is None or isinstance(level, bool) or level in EFFORTS):
        raise ValueError(f"{given!r} is not true, false or one of {', '.join(EFFORTS)}")
    return level


def _sampling(given: dict[str, Any]) -> dict[str, Any]:
    return {key: _thinking(value) if key == "thinking" else value for key, value in given.items()}


Duration = Annotated[str, AfterValidator(_duration)]
Rate = Annotated[Decimal, Field(ge=0, le=10**6)]


class Prices(Strict):
    """In dollars for a million tokens. Cached tokens cost the same as input unless priced apart."""

    input: Rate
    output: Rate
    cached: Rate | None = None
    cache_write: Rate | None = None


class ModelOptions(Strict):
    base_url: str | None = None
    api_key_env: str | None = None
    prices: Prices | None = None
    tier: Literal["flex"] | None = None
    context_window: int | None = Field(default=None, ge=1)
    allow_retired: bool = False
    request_timeout: Duration | None = None
    outage_limit: Duration = "6h"
    retry_delay: Duration = "1s"
    max_tokens: int | None = Field(default=None, ge=1)
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    thinking: Annotated[bool | str | None, BeforeValidator(_thinking)] = None
    cache: bool = True
    sampling: Annotated[dict[str, Any], AfterValidator(_sampling)] = Field(
        default={}, description="Any other of pydantic-ai's model settings."
    )

    @property
    def settings(self) -> dict[str, Any]:
        """What the study asks to have sent, under pydantic-ai's names."""
        own = self.model_dump(include={"max_tokens", "temperature", "top_p", "thinking"}, exclude_none=True)
        return own | ({"service_tier": self.tier} if self.tier else {}) | self.sampling

    @property
    def tier_asked(self) -> str | None:
        return self.sampling.get("openai_service_tier") or self.sampling.get("service_tier") or self.tier

    @property
    def timeout(self) -> str:
        """A flex request can wait a quarter of an hour before its reply is begun."""
        return self.request_timeout or ("30m" if self.tier_asked == "flex" else "10m")
