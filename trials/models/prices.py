"""What a model's tokens cost. An unknown price is None, never 0."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from genai_prices import Usage, calc_price
from genai_prices.types import ModelPrice

from trials.models.options import Prices

_PLACES = Decimal("1e-8")


class PriceList:
    """The study's own prices if it gives any, or else those that genai-prices lists."""

    def __init__(self, model: str, own: Prices | None) -> None:
        self._own = own
        self._listed = None if own else _listed(model)
        self.known = bool(own or self._listed)

    def cost(self, usage: Any) -> Decimal | None:
        """`usage.input_tokens` includes those read from and written to the cache, each priced once."""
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
        prices: ModelPrice = self._listed.get_prices(datetime.now(UTC))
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
        """The cost if none of the prompt is read from the cache."""
        fresh = self.estimate(fresh=prompt, output=output)
        return max(fresh, self.estimate(fresh=0, written=prompt, output=output))


def _listed(model: str) -> Any:
    provider, _, name = model.partition(":")
    try:
        return calc_price(
            Usage(input_tokens=1), name, provider_id=provider.removesuffix("-chat").removesuffix("-responses")
        ).model
    except LookupError:
        return None
