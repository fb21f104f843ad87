"""Imports a user's code as a private package, from the bytes that were read and not from the disk.

So an edit to a file changes nothing that is running, two projects can each have a `helpers.py`, and the same
code can be imported twice with nothing shared.
"""

import builtins
import importlib
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from itertools import count
from types import CodeType, ModuleType
from typing import Any

from trials.errors import BadInput
from trials.play.source import PACKAGES, Source, fingerprint, is_beside

_packages: dict[str, Source] = {}
_numbers = count()


@cache
def imported(source: Source) -> ModuleType:
    return _import(source, f"daybook_user_{fingerprint([bytes(source.entry), source.edition])}")


@contextmanager
def imported_afresh(source: Source) -> Iterator[ModuleType]:
    package = f"daybook_user_{next(_numbers)}"
    try:
        yield _import(source, package)
    finally:
        _forget(package)


def _import(source: Source, package: str) -> ModuleType:
    folder, _packages[package] = source.entry.parent, source
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # For a module beside the file that is imported by a computed name.
    try:
        if source.entry.name == "__init__.py":
            return _run(package, source.entry.name)
        root = sys.modules[package] = module_from_spec(ModuleSpec(package, None, is_package=True))
        root.__path__.append(str(folder))
        return _run(f"{package}.{source.entry.stem.replace('.', '_')}", source.entry.name)
    except Exception as error:
        _forget(package)
        cause = f"{type(error).__name__}: {error}{_line(source, error)}{_clash(source, error)}"
        raise BadInput(f"{source.entry} cannot be imported: {cause}") from error


def _run(name: str, path: str) -> ModuleType:
    spec = _spec(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _forget(package: str) -> None:
    _packages.pop(package, None)
    for name in [name for name in list(sys.modules) if name.partition(".")[0] == package]:
        del sys.modules[name]


def _line(source: Source, error: Exception) -> str:
    """Where the user's code was, in the form that a SyntaxError has."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if (file := frame.filename.removeprefix(f"{source.entry.parent}/")) in source.code:
            return f" ({file}, line {frame.lineno})"
    return ""


def _clash(source: Source, error: Exception) -> str:
    for name in PACKAGES:
        if f"'{name}'" in str(error) and (own := source.entry.with_name(f"{name}.py")).exists():
            return f". `{name}` is a package of Daybook's, which hides {own}. Rename that file."
    return ""


def _spec(name: str, path: str) -> ModuleSpec | None:
    file = str(_packages[name.partition(".")[0]].entry.parent / path)
    return spec_from_file_location(name, file, loader=_Loader(name, file))


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, *parts = name.split(".")
        if source := _packages.get(package):
            for file in ("/".join([*parts, "__init__.py"]), f"{'/'.join(parts)}.py"):
                if file in source.code:
                    return _spec(name, file)
        return None


@cache
def _compiled(text: bytes, path: str) -> CodeType:
    return compile(text, path, "exec", dont_inherit=True)


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        package = self.name.partition(".")[0]
        source = _packages[package]
        folder = source.entry.parent

        def import_beside(
            name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
        ) -> ModuleType:
            top = name.partition(".")[0]
            if level or not is_beside(folder, top):
                return builtins.__import__(name, globals, locals, fromlist, level)
            found = builtins.__import__(f"{package}.{name}", fromlist=fromlist)
            return found if fromlist else importlib.import_module(f"{package}.{top}")

        vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_beside}
        text = source.code[self.path.removeprefix(str(folder)).lstrip("/")]
        exec(_compiled(text, self.path), vars(module))
