"""How a sample is played and scored under Inspect AI: one seed, wake by wake, in fresh contexts."""

import asyncio
import contextvars
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import span

from memory.services import Request, Vectors
from trials.adapters.arm import Arm, host_for
from trials.adapters.inspect_terms import UNFINISHED, as_score, wake_title
from trials.adapters.inspect_turns import InspectTurns
from trials.models.turns import take_wake
from trials.play.host import Place, Serve
from trials.play.threads import settle
from trials.play.trial import Trial

RESULT = "daybook:result"


def playing(arm: Arm) -> Solver:
    proven, embed = set[str](), arm.embedder()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        trial = arm.trial(int(state.sample_id))
        state.messages = []
        while not trial.world.finished:
            async with span(wake_title(trial.played.wakes_done + 1, trial.world.day), type="wake"):
                await _wake(trial, state, InspectTurns(get_model(), proven), _services(embed))
        result = await asyncio.to_thread(arm.result, trial)
        state.store.set(RESULT, result._asdict())
        return state

    @solver
    def wakes() -> Solver:
        return solve

    return wakes()


async def _wake(trial: Trial, state: TaskState, turns: InspectTurns, serve: Serve) -> None:
    host = host_for(trial, serve)
    try:
        wake = await host.aside(partial(trial.open_wake, host)) if host else trial.open_wake()
        await take_wake(wake, trial.spec.limits, turns)
        trial.leave_wake(wake)
    finally:
        if host:
            host.release()
    # The log shows every wake in turn, and the brief only once.
    state.messages += turns.messages()[bool(state.messages) :]
    state.output = turns.output or state.output


def _services(embed: Callable[[Sequence[str]], Vectors]) -> Serve:
    """A strategy asks from its own thread, and Inspect tells a request's sample by its context."""
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()

    def serve(request: Request, place: Place) -> Future[Any]:
        if request.service == "embeddings":
            return settle(Future(), partial(embed, request.texts))
        return context.copy().run(asyncio.run_coroutine_threadsafe, _ask(request), loop)

    return serve


async def _ask(request: Request) -> str:
    instructions, prompt = request.texts
    messages: list[ChatMessage] = [ChatMessageSystem(content=instructions)] if instructions else []
    async with span(f"Memory: {request.purpose}", type="memory"):
        output = await get_model(role="memory").generate([*messages, ChatMessageUser(content=prompt)])
    return (
        ""
        if not output.choices or output.stop_reason in ("content_filter", "model_length")
        else output.completion
    )


@scorer(metrics=[mean(), stderr()])
def score() -> Scorer:
    """0 is doing nothing, and 1 is the expert. A trial that Inspect's limits cut short has no score."""

    async def read(state: TaskState, target: Target) -> Score:
        stored = state.store.get(RESULT)
        return as_score(**stored) if stored else Score.unscored(explanation=UNFINISHED)

    return read
