"""Every measure of a study in one typed value, which the terminal, the JSON and the pages all show."""

from typing import Any

import msgspec
import polars as pl

from reports.measures import causes, comparisons, learning, notes, outcomes, regret, usage
from reports.measures.factors import Factor, main_effects
from reports.measures.regressions import Regression, regressions
from reports.measures.traces import lesson_traces
from reports.reading.study import Analysis, Study
from reports.summary import rows
from reports.summary.cautions import Caution, cautions
from reports.summary.methods import methods
from reports.summary.verdict import verdict
from reports.summary.wording import Finding

FAULTS_KEPT = 10


class Summary(msgspec.Struct, frozen=True):
    """A list is empty where the study has nothing to say. Its text comes from ledgers: escape it."""

    folders: list[str]
    trials: int
    finished: int
    scripted: bool
    verdict: list[Finding]
    warnings: list[Caution]
    analysis: Analysis
    arms: list[rows.Arm]
    comparisons: list[comparisons.Comparison]
    factors: list[Factor]
    memory_gain: list[rows.MemoryGain]
    gain_by_kind: list[rows.KindGain]
    learning_gain: list[rows.Learning]
    learning_by_day: list[rows.CurvePoint]
    learning_by_week: list[rows.CurvePoint]
    regressions: list[Regression]
    causes: list[rows.Causes]
    misses: list[rows.Misses]
    faults: list[rows.Fault]
    recall_by_age: list[rows.Recall]
    days_to_unlearn: list[rows.Unlearning]
    notes_health: list[rows.NotesHealth]
    planted: list[rows.Planted]
    regret: list[rows.RegretTotal]
    costliest_days: list[rows.CostlyDay]
    checks: list[rows.Check]
    pass_k: list[rows.PassK]
    metrics_by_week: list[rows.Metric]
    human_time: list[rows.HumanTime]
    usage: list[rows.Usage]
    tool_use: list[rows.ToolUse]
    skills: list[rows.Skills]
    endings: list[rows.Ending]
    prompt_differences: list[rows.PromptDifference]
    forks: list[rows.Fork]
    methods: str


def summarise(study: Study) -> Summary:
    # In the order in which the study is read, so that most is done while it is still `loading`.
    traces = lesson_traces(study)
    frames: dict[str, pl.DataFrame] = {
        "notes_health": notes.notes_health(study),
        "planted": notes.planted_by_arm(study),
        "misses": traces.misses(),
        "faults": traces.faults(FAULTS_KEPT),
        "recall_by_age": traces.recall_by_age(),
        "days_to_unlearn": traces.days_to_unlearn(),
        "arms": outcomes.outcomes(study),
        "memory_gain": comparisons.memory_gain(study),
        "pass_k": outcomes.pass_k(study),
        "forks": outcomes.forks(study),
        "metrics_by_week": outcomes.metrics_by_week(study),
        "human_time": outcomes.human_time(study),
        "checks": outcomes.checks(study),
        "regret": regret.regret_totals(study),
        "causes": causes.causes_by_arm(study),
        "costliest_days": regret.costliest_days(study),
        # These need the most memory, so they wait until the large tables have been read.
        "learning_gain": learning.learning_gain(study),
        "learning_by_day": learning.learning_curve(study),
        "learning_by_week": learning.learning_curve(study, days=7),
        "gain_by_kind": learning.gain_by_kind(study),
        "usage": usage.tokens_and_cost(study),
        "tool_use": usage.tool_use(study),
        "skills": usage.skills_opened(study),
        "endings": usage.wake_endings(study),
        "prompt_differences": usage.prompt_differences(study),
    }
    types = {field.name: field.type for field in msgspec.structs.fields(Summary)}
    parts: dict[str, Any] = {
        name: msgspec.convert(frame.to_dicts(), types[name]) for name, frame in frames.items()
    }
    compared, factors, fell = comparisons.compare(study), main_effects(study), regressions(study)
    return Summary(
        folders=[str(folder) for folder in study.folders],
        trials=len(study.trials),
        finished=len(study.finished),
        scripted="scripted" in study.trials["agent_kind"],
        verdict=verdict(parts["arms"], compared, factors, parts["learning_gain"], fell, study.analysis),
        warnings=cautions(study, parts["arms"], compared, parts["usage"], parts["endings"]),
        analysis=study.analysis,
        comparisons=compared,
        factors=factors,
        regressions=fell,
        methods=methods(study, compared, factors),
        **parts,
    )
