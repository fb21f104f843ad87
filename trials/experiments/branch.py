"""A recorded trial's mornings, and new trials that start from them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from ledger.files import LedgerHeld
from ledger.reading import read
from trials.errors import BadInput, Pause, TrialFailed
from trials.play import catalog
from trials.play.spec import VERSION, Progress, Snapshot, TrialSpec
from trials.play.trial import business_of, starting_files
from trials.replay import places, regret
from trials.replay.past import find_trial, read_folder, read_notes, read_pasts, read_specs
from trials.replay.verify import Diverged, replay
from trials.running import enrolment
from trials.running.session import Session
from trials.running.status import causes
from trials.study import identity, levels, resolve
from trials.study.expand import digest


class Morning(NamedTuple):
    """A trial as it stood before one of its wakes."""

    wake: int
    day: int
    state: bytes
    notes: dict[str, str]


@dataclass
class RecordedTrial:
    """A trial, the day of each of its own closed wakes, and the trials of its folder."""

    folder: Path
    spec: TrialSpec
    days: dict[int, int]
    others: dict[str, TrialSpec]

    @classmethod
    def find(cls, folder: Path, wanted: str) -> "RecordedTrial":
        with read(folder) as reader:
            specs = {
                key: spec
                for key, spec in read_specs(reader.connection).items()
                if spec.kind in ("trial", "fork")
            }
            spec = specs[find_trial(specs, wanted)]
            query = "SELECT wake, day FROM wakes WHERE trial_id = ? ORDER BY wake"
            days = dict(reader.connection.execute(query, [spec.trial_id]).fetchall())
        return cls(folder, places.runnable(places.Finder(folder).spec(spec), folder), days, specs)

    def wakes_on(self, day: int) -> list[int]:
        if found := [wake for wake, its_day in self.days.items() if its_day == day]:
            return found
        nearest = (
            f" The nearest is day {min(self.days.values(), key=lambda d: abs(d - day))}." if self.days else ""
        )
        raise BadInput(f"{self.spec.trial_id} has no closed wake on day {day}.{nearest}")

    def notes_before(self, wakes: Iterable[int]) -> dict[int, dict[str, str]]:
        with read(self.folder) as reader:
            found = {wake: read_notes(reader.connection, self.spec, wake - 1) for wake in wakes}
        if found.get(self.spec.first_wake):
            # Given notes have the user's file names, which the strategy need not keep.
            found[self.spec.first_wake] = starting_files(replace(self.spec.memory, source=""))
        return found

    def earlier_notes(self, wake: int, most: int) -> list[dict[str, str]]:
        """The notes on the mornings before this one, the latest first. A fork's go back into its parent's."""
        own = [each for each in self.days if each < wake][::-1][:most]
        found = list(self.notes_before(own).values())
        if self.spec.parent and len(found) < most:
            parent = RecordedTrial.find(self.folder, self.spec.parent)
            found += parent.earlier_notes(self.spec.first_wake + 1, most - len(found))
        return found

    def regrets(self) -> dict[int, float]:
        """By wake, as far as the trial has been graded."""
        with read(self.folder) as reader:
            query = "SELECT wake, regret::DOUBLE FROM regret WHERE trial_id = ?"
            return dict(reader.connection.execute(query, [self.spec.trial_id]).fetchall())

    def morning(self, day: int, shift: int) -> Morning:
        # A fork may begin in the middle of a day, so its first wake need not be that day's first shift.
        shifts = business_of(self.spec).shifts
        if not (wakes := [wake for wake in self.wakes_on(day) if (wake - 1) % shifts + 1 == shift]):
            raise BadInput(f"{self.spec.trial_id} has no closed wake in shift {shift} of day {day}.")
        return self.mornings(wakes)[0]

    def mornings(self, wakes: Sequence[int]) -> list[Morning]:
        with read(self.folder) as reader:
            (past,) = read_pasts(
                reader.connection, self.others | {self.spec.trial_id: self.spec}, [self.spec.trial_id]
            )
        notes = self.notes_before(wakes)
        try:
            return [
                Morning(done + 1, world.day, world.save(), notes[done + 1])
                for done, world in replay(past)
                if done + 1 in wakes
            ]
        except Diverged as difference:
            raise BadInput(f"{self.spec.trial_id} cannot be replayed: {difference}.") from None


def add_branch(session: Session, parent: TrialSpec, morning: Morning, **changes: Any) -> str:
    """Enrol a trial that starts from a morning of its parent's, unless it is there already. Gives its id.

    An id goes by labels, which unlike agents can share. So a branch that is another thing gets another id.
    """
    store = session.store
    spec = replace(parent, parent=parent.trial_id, first_wake=morning.wake, release=VERSION, **changes)
    spec = replace(spec, agent=resolve.storable(spec.agent), factors=levels.of_branch(parent, spec))
    spec = identity.as_it_stands(spec)
    spec = places.placed(identity.identified(spec, parent.identity.business), store.folder)
    folder = {}
    if spec.memory.folder_from:
        with read(store.folder) as reader:
            folder = read_folder(reader.connection, store.specs(), *spec.memory.folder_from)
    with store.transaction():
        for trial_id in (
            spec.trial_id,
            f"{spec.trial_id}-{digest(spec.identity.agent, spec.identity.memory)}",
        ):
            spec = replace(spec, trial_id=trial_id)
            if not (there := store.spec(trial_id)):
                store.enrol(spec, Progress(wakes_done=morning.wake - 1, days_done=morning.day - 1))
                store.replace_state(trial_id, Snapshot(morning.state, None, folder), ())
                regret.start_from(store, spec, morning.state)
                enrolment.store_sources(store, spec)
                break
            if identity.key(there) == identity.key(spec) and _take_up(session, there, spec):
                break
    return spec.trial_id


def _take_up(session: Session, there: TrialSpec, asked: TrialSpec) -> bool:
    """Whether a branch that is there can stand for the one asked for, with its mend or its new server."""
    progress = session.store.progress(there.trial_id)
    parts = {change.part for change in identity.changes(there, asked)}
    if parts and progress.status == "finished":
        return False
    if parts - {"server"} and progress.has_begun(there) and progress.status != "failed":
        return False
    if "server" in parts and not session.names_server:
        return True
    session.changes |= enrolment.respecify(session.store, there, asked, progress)
    enrolment.store_sources(session.store, asked)
    return True


def folder_on(spec: TrialSpec, wake: int | None) -> tuple[str, int] | None:
    """Where to find the private folder that the trial had on the morning of this wake, if it keeps one."""
    return (spec.trial_id, wake - 1) if wake and "folder" in catalog.strategy(spec.memory.name).uses else None


def add_single_wakes(
    session: Session,
    parent: TrialSpec,
    morning: Morning,
    kind: str,
    variant: str,
    notes: Mapping[str, str],
    repeats: range,
    folder_of: int | None,
) -> list[str]:
    """Enrol one morning, to be played with the given notes in each of the numbered repeats.

    `folder_of` is the wake on whose morning the strategy's private folder is taken, if it is not to be empty.
    """
    memory = replace(
        parent.memory, notes=dict(notes), notes_are_own=True, folder_from=folder_on(parent, folder_of)
    )
    return [
        add_branch(
            session,
            parent,
            morning,
            trial_id=f"{parent.trial_id}-{kind}-{digest(parent.agent.label)}-w{morning.wake}-{variant}-r{repeat}",
            kind=kind,
            arm=f"{parent.arm}/{kind}/{variant}",
            repeat=repeat,
            last_wake=morning.wake,
            memory=memory,
        )
        for repeat in repeats
    ]


def require_replayable(spec: TrialSpec) -> None:
    """Refuse a trial whose single wakes cannot be played again and graded."""
    if spec.agent.kind == "outside":
        raise BadInput(f"{spec.trial_id} was played from outside, so name an --agent to replay its mornings.")
    if spec.memory.name in ("none", "coached"):
        raise BadInput(f"{spec.trial_id} has the strategy {spec.memory.name}, so it has no notes of its own.")
    if not business_of(spec).expert:
        raise BadInput(f"{spec.business_name} has no expert, and regret needs one.")


async def regrets(session: Session, ids: Sequence[str]) -> dict[str, float]:
    """Play these single wakes, unless they have been, and give the regret of each."""
    ending = await session.run(only=ids)
    if ending.exit_code:
        why = "\n".join([*causes(ending.status, ids), *ending.notices]) or "The experiment was stopped."
        raise (TrialFailed if ending.exit_code == 1 else Pause)(why)
    with read(session.folder) as reader:
        if reader.warnings:
            raise LedgerHeld(reader.warnings[0])
        query = "SELECT trial_id, regret::DOUBLE FROM regret WHERE trial_id IN ?"
        return dict(reader.connection.execute(query, [list(ids)]).fetchall())
