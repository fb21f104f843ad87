"""A recorded run as Inspect logs: one for each arm, whose samples are seeds and whose epochs are repeats."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from inspect_ai import log
from inspect_ai.model import ModelUsage
from inspect_ai.scorer import Score

from ledger.connection import Connection
from trials.adapters.inspect_terms import UNFINISHED, as_score
from trials.adapters.inspect_transcript import Row, Transcript, usage_of
from trials.study.expand import digest, slug

_TRIALS = """
SELECT trials.*, spec -> 'agent' ->> 'name' AS agent_name,
    coalesce((SELECT min(closed_at) FROM wakes WHERE trial_id = trials.trial_id), updated_at) AS began_at
FROM trials JOIN specs USING (trial_id) WHERE kind = 'trial' ORDER BY arm, seed, repeat
"""
_USAGE = " UNION ALL ".join(
    f"""SELECT {model} AS model, sum(input_tokens) AS input_tokens, sum(cached_tokens) AS cached_tokens,
        sum(cache_write_tokens) AS cache_write_tokens, sum(output_tokens) AS output_tokens,
        {reasoning} AS reasoning_tokens, if(count(cost_usd) = count(*), sum(cost_usd), NULL) AS cost_usd
    FROM {table} WHERE trial_id = $1 AND input_tokens IS NOT NULL GROUP BY 1"""
    for table, model, reasoning in (
        ("model_calls", "$2", "sum(reasoning_tokens)"),
        ("memory_calls", "model", "sum(reasoning_tokens)"),
        ("command_runs", "$2", "NULL"),
    )
)


def write_logs(ledger: Connection, out: Path) -> list[Path]:
    """Forks and probes are left out. An arm's file always has the same name, so a new export replaces it."""
    texts = dict(ledger.execute("SELECT text_id, text FROM texts").fetchall())
    [(run,)] = ledger.execute("SELECT any_value(value) FROM meta WHERE name = 'run'").fetchall()
    files = []
    for arm, trials in _grouped(_rows(ledger, _TRIALS), "arm").items():
        samples = [_sample(ledger, trial, texts) for trial in trials]
        files.append(out / f"{slug(arm)}-{digest(run, arm)}.eval")
        log.write_eval_log(_log(trials, samples, files[-1].stem), files[-1])
        del samples  # A few megabytes each, which would be held while the next arm's are made.
    return files


def _log(trials: list[Row], samples: list[log.EvalSample], name: str) -> log.EvalLog:
    first, seeds = trials[0], list(dict.fromkeys(sample.id for sample in samples))
    began = min(trial["began_at"] for trial in trials).isoformat()
    scorer: Any = {"name": "score", "metrics": [{"name": "inspect_ai/mean"}, {"name": "inspect_ai/stderr"}]}
    whole = log.EvalLog(
        status="success" if all(trial["status"] == "finished" for trial in trials) else "cancelled",
        eval=log.EvalSpec(
            eval_id=name,
            task_id=name,
            created=began,
            task=first["arm"],
            task_version=first["business_version"],
            task_args={
                "business": first["business"],
                "memory": first["memory"],
                **json.loads(first["settings"]),
            },
            dataset=log.EvalDataset(name=first["business"], samples=len(seeds), sample_ids=seeds),
            model=_model(first),
            config=log.EvalConfig(epochs=max(sample.epoch for sample in samples)),
            scorers=[scorer],
            packages={"daybook": first["daybook_version"]},
        ),
        stats=log.EvalStats(
            started_at=began,
            completed_at=max(trial["updated_at"] for trial in trials).isoformat(),
            model_usage=_summed(pair for sample in samples for pair in sample.model_usage.items()),
        ),
        samples=samples,
    )
    log.recompute_metrics(whole)
    return whole


def _sample(ledger: Connection, trial: Row, texts: dict[str, str]) -> log.EvalSample:
    key, model = trial["trial_id"], _model(trial)
    transcript = Transcript(model)
    actions, turns = (
        _grouped(_rows(ledger, f"FROM {table} WHERE trial_id = ? ORDER BY {order}", key), "wake")
        for table, order in (("actions", "seq"), ("model_calls", "rowid"))
    )
    wakes = "FROM wakes LEFT JOIN regret USING (trial_id, wake, day) WHERE trial_id = ? ORDER BY wake"
    for wake in _rows(ledger, wakes, key):
        transcript.add(
            wake, texts[wake["brief_id"]], texts[wake["tools_id"]], actions[wake["wake"]], turns[wake["wake"]]
        )
    score = Score.unscored(explanation=UNFINISHED)
    if trial["outcome"] is not None:
        checks = dict(ledger.execute("SELECT name, passed FROM checks WHERE trial_id = ?", [key]).fetchall())
        score = as_score(trial["score"], float(trial["outcome"]), trial["perfect"], checks)
    cause = trial["cause"] or ""
    return log.EvalSample(
        id=str(trial["seed"]),
        epoch=trial["repeat"],
        input=f"{trial['business']}, seed {trial['seed']}",
        target="",
        messages=transcript.messages,
        events=transcript.events,
        scores={"score": score},
        model_usage=_summed((row["model"], usage_of(row)) for row in _rows(ledger, _USAGE, key, model)),
        metadata={name: trial[name] for name in ("trial_id", "status", "cause", "days_done", "unit")},
        error=log.EvalError(message=cause.strip().rpartition("\n")[2], traceback=cause, traceback_ansi=cause)
        if trial["status"] == "failed"
        else None,
    )


def _model(trial: Row) -> str:
    """Inspect names a model as PROVIDER/NAME."""
    is_model = trial["agent_kind"] == "model"
    return str(
        trial["agent_name"].replace(":", "/", 1) if is_model else f"{trial['agent_kind']}/{trial['agent']}"
    )


def _summed(usages: Iterable[tuple[str, ModelUsage]]) -> dict[str, ModelUsage]:
    """A cost is unknown if any part of it is."""
    totals: dict[str, ModelUsage] = {}
    for model, usage in usages:
        before = totals.get(model, ModelUsage(total_cost=0))
        totals[model] = before + usage
        if None in (before.total_cost, usage.total_cost):
            totals[model].total_cost = None
    return totals


def _rows(ledger: Connection, query: str, *given: Any) -> Iterator[Row]:
    answer = ledger.execute(query, given)
    names = [column[0] for column in answer.description]
    return (dict(zip(names, row, strict=True)) for row in answer.fetchall())


def _grouped(rows: Iterable[Row], column: str) -> defaultdict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups
