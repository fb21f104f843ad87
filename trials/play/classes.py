"""An agent class that this process was handed, as from a notebook, and so cannot import again."""

import copy
import inspect
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType
from typing import Any, TypeVar

from trials.play.agent import Agent
from trials.play.source import Source

T = TypeVar("T")


def source_of(given: type) -> Source:
    """The class, with the functions, classes and constants of its module that it uses.

    The rest of the module is left out: it often holds the call that runs the study, which may gain seeds.
    """
    found: dict[str, str] = {}
    waiting: list[Any] = _own_classes(given)
    while waiting:
        part = waiting.pop()
        if part.__qualname__ in found:
            continue
        functions = list(_functions(part))
        settings = {name: value for name, value in vars(part).items() if _is_setting(name, value)}
        for function in functions:
            for name in _names(function.__code__):
                value = function.__globals__.get(name)
                if name.isupper() and _is_setting(name, value):
                    settings[name] = value
                elif isinstance(value, type | FunctionType) and value.__module__ == function.__module__:
                    waiting.append(value)
        lines = [f"{name} = {value!r}\n" for name, value in sorted(settings.items())]
        found[part.__qualname__] = "".join([f"# {part.__qualname__}\n", *lines, *map(_text, functions)])
    name = f"{given.__name__}.txt"
    return Source(Path(name), {name: "\n".join(found[key] for key in sorted(found)).encode()}, {})


def _own_classes(given: type) -> list[type]:
    """The class and those of its bases that are the user's, and not Daybook's or a library's."""
    bases = (base for base in given.__mro__ if base is not Agent)
    return [base for base in bases if issubclass(base, Agent) or base.__module__ == given.__module__]


def _is_setting(name: str, value: object) -> bool:
    return type(value) in (str, int, float) and not name.startswith("__")


def _functions(part: type | FunctionType) -> Iterator[FunctionType]:
    for member in vars(part).values() if isinstance(part, type) else [part]:
        function = getattr(member, "__func__", None) or getattr(member, "fget", member)
        if isinstance(function, FunctionType):
            yield function


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _names(code: CodeType) -> set[str]:
    return {name for each in _codes(code) for name in each.co_names}


def _text(function: FunctionType) -> str:
    try:
        return inspect.getsource(function)
    except OSError:  # It was typed at a prompt.
        codes = list(_codes(function.__code__))
        constants = [each for code in codes for each in code.co_consts if _is_setting("", each)]
        return f"{[(code.co_code.hex(), code.co_names) for code in codes]} {constants}\n"


def twin_of(given: type[T]) -> type[T]:
    """A class like the given one, whose attributes and module variables are copies that can be thrown away.

    What comes from a library, such as a client, is shared. So are the variables of an enclosing function.
    """
    twin: type[T] = _Copier({base.__module__ for base in _own_classes(given)}).of(given)
    return twin


class _Copier:
    """Copies containers, and the classes, functions and instances that come from the given modules."""

    def __init__(self, modules: set[str]) -> None:
        self._modules = modules
        self._copies: dict[int, Any] = {}
        self._scopes: dict[int, dict[str, Any]] = {}

    def of(self, value: Any) -> Any:
        if id(value) in self._copies:
            return self._copies[id(value)]
        if isinstance(value, staticmethod | classmethod):
            return type(value)(self.of(value.__func__))
        if isinstance(value, property):
            return property(self.of(value.fget), self.of(value.fset), self.of(value.fdel))
        if isinstance(value, dict | list | set | deque | bytearray):
            return self._container(value)
        if isinstance(value, FunctionType):
            return self._function(value) if value.__globals__.get("__name__") in self._modules else value
        if isinstance(value, type):
            return self._class(value) if self._is_own(value) else value
        if self._is_own(type(value)) and hasattr(value, "__dict__"):
            new = self._copies[id(value)] = copy.copy(value)
            vars(new).update({name: self.of(item) for name, item in vars(value).items()})
            object.__setattr__(new, "__class__", self.of(type(value)))
            return new
        return value

    def _is_own(self, given: type) -> bool:
        """A subclass of a library's, such as an enumeration or an exception, must keep its identity."""
        plain = all(base.__module__ in self._modules for base in given.__mro__[:-1])
        return given.__module__ in self._modules and (plain or issubclass(given, Agent))

    def _container(self, value: Any) -> Any:
        new = self._copies[id(value)] = copy.copy(value)
        if isinstance(value, dict | list | deque):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                new[key] = self.of(item)
        return new

    def _class(self, given: type) -> type:
        """A subclass that has its own copy of each attribute, so that `super()` still works."""
        new = self._copies[id(given)] = type(given)(
            given.__name__, (given,), {"__module__": given.__module__}
        )
        for name in dir(given):
            owner = next((base for base in given.__mro__ if name in vars(base)), object)
            if owner.__module__ in self._modules:
                member = vars(owner)[name]
                if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_")):
                    setattr(new, name, self.of(member))
        return new

    def _function(self, given: FunctionType) -> FunctionType:
        scope = self._scopes.setdefault(id(given.__globals__), dict(given.__globals__))
        cells = tuple(map(self._cell, given.__code__.co_freevars, given.__closure__ or ()))
        new = self._copies[id(given)] = FunctionType(given.__code__, scope, given.__name__, None, cells)
        new.__defaults__ = given.__defaults__ and tuple(map(self.of, given.__defaults__))
        new.__kwdefaults__ = self.of(given.__kwdefaults__)
        vars(new).update(vars(given))
        for name in _names(given.__code__) & given.__globals__.keys():
            scope[name] = self.of(given.__globals__[name])
        return new

    def _cell(self, name: str, cell: CellType) -> CellType:
        """A class that was defined in a function names itself through a cell."""
        named = name != "__class__" and cell != CellType() and isinstance(cell.cell_contents, type)
        return CellType(self.of(cell.cell_contents)) if named else cell
