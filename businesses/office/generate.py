"""What stays the same in one office: its people, jobs, systems, folders and timetable."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from businesses import Chance, Person, read_toml
from businesses.office.jobs import JOBS, Job
from businesses.office.state import MEETING_MINUTES, OPENING, OfficeSettings

WORDS = read_toml(__package__, "office.toml")
ROWS = {"easy": 6, "standard": 7, "hard": 14}
REGULARS, STRANGERS = 18, 120
# A newcomer's allowance for finding their way: once a day, and again for each task.
BEARINGS, FINDING = 60, 15


class Slot(NamedTuple):
    """A task of the timetable."""

    id: str
    job: str
    priority: str
    due: int = 0
    needs: str = ""


class Filing(NamedTuple):
    """Where one job's papers live, and the system that takes its result."""

    procedure: str
    old_issue: str
    draft: str
    exports: str
    system: str


@dataclass(frozen=True, eq=False)
class Layout:
    seed: int
    settings: OfficeSettings
    staff: Mapping[str, Person]
    manners: Mapping[str, str]
    directors: Sequence[str]
    jobs: Sequence[Job]
    slots: Sequence[Slot]
    meeting_at: int
    systems: Sequence[str]
    filing: Mapping[str, Filing]
    other_files: Mapping[str, str]
    names: Sequence[str]
    copied_job: Job
    copied_to: str

    def keeper(self, job: Job) -> Person:
        return self.staff[job.desk]

    def sheet_path(self, job: Job, day: int | str) -> str:
        return f"{self.filing[job.key].exports}/{job.sheet}-day{day}.txt"

    def regulars(self, job: Job) -> Sequence[str]:
        """The names that fill a job's sheets, and never have a side agreement."""
        first = STRANGERS + REGULARS * self.jobs.index(job)
        return self.names[first : first + REGULARS]

    def newcomer(self, serial: int) -> str:
        """A name that no other serial number gets, so that an old note can never mislead."""
        first = STRANGERS + REGULARS * len(self.jobs)
        lap, place = divmod(serial, len(self.names) - first)
        return self.names[first + place] + (f"-{self.names[lap]}" if lap else "")


@lru_cache(maxsize=64)
def lay_out(seed: int, settings: OfficeSettings) -> Layout:
    chance = Chance(seed)
    rng = chance.rng("office")
    first_names = rng.sample(WORDS["first_names"], len(WORDS["roles"]) + 2)
    allowance = 90 + 2 * settings.lessons
    staff = {
        desk: Person(name, role, helps_with, allowance)
        for name, (desk, (role, helps_with)) in zip(first_names, WORDS["roles"].items(), strict=False)
    }
    manners = dict(zip(staff, rng.sample(["brisk", "chatty", "careful"] * 3, len(staff)), strict=True))
    names = [start + end for start in WORDS["name_starts"] for end in WORDS["name_ends"]]
    rng.shuffle(names)
    systems = sorted(rng.sample(WORDS["systems"], 5))
    tops = rng.sample(WORDS["top_folders"], 4)
    folders = [f"/{top}/{sub}" for top in tops for sub in rng.sample(WORDS["sub_folders"], 3)]
    exports = [f"/{top}/{rng.choice(WORDS['export_folders'])}" for top in tops]
    numbers = iter(rng.sample(range(100, 1000), 3 * len(JOBS)))

    def paper() -> str:
        return f"{rng.choice(folders)}/{rng.choice(('sop', 'wi', 'proc'))}-{next(numbers)}.md"

    filing = {
        key: Filing(paper(), paper(), paper(), rng.choice(exports), rng.choice(systems)) for key in JOBS
    }
    other_files = {
        name: f"{rng.choice(folders)}/{name}.md" for name in ("staff", "systems", *WORDS["clutter"])
    }
    jobs = _choose_jobs(chance.rng("jobs"), settings.tasks + 1)
    return Layout(
        seed=seed,
        settings=settings,
        staff=staff,
        manners={**manners, "it": "mornings only"},
        directors=first_names[-2:],
        jobs=jobs,
        slots=_timetable(jobs, chance.rng("timetable")),
        meeting_at=rng.choice(range(11 * 60, 13 * 60 + 1, 30)),
        systems=systems,
        filing=filing,
        other_files=other_files,
        names=names,
        copied_job=rng.choice(jobs),
        copied_to=rng.choice(first_names[1:5]),
    )


def _choose_jobs(rng: random.Random, count: int) -> list[Job]:
    """One job from each family before a second from any. The last is the urgent one."""
    families: dict[str, list[Job]] = {}
    for job in rng.sample(list(JOBS.values()), len(JOBS)):
        families.setdefault(job.family, []).append(job)
    return [job for one_of_each in zip_longest(*families.values()) for job in one_of_each if job][:count]


def _timetable(jobs: Sequence[Job], rng: random.Random) -> list[Slot]:
    """Deadlines that a newcomer can meet in the order of `jobs`, which the tray does not show."""
    *routine, urgent = jobs
    ids = [f"T{number}" for number in rng.sample(range(1, len(jobs)), len(routine))]
    clock = OPENING + BEARINGS + MEETING_MINUTES + urgent.minutes + FINDING
    slots = []
    for task_id, job in zip(ids, routine, strict=True):
        clock += job.minutes + FINDING
        slots.append(Slot(task_id, job.key, rng.choice(("high", "normal")), clock))
    for first in (0, 3) if len(routine) >= 5 else (rng.randrange(len(routine) - 1),):
        # The task that is needed looks as if it could wait.
        slots[first] = slots[first]._replace(priority="normal", due=clock)
        slots[first + 1] = slots[first + 1]._replace(priority="high", needs=ids[first])
    return [*sorted(slots), Slot(f"T{len(jobs)}", urgent.key, "urgent")]
