"""The page of one lesson in one trial: where it was seen, written down, lost, used and missed."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import polars as pl

from ledger.connection import Connection
from reports.measures.notes import has_name
from reports.measures.traces import trace_trial
from reports.pages.glossary import WHY_MISSED
from reports.pages.records import (
    NOTES,
    TOLD_STEPS,
    NotFound,
    Query,
    Values,
    find_trial,
    history,
    lineage,
    rows,
)
from reports.summary.wording import counted, listed, number

MOST_LINES = 6

_SEEN = """
SELECT situation AS text FROM wakes WHERE trial_id = $id AND wake = $wake
UNION ALL SELECT result FROM actions WHERE trial_id = $id AND wake = $wake AND handled_by = 'business'
"""
_CAUSE = """
SELECT kind AS event, day, data::VARCHAR AS data FROM events
WHERE trial_id = $id AND kind IN ('cause_began', 'cause_ended')
"""
_CAUSE_STEPS = "SELECT wake, lesson, step FROM lessons WHERE trial_id = $id AND lesson = $lesson"
_CASES = """
SELECT wake, case_id, option, made = best AS right, (expert - made)::DOUBLE AS cost,
    stale_lesson IS NOT DISTINCT FROM $lesson AS stale
FROM choices WHERE trial_id = $id AND $lesson IN (lesson, stale_lesson) ORDER BY rowid
"""
_FILLER = {"for", "with", "and", "does", "best", "often", "unless", "the"}


class Event(NamedTuple):
    """`lines` are quoted from the record, and `fault` is the wake to which a miss goes back."""

    wake: int
    what: str
    says: str
    lines: Sequence[str] = ()
    fault: int | None = None


def lesson_values(ledger: Connection, query: Query) -> Values:
    trial, lesson = find_trial(ledger, query.get("id", "")), query.get("lesson", "")
    notes = history(ledger, trial, NOTES)
    steps = history(ledger, trial, TOLD_STEPS).filter(lesson=lesson)
    if inferred := steps.is_empty():
        about, events = _inferred(ledger, trial, lesson, notes)
    else:
        about, events = steps.row(0, named=True), _told(ledger, trial, steps, notes)
    days = dict(notes["wake", "day"].iter_rows())
    return {
        "trial": trial,
        "about": about,
        "inferred": inferred,
        "events": sorted(events, key=lambda event: (event.wake, event.what in ("written", "lost"))),
        "day_of": lambda wake: days.get(wake, trial["days_done"] + 1),
    }


def _told(ledger: Connection, trial: Values, steps: pl.DataFrame, notes: pl.DataFrame) -> list[Event]:
    names = [name.casefold() for name in steps["names"][0]]

    def about(text: str) -> list[str]:
        lines = (line for line in text.splitlines() if all(has_name(line.casefold(), name) for name in names))
        # A sentence says more than a row of a table in which the name happens to stand.
        return sorted(dict.fromkeys(lines), key=lambda line: " | " in line)[:MOST_LINES]

    events = []
    for step in steps.filter(pl.col("step").is_in(["revealed", "reversed"])).iter_rows(named=True):
        owner = next((each for each, wakes in lineage(ledger, trial) if step["wake"] in wakes), trial)
        seen = "\n".join(row["text"] for row in rows(ledger, _SEEN, id=owner["trial_id"], wake=step["wake"]))
        how = f" ({step['detail']})" if step["detail"] else ""
        events.append(Event(step["wake"], step["step"], f"{step['truth']}{how}", about(seen)))
    if notes.is_empty():
        return events
    (trace,) = trace_trial(steps, notes).values()
    left, kept, in_view = dict(notes["wake", "text"].iter_rows()), set(trace.kept), set(trace.in_view)
    for wake in notes["wake"].gather(list(trace.watched)):
        if wake in kept and wake - 1 not in kept:
            if wake > steps["wake"][-1]:
                break  # That is a later lesson with the same names.
            events.append(Event(wake, "written", "The notes came to mention it.", about(left[wake])))
        elif wake - 1 in kept and wake not in kept:
            events.append(Event(wake, "lost", "The notes ceased to mention it.", about(left[wake - 1])))
        elif wake - 1 in kept and wake - 1 in in_view and wake not in in_view:
            events.append(Event(wake, "out of view", WHY_MISSED["out_of_view"]))
    occasions = steps.filter(~pl.col("step").is_in(["revealed", "reversed"]))["detail"]
    for chance, occasion in zip(trace.chances(), occasions, strict=True):
        why = WHY_MISSED[chance.how] if chance.how else ""
        events.append(Event(chance.wake, chance.step, why, [occasion] if occasion else [], chance.fault_wake))
    return events


def _inferred(
    ledger: Connection, trial: Values, lesson: str, notes: pl.DataFrame
) -> tuple[Values, list[Event]]:
    changes = {
        row["event"]: data | {"day": row["day"]}
        for owner, _ in lineage(ledger, trial)
        for row in rows(ledger, _CAUSE, id=owner["trial_id"])
        if (data := json.loads(row["data"]))["lesson"] == lesson
    }
    if not changes:
        raise NotFound(f"{trial['trial_id']} has no lesson {lesson}.")
    about = next(iter(changes.values()))
    cases = history(ledger, trial, _CASES, lesson=lesson)
    events = [
        Event(wake, "revealed", "The results so far were enough for the expert to infer it.")
        for wake in history(ledger, trial, _CAUSE_STEPS, lesson=lesson).filter(step="revealed")["wake"]
    ]
    if ended := changes.get("cause_ended"):
        after = notes.filter(pl.col("day") >= ended["day"])["wake"].head(1)
        events += [Event(wake, "ended", "The cause ended, without notice.") for wake in after]
    evidence = list(_evidence(cases.filter(stale=False), notes, about["truth"]))
    for (wake, stale), group in groupby(
        cases.iter_rows(named=True), lambda case: (case["wake"], case["stale"])
    ):
        own = list(group)
        wrong = [case for case in own if not case["right"]]
        says = f"The best choice on {len(own) - len(wrong)} of {counted(len(own), 'case')}."
        if stale:
            says = f"On {counted(len(own), 'case')} it chose as if the cause still held."
        cost = sum(case["cost"] for case in wrong)
        if cost > 0:
            says += f" That cost {number(cost, 'outcome')} {trial['unit']} against the expert."
        elif wrong:
            says += " On this evidence the expert would have done no better."
        lost = [event.wake for event in evidence if event.what == "lost" and event.wake < wake and cost > 0]
        chosen = ", ".join(f"{case['case_id']}: {case['option']}" for case in wrong)
        what = "stale" if stale else "missed" if wrong else "applied"
        events.append(Event(wake, what, says, [chosen] if chosen else [], max(lost, default=None)))
    return about, evidence + events


def _evidence(cases: pl.DataFrame, notes: pl.DataFrame, truth: str) -> Iterator[Event]:
    """A case's result is shown once, at the next wake. What that wake wrote on the subject stands for it."""
    words = set(re.findall(r"\w{3,}", truth.casefold())) - _FILLER
    left = {wake: text.splitlines() for wake, text in notes["wake", "text"].iter_rows()}
    days = dict(notes["wake", "day"].iter_rows())
    shown = {wake + 1: ids for wake, ids in cases.group_by("wake").agg("case_id").iter_rows()}
    held: dict[int, set[str]] = {}
    for wake, lines in left.items():
        gone = [since for since, written in held.items() if written.isdisjoint(lines)]
        if gone:
            when = listed(dict.fromkeys(f"day {days[since]}" for since in gone))
            quoted = [line for since in gone for line in sorted(held.pop(since))]
            yield Event(
                wake, "lost", f"What was written on {when} was removed or reworded.", quoted[:MOST_LINES]
            )
        if wake in shown:
            before = set(left.get(wake - 1, []))
            new = [
                line
                for line in lines
                if line not in before and any(has_name(line.casefold(), word) for word in words)
            ]
            says = f"It was shown the last results, with {listed(shown[wake], 9)} among them."
            yield Event(wake, "seen", says + " It wrote nothing on the subject." * (not new))
            if new:
                held[wake] = set(new)
                yield Event(wake, "written", "The notes gained lines on the subject.", new[:MOST_LINES])
