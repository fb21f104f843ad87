"""Who plays a branch: the trial's own agent or another, and on which server."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from trials.errors import BadInput
from trials.models.options import CONNECTION
from trials.play.scripted import can_play
from trials.play.spec import AgentSpec, TrialSpec
from trials.play.trial import business_of
from trials.study import lasting, resolve, servers
from trials.study.servers import Table


def seated(
    parent: TrialSpec, name: str | None, flags: Mapping[str, str], study: Iterable[TrialSpec]
) -> AgentSpec:
    """`flags` has any `base_url` and `api_key_env`. A model of the folder's keeps its prices and server."""
    if not (name or flags):
        return parent.agent
    table = _table(parent.agent) if name is None else _named(name, parent, flags, study)
    (table,) = servers.with_flags([table], flags, resuming=True)
    agent = resolve.agent(table, Path(), "--agent")
    resolve.require_no_key({"the agent": resolve.storable(agent).options}, "--agent")
    if agent.kind == "scripted" and not can_play(business_of(parent), agent.name):
        raise BadInput(f"{parent.business_name} has no {agent.name}")
    return replace(agent, source=parent.agent.source) if name is None else agent


def _table(agent: AgentSpec) -> Table:
    return {"name": agent.name, "label": agent.label, **agent.options}


def _named(name: str, parent: TrialSpec, flags: Mapping[str, str], study: Iterable[TrialSpec]) -> Table:
    models = {spec.agent.label: spec.agent for spec in study if spec.agent.kind in ("model", "command")}
    table = {"name": name, **flags}
    if not (model := servers.model_name(table)):
        return _table(models[name]) if name in models else {"name": name}
    same = [parent.agent] if parent.agent.name == model else [a for a in models.values() if a.name == model]
    same = [agent for agent in same if agent.options.get("base_url") == flags.get("base_url")] or same
    if len({agent.server for agent in same}) > 1:
        labels = ", ".join(agent.label for agent in same)
        raise BadInput(f"the study has {model} on several servers. Name one by its label: {labels}.")
    return lasting.inheriting(table, same[0].options, CONNECTION) if same else table
