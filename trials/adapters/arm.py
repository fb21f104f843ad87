"""One business, strategy and set of settings, played in memory on any seed."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from operator import index
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from businesses.checks import is_perfect
from memory.coached import Coached
from memory.services import Vectors
from trials.api import named
from trials.errors import BadInput
from trials.play import catalog, embedding
from trials.play.host import Host, Serve, needs_host
from trials.play.spec import AgentSpec, Baselines, Played, Snapshot, TrialSpec
from trials.play.trial import Trial, baselines
from trials.study import services
from trials.study.expand import lay_out
from trials.study.schema import MAX_SEED, combine

SEEDS_CACHED = 100_000


class Result(NamedTuple):
    """A finished trial, as the ledger would have it. `outcome` is in the business's unit.

    `score` is 0 for doing nothing and 1 for the expert. It is None if there is no expert, or if the trial is
    too short to tell the two apart.
    """

    score: float | None
    outcome: float
    perfect: bool | None
    checks: dict[str, bool | None]


class Arm:
    """`keys` are those of a study file. Raises `BadInput` as a study would."""

    def __init__(self, **keys: Any) -> None:
        study = combine({}, named({**keys, "agents": "outside"}, {}), "options")
        plan = lay_out(study, dict.fromkeys(("businesses", "agents", "memory"), Path()), "options")
        if len(plan.trials) > len(study.seeds):
            raise BadInput("give one business, one strategy and one value for each setting, not a list.")
        self.seeds, self.spec = study.seeds, plan.trials[0]
        memory = self.spec.memory
        services.require_usable(memory)
        self.uses = catalog.strategy(memory.name, memory.source).uses
        if "model" in self.uses and "model" in memory.options:
            raise BadInput(
                "a strategy's `model` is for studies. An environment takes ask=, and Inspect takes "
                "--model-role memory=NAME."
            )
        self._baselines = lru_cache(SEEDS_CACHED)(self._work_out_baselines)

    def trial(self, seed: int, played: Played | None = None, snapshot: Snapshot | None = None) -> Trial:
        trial = Trial(self._spec_on(seed), played or Played(), snapshot)
        if trial.strategy is not Coached:  # Only the coach has a use for what the evidence has revealed.
            trial.world.unassessed()
        return trial

    def embedder(self) -> Callable[[Sequence[str]], Vectors]:
        """The strategy's embedding model, loaded now so that any trouble comes before anything is spent."""
        name = services.embedder_of(self.spec.memory, self.spec.agent)
        if isinstance(name, AgentSpec):
            raise BadInput("outside a study, a strategy's `embedder` must be one that runs on this machine.")
        if name:
            embedding.load(name)
        return partial(embedding.embed, name=name or embedding.DEFAULT)

    def result(self, trial: Trial) -> Result:
        ends, outcome = self._baselines(trial.spec.seed), round(trial.world.outcome())
        checks = trial.world.all_checks()
        perfect = None if ends.are_too_close else is_perfect(checks)
        return Result(
            ends.score(outcome), outcome / 100, perfect, {check.name: check.passed for check in checks}
        )

    def _spec_on(self, seed: int) -> TrialSpec:
        if not (hasattr(seed, "__index__") and 0 <= seed <= MAX_SEED):
            raise BadInput(f"a seed is a whole number from 0 to {MAX_SEED}, not {seed!r}")
        return replace(self.spec, seed=index(seed))

    def _work_out_baselines(self, seed: int) -> Baselines:
        return baselines(self._spec_on(seed))


def host_for(trial: Trial, serve: Serve) -> Host | None:
    return Host(trial.strategy, serve, trial.folder) if needs_host(trial.strategy) else None
