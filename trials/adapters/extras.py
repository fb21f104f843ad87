"""The ways in to the adapters whose libraries are extras."""

from typing import TYPE_CHECKING, Any

from trials.errors import require_extra

if TYPE_CHECKING:
    from gymnasium import Env
    from inspect_ai import Task


def gym_env(business: Any = "fleet", **options: Any) -> "Env[str, str]":
    """A Gymnasium environment. It takes the options of `Environment`."""
    require_extra("gym", "gymnasium", "A Gymnasium environment")
    import gymnasium

    from trials.adapters.gym import ID

    return gymnasium.make(ID, business=business, **options)


def inspect_task(business: Any = "fleet", **options: Any) -> "Task":
    """An Inspect AI task. It takes `memory`, `seeds`, a wake's limits and the business's settings."""
    require_extra("inspect", "inspect_ai", "An Inspect task")
    from trials.adapters.inspect_task import daybook

    return daybook(business, **options)
