"""What the real providers refuse in a request, whatever its format."""

import json
import re

from tests.standin.talk import Invalid, require, signature

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_TYPES = {"object", "array", "string", "integer", "number", "boolean", "null"}
# Gemini's documented subset for `parametersJsonSchema`, with the keywords that it accepts and ignores.
_GEMINI_KEYWORDS = {
    *("type", "format", "title", "description", "enum", "items", "prefixItems", "minItems", "maxItems"),
    *("minimum", "maximum", "anyOf", "oneOf", "properties", "additionalProperties", "required"),
    *("default", "minLength", "maxLength", "pattern", "minProperties", "maxProperties", "propertyNames"),
}


def arguments(text):
    """Servers that apply a chat template, such as vLLM and Ollama, parse the arguments of earlier calls."""
    try:
        return json.loads(text)
    except (ValueError, TypeError, RecursionError):
        raise Invalid("the arguments of an earlier call are not JSON") from None


def check(form, ask):
    require(ask.prompts and all(text.strip() for text in ask.prompts), "a user message is empty")
    require(len(ask.tools) <= 128 and ask.body.get("tools") != [], "there must be 1 to 128 tools, or no list")
    require(ask.tools or not ask.body.keys() & {"tool_choice", "toolConfig"}, "a tool_choice needs tools")
    for name, schema in ask.tools.items():
        require(NAME.fullmatch(name), f"the tool name {name!r} does not match the pattern")
        require(schema.get("type") == "object", f"{name}: the schema must be of type object")
        require(not schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}, f"{name}: a top-level union")
        _check_schema(form, name, schema)
    ids = [call[0] for exchange in ask.exchanges for call in exchange.calls]
    require(len(set(ids)) == len(ids), "tool call ids must be unique")
    for exchange in ask.exchanges:
        require(exchange.text.strip() or exchange.calls or exchange.thoughts, "an assistant message is empty")
        answered = [call_id for call_id, _ in exchange.results]
        require(answered == [call[0] for call in exchange.calls], "each call needs its result right after it")
        for call_id, tool, given in exchange.calls:
            require(NAME.fullmatch(call_id), f"the call id {call_id!r} does not match the pattern")
            require(NAME.fullmatch(tool), f"the name of an earlier call, {tool[:80]!r}, is not allowed")
            require(isinstance(given, dict), "the arguments of an earlier call are not an object")
        for thought, signed in exchange.thoughts:
            require(form == "chat" or signed == signature(thought), "a thinking block has a bad signature")


def _check_schema(form, where, schema):
    require("$ref" not in schema, f"{where}: many servers cannot follow $ref")
    require(schema.get("type", "object") in _TYPES, f"{where}: unknown type")
    require(schema.get("type") != "array" or "items" in schema, f"{where}: array schema missing items")
    properties = schema.get("properties", {})
    require(set(schema.get("required", ())) <= set(properties), f"{where}: a required property is undefined")
    if form == "gemini":
        require(schema.keys() <= _GEMINI_KEYWORDS, f"{where}: unknown {schema.keys() - _GEMINI_KEYWORDS}")
    for name in properties:
        require(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name), f"{where}: the property name {name!r}")
    inner = [*properties.values(), *schema.get("anyOf", ()), *schema.get("prefixItems", ())]
    for part in [*inner, schema.get("items"), schema.get("additionalProperties")]:
        if isinstance(part, dict):
            _check_schema(form, where, part)
