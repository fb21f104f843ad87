"""Reads a reply: what it cost, and whether it is the model's word or the server's."""

import re
from decimal import Decimal

from msgspec.structs import replace
from pydantic_ai import messages as wire

from trials.models import failures
from trials.models.attempt import Attempt, Failure
from trials.models.conversation import mend_and_keep
from trials.models.envelopes import stated_cost
from trials.models.prices import PriceList
from trials.models.transport import Exchange
from trials.play.tools import MAX_DEPTH, valid_text

MALFORMED = "Your reply held a tool call that the provider could not read, so nothing was done."
TOO_DEEP = f"Your reply was nested too deeply to read, so nothing was done. The limit is {MAX_DEPTH} levels."
_SLIP = re.compile(
    "MALFORMED_(?:FUNCTION_CALL|RESPONSE)|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS", re.IGNORECASE
)
_FILTERED = (
    "language",
    "safety",
    "recitation",
    "prohibited_content",
    "sensitive",
    "refusal",
    "guardrail_intervened",
)
_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")
_CUT_OFF = ("max_tokens", "model_length")


def read(response: wire.ModelResponse, seen: Exchange, prices: PriceList) -> Attempt:
    """Raises `Failure` unless the reply is one for the wake to take."""
    attempt = _usage(response, seen, prices)
    reason = _reason(response, seen)
    if "pup_limited" in reason:
        cause = "The provider has limited or disabled the account under its use policy: PUP_LIMITED_DISABLED."
        raise Failure("pause_all", cause, attempt=attempt)
    if "missing_thought_signature" in reason:
        raise Failure(
            "pause", "The provider refused the history: MISSING_THOUGHT_SIGNATURE.", attempt=attempt
        )
    if _SLIP.search(reason):
        if not response.tool_calls:
            raise Failure("slip", reason, attempt=attempt)
    elif reason in _FILTERED:
        response.finish_reason = "content_filter"
    elif reason in _CUT_OFF:
        response.finish_reason = "length"
    elif seen.response is not None and (said := failures.error_in(seen.body)):
        failure = failures.in_a_success(said, seen.response)
        if response.finish_reason == "error" or reason in _BROKEN_OFF:
            failure.billed = True
            failure.verdict = "retry" if failure.verdict == "no_reply" else failure.verdict
        failure.attempt = attempt
        raise failure
    elif response.finish_reason == "error" or reason in _BROKEN_OFF:
        raise Failure(
            "retry", f"the provider broke off its reply: {reason!r:.100}", billed=True, attempt=attempt
        )
    if not (response.parts or response.finish_reason or attempt.tokens) and seen.response is not None:
        raise failures.no_reply(seen.response)
    reply = mend_and_keep(response)
    return replace(attempt, text=response.text, reply=reply, finish_reason=response.finish_reason)


def _reason(response: wire.ModelResponse, seen: Exchange) -> str:
    """Why the reply ended, in the provider's own word. A gateway passes that on beside its own."""
    reason = str((response.provider_details or {}).get("finish_reason") or "")
    match seen.body:
        case {"choices": [{"native_finish_reason": str(native)}]} if _SLIP.search(native):
            reason = native
        case {"candidates": [{"finishReason": str(native)}, *_]}:
            reason = native
    return reason.lower()


def _usage(response: wire.ModelResponse, seen: Exchange, prices: PriceList) -> Attempt:
    """A count that the server left out is None, and so is a cost that needs it."""
    usage, details = response.usage, response.provider_details or {}
    attempt = Attempt(served_model=valid_text(response.model_name or "") or None)
    if usage.input_tokens:
        attempt.input_tokens = usage.input_tokens
        attempt.cached_tokens, attempt.cache_write_tokens = usage.cache_read_tokens, usage.cache_write_tokens
    if usage.output_tokens or (usage.input_tokens and not response.parts):
        attempt.output_tokens = usage.output_tokens
        attempt.reasoning_tokens = usage.output_reasoning_tokens or usage.details.get("reasoning_tokens", 0)
    if stated := usage.cost or stated_cost(seen.body):
        attempt.cost_usd = Decimal(stated).quantize(Decimal("1e-8"))
    elif attempt.input_tokens and attempt.output_tokens is not None:
        attempt.cost_usd = prices.cost(usage, details.get("service_tier"))
    return attempt
