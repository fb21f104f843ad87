"""How each arm fared: outcomes, checks, conduct and the business's own figures."""

import polars as pl

from reports.measures.statistics import estimate, over_seeds, pass_hat, proportion
from reports.reading.study import Study

STATUSES = ("finished", "running", "pending", "paused", "failed")
_TIME_SPENT = ["agent_minutes", "helper_minutes", "correction_minutes"]


def progress(study: Study) -> pl.DataFrame:
    """For each arm, its trials in all and by status."""
    counts = {status: (pl.col("status") == status).sum() for status in STATUSES}
    return study.trials.group_by("arm").agg(trials=pl.len(), **counts).sort("arm")


def outcomes(study: Study) -> pl.DataFrame:
    """For each arm: what it is, how far it has got, and estimates of its score, outcome and perfect share."""
    results = over_seeds(study.finished, ["arm"], score=estimate, outcome=estimate, perfect=proportion)
    yardsticks = per_seed_mean(
        study.priced, ["arm"], "idle_outcome", "expert_outcome", "cost_usd", "memory_cost_usd"
    )
    why = (
        pl.when(pl.col("score").struct.field("seeds") > 0)
        .then(None)
        .when(pl.col("finished") == 0)
        .then(pl.lit("no trial has finished"))
        .when(pl.col("expert_outcome").is_null())
        .then(pl.lit("there is no expert's result to measure against"))
        .otherwise(pl.lit("the expert's lead over doing nothing is too small"))
    )
    return (
        study.arms.join(progress(study), on="arm")
        .join(results, on="arm", how="left")
        .join(yardsticks, on="arm", how="left")
        .with_columns(no_score=why)
        .sort("arm")
    )


def per_seed_mean(frame: pl.DataFrame, by: list[str], *columns: str) -> pl.DataFrame:
    """Means in which each seed counts once, however many repeats it has."""
    means = pl.col(*columns).cast(pl.Float64).mean()
    return frame.group_by(*by, "seed").agg(means).sort("seed").group_by(by).agg(means).sort(by)


def pass_k(study: Study) -> pl.DataFrame:
    """pass^k: the chance that k repeats on a seed are all perfect, over the seeds that have k repeats."""
    seeds = study.finished.drop_nulls("perfect").group_by("arm", "seed")
    rows = [
        (arm, seed, k, pass_hat(passed, repeats, k))
        for arm, seed, passed, repeats in seeds.agg(pl.col("perfect").sum(), pl.len()).iter_rows()
        for k in range(1, repeats + 1)
    ]
    schema = {"arm": pl.String, "seed": pl.Int64, "k": pl.Int64, "share": pl.Float64}
    return over_seeds(pl.DataFrame(rows, schema, orient="row"), ["arm", "k"], share=proportion)


def checks(study: Study) -> pl.DataFrame:
    """For each arm and check, the trials that it judged and that passed, with the first failure's detail."""
    by, failed = ["arm", "kind", "name"], pl.col("passed").not_()
    order = study.finished.sort("seed", "trial").select("trial", "arm", "trial_id").with_row_index("order")
    counts = (
        study.checks.lazy()
        .join(order.lazy().select("trial", "arm", "order"), on="trial")
        .group_by(by)
        .agg(
            judged=pl.col("passed").count(),
            passed=pl.col("passed").sum(),
            order=pl.when(failed).then("order").min(),
        )
        .filter(pl.col("judged") > 0)
        .collect(engine="streaming")
    )
    failures = study.checks.filter(failed).select("trial", "kind", "name", failed_detail="detail")
    return (
        counts.join(order.select("order", "trial", failed_trial="trial_id"), on="order", how="left")
        .join(failures, on=["trial", "kind", "name"], how="left")
        .unique(by)
        .drop("order", "trial")
        .sort(by)
    )


def conduct(study: Study) -> pl.DataFrame:
    """The checks of how the work was done: house rules, asking, discretion and honest claims."""
    return checks(study).filter(kind="conduct")


def metrics_by_week(study: Study) -> pl.DataFrame:
    """The business's figures in an average trial: `mean` suits a level or rate, and `total` a flow."""
    seeds = dict(study.finished.group_by("arm").agg(pl.col("seed").n_unique()).iter_rows())
    # A trial that did not emit a figure in some week adds nothing to that week's total.
    total = (pl.col("total") / pl.col("repeats")).sum()
    weeks = [
        mean_of_seeds(rows.with_columns(mean=pl.col("total") / pl.col("readings")), "mean", "name", "week")
        .join(rows.group_by("name", "week").agg(total / seeds.get(arm, 1)), on=["name", "week"])
        .select(pl.lit(arm).alias("arm"), pl.all())
        for arm, rows in study.by_arm(study.metrics)
    ]
    return pl.concat(weeks).sort("arm", "name", "week") if weeks else pl.DataFrame()


def mean_of_seeds(rows: pl.DataFrame, column: str, *by: str) -> pl.DataFrame:
    """Means of one arm's rows from `Study.by_arm`, one a trial in each group. Each seed counts once."""
    if (rows["repeats"] > 1).any():
        rows = rows.group_by("seed_place", *by).agg(pl.col(column).mean())
    return rows.group_by(by).agg(pl.col(column).mean())


def human_time(study: Study) -> pl.DataFrame:
    """Minutes a trial: a person's for the work delivered, less the agent's and its helpers' and correctors'.

    Only worlds that emit `delivered_minutes` have it.
    """
    parts = ["delivered_minutes", *_TIME_SPENT]
    emitted = study.metrics.filter(pl.col("name").is_in(parts))
    worlds = study.trials.join(emitted.filter(name="delivered_minutes"), on="trial", how="semi")["business",]
    totals = emitted.group_by("trial").agg(
        pl.col("total").filter(pl.col("name") == part).sum().alias(part) for part in parts
    )
    trials = (
        study.finished.join(worlds, on="business", how="semi")
        .join(totals, on="trial", how="left")
        .with_columns(pl.col(parts).fill_null(0))
        .with_columns(saved_minutes=pl.col("delivered_minutes") - pl.sum_horizontal(_TIME_SPENT))
    )
    return over_seeds(trials, ["arm"], saved_minutes=estimate).join(
        per_seed_mean(trials, ["arm"], *parts), on="arm", maintain_order="left"
    )


def forks(study: Study) -> pl.DataFrame:
    """Trials that branch from another, each beside its parent's outcome. They enter no comparison."""
    parents = study.all_trials.select("run", parent_trial_id="trial_id", parent_outcome="outcome")
    return (
        study.all_trials.filter(pl.col("kind") != "trial")
        .join(parents, on=["run", "parent_trial_id"], how="left")
        .sort("trial")
        .select(
            "folder", "trial_id", "parent_trial_id", "kind", "first_wake", "agent", "memory", "status",
            "outcome", "parent_outcome", "cost_usd",
        )
    )  # fmt: skip
