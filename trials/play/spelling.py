"""Understands a call that is only spelt differently: debris in its name, or JSON inside a string."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

_SPECIAL_TOKEN = re.compile(r"<[^<>]{0,40}>|\[[A-Z_]+\]")
_NAMESPACE = re.compile(r"\b(?:mcp__\w+?__|[A-Za-z_]+[.:/](?=[A-Za-z]))")
_DEBRIS = {"assistant", "analysis", "commentary", "final", "json", "to", "function", "functions", "name"}
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
"""What models call a call's arguments."""


def tool_meant(name: str, tools: Iterable[str]) -> str:
    """The one tool that is left once a chat template's tokens and any namespace are gone, or else `name`."""
    known = {tool.casefold(): tool for tool in tools}
    bare = _NAMESPACE.sub(" ", _SPECIAL_TOKEN.sub(" ", name))
    words = set(re.findall(r"[^\W\d]\w*", bare.casefold().replace("-", "_")))
    left = words - (_DEBRIS - known.keys())
    return known.get(left.pop(), name) if len(left) == 1 else name


def decoded(text: str) -> Any:
    """The value that the text spells, in JSON or as Python prints it, or else the text."""
    with suppress(ValueError):
        return json.loads(text, strict=False)
    with suppress(ValueError, SyntaxError, TypeError, MemoryError):
        return json.loads(json.dumps(ast.literal_eval(text.strip())))
    return text


def arguments_meant(raw: str, schema: dict[str, Any]) -> Any:
    """The arguments as the schema wants them spelt. Text stays text wherever the schema takes text."""
    given = _fitted(raw, {"type": "object"}) or {}
    if isinstance(given, dict) and len(given) == 1:
        ((key, inner),) = given.items()
        if key in ARGUMENT_KEYS and key not in schema["properties"]:
            given = inner or {}
    return _fitted(given, schema)


def _fitted(value: Any, schema: dict[str, Any]) -> Any:
    choices = schema.get("anyOf") or schema.get("oneOf") or [schema]
    while isinstance(value, str) and not _takes(choices, "string") and (inner := decoded(value)) != value:
        value = inner
    kind = "array" if isinstance(value, list) else "object" if isinstance(value, dict) else None
    chosen = next((choice for choice in choices if kind and choice.get("type") == kind), None)
    if chosen is None:
        return value
    if isinstance(value, list):
        places = chosen.get("prefixItems", [])
        return [
            _fitted(item, places[place] if place < len(places) else chosen.get("items", {}))
            for place, item in enumerate(value)
        ]
    fields, others = chosen.get("properties", {}), chosen.get("additionalProperties")
    fitted = {
        name: _fitted(item, fields.get(name, others if isinstance(others, dict) else {}))
        for name, item in value.items()
    }
    optional = fields.keys() - chosen.get("required", ())
    return {
        name: item
        for name, item in fitted.items()
        if item is not None
        or name not in optional
        or _takes(fields[name].get("anyOf", [fields[name]]), "null")
    }


def _takes(choices: list[dict[str, Any]], kind: str) -> bool:
    return any(choice.get("type", kind) == kind for choice in choices)
