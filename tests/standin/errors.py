"""Each provider's own status and body for each kind of error."""

# For each kind: OpenAI's status, type, code and message; Anthropic's status, type and message;
# Gemini's status, name, message and details.
ERRORS = {
    "rate_limit": (
        (429, "requests", "rate_limit_exceeded", "Rate limit reached. Please try again."),
        (429, "rate_limit_error", "This request would exceed the rate limit for your organization."),
        (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", None),
    ),
    "server_error": (
        (500, "server_error", None, "The server had an error while processing your request."),
        (500, "api_error", "Internal server error"),
        (500, "INTERNAL", "An internal error has occurred.", None),
    ),
    "overloaded": (
        (503, "server_error", None, "The engine is currently overloaded, please try again later."),
        (529, "overloaded_error", "Overloaded"),
        (503, "UNAVAILABLE", "The model is overloaded. Please try again later.", None),
    ),
    "bad_key": (
        (401, "invalid_request_error", "invalid_api_key", "Incorrect API key provided: {detail}."),
        (401, "authentication_error", "invalid x-api-key {detail}"),
        (400, "INVALID_ARGUMENT", "API key {detail} not valid.", {"reason": "API_KEY_INVALID"}),
    ),
    "no_model": (
        (404, "invalid_request_error", "model_not_found", "The model does not exist."),
        (404, "not_found_error", "model: not found"),
        (404, "NOT_FOUND", "The model is not found for API version v1beta.", None),
    ),
    "no_quota": (
        (429, "insufficient_quota", "insufficient_quota", "You exceeded your current quota."),
        (400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
        (
            429,
            "RESOURCE_EXHAUSTED",
            "You exceeded your current quota.",
            {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]},
        ),
    ),
    "too_long": (
        (400, "invalid_request_error", "context_length_exceeded", "Your input exceeds the context window."),
        (400, "invalid_request_error", "prompt is too long: 200251 tokens > 200000 maximum"),
        (
            400,
            "INVALID_ARGUMENT",
            "The input token count (1200293) exceeds the maximum number of tokens allowed (1048576).",
            None,
        ),
    ),
    "invalid": (
        (400, "invalid_request_error", None, "Invalid request: {detail}"),
        (400, "invalid_request_error", "Invalid request: {detail}"),
        (400, "INVALID_ARGUMENT", "Invalid request: {detail}", None),
    ),
}


def error(form, fault, detail):
    """The status, the headers and the body."""
    openai, anthropic, gemini = ERRORS[fault.kind]
    wait = fault.retry_after
    if form == "gemini":
        status, name, message, more = gemini
        # Gemini says how long to wait in the body, not in a header.
        details = [{"retryDelay": f"{wait}s"}] if wait else [more] if more else []
        body = {"code": status, "message": message.format(detail=detail), "status": name, "details": details}
        return status, {}, {"error": body}
    headers = {"retry-after": f"{wait:g}"} if wait else {}
    if form == "anthropic":
        status, kind, message = anthropic
        body = {"type": kind, "message": message.format(detail=detail)}
        return status, headers, {"type": "error", "error": body}
    status, kind, code, message = openai
    body = {"message": message.format(detail=detail), "type": kind, "param": None, "code": code}
    return status, headers, {"error": body}
