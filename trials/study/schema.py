"""A study as the user writes it: the file, the flags, and the forms that each value may take."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from businesses import Settings
from trials.errors import BadInput
from trials.inputs import Strict, read_text, validated
from trials.study.axes import FILES
from trials.study.slips import line_at_fault
from trials.study.timetable import Timetable

MAX_TRIALS = 100_000
MAX_SEED = 2**62
DEFAULT_CAP = Decimal(10)
LASTING = ("max_cost", "max_trial_cost", "uncapped")
"""These stay with a folder until they are changed by name."""

_SINGULARS = {"business": "businesses", "agent": "agents", "seed": "seeds", "memories": "memory"}
_MEANT = {
    **dict.fromkeys(("strategy", "strategies"), "Strategies go in `memory`."),
    **dict.fromkeys(("model", "models"), "Models go in `agents`."),
    **dict.fromkeys(("world", "worlds"), "Worlds go in `businesses`."),
    **dict.fromkeys(Settings.model_fields.keys() - {"days"}, "It goes under [settings]."),
    "out": "Give the run folder with --out.",
}
_NAME = r"\s*(?!command:)[\w-]+(:[\w.:/-]+)?\s*"


def parse_seeds(given: Any) -> list[int]:
    """`7`, `"0-9,42"`, or a list of those."""
    seeds: dict[int, None] = {}
    for part in re.split(r"[,;]", ",".join(map(str, _listed(given)))):
        if not part.strip():
            continue
        match = re.fullmatch(r"\s*(\d{1,19})\s*(?:(?:[-\u2013]|\.\.)\s*(\d{1,19})\s*)?", part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (1, 0)
        if not first <= last <= MAX_SEED:
            raise ValueError(f"{part.strip()!r} is not a seed or a range of seeds, such as 7 or 0-9")
        if len(seeds) + last - first >= MAX_TRIALS:
            raise ValueError(f"a study holds at most {MAX_TRIALS:,} trials")
        seeds |= dict.fromkeys(range(first, last + 1))
    if not seeds:
        raise ValueError("there is no seed")
    return sorted(seeds)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | range) else [given]


def _names(given: Any) -> list[Any]:
    """`none,journal` is two names. A comma in a file's name or in a command is left alone."""

    def parted(item: Any) -> list[Any]:
        parts = item.split(",") if isinstance(item, str) else []
        return parts if parts and all(re.fullmatch(_NAME, part, re.IGNORECASE) for part in parts) else [item]

    return [name for item in _listed(given) for name in parted(item)]


def _pairs(given: Any) -> Any:
    is_one = isinstance(given, list) and given and all(isinstance(name, str) for name in given)
    return [given] if is_one else given


def _tables(given: Any) -> list[Any]:
    tables = [plain_keys(item) if isinstance(item, Mapping) else {"name": item} for item in _names(given)]
    return [each for table in tables for each in _one_to_a_name(table)]


def _one_to_a_name(table: dict[str, Any]) -> list[dict[str, Any]]:
    """Several names share the table's options. Under one label they are an axis. `model` can be the name."""
    key = "model" if "model" in table and not table.keys() & {"name", "command"} else "name"
    if key not in table:
        return [table]
    names, rest = _listed(table[key]), {name: value for name, value in table.items() if name != key}
    if not names:
        raise ValueError(f"{key} is an empty list")
    is_axis = len(names) > 1 and isinstance(label := table.get("label"), str) and label
    return [
        {"name": name} | rest | ({"label": {"of": label, key: name}} if is_axis else {}) for name in names
    ]


def plain_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys as typed, in any letter case and with dashes, under their proper names."""
    plain: dict[str, Any] = {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_")
        if name in plain:
            raise BadInput(f"the key {name!r} is given twice")
        plain[name] = value
    return plain


class Analysis(Strict):
    """What will be compared, named in advance."""

    primary: Literal["score", "outcome", "perfect", "learning"] = "score"
    comparisons: Annotated[
        list[Annotated[list[str], Field(min_length=2, max_length=2)]], BeforeValidator(_pairs)
    ] = []
    margin: float | None = Field(default=None, gt=0)


Tables = Annotated[list[dict[str, Any]], BeforeValidator(_tables), Field(min_length=1)]
Dollars = Annotated[Decimal, Field(ge=0, le=10**9)]


class Study(Strict):
    businesses: Annotated[list[str], BeforeValidator(_names), Field(min_length=1)] = ["fleet"]
    agents: Tables = [{"name": "apprentice"}]
    memory: Tables = [{"name": "scratchpad"}]
    seeds: Annotated[list[int], BeforeValidator(parse_seeds)] = [0]
    repeats: int = Field(default=1, ge=1, le=1000)
    days: Any = None
    settings: dict[str, Any] = {}
    analysis: Analysis | None = None

    max_turns: int | None = Field(default=None, ge=1, le=500)
    max_wake_tokens: int | None = Field(default=None, ge=1)
    max_wake_seconds: float | None = Field(default=None, gt=0)

    # The rest may change from one run of a study to the next.
    base_url: str | None = None
    api_key_env: str | None = None
    max_cost: Dollars | None = None
    max_trial_cost: Dollars | None = None
    uncapped: bool | None = None
    concurrency: int = Field(default=8, ge=1, le=1000)
    workers: int | None = Field(default=None, ge=0, le=256)
    cluster: str | None = None
    every: str | None = None
    cron: str | None = None
    timezone: str | None = None
    hook: str | None = None

    @model_validator(mode="after")
    def _has_a_timetable(self) -> "Study":
        self.timetable()
        return self

    @property
    def cap(self) -> Decimal:
        return DEFAULT_CAP if self.max_cost is None else self.max_cost

    def timetable(self) -> Timetable:
        return Timetable(self.every, self.cron, self.timezone)


def read_study(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        written = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}{line_at_fault(text, str(error))}") from None
    if not written:
        raise BadInput(f"{path} is empty. `daybook new study NAME` writes one to start from.")
    return written


def require_in_place(strays: Iterable[str], where: str) -> None:
    """TOML gives a key to the [table] above it, so one that is added at a file's end goes astray."""
    for key in sorted(strays):
        if key in Study.model_fields.keys() - {"base_url", "api_key_env"}:
            raise BadInput(
                f"{where}: {key} is a key of the study. In a study file it goes above the first [table]."
            )


def combine(written: Mapping[str, Any], flags: Mapping[str, Any], where: str) -> Study:
    """The flags over the file, and the file over the defaults."""
    base, over = (
        plain_keys(
            {_SINGULARS.get(key, key): value for key, value in plain_keys(part).items() if value is not None}
        )
        for part in (written, flags)
    )
    for part in (base, over):
        if strays := part.keys() & _MEANT.keys():
            raise BadInput(f"{where}: unknown key {min(strays)!r}. {_MEANT[min(strays)]}")
        if isinstance(part.get("analysis"), Mapping):
            require_in_place(part["analysis"], f"{where}: analysis")
        if not isinstance(part.get("settings", {}), Mapping):
            raise BadInput(f"{where}: settings must be a table")
        part["settings"] = plain_keys(part.get("settings", {}))
        if "days" in part:
            part["settings"] = plain_keys({**part["settings"], "Days": part.pop("days")})
    for key in over["settings"].keys() & {"agent.reads", *(f"memory.{option}" for option in FILES)}:
        # A path in a flag starts from the current folder, though its table may be a file's.
        paths = _listed(over["settings"][key])
        over["settings"][key] = [path and str(Path(str(path)).expanduser().absolute()) for path in paths]
    if over.keys() & {"every", "cron"}:
        base = {key: value for key, value in base.items() if key not in ("every", "cron")}
        over = {key: value for key, value in over.items() if (key, value) != ("every", "0")}
    return validated(Study, {**base, **over, "settings": base["settings"] | over["settings"]}, where)
