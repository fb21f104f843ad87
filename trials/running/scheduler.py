"""The coordinator: APScheduler wakes every trial, until each has finished, paused or failed."""

import asyncio
import logging
import sqlite3
import time
from collections import defaultdict, deque
from collections.abc import Callable, Container, Sequence
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from ledger.history import Broken
from trials.agents import python
from trials.agents.live import LiveWake, reopened
from trials.errors import BadInput, Pause, disk_trouble
from trials.models.budget import Budget
from trials.play import catalog
from trials.play.host import Host, aside, is_slow, needs_host
from trials.play.spec import Baselines, Commit, Progress, Status, TrialSpec
from trials.play.tools import to_json
from trials.play.trial import Trial, baselines, describe, play_scripted, script_of
from trials.running import commands
from trials.running.grader import Grader
from trials.running.lending import Lender
from trials.running.providers import Providers
from trials.running.status import Pace, note_pace
from trials.running.workers import Workers
from trials.storage.store import Store
from trials.study.schema import Study

SCRIPTED_WAKES_A_TASK = 100
TICK = 5
STOPPED = "The runner was stopped."
HELD_BACK = "It waits for earlier seeds to finish, since --max-cost may not cover them all."

log = logging.getLogger("daybook")


class Runner:
    """`on_change` hears of each trial that has closed a wake or has stopped.

    `businesses` are those whose saved states can be trusted, and so whose waiting wakes can be graded.
    """

    def __init__(
        self,
        store: Store,
        study: Study,
        providers: Providers,
        workers: Workers,
        on_change: Callable[[TrialSpec, Progress], None],
        *,
        regret: bool,
        businesses: Container[str],
    ) -> None:
        self._store, self._providers, self._workers, self._on_change = store, providers, workers, on_change
        self._timetable = study.timetable()
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._grader = Grader(store, workers) if regret else None
        self._baselines: dict[tuple[str, int, str], asyncio.Task[Baselines]] = {}
        self._limits = {"scripted": 2 * workers.count, "live": study.concurrency}
        self._room = {lane: asyncio.Semaphore(limit) for lane, limit in self._limits.items()}
        self._waiting: dict[str, deque[TrialSpec]] = defaultdict(deque)
        self._admitted: dict[str, dict[str, TrialSpec]] = defaultdict(dict)
        self._waking: set[asyncio.Task[Any]] = set()
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._study, self._businesses = study, businesses
        self.trouble: str | None = None
        self.why_stopped = STOPPED

    async def run(self, specs: Sequence[TrialSpec]) -> list[str]:
        """Run these trials as far as they go. Gives the faults met in working out regret."""
        commands.record_lost_runs(self._store)
        everything, progress = self._store.specs(), self._store.all_progress()
        cap, guesses = self._study.cap, self._providers.guesses
        self._budget = Budget(cap, self._study.max_trial_cost, guesses, everything, progress)
        self._commands = commands.Commands(self._store, self._budget)
        for trial_id in everything.keys() - {spec.trial_id for spec in specs}:
            self._budget.note(everything[trial_id], progress[trial_id], going=False)
        done = sum(progress[key].wakes_done - spec.first_wake + 1 for key, spec in everything.items())
        priced = any(guesses.values()) or any(each.spent for each in progress.values())
        note_pace(
            self._store, Pace(time.time(), done, self._timetable.mean_period(), cap if priced else None)
        )
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self._providers)
            self._scheduler.start()
            stack.push_async_callback(self._wind_down)
            # The event loop's timers stand still while the machine sleeps. This makes it look at the clock.
            self._scheduler.add_job(_tick, "interval", seconds=TICK, coalesce=True)
            if self._grader:
                self._grader.start_waiting(self._businesses)
            for spec in specs:
                if spec.agent.kind != "outside":
                    self._waiting[_lane(spec)].append(spec)
                elif not progress[spec.trial_id].baselines:
                    await self._prepare_outside(spec)
            self._admit()
            await self._ended
            return await self._grader.finish() if self._grader else []

    async def _wind_down(self) -> None:
        self._ended.cancel()
        self._scheduler.pause()
        self._waiting.clear()
        self._scheduler.shutdown(wait=False)
        unfinished = [*self._waking, *self._baselines.values()]
        for task in unfinished:
            task.cancel()
        if self._grader:
            self._grader.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        for admitted in self._admitted.values():
            for spec in list(admitted.values()):
                self._stop(spec, "paused", self.why_stopped)

    async def _prepare_outside(self, spec: TrialSpec) -> None:
        """An outside trial finishes in a `call`, which has no time to work out the ends of its scale."""
        try:
            self._store.set_baselines(spec, await self._baselines_of(spec))
        except Exception as error:
            self._store.set_status(spec, "failed", describe(error))

    def _admit(self) -> None:
        """Start waiting trials, seed by seed, while there is room. By the wall clock all start at once."""
        for lane, waiting in self._waiting.items():
            while waiting and (self._timetable.paced or len(self._admitted[lane]) < self._limits[lane]):
                spec = waiting.popleft()
                self._admitted[lane][spec.trial_id] = spec
                self._schedule(spec, self._store.progress(spec.trial_id), first=True)
        if not any(self._admitted.values()) and not self._ended.done():
            self._ended.set_result(None)

    def _schedule(self, spec: TrialSpec, progress: Progress, *, first: bool = False) -> None:
        due = self._timetable.due(progress.woke_at, time.time())
        if first or self._timetable.paced:
            with suppress(sqlite3.OperationalError):
                # If the disk is full, the wake itself will find that out and pause.
                progress = self._store.set_status(
                    spec, "running", next_wake_at=due if self._timetable.paced else None
                )
        when = datetime.fromtimestamp(due, UTC)
        self._scheduler.add_job(self._attend, "date", run_date=when, args=(spec, progress, due))

    async def _attend(self, spec: TrialSpec, progress: Progress, due: float) -> None:
        """The scheduler's job. The scheduler would only log a bug here, and the run would never end."""
        task = asyncio.current_task()
        if not task or self._ended.done():
            return
        self._waking.add(task)
        try:
            await self._wake(spec, progress, due)
        except asyncio.CancelledError:
            pass  # The runner is winding down, and will say so.
        except Exception as error:
            if not self._ended.done():
                self._ended.set_exception(error)
        finally:
            self._waking.discard(task)

    async def _wake(self, spec: TrialSpec, progress: Progress, due: float) -> None:
        try:
            progress, fault = await self._advance(spec, progress, due)
        except (Pause, Broken) as pause:
            return self._stop(spec, "paused", str(pause))
        except (Exception, asyncio.CancelledError, SystemExit) as error:
            if self._ended.done():
                raise
            cause = disk_trouble(error)
            return self._stop(spec, "paused" if cause else "failed", cause or describe(error))
        if fault:
            return self._stop(spec, "failed", fault)
        if progress.status == "finished":
            return self._leave(spec, progress)
        self._budget.note(spec, progress, going=True)
        self._on_change(spec, progress)
        return self._schedule(spec, progress)

    async def _advance(self, spec: TrialSpec, progress: Progress, due: float) -> tuple[Progress, str | None]:
        """Play and commit. Gives the trial's new progress, and the traceback of any bug that cut it short."""
        if self._budget.holds_back(spec):
            self._store.set_status(spec, "pending", HELD_BACK)
            await self._budget.turn_of(spec)
            self._store.set_status(spec, "running")
        async with self._room[_lane(spec)]:
            woke_at = self._timetable.counted(due, time.time())
            computing = (
                None if progress.baselines or spec.kind in ("probe", "blame") else self._baselines_of(spec)
            )
            commit, fault = await self._play(spec, progress)
            if commit:
                is_last = commit.played.wakes_done == spec.last_wake
                found = (
                    await asyncio.shield(computing) if computing and (computing.done() or is_last) else None
                )
                with self._store.transaction():
                    if found:
                        self._store.set_baselines(spec, found)
                    progress = self._store.commit(spec, commit, woke_at)
                if self._grader:
                    self._grader.start(spec)
        return progress, fault

    async def _play(self, spec: TrialSpec, progress: Progress) -> tuple[Commit | None, str | None]:
        self._store.require_files()
        snapshot = self._store.snapshot(spec.trial_id)
        if _lane(spec) == "scripted":
            wakes = 1 if self._timetable.paced else SCRIPTED_WAKES_A_TASK
            return await self._workers.run(play_scripted, spec, progress, snapshot, wakes)
        trial = Trial(spec, progress, snapshot)
        with ExitStack() as stack:
            host = None
            if needs_host(trial.strategy):
                lender = Lender(self._store, spec, trial.key(), self._providers, self._budget)
                host = stack.enter_context(
                    self._store.host(trial, stack.enter_context(closing(lender)).serve)
                )
            play = {"scripted": self._play_script, "model": self._play_model}.get(
                spec.agent.kind, self._play_live
            )
            return await play(trial, host), None

    async def _play_script(self, trial: Trial, host: Host | None) -> Commit:
        wake = await aside(host, partial(trial.open_wake, host))
        await wake.aside(partial(script_of(trial.spec), wake))
        return trial.close_wake(wake)

    async def _play_model(self, trial: Trial, host: Host | None) -> Commit:
        from trials.models import durable, turns

        if host:
            host.after_work = partial(self._store.record_steps, trial.spec.trial_id, host)
        provider, wake = (
            self._providers.of(trial.spec.agent),
            await aside(host, partial(trial.open_wake, host)),
        )
        server = self._providers.server_of(provider)
        durable_turns = durable.PaidTurns(self._store, trial, wake, provider, server, self._budget)
        await turns.take_wake(wake, trial.spec.limits, durable_turns)
        return trial.close_wake(wake)

    async def _play_live(self, trial: Trial, host: Host | None) -> Commit:
        spec, calls = trial.spec, self._store.calls(trial.spec.trial_id)
        live = LiveWake(self._store, trial, await aside(host, partial(reopened, trial, host, calls)))
        reason = "exit"
        if spec.agent.kind == "python" and not live.wake.ended_by:
            reason = await python.take_wake(live, spec)
        elif not live.wake.ended_by:
            reason = await self._commands.take_wake(live, spec)
        return await aside(host, partial(live.close, reason))

    def _baselines_of(self, spec: TrialSpec) -> "asyncio.Task[Baselines]":
        """The idle and expert outcomes, worked out once for all the arms on a seed."""
        key = (spec.business, spec.seed, to_json(spec.settings))
        if key not in self._baselines:
            self._baselines[key] = asyncio.create_task(self._workers.run(baselines, spec))
        return self._baselines[key]

    def _stop(self, spec: TrialSpec, status: Status, cause: str) -> None:
        cause = self._providers.hide(cause)
        try:
            progress = self._store.set_status(spec, status, cause)
        except sqlite3.Error as error:
            self.trouble = disk_trouble(error) or describe(error)
            progress = Progress(status="paused", cause=self.trouble)
        self._leave(spec, progress)

    def _leave(self, spec: TrialSpec, progress: Progress) -> None:
        del self._admitted[_lane(spec)][spec.trial_id]
        self._budget.note(spec, progress, going=False)
        self._on_change(spec, progress)
        self._admit()


def _lane(spec: TrialSpec) -> str:
    """A scripted player goes to the workers, unless its strategy needs what only the coordinator has."""
    is_pure = spec.agent.kind == "scripted" and not _is_slow(spec.memory.name, spec.memory.source)
    return "scripted" if is_pure else "live"


@cache
def _is_slow(name: str, source: str) -> bool:
    with suppress(Pause, BadInput):  # The wake itself will meet that, and stop the trial.
        return is_slow(catalog.strategy(name, source))
    return False


async def _tick() -> None:
    """Does nothing. The scheduler looks at the clock whenever a job is due, which is all that is wanted."""
