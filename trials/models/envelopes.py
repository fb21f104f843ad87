"""Puts a readable answer into the shape that its wire format prescribes, so that no SDK throws it away."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from trials.play.spelling import decoded
from trials.play.tools import arguments_as_text

Json = dict[str, Any]


def mend(path: str, body: Json) -> None:
    """In place. `path` is the request's, and tells the format. What is no reply at all is left alone."""
    for ending, key, mender in _FORMATS:
        if path.endswith(ending) and body.get(key) is not None:
            mender(body)


def stated_cost(body: Any) -> Decimal | None:
    """What the provider says that it charged, in dollars, in the fields that the known ones use."""
    usage = _table(_table(body).get("usage"))
    cost = usage.get("cost")
    figures = [
        _number(_table(cost).get("total_cost", cost)) or _number(usage.get("estimated_cost")),
        _number(usage.get("cost_in_usd_ticks")) / 10**10,
    ]
    if usage.get("is_byok"):  # OpenRouter's own figure is then only its fee.
        figures[0] += _number(_table(usage.get("cost_details")).get("upstream_inference_cost"))
    return next((Decimal(str(figure)) for figure in figures if 0 < figure < 10**6), None)


def _table(given: Any) -> Json:
    return given if isinstance(given, dict) else {}


def _tables(given: Any) -> list[Json]:
    given = decoded(given) if isinstance(given, str) else given
    return [item for item in (given if isinstance(given, list) else [given]) if isinstance(item, dict)]


def _number(given: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(number := float(given)):
            return max(number, 0)
    return 0


def _count(table: Any, *names: str) -> int:
    return next((int(n) for name in names if 0 < (n := _number(_table(table).get(name))) < 10**9), 0)


def _as_object(arguments: Any) -> Json:
    """Under `arguments`, text is understood or refused by the wake like any other call's."""
    return arguments if isinstance(arguments, dict) else {"arguments": arguments} if arguments else {}


def _require_text(table: Json, **defaults: str) -> None:
    for name, default in defaults.items():
        if not isinstance(table.get(name), str):
            table[name] = default


def _chat(body: Json) -> None:
    if not (choices := _tables(body["choices"])):
        return
    messages = [_table(each.get("message") or each.get("delta")) for each in choices]
    first, message, calls = choices[0], messages[0], list[Json]()
    # Some gateways put the text in one choice, and each call in another.
    for each in messages:
        made = [call["function"] for call in calls]
        calls += [call for call in _chat_calls(each) if call["function"] not in made]
    if calls or "tool_calls" in message:
        message["tool_calls"] = calls or None
    if message.get("function_call"):
        del message["function_call"]
    if not message.get("content") and first.get("text"):
        message["content"] = first["text"]
    if isinstance(message.get("content"), dict):
        message["content"] = json.dumps(message["content"])
    message["role"] = "assistant"
    first |= {"index": 0, "message": message}
    if first.get("logprobs") and "content" not in _table(first["logprobs"]):
        first["logprobs"] = None
    _require_text(body, id="", model="")
    created = body.get("created")
    body |= {"object": "chat.completion", "choices": [first]}
    body["created"] = created if isinstance(created, int) and 0 <= created < 10**11 else 0
    _openai_usage(body, "prompt_tokens", "completion_tokens")


def _chat_calls(message: Json) -> list[Json]:
    blocks = message.get("content") if isinstance(message.get("content"), list) else []
    calls = (
        _tables(message.get("tool_calls"))
        or _tables(message.get("function_call"))
        or [block for block in _tables(blocks) if block.get("type") in ("tool_use", "function_call")]
    )
    for call in calls:
        function = _table(call.get("function")) or call
        given = next((function[key] for key in ("arguments", "parameters", "input") if key in function), None)
        call["function"] = {"name": str(function.get("name") or ""), "arguments": arguments_as_text(given)}
        call |= {"type": "function", "id": str(call.get("id") or "call")}
    return calls


def _responses(body: Json) -> None:
    body["output"] = _tables(body["output"])
    for item in body["output"]:
        if item.get("type") == "function_call":
            item["arguments"] = arguments_as_text(item.get("arguments"))
            _require_text(item, name="", call_id="call")
        elif item.get("type") == "message" and isinstance(item.get("content"), str):
            item["content"] = [{"type": "output_text", "text": item["content"], "annotations": []}]
    _openai_usage(body, "input_tokens", "output_tokens")


def _openai_usage(body: Json, prompt_key: str, reply_key: str) -> None:
    """Make the prompt's count include the cache, and the reply's include reasoning, as OpenAI's do."""
    usage = body.get("usage")
    if not isinstance(usage, dict):
        body.pop("usage", None)
        return
    prompt = _count(usage, prompt_key, "prompt_tokens", "input_tokens")
    reply = _count(usage, reply_key, "completion_tokens", "output_tokens")
    total = _count(usage, "total_tokens")
    details = {key: _table(usage.get(f"{key}_details")) for key in (prompt_key, reply_key)}
    cached = _count(details[prompt_key], "cached_tokens") or _count(
        usage, "cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens"
    )
    reasoning = _count(details[reply_key], "reasoning_tokens") or _count(usage, "reasoning_tokens")
    if reply and not prompt:
        prompt = max(total - reply, 0)
    if prompt and (cached > prompt or total == prompt + cached + reply != prompt + reply + reasoning):
        prompt += cached
    if prompt and (unlisted := total - prompt - reply) > 0:
        reasoning, reply = reasoning or (unlisted if reply else 0), reply + unlisted
    elif reasoning > reply:
        reply += reasoning
    usage |= {prompt_key: prompt, reply_key: reply, "total_tokens": prompt + reply}
    for key, name, count in (
        (prompt_key, "cached_tokens", cached),
        (reply_key, "reasoning_tokens", reasoning),
    ):
        if count or details[key] or usage.get(f"{key}_details") is not None:
            usage[f"{key}_details"] = details[key] | ({name: count} if count else {})


def _anthropic(body: Json) -> None:
    content = body["content"]
    body["content"] = [{"type": "text", "text": content}] if isinstance(content, str) else _tables(content)
    for block in body["content"]:
        if block.get("type") == "tool_use":
            block["input"] = _as_object(block.get("input"))
            _require_text(block, name="", id="call")
    usage = body["usage"] = _table(body.get("usage"))
    usage |= {name: _count(usage, name) for name in ("input_tokens", "output_tokens")}


def _gemini(body: Json) -> None:
    candidates = _tables(body["candidates"])
    parts = [_tables(_table(each.get("content")).get("parts")) for each in candidates]
    for call in (part["functionCall"] for each in parts for part in each if part.get("functionCall")):
        if "args" in call:
            call["args"] = _as_object(call["args"])
    calling = [each for each in parts if any(part.get("functionCall") for part in each)]
    if calling and calling[0] is not parts[0]:
        candidates[0]["content"] = {"role": "model", "parts": parts[0] + calling[0]}


_FORMATS: tuple[tuple[str, str, Callable[[Json], None]], ...] = (
    ("/chat/completions", "choices", _chat),
    ("/responses", "output", _responses),
    ("/messages", "content", _anthropic),
    (":generateContent", "candidates", _gemini),
)
REPLY_KEYS = [key for _, key, _ in _FORMATS]
"""Where each format has the model's reply."""
