"""Runs a user's `Agent` class for one wake."""

import asyncio
import copy
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from businesses import Reply
from trials.agents.live import LiveWake
from trials.agents.outside import tool_infos
from trials.errors import for_future
from trials.play import catalog
from trials.play.agent import Agent
from trials.play.spec import TrialSpec
from trials.play.tools import to_json
from trials.play.wake import MAX_CALLS

T = TypeVar("T")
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
        self.tools = tool_infos(wake)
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
        if threading.current_thread() is self._thread:
            return self._send(tool, arguments)
        if self.over.done():
            raise WakeOver
        answer: Future[Reply] = Future()
        self._loop.call_soon_threadsafe(_settle, answer, lambda: self._send(tool, arguments))
        return answer.result()

    def _send(self, tool: str, arguments: str) -> Reply:
        if self.over.done():
            raise WakeOver
        try:
            reply = for_future(self._live.send, tool, arguments)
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


def _settle(future: Future[T], work: Callable[[], T]) -> None:
    try:
        future.set_result(for_future(work))
    except BaseException as error:
        future.set_exception(error)


async def take_wake(live: LiveWake, spec: TrialSpec) -> str:
    desk = LiveDesk(live)

    async def work(agent_type: type[Agent]) -> None:
        agent = agent_type(**copy.deepcopy(spec.agent.options))
        try:
            if inspect.iscoroutinefunction(agent.wake):
                await agent.wake(desk)
            else:
                # A thread of its own, since one that never returns must not keep the process alive.
                done: Future[Any] = Future()
                done.set_running_or_notify_cancel()
                threading.Thread(target=_settle, args=(done, lambda: agent.wake(desk)), daemon=True).start()
                await asyncio.wrap_future(done)
        except WakeOver:
            pass
        except SystemExit as stop:
            raise RuntimeError("the agent called sys.exit") from stop

    with catalog.fresh_agent(spec.agent.name, spec.agent.source) as agent_type:
        return await desk.attend(asyncio.create_task(work(agent_type)), spec)
