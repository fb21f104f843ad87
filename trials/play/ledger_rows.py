"""Turns what happened into rows for the ledger."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from businesses import money
from businesses.record import Log
from trials.play.playout import state_hash
from trials.play.spec import Progress, TrialSpec
from trials.play.tools import Tool, to_json
from trials.play.wake import Action, Wake

Row = dict[str, Any]
_CHOICE_WORDS = ("decision", "kind", "option", "expert_option", "lesson", "stale_lesson")
CHOICE_AMOUNTS = ("made", "fixed", "best", "expert", "actual", "wasted")


def now() -> datetime:
    return datetime.now(UTC)


@lru_cache(maxsize=4096, typed=True)
def amount(hundredths: int | None) -> str | None:
    if hundredths is not None and not abs(hundredths) < 10**18:
        raise ValueError(f"the ledger cannot hold an amount of {hundredths} hundredths")
    return None if hundredths is None else money(hundredths).replace(",", "")


def hundredths(value: Decimal) -> int:
    return int(value * 100)


def trial_row(spec: TrialSpec, progress: Progress) -> Row:
    baselines, outcome = progress.baselines, progress.outcome
    return {
        "trial_id": spec.trial_id,
        "parent_trial_id": spec.parent,
        "kind": spec.kind,
        "arm": spec.arm,
        "business": spec.business_name,
        "seed": spec.seed,
        "repeat": spec.repeat,
        "agent": spec.agent.label,
        "agent_kind": spec.agent.kind,
        "memory": spec.memory.label,
        "strategy": spec.memory.name,
        "settings": to_json(spec.settings),
        "status": progress.status,
        "cause": progress.cause,
        "days": spec.settings["days"],
        "days_done": progress.days_done,
        "first_wake": spec.first_wake,
        "wakes_done": progress.wakes_done,
        "open_turns": progress.open_turns,
        "last_wake": spec.last_wake,
        "unit": spec.unit,
        "outcome": amount(outcome),
        "idle_outcome": amount(baselines.idle) if baselines else None,
        "expert_outcome": amount(baselines.expert) if baselines else None,
        "score": progress.score,
        "perfect": None if baselines and baselines.are_too_close else progress.perfect,
        "cost_usd": progress.whole_cost,
        "memory_cost_usd": progress.memory_cost,
        "agent_options": to_json(spec.agent.options),
        "memory_options": to_json(spec.memory.options),
        "factors": to_json(spec.factors or {"agent": spec.agent.label, "memory": spec.memory.label}),
        "confined": progress.confined,
        "business_version": spec.business_version,
        "daybook_version": progress.release or spec.release,
        "updated_at": now(),
    }


def action_rows(key: Row, actions: Sequence[Action], start: int = 0) -> list[Row]:
    return [{**key, "seq": seq, **action._asdict()} for seq, action in enumerate(actions[start:], start + 1)]


@cache
def _tools_text(tools: tuple[Tool, ...]) -> str:
    return to_json([{"name": t.name, "description": t.description, "parameters": t.schema} for t in tools])


@lru_cache(maxsize=64)
def _text_id(text: str) -> str:
    return state_hash(text.encode())


def texts(wake: Wake) -> dict[str, str]:
    """The brief, then the tool list, each under its id."""
    return {_text_id(text): text for text in (wake.brief, _tools_text(tuple(wake.tools)))}


def wake_rows(key: Row, wake: Wake, text_ids: Sequence[str], hashed: str) -> dict[str, list[Row]]:
    sizes = {path: len(text) for path, text in wake.notes.files.items()}
    return {
        "wakes": [
            {
                **key,
                "ended_by": wake.ended_by,
                "brief_id": text_ids[0],
                "tools_id": text_ids[1],
                "notes_shown": wake.notes_shown,
                "situation": wake.situation,
                "state_hash": hashed,
                "closed_at": now(),
            }
        ],
        "notes": [{**key, "text": wake.notes.stored(), "files": to_json(sizes)}],
    }


def world_rows(key: Row, log: Log, unseen_from: int | None = None) -> dict[str, list[Row]]:
    """Steps from `unseen_from` on came after the agent had gone, so their news is the next wake's."""
    trial, seen = key["trial_id"], len(log.steps) if unseen_from is None else unseen_from
    return {
        "postings": [
            {"trial_id": trial, "day": day, "account": account, "amount": amount(pence), "memo": memo}
            for day, account, pence, memo in log.postings
        ],
        "events": [
            {"trial_id": trial, "day": day, "kind": kind, "exogenous": exogenous, "data": to_json(data)}
            for day, kind, exogenous, data in log.events
        ],
        "metrics": [
            {"trial_id": trial, "day": day, "name": name, "value": _finite(name, value)}
            for day, name, value in log.metrics
        ],
        "lessons": [
            {**key, "day": day, "lesson": lesson, "kind": kind, "truth": truth, "names": to_json(names)}
            | {"step": step, "detail": detail}
            | ({"wake": key["wake"] + 1} if place >= seen and step in ("revealed", "reversed") else {})
            for place, (day, lesson, kind, truth, names, step, detail) in enumerate(log.steps)
        ],
        "choices": [
            {**key, "day": choice.day, "case_id": choice.case}
            | {name: getattr(choice, name) for name in _CHOICE_WORDS}
            | {name: amount(getattr(choice, name)) for name in CHOICE_AMOUNTS}
            for choice in log.choices
        ],
    }


def _finite(name: str, value: float) -> float:
    if not math.isfinite(value):
        raise ValueError(f"the metric {name!r} is {value}")
    return float(value)
