"""Which models a trial's strategy is lent, or why it cannot be run."""

from typing import Any

from memory import Options
from trials.errors import BadInput, require_extra
from trials.inputs import validated
from trials.models.options import ModelOptions
from trials.play import catalog, embedding
from trials.play.spec import AgentSpec, MemorySpec
from trials.secrets import storable_url
from trials.study import resolve, servers
from trials.study.schema import plain_keys

SERVICE_OF = {"model": "model", "embedder": "embeddings"}
"""The options that name a model, and the service that each gives."""
_OF_THE_SERVER = (*servers.OF_THE_SERVER, "request_timeout", "outage_limit", "retry_delay")


def require_usable(memory: MemorySpec) -> None:
    """Refuse a strategy whose extra is missing, or that is given a model which it would never use."""
    strategy = catalog.strategy(memory.name)
    if strategy.needs_extra:
        require_extra(*strategy.needs_extra, f"The strategy {memory.label}")
    for option, service in SERVICE_OF.items():
        # A strategy that uses no services may have an option of its own by that name.
        is_ours = (
            strategy.options_type.model_fields[option].description == Options.model_fields[option].description
        )
        if is_ours and option in memory.options and service not in strategy.uses:
            raise BadInput(f"the strategy {memory.label} uses no {service}, so it takes no `{option}`.")


def model_of(memory: MemorySpec, agent: AgentSpec) -> AgentSpec | None:
    """The model that the strategy asks, as an agent: its own `model`, or else the trial's agent."""
    if "model" not in catalog.strategy(memory.name).uses:
        return None
    if "model" in memory.options:
        return _on_a_server(memory.options["model"], agent, f"{memory.label}: model")
    if agent.kind != "model":
        raise BadInput(
            f"the strategy {memory.label} asks a model, and the agent {agent.label} is not one. Give it "
            'one: --set memory.model=PROVIDER:NAME, or model = "PROVIDER:NAME" in its table.'
        )
    return agent


def embedder_of(memory: MemorySpec, agent: AgentSpec) -> AgentSpec | str | None:
    """Its embedding model: one on a server, or the name of one that runs on this machine."""
    if "embeddings" not in catalog.strategy(memory.name).uses:
        return None
    given = memory.options.get("embedder", embedding.DEFAULT)
    if isinstance(given, str) and ":" not in given:
        return given.strip()
    return _on_a_server(given, agent, f"{memory.label}: embedder")


def _on_a_server(given: str | dict[str, Any], agent: AgentSpec, where: str) -> AgentSpec:
    """With the agent's provider and no address of its own, it is on the agent's server."""
    table = plain_keys(given) if isinstance(given, dict) else {"name": given}
    if not (name := servers.model_name(table)):
        raise BadInput(f"{where} must be PROVIDER:NAME, or a table with that as its name.")
    del table["name"]
    options = validated(ModelOptions, table, where).model_dump(mode="json", exclude_defaults=True)
    resolve.require_no_key({"its table": {**options, "base_url": ""}}, where)
    if url := options.get("base_url"):
        resolve.check_url(url, where)
        if storable_url(url, options.get("api_key_env")) != url:
            raise BadInput(f"{where}: base_url is stored, so write the key in it as ${{VARIABLE}}.")
    elif agent.kind == "model" and name.partition(":")[0] == agent.name.partition(":")[0]:
        own_key = options.get("api_key_env") not in (None, agent.options.get("api_key_env"))
        if own_key and "base_url" in agent.options:
            raise BadInput(f"{where} has a key of its own, so give it the base_url that the key is for.")
        options = {key: agent.options[key] for key in _OF_THE_SERVER if key in agent.options} | options
    return AgentSpec("model", name, name, options)
