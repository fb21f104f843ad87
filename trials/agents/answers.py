"""What a command must not see, even inside a folder that it is shown."""

# ruff: noqa: PTH110, PTH112
# `os.path` answers no for a name that is too long or out of reach, where `Path` would raise.

import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

import businesses
from ledger.files import LEDGER, WORKING
from trials.agents.needs import is_daybook
from trials.play import catalog
from trials.play.source import PACKAGES
from trials.play.spec import TrialSpec

_KEYS_OF_A_STUDY = {"business", "businesses", "agent", "agents", "seed", "seeds", "memory"}
_A_BUSINESS = re.compile(rb"^\s*(?:from|import) businesses\b", re.MULTILINE)
_OF_A_CHECKOUT = (*PACKAGES, "tests", "docs", "benchmarks")
_LARGEST_READ = 8_000_000


def of_daybook(packages_folders: Iterable[Path]) -> Iterator[Path]:
    """This Daybook's source, and that of any other which is installed in these folders."""
    roots = [folder for folder in packages_folders if any(map(is_daybook, folder.glob("*.dist-info")))]
    for root in (Path(businesses.__file__).parents[1], *roots):
        yield from (root / name for name in PACKAGES)


def of_business(spec: TrialSpec) -> Iterator[Path]:
    """The files of a user's own business, with their bytecode."""
    if spec.business not in catalog.built_in_businesses():
        source = catalog.business_source(spec.business, spec.business_source)
        for file in (source.entry.parent / name for name in (*source.code, *source.data)):
            yield file
            yield file.parent / "__pycache__"


def within(path: Path) -> Iterator[Path]:
    """Runs, studies, businesses, keys and history, at this path or under it."""
    if _gives_away(path):
        yield path
    elif path.name not in ("node_modules", "site-packages") and os.access(path, os.R_OK) and path.is_dir():
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from within(entry)
    elif path.name == "site-packages":
        yield from of_daybook([path])


def above(path: Path) -> Iterator[Path]:
    """The same among the folders that it is in."""
    return filter(_gives_away, path.parents)


def _gives_away(path: Path) -> bool:
    if os.path.isdir(path):
        return (
            path.name in (".git", "__pycache__")
            or any(os.path.exists(path / mark) for mark in (WORKING, LEDGER))
            or (path.name in _OF_A_CHECKOUT and os.path.exists(path.parent / "businesses" / "contract.py"))
        )
    if path.name.startswith((".env", LEDGER)):
        return True
    if path.suffix.lower() not in (".toml", ".py") or not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        content = file.read(_LARGEST_READ)
    if path.suffix.lower() == ".py":
        return bool(_A_BUSINESS.search(content))
    try:
        return not _KEYS_OF_A_STUDY.isdisjoint(map(str.lower, tomllib.loads(content.decode("utf-8-sig"))))
    except ValueError:
        return False
