"""What users type and save: text files, durations and tables, each with an error that names the fault."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from trials.errors import BadInput, unknown

M = TypeVar("M", bound=BaseModel)
MAX_FILE_BYTES = 8_000_000
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = r"(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:r|our)?s?|d(?:ays?)?|w(?:eeks?)?)\s*"


def seconds(duration: str) -> float:
    """`90s`, `15m`, `1h30m` or `2 days` in seconds."""
    text = duration.strip().lower()
    total = sum(float(number) * _SECONDS[unit[0]] for number, unit in re.findall(_PART, text))
    if not re.fullmatch(f"(?:{_PART})+", text) or not 0 < total <= 366 * _SECONDS["d"]:
        raise ValueError(f"{duration!r} is not a duration of up to a year, such as 90s, 15m, 1h or 2d")
    return total


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


def validated(model: type[M], given: Mapping[str, Any], where: str) -> M:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise explained(error, model, where) from None


def explained(error: ValidationError, model: type[BaseModel], where: str) -> BadInput:
    fault = error.errors(include_url=False)[0]
    key = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return BadInput(f"{where}: {unknown('key', key, _keys(model, fault['loc'][:-1]))}")
    message = fault["msg"].removeprefix("Value error, ")
    given = "" if fault["type"] in ("value_error", "missing") else f", not {repr(fault['input'])[:80]}"
    return BadInput(f"{where}: {f'{key}: ' if key else ''}{message}{given}")


def _keys(model: type[BaseModel], path: Sequence[int | str]) -> Iterable[str]:
    """The keys of the table that is at this path inside the model."""
    if not path:
        return model.model_fields
    kind = getattr(model.model_fields.get(str(path[0])), "annotation", None)
    tables: list[Any] = [each for each in (kind, *get_args(kind)) if hasattr(each, "model_fields")]
    return _keys(tables[0], path[1:]) if tables else ()


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
