"""Checks a whole study, and lays out its trials."""

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from businesses import Business
from trials.errors import BadInput, unknown
from trials.inputs import explained
from trials.play import catalog
from trials.play.scripted import can_play
from trials.play.spec import VERSION, AgentSpec, Limits, MemorySpec, TrialSpec
from trials.study import resolve
from trials.study.schema import MAX_TRIALS, Study


class Plan(NamedTuple):
    """A valid study. Only `agents` may hold a key, inside a base URL."""

    study: Study
    businesses: list[str]
    agents: dict[str, AgentSpec]
    memory: dict[str, MemorySpec]
    trials: list[TrialSpec]
    caps_in_file: dict[str, str]

    def definition(self) -> dict[str, Any]:
        """The study as a file that means the same from any folder, with no key in it."""
        agents = [resolve.storable(agent) for agent in self.agents.values()]
        written = self.study.model_dump(mode="json", exclude_none=True)
        return written | {
            "businesses": self.businesses,
            "agents": [{"name": agent.name, "label": agent.label, **agent.options} for agent in agents],
            "memory": [
                {"name": memory.name, "label": memory.label, **memory.options}
                | ({"notes": memory.notes} if memory.notes else {})
                for memory in self.memory.values()
            ],
        }


def digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=3).hexdigest()


def slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", plain).strip("-")[:120]


def lay_out(study: Study, bases: Mapping[str, Path], where: str) -> Plan:
    """`bases` has the folder that relative paths start from, for businesses, agents and memory."""
    axes = {key: value if isinstance(value, list) else [value] for key, value in study.settings.items()}
    if empty := [key for key, values in axes.items() if not values]:
        raise BadInput(f"{where}: settings: {empty[0]} is an empty list")
    parts: tuple[list[Any], ...] = (study.businesses, study.agents, study.memory, study.seeds, *axes.values())
    if (size := study.repeats * math.prod(map(len, parts))) > MAX_TRIALS:
        raise BadInput(f"{where}: that is {size:,} trials, and a study holds at most {MAX_TRIALS:,}.")

    references = list(dict.fromkeys(resolve.located(name, bases["businesses"]) for name in study.businesses))
    try:
        businesses = [catalog.business(reference) for reference in references]
    except BadInput as error:
        raise BadInput(f"{where}: businesses: {error}") from None
    agents = [resolve.agent(table, bases["agents"], f"{where}: agents") for table in study.agents]
    strategies = [resolve.memory(table, bases["memory"], f"{where}: memory") for table in study.memory]
    _require_distinct((business.name for business in businesses), f"{where}: two businesses are called")
    _require_distinct(
        (agent.label for agent in agents), f"{where}: in a study file, give a label to each agent called"
    )
    _require_distinct(
        (memory.label for memory in strategies),
        f"{where}: rename a file, or in a study file give a label to each strategy called",
    )
    known = {name for business in businesses for name in business.settings_type.model_fields}
    if strange := axes.keys() - known:
        if (key := min(strange)) in Study.model_fields:
            raise BadInput(
                f"{where}: {key} is not a setting. In a study file it goes above the first [table]."
            )
        raise BadInput(f"{where}: settings: {unknown('setting', key, known)}")

    arms = [
        arm
        for reference, agent, memory in itertools.product(references, agents, strategies)
        for arm in _arms(study, reference, resolve.storable(agent), memory, axes, where)
    ]
    _check_comparisons(study, arms, where)
    stems = Counter(slug(arm["arm"]) for arm in arms)
    trials = [
        TrialSpec(trial_id=_trial_id(arm, stems, seed, repeat), seed=seed, repeat=repeat, **arm)
        for seed, repeat, arm in itertools.product(study.seeds, range(1, study.repeats + 1), arms)
    ]
    plan = Plan(study, references, {a.label: a for a in agents}, {m.label: m for m in strategies}, trials, {})
    resolve.require_no_key(plan.definition(), where, (a.options.get("api_key_env", "") for a in agents))
    return plan


def _require_distinct(labels: Iterable[str], complaint: str) -> None:
    for label, count in Counter(label.casefold() for label in labels).items():
        if count > 1:
            raise BadInput(f"{complaint} {label!r}")


def _arms(
    study: Study, reference: str, agent: AgentSpec, memory: MemorySpec, axes: dict[str, list[Any]], where: str
) -> list[dict[str, Any]]:
    """The fields that an arm's trials share, for each combination of the settings that this business has."""
    business = catalog.business(reference)
    if agent.kind == "scripted" and not can_play(business, agent.name):
        raise BadInput(f"{where}: agents: {business.name} has no {agent.name}")
    own = {key: values for key, values in axes.items() if key in business.settings_type.model_fields}
    source = catalog.business_source(reference).id if catalog.split_file(reference) else ""
    arms = {}
    for values in itertools.product(*own.values()):
        settings = _settings(reference, dict(zip(own, values, strict=True)), where)
        varied = [f"{key}={settings[key]}".lower() for key in sorted(own) if len(own[key]) > 1]
        name = "/".join([business.name, agent.label, memory.label, *varied])
        arms[name] = {
            "arm": name,
            "business": reference,
            "business_name": business.name,
            "business_version": business.version,
            "business_source": source,
            "release": VERSION,
            "unit": business.unit,
            "settings": settings,
            "agent": agent,
            "memory": memory,
            "limits": Limits(
                study.max_turns or business.max_turns, study.max_wake_tokens, study.max_wake_seconds
            ),
            "last_wake": _wakes(business, settings["days"]),
        }
    return list(arms.values())


def _settings(reference: str, chosen: dict[str, Any], where: str) -> dict[str, Any]:
    business = catalog.business(reference)
    try:
        return business.configure(chosen).model_dump(mode="json")
    except ValidationError as error:
        fault = error.errors()[0]
        given = fault["input"]
        if fault["type"] == "literal_error" and isinstance(given, str) and given != given.strip().lower():
            return _settings(reference, {**chosen, str(fault["loc"][0]): given.strip().lower()}, where)
        raise explained(error, business.settings_type, f"{where}: settings of {business.name}") from None


@cache
def _wakes(business: type[Business[Any]], days: int) -> int:
    if not business.wakes_on(1):
        raise BadInput(f"{business.name} must wake its agent on day 1")
    return business.count_wakes(days)


def _trial_id(arm: dict[str, Any], stems: Counter[str], seed: int, repeat: int) -> str:
    stem = slug(arm["arm"])
    if arm["agent"].kind == "outside":
        # An outside agent is told its trial's id, and is not to be told the seed.
        return f"{stem}-{digest(arm['arm'], seed, repeat)}{digest(seed, repeat)}"
    stem += f"-{digest(arm['arm'])}" if stems[stem] > 1 else ""
    return f"{stem}-s{seed}" + (f"-r{repeat}" if repeat > 1 else "")


def _check_comparisons(study: Study, arms: list[dict[str, Any]], where: str) -> None:
    names = {name for arm in arms for name in (arm["arm"], arm["agent"].label, arm["memory"].label)}
    proper = {name.casefold(): name for name in names}
    for pair in study.analysis.comparisons if study.analysis else ():
        for side, name in enumerate(pair):
            if name.casefold() not in proper:
                raise BadInput(
                    f"{where}: analysis.comparisons: {unknown('arm, agent or strategy', name, names)}"
                )
            pair[side] = proper[name.casefold()]
