"""One run of a study, from a valid plan to a folded ledger: the lock, the log, the folds and the hook."""

import asyncio
import logging
import os
import re
import shutil
import signal
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from io import StringIO
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dotenv import find_dotenv, load_dotenv

from ledger.files import LedgerError
from reports.text import printable
from trials.errors import BadInput, Pause, disk_trouble
from trials.inputs import read_text
from trials.play.spec import AgentSpec, Progress, TrialSpec
from trials.replay.restore import retry_failed
from trials.running import folder as run_folder
from trials.running.identity import require_same_worlds
from trials.running.scheduler import STOPPED, Runner
from trials.running.status import RunStatus, gather
from trials.running.workers import Workers
from trials.storage import locks
from trials.study.expand import Plan

if TYPE_CHECKING:
    from trials.models.provider import Provider

FOLD_EVERY = 15
FOLD_BATCHES = 1500
LOG_BYTES = 1_000_000
HOOK_SECONDS = 60
MOST_HOOK_CALLS = 10
"""For each event in one run, so that a thousand failed trials do not send a thousand messages."""

log = logging.getLogger("daybook")
Watcher = Callable[[TrialSpec, Progress], None]


class Ending(NamedTuple):
    """How a run ended. `notices` are what the user should know beyond the trials' own causes."""

    status: RunStatus
    exit_code: int
    notices: list[str]
    stopped: bool


def connect(plan: Plan, agents: Sequence[AgentSpec]) -> dict[str, "Provider"]:
    """A client for each model, by label. No request is made."""
    if keys := find_dotenv(usecwd=True):
        load_dotenv(stream=StringIO(read_text(Path(keys))))
    models = [agent for agent in agents if agent.kind == "model"]
    if not models:
        return {}
    from trials.models.provider import Provider

    providers = {agent.label: Provider(agent) for agent in models}
    capped = plan.study.max_cost is not None or plan.study.max_trial_cost is not None
    for provider in providers.values():
        if capped and not provider.prices.known:
            raise BadInput(
                f"the price of {provider.name} is unknown, so a cost cap could not hold. In the study "
                "file, give the agent prices = {input = 3, output = 15}, in dollars for a million tokens."
            )
    return providers


class Session:
    """Holds a run folder from `with` to its end. Nothing is created unless the plan can be run."""

    def __init__(
        self,
        plan: Plan,
        folder: Path,
        *,
        regret: bool = True,
        paced: bool = True,
        guest: AgentSpec | None = None,
    ) -> None:
        """An experiment is not `paced` by the study's timetable, and may bring a `guest` agent."""
        self._study = plan.study if paced else plan.study.model_copy(update={"every": None, "cron": None})
        self._guests = [guest] if guest else []
        self.plan, self.folder, self._regret = plan, folder, regret
        self.stop = asyncio.Event()
        self._hooks: dict[tuple[str, str], asyncio.Task[str | None]] = {}

    def __enter__(self) -> "Session":
        plan, study = self.plan, self.plan.study
        run_folder.require_usable(self.folder)
        script = re.match(r"\s*([\w.-]*/[\w./-]+)(?:\s|$)", study.hook or "")
        if script and not shutil.which(script[1]):
            raise BadInput(f"the hook {script[1]} is not an executable file, seen from {Path.cwd()}.")
        self._providers = connect(plan, [*plan.agents.values(), *self._guests])
        # Baselines alone are too little work to be worth the memory of more processes.
        light = not self._regret and all(agent.kind != "scripted" for agent in plan.agents.values())
        with _pausing_if_full(), ExitStack() as stack:
            count = 0 if light and study.workers is None else study.workers
            self._workers = stack.enter_context(Workers.choose(count, study.cluster))
            stack.enter_context(locks.as_runner(self.folder))
            self.store = stack.enter_context(run_folder.open_store(self.folder))
            require_same_worlds(self.store, plan)
            run_folder.enrol(self.store, plan)
            stack.enter_context(_logging_to(self.folder / run_folder.LOG))
            self._held = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    async def run(self, watcher: Watcher | None = None, only: Sequence[str] | None = None) -> Ending:
        """Run the unfinished trials, or those named, until none can go further or `stop` is set."""
        store = self.store
        retry_failed(store)
        progress = store.all_progress()
        specs = [
            spec
            for key, spec in store.specs().items()
            if progress[key].status not in ("finished", "failed") and (only is None or key in only)
        ]
        forks_agents = {
            spec.agent.label: spec.agent for spec in specs if spec.agent.label not in self._providers
        }
        self._providers |= connect(self.plan, list(forks_agents.values()))

        def on_change(spec: TrialSpec, progress: Progress) -> None:
            self._tell(spec, progress)
            if watcher:
                with suppress(OSError):  # A closed terminal or pipe is no reason to stop.
                    watcher(spec, progress)

        log.debug("Running %d of %d trials.", len(specs), len(progress))
        runner = Runner(store, self._study, self._providers, self._workers, on_change, regret=self._regret)
        work, stop = asyncio.create_task(runner.run(specs)), asyncio.create_task(self.stop.wait())
        folding = asyncio.create_task(self._keep_folding())
        try:
            await asyncio.wait([work, stop], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (work, stop, folding):
                task.cancel()
            await asyncio.wait([work, stop, folding])
        faults, trouble = [], runner.trouble
        try:
            with _pausing_if_full():
                faults = [] if work.cancelled() else work.result()
        except Pause as pause:
            trouble = str(pause)
        if trouble:
            locks.leave_word(self.folder, trouble)
            self._call_hook("paused", trouble)
        return await self._end(faults, trouble, only, stopped=work.cancelled())

    async def _end(
        self, faults: list[str], trouble: str | None, only: Sequence[str] | None, *, stopped: bool
    ) -> Ending:
        # A stop must be quick, and whatever reads the ledger next will fold first.
        unfolded = None if stopped else await self._fold(patience=2)
        status = gather(self.store, running=False)
        mine = [trial for trial in status.trials if only is None or trial.trial_id in only]
        counts = Counter(
            trial.status for trial in mine if trial.agent_kind != "outside" or trial.status == "failed"
        )
        unfinished = stopped or trouble or counts.keys() - {"finished", "failed"}
        code = 1 if counts["failed"] or faults else 3 if unfinished else 0
        finished = code == 0 and only is None and all(trial.status == "finished" for trial in mine)
        if finished and self.store.read("announced", "", int) != [len(mine)]:
            self._call_hook("finished", "")
        failed_hooks = set(await asyncio.gather(*self._hooks.values()))
        if ("finished", "") in self._hooks and not self._hooks["finished", ""].result():
            self.store.keep("announced", "", len(mine))
        return Ending(status, code, [*faults, *filter(None, [trouble, unfolded, *failed_hooks])], stopped)

    async def _keep_folding(self) -> None:
        while True:
            mark, due = self.store.spool.last_id(), time.monotonic() + FOLD_EVERY
            await self._fold(patience=0)
            # A fast run is folded sooner, so that little is left to wait for at its end.
            await asyncio.sleep(min(FOLD_EVERY, 0.5))
            while time.monotonic() < due and self.store.spool.last_id() < mark + FOLD_BATCHES:
                await asyncio.sleep(0.5)

    async def _fold(self, patience: float) -> str | None:
        from ledger.fold import fold

        try:
            await asyncio.to_thread(fold, self.folder, patience)
        except (LedgerError, OSError, sqlite3.Error) as error:
            log.debug("The fold is put off: %s", error)
            return f"{error} Nothing is lost: the next command that can will bring the ledger up to date."
        return None

    def _tell(self, spec: TrialSpec, progress: Progress) -> None:
        if progress.status == "running":
            log.debug("%s: day %d of %d done", spec.trial_id, progress.days_done, spec.settings["days"])
            return
        cause = printable(progress.cause or "").strip()
        log.debug("%s: %s. %s", spec.trial_id, progress.status, cause)
        if progress.status != "finished" and cause != STOPPED:
            self._call_hook(progress.status, cause.rpartition("\n")[2])

    def _call_hook(self, event: str, cause: str) -> None:
        """Run the user's command, once for each cause. The end of a cause often has a request's id in it."""
        command, key = self.plan.study.hook, (event, cause[:100])
        called = sum(earlier == event for earlier, _ in self._hooks)
        if command and key not in self._hooks and called < MOST_HOOK_CALLS:
            self._hooks[key] = asyncio.create_task(_run_hook(command, event, cause[:2000], self.folder))


async def _run_hook(command: str, event: str, cause: str, folder: Path) -> str | None:
    """Gives what went wrong, if anything did. The command learns of the event only by its environment."""
    told = {"DAYBOOK_EVENT": event, "DAYBOOK_CAUSE": cause, "DAYBOOK_DIR": str(folder.resolve())}
    process = await asyncio.create_subprocess_shell(
        command, env=os.environ | told, stdin=asyncio.subprocess.DEVNULL, start_new_session=True
    )
    try:
        code = await asyncio.wait_for(process.wait(), HOOK_SECONDS)
        failure = f"The hook failed, with exit code {code}." if code else None
    except TimeoutError:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        failure = f"The hook was ended after {HOOK_SECONDS} s."
    log.debug("%s", failure or f"The hook was told: {event}.")
    return failure


@contextmanager
def _pausing_if_full() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        if cause := disk_trouble(error):
            raise Pause(cause) from error
        raise


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    handler = RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=2, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.handleError = lambda record: None  # type: ignore[method-assign]  # A full disk is reported elsewhere.
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        with suppress(OSError):
            handler.close()
