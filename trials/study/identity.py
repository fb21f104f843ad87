"""What makes two trials the same thing: all that decides their play, and nothing else."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from trials.models.options import CONNECTION
from trials.play import catalog
from trials.play.source import Source, fingerprint, read_source
from trials.play.spec import AgentSpec, Change, Identity, MemorySpec, TrialSpec
from trials.study import servers
from trials.study.axes import unconnected
from trials.study.commands import GRANTS

_SCRIPTS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".r", ".jl")


def short(reference: str) -> str:
    file = catalog.split_file(reference)
    return (file[1] or Path(file[0]).stem) if file else reference.removesuffix("-class")


def agent_sources(agent: AgentSpec) -> list[Source]:
    """A class's code as it is now, or that of the scripts which a command names by their paths."""
    if agent.kind == "python":
        return [catalog.agent_source(agent.name)]
    words = agent.options.get("command", ()) if agent.kind == "command" else ()
    return [read_source(Path(word)) for word in words if _is_script(word)]


def agent_source(agent: AgentSpec) -> str:
    ids = [source.id for source in agent_sources(agent)]
    return fingerprint(ids) if ids[1:] else "".join(ids)


def _is_script(word: str) -> bool:
    if not (word.startswith("/") and len(word) < 250 and Path(word).is_file()):
        return False
    with Path(word).open("rb") as file:
        return word.lower().endswith(_SCRIPTS) or file.read(2) == b"#!"


def _options(agent: AgentSpec) -> dict[str, Any]:
    """Those that decide its play, and that are the same in any folder."""
    free = {"model": CONNECTION, "command": (*CONNECTION, *GRANTS)}.get(agent.kind, ())
    options = {key: value for key, value in sorted(agent.options.items()) if key not in free}
    if agent.kind == "command" and "command" in options:
        options["command"] = [
            Path(word).name if word.lower().endswith(_SCRIPTS) else word for word in options["command"]
        ]
    return options


def _agent_traits(agent: AgentSpec) -> dict[str, Any]:
    options = {f"the agent's {key}": value for key, value in _options(agent).items()}
    return {"agents": short(agent.name), **options}


def _memory_traits(memory: MemorySpec) -> dict[str, Any]:
    options = {
        f"the strategy's {key}": unconnected(key, memory.options[key]) for key in sorted(memory.options)
    }
    options |= {"the starting folder": memory.folder_from} if memory.folder_from else {}
    return {"memory": short(memory.name), **options, "the starting notes": memory.notes}


def traits(spec: TrialSpec) -> dict[str, Any]:
    """All that a study says of a trial and that decides its play, by the names that a user knows."""
    return {
        "businesses": spec.business_name,
        "the business's version": spec.business_version,
        **_agent_traits(spec.agent),
        "the agent's label": spec.agent.label,
        **_memory_traits(spec.memory),
        "the strategy's label": spec.memory.label,
        **dict(sorted(spec.settings.items())),
        **asdict(spec.limits),
        "seeds": spec.seed,
        "repeats": spec.repeat,
    }


def key(spec: TrialSpec) -> bytes:
    return _encoded(traits(spec))


def place(spec: TrialSpec) -> bytes:
    """Which of its study's trials this is. Unlike `key`, it outlasts a mend of the agent's options."""
    return _encoded(traits(replace(spec, agent=replace(spec.agent, options={}))))


def relabelled(recorded: Iterable[TrialSpec], planned: Sequence[TrialSpec]) -> list[TrialSpec]:
    """The recorded trials, under their new labels if an option of theirs has become an axis."""
    found, by_place = list(recorded), {place(spec): spec for spec in planned}
    lost = [n for n, spec in enumerate(found) if spec.kind == "trial" and not by_place.pop(place(spec), None)]
    unclaimed = defaultdict(list)
    for spec in by_place.values() if lost else ():
        unclaimed[key(_labelled(spec, "", ""))].append(spec)
    for number in lost:
        old = found[number]
        alike = unclaimed[key(_labelled(old, "", ""))]
        if fitting := [new for new in alike if _may_succeed(old, new)]:
            alike.remove(new := max(fitting, key=lambda new: new.agent.options == old.agent.options))
            found[number] = _labelled(old, new.agent.label, new.memory.label)
    return found


def _labelled(spec: TrialSpec, agent: str, memory: str) -> TrialSpec:
    return replace(spec, agent=replace(spec.agent, label=agent), memory=replace(spec.memory, label=memory))


def _may_succeed(old: TrialSpec, new: TrialSpec) -> bool:
    """Each label is as it was, or is now that of a level."""
    labels = {"agent": (old.agent.label, new.agent.label), "memory": (old.memory.label, new.memory.label)}
    return all(was == now or new.factors[part] != now for part, (was, now) in labels.items())


def changes(old: TrialSpec, new: TrialSpec) -> list[Change]:
    """How two trials in the same `place` differ. What was not recorded cannot."""
    found = [
        Change("agent", old.agent.source or new.agent.source, new.agent.source),
        Change("agent", *(_encoded(_options(spec.agent)).decode() for spec in (old, new))),
        Change("strategy", old.memory.source or new.memory.source, new.memory.source),
    ]
    if new.agent.kind == "model" or new.agent.server is not None:
        unmoved = old.agent.server is None and old.agent.options.get("base_url") == new.agent.options.get(
            "base_url"
        )
        was = new.agent.server if unmoved else old.agent.server or old.agent.options.get("base_url")
        found.append(Change("server", was or "", new.agent.server or ""))
    return [change for change in found if change.was != change.became] + memory_moves(old, new)


def memory_moves(old: TrialSpec, new: TrialSpec) -> list[Change]:
    """Those of the strategy's models that have been given another address."""
    moves = [
        Change("server", *(_base_url(spec.memory.options.get(option)) for spec in (old, new)))
        for option in ("model", "embedder")
    ]
    return [move for move in moves if move.was != move.became]


def _base_url(model: object) -> str:
    return servers.address("", model) if isinstance(model, dict) else ""


def as_it_stands(spec: TrialSpec) -> TrialSpec:
    """The trial with the source and the server that it would be played with now."""
    agent, memory = spec.agent, spec.memory
    return replace(
        spec,
        agent=replace(agent, source=agent_source(agent), server=servers.address_of(agent)),
        memory=replace(memory, source=catalog.strategy_source(memory.name).id),
    )


def identified(spec: TrialSpec, behaviour: str) -> TrialSpec:
    """The trial with its `identity`, given the hash of its business's behaviour."""
    agent, memory = spec.agent, spec.memory
    of_agent = _encoded([_agent_traits(agent), agent.source, agent.server, spec.limits])
    of_memory = _encoded([_memory_traits(memory), memory.source])
    return replace(spec, identity=Identity(behaviour, fingerprint([of_agent]), fingerprint([of_memory])))


def _encoded(value: object) -> bytes:
    return msgspec.json.encode(value, order="sorted")
