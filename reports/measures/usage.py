"""What the arms were told, what they used, and how their wakes ended. Unfinished trials count here."""

import json
from difflib import ndiff
from typing import Any

import polars as pl

from reports.reading.study import Study

_TOKENS = ("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")


def _by_arm(study: Study, frame: pl.DataFrame) -> pl.DataFrame:
    return frame.join(study.trials.select("trial", "arm"), on="trial")


def tokens_and_cost(study: Study) -> pl.DataFrame:
    """Totals for each arm that called a model, with the memory's. Columns named `memory_*` are its part.

    A sum of money is null if any of its replies had no known price. `uncounted` replies gave no tokens.
    """
    memory = pl.col("spender") == "memory"

    def spent(rows: pl.Expr) -> pl.Expr:
        return pl.when(pl.col("unpriced").filter(rows).sum() == 0).then(pl.col("cost_usd").filter(rows).sum())

    return (
        _by_arm(study, study.calls)
        .group_by("arm")
        .agg(
            pl.col("calls", "errors", "prompt_cut", "unpriced", "uncounted", "reserved_usd", *_TOKENS).sum(),
            pl.col("calls", "input_tokens", "output_tokens").filter(memory).sum().name.prefix("memory_"),
            served_models=pl.col("served_model").drop_nulls().unique().sort(),
            agent_spent_usd=spent(~memory),
            memory_spent_usd=spent(memory),
        )
        .with_columns(
            spent_usd=pl.col("agent_spent_usd") + pl.col("memory_spent_usd"),
            cache_share=(pl.col("cached_tokens") / pl.col("input_tokens")).fill_nan(None),
        )
        .sort("arm")
    )


def wake_endings(study: Study) -> pl.DataFrame:
    """For each arm, how many wakes ended in each way."""
    endings = _by_arm(study, study.endings).group_by("arm", "ended_by").agg(pl.col("wakes").sum())
    return endings.sort("arm", "ended_by")


def tool_use(study: Study) -> pl.DataFrame:
    """For each arm, its wakes and calls, those refused or recovered, and the skills that were opened."""
    wakes = wake_endings(study).group_by("arm").agg(pl.col("wakes").sum())
    calls = _by_arm(study, study.actions).drop("trial").group_by("arm").sum()
    return wakes.join(calls, on="arm", how="left").fill_null(0).sort("arm")


def skills_opened(study: Study) -> pl.DataFrame:
    """For each arm that had skills, how often it opened one."""
    offered = _by_arm(study, study.prompts).filter(pl.col("tools").str.contains('"open_skill"', literal=True))
    used = tool_use(study).filter(
        pl.col("arm").is_in(offered["arm"].to_list()) | (pl.col("skills_opened") > 0)
    )
    return used.select("arm", "wakes", "skills_opened", "wakes_with_skill")


def prompt_differences(study: Study) -> pl.DataFrame:
    """The lines of the brief and the tools that each arm has or lacks, beside another on the same seed.

    The other is its control, or else the first arm in its business.
    """
    first = pl.col("arm").first().over("business")
    pairs = study.arms.select("arm", against=pl.coalesce("control", first))
    prompts = study.prompts.join(study.trials.select("trial", "arm", "seed"), on="trial").drop("trial")
    both = (
        pairs.filter(pl.col("arm") != pl.col("against"))
        .join(prompts, on="arm")
        .join(prompts.rename({"arm": "against"}), on=["against", "seed"], suffix="_against")
        .sort("arm", "seed")
        .unique("arm", keep="first", maintain_order=True)
    )
    lists = ("lines_added", "lines_removed", "tools_added", "tools_removed", "tools_changed")
    schema: dict[str, Any] = {
        "arm": pl.String,
        "against": pl.String,
        **dict.fromkeys(lists, pl.List(pl.String)),
    }
    rows = pl.DataFrame([_difference(row) for row in both.iter_rows(named=True)], schema)
    return rows.filter(pl.any_horizontal(pl.col(lists).list.len() > 0))


def _difference(row: dict[str, Any]) -> dict[str, Any]:
    lines = list(ndiff(row["brief_against"].splitlines(), row["brief"].splitlines()))
    ours, theirs = (
        {tool["name"]: tool for tool in json.loads(row[key])} for key in ("tools", "tools_against")
    )
    return {
        "arm": row["arm"],
        "against": row["against"],
        "lines_added": [line[2:] for line in lines if line[0] == "+" and line[2:]],
        "lines_removed": [line[2:] for line in lines if line[0] == "-" and line[2:]],
        "tools_added": [name for name in ours if name not in theirs],
        "tools_removed": [name for name in theirs if name not in ours],
        "tools_changed": [name for name in ours if theirs.get(name, ours[name]) != ours[name]],
    }
