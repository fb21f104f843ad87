"""Options of agents and strategies as axes: a list makes an entry for each level, with a label of its own.

An entry's `label` may be a table: `of` is the label before any axis, and the rest are its levels.
That is how a run's study.toml keeps them.
"""

import inspect
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from trials.errors import BadInput
from trials.models.options import CONNECTION
from trials.secrets import storable_url

Table = dict[str, Any]
FILES = ("prompt_file", "notes")
"""A strategy's options that name a file. An empty name is the level without one."""
_LONGEST_LEVEL = 40


class Option(NamedTuple):
    """`depth` is how many lists deep one value is. A list that goes deeper is an axis."""

    depth: int
    default: Any = None
    is_file: bool = False

    def is_axis(self, value: object) -> bool:
        return _depth(value) > self.depth


def options_of(model: type[BaseModel]) -> dict[str, Option]:
    return {
        name: Option(
            _declared_depth(field.annotation), field.get_default(call_default_factory=True, validated_data={})
        )
        for name, field in model.model_fields.items()
    }


def options_of_class(agent: type, given: Table) -> dict[str, Option]:
    """An argument with no type goes by its default. If that says nothing, it may take a list."""
    try:
        arguments = inspect.signature(agent, eval_str=True).parameters.values()
    except NameError:  # A type that is imported only for type checkers.
        arguments = inspect.signature(agent).parameters.values()
    found: dict[str, Option] = {}
    for argument in arguments:
        if argument.kind is argument.VAR_KEYWORD:
            found = dict.fromkeys(given, Option(1)) | found
        elif argument.annotation is not argument.empty and not isinstance(argument.annotation, str):
            found[argument.name] = Option(_declared_depth(argument.annotation))
        else:
            is_single = isinstance(argument.default, str | int | float)
            found[argument.name] = Option(0 if is_single else max(1, _depth(argument.default)))
    return found


def _declared_depth(kind: Any) -> int:
    kind = getattr(kind, "__value__", kind)  # A type alias.
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin is Annotated:
        return _declared_depth(inner[0])
    if origin in (Any, object):
        return 1
    if not isinstance(origin, type) or origin.__name__ in ("Union", "UnionType"):
        return max(map(_declared_depth, inner), default=0)
    if not issubclass(origin, Iterable) or issubclass(origin, str | bytes | Mapping | BaseModel | Enum):
        return 0
    return 1 + max((_declared_depth(each) for each in inner if each is not Any), default=0)


def _depth(value: object) -> int:
    return 1 + min(map(_depth, value), default=0) if isinstance(value, list | tuple) else 0


class Entry(NamedTuple):
    """An agent's or a strategy's table as it was written, and the options that it can have."""

    table: Table
    options: Mapping[str, Option]

    @property
    def axes(self) -> dict[str, Sequence[Any]]:
        return {
            key: value
            for key, value in sorted(self.table.items())
            if key in self.options and self.options[key].is_axis(value)
        }

    @property
    def size(self) -> int:
        return math.prod(map(len, self.axes.values()))

    def spread(self, where: str) -> Iterator[Table]:
        """A table for each combination of levels."""
        if empty := [key for key, values in self.axes.items() if not values]:
            raise BadInput(f"{where}: {self.table.get('name', 'command')}: {empty[0]} is an empty list")
        axes = self.axes
        for values in itertools.product(*axes.values()):
            yield self.table | dict(zip(axes, values, strict=True))

    def levels(self, table: Table, resolved: Mapping[str, Any]) -> Table:
        """Where one of its tables is on each axis. `resolved` has its options that are not at defaults."""
        found = split_label(table.get("label"))[1]
        for key, values in self.axes.items():
            if len(values) > 1 and self.options[key].is_file:
                found[key] = _file_level(table[key], values)
            elif len(values) > 1:
                found[key] = _level(key, resolved.get(key, self.options[key].default), table)
        return dict(sorted(found.items()))

    def stored(self, options: Mapping[str, Any]) -> Table:
        """One level's options, written so that none is taken for an axis when it is read again."""
        return {
            key: [value] if key in self.options and self.options[key].is_axis(value) else value
            for key, value in options.items()
        }


def _file_level(given: object, all_given: Sequence[object]) -> str:
    if not isinstance(given, str) or not given:
        return _shortened(str(given or "none"))
    shares_name = sum(Path(str(other)).stem == Path(given).stem for other in set(map(str, all_given))) > 1
    return "/".join(Path(given).parts[-2:]) if shares_name else Path(given).stem


def unconnected(key: str, value: Any) -> Any:
    """An option's value or, if it is the table of a strategy's model, that less its server and prices."""
    if key not in ("model", "embedder") or not isinstance(value, dict):
        return value
    table = {name: item for name, item in value.items() if name not in CONNECTION}
    return table["name"] if table.keys() == {"name"} else table


def _level(key: str, value: Any, table: Table) -> str | float | bool:
    """A number stays one, for SQL. Anything else is a short text."""
    value = unconnected(key, to_jsonable_python(value))
    if isinstance(value, int | float):
        return int(value) if isinstance(value, float) and value.is_integer() else value
    if key == "base_url":
        value = storable_url(value or "", table.get("api_key_env")).partition("//")[2]
    if key == "command":
        value = " ".join(Path(word).name if word.startswith("/") else word for word in value)
    return _shortened("default" if value is None else _text(value) or "none")


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{key}:{_text(item)}" for key, item in sorted(value.items()))
    if isinstance(value, list):
        return ",".join(f"[{_text(item)}]" if isinstance(item, list) else _text(item) for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    if line == text and len(line) <= _LONGEST_LEVEL:
        return line
    return (
        f"{line[: _LONGEST_LEVEL - 16]}~{blake2b(text.encode(errors='replace'), digest_size=3).hexdigest()}"
    )


def split_label(label: Any) -> tuple[Any, Table]:
    """The label before any axis, and the levels."""
    if not isinstance(label, Mapping):
        return label or "", {}
    return label.get("of", ""), {key: value for key, value in label.items() if key != "of"}


def words(levels: Mapping[str, Any]) -> list[str]:
    return [f"{key}={_text(value)}" for key, value in levels.items()]


def label_of(table: Mapping[str, Any], default: str) -> str:
    base, levels = split_label(table.get("label"))
    return " ".join([str(base).strip() or default, *words(levels)])
