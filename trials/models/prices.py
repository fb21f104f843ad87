"""What a model's tokens cost. An unknown price is None, never 0."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from genai_prices import Usage, calc_price
from genai_prices.types import ModelPrice

from trials.models.options import ModelOptions

_PLACES = Decimal("1e-8")


class PriceList:
    """The study's own prices if it gives any, or else those that genai-prices lists."""

    def __init__(self, model: str, options: ModelOptions) -> None:
        self._own = own = options.prices
        self._tier = options.tier_asked
        self._listed = None if own else _listed(model)
        self.known = bool(own or self._listed)

    def cost(self, usage: Any, tier: str | None = None) -> Decimal | None:
        """`usage.input_tokens` includes those read from and written to the cache, each priced once.

        `tier` is the one that served the request, if the provider says. It need not be the one asked for.
        """
        if own := self._own:
            cached, written = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
            total: Decimal = (
                max(usage.input_tokens - cached - written, 0) * own.input
                + cached * (own.input if own.cached is None else own.cached)
                + written * (own.input if own.cache_write is None else own.cache_write)
                + usage.output_tokens * own.output
            )
            return (total / 1_000_000).quantize(_PLACES)
        if not self._listed:
            return None
        prices: ModelPrice = self._listed.get_prices(
            datetime.now(UTC), _context(self._listed, tier or self._tier)
        )
        try:
            return prices.calc_price(usage)["total_price"].quantize(_PLACES)
        except ValueError:
            return None  # The server's counts contradict each other.

    def estimate(self, *, fresh: int, output: int, cached: int = 0, written: int = 0) -> Decimal:
        """The cost of so many tokens, or 0 if the price is unknown."""
        usage = Usage(
            input_tokens=fresh + cached + written,
            cache_read_tokens=cached,
            cache_write_tokens=written,
            output_tokens=output,
        )
        return self.cost(usage) or Decimal(0)

    def at_most(self, prompt: int, output: int) -> Decimal:
        """The cost if none of the prompt is read from the cache, and a cheaper tier is not granted."""
        tier = "default" if self._tier == "flex" else self._tier
        writing = {"cache_write_tokens": prompt, "cache_write_1h_tokens": prompt}
        return max(
            self.cost(Usage(input_tokens=prompt, output_tokens=output, **cache), tier) or Decimal(0)
            for cache in ({}, writing)
        )


def _listed(model: str) -> Any:
    provider, _, name = model.partition(":")
    try:
        return calc_price(
            Usage(input_tokens=1), name, provider_id=provider.removesuffix("-chat").removesuffix("-responses")
        ).model
    except LookupError:
        return None


def _context(model: Any, tier: str | None) -> dict[str, str] | None:
    if tier == "flex" and all(
        variant.when != {"service_tier": tier} for variant in model.price_variants or ()
    ):
        return {"processing": "batch"}  # Gemini's flex has no list of its own, and costs as its batches do.
    return {"service_tier": tier} if tier else None
