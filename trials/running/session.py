"""One run of a study, from a valid plan to a folded ledger."""

import asyncio
import logging
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ledger import locks
from ledger.files import LEDGER, Unwritable
from reports.text import printable
from trials.errors import BadInput, Pause, disk_trouble
from trials.play import catalog
from trials.play.spec import Change, Progress, TrialSpec
from trials.replay import places, worlds
from trials.replay.restore import open_store
from trials.running import enrolment, folding
from trials.running import folder as run_folder
from trials.running.grader import note_home
from trials.running.hook import Hook
from trials.running.providers import Providers
from trials.running.scheduler import STOPPED, Runner
from trials.running.status import RunStatus, gather
from trials.running.workers import Workers
from trials.storage import definition
from trials.study import identity
from trials.study.expand import Plan
from trials.study.schema import LASTING

log = logging.getLogger("daybook")
Watcher = Callable[[TrialSpec, Progress], None]


class Ending(NamedTuple):
    """How a run ended. `notices` are what the user should know beyond the trials' own causes."""

    status: RunStatus
    exit_code: int
    notices: list[str]
    stopped: bool


class Session:
    """Holds a run folder from `with` to its end. Nothing is created unless the plan can be run.

    `changes` are those that it recorded in taking the folder up.
    """

    def __init__(
        self,
        plan: Plan,
        folder: Path,
        *,
        regret: bool = True,
        accept_edits: bool = False,
        accept_loss: bool = False,
        experiment: TrialSpec | None = None,
        names_server: bool = False,
    ) -> None:
        """An `experiment` plays branches like the given trial, at once, and leaves the study's own alone.

        If it `names_server`, its unfinished branches move to the given trial's.
        """
        self._study = (
            plan.study.model_copy(update={"every": None, "cron": None}) if experiment else plan.study
        )
        self.plan, self.folder, self._regret, self._experiment = plan, folder, regret, experiment
        self._accept_edits, self._accept_loss = accept_edits, accept_loss
        self.names_server = names_server
        self.stop = asyncio.Event()
        self.changes: set[Change] = set()
        self._new: set[str] = set()
        self._businesses: set[str] = set()

    def __enter__(self) -> "Session":
        study = self._study
        agents = [self._experiment.agent] if self._experiment else list(self.plan.agents.values())
        run_folder.require_usable(self.folder)
        self._hook, self._providers = Hook(study.hook, self.folder), Providers(study, agents)
        if self._experiment or not (self.folder / LEDGER).exists():
            self._providers.connect([self._experiment] if self._experiment else self.plan.trials)
        # Baselines alone are too little work to be worth the memory of more processes.
        light = not self._regret and all(agent.kind != "scripted" for agent in agents)
        with _pausing_if_full(), ExitStack() as stack:
            count = 0 if light and study.workers is None else study.workers
            self._workers = stack.enter_context(Workers.choose(count, study.cluster))
            self._last_word = locks.last_word(self.folder)
            stack.enter_context(locks.as_runner(self.folder))
            self.store = stack.enter_context(open_store(self.folder, accept_loss=self._accept_loss))
            if self._experiment:
                self._take_up_for(self._experiment)
            else:
                self._take_up_study()
            stack.enter_context(run_folder.logging_to(self.folder))
            self._held = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def _take_up_study(self) -> None:
        store, plan = self.store, self.plan
        enrolment.require_same_study(store, plan, accept_edits=self._accept_edits)
        # A model that has finished needs no key, and may have been retired since.
        self._providers.connect(to_play := enrolment.trials_to_play(store, plan))
        for reference in plan.businesses:
            self._take_up_world(catalog.business(reference).name, reference, None if to_play else ())
        with store.transaction():
            self._new, changes = enrolment.enrol(store, plan)
            where = str(self.folder.resolve()) if any(map(places.uses_files, plan.trials)) else ""
            definition.record(store, definition.Definition(plan.definition(), plan.caps_in_file, where))
        self.changes |= changes

    def _take_up_for(self, experiment: TrialSpec) -> None:
        self._take_up_world(experiment.business_name, experiment.business, [experiment.trial_id])
        lasting = self._study.model_dump(mode="json", include=set(LASTING), exclude_none=True)
        if (old := definition.recorded(self.store)) and old.study | lasting != old.study:
            definition.record(self.store, old._replace(study=old.study | lasting))

    def _take_up_world(self, name: str, reference: str, only: Sequence[str] | None) -> None:
        self.changes |= worlds.take_up(
            self.store,
            name,
            reference,
            only=only,
            accept_edits=self._accept_edits,
            map=self._workers.executor.map,
        )
        note_home(self.store, name)
        self._businesses.add(name)

    async def run(self, watcher: Watcher | None = None, only: Sequence[str] | None = None) -> Ending:
        """Run the unfinished trials, or those named, until none can go further or `stop` is set."""

        def on_change(spec: TrialSpec, progress: Progress) -> None:
            self._tell(spec, progress, hook=only is not None or spec.kind == "trial")
            if watcher:
                with suppress(OSError):  # A closed terminal or pipe is no reason to stop.
                    watcher(spec, progress)

        with _pausing_if_full():
            specs = self._line_up(only)
        log.debug("Running %d trials.", len(specs))
        runner = Runner(
            self.store,
            self._study,
            self._providers,
            self._workers,
            on_change,
            regret=self._regret,
            businesses=self._businesses,
        )
        work, stop = asyncio.create_task(runner.run(specs)), asyncio.create_task(self.stop.wait())
        broken = asyncio.create_task(folding.fold_until_broken(self.store))
        try:
            await asyncio.wait([work, stop, broken], return_when=asyncio.FIRST_COMPLETED)
        finally:
            runner.why_stopped = broken.result() if broken.done() else STOPPED
            for task in (work, stop, broken):
                task.cancel()
            await asyncio.wait([work, stop, broken])
        faults, trouble = [], runner.trouble if broken.cancelled() else broken.result()
        try:
            with _pausing_if_full():
                faults = [] if work.cancelled() else work.result()
        except Pause as pause:
            trouble = str(pause)
        if trouble:
            self._hook.tell("paused", trouble)
        return await self._end(faults, trouble, only, stopped=work.cancelled())

    def _line_up(self, only: Sequence[str] | None) -> list[TrialSpec]:
        """Make pending the trials that are to run, and pause any others that a dead runner left waiting.

        Branches are taken up only once the study has finished, so that they hold up neither it nor its money.
        """
        store, specs, progress = self.store, self.store.specs(), self.store.all_progress()
        wanted = [key for key in (specs if only is None else only) if progress[key].status != "finished"]
        if only is None:
            wanted = [key for key in wanted if specs[key].kind == "trial"] or wanted
        worlds.retry_failed(store, [key for key in wanted if progress[key].status == "failed"])
        progress, ready = store.all_progress(), {}
        with store.transaction():
            for key in wanted:
                if progress[key].status != "failed" and (spec := self._ready(specs[key])):
                    ready[key] = spec
            for key, spec in specs.items():
                if spec.agent.kind == "outside" or key in self._new:
                    continue
                if key in ready:
                    store.set_status(ready[key], "pending")
                elif progress[key].status in ("pending", "running") and key not in wanted:
                    store.set_status(spec, "paused", self._last_word)
        self._new = set()
        return list(ready.values())

    def _ready(self, spec: TrialSpec) -> TrialSpec | None:
        """A branch is not in the plan, so nothing has yet checked that it can be played."""
        if spec.kind == "trial":
            return spec
        try:
            now = identity.as_it_stands(spec)
            if not self._accept_edits:
                enrolment.require_unedited(spec, now)
            self._providers.connect([spec])
        except BadInput as error:
            self.store.set_status(spec, "paused", str(error))
            return None
        self.changes |= enrolment.respecify(self.store, spec, now, self.store.progress(spec.trial_id))
        return now

    async def _end(
        self, faults: list[str], trouble: str | None, only: Sequence[str] | None, *, stopped: bool
    ) -> Ending:
        if trouble or stopped:
            locks.leave_word(self.folder, trouble or STOPPED)
        # A stop must be quick, and whatever reads the ledger next will fold first.
        unfolded = await folding.fold_at_last(self.store, trouble or STOPPED, patience=0 if stopped else 2)
        status = gather(self.store, ended=trouble or STOPPED)
        mine = [t for t in status.trials if (t.kind == "trial" if only is None else t.trial_id in only)]
        counts = Counter(t.status for t in mine if t.agent_kind != "outside" or t.status == "failed")
        unfinished = stopped or trouble or counts.keys() - {"finished", "failed"}
        code = 1 if counts["failed"] or faults else 3 if unfinished else 0
        if code == 0 and only is None and all(trial.status == "finished" for trial in mine):
            await self._hook.tell_of_finish(self.store, len(mine))
        notices = dict.fromkeys(filter(None, [*faults, trouble, unfolded, *await self._hook.failures()]))
        return Ending(status, code, list(notices), stopped)

    def _tell(self, spec: TrialSpec, progress: Progress, *, hook: bool) -> None:
        if progress.status == "running":
            log.debug("%s: day %d of %d done", spec.trial_id, progress.days_done, spec.settings["days"])
            return
        cause = printable(progress.cause or "").strip()
        log.debug("%s: %s. %s", spec.trial_id, progress.status, cause)
        if hook and progress.status != "finished" and cause != STOPPED:
            self._hook.tell(progress.status, cause.rpartition("\n")[2])


@contextmanager
def _pausing_if_full() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, Unwritable) as error:
        if cause := disk_trouble(error):
            raise Pause(cause) from error
        raise
