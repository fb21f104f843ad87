"""The environment as a Gymnasium one, whose observations and actions are text."""

from string import printable
from typing import Any

import gymnasium

from trials.adapters.environment import Environment, Step

ID = "daybook/Business-v0"


class AnyText(gymnasium.Space[str]):
    """Gymnasium's own `Text` needs a list of characters and a greatest length, and notes have neither."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return "".join(self.np_random.choice(list(printable), 20))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyText)


class BusinessEnv(gymnasium.Env[str, str]):
    """An action is a model's reply. When `info["fresh"]` is set, wipe the model's context.

    The last step has `info["result"]`. Without `rewards`, that step's reward is the score, or 0 if none.
    """

    def __init__(self, **options: Any) -> None:
        self.environment = Environment(**options)
        self.observation_space, self.action_space = AnyText(), AnyText()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        step = self.environment.reset(int(self.np_random.integers(2**31)) if seed is None else seed)
        return step.text, self._info(step)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        step = self.environment.step_text(action)
        reward, info = step.reward, self._info(step)
        if step.done:
            result = info["result"] = self.environment.result()
            reward = reward if self.environment.rewards else result.score or 0.0
        return step.text, reward, step.done, False, info

    def _info(self, step: Step) -> dict[str, Any]:
        return {"fresh": step.fresh, "ok": step.ok, "day": self.environment.day}


gymnasium.register(ID, f"{__name__}:BusinessEnv")
