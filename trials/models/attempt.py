"""One request to a model, as `model_calls` records it, and the ways in which it can fail."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct

CHECK_THE_ADDRESS = "Check the model's name and the base URL, which for a compatible server ends in /v1."
STOPPED_IN_FLIGHT = "The runner stopped before the reply came."

Verdict = Literal[
    "slip",  # The model made a call that its server could not read.
    "content_filter",
    "context_overflow",
    "resend",  # The request has been put right, and can go again at once.
    "retry",  # Waiting may mend it.
    "no_reply",  # Something answered, but not as a model's server does.
    "unreachable",
    "pause",  # This request will never be answered.
    "pause_all",  # Nor will any other to this model.
]


class Attempt(Struct, omit_defaults=True):
    """Its fields are columns of `model_calls`. One with a `finish_reason` or a `reply` settles its turn."""

    turn: int = 0
    prompt: str | None = None
    served_model: str | None = None
    text: str | None = None
    reply: str | None = None
    as_received: str | None = None
    finish_reason: str | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost_usd: Decimal | None = None
    reserved_usd: Decimal | None = None
    prompt_cut: bool | None = None
    seconds: float | None = None
    error: str | None = None

    @property
    def settled(self) -> bool:
        return bool(self.reply or self.finish_reason)

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)


class Failure(Exception):
    """A request with no usable reply.

    `billed` says that the provider may have charged for it. `attempt` has whatever usage was reported.
    """

    def __init__(
        self,
        verdict: Verdict,
        cause: str,
        *,
        billed: bool = False,
        wait: float | None = None,
        attempt: Attempt | None = None,
    ) -> None:
        super().__init__(cause)
        self.verdict, self.cause, self.billed, self.wait = verdict, cause, billed, wait
        self.attempt = attempt or Attempt()
