"""What an error means. Servers disagree about statuses, so their words come first."""

import re
from typing import Any

import httpx2
from pydantic_ai import exceptions as errors

from trials.models.attempt import CHECK_THE_ADDRESS, Failure, Verdict
from trials.models.envelopes import REPLY_KEYS
from trials.models.transport import Exchange

_PASSING = (408, 409, 425, 429, 498, 499)
_TIMED_OUT = (408, 504, 524)
"""A gateway gave up waiting, and the model behind it may have gone on."""
_SPOKEN = {"error", "errors", "message", "msg", "detail", "code", "type", "status", "raw", "metadata"}
"""An error's other fields may echo the prompt or the reply, which could hold any words."""

_QUOTA = "insufficient quota|exceeded (?:your )?current quota"

# The first that fits decides. Words are separated by spaces, since codes are read with spaces for `_`.
_WORDS: list[tuple[str, Verdict, str]] = [
    (
        r"tool use failed|output parse failed|failed to call a function|tool call validation failed"
        r"|(?:error parsing|failed to parse|could not parse) (?:the )?(?:tool|function) ?call"
        r"|malformed (?:function|tool) call|failed to parse input at pos|xml syntax error"
        r"|model produced (?:invalid sequence|output that does not match)|unexpected tokens remaining in",
        "slip",
        "",
    ),
    (
        r"credit balance|insufficient (?:account )?(?:balance|credit|fund)|(?:out of|no|more) credits"
        r"|balance is (?:too low|insufficient)|payment required|spend(?:ing)? limit|billing hard limit"
        r"|budget (?:has been )?exceeded|account (?:is|has been) (?:suspended|disabled|deactivated)"
        r"|arrearage|credits are (?:depleted|exhausted)|used all (?:\w+ )*credits",
        "pause_all",
        "The account cannot pay for this.",
    ),
    (r"request too large", "context_overflow", ""),
    (
        r"throttl|rate ?limit|rate-limited|too many requests|(?:per|this|each) (?:min|sec)|\b[rt]pm\b"
        r"|please wait|overloaded|loading model|resource exhausted|try again in",
        "retry",
        "",
    ),
    (
        r"context (?:length|window|size|limit)|(?:prompt|input) (?:is )?too long|too many (?:input )?tokens"
        r"|max(?:imum)? (?:model|prompt|input|sequence) len|max new tokens. must be|input token count"
        r"|exceeds the context|range of input length|exceeded model token limit|prompt token count",
        "context_overflow",
        "",
    ),
    (
        r"content (?:filter|policy|management policy|exists risk)|data ?inspection ?failed|was flagged",
        "content_filter",
        "",
    ),
    (_QUOTA, "pause_all", "The account cannot pay for this."),
    (
        r"(?:invalid|incorrect|missing) (?:x-)?api.?key|api key not valid|authentication error",
        "pause_all",
        "",
    ),
    (
        r"unexpected endpoint|invalid url|unknown (?:url|model)|model\b.{0,80}\b(?:not found|does not exist)",
        "pause_all",
        CHECK_THE_ADDRESS,
    ),
    (
        r"does not support tools|--jinja|--enable-auto-tool-choice|requires more system memory",
        "pause_all",
        "",
    ),
    (
        r"jinja|roles must alternate|unexpected role",
        "pause",
        "The server's chat template refuses the request.",
    ),
]
_RULES = [(re.compile(words, re.IGNORECASE), verdict, advice) for words, verdict, advice in _WORDS]


def words_of(body: Any, depth: int = 6) -> str:
    """What an error's body says, in whichever fields its server uses."""
    if not depth or body is None:
        return ""
    if isinstance(body, dict):
        body = [value for key, value in body.items() if key.lower() in _SPOKEN]
    if isinstance(body, list):
        return " ".join(filter(None, (words_of(item, depth - 1) for item in body[:20])))
    return str(body)[:2000]


def error_in(body: Any) -> Any:
    """The error that an answer holds though its status is 200."""
    if not isinstance(body, dict):
        return None
    choices = body.get("choices")
    if isinstance(choices, list) and choices and isinstance(choices[0], dict):
        return choices[0].get("error")
    if any(body.get(key) for key in REPLY_KEYS if key != "choices"):
        return body.get("error") if body.get("status") == "failed" else None
    return body.get("error") or (body if body.keys() & {"message", "msg", "detail"} else None)


def judge(error: Exception, seen: Exchange) -> Failure:
    """`error` was raised in making the request, or in reading the answer."""
    named = f"{type(error).__name__}: {error}"
    if seen.response is not None and seen.response.is_success:
        if said := error_in(seen.body):
            return in_a_success(said, seen.response)
        if any(map(seen.field, REPLY_KEYS)):
            return Failure("pause", f"Daybook cannot read this reply, which is kept. {named}", billed=True)
        return no_reply(seen.response)
    if seen.response is not None and seen.response.is_redirect:
        return Failure(
            "pause_all",
            f"The server redirects to {seen.response.headers.get('location')}. {CHECK_THE_ADDRESS}",
        )
    if isinstance(error, errors.ModelHTTPError):
        words = words_of(seen.body or error.body) or str(error.body)
        return _refusal(error, words, named, error.retry_after or _retry_after(seen.response))
    ours = _caused_by(error, httpx2.LocalProtocolError, httpx2.UnsupportedProtocol, UnicodeError)
    if isinstance(error, errors.ModelConnectionError) and not ours:
        if error.phase in ("connect", "pool") or _caused_by(error, httpx2.ProxyError):
            return Failure("unreachable", named)
        if error.phase or not seen.request or _caused_by(error, httpx2.HTTPError):
            return Failure("retry", named, billed=True)
    if _caused_by(error, httpx2.TransportError, httpx2.DecodingError) and not ours:
        return Failure("retry", named, billed=True)
    origin = f" ({type(error.__cause__).__name__})" if error.__cause__ else ""
    return Failure(
        "pause_all", f"The request could not be made, through no fault of the server's. {named}{origin}"
    )


def in_a_success(said: Any, response: httpx2.Response) -> Failure:
    words, wait = words_of(said), _retry_after(response)
    cause = f"The server said, with status {response.status_code}: {words}"
    code = str(said.get("code")) if isinstance(said, dict) else ""
    if found := _by_words(words, cause, wait):
        return found
    return (
        _by_status(int(code), cause, wait) if re.fullmatch(r"[45]\d\d", code) else Failure("no_reply", cause)
    )


def _retry_after(response: httpx2.Response | None) -> float | None:
    wait = "" if response is None else response.headers.get("retry-after", "")
    return float(wait) if re.fullmatch(r"\d{1,9}(?:\.\d+)?", wait) else None


def no_reply(response: httpx2.Response) -> Failure:
    said = " ".join(response.text[:300].split())
    return Failure("no_reply", f"The server's answer is not a model's reply: {said!r}", billed=True)


def _refusal(error: errors.ModelHTTPError, words: str, cause: str, wait: float | None) -> Failure:
    status = error.status_code
    if status == 402 or (status == 429 and "PerDay" in str(error.body)):
        return Failure("pause_all", cause)
    if status == 429:
        words = re.sub("(?i)too many tokens", "throttled", words)
    if found := _by_words(words, cause, wait):
        return found
    if isinstance(error, errors.ModelContextWindowExceededError):
        return Failure("context_overflow", cause)
    if isinstance(error, errors.ModelAuthenticationError | errors.ModelQuotaExceededError):
        return Failure("pause_all", cause)
    return _by_status(status, cause, wait)


def _by_words(words: str, cause: str, wait: float | None) -> Failure | None:
    plain = words.replace("_", " ")
    for pattern, verdict, advice in _RULES:
        if pattern.search(plain):
            if wait and pattern.pattern == _QUOTA:
                return Failure("retry", cause, wait=wait)  # An empty account has no time at which it fills.
            return Failure(verdict, f"{cause} {advice}".strip(), billed=verdict == "slip", wait=wait)
    return None


def _by_status(status: int, cause: str, wait: float | None) -> Failure:
    if status in (404, 405, 501):
        return Failure("pause_all", f"{cause} {CHECK_THE_ADDRESS}")
    if status in (401, 402, 403, 407):
        return Failure("pause_all", cause)
    if status < 500 and status not in _PASSING and not wait:
        return Failure("pause", cause)
    return Failure("retry", cause, billed=status in _TIMED_OUT, wait=wait)


def _caused_by(error: BaseException | None, *kinds: type[Exception]) -> bool:
    return error is not None and (isinstance(error, kinds) or _caused_by(error.__cause__, *kinds))
