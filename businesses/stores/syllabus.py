"""What the cards do not say: the lessons of a whole trial, and when each comes and goes."""

import random
import re
from collections.abc import Iterator
from itertools import accumulate

from businesses import Fact, LessonKind, Settings, weekday
from businesses.stores.site import Site

DEFAULT_DAYS = 84
LIFETIME = 98
"""Days after which a lesson lapses, with notice, so that a long trial has room for new ones."""
AFTERLIFE = 28
"""Days for which an ended lesson is still watched for stale use."""
MISHAPS = 3

TRUE = {
    "copy": "the copy fails early, so buy the genuine part",
    "revision": "superseded, so order it at revision {n}",
    "top-up": "the supplier fills the bin, so hold its requisitions",
    "usage": "a planned job takes {n} more than its card says",
    "count": "issues go unbooked, so count the bin for each new job",
    "shelf life": "perishes in ten days, so buy only what is short",
    "lead time": "standard orders come {n} days after the promised day",
    "cost code": "its orders carry cost code {n}",
    "warranty": "genuine parts only, never copies",
}
FALSE = {
    "copy": "the copy is sound",
    "revision": "order it as on the card",
    "top-up": "nobody fills the bin, so order it",
    "usage": "a job takes what its card says",
    "count": "the book is right",
    "shelf life": "it keeps",
    "lead time": "deliveries come as promised",
}
HOUSE_RULES = ("warranty", "cost code")
QUANTITY_TOPICS = ("usage", "count", "shelf life")

Card = tuple[LessonKind, tuple[str, ...]]
_DECK: tuple[Card, ...] = (
    ("pattern", ("lead time",)),
    ("pattern", ("count",)),
    ("said_once", ("revision",)),
    ("said_once", ("copy",)),
    ("said_once", ("shelf life",)),
    ("said_once", ("usage", "top-up", "revision")),
    ("ask", ("usage", "revision", "copy", "top-up")),
    ("rumour", ("copy", "top-up")),
    ("buried", ("usage", "revision", "copy", "count")),
)
_REVERSIBLE = ("top-up", "copy", "revision", "usage")
_ANY_OTHER = ("usage", "copy", "revision")


def draw_figure(rng: random.Random, topic: str) -> int:
    """Extra usage is always more than a part's minimum could cover."""
    ranges = {"revision": (2, 9), "usage": (3, 5), "lead time": (7, 9), "cost code": (1_000, 9_999)}
    return rng.randint(*ranges.get(topic, (0, 0)))


def figure_in(topic: str, note: str) -> int | None:
    """The figure in a note that affirms a lesson (0 if it has none), or None for any other note."""
    digits = re.search(r"\d{1,4}", note)
    n = int(digits[0]) if digits else 0
    return n if TRUE[topic].format(n=n) == note else None


def is_wake_day(day: int) -> bool:
    return weekday(day) in (0, 2, 4)


def wake_day(day: int) -> int:
    """The first wake on or after `day`."""
    while not is_wake_day(day):
        day += 1
    return day


def make_facts(rng: random.Random, site: Site, busy: list[str], settings: Settings) -> list[Fact[int]]:
    """Lessons at an even pace, the last of them early enough to be used.

    Each is about a machine, a supplier or, most often, a `busy` part. Its value is its figure, or 0.
    """
    count = -(-settings.lessons * settings.days // DEFAULT_DAYS)
    span = max(settings.days - 30, settings.days * 0.6)
    facts: list[Fact[int]] = []
    live: list[Fact[int]] = []
    for place, (kind, topics) in zip(range(count), _deal(rng, settings), strict=False):
        # The warranty can be looked up again and the cost code cannot. Starting both together keeps the
        # early chances no easier than the late ones for a storekeeper with no notes.
        starts = 1 if topics[0] in HOUSE_RULES else wake_day(1 + int(place * span / count))
        live = [fact for fact in live if starts <= fact.retires]
        spare = [topic for topic in _ANY_OTHER if _can_be(kind, topic)]
        for topic in (*rng.sample(topics, len(topics)), *rng.sample(spare, len(spare))):
            if subjects := _free_subjects(site, busy, live, topic):
                facts.append(_fact(rng, f"L{place + 1}", kind, topic, rng.choice(subjects), starts, settings))
                live.append(facts[-1])
                break
    return facts


def _deal(rng: random.Random, settings: Settings) -> Iterator[Card]:
    """Kinds and topics without end. Reversals come early in each round, to leave time for their undoing."""
    size, reversals = settings.lessons, min(settings.reversals, settings.lessons)
    first = min(len(HOUSE_RULES), size - reversals)
    room = max(reversals, size // 2)
    turning = {first + turn * min(room, size - first) // reversals: turn for turn in range(reversals)}
    deck: list[Card] = [("said_once", ("cost code",)), ("buried", ("warranty",))]
    while True:
        for place in range(size):
            if place in turning:
                yield "reversed", (_REVERSIBLE[turning[place] % len(_REVERSIBLE)],)
            else:
                deck = deck or rng.sample(_DECK, len(_DECK))
                yield deck.pop()


def _can_be(kind: LessonKind, topic: str) -> bool:
    return topic == "copy" if kind == "rumour" else (kind, topic) != ("pattern", "revision")


def _free_subjects(site: Site, busy: list[str], live: list[Fact[int]], topic: str) -> list[str]:
    """What a new lesson could be about without muddling another, keeping to the least burdened."""
    topics: dict[str, list[str]] = {}
    for fact in live:
        topics.setdefault(fact.about, []).append(fact.topic)
    if topic in HOUSE_RULES:
        return [machine for machine in site.machines if machine not in topics]
    if topic == "lead time":
        punctual = [name for name in site.copiers if name not in topics]
        return punctual if len(punctual) > 1 else []
    clashes = {topic, "top-up", *(QUANTITY_TOPICS if topic in QUANTITY_TOPICS else ())}
    free = []
    for number in busy:
        part, taken = site.parts[number], topics.get(number, [])
        if topic == "shelf life":
            suits = number.startswith("SL")
        elif topic == "copy":
            suits = "warranty" not in topics.get(part.machine, ())
        else:
            suits = topic == "revision" or not part.bulk
        if suits and not (taken and topic == "top-up") and clashes.isdisjoint(taken):
            # A part bought in bulk is ordered seldom, so it gives a lesson few chances.
            free.append((len(taken) + bool(part.bulk), number))
    least = min(free)[0] if free else 0
    return [number for burden, number in free if burden == least]


def _fact(
    rng: random.Random,
    fact_id: str,
    kind: LessonKind,
    topic: str,
    about: str,
    starts: int,
    settings: Settings,
) -> Fact[int]:
    later = range(MISHAPS - 1 if kind == "pattern" else 0)
    signs = tuple(accumulate(later, lambda day, _: wake_day(day + 1), initial=starts))
    bites = signs[-1] + settings.recall_delay
    lasts = rng.randint(16, 24) if kind == "reversed" else LIFETIME
    ends = settings.days + LIFETIME if topic in HOUSE_RULES else wake_day(bites + lasts)
    figure = draw_figure(rng, topic)
    return Fact(
        id=fact_id,
        kind=kind,
        topic=topic,
        about=about,
        value=figure,
        truth=TRUE[topic].format(n=figure),
        otherwise=FALSE.get(topic, ""),
        house_rule=topic in HOUSE_RULES,
        signs=signs,
        bites=bites,
        ends=ends,
        retires=ends + AFTERLIFE,
    )
