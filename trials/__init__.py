"""Studies, wakes, agents, scheduling and the command line. The names here are the Python API."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trials.adapters.environment import Environment
    from trials.adapters.extras import gym_env, inspect_task
    from trials.api import Run, run, start
    from trials.errors import BadInput, Pause
    from trials.play.agent import Agent, Desk

__all__ = [
    "Agent",
    "BadInput",
    "Desk",
    "Environment",
    "Pause",
    "Run",
    "gym_env",
    "inspect_task",
    "run",
    "start",
]
_HOMES = {
    "Agent": "play.agent",
    "Desk": "play.agent",
    "BadInput": "errors",
    "Pause": "errors",
    "Environment": "adapters.environment",
    "gym_env": "adapters.extras",
    "inspect_task": "adapters.extras",
}


def _require_own_packages() -> None:
    """Python looks beside a script first, so a user's `memory.py` would be taken for Daybook's package."""
    for name in ("businesses", "ledger", "memory", "reports"):
        origin = getattr(find_spec(name), "origin", None)
        if origin and Path(origin).resolve().parents[1] != Path(__file__).resolve().parents[1]:
            raise ImportError(f"{origin} hides Daybook's own package `{name}`. Give it another name.")


_require_own_packages()


def __getattr__(name: str) -> Any:
    """Import on first use, since the command line passes through here and must start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'trials' has no attribute {name!r}")
    return getattr(import_module(f"trials.{_HOMES.get(name, 'api')}"), name)
