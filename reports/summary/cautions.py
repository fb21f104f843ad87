"""What a reader must know before trusting a report."""

import json
import shlex
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice

import msgspec
import polars as pl

from reports.measures.comparisons import Comparison, unmatched_comparisons
from reports.measures.stretches import LEAST_SEEDS
from reports.reading.study import Study
from reports.summary.rows import Arm, Ending, Usage
from reports.summary.wording import clipped, counted, days, listed

CEILING = 0.95
STOPS_NAMED = 3
LEAST_CACHE_SHARE = 0.2
CACHEABLE_TOKENS = 1024
"""Providers do not cache a shorter prompt."""


class Caution(msgspec.Struct, frozen=True):
    """`code` is for programs, and does not change with the wording."""

    code: str
    text: str


_Found = Iterator[tuple[str, str]]


def cautions(
    study: Study, arms: list[Arm], comparisons: list[Comparison], usage: list[Usage], endings: list[Ending]
) -> list[Caution]:
    found = (
        *(("ledger_behind", warning) for warning in study.warnings),
        *_progress(study, arms, comparisons),
        *_design(study, comparisons),
        *_unconfined(study),
        *_mixing(study),
        *_measures(study, arms),
        *_models(study, usage, endings),
    )
    return [Caution(code, text) for code, text in found]


def _named(study: Study, arms: Iterable[str]) -> str:
    return listed(study.arms.filter(pl.col("arm").is_in(list(arms)))["label"])


def _last_line(cause: str | None) -> str:
    return clipped(((cause or "").strip() or "no cause recorded").splitlines()[-1], 200)


def _progress(study: Study, arms: list[Arm], comparisons: list[Comparison]) -> _Found:
    waiting = study.trials.filter(pl.col("status") != "finished")
    if not waiting.is_empty():
        counts = listed(
            f"{count:,} {status}" for status, count in waiting.group_by("status").len().sort("status").rows()
        )
        yield "unfinished", f"Not scored, because not finished: {counts}."
    stops = waiting.filter(status="paused").group_by("folder", "cause", maintain_order=True)
    for (folder, cause), paused in islice(stops, STOPS_NAMED):
        text = f"{counted(len(paused), 'trial')} paused"
        if progress := paused["last_progress"].drop_nulls().to_list():
            reached = days(min(paused["days_done"]), max(paused["days_done"]))
            when = datetime.fromtimestamp(max(progress)).astimezone()
            text += f" after {reached} of {max(paused['days'])}, with the last progress at {when:%F %R %Z}"
        text += f": {_last_line(cause).removesuffix('.')}."
        yield "paused", f"{text} To go on: daybook resume {shlex.quote(folder)}"
    if not (failed := waiting.filter(status="failed")).is_empty():
        cause = _last_line(failed["cause"][0])
        text = f"Trials failed in {_named(study, failed['arm'])}. If failures go with bad results, "
        yield "failed", f"{text}those arms look better than they are. {failed['trial_id'][0]}: {cause}"
    seeds = {arm.arm: arm.outcome.seeds if arm.outcome else 0 for arm in arms}
    if uneven := [
        c for c in comparisons if c.business and c.outcome.seeds < max(map(seeds.__getitem__, c.arms[0]))
    ]:
        text = f"The arms did not finish the same seeds. In {counted(len(uneven), 'comparison')}, only "
        yield (
            "unbalanced",
            f"{text}seeds that both finished count, so a gap need not match the arms' means.",
        )
    if max(seeds.values(), default=0) == 1:
        yield "one_seed", "One seed gives no interval and no verdict. Add seeds."


def _design(study: Study, comparisons: list[Comparison]) -> _Found:
    if study.left_out:
        text = f"This covers {len(study.trials):,} of {len(study.trials) + study.left_out:,} trials."
        yield "part", f"{text} If the seeds or arms were chosen after a look at the results, p is too small."
    if study.seeds_added:
        yield (
            "seeds_added",
            "Seeds were added after trials had finished. If the results led to that, p is too small.",
        )
    first_analyses: dict[int, object] = {}
    for run, text, finished in study.definitions.iter_rows():
        analysis = json.loads(text).get("analysis") or {}
        if first_analyses.setdefault(run, analysis) != analysis and finished:
            yield (
                "analysis_changed",
                "The analysis was changed after trials had finished, so it was not set in advance.",
            )
            break
    if any(analysis != study.analysis for analysis in study.analyses):
        yield (
            "analyses_differ",
            "The folders do not all name the same analysis, so none is used. Report each alone for its own.",
        )
    for a, b in () if study.left_out else unmatched_comparisons(study):
        yield "no_such_comparison", f"The study file compares {a} with {b}, but no two arms fit that."
    primary = study.analysis.primary or "score"
    if study.analysis.margin and any(not comparison.is_on(primary) for comparison in comparisons):
        yield "margin_unused", "The margin is in score, so it is not applied where outcomes are compared."


def _unconfined(study: Study) -> _Found:
    if not (free := study.unconfined).is_empty():
        text = f"The command of {_named(study, free['arm'])} ran unconfined in {counted(len(free), 'trial')}"
        yield "unconfined", f"{text}, so it could have kept a memory outside its notes or read the answers."


def _mixing(study: Study) -> _Found:
    for why, arms in (
        study.trials.drop_nulls("apart")
        .group_by("apart")
        .agg(pl.col("arm").unique().sort())
        .sort("apart")
        .rows()
    ):
        yield "kept_apart", f"Arms of one name are kept apart, because {why}: {listed(arms)}."
    if pooled := study.trials.filter(pl.col("run").n_unique().over("arm") > 1)["arm"].to_list():
        yield "pooled", f"The seeds of {_named(study, pooled)} come from more than one folder."
    changes = study.changes.join(study.trials.select("trial", "arm"), on="trial")
    for (part,), rows in changes.sort("part").group_by("part", maintain_order=True):
        what, begun = (
            "moved" if part == "server" else "was edited",
            counted(rows["trial"].n_unique(), "trial"),
        )
        text = f"The {part} of {_named(study, rows['arm'])} {what} after {begun} had begun"
        yield "changed", f"{text}. Results from before and after are counted together. See the table changes."


def _measures(study: Study, arms: list[Arm]) -> _Found:
    done = [arm for arm in arms if arm.outcome]
    if blind := sorted({arm.business for arm in done if arm.expert_outcome is None}):
        text = (
            f"There is no expert's result for {listed(blind)}. Score, regret, regret saved and the costliest "
        )
        yield "no_expert", f"{text}days need one. Arms are compared on outcome."
    judged = study.finished.drop_nulls("expert_outcome")
    if unscored := judged["score"].null_count():
        text = f"No score for {counted(unscored, 'trial')}"
        yield "no_score", f"{text}, where the expert's lead over doing nothing is too small."
    if ungraded := len(judged.join(study.graded, on="trial", how="anti")):
        yield (
            "no_regret",
            f"Regret is not complete for {counted(ungraded, 'finished trial')}, left out of its totals.",
        )
    inferring = set(study.of_finished(study.choices_by_kind)["arm"])
    top: dict[tuple[str, int], list[str]] = {}
    for arm in done:
        if arm.score and (arm.score.mean or 0) >= CEILING:
            top.setdefault((arm.business, arm.business_version), []).append(arm.arm)
    if crowded := [name for names in top.values() if len(names) > 1 for name in names]:
        text = f"At the ceiling (score {CEILING} or more), where differences cannot show"
        advice = "Try a business with inferred lessons, or a lower cap on the notes."
        if inferring.issuperset(crowded):
            advice = "Try thinner evidence (--set difficulty=hard), or a lower cap on the notes."
        yield "ceiling", f"{text}: {_named(study, crowded)}. {advice}"
    tested = {*study.of_finished(study.chances_by_kind)["arm"], *inferring}
    keepers = [arm for arm in done if arm.strategy != "none" and arm.arm in tested]
    if alone := [arm.arm for arm in keepers if arm.control is None]:
        text = f"The learning curve of {_named(study, alone)} is uncontrolled"
        yield "uncontrolled", f"{text}, and cannot show what the notes did. Add --memory none."
    paired = study.against_control(study.finished["arm", "seed", "status"].unique())
    usable = paired.filter(pl.col("control").is_null() | pl.col("status_control").is_not_null())[
        "arm"
    ].to_list()
    if few := [arm.arm for arm in keepers if usable.count(arm.arm) < LEAST_SEEDS]:
        text = (
            f"Regressions were not looked for{f' in {_named(study, few)}' if len(few) < len(keepers) else ''}"
        )
        yield "few_seeds", f"{text}: the test needs {LEAST_SEEDS} seeds."
    if (traced := int(study.trials["traced"].sum())) < len(study.trials):
        text = "Traces of lessons and causes, notes health and planted text cover "
        text += f"{traced:,} of {len(study.trials):,} trials"
        yield "sampled", f"{text}: each arm's first seeds. All other measures cover every trial."


def _models(study: Study, usage: list[Usage], endings: list[Ending]) -> _Found:
    agents = study.calls.filter(spender="agent").join(study.trials, on="trial")
    served = agents.drop_nulls("served_model")
    names = pl.col("served_model").unique().sort()
    for agent, models in served.group_by("agent").agg(names).sort("agent").iter_rows():
        if len(models) > 1:
            yield "model_changed", f"The model served for {agent} changed during the study: {listed(models)}."
    sums = agents.group_by("arm").agg(pl.col("calls", "input_tokens", "cached_tokens").sum())
    if cold := [
        arm
        for arm, calls, tokens, cached in sums.iter_rows()
        if calls >= 10 and tokens >= CACHEABLE_TOKENS * calls and cached < LEAST_CACHE_SHARE * tokens
    ]:
        text = f"Under {LEAST_CACHE_SHARE:.0%} of prompt tokens came from the cache in {_named(study, cold)}"
        yield "cache_cold", f"{text}, which can double the bill."
    if unpriced := [row.arm for row in usage if row.spent_usd is None]:
        yield (
            "unpriced",
            f"The cost of {_named(study, unpriced)} is unknown, for want of a price or of token counts.",
        )
    if not (blanks := study.blanks.join(study.trials, on="trial")).is_empty():
        text = f"{blanks['blanks'].sum():,} of the memory's requests in {_named(study, blanks['arm'])}"
        yield "memory_blank", f"{text} got a reply that was empty, filtered or cut off at max_tokens."
    if overflowed := [row for row in endings if row.ended_by == "context_overflow"]:
        text = f"{counted(sum(row.wakes for row in overflowed), 'wake')} overflowed the model's context"
        yield "context_overflow", f"{text}, in {_named(study, (row.arm for row in overflowed))}."
    if cut := [row for row in usage if row.prompt_cut]:
        text = f"The server cut {counted(sum(row.prompt_cut for row in cut), 'prompt')} short"
        yield (
            "prompt_cut",
            f"{text} in {_named(study, (row.arm for row in cut))}, so the model may not have seen its notes.",
        )
