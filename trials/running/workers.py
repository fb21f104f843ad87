"""Pure work, done anywhere: in a thread, on this machine's cores, or on a Dask cluster."""

import asyncio
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from trials.errors import BadInput, Pause, for_future, require_extra

T = TypeVar("T")


def _serve(parent: int) -> None:
    """Leave Ctrl-C and a closed terminal to the coordinator, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    for stop in (signal.SIGINT, signal.SIGHUP):
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class Workers:
    """An executor, and how many tasks keep it busy."""

    def __init__(self, executor: Executor, count: int) -> None:
        self.executor, self.count = executor, count

    @classmethod
    @contextmanager
    def local(cls, count: int | None = None) -> Iterator["Workers"]:
        """A pool of processes, one for each core by default. A count of 0 is a thread in this process."""
        if count == 0:
            thread = ThreadPoolExecutor(1)
            try:
                yield cls(thread, 1)
            finally:
                thread.shutdown(wait=False, cancel_futures=True)
            return
        import loky

        count = count or min(loky.cpu_count(), 16)
        pool = loky.ProcessPoolExecutor(count, initializer=_serve, initargs=(os.getpid(),))
        try:
            yield cls(pool, count)
        finally:
            pool.shutdown(kill_workers=True)

    @classmethod
    @contextmanager
    def cluster(cls, address: str) -> Iterator["Workers"]:
        require_extra("cluster", "distributed", "--cluster")
        from distributed import Client

        try:
            client: Any = Client(address, timeout=10, set_as_default=False, asynchronous=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise BadInput(f"no Dask scheduler answers at {address}: {error}") from error
        with client:
            yield cls(client.get_executor(pure=False), max(2, sum(client.nthreads().values())))

    @classmethod
    def choose(cls, count: int | None, address: str | None) -> Any:
        return cls.cluster(address) if address else cls.local(count)

    async def run(self, task: Callable[..., T], *args: Any) -> T:
        try:
            submitted = self.executor.submit(for_future, task, *args)
            # Shielded, because cancelling a task that a pool has queued can break the pool's shutdown.
            return await asyncio.shield(_quiet(asyncio.wrap_future(submitted)))
        except (BrokenExecutor, CancelledError) as error:
            raise Pause(f"the workers were lost: {error}") from error
        except asyncio.CancelledError:
            if (current := asyncio.current_task()) and not current.cancelling():
                raise Pause("the workers were lost") from None
            raise


def _quiet(future: "asyncio.Future[T]") -> "asyncio.Future[T]":
    """A future whose error is not logged if nobody waits for it any longer."""
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
    return future
