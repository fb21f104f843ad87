"""Studies, wakes, agents, scheduling and the command line. The names here are the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trials.agents.contract import Agent, Desk
    from trials.api import Run, run, start
    from trials.errors import BadInput, Pause

__all__ = ["Agent", "BadInput", "Desk", "Pause", "Run", "run", "start"]
_HOMES = {"Agent": "agents.contract", "Desk": "agents.contract", "BadInput": "errors", "Pause": "errors"}


def __getattr__(name: str) -> Any:
    """Import on first use, since the command line passes through here and must start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'trials' has no attribute {name!r}")
    return getattr(import_module(f"trials.{_HOMES.get(name, 'api')}"), name)
