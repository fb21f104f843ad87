"""What a study can say about a model."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from trials.inputs import Strict, seconds

CONNECTION = ("base_url", "api_key_env", "prices", "request_timeout", "outage_limit", "retry_delay")
"""The options of a model that may change when a study is resumed."""


def _duration(text: str) -> str:
    seconds(text)
    return text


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
    request_timeout: Duration = "10m"
    outage_limit: Duration = "6h"
    retry_delay: Duration = "1s"
    max_tokens: int = Field(default=8192, ge=1)
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    thinking: bool | str | None = None
    cache: bool = True
    sampling: dict[str, Any] = Field(default={}, description="Any other of pydantic-ai's model settings.")
