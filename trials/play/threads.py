"""Threads for users' code. They are daemons, since one that never returns must not keep the process alive."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

from trials.errors import for_future

T = TypeVar("T")


class Lane:
    """One thread that does its work in order, until it is closed."""

    def __init__(self) -> None:
        self._waiting: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def is_current(self) -> bool:
        return threading.current_thread() is self._thread

    def submit(self, work: Callable[[], T]) -> Future[T]:
        done: Future[T] = Future()
        self._waiting.put((done, work))
        return done

    def close(self) -> None:
        self._waiting.put(None)

    def _work(self) -> None:
        for done, work in iter(self._waiting.get, None):
            if done.set_running_or_notify_cancel():
                settle(done, work)


def settle(future: Future[T], work: Callable[[], T]) -> Future[T]:
    try:
        future.set_result(for_future(work))
    except BaseException as error:
        future.set_exception(error)
    return future


async def in_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, it never waits for a free thread."""
    from asyncio import wrap_future

    lane = Lane()
    done = lane.submit(work)
    lane.close()
    return await wrap_future(done)
