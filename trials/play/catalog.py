"""Finds businesses, strategies and agents: by built-in name, as `file.py:Name`, or by entry point."""

import importlib
import importlib.util
import inspect
import pkgutil
import sys
from functools import cache
from hashlib import blake2b
from pathlib import Path
from types import ModuleType
from typing import Any

import businesses
import memory
from businesses import Business
from memory import Strategy
from trials.errors import BadInput, unknown
from trials.play.agent import Agent

BUSINESSES, STRATEGIES, AGENTS = "daybook.businesses", "daybook.memory", "daybook.agents"

registered_agents: dict[str, type[Agent]] = {}


def built_in_businesses() -> list[str]:
    folders = (module.name for module in pkgutil.iter_modules(businesses.__path__) if module.ispkg)
    return [name for name in folders if name != "lessons"]


def built_in_strategies() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(memory.__path__) if module.name != "contract"]


@cache
def installed(group: str) -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name.casefold(): point for point in entry_points(group=group)}


def split_file(reference: str) -> tuple[str, str] | None:
    """`file.py:Name` or `file.py` as the file and the name; None for any other reference."""
    if reference.lower().endswith(".py"):
        return reference, ""
    path, _, name = reference.rpartition(":")
    return (path, name) if path.lower().endswith(".py") else None


@cache
def business(reference: str) -> type[Business[Any]]:
    found = _find("business", reference, Business, "businesses", built_in_businesses(), BUSINESSES)
    return _complete(found, "name", "state_type", "default_days", "presets", "tools")


@cache
def strategy(reference: str) -> type[Strategy]:
    found = _find("strategy", reference, Strategy, "memory", built_in_strategies(), STRATEGIES)
    return _complete(found, "instructions")


def _complete(found: type[Any], *required: str) -> type[Any]:
    """The class, unless it lacks something or has a tool that cannot be offered."""
    if missing := [name for name in required if not hasattr(found, name)]:
        raise BadInput(f"{found.__name__} must set {', '.join(missing)}")
    if not isinstance(found.tools, tuple | list):
        raise BadInput(f"{found.__name__}.tools must be a tuple. One tool is written (tool,) with a comma.")
    for tool in found.tools:
        for given in list(inspect.signature(tool).parameters.values())[1:]:
            if given.annotation is given.empty:
                raise BadInput(f"the argument `{given.name}` of the tool {tool.__name__} needs a type")
    return found


def agent(reference: str) -> type[Agent]:
    return registered_agents.get(reference) or _find("agent", reference, Agent, "", [], AGENTS)


def register_agent(given: type[Agent]) -> str:
    """Name a class that this process was handed, such as one defined in a notebook."""
    name = f"{given.__name__.casefold()}-class"
    registered_agents[name] = given
    return name


def _find(what: str, reference: str, base: type, package: str, built_in: list[str], group: str) -> type[Any]:
    name = reference.casefold()
    if name in built_in:
        return _class_in(importlib.import_module(f"{package}.{name}"), "", base, reference)
    if file := split_file(reference):
        return from_file(*file, base)
    if name not in (points := installed(group)):
        raise BadInput(unknown(what, reference, [*built_in, *points]))
    found: type[Any] = points[name].load()
    return found


def from_file(path: str, name: str, base: type) -> type[Any]:
    return _class_in(_import_file(Path(path).resolve()), name, base, path)


@cache
def _import_file(path: Path) -> ModuleType:
    name = f"daybook_user_{blake2b(bytes(path), digest_size=6).hexdigest()}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not (path.is_file() and spec and spec.loader):
        raise BadInput(f"there is no file {path}")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # As for a script, the modules beside the file can be imported.
    sys.path.append(str(path.parent))
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise BadInput(f"{path} cannot be imported: {type(error).__name__}: {error}") from error
    return module


def _class_in(module: ModuleType, name: str, base: type, where: str) -> type[Any]:
    classes = {
        key: value
        for key, value in vars(module).items()
        if inspect.isclass(value)
        and issubclass(value, base)
        and (name or value.__module__ == module.__name__)
    }
    if name and name not in classes:
        raise BadInput(f"{where}: {unknown(f'{base.__name__} class', name, classes)}")
    if not name and len(classes) != 1:
        raise BadInput(f"{where} defines {len(classes)} {base.__name__} classes. Name one, as {where}:Name.")
    found: type[Any] = classes[name] if name else next(iter(classes.values()))
    if inspect.isabstract(found):
        raise BadInput(f"{where}: {found.__name__} lacks {', '.join(sorted(found.__abstractmethods__))}")
    return found
