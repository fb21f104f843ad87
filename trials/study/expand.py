"""Checks a whole study, and lays out its trials."""

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, partial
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
from trials.study import levels, resolve
from trials.study.levels import Level
from trials.study.schema import MAX_TRIALS, Study, require_in_place


class Plan(NamedTuple):
    """A valid study. Only `agents` may hold a key, inside a base URL.

    `resolved` has those keys of the study that are stored otherwise than they were written.
    """

    study: Study
    businesses: list[str]
    agents: dict[str, AgentSpec]
    memory: dict[str, MemorySpec]
    trials: list[TrialSpec]
    caps_in_file: dict[str, str]
    resolved: Mapping[str, Any] = {}

    def definition(self) -> dict[str, Any]:
        """The study as a file that means the same from any folder, with no key in it."""
        written = self.study.model_dump(mode="json", exclude_none=True, exclude={"agents", "memory"})
        return {**written, **self.resolved}


def digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=3).hexdigest()


def slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", plain).strip("-")[:120]


def lay_out(study: Study, bases: Mapping[str, Path], where: str) -> Plan:
    """`bases` has the folder that relative paths start from, for businesses, agents and memory."""
    settings, shared = _split_settings(study.settings)
    axes = {key: value if isinstance(value, list) else [value] for key, value in settings.items()}
    if empty := [key for key, values in axes.items() if not values]:
        raise BadInput(f"{where}: settings: {empty[0]} is an empty list")
    of_agents, of_memory = f"{where}: agents", f"{where}: memory"
    agent_entries = levels.entries(
        study.agents, shared["agent"], partial(resolve.agent_options, base=bases["agents"]), of_agents
    )
    memory_entries = levels.entries(
        study.memory, shared["memory"], partial(resolve.memory_options, base=bases["memory"]), of_memory
    )
    parts: tuple[list[Any], ...] = (study.businesses, study.seeds, *axes.values())
    counts = [sum(entry.size for entry in entries) for entries in (agent_entries, memory_entries)]
    if (
        size := study.repeats * math.prod([*map(len, parts), *(count or 1 for count in counts)])
    ) > MAX_TRIALS:
        raise BadInput(f"{where}: that is {size:,} trials, and a study holds at most {MAX_TRIALS:,}.")

    references = list(dict.fromkeys(resolve.located(name, bases["businesses"]) for name in study.businesses))
    try:
        businesses = [catalog.business(reference) for reference in references]
    except BadInput as error:
        raise BadInput(f"{where}: businesses: {error}") from None
    agents = levels.resolved(agent_entries, resolve.agent, bases["agents"], of_agents)
    strategies = levels.resolved(memory_entries, resolve.memory, bases["memory"], of_memory)
    _require_distinct((business.name for business in businesses), f"{where}: two businesses are called")
    _require_distinct(
        (agent.spec.label for agent in agents), f"{where}: in a study file, give a label to each agent called"
    )
    _require_distinct(
        (memory.spec.label for memory in strategies),
        f"{where}: rename a file, or in a study file give a label to each strategy called",
    )
    known = {name for business in businesses for name in business.settings_type.model_fields}
    if strange := axes.keys() - known:
        require_in_place(strange, f"{where}: settings")
        key = min(strange)
        for part, entries in (("agent", agent_entries), ("memory", memory_entries)):
            if any(key in entry.options for entry in entries):
                raise BadInput(f"{where}: {key} is not a setting of the business. Did you mean {part}.{key}?")
        raise BadInput(f"{where}: settings: {unknown('setting', key, known)}")

    arms = [
        arm
        for reference, agent, memory in itertools.product(references, agents, strategies)
        for arm in _arms(study, reference, agent, memory, axes, where)
    ]
    stems = Counter(slug(arm["arm"]) for arm in arms)
    trials = [
        TrialSpec(trial_id=_trial_id(arm, stems, seed, repeat), seed=seed, repeat=repeat, **arm)
        for seed, repeat, arm in itertools.product(study.seeds, range(1, study.repeats + 1), arms)
    ]
    resolved = {
        "businesses": references,
        "agents": [level.table(resolve.storable(level.spec).options) for level in agents],
        "memory": [
            level.table(level.spec.options | ({"notes": level.spec.notes} if level.spec.notes else {}))
            for level in strategies
        ],
        "settings": study.model_dump(mode="json", include={"settings": set(settings)})["settings"],
    }
    if study.analysis:
        pairs = levels.comparisons(
            study.analysis.comparisons,
            {arm["arm"] for arm in arms},
            (agents, strategies),
            f"{where}: analysis.comparisons",
        )
        study = study.model_copy(
            update={"analysis": study.analysis.model_copy(update={"comparisons": pairs})}
        )
    by_label = {a.spec.label: a.spec for a in agents}, {m.spec.label: m.spec for m in strategies}
    plan = Plan(study, references, *by_label, trials, {}, resolved)
    resolve.require_no_key(plan.definition(), where, (a.spec.options.get("api_key_env", "") for a in agents))
    return plan


def _split_settings(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The businesses' settings, and the options that are given among them, as `memory.cap` is."""
    settings: dict[str, Any] = {}
    shared: dict[str, dict[str, Any]] = {"agent": {}, "memory": {}}
    for key, value in given.items():
        part, _, option = key.partition(".")
        if option and part.removesuffix("s") in shared:
            shared[part.removesuffix("s")][option] = value
        else:
            settings[key] = value
    return settings, shared


def _require_distinct(labels: Iterable[str], complaint: str) -> None:
    for label, count in Counter(label.casefold() for label in labels).items():
        if count > 1:
            raise BadInput(f"{complaint} {label!r}")


def _arms(
    study: Study,
    reference: str,
    agent_level: Level[AgentSpec],
    memory_level: Level[MemorySpec],
    axes: dict[str, list[Any]],
    where: str,
) -> list[dict[str, Any]]:
    """The fields that an arm's trials share, for each combination of the settings that this business has."""
    business = catalog.business(reference)
    agent, memory = resolve.storable(agent_level.spec), memory_level.spec
    if agent.kind == "scripted" and not can_play(business, agent.name):
        raise BadInput(
            f"{where}: agents: {business.name} has no {agent.name}. "
            "Choose another agent, such as `--agent random` or a model."
        )
    own = {key: values for key, values in axes.items() if key in business.settings_type.model_fields}
    source = catalog.business_source(reference).id if catalog.split_file(reference) else ""
    arms = {}
    for values in itertools.product(*own.values()):
        settings = _settings(reference, dict(zip(own, values, strict=True)), where)
        varied = {key: settings[key] for key in sorted(own) if len(own[key]) > 1}
        words = [f"{key}={value}".lower() for key, value in varied.items()]
        name = "/".join([business.name, agent.label, memory.label, *words])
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
            "factors": varied | agent_level.factors("agent") | memory_level.factors("memory"),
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
