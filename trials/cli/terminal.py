"""A person's wakes at a terminal, under the same rule as any agent's: only the notes carry over."""

import json
import re
import shlex
import sys
from contextlib import suppress
from typing import Any

from reports.text import printable
from trials.play.tools import signature, to_json
from trials.running.outside import OutsideTrial

HELP = """Type a tool's name, then its arguments as name=value or as JSON. A lone argument needs no name:
  append_notes Mill Lane floods
  message to=Ana text="Which roads are bad?"
  assign rounds=[{"round": "Elstow", "truck": "T1"}]
`look` shows the wake again, `help TOOL` explains a tool, and `quit` stops for now."""
_WIPE = "\x1b[2J\x1b[3J\x1b[H"


def play(trial: OutsideTrial) -> bool:
    """Gives whether the trial was played to its end."""
    while not trial.finished:
        if sys.stdout.isatty():
            print(_WIPE, end="")
            _forget_typing()
        print(f"{printable(trial.prompt())}\n\n{HELP}")
        if not _take_wake(trial):
            print(f"\nTo go on: daybook play {shlex.quote(str(trial.folder))}")
            return False
    return True


def _forget_typing() -> None:
    with suppress(ImportError):
        import readline

        readline.clear_history()


def _take_wake(trial: OutsideTrial) -> bool:
    tools, wake = {tool.name: tool for tool in trial.tools()}, trial.wakes_done
    while trial.wakes_done == wake:
        try:
            name, _, rest = input("> ").strip().partition(" ")
        except (EOFError, KeyboardInterrupt):
            return False
        match name := name.lower():
            case "quit":
                return False
            case "help" if tool := tools.get(rest.strip().lower()):
                print(f"{tool.name} {signature(tool.parameters)}\n{tool.description}")
            case "" | "help":
                print(f"{HELP}\nThe tools: {', '.join(tools)}.")
            case "look":
                print(printable(trial.prompt()))
            case _:
                fields = tools[name].parameters["properties"] if name in tools else {}
                print(printable(trial.send(name, as_json(rest.strip(), fields)).text))
    return True


def as_json(typed: str, fields: dict[str, Any]) -> str:
    """What was typed after a tool's name, as the JSON that the tool's fields call for."""
    if not typed or typed.startswith("{") or not fields:
        return typed
    pairs = [(next(iter(fields)), typed)]
    if typed.partition("=")[0] in fields:
        pairs, rest = [], typed
        while rest:
            name, _, rest = rest.partition("=")
            text, rest = _next_value(rest)
            pairs.append((name.strip(), text))
    members = (f"{to_json(name)}:{_value(text, fields.get(name, {}))}" for name, text in pairs)
    return f"{{{','.join(members)}}}"


def _next_value(typed: str) -> tuple[str, str]:
    """A JSON list or object, a quoted text or the words up to the next name, and what follows it."""
    with suppress(ValueError):
        if typed.startswith(("[", "{")):
            end = json.JSONDecoder().raw_decode(typed)[1]
            return typed[:end], typed[end:].strip()
    if quoted := re.fullmatch(r"""(["'])(.*?)\1(\s+\w+=.*|)""", typed):
        return quoted[2], quoted[3].strip()
    text, *rest = re.split(r"\s+(?=\w+=)", typed, maxsplit=1)
    return text, "".join(rest)


def _value(text: str, schema: dict[str, Any]) -> str:
    schema = schema.get("anyOf", [schema])[0]
    if schema.get("type") == "array" and not text.startswith("["):
        return f"[{','.join(_value(item.strip(), schema['items']) for item in text.split(','))}]"
    return to_json(text) if schema.get("type", "string") == "string" else text
