"""Runs a user's `Agent` class for one wake."""

import asyncio
import copy
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from typing import Any

from businesses import Reply
from trials.agents.live import LiveWake, tool_infos
from trials.errors import for_future
from trials.play import catalog
from trials.play.agent import Agent
from trials.play.host import is_slow
from trials.play.spec import TrialSpec
from trials.play.threads import in_thread, settle
from trials.play.tools import to_json
from trials.play.wake import MAX_CALLS

DEFAULT_DEADLINE = 1800
"""Seconds for a wake by a Python class or a command, unless the study sets `max_wake_seconds`."""


class WakeOver(BaseException):
    """Stops an agent that goes on calling after its wake has been taken from it."""


class LiveDesk:
    """A wake that can be called from any thread. `over` is set when no more calls will be taken."""

    def __init__(self, live: LiveWake) -> None:
        wake = live.wake
        self._live, self._loop, self._thread = live, asyncio.get_running_loop(), threading.current_thread()
        self.day, self.brief, self.notes, self.situation = (
            wake.day,
            wake.brief,
            wake.notes_shown,
            wake.situation,
        )
        self.tools, self._one_call = tool_infos(wake), asyncio.Lock()
        self.over: asyncio.Future[None] = self._loop.create_future()

    @property
    def prompt(self) -> str:
        return self._live.wake.prompt

    @property
    def ended(self) -> bool:
        return self._live.wake.ended_by is not None

    def call(self, tool: str, /, **args: Any) -> Reply:
        return self.send(tool, to_json(args))

    def send(self, tool: str, arguments: str) -> Reply:
        if self.over.done():
            raise WakeOver
        take = partial(self._live.take, tool, arguments)
        if threading.current_thread() is self._thread:
            return self._answer(take)
        try:
            reply = asyncio.run_coroutine_threadsafe(self._send_aside(take), self._loop).result()
        except CancelledError:
            raise WakeOver from None
        if reply is None:
            raise WakeOver
        return reply

    async def _send_aside(self, take: Callable[[], Reply]) -> Reply | None:
        """One call at a time, however many threads the agent has. None if the wake is over."""
        async with self._one_call:
            if self.over.done():
                return None
            taken = await self._live.wake.aside(lambda: settle(Future(), take))
            with suppress(WakeOver):
                return None if self.over.done() else self._answer(taken.result)
        return None

    def _answer(self, take: Callable[[], Reply]) -> Reply:
        try:
            reply = for_future(take)
            self._live.record()
        except Exception as error:
            # A bug in the business must fail the trial even if the agent catches everything.
            self.over.set_exception(error)
            raise WakeOver from None
        if len(self._live.wake.actions) >= MAX_CALLS:
            self.over.set_result(None)
        return reply

    async def attend(self, work: "asyncio.Future[Any]", spec: TrialSpec) -> str:
        """Wait for the agent's work, up to the deadline. Gives the reason for which the wake ends."""
        try:
            deadline = spec.limits.max_wake_seconds or DEFAULT_DEADLINE
            await asyncio.wait([work, self.over], timeout=deadline, return_when=asyncio.FIRST_COMPLETED)
            for future in (self.over, work):
                if future.done():
                    future.result()
                    return "exit"
            return "time_limit"
        finally:
            self.over.cancel()
            work.cancel()


async def take_wake(live: LiveWake, spec: TrialSpec) -> str:
    desk = LiveDesk(live)

    async def work(agent_type: type[Agent]) -> None:
        agent = agent_type(**copy.deepcopy(spec.agent.options))
        try:
            if not inspect.iscoroutinefunction(agent.wake):
                await in_thread(partial(agent.wake, desk))
            elif is_slow(type(live.wake.notes)):
                # Its calls are not awaited, so on this loop they would hold up every other trial.
                await in_thread(partial(asyncio.run, agent.wake(desk)))
            else:
                await agent.wake(desk)
        except WakeOver:
            pass
        except SystemExit as stop:
            raise RuntimeError("the agent called sys.exit") from stop

    with catalog.fresh_agent(spec.agent.name, spec.agent.source) as agent_type:
        return await desk.attend(asyncio.create_task(work(agent_type)), spec)
