"""Which server each model is on, and which of them `--base-url` and `--api-key-env` mean."""

import os
import re
from collections.abc import Mapping, Sequence
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from trials.agents.programs import PROGRAMS
from trials.errors import BadInput
from trials.play import catalog
from trials.play.spec import AgentSpec
from trials.secrets import storable_url
from trials.study.axes import label_of
from trials.study.commands import as_a_model, program_named

Table = dict[str, Any]
OF_THE_SERVER = ("base_url", "api_key_env")
_USUALLY_ONES_OWN = ("openai-chat", "ollama")
_PRIVATE_NAMES = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".svc")


def model_name(table: Mapping[str, Any]) -> str | None:
    """`provider:model`, if the table is a model's."""
    name = str(table.get("name", "")).strip()
    if catalog.split_file(name) or name.casefold().startswith("command:") or not re.search("[:/]", name):
        return None
    if program_named(name):
        return None
    provider, model = re.split("[:/]", name, maxsplit=1)
    return f"{provider.strip().lower()}:{model.strip()}"


def caller_name(table: Mapping[str, Any]) -> str | None:
    """The same, or the name of a known program: of any agent that has a server."""
    named = program_named(table.get("name"))
    return named[0] if named else model_name(table)


def _provider(table: Mapping[str, Any]) -> str:
    name = caller_name(table) or ""
    return PROGRAMS[name].provider if name in PROGRAMS else name.partition(":")[0]


def with_defaults(tables: Sequence[Table], given: Mapping[str, str]) -> list[Table]:
    """Apply a study file's own `base_url` and `api_key_env`, which give way to an agent's."""
    addressed, own, hosted = _groups(tables)
    chosen = own or hosted if "base_url" in given else addressed or own or hosted
    return [{**given, **table} if table in _on_one_server(chosen, given) else table for table in tables]


def with_flags(tables: Sequence[Table], given: Mapping[str, str], *, resuming: bool) -> list[Table]:
    """Apply the flags to the one server that they can mean. A hosted model beside another stays put."""
    if not given:
        return list(tables)
    addressed, own, hosted = _groups(tables)
    # In a new study, a model that needs an address and has none is waiting for this one.
    waiting = own if "base_url" in given and not resuming else []
    if not (chosen := waiting or addressed or own or hosted):
        raise BadInput(f"--{next(iter(given)).replace('_', '-')} is for a model, and no agent here is one.")
    return [{**table, **given} if table in _on_one_server(chosen, given) else table for table in tables]


def _groups(tables: Sequence[Table]) -> tuple[list[Table], list[Table], list[Table]]:
    """The models with an address, those without one that usually have one, and the rest."""
    models = [table for table in tables if caller_name(table)]
    bare = [table for table in models if not table.get("base_url")]
    own = [table for table in bare if _provider(table) in _USUALLY_ONES_OWN]
    return [table for table in models if table not in bare], own, [t for t in bare if t not in own]


def _on_one_server(tables: list[Table], given: Mapping[str, str]) -> list[Table]:
    servers = {str(t.get("base_url") or _provider(t).partition("-")[0]).rstrip("/"): t for t in tables}
    if given and len(servers) > 1:
        first, second, *_ = (label_of(table, table["name"]) for table in servers.values())
        raise BadInput(
            f"one {next(iter(given))} cannot be for both {first} and {second}, which are on different "
            "servers. Give each its own in the study file, which for a run is the study.toml in its folder."
        )
    return tables


def address(name: str, options: Mapping[str, Any]) -> str:
    """Where a model's requests go, with no key in it. Empty for its provider's own address."""
    family = re.split("[-:]", name)[0].upper()
    variable = "GOOGLE_GEMINI_BASE_URL" if family == "GOOGLE" else f"{family}_BASE_URL"
    url = options.get("base_url") or os.environ.get(variable, "")
    # Only the host is filled in, since a variable anywhere else may be a key.
    filled = re.sub(r"^[^/]*(//[^/]*)?", lambda host: os.path.expandvars(host[0]), url, count=1)
    return storable_url(filled, options.get("api_key_env")).rstrip("/")


def address_of(agent: AgentSpec) -> str | None:
    """The same for any agent. None if it has no server."""
    called = as_a_model(agent) if agent.kind == "command" and agent.name in PROGRAMS else agent
    return address(called.name, called.options) if called.kind == "model" else None


def is_hosted(agent: AgentSpec) -> bool:
    """Whether someone may be charging for it: it is not named as being on this machine or its network."""
    if agent.name.startswith("ollama:") and agent.name.endswith("cloud"):
        return True
    if not (url := agent.options.get("base_url")):
        return not agent.name.startswith("ollama:")
    host = urlsplit(os.path.expandvars(url)).hostname or ""
    try:
        return ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith(_PRIVATE_NAMES)
