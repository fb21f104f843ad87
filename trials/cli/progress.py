"""A run's progress: bars on a terminal, and a few plain lines anywhere else."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal

from msgspec.structs import replace
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

from reports.text import printable
from trials.cli.display import dollars, say
from trials.play.spec import Progress, TrialSpec
from trials.running.session import Session, Watcher

MOST_BARS = 20
LINE_EVERY = 60
"""Seconds. A log also gets a line when the first trial finishes, and each of `STAGES` shares of them."""
STAGES = 4
_STOPPED = ("paused", "failed")


class _Tally:
    """How far some trials have got. `spent` has the cost of their memory in it."""

    def __init__(self, specs: Sequence[TrialSpec], known: Mapping[str, Progress]) -> None:
        self._latest = {spec.trial_id: known[spec.trial_id] for spec in specs}
        self.statuses = Counter(progress.status for progress in self._latest.values())
        self.wakes = sum(spec.last_wake - spec.first_wake + 1 for spec in specs)
        self.done = sum(known[spec.trial_id].wakes_done - spec.first_wake + 1 for spec in specs)
        self.spent = sum((progress.spent for progress in self._latest.values()), Decimal(0))

    def note(self, spec: TrialSpec, progress: Progress) -> None:
        before, self._latest[spec.trial_id] = self._latest[spec.trial_id], progress
        self.statuses[before.status] -= 1
        self.statuses[progress.status] += 1
        self.done += progress.wakes_done - before.wakes_done
        self.spent += progress.spent - before.spent

    @property
    def stage(self) -> int:
        finished = self.statuses["finished"]
        return finished and 1 + STAGES * finished // self.statuses.total()

    def __str__(self) -> str:
        parts = [f"{self.statuses['finished']:,} of {self.statuses.total():,} trials finished"]
        parts += [
            f"{count:,} {status}" for status, count in self.statuses.items() if count and status in _STOPPED
        ]
        parts += [f"{self.done:,} of {self.wakes:,} wakes", dollars(self.spent or None)]
        return ", ".join(filter(None, parts))


@contextmanager
def watching(session: Session, only: Sequence[str] | None) -> Iterator[Watcher]:
    specs = [spec for key, spec in session.store.specs().items() if only is None or key in only]
    known, console = session.store.all_progress(), Console(stderr=True)
    if console.is_terminal:
        with _bars(specs, known, console) as watcher:
            yield watcher
    else:
        # A trial that was stopped is about to be taken up again.
        waiting = {
            key: replace(was, status="pending") for key, was in known.items() if was.status in _STOPPED
        }
        yield _lines(_Tally(specs, {**known, **waiting}))


def _lines(tally: _Tally) -> Watcher:
    last_line, troubles = time.monotonic(), set[tuple[str, str | None]]()

    def watch(spec: TrialSpec, progress: Progress) -> None:
        nonlocal last_line
        stage, trouble = tally.stage, (progress.status, progress.cause)
        tally.note(spec, progress)
        is_news = progress.status in _STOPPED and trouble not in troubles
        if is_news or tally.stage > stage or time.monotonic() > last_line + LINE_EVERY:
            last_line = time.monotonic()
            troubles.add(trouble)
            news = f"{spec.trial_id} {progress.status} after day {progress.days_done}. " * is_news
            say(f"{time.strftime('%F %T')} {news}{tally}")

    return watch


@contextmanager
def _bars(specs: Sequence[TrialSpec], known: Mapping[str, Progress], console: Console) -> Iterator[Watcher]:
    few = len({spec.arm for spec in specs}) <= MOST_BARS
    groups: dict[str, list[TrialSpec]] = {}
    for spec in specs:
        groups.setdefault(spec.arm if few else "all arms", []).append(spec)
    tallies = {name: _Tally(group, known) for name, group in groups.items()}
    bars = Bars(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("wakes {task.fields[cost]}"),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
    )
    tasks = {
        name: bars.add_task(printable(name), total=tally.wakes, completed=tally.done, cost="")
        for name, tally in tallies.items()
    }

    def watch(spec: TrialSpec, progress: Progress) -> None:
        tally = tallies[name := spec.arm if few else "all arms"]
        tally.note(spec, progress)
        bars.update(tasks[name], completed=tally.done, cost=dollars(tally.spent or None))

    bars.start()
    try:
        yield watch
    finally:
        with suppress(OSError):
            bars.stop()
