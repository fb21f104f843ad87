"""All that happens whatever the storekeeper does: jobs, breakdowns, shutdowns and lessons."""

import random
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from businesses import Chance, Fact, Schedule, Settings, is_working_day, working_day
from businesses.stores.site import EXPRESS, JOBS_AHEAD, Part, Site, make_site
from businesses.stores.state import Job
from businesses.stores.syllabus import QUANTITY_TOPICS, make_facts, wake_day

BREAKDOWN_GAP = 16
SHUTDOWN_NOTICE = 7
BUSY_GAP, SLOW_GAP = 12, 38
"""The usual days from one listing to the next, for a fast mover and for any other part."""


class Shutdown(NamedTuple):
    supplier: str
    first: int
    last: int


class Plan(NamedTuple):
    """`listings` and `breakdowns` are by day."""

    busy: list[str]
    facts: Schedule[int]
    listings: dict[int, list[Job]]
    breakdowns: dict[int, list[str]]
    shutdowns: dict[int, Shutdown]
    """By week, counted from 0."""
    stock_limit: int
    spend_limit: int


@lru_cache(maxsize=16)
def make_plan(seed: int, settings: Settings) -> Plan:
    chance, site = Chance(seed), make_site(seed)
    busy = _busy_parts(chance.rng("busy"), site, settings.lessons)
    facts = make_facts(chance.rng("facts"), site, busy, settings)
    about = defaultdict(list)
    for fact in facts:
        about[fact.about].append(fact)
    listings, breakdowns = defaultdict(list), defaultdict(list)
    for number, part in site.parts.items():
        for job in _jobs(chance.rng("jobs", number), part, number in busy, about[number], settings.days):
            listings[job.listed].append(job)
        for day in _breakdowns(chance.rng("breakdowns", number), about[number], settings.days):
            breakdowns[day].append(number)

    rng, shutdowns = chance.rng("shutdowns"), {}
    for week in range(rng.randint(2, 4), settings.days // 7 + 3, 4):
        shutdowns[week] = Shutdown(rng.choice(list(site.suppliers)), 7 * week + 1, 7 * week + 5)
    return Plan(
        busy,
        Schedule(facts),
        dict(listings),
        dict(breakdowns),
        shutdowns,
        _stock_limit(site, listings, [n for n in busy if about[site.parts[n].copier]]),
        _spend_limit(site, listings, breakdowns, about),
    )


def _busy_parts(rng: random.Random, site: Site, lessons: int) -> list[str]:
    """The fast movers: more of them when there are more lessons, and always some seals."""
    shuffled = rng.sample(list(site.parts), len(site.parts))
    seals = [number for number in shuffled if number.startswith("SL")][:2]
    others = sorted((n for n in shuffled if n not in seals), key=lambda n: bool(site.parts[n].bulk))
    return seals + others[: max(12, lessons)]


def _jobs(rng: random.Random, part: Part, busy: bool, facts: list[Fact[int]], days: int) -> Iterator[Job]:
    """One job at a time, and none listed between a lesson's first sign and its first use."""
    day = wake_day(rng.randint(1, 10 if busy else 35))
    while day <= days:
        if any(fact.starts <= day < fact.bites for fact in facts):
            day = wake_day(day + 1)
            continue
        due = rng.choice([due for due in range(day + 8, day + 12) if is_working_day(due)])
        extra = sum(fact.value for fact in facts if fact.topic == "usage" and fact.holds(day))
        yield Job(part.number, day, due, part.job + extra)
        day = wake_day(due + 1 + (0 if busy else rng.randint(14, 40)))


def _breakdowns(rng: random.Random, facts: list[Fact[int]], days: int) -> Iterator[int]:
    """None while a lesson eats into the part's minimum, since no storekeeper could be sure to cover it."""
    day = -BREAKDOWN_GAP
    while (day := working_day(day + BREAKDOWN_GAP + 1 + int(rng.expovariate(1 / 90)))) <= days:
        if not any(f.topic in QUANTITY_TOPICS and f.starts <= day < f.retires for f in facts):
            yield day


def _stock_limit(site: Site, listings: dict[int, list[Job]], delayed: list[str]) -> int:
    """Room for every minimum, every price break, and the busiest run of jobs all on the shelf at once.

    There is room as well to buy ahead on the `delayed` parts, whose supplier runs late at some time.
    """
    kitted: dict[int, int] = defaultdict(int)
    for jobs in listings.values():
        for job in jobs:
            for day in range(job.listed, job.due + 1):
                kitted[day] += job.takes * site.parts[job.part].lowest
    standing = sum((part.minimum + part.bulk) * part.lowest for part in site.parts.values())
    standing += sum(JOBS_AHEAD * site.parts[n].job * site.parts[n].lowest for n in delayed)
    return _round_up(standing + max(kitted.values(), default=0) + 50_000)


def _spend_limit(
    site: Site,
    listings: dict[int, list[Job]],
    breakdowns: dict[int, list[str]],
    about: dict[str, list[Fact[int]]],
) -> int:
    """What the work would cost if each part were bought rightly, with a margin."""
    uses = [(day, job.part, job.takes) for day, jobs in listings.items() for job in jobs]
    uses += [(day, n, site.parts[n].minimum) for day, numbers in breakdowns.items() for n in numbers]
    total = 0
    for day, number, quantity in uses:
        part = site.parts[number]
        topics = {
            f.topic for name in (number, part.machine, part.copier) for f in about[name] if f.holds(day)
        }
        genuine = not topics.isdisjoint(("copy", "warranty"))
        total += quantity * (part.genuine_price if genuine else part.copy_price)
        total += EXPRESS * ("lead time" in topics and not genuine)
    return _round_up(total * 112 // 100 + 150_000)


def _round_up(pence: int) -> int:
    return -(-pence // 10_000) * 10_000
