"""The cost caps. They hold across restarts, retries and concurrent trials, and leave whole seeds."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from decimal import Decimal

from trials.errors import Pause
from trials.play.spec import Progress, TrialSpec

CAUTION = Decimal("1.15")
_A_REQUEST = "The next request could cost up to ${:.2f}, with a reply of max_tokens"


class Budget:
    """`guesses` has, for each priced agent's label, the cost of a wake until real ones have been seen."""

    def __init__(
        self,
        cap: Decimal,
        trial_cap: Decimal | None,
        guesses: Mapping[str, Decimal],
        specs: Mapping[str, TrialSpec],
        progress: Mapping[str, Progress],
    ) -> None:
        self.cap, self._trial_cap, self._guesses = cap, trial_cap, guesses
        self.spent = sum((each.spent + each.in_flight for each in progress.values()), Decimal(0))
        self._reserved = Decimal(0)
        self._reached = ""
        self._noted, self._released = asyncio.Event(), asyncio.Event()
        self._seen: dict[str, dict[str, tuple[Decimal, int]]] = defaultdict(dict)
        self._left: dict[tuple[int, int], dict[str, tuple[TrialSpec, int]]] = {}
        self._means: dict[str, Decimal] = {}
        for trial_id, spec in specs.items():
            self.note(spec, progress[trial_id], going=progress[trial_id].status not in ("finished", "failed"))

    def spend(self, cost: Decimal) -> None:
        self.spent += cost

    def note(self, spec: TrialSpec, progress: Progress, *, going: bool) -> None:
        """Learn from a trial that has closed a wake or has stopped."""
        if spec.agent.label not in self._guesses:
            return
        if wakes := progress.wakes_done - spec.first_wake + 1:
            self._seen[spec.arm][spec.trial_id] = (progress.spent, wakes)
            self._means.pop(spec.arm, None)
        round_ = self._left.setdefault((spec.seed, spec.repeat), {})
        round_[spec.trial_id] = (spec, spec.last_wake - progress.wakes_done)
        if not going:
            del round_[spec.trial_id]
        if not round_:
            del self._left[spec.seed, spec.repeat]
        self._noted.set()

    async def turn_of(self, spec: TrialSpec) -> None:
        """Hold a wake back until the earlier seeds have finished, unless there is money for all of them."""
        while self.holds_back(spec):
            await _next(self._noted)

    def holds_back(self, spec: TrialSpec) -> bool:
        return spec.agent.label in self._guesses and not self._reached and not self._affordable(spec)

    def _affordable(self, spec: TrialSpec) -> bool:
        rounds = [trials for rank, trials in self._left.items() if rank <= (spec.seed, spec.repeat)]
        need = sum(self.mean(other) * wakes for trials in rounds for other, wakes in trials.values())
        return len(rounds) <= 1 or self.spent + need * CAUTION <= self.cap

    def mean(self, spec: TrialSpec) -> Decimal:
        """What a wake of this arm has cost, or is guessed to."""
        if spec.arm not in self._means:
            seen = self._seen[spec.arm].values()
            wakes = sum(count for _, count in seen)
            spent = sum((cost for cost, _ in seen), Decimal(0))
            self._means[spec.arm] = spent / wakes if wakes else self._guesses[spec.agent.label]
        return self._means[spec.arm]

    def passed(self, spent_by_trial: Decimal) -> str | None:
        """The cause for a pause, if spending that had no bound beforehand has reached a cap."""
        if spent_by_trial and self._trial_cap is not None and spent_by_trial >= self._trial_cap:
            return f"The trial has reached its cap of ${self._trial_cap}. Raise --max-trial-cost."
        if self.spent and self.spent >= self.cap:
            return f"The study has reached its cap of ${self.cap}. Raise --max-cost."
        return None

    @asynccontextmanager
    async def reserving(
        self, cost: Decimal, spent_by_trial: Decimal, what: str = _A_REQUEST
    ) -> AsyncIterator[None]:
        """Hold money for one request. It waits for others in flight, and pauses if there can be no room."""
        too_dear = f"{what.format(cost)}, and so could pass"
        if cost and self._trial_cap is not None and spent_by_trial + cost > self._trial_cap:
            raise Pause(f"{too_dear} the trial's cap of ${self._trial_cap}. Raise --max-trial-cost.")
        while cost and (self._reached or self.spent + self._reserved + cost > self.cap):
            if self._reached or not self._reserved:
                self._reached = self._reached or f"{too_dear} the study's cap of ${self.cap}."
                raise Pause(f"{self._reached} Raise --max-cost.")
            await _next(self._released)
        self._reserved += cost
        try:
            yield
        finally:
            self._reserved -= cost
            self._released.set()


async def _next(event: asyncio.Event) -> None:
    event.clear()
    await event.wait()
