"""Daybook from a script or a notebook."""

import asyncio
import inspect
import os
import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

from ledger.files import run_folder
from trials.errors import BadInput
from trials.play import catalog
from trials.play.agent import Agent
from trials.running import grader, loading
from trials.running.outside import OutsideTrial
from trials.running.session import Ending, Session
from trials.running.status import RunStatus, causes, status_of

if TYPE_CHECKING:
    import polars as pl

    from reports import Summary

Place = str | os.PathLike[str]


class Run:
    """A run folder. Each answer is read afresh, so it can be asked while the run goes on."""

    def __init__(self, folder: Place) -> None:
        self.folder = run_folder(folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def sql(self, query: str, *, allow_files: bool = False) -> "pl.DataFrame":
        """The query sees the ledger, and no other file unless `allow_files` is set."""
        import polars as pl

        from ledger.query import select
        from ledger.reading import read

        with read(self.folder, allow_files=allow_files) as reader:
            for warning in reader.warnings:
                warnings.warn(warning, stacklevel=2)
            return pl.DataFrame(select(reader, query))

    @property
    def trials(self) -> "pl.DataFrame":
        return self.sql("FROM trials ORDER BY seed, trial_id")

    def status(self) -> RunStatus:
        return status_of(self.folder)

    def summary(self) -> "Summary":
        """All that the report says, after filling in any regret that was left for later."""
        import reports

        with ThreadPoolExecutor(1) as thread:
            thread.submit(grader.catch_up, self.folder).result()
        return reports.summarise(reports.load(self.folder))


def run(
    study: Place | None = None,
    /,
    *,
    out: Place | None = None,
    regret: bool = True,
    accept_edits: bool = False,
    accept_loss: bool = False,
    **keys: Any,
) -> Run:
    """Run or resume a study. `keys` are those of a study file, and override the file if there is one.

    An agent, business or strategy may be given as its class. A trial that pauses or fails gives a warning.
    """
    plan, folder = loading.from_file(
        Path(study) if study else None, named(keys, {}), Path(out) if out else None
    )
    ending = _run_in_thread(
        Session(plan, folder, regret=regret, accept_edits=accept_edits, accept_loss=accept_loss)
    )
    for line in [*causes(ending.status), *ending.notices]:
        warnings.warn(line, stacklevel=2)
    return Run(folder)


def start(
    business: Any = "fleet", *, out: Place, memory: Any = "scratchpad", seed: int = 0, **settings: Any
) -> OutsideTrial:
    """Set up one trial to step by hand, or take it up where it was left."""
    prepared = run(
        out=out,
        regret=False,
        businesses=business,
        agents="outside",
        memory=memory,
        seeds=seed,
        settings=settings,
    )
    return OutsideTrial(prepared.folder)


def named(value: Any, agents: dict[str, type[Agent]]) -> Any:
    """A study's value, with each class in it replaced by a name that finds it. `agents` are those met."""
    if isinstance(value, Mapping):
        return {key: named(item, agents) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [named(item, agents) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if not inspect.isclass(value):
        return value
    if issubclass(value, Agent):
        if agents.setdefault(value.__name__.casefold(), value) is not value:
            raise BadInput(f"two agent classes are called {value.__name__}. Rename one.")
        return catalog.register_agent(value)
    if value.__module__ == "__main__":
        raise BadInput(
            f"{value.__name__} is loaded by its file's name, so it must be defined in a file of its own."
        )
    return f"{inspect.getfile(value)}:{value.__name__}"


def _run_in_thread(session: Session) -> Ending:
    """In a thread with an event loop of its own, because a notebook's is already running."""
    interrupted = Event()

    async def attend() -> Ending:
        with session:
            work = asyncio.create_task(session.run())
            while not (await asyncio.wait([work], timeout=0.2))[0]:
                if interrupted.is_set():
                    session.stop.set()
            return work.result()

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, attend()).result()
        finally:
            interrupted.set()
