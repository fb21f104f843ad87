"""The four wire formats: how each request is read, and each reply written."""

import json
from typing import NamedTuple

from tests.standin.rules import arguments
from tests.standin.talk import Ask, Exchange, Invalid, require, signature


class Raw(NamedTuple):
    """JSON text to put in a reply as it is, where a format carries arguments as an object."""

    text: str


_NATIVE = {"memory_20250818": {"type": "object", "properties": {"command": {"enum": ["view"]}}}}


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content or ())


def _as_text(given):
    return given if isinstance(given, str) else json.dumps(given)


def _known(body, keys):
    require(body.keys() <= set(keys.split()), f"unknown parameters {body.keys() - set(keys.split())}")


def _answer(ask, call_id, text):
    require(ask.exchanges, "a tool result must follow a call")
    ask.exchanges[-1].results.append((call_id, text))


def _prompt(ask, text):
    last = ask.exchanges[-1] if ask.exchanges else Exchange()
    # Mistral refuses this, and Anthropic names it as a cause of empty replies.
    require(not last.calls, "a user message cannot follow a tool's result")
    ask.prompts.append(text)


def read_chat(body, path):
    _known(
        body,
        "model messages tools tool_choice stream max_tokens max_completion_tokens temperature top_p seed "
        "reasoning_effort parallel_tool_calls prompt_cache_key prompt_cache_options service_tier",
    )
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in body.get("tools", ())}
    ask = Ask(body["model"], tools=tools)
    for message in body["messages"]:
        text = _text(message.get("content"))
        match message["role"]:
            case "system" | "developer":
                ask.brief += text
            case "user":
                _prompt(ask, text)
            case "tool":
                _answer(ask, message["tool_call_id"], text)
            case "assistant":
                require(message.get("tool_calls") != [], "tool_calls is an empty array")
                calls = [
                    (call["id"], call["function"]["name"], arguments(call["function"]["arguments"]))
                    for call in message.get("tool_calls", ())
                ]
                thought = message.get("reasoning_content")
                ask.exchanges.append(Exchange(text, [(thought, None)] if thought else [], calls))
            case role:
                raise Invalid(f"unknown role {role}")
    return ask


def write_chat(ask, say, reply_id):
    message, usage = {"role": "assistant", "content": say.text or None}, say.usage
    if say.thought:
        message["reasoning_content"] = say.thought
    if say.calls:
        message["tool_calls"] = [
            {"id": call_id, "type": "function", "function": {"name": tool, "arguments": _as_text(given)}}
            for call_id, (tool, given) in zip(say.ids, say.calls, strict=True)
        ]
    finish = {"length": "length", "filter": "content_filter", None: "tool_calls" if say.calls else "stop"}
    finish["error"] = "error"
    return {
        "id": reply_id,
        "object": "chat.completion",
        "created": 1_700_000_000,
        "model": ask.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish[say.finish]}],
        "usage": {
            "prompt_tokens": usage.prompt,
            "completion_tokens": usage.output,
            "total_tokens": usage.prompt + usage.output,
            "prompt_tokens_details": {"cached_tokens": usage.cached},
            "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
        },
    }


def read_responses(body, path):
    _known(
        body,
        "model input instructions tools tool_choice stream max_output_tokens temperature top_p reasoning "
        "include store text parallel_tool_calls prompt_cache_key prompt_cache_options service_tier",
    )
    tools = {tool["name"]: tool["parameters"] for tool in body.get("tools", ())}
    ask, replying = Ask(body["model"], body.get("instructions") or "", tools), False
    for item in body["input"]:
        kind = item.get("role") or item["type"]
        replied, replying = replying, kind in ("assistant", "reasoning", "function_call")
        if replying and not replied:
            ask.exchanges.append(Exchange())
        match kind:
            case "system" | "developer":
                ask.brief += _text(item["content"])
            case "user":
                reply = ask.exchanges[-1] if replied else Exchange(text="none")
                require(reply.text or reply.calls, "a reasoning item lacks its required following item")
                _prompt(ask, _text(item["content"]))
            case "function_call_output":
                _answer(ask, item["call_id"], _text(item["output"]))
            case "assistant":
                ask.exchanges[-1].text += _text(item["content"])
            case "reasoning":
                ask.exchanges[-1].thoughts.append((_text(item["summary"]), item.get("encrypted_content")))
            case "function_call":
                ask.exchanges[-1].calls.append((item["call_id"], item["name"], arguments(item["arguments"])))
            case _:
                raise Invalid(f"unknown item {kind}")
    return ask


def write_responses(ask, say, reply_id):
    output, usage, done = [], say.usage, {"status": "completed"}
    if say.thought:
        summary = [{"type": "summary_text", "text": say.thought}]
        signed = {"encrypted_content": signature(say.thought)}
        output.append({"type": "reasoning", "id": f"rs_{ask.key}", "summary": summary, **signed})
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        output.append(
            {"type": "message", "id": f"msg_{ask.key}", "role": "assistant", "content": content} | done
        )
    for number, (call_id, (tool, given)) in enumerate(zip(say.ids, say.calls, strict=True)):
        call = {"call_id": call_id, "name": tool, "arguments": _as_text(given)}
        output.append({"type": "function_call", "id": f"fc_{ask.key}{number}", **call, **done})
    reason = {"length": "max_output_tokens", "filter": "content_filter"}.get(say.finish)
    failure = {"code": "server_error", "message": "It broke off."} if say.finish == "error" else None
    return {
        "id": reply_id,
        "object": "response",
        "created_at": 1_700_000_000,
        "model": ask.model,
        "status": "incomplete" if reason else "failed" if failure else "completed",
        "error": failure,
        "incomplete_details": {"reason": reason} if reason else None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": usage.prompt,
            "output_tokens": usage.output,
            "total_tokens": usage.prompt + usage.output,
            "input_tokens_details": {"cached_tokens": usage.cached},
            "output_tokens_details": {"reasoning_tokens": usage.reasoning},
        },
    }


def read_anthropic(body, path):
    _known(
        body,
        "model messages system tools tool_choice stream max_tokens temperature top_p thinking "
        "output_config cache_control",
    )
    require(body["max_tokens"] >= 1, "max_tokens is required")
    require(body.get("thinking", {}).get("budget_tokens", 0) < body["max_tokens"], "max_tokens is too small")
    for message in body["messages"]:
        if isinstance(message["content"], str):
            message["content"] = [{"type": "text", "text": message["content"]}]
    blocks = [block for message in body["messages"] for block in message["content"]]
    marks = sum(
        "cache_control" in part for part in [body, *body.get("tools", ()), *body.get("system", ()), *blocks]
    )
    require(marks <= 4, "at most 4 blocks may have cache_control")
    tools = {
        tool["name"]: _NATIVE.get(tool.get("type")) or tool["input_schema"] for tool in body.get("tools", ())
    }
    ask = Ask(body["model"], _text(body.get("system", "")), tools, caching=marks > 0)
    require(body["messages"][-1]["role"] == "user", "the conversation must end with a user message")
    for message in body["messages"]:
        require(message["content"], "all messages must have non-empty content")
        if replying := message["role"] == "assistant":
            require(message["content"][-1]["type"] != "thinking", "the final block cannot be thinking")
            ask.exchanges.append(Exchange())
        for block in message["content"]:
            require(block.get("text", "none").strip(), "text blocks must contain non-whitespace text")
            match block["type"], replying:
                case "text", False:
                    _prompt(ask, block["text"])
                case "tool_result", False:
                    _answer(ask, block["tool_use_id"], _text(block["content"]))
                case "text", True:
                    ask.exchanges[-1].text += block["text"]
                case "thinking", True:
                    ask.exchanges[-1].thoughts.append((block["thinking"], block["signature"]))
                case "tool_use", True:
                    ask.exchanges[-1].calls.append((block["id"], block["name"], block["input"]))
                case kind, _:
                    raise Invalid(f"unexpected block {kind}")
    return ask


def write_anthropic(ask, say, reply_id):
    content, usage = [], say.usage
    if say.thought:
        content.append({"type": "thinking", "thinking": say.thought, "signature": signature(say.thought)})
    if say.text:
        content.append({"type": "text", "text": say.text})
    for call_id, (tool, given) in zip(say.ids, say.calls, strict=True):
        content.append({"type": "tool_use", "id": call_id, "name": tool, "input": Raw(_as_text(given))})
    finish = {"length": "max_tokens", "filter": "refusal", None: "tool_use" if say.calls else "end_turn"}
    return {
        "id": reply_id,
        "type": "message",
        "role": "assistant",
        "model": ask.model,
        "content": content,
        "stop_reason": finish[say.finish],
        "stop_sequence": None,
        "usage": {
            "input_tokens": usage.prompt - usage.cached - usage.written,
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": usage.written,
            "output_tokens": usage.output,
        },
    }


def read_gemini(body, path):
    _known(body, "contents systemInstruction tools toolConfig generationConfig safetySettings serviceTier")
    tools = {
        tool["name"]: tool.get("parametersJsonSchema") or tool["parameters_json_schema"]
        for group in body.get("tools", ())
        for tool in group["functionDeclarations"]
    }
    ask = Ask(
        path.rpartition("/")[2].partition(":")[0],
        _text(body.get("systemInstruction", {}).get("parts", "")),
        tools,
    )
    for content in body["contents"]:
        require(content["parts"], "contents.parts must not be empty")
        if replying := content["role"] == "model":
            ask.exchanges.append(Exchange())
        thought = None
        for part in content["parts"]:
            if part.get("thought"):
                thought = part["text"]
                continue
            if thought:
                ask.exchanges[-1].thoughts.append((thought, part.get("thoughtSignature")))
                thought = None
            if call := part.get("functionCall"):
                ask.exchanges[-1].calls.append((call["id"], call["name"], call["args"]))
            elif result := part.get("functionResponse"):
                _answer(ask, result["id"], *result["response"].values())
            elif replying:
                ask.exchanges[-1].text += part["text"]
            else:
                _prompt(ask, part["text"])
    return ask


def write_gemini(ask, say, reply_id):
    parts, usage = [{"text": say.text}] if say.text else [], say.usage
    for call_id, (tool, given) in zip(say.ids, say.calls, strict=True):
        parts.append({"functionCall": {"id": call_id, "name": tool, "args": Raw(_as_text(given))}})
    if say.thought:
        # The signature rides on the first part after the thought.
        for part in parts[:1]:
            part["thoughtSignature"] = signature(say.thought)
        parts.insert(0, {"text": say.thought, "thought": True})
    finish = {
        "length": "MAX_TOKENS",
        "filter": "SAFETY",
        "malformed": "MALFORMED_FUNCTION_CALL",
        None: "STOP",
    }
    content = {"role": "model", "parts": parts} if parts else {"role": "model"}
    return {
        "responseId": reply_id,
        "modelVersion": ask.model,
        "candidates": [{"index": 0, "content": content, "finishReason": finish[say.finish]}],
        "usageMetadata": {
            "promptTokenCount": usage.prompt,
            "cachedContentTokenCount": usage.cached,
            "candidatesTokenCount": usage.output - usage.reasoning,
            "thoughtsTokenCount": usage.reasoning,
            "totalTokenCount": usage.prompt + usage.output,
        },
    }


def encode(node):
    """JSON, with each `Raw` in it left as it is."""
    if isinstance(node, Raw):
        return node.text
    if isinstance(node, dict):
        return "{" + ",".join(f'"{key}":{encode(value)}' for key, value in node.items()) + "}"
    return "[" + ",".join(map(encode, node)) + "]" if isinstance(node, list) else json.dumps(node)


class Format(NamedTuple):
    """`model` is a name that genai-prices lists, and `base` what its SDK expects in a base URL."""

    model: str
    base: str
    ending: str
    read: object
    write: object


FORMATS = {
    "chat": Format("openai-chat:gpt-4.1", "/v1", "/v1/chat/completions", read_chat, write_chat),
    "responses": Format("openai:gpt-5.6", "/v1", "/v1/responses", read_responses, write_responses),
    "anthropic": Format("anthropic:claude-sonnet-4-6", "", "/v1/messages", read_anthropic, write_anthropic),
    "gemini": Format("google:gemini-3.1-pro-preview", "", ":generateContent", read_gemini, write_gemini),
}
