"""The lessons: side agreements that override a sheet, and when each is told, used and ended."""

from functools import lru_cache
from itertools import cycle, islice
from math import ceil
from typing import NamedTuple

from businesses import NEVER, Chance, Fact, LessonKind, working_day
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


class Agreement(NamedTuple):
    """A fact's particulars. `channel` is where it is spoken of."""

    job: Job
    terms: str
    channel: str


def _kinds(count: int, reversals: int) -> list[LessonKind]:
    """Those to be reversed come early, so that each is used both before and after."""
    reversals = min(reversals, count)
    kinds = list(islice(cycle(_KINDS), count - reversals))
    for number in range(reversals):
        kinds.insert(2 * number, "reversed")
    return kinds


@lru_cache(maxsize=256)
def _week(layout: Layout, week: int) -> list[Fact[Agreement]]:
    settings, monday = layout.settings, 7 * week + 1
    delay, days_left = settings.recall_delay, settings.days - monday + 1
    # The house rule is one of the first week's lessons.
    kinds = _kinds(max(settings.lessons - (week == 0), 0), settings.reversals)
    kinds = kinds[: ceil(len(kinds) * min(days_left, 5) / 5)]
    span = max(1, min(5, days_left - delay))
    rng = Chance(layout.seed).rng("deals", week)
    jobs = cycle(rng.sample(layout.jobs, len(layout.jobs)))
    facts = []
    for number, kind in enumerate(kinds):
        # More come early in the week than late, which leaves most of them several chances.
        told = monday + int(span * (number / len(kinds)) ** 2)
        known = working_day(told + 1) if kind == "pattern" else told
        first_use = working_day(known + delay)
        ends = working_day(max(first_use + 1, min(first_use + rng.randint(1, 3), settings.days)))
        serial = week * settings.lessons + number
        job, name = next(jobs), layout.newcomer(serial)
        terms = job.deal.format(agreed_figure(job, name))
        # What is needed today has to be said before work starts.
        channel = rng.choice(("morning", "call", "meeting")) if delay else "morning"
        fact = Fact(
            id=f"L{serial + 1}",
            kind=kind,
            topic=job.key,
            about=name,
            value=Agreement(job, terms, channel),
            truth=agreed_fact(job, terms),
            otherwise=sheet_fact(job),
            subject=name,
            signs=(told, known) if kind == "pattern" else (told,),
            bites=first_use,
            ends=ends if kind == "reversed" else NEVER,
            retires=working_day(first_use + DAYS_ON_SHEETS + 1),
        )
        facts.append(fact)
    return facts


@lru_cache(maxsize=256)
def recent_facts(layout: Layout, day: int) -> list[Fact[Agreement]]:
    """Those of the weeks that can still bear on `day`."""
    oldest = max(0, (day - layout.settings.recall_delay - DAYS_ON_SHEETS) // 7 - 2)
    return [fact for week in range(oldest, (day - 1) // 7 + 1) for fact in _week(layout, week)]


def live_facts(layout: Layout, day: int) -> list[Fact[Agreement]]:
    """Those that have been told and can still matter."""
    return [fact for fact in recent_facts(layout, day) if fact.starts <= day < fact.retires]


@lru_cache(maxsize=512)
def entries(layout: Layout, day: int, job: Job) -> tuple[Entry, ...]:
    """The names on a job's sheet. There are as many every day, and at least two are regulars."""
    rng, rows = Chance(layout.seed).rng("names", day, job.key), ROWS[layout.settings.difficulty]
    due = [fact for fact in live_facts(layout, day) if fact.value.job is job and fact.bites <= day]
    chosen = [Entry(fact.about, True, fact.holds(day)) for fact in rng.sample(due, min(len(due), rows - 2))]
    chosen += map(Entry, rng.sample(layout.regulars(job), rows - len(chosen)))
    rng.shuffle(chosen)
    return tuple(chosen)
