"""Finds businesses, strategies and agents: by built-in name, as `file.py:Name`, or by entry point.

A `source` is the id of the code that a trial was set up with. Given one, no other code is taken for it.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal, get_args, get_origin

import businesses
import memory
from businesses import Business, Preset
from memory import Strategy
from memory.services import Service
from trials.errors import BadInput, Pause, unknown
from trials.play import classes
from trials.play.agent import Agent
from trials.play.importing import imported, imported_afresh
from trials.play.source import Source, read_source

BUSINESSES, STRATEGIES, AGENTS = "daybook.businesses", "daybook.memory", "daybook.agents"
_ARGUMENT_TYPES = (str, int, float, bool, list, dict, Annotated, Literal)

registered_agents: dict[str, type[Agent]] = {}
_read: dict[tuple[str, str], Source] = {}


def built_in_businesses() -> list[str]:
    return [name for name, is_package in _modules(businesses) if is_package and name != "lessons"]


def built_in_strategies() -> list[str]:
    return [name.replace("_", "-") for name, _ in _modules(memory) if name not in memory.SHARED]


@cache
def _modules(package: ModuleType) -> list[tuple[str, bool]]:
    return [(module.name, module.ispkg) for module in pkgutil.iter_modules(package.__path__)]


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


def reference_to(file: Path, name: str) -> str:
    """How to find a class again. One of Daybook's own goes by its name, however it was given."""
    own = file.stem.replace("_", "-")
    if file.parent == Path(memory.__file__).resolve().parent and own in built_in_strategies():
        return own
    if file.name == "__init__.py" and file.parent.parent == Path(businesses.__file__).resolve().parent:
        return file.parent.name
    return f"{file}:{name}".removesuffix(":")


def business(reference: str, source: str = "") -> type[Business[Any]]:
    found = _find("business", reference, source, Business, "businesses", built_in_businesses(), BUSINESSES)
    return _complete(found, "name", "state_type", "default_days", "presets", "tools")


def strategy(reference: str, source: str = "") -> type[Strategy]:
    found = _find("strategy", reference, source, Strategy, "memory", built_in_strategies(), STRATEGIES)
    return _complete(found, "instructions")


def is_strategy(reference: str) -> bool:
    """Whether this names a strategy, and not a business. Raises `BadInput` if it is a name of neither."""
    if file := split_file(reference):
        found = vars(imported(_file_source(file[0], Strategy)))
        own = [found.get(file[1])] if file[1] else found.values()
        kinds = [each for each in own if inspect.isclass(each) and each not in (Business, Strategy)]
        return any(issubclass(k, Strategy) for k in kinds) and not any(issubclass(k, Business) for k in kinds)
    name, worlds = reference.strip().casefold(), [*built_in_businesses(), *installed(BUSINESSES)]
    if name not in (known := [*worlds, *built_in_strategies(), *installed(STRATEGIES)]):
        raise BadInput(unknown("business or strategy", reference, known))
    return name not in worlds


def _require_complete(found: type[Any], *required: str) -> type[Any]:
    """The class, unless it lacks something or has a tool that cannot be offered."""
    if missing := [name for name in required if not hasattr(found, name)]:
        raise BadInput(f"{found.__name__} must set {', '.join(missing)}")
    if not isinstance(found.tools, tuple | list):
        raise BadInput(f"{found.__name__}.tools must be a tuple. One tool is written (tool,) with a comma.")
    uses = found.uses if issubclass(found, Strategy) else ()
    if not (isinstance(uses, Collection) and all(each in get_args(Service) for each in uses)):
        raise BadInput(
            f"{found.__name__}.uses must be a tuple of any of {get_args(Service)}. If you mean something "
            "else by `uses`, give that another name."
        )
    if issubclass(found, Business):
        _require_mappings(found)
    for tool in found.tools:
        _require_signature(tool, "world" if issubclass(found, Business) else "strategy")
    return found


def _require_mappings(found: type[Business[Any]]) -> None:
    presets = found.presets if isinstance(found.presets, Mapping) else {}
    if "standard" not in presets or not all(isinstance(each, Preset) for each in presets.values()):
        raise BadInput(f'{found.__name__}.presets must be a dict of Presets, with one named "standard".')
    if not isinstance(found.exploits, Mapping):
        raise BadInput(f"{found.__name__}.exploits must be a dict of plays by name, such as by_name makes.")


def _require_signature(tool: Callable[..., str], owner: str) -> None:
    if not callable(tool):
        raise BadInput(f"the tool {tool!r} must be a function")
    given = list(inspect.signature(tool).parameters.values())
    if not given or (get_origin(given[0].annotation) or given[0].annotation) in _ARGUMENT_TYPES:
        raise BadInput(f"the tool {tool.__name__} must take the {owner} as its first argument")
    for each in given[1:]:
        if each.annotation is each.empty:
            raise BadInput(f"the argument `{each.name}` of the tool {tool.__name__} needs a type")


def agent(reference: str) -> type[Agent]:
    return registered_agents.get(reference) or _find("agent", reference, "", Agent, "", [], AGENTS)


@contextmanager
def fresh_agent(reference: str, source: str) -> Iterator[type[Agent]]:
    """The class for one wake. Whatever it leaves in itself or its module is gone at the next."""
    if file := split_file(reference):
        with imported_afresh(_file_source(file[0], Agent, source)) as module:
            yield _class_in(module, file[1], Agent, file[0])
    else:
        yield classes.twin_of(agent(reference))


def register_agent(given: type[Agent]) -> str:
    """Name a class that this process was handed, such as one defined in a notebook."""
    name = f"{given.__name__.casefold()}-class"
    registered_agents[name] = given
    return name


def business_source(reference: str, source: str = "") -> Source:
    file = split_file(reference)
    return _file_source(file[0] if file else inspect.getfile(business(reference)), Business, source)


def strategy_source(reference: str) -> Source:
    file = split_file(reference)
    return _file_source(file[0] if file else inspect.getfile(strategy(reference)), Strategy)


def agent_source(reference: str) -> Source:
    if reference in registered_agents:
        return classes.source_of(registered_agents[reference])
    file = split_file(reference)
    return _file_source(file[0] if file else inspect.getfile(agent(reference)), Agent)


def edited(path: object) -> Pause:
    return Pause(
        f"{path} has been edited since this trial was last set up. `daybook resume` checks the edit."
    )


def _file_source(path: str, base: type, wanted: str = "") -> Source:
    """The file as it is now or, if this process has read it as it is `wanted`, as it was then."""
    if (path, wanted) in _read:
        return _read[path, wanted]
    found = read_source(Path(path).resolve(), with_data=base is Business)
    if wanted not in ("", found.id):
        raise edited(path)
    _read[path, found.id] = found
    return found


def _find(
    what: str, reference: str, source: str, base: type, package: str, built_in: list[str], group: str
) -> type[Any]:
    name = reference.casefold()
    if name in built_in:
        return _shared_class(
            importlib.import_module(f"{package}.{name.replace('-', '_')}"), "", base, reference
        )
    if file := split_file(reference):
        return _shared_class(imported(_file_source(file[0], base, source)), file[1], base, file[0])
    if name not in (points := installed(group)):
        raise BadInput(unknown(what, reference, [*built_in, *points]))
    found: type[Any] = points[name].load()
    return found


def _class_in(module: ModuleType, name: str, base: type, where: str) -> type[Any]:
    found = {
        key: value
        for key, value in vars(module).items()
        if inspect.isclass(value)
        and issubclass(value, base)
        and (name or value.__module__ == module.__name__)
    }
    if name and name not in found:
        raise BadInput(f"{where}: {unknown(f'{base.__name__} class', name, found)}")
    if not name and len(found) != 1:
        raise BadInput(f"{where} defines {len(found)} {base.__name__} classes. Name one, as {where}:Name.")
    chosen: type[Any] = found[name] if name else next(iter(found.values()))
    if inspect.isabstract(chosen):
        raise BadInput(f"{where}: {chosen.__name__} lacks {', '.join(sorted(chosen.__abstractmethods__))}")
    return chosen


_shared_class = cache(_class_in)
_complete: Callable[..., type[Any]] = cache(_require_complete)
