"""Turns the names and tables in a study into agents and strategies, or says what is wrong with them."""

import inspect
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import tomli_w
from msgspec.structs import replace

from memory import NotesRefusal, Waking
from trials.agents.programs import PROGRAMS
from trials.errors import BadInput, unknown
from trials.inputs import Strict, read_text, validated
from trials.models.options import ModelOptions
from trials.play import catalog
from trials.play.scripted import PLAYERS, Character
from trials.play.spec import AgentSpec, MemorySpec
from trials.play.trial import build_notes
from trials.secrets import HIDDEN, keys_in_environment, looks_like_a_key, storable_url
from trials.study import commands, servers
from trials.study.axes import FILES, Option, options_of, options_of_class
from trials.study.identity import agent_source, short
from trials.study.schema import plain_keys
from trials.study.starting_notes import read_notes


def located(reference: str, base: Path) -> str:
    """A reference that means the same from any folder: a file's full path, or a name in lower case."""
    file = catalog.split_file(reference.strip())
    if file is None:
        return reference.strip().casefold()
    return catalog.reference_to((base / Path(file[0]).expanduser()).resolve(), file[1])


def _name_and_label(table: dict[str, Any], where: str) -> tuple[str, str, dict[str, Any]]:
    options = dict(table)
    name, label = options.pop("name", "command" if "command" in options else None), options.pop("label", "")
    if not (isinstance(name, str) and name.strip() and isinstance(label, str)):
        raise BadInput(f"{where}: each entry needs a name, and its name and label must be text")
    return name.strip(), label.strip(), options


def agent_options(table: dict[str, Any], base: Path) -> dict[str, Option]:
    """Those that the table's agent can have. None, if there is no such agent: `agent` says so."""
    reference = _agent_reference(str(table.get("name", "command")).strip(), base)
    if reference == "command":
        return {"command": Option(1)} | options_of(commands.Grants)
    if commands.program_named(reference):
        return options_of(commands.ProgramOptions)
    if reference in PLAYERS or servers.model_name(table):
        return options_of(Character if reference in PLAYERS else ModelOptions)
    try:
        return options_of_class(catalog.agent(reference), table)
    except BadInput:
        return {}


def memory_options(table: dict[str, Any], base: Path) -> dict[str, Option]:
    """The same for a strategy."""
    try:
        strategy = catalog.strategy(located(_mechanism(str(table.get("name", "")).strip())[0], base))
    except BadInput:
        return {}
    return dict.fromkeys(FILES, Option(0, is_file=True)) | options_of(strategy.options_type)


def _agent_reference(name: str, base: Path) -> str:
    # A command may end in a Python file's name, and is still not that file.
    return "command" if name.casefold().startswith("command:") else located(name, base)


def _mechanism(name: str) -> tuple[str, dict[str, str]]:
    """A strategy's name and any prompt, from `terse.md`, `journal:terse.md` or a plain name."""
    if not name.lower().endswith((".md", ".txt")):
        return name, {}
    mechanism, _, rest = name.partition(":")
    known = rest and mechanism.casefold() in catalog.built_in_strategies()
    return mechanism if known else "scratchpad", {"prompt_file": rest if known else name}


def agent(table: dict[str, Any], base: Path, where: str) -> AgentSpec:
    spec = _agent(table, base, where)
    return replace(spec, source=agent_source(spec))


def _agent(table: dict[str, Any], base: Path, where: str) -> AgentSpec:
    name, label, options = _name_and_label(table, where)
    reference = _agent_reference(name, base)
    where = f"{where}: {'command' if reference == 'command' else name}"
    if reference in PLAYERS:
        character = validated(Character, options, where).model_dump(mode="json", exclude_defaults=True)
        return AgentSpec("scripted", reference, label or reference, character)
    if reference == "outside":
        validated(Strict, options, where)
        return AgentSpec("outside", reference, label or reference)
    if reference == "command":
        return commands.own_command(
            options.pop("command", name[len("command:") :]), options, label, base, where
        )
    if named := commands.program_named(name):
        chosen = commands.known_program(*named, options, base, where)
        check_url(chosen.get("base_url"), where)
        spec = AgentSpec("command", named[0], label or ":".join(filter(None, named)), chosen)
        return replace(spec, server=servers.address_of(spec))
    if not (model := servers.model_name(table)):
        points = [*catalog.registered_agents, *catalog.installed(catalog.AGENTS)]
        if not catalog.split_file(reference) and reference not in points:
            raise BadInput(f"{where.rpartition(': ')[0]}: {_no_such_agent(name, points)}")
        try:
            inspect.signature(catalog.agent(reference)).bind(**options)
        except TypeError as error:
            raise BadInput(f"{where}: {error}") from None
        _require_storable(options, where)
        return AgentSpec("python", reference, label or short(reference), options)
    chosen = validated(ModelOptions, options, where).model_dump(mode="json", exclude_defaults=True)
    check_url(chosen.get("base_url"), where)
    return AgentSpec("model", model, label or model, chosen, server=servers.address(model, chosen))


def _no_such_agent(name: str, points: list[str]) -> str:
    from genai_prices import Usage, calc_price

    try:
        provider = calc_price(Usage(input_tokens=1), name).provider.id
    except LookupError:
        known = unknown("agent", name, [*PLAYERS, *PROGRAMS, "outside", *points])
        return f"{known} A model is PROVIDER:NAME, and a class FILE.py:Name."
    return f"a model is named with its provider. Did you mean '{provider}:{name}'?"


def _require_storable(options: dict[str, Any], where: str) -> None:
    """An agent's options are written to the run's study file and to its ledger."""
    for key, value in options.items():
        try:
            tomli_w.dumps({key: value})
            json.dumps(value)
        except TypeError:
            raise BadInput(
                f"{where}: {key} must be text, a number, true or false, or a list or table of those."
            ) from None


def require_no_key(stored: Mapping[str, Any], where: str, variables: Iterable[str] = ()) -> None:
    """Refuse what would put a key in the ledger. `variables` are known to hold keys, whatever their names."""
    known = keys_in_environment(variables)
    for name, value in stored.items():
        texts = list(_texts(value))
        held = next((variable for variable, key in known.items() if any(key in text for text in texts)), None)
        # Instructions and notes may well show what a key looks like.
        if held or (name != "memory" and any(map(looks_like_a_key, texts))):
            what = f"the value of {held}" if held else "a key"
            raise BadInput(
                f"{where}: {name} is stored, so it cannot hold {what}. "
                + (
                    f"Write ${held or 'VARIABLE'} in it, in single quotes, and the shell will fill that in."
                    if name == "hook"
                    else "Have the key read from the environment."
                )
            )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def check_url(url: str | None, where: str) -> None:
    if url is None:
        return
    if HIDDEN in url:
        raise BadInput(
            f"{where}: the base URL held a key, which is never stored. Give --base-url again, "
            "or write the key in it as ${VARIABLE}."
        )
    try:
        parts = urlsplit(os.path.expandvars(url))
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise BadInput(f"{where}: base_url must be an address such as http://localhost:8000/v1")


def storable(spec: AgentSpec) -> AgentSpec:
    """The agent with no key in it."""
    if spec.kind != "model" or "base_url" not in spec.options:
        return spec
    url = storable_url(spec.options["base_url"], spec.options.get("api_key_env"))
    return replace(spec, options={**spec.options, "base_url": url})


def memory(table: dict[str, Any], base: Path, where: str) -> MemorySpec:
    name, label, options = _name_and_label(plain_keys(table), where)
    where = f"{where}: {name}"
    name, prompt = _mechanism(name)
    options |= prompt
    reference, notes = located(name, base), options.pop("notes", {})
    try:
        if "prompt_file" in options:
            path = base / Path(str(options.pop("prompt_file"))).expanduser()
            options["prompt"], label = read_text(path).strip(), label or path.stem
            if not options["prompt"]:
                raise BadInput(f"{path} is empty, so it would change nothing.")
        if not (isinstance(notes, dict) and all(isinstance(text, str) for text in notes.values())):
            notes = read_notes(base / Path(str(notes)).expanduser())
        strategy = catalog.strategy(reference)
    except BadInput as error:
        raise BadInput(f"{where.rpartition(': ')[0]}: {error}") from None
    chosen = validated(strategy.options_type, options, where).model_dump(mode="json", exclude_defaults=True)
    spec = MemorySpec(
        reference, label or short(reference), chosen, notes, source=catalog.strategy_source(reference).id
    )
    try:
        build_notes(spec, None, Waking(0))
    except NotesRefusal as refusal:
        raise BadInput(f"{where}: the starting notes cannot be used. {refusal}") from None
    return spec
