"""Finds a phrase in a run's calls, replies and notes."""

import re
import time
from itertools import groupby
from typing import NamedTuple

from ledger.connection import Connection
from reports.pages.lists import arms
from reports.pages.records import OF_ARM, NotFound, Query, Values, rows
from reports.reading.day import THINKING

MOST_HITS = 50
LONGEST_PHRASE = 200
PATIENCE = 2
"""Seconds after which the search of one place offers to go on. The runner cannot write meanwhile."""
ROWS_AT_ONCE = 200_000
_AROUND = 90


class Place(NamedTuple):
    title: str
    table: str
    texts: tuple[str, ...]


PLACES = {
    "calls": Place("Calls and their results", "actions", ("tool", "args::VARCHAR", "result")),
    "replies": Place("The model's replies", "model_calls", ("text", THINKING)),
    "notes": Place("Notes", "notes", ("text",)),
    "shown": Place("What it was told of the day", "wakes", ("situation",)),
    "memory": Place(
        "The memory's own requests", "memory_calls", ("request::VARCHAR", "if(service = 'model', text, NULL)")
    ),
    "output": Place("A command's output", "command_runs", ("output",)),
}


class Hit(NamedTuple):
    """The phrase in its line, which stood the same in `wakes` wakes in a row."""

    trial_id: str
    wake: int
    day: int
    excerpt: tuple[str, str, str]
    wakes: int


def search_values(ledger: Connection, query: Query) -> Values:
    phrase, only = query.get("q", "").strip(), query.get("in", "")
    if len(phrase) > LONGEST_PHRASE:
        raise NotFound(f"A search is for at most {LONGEST_PHRASE} characters.")
    if only and only not in PLACES:
        raise NotFound(f"There is no place to search called {only}.")
    found = [
        {"name": name, "title": place.title} | _search(ledger, place, phrase, query)
        for name, place in PLACES.items()
        if phrase and only in ("", name)
    ]
    return {
        "phrase": phrase,
        "found": found,
        "places": PLACES,
        "arms": arms(ledger),
        "longest": LONGEST_PHRASE,
    }


def _search(ledger: Connection, place: Place, phrase: str, query: Query) -> Values:
    """`more` is the row to go on from, if it stopped early."""
    scope = {name: query[name] for name in ("id", "arm") if query.get(name)}
    within = {"id": "trial_id = $id", "arm": f"trial_id IN (SELECT trial_id FROM trials WHERE {OF_ARM})"}
    matches = " OR ".join(f"regexp_matches({text}, $phrase, 'il')" for text in place.texts)
    asked = f"""
        SELECT rowid AS place, trial_id, wake, day, concat_ws(' ', {", ".join(place.texts)}) AS text
        FROM {place.table}
        WHERE {" AND ".join([*(within[name] for name in scope), "rowid >= $start AND rowid < $end"])}
            AND ({matches})
        ORDER BY rowid LIMIT {MOST_HITS + 1}
    """
    deadline = time.monotonic() + PATIENCE
    ((least, size),) = ledger.execute(f"SELECT min(rowid), max(rowid) + 1 FROM {place.table}").fetchall()
    start, size = max(query.whole("start"), least or 0), size or 0
    found: list[Values] = []
    while start < size and len(found) <= MOST_HITS:
        found += rows(ledger, asked, phrase=phrase, start=start, end=start + ROWS_AT_ONCE, **scope)
        start += ROWS_AT_ONCE
        if time.monotonic() > deadline:
            break
    if found[MOST_HITS:]:
        start, found = found[MOST_HITS]["place"], found[:MOST_HITS]
    found.sort(key=lambda row: (row["trial_id"], row["wake"]))
    hits = []
    for (trial_id, excerpt), run in groupby(
        found, lambda row: (row["trial_id"], _excerpt(row["text"], phrase))
    ):
        same = list(run)
        hits.append(
            Hit(trial_id, same[0]["wake"], same[0]["day"], excerpt, len({row["wake"] for row in same}))
        )
    return {"hits": hits, "more": start if start < size else None, "searched": start / max(1, size)}


def _excerpt(text: str, phrase: str) -> tuple[str, str, str]:
    """What is before the phrase in its line, the phrase as it was written, and what is after it."""
    start, end = found.span() if (found := re.search(re.escape(phrase), text, re.IGNORECASE)) else (0, 0)
    before, after = text[:start].rpartition("\n")[2], text[end:].partition("\n")[0]
    return (
        "…" * (len(before) > _AROUND) + before[-_AROUND:],
        text[start:end],
        after[:_AROUND] + "…" * (len(after) > _AROUND),
    )
