"""A person's wakes at a terminal, under the same rule as any agent's: only the notes carry over."""

import shlex
import sys
from contextlib import suppress
from typing import Any

from reports.text import printable
from trials.agents.outside import OutsideTrial
from trials.toolbox import signature, to_json

HELP = """Type a tool's name, then its arguments as name=value or as JSON. A lone argument needs no name:
  append_notes Mill Lane floods
  message to=Ana text="Which roads are bad?"
`look` shows the wake again, `tools` lists the tools, and `quit` stops for now."""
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
            case "" | "help":
                print(HELP)
            case "look":
                print(printable(trial.prompt()))
            case "tools":
                print("\n".join(f"{tool.name} {signature(tool.parameters)}" for tool in tools.values()))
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
        try:
            pairs = [(name, text) for name, _, text in (word.partition("=") for word in shlex.split(typed))]
        except ValueError:
            return typed
    return (
        "{" + ",".join(f"{to_json(name)}:{_value(text, fields.get(name, {}))}" for name, text in pairs) + "}"
    )


def _value(text: str, schema: dict[str, Any]) -> str:
    schema = schema.get("anyOf", [schema])[0]
    if schema.get("type") == "array" and not text.startswith("["):
        return f"[{','.join(_value(item.strip(), schema['items']) for item in text.split(','))}]"
    return to_json(text) if schema.get("type", "string") == "string" else text
