"""A user's code as it stands: a file, the modules beside it that it imports, and the data that it names."""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import blake2b
from importlib.machinery import PathFinder
from pathlib import Path

from trials.errors import BadInput

PACKAGES = ("businesses", "ledger", "memory", "reports", "trials")
LARGEST_DATA_FILE = 8_000_000
_DATA = (".md", ".txt", ".toml", ".json", ".jsonl", ".yaml", ".yml", ".csv", ".tsv")


def fingerprint(parts: Iterable[str | bytes]) -> str:
    joined = b"\0".join(part.encode(errors="replace") if isinstance(part, str) else part for part in parts)
    return blake2b(joined, digest_size=8).hexdigest()


@dataclass(frozen=True)
class Source:
    """`code` and `data` hold files by their paths from the folder of `entry`."""

    entry: Path
    code: Mapping[str, bytes]
    data: Mapping[str, bytes]

    @cached_property
    def id(self) -> str:
        """Changes with the code, but not with its comments, its layout or the folder that it is in."""
        return fingerprint(
            sorted(
                _plain(text) if name.endswith(".py") else fingerprint([text])
                for name, text in self.code.items()
            )
        )

    @cached_property
    def edition(self) -> str:
        """Changes with any byte."""
        return fingerprint(part for file in sorted({**self.code, **self.data}.items()) for part in file)

    def __hash__(self) -> int:
        return hash((self.entry, self.edition))


def read_source(entry: Path, *, with_data: bool = False) -> Source:
    if not entry.is_file():
        raise BadInput(f"there is no file {entry}")
    folder, code, data = entry.parent, dict[str, bytes](), dict[str, bytes]()
    waiting = [entry, *(_visible(folder, "*.py") if entry.name == "__init__.py" else ())]
    while waiting:
        file = waiting.pop()
        if (name := file.relative_to(folder).as_posix()) in code:
            continue
        code[name] = file.read_bytes()
        if file.suffix != ".py":
            continue
        imports, literals = _mentions(code[name])
        waiting += [found for level, module in imports for found in _files_of(module, level, file, folder)]
        if with_data:
            named = [base / text for text in literals for base in (file.parent, file.parent / "data")]
            for path in (*named, *_visible(file.parent / "text", "*")):
                if path.is_file() and path.stat().st_size <= LARGEST_DATA_FILE:
                    data[path.relative_to(folder).as_posix()] = path.read_bytes()
    return Source(entry, code, data)


def _visible(folder: Path, pattern: str) -> list[Path]:
    return [path for path in folder.rglob(pattern) if "/." not in f"/{path.relative_to(folder)}"]


@cache
def _tree(text: bytes) -> ast.Module | None:
    """None for a file that is not valid Python. Importing it will say why."""
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError):
        return None


@cache
def _plain(text: bytes) -> str:
    return fingerprint([ast.unparse(tree) if (tree := _tree(text)) else text])


@cache
def _mentions(text: bytes) -> tuple[list[tuple[int, str]], set[str]]:
    """What a module may import, each with its number of leading dots, and the data files that it may name."""
    imports, literals = [], set()
    for node in ast.walk(_tree(text) or ast.Pass()):
        match node:
            case ast.Import(names):
                imports += [(0, alias.name) for alias in names]
            case ast.ImportFrom(module, names, level):
                imports += [(level, f"{module or ''}.{alias.name}".lstrip(".")) for alias in names]
            case ast.Constant(str(word)) if word.endswith(_DATA) and len(word) < 200 and word.isprintable():
                if not any(part.startswith((".", "/")) for part in Path(word).parts):
                    literals.add(word)
    return imports, literals


def _files_of(module: str, level: int, importer: Path, folder: Path) -> Iterator[Path]:
    """The files under `folder` that an import runs."""
    parts = module.split(".")
    place = importer.parents[min(level, len(importer.parents)) - 1] if level else folder
    if not place.is_relative_to(folder) or not (level or is_beside(folder, parts[0])):
        return
    for part in parts:
        place /= part
        yield from (file for file in (place / "__init__.py", place.with_suffix(".py")) if file.is_file())


def is_beside(folder: Path, name: str) -> bool:
    """Whether `import name` means a module in this folder. One that is installed comes first."""
    if name in PACKAGES or name in sys.stdlib_module_names or folder.name.endswith("-packages"):
        return False
    if not ((folder / f"{name}.py").is_file() or (folder / name).is_dir()):
        return False
    installed = PathFinder.find_spec(name, [path for path in sys.path if Path(path).resolve() != folder])
    return not (installed and installed.origin and "-packages/" in installed.origin)
