"""The wakes of command agents: each run of a program is held to the caps, and recorded however it ends."""

import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from decimal import Decimal
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from trials.agents.live import LiveWake
from trials.agents.output import Meter, Output, Tokens
from trials.agents.programs import PROGRAMS, launch_of
from trials.errors import Pause
from trials.models.budget import Budget
from trials.play import catalog, ledger_rows
from trials.play.spec import AgentSpec, CommandRun, TrialSpec
from trials.storage.store import Kept, Store
from trials.study.commands import as_a_model
from trials.study.identity import agent_source

if TYPE_CHECKING:
    from trials.models.prices import PriceList

LOST = "[The runner was killed while the program ran, so its output is lost.]"
GRACE = 1
"""Seconds for which a program may go on past a cap, since it may be about to exit."""
REQUESTS_A_WAKE = 10
_A_WAKE = "The next wake could cost about ${:.2f}"
_UNDER_WAY = Kept("command", CommandRun)
"""By trial: what is to be recorded if the runner is killed now."""


def record_lost_runs(store: Store) -> None:
    for trial_id, run in _UNDER_WAY.every(store).items():
        if spec := store.spec(trial_id):
            _record(store, spec, run)


def _record(store: Store, spec: TrialSpec, run: CommandRun) -> None:
    with store.spool.transaction(precious=True):
        _UNDER_WAY.drop(store, spec.trial_id)
        store.record_run(spec, run)


def prices_of(agent: AgentSpec, model: str = "") -> "PriceList":
    """Of a known program's model, or of another that it called."""
    from trials.models.options import ModelOptions
    from trials.models.prices import PriceList

    called = as_a_model(replace(agent, options=agent.options | ({"model": model} if model else {})))
    return PriceList(called.name, ModelOptions.model_validate(called.options))


def _meter(agent: AgentSpec) -> Meter:
    if agent.name not in PROGRAMS:
        return Meter(lambda model, tokens: None)
    lists: Callable[[str], PriceList] = cache(partial(prices_of, agent))

    def price(model: str, tokens: Tokens) -> Decimal | None:
        whole, cached, written, output = tokens
        prices = lists(model) if lists(model).known else lists("")
        fresh = max(whole - cached - written, 0)
        return (
            prices.estimate(fresh=fresh, cached=cached, written=written, output=output)
            if prices.known
            else None
        )

    return Meter(price, own_prices="prices" in agent.options)


class Commands:
    def __init__(self, store: Store, budget: Budget) -> None:
        self._store, self._budget = store, budget
        self._have_called: set[str] = set()

    async def take_wake(self, live: LiveWake, spec: TrialSpec) -> str:
        if spec.agent.source != agent_source(spec.agent):
            raise catalog.edited(f"A script of {spec.agent.label}")
        progress, output = self._store.progress(spec.trial_id), Output(_meter(spec.agent))
        expected = self._budget.mean(spec)
        if cause := self._budget.passed(progress.spent):
            raise Pause(cause)
        uses = catalog.strategy(spec.memory.name, spec.memory.source).uses
        async with AsyncExitStack() as held:
            await held.enter_async_context(self._budget.reserving(expected, progress.spent, _A_WAKE))
            if {"model", "embeddings"}.intersection(uses):
                # Near the cap, the strategy's requests would wait for this money for ever.
                await held.aclose()
            reason = await self._run(live, spec, output, expected)
        program, said = Path(launch_of(spec.agent).words[0]).name, output.last_words
        if output.exit_code and not live.wake.ended_by:
            # A program that fails before it ends its wake has met trouble that is not the agent's.
            raise Pause(f"{program} exited with code {output.exit_code}: {said}{_advice(spec.agent)}")
        if live.wake.reached:
            self._have_called.add(spec.agent.label)
        elif progress.wakes_done + 1 == spec.first_wake and not self._has_worked(spec.agent):
            ending = "ran out of time" if reason == "time_limit" else "exited"
            check = (
                " Check that it is given {mcp_config} or {mcp_url}, and may use those tools without asking."
            )
            raise Pause(
                f"{program} {ending} without getting any call through, so its day was not spent."
                + ("" if spec.agent.name in PROGRAMS else check)
                + (f" Its output ended: {said}" if said else " It printed nothing.")
                + _advice(spec.agent)
            )
        return reason

    def _has_worked(self, agent: AgentSpec) -> bool:
        return agent.label in self._have_called or self._store.has_closed_a_wake(agent)

    async def _run(self, live: LiveWake, spec: TrialSpec, output: Output, expected: Decimal) -> str:
        from trials.agents import command

        self._store.require_files()
        account = _Account(self._store, self._budget, live, spec, output, expected)
        try:
            return await command.take_wake(live, spec, self._store.folder, output, account.watch)
        finally:
            account.close()


class _Account:
    """Of one run of a program, whose wake is `expected` to cost so much."""

    def __init__(
        self, store: Store, budget: Budget, live: LiveWake, spec: TrialSpec, output: Output, expected: Decimal
    ) -> None:
        self._store, self._budget, self._wake, self._spec = store, budget, live.wake, spec
        self._output, self._expected = output, expected
        self._before, self._calls = store.progress(spec.trial_id), len(live.wake.actions)
        self._lists_replies = spec.agent.name in PROGRAMS and prices_of(spec.agent).known
        self._began: float | None = None
        self._within_caps, self._counted = time.monotonic(), Decimal(0)

    def watch(self) -> None:
        """Count what the program has reported, and end it if that has reached a cap."""
        cost, now = self._output.meter.cost or self._counted, time.monotonic()
        if self._began is None or cost != self._counted:
            self._began = self._began or now
            self._budget.spend(cost - self._counted)
            self._counted = cost
            with self._store.transaction():
                _UNDER_WAY.put(self._store, self._spec.trial_id, self._so_far(LOST))
        if not (cost and (cause := self._budget.passed(self._before.spent + cost))):
            self._within_caps = now
        elif now > self._within_caps + GRACE:
            raise Pause(cause)

    def close(self) -> None:
        if self._began is not None:
            run = self._so_far(self._output.text)
            self._budget.spend((run.cost_usd or 0) + (run.reserved_usd or 0) - self._counted)
            _record(self._store, self._spec, run)

    def _so_far(self, text: str) -> CommandRun:
        meter, exit_code = self._output.meter, self._output.exit_code
        cost, unseen = meter.cost, Decimal(0)
        if self._lists_replies and meter.tokens is None and len(self._wake.actions) == self._calls:
            cost = Decimal(0)  # It has had no reply.
        if cost is None:
            unseen = self._expected
        elif exit_code is None and not meter.has_total:
            unseen = self._expected / REQUESTS_A_WAKE  # One may be in flight.
        return CommandRun(
            day=self._wake.day,
            wake=self._before.wakes_done + 1,
            confined=self._spec.agent.options.get("confined", True),
            exit_code=exit_code,
            output=text,
            cost_usd=cost,
            reserved_usd=round(unseen, 8) or None,
            seconds=time.monotonic() - (self._began or 0),
            ended_at=ledger_rows.now(),
            **(meter.tokens._asdict() if meter.tokens else {}),
        )


def _advice(agent: AgentSpec) -> str:
    if agent.name in PROGRAMS:
        return ""
    files = ", and only the files that it names and those in `reads`" * agent.options.get("confined", True)
    return f" (It has a fresh home folder, only the variables in its `env`{files}.)"
