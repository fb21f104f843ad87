"""Calls that a server left in the text of a reply, in the notations that chat templates teach.

They count only where they are plain to see. One in the middle of a sentence, or of prose, is being talked
about.
"""

import ast
import json
import re
from collections.abc import Collection
from itertools import islice
from typing import Any, NamedTuple

from trials.play.spelling import ARGUMENT_KEYS, tool_meant
from trials.play.tools import arguments_as_text

_BAR = "[|\uff5c]"
_TAG = r"(?:[\w-]+:|\uff5cDSML\uff5c)?"
_OPENING = (
    rf"<{_TAG}(?:tool_?calls?|function_?calls?|tools)>|<{_BAR}[^<>\n]{{1,40}}>"
    r"|\[(?:TOOL_CALLS|TOOL_REQUEST)\]"
)
_MARK = re.compile(
    rf"(?:^[ \t]*|(?<=[.!])[ \t]*)(?={_OPENING}|<function=|<{_TAG}invoke )", re.MULTILINE | re.IGNORECASE
)
_BETWEEN = rf"[\s;,]+|{_OPENING}|</[^<>\n]{{1,40}}>|\[END_TOOL_REQUEST\]|assistant(?=<)"
_WRAPPING = re.compile(f"(?:{_BETWEEN})*+", re.IGNORECASE)
_FENCED_WRAPPING = re.compile(rf"(?:{_BETWEEN}|```\w*)*+", re.IGNORECASE)
_NAME = r"(?P<name>[\w.:-]{1,100})"
_NAME_THEN_JSON = [
    re.compile(pattern)
    for pattern in (
        rf"<function={_NAME}>?\s*(?={{)",
        rf"(?:commentary |analysis |assistant )?to={_NAME}[^{{}}\n]{{0,60}}\s*(?={{)",
        rf"function<{_BAR}tool.sep{_BAR}>{_NAME}\s*```json\s*",
        rf"{_NAME}(?:\[ARGS\]|<{_BAR}[^<>]{{1,40}}>|\s*)(?={{)",
    )
]
_NAME_THEN_TAGS = re.compile(
    rf'<function=([\w.-]+)>|<{_TAG}invoke name="([\w.-]+)">|([\w.-]+)\s*(?=<arg_key>|</tool_call>)'
)
_PARAMETER = re.compile(
    rf'\s*(?:<parameter=(\w+)>|<{_TAG}parameter name="(\w+)"[^>]*>|<arg_key>(\w+)</arg_key>\s*<arg_value>)'
    rf"\n?(.*?)\n?</(?:{_TAG}parameter|arg_value)>",
    re.DOTALL,
)
_BARE_START = re.compile(r"^(?:```|[\[{])", re.MULTILINE)
_HEDGE = re.compile(
    r"\b(?:might|may|could|would|if|not|never|example|like|later|tomorrow|yesterday|earlier|considered)\b"
    r"|n't|>$",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_MOST_STARTS_TRIED = 20
_JSON = json.JSONDecoder(strict=False)


class TextCall(NamedTuple):
    tool: str
    arguments: str
    source: str


def marked_calls(text: str) -> list[TextCall]:
    """The only kind that counts in reasoning, which is full of drafts."""
    for mark in islice(_MARK.finditer(text), _MOST_STARTS_TRIED):
        fenced = text.count("```", 0, mark.end()) % 2
        calls, rest = _calls_from(text, mark.end(), _WRAPPING)
        if calls and not (fenced or rest):
            return calls
    return []


def find_calls(text: str, tools: Collection[str], *, prompted: bool = False) -> list[TextCall]:
    """Once a model has been `prompted` for a call, calls may also stand beside prose that does not hedge."""
    if calls := marked_calls(text):
        return calls
    later = islice(_BARE_START.finditer(text), _MOST_STARTS_TRIED * prompted)
    for start in (0, *(line.start() for line in later)):
        calls, rest = _calls_from(text, start, _FENCED_WRAPPING)
        if not calls or any(tool_meant(call.tool, tools) not in tools for call in calls):
            continue
        if rest and (start or not prompted or not text.removesuffix(rest).rstrip(" ").endswith("\n")):
            return []
        beside = _SENTENCE_END.split(rest)[0] if rest else _SENTENCE_END.split(text[:start].rstrip())[-1]
        return [] if _HEDGE.search(beside) else calls
    return []


def _calls_from(text: str, place: int, wrapping: re.Pattern[str]) -> tuple[list[TextCall], str]:
    """The run of calls that begins here, and the text that follows it."""
    calls = []
    while (start := _after(wrapping, text, place)) < len(text):
        try:
            found, place = _read(text, start)
            calls += [TextCall(tool, arguments_as_text(given), text[start:place]) for tool, given in found]
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return calls, text[start:]
    return calls, ""


def _after(pattern: re.Pattern[str], text: str, place: int) -> int:
    return match.end() if (match := pattern.match(text, place)) else place


def _read(text: str, start: int) -> tuple[list[tuple[str, Any]], int]:
    """The calls that begin here, and where they end. Raises ValueError if none does."""
    for pattern in _NAME_THEN_JSON:
        if head := pattern.match(text, start):
            arguments, end = _JSON.raw_decode(text, head.end())
            return [(head["name"], arguments)], _after(re.compile(r"\s*```(?=<)"), text, end)
    if head := _NAME_THEN_TAGS.match(text, start):
        arguments, end = {}, head.end()
        while parameter := _PARAMETER.match(text, end):
            arguments[parameter[1] or parameter[2] or parameter[3]], end = parameter[4], parameter.end()
        return [(head[1] or head[2] or head[3], arguments)], end
    if re.compile(r"\[?\s*{").match(text, start):
        value, end = _JSON.raw_decode(text, start)
        return _json_calls(value), end
    source = re.split(rf"</tool|<{_BAR}|```", text[start:], maxsplit=1)[0]
    return _python_calls(source.strip()), start + len(source)


def _json_calls(value: Any) -> list[tuple[str, Any]]:
    match value:
        case [_, *_]:
            return [call for item in value for call in _json_calls(item)]
        case (
            {"tool_calls": inner}
            | {"tool_call": inner}
            | {"function_call": inner}
            | {"function": dict(inner)}
        ):
            return _json_calls(inner)
        case {"name": str(name), **rest} | {"tool": str(name), **rest} | {"function": str(name), **rest}:
            given = rest.keys() - {"type", "id"}
            if len(given) <= 1 and given <= set(ARGUMENT_KEYS):
                return [(name, rest[given.pop()] if given else None)]
    raise ValueError("not a call")


def _python_calls(source: str) -> list[tuple[str, Any]]:
    calls = []
    for line in ast.parse(source).body:
        value = line.value if isinstance(line, ast.Expr) else line
        for call in value.elts if isinstance(value, ast.List) else [value]:
            if not isinstance(call, ast.Call) or call.args:
                raise ValueError("not a call")
            calls.append(
                (ast.unparse(call.func), {str(k.arg): ast.literal_eval(k.value) for k in call.keywords})
            )
    if not calls:
        raise ValueError("not a call")
    return calls
