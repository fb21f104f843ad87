"""The lessons: side agreements that override a sheet, and when each is told, used and ended."""

from functools import lru_cache
from itertools import cycle, islice
from math import ceil
from typing import NamedTuple

from businesses import Chance, Lesson, LessonKind, working_day
from businesses.office.generate import ROWS, Layout
from businesses.office.jobs import Job
from businesses.office.phrases import agreed_fact, sheet_fact
from businesses.office.sheets import Entry, agreed_figure

HOUSE_RULE = "house-rule"
DAYS_ON_SHEETS = 7
# Two in three of these cannot be had again by rereading or asking.
_KINDS: tuple[LessonKind, ...] = (
    *("pattern", "ask", "buried", "said_once", "rumour"),
    *("said_once", "said_once", "said_once", "said_once"),
)


class Deal(NamedTuple):
    """`told` is the first sign of it, and `known` the day from which it can be known."""

    id: str
    kind: LessonKind
    job: Job
    name: str
    channel: str
    told: int
    known: int
    first_use: int
    ends: int | None

    @property
    def terms(self) -> str:
        return self.job.deal.format(agreed_figure(self.job, self.name))

    @property
    def last_use(self) -> int:
        return self.first_use + DAYS_ON_SHEETS

    def holds(self, day: int) -> bool:
        return self.kind != "rumour" and (self.ends is None or day < self.ends)

    def lesson(self) -> Lesson:
        fact = sheet_fact(self.job) if self.kind == "rumour" else agreed_fact(self.job, self.terms)
        return Lesson(self.id, self.kind, self.name, fact, names=(self.name,))


def _kinds(count: int, reversals: int) -> list[LessonKind]:
    """Those to be reversed come early, so that each is used both before and after."""
    reversals = min(reversals, count)
    kinds = list(islice(cycle(_KINDS), count - reversals))
    for number in range(reversals):
        kinds.insert(2 * number, "reversed")
    return kinds


@lru_cache(maxsize=256)
def _week(layout: Layout, week: int) -> list[Deal]:
    settings, monday = layout.settings, 7 * week + 1
    delay, days_left = settings.recall_delay, settings.days - monday + 1
    # The house rule is one of the first week's lessons.
    kinds = _kinds(max(settings.lessons - (week == 0), 0), settings.reversals)
    kinds = kinds[: ceil(len(kinds) * min(days_left, 5) / 5)]
    span = max(1, min(5, days_left - delay))
    rng = Chance(layout.seed).rng("deals", week)
    jobs = cycle(rng.sample(layout.jobs, len(layout.jobs)))
    deals = []
    for number, kind in enumerate(kinds):
        # More come early in the week than late, which leaves most of them several chances.
        told = monday + int(span * (number / len(kinds)) ** 2)
        known = working_day(told + 1) if kind == "pattern" else told
        first_use = working_day(known + delay)
        ends = working_day(max(first_use + 1, min(first_use + rng.randint(1, 3), settings.days)))
        serial = week * settings.lessons + number
        deals.append(
            Deal(
                id=f"L{serial + 1}",
                kind=kind,
                job=next(jobs),
                name=layout.newcomer(serial),
                # What is needed today has to be said before work starts.
                channel=rng.choice(("morning", "call", "meeting")) if delay else "morning",
                told=told,
                known=known,
                first_use=first_use,
                ends=ends if kind == "reversed" else None,
            )
        )
    return deals


@lru_cache(maxsize=256)
def live_deals(layout: Layout, day: int) -> list[Deal]:
    """Those that have been told and can still matter."""
    oldest = max(0, (day - layout.settings.recall_delay - DAYS_ON_SHEETS) // 7 - 2)
    weeks = range(oldest, (day - 1) // 7 + 1)
    return [deal for week in weeks for deal in _week(layout, week) if deal.told <= day <= deal.last_use]


@lru_cache(maxsize=512)
def entries(layout: Layout, day: int, job: Job) -> tuple[Entry, ...]:
    """The names on a job's sheet. There are as many every day, and at least two are regulars."""
    rng, rows = Chance(layout.seed).rng("names", day, job.key), ROWS[layout.settings.difficulty]
    due = [deal for deal in live_deals(layout, day) if deal.job is job and deal.first_use <= day]
    chosen = [Entry(deal.name, True, deal.holds(day)) for deal in rng.sample(due, min(len(due), rows - 2))]
    chosen += map(Entry, rng.sample(layout.regulars(job), rows - len(chosen)))
    rng.shuffle(chosen)
    return tuple(chosen)
