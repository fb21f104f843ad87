"""A study's agents and strategies, one for each level of their axes, and the comparisons between them."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from trials.errors import BadInput, unknown
from trials.play.spec import AgentSpec, MemorySpec, TrialSpec
from trials.study import axes
from trials.study.axes import Entry, Option, Table
from trials.study.identity import short
from trials.study.schema import require_in_place

S = TypeVar("S", AgentSpec, MemorySpec)


class Level(Struct, Generic[S], frozen=True):
    """`base` is the label before any axis, and `at` has its level of each."""

    spec: S
    base: str
    at: Table
    entry: Entry

    def factors(self, part: str) -> Table:
        return {part: self.base} | {f"{part}_{key}": value for key, value in self.at.items()}

    def table(self, options: Mapping[str, Any]) -> Table:
        label = {"of": self.base, **self.at} if self.at else self.base
        return {"name": self.spec.name, "label": label, **self.entry.stored(options)}


def entries(
    tables: Sequence[Table], shared: Table, options_of: Callable[[Table], dict[str, Option]], where: str
) -> list[Entry]:
    """`shared` options go to each table that can have them, but for the control."""
    found = [Entry(table, options_of(shared | table)) for table in tables]
    for entry in found:
        if entry.options:
            require_in_place(entry.table.keys() - entry.options.keys(), where)
    known = {key for entry in found for key in entry.options}
    if strange := shared.keys() - known:
        raise BadInput(f"{where}: {unknown('option', min(strange), known)}")
    return [
        entry
        if str(entry.table.get("name", "")).strip().casefold() == "none"
        else entry._replace(table=entry.table | {k: v for k, v in shared.items() if k in entry.options})
        for entry in found
    ]


def resolved(
    given: Sequence[Entry], resolve: Callable[[Table, Path, str], S], base: Path, where: str
) -> list[Level[S]]:
    found: list[Level[S]] = []
    for entry in given:
        own: dict[str, Level[S]] = {}
        for table in entry.spread(where):
            label = axes.split_label(table.get("label"))[0]
            spec = resolve(_without_empty_files(table, entry) | {"label": label}, base, where)
            at: Table = entry.levels(table, spec.options)
            if not label and at.keys() & {"prompt_file", "command"}:
                # These would otherwise give each level a name of its own.
                spec = replace(spec, label=short(spec.name))
            level = Level(replace(spec, label=" ".join([spec.label, *axes.words(at)])), spec.label, at, entry)
            if own.setdefault(level.spec.label, level).spec != level.spec:
                raise BadInput(f"{where}: two levels are both called {level.spec.label!r}. Rename one.")
        found += own.values()
    return found


def _without_empty_files(table: Table, entry: Entry) -> Table:
    empty = {key for key in entry.axes if entry.options[key].is_file and table[key] == ""}
    return {key: value for key, value in table.items() if key not in empty}


def of_branch(parent: TrialSpec, branch: TrialSpec) -> Table:
    """A branch's factors: its parent's, but for an agent or a strategy that it has changed."""
    factors = dict(parent.factors)
    for part in ("agent", "memory"):
        old, new = getattr(parent, part), getattr(branch, part)
        if old.label != new.label or part not in factors:
            kept = {k: v for k, v in factors.items() if k in parent.settings or not k.startswith(f"{part}_")}
            factors = kept | {part: new.label}
    return factors


def comparisons(
    named: Sequence[Sequence[str]], arms: set[str], parts: Sequence[Sequence[Level[Any]]], where: str
) -> list[list[str]]:
    """The pairs under their proper labels. A label before any axis, or a level, stands for all with it."""
    names = arms | {name for part in parts for level in part for name in (level.spec.label, *_names(level))}
    proper = {name.casefold(): name for name in names}
    labels = arms | {level.spec.label for part in parts for level in part}
    found: list[list[str]] = []
    for pair in named:
        if strange := [name for name in pair if name.casefold() not in proper]:
            raise BadInput(f"{where}: {unknown('arm, agent or strategy', strange[0], names)}")
        first, second = (proper[name.casefold()] for name in pair)
        if {first, second} <= labels:
            found.append([first, second])
        elif pairs := [each for part in parts for each in _pairs(first, second, part)]:
            found += pairs
        else:
            raise BadInput(f"{where}: no two agents or strategies differ as {first!r} and {second!r} do.")
    return found


def _names(level: Level[Any]) -> list[str]:
    return [level.base, *axes.words(level.at)]


def _pairs(first: str, second: str, part: Sequence[Level[Any]]) -> Iterator[list[str]]:
    """Those that are alike in all that the two names leave unsaid."""

    def side(name: str) -> list[tuple[str, Table]]:
        whole: list[tuple[str, Table]] = [
            (level.spec.label, {}) for level in part if level.spec.label == name
        ]
        return whole or [
            (
                level.spec.label,
                {k: word for k, word in zip(["", *level.at], names, strict=True) if word != name},
            )
            for level in part
            if name in (names := _names(level))
        ]

    for (a, rest_of_a), (b, rest_of_b) in itertools.product(side(first), side(second)):
        if a != b and all(rest_of_a[key] == rest_of_b[key] for key in rest_of_a.keys() & rest_of_b.keys()):
            yield [a, b]
