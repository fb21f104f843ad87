"""Each trial's result and bill, and nothing else of a ledger. It is quick to read, however long the run."""

import json
from pathlib import Path
from typing import Any

import msgspec

from ledger.connection import Connection
from ledger.reading import read


class Bill(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`usd` is None if any of it is unknown."""

    usd: float | None
    input_tokens: int
    output_tokens: int


class Result(msgspec.Struct, frozen=True):
    """`behaviour` is a hash of what the business does, and is empty where that was not recorded."""

    arm: str
    agent: str
    memory: str
    business: str
    business_version: int
    settings: dict[str, Any]
    seed: int
    status: str
    score: float | None
    outcome: float | None
    idle_outcome: float | None
    expert_outcome: float | None
    unit: str = ""
    cost_usd: float | None = None
    behaviour: str = ""


class Account(msgspec.Struct, frozen=True):
    """What an arm used. A bill is None if it made no request. `edited` if it changed after it had begun."""

    agent: Bill | None
    memory: Bill | None
    served_models: list[str]
    edited: bool
    unconfined: bool


_RESULTS = """
SELECT arm, agent, memory, business, business_version, settings::VARCHAR AS settings, seed, status, score,
    outcome::DOUBLE AS outcome, idle_outcome::DOUBLE AS idle_outcome,
    expert_outcome::DOUBLE AS expert_outcome, unit, cost_usd::DOUBLE AS cost_usd,
    coalesce(behaviour, '') AS behaviour
FROM trials
LEFT JOIN (SELECT DISTINCT ON (trial_id) trial_id, spec ->> '$.identity.business' AS behaviour FROM specs)
    USING (trial_id)
WHERE kind = 'trial' ORDER BY arm, seed, repeat
"""
_ACCOUNT = """
WITH own AS (FROM trials WHERE kind = 'trial' AND list_contains($arms, arm)), bills AS (
    SELECT spender, list(DISTINCT model ORDER BY model) FILTER (model NOTNULL) AS models, {
        'usd': if(bool_or(unpriced), NULL, coalesce(sum(cost_usd), 0)::DOUBLE),
        'input_tokens': coalesce(sum(input_tokens), 0), 'output_tokens': coalesce(sum(output_tokens), 0)
    } AS bill
    FROM requests SEMI JOIN own USING (trial_id) GROUP BY spender
)
SELECT (SELECT bill FROM bills WHERE spender = 'agent') AS agent,
    (SELECT bill FROM bills WHERE spender = 'memory') AS memory,
    coalesce((SELECT models FROM bills WHERE spender = 'agent'), []) AS served_models,
    EXISTS (FROM changes SEMI JOIN own USING (trial_id) WHERE part <> 'server') AS edited,
    EXISTS (FROM own WHERE NOT confined) AS unconfined
"""


def read_results(folder: Path) -> tuple[list[Result], list[str]]:
    """The trials of the study's grid, and a warning if the ledger is behind its run."""
    with read(folder) as reader:
        rows = _rows(reader.connection.execute(_RESULTS))
    return [Result(**row | {"settings": json.loads(row["settings"])}) for row in rows], reader.warnings


def read_account(folder: Path, arms: list[str]) -> Account:
    with read(folder) as reader:
        (row,) = _rows(reader.connection.execute(_ACCOUNT, {"arms": arms}))
    return msgspec.convert(row, Account)


def _rows(answer: Connection) -> list[dict[str, Any]]:
    names = [column[0] for column in answer.description]
    return [dict(zip(names, row, strict=True)) for row in answer.fetchall()]
