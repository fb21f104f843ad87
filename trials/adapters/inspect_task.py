"""The Inspect AI task. Inspect imports this whenever it starts, so the rest waits until the task is made."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample


def _daybook(
    business: Any = "fleet",
    memory: Any = "scratchpad",
    seeds: Any = "0-4",
    max_turns: int | None = None,
    max_wake_tokens: int | None = None,
    max_wake_seconds: float | None = None,
    **settings: Any,
) -> Task:
    """Run a simulated business day by day, with only one's own notes from one wake to the next."""
    from trials.adapters.arm import Arm
    from trials.adapters.inspect_solver import playing, score

    limits = {
        "max_turns": max_turns,
        "max_wake_tokens": max_wake_tokens,
        "max_wake_seconds": max_wake_seconds,
    }
    arm = Arm(businesses=business, memory=memory, seeds=seeds, settings=settings, **limits)
    spec = arm.spec
    return Task(
        [Sample(f"{spec.business_name}, seed {seed}", id=str(seed)) for seed in arm.seeds],
        solver=playing(arm),
        scorer=score(),
        version=spec.business_version,
        display_name=f"{spec.business_name}/{spec.memory.label}",
        metadata={"settings": spec.settings, "daybook": spec.release},
    )


daybook = task(name="daybook")(_daybook)
# Inspect puts the package before a task's name only if it was installed from a wheel, and not in a checkout.
task(name="trials/daybook")(_daybook)
