# ruff: noqa: F401, F811
"""The report's figures, against plain SQL on the tables and against the views."""

import lzma
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import reports
from tests.pages.runs import altered, fleet, rows

SEEDS = """
SELECT arm, agent, memory, seed, avg(score) AS score, avg(cost_usd::DOUBLE) AS cost,
    avg(coalesce(memory_cost_usd, 0)::DOUBLE) AS memory_cost
FROM trials WHERE kind = 'trial' AND status = 'finished' GROUP BY ALL
"""
WHY = ["trial_id", "lesson", "wake", "day", "cause", "how", "fault_wake", "fault_day"]


def keyed(folder, query):
    """Each row's other cells, by its first."""
    return {
        first: approx([float(cell) for cell in rest])
        for first, *rest in map(dict.values, rows(folder, query))
    }


def untidy(run, rng):
    """Uneven repeats, trials that paused part of the way through, and forks that would show if counted."""
    for agent, memory, seed in np.ndindex(2, 3, 6):
        who = {"agent": "ab"[agent], "memory": ("none", "journal", "mem0")[memory], "seed": seed}
        for repeat in range(1, rng.integers(2, 5)):
            for kind in ("trial", "fork")[: rng.integers(1, 3)]:
                own, paused = memory // 2 * int(rng.integers(1, 9)), seed > 2 and rng.random() < 0.25
                spent = int(rng.integers(10, 99))
                trial = run.trial(
                    **who, score=None if paused else rng.random(), repeat=repeat, kind=kind,
                    status="paused" if paused else "finished", trial_id=f"{kind}{agent}{memory}{seed}{repeat}",
                    cost_usd=spent + own, memory_cost_usd=own or None,
                )  # fmt: skip
                run.call(trial, cost_usd=spent, input_tokens=100 * spent, output_tokens=spent)
                for service, cost in (("model", own), ("embeddings", 0)) if own else ():
                    run.add(
                        "memory_calls",
                        trial,
                        service=service,
                        cost_usd=cost,
                        input_tokens=70 * own,
                        output_tokens=cost,
                    )
    return run.summary()


@pytest.mark.parametrize("chance", range(2))
def test_scores_effects_and_costs_agree_with_plain_sql(written, chance):
    summary, folder = untidy(written, np.random.default_rng(chance)), written.folder
    assert summary.forks and any(arm.paused for arm in summary.arms)

    arms = {a.arm: [a.score.seeds, a.score.mean, a.cost_usd, a.memory_cost_usd] for a in summary.arms}
    means = "count(*), avg(score), avg(cost), avg(memory_cost)"
    assert arms == keyed(folder, f"SELECT arm, {means} FROM ({SEEDS}) GROUP BY arm")
    assert arms == keyed(folder, "SELECT arm, seeds, score, cost_usd, memory_cost_usd FROM leaderboard")

    gaps = f"""
        SELECT a.arm, a.memory, seed, a.score - b.score AS gap, a.cost - b.cost AS extra
        FROM ({SEEDS}) a JOIN ({SEEDS}) b USING (agent, seed) WHERE b.memory = 'none' AND a.memory <> 'none'
    """
    paired = "count(*), avg(gap), avg(extra)"
    assert {
        c.arms[0][0]: [c.difference.seeds, c.difference.mean, c.cost_usd.mean, c.spread]
        for c in summary.comparisons
        if c.against_control
    } == keyed(folder, f"SELECT arm, {paired}, stddev_samp(gap) FROM ({gaps}) GROUP BY arm")
    whole = f"SELECT memory, avg(gap) gap, avg(extra) extra FROM ({gaps}) GROUP BY memory, seed HAVING count(*) = 2"
    assert {
        row.level: [row.difference.seeds, row.difference.mean, row.cost_usd.mean]
        for row in summary.factors[0].levels
        if row.against
    } == keyed(folder, f"SELECT memory, {paired} FROM ({whole}) GROUP BY memory")

    spent = {
        u.arm: [u.spent_usd, u.memory_spent_usd, u.input_tokens, u.memory_input_tokens, u.output_tokens]
        for u in summary.usage
    }
    own = "sum(coalesce(memory_cost_usd, 0))"
    totals = f"sum(cost_usd), {own}, 100 * sum(cost_usd) + 40 * {own}, 140 * {own}, sum(cost_usd) + 0"
    assert spent == keyed(folder, f"SELECT arm, {totals} FROM trials WHERE kind = 'trial' GROUP BY arm")
    columns = "cost_usd, memory_cost_usd, input_tokens, memory_input_tokens, output_tokens"
    assert spent == keyed(folder, f"SELECT arm, {columns} FROM costs")


def test_learning_regret_and_checks_agree_with_plain_sql_on_a_real_run(fleet, altered):
    folder = altered(
        fleet,
        "UPDATE trials SET seed = 0, repeat = seed + 1 WHERE seed IN (1, 2)",
        "UPDATE trials SET status = 'paused' WHERE seed = 7 AND memory = 'scratchpad'",
    )
    summary = reports.summarise(reports.load(folder))
    own = "JOIN (SELECT trial_id, arm, seed FROM trials WHERE kind = 'trial' AND status = 'finished') USING (trial_id)"

    def by_seed(table, **sums):
        each = ", ".join(f"sum({what}) / count(DISTINCT trial_id) AS {name}" for name, what in sums.items())
        return f"(SELECT arm, seed, {each} FROM {table} {own} GROUP BY arm, seed)"

    regret = keyed(folder, f"SELECT arm, avg(r) FROM {by_seed('regret', r='regret')} GROUP BY arm")
    assert {row.arm: [row.regret.mean] for row in summary.regret} == regret
    choices = by_seed("choices", gained="made - fixed", possible="best - fixed")
    value = keyed(folder, f"SELECT arm, sum(gained) / sum(possible) FROM {choices} GROUP BY arm")
    assert {row.arm: [row.value_share.mean] for row in summary.learning_gain} == value
    chances = by_seed(
        "(FROM lessons WHERE step IN ('applied', 'missed', 'stale') AND kind = 'said_once')",
        taken="(step = 'applied')::INT",
        had=1,
    )
    told = keyed(folder, f"SELECT arm, avg(taken / had) FROM {chances} GROUP BY arm")
    assert {row.arm: [row.share.mean] for row in summary.gain_by_kind if row.kind == "said_once"} == told
    checks = f"SELECT arm || name, count(passed), count_if(passed) FROM checks {own} WHERE passed NOTNULL GROUP BY 1"
    assert {row.arm + row.name: [row.judged, row.passed] for row in summary.checks} == keyed(folder, checks)


def misses_by_both_routes(folder):
    traced = reports.lesson_traces(reports.load(folder)).chances.drop_nulls("how")[WHY].sort(WHY).to_dicts()
    return traced, rows(folder, f"SELECT {', '.join(WHY)} FROM misses WHERE status = 'finished' ORDER BY ALL")


def test_the_view_of_misses_agrees_with_the_traces_on_a_real_run_and_a_released_ledger(fleet, tmp_path):
    released = Path(__file__).parents[1] / "ledger" / "format1.duckdb.xz"
    (tmp_path / "ledger.duckdb").write_bytes(lzma.decompress(released.read_bytes()))
    for folder in (fleet, tmp_path):
        traced, viewed = misses_by_both_routes(folder)
        assert traced == viewed != []


def test_the_view_of_misses_agrees_with_the_traces_on_any_notes(written):
    rng = np.random.default_rng(0)
    lines = [
        "mill lane: avoid",
        "Mill Lanes is mended",
        "Mill Laneway",
        "1 | Mill Lane | Ford",
        "x_mill lane",
        "fords, (Ford)",
        "oxford",
    ]

    def texts(raw):
        return ["\n".join(rng.choice(lines, rng.integers(3))) + "\n> end_wake {}" * raw for _ in range(9)]

    for seed in range(60):
        trial, raw = written.trial("journal", seed, days=9), seed % 3 == 0
        written.notes(trial, texts(raw), texts(raw) if seed % 2 else None)
        for name in ("Mill Lane", "Ford"):
            steps = ["revealed", *rng.permutation(["missed", "applied", "reversed", "stale", "missed"])]
            written.lesson(
                trial, zip(sorted(rng.integers(1, 10, 6).tolist()), map(str, steps), strict=True), name
            )
    traced, viewed = misses_by_both_routes(written.save())
    assert traced == viewed
    assert len({row["how"] for row in traced}) == 7
