"""Scores, statistics and pages, computed with Polars from a ledger.

study = reports.load("runs/pilot")
reports.memory_gain(study).unnest("score")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reports.measures.causes import cause_traces, causes_by_arm
    from reports.measures.comparisons import compare, memory_gain
    from reports.measures.factors import main_effects
    from reports.measures.learning import gain_by_kind, learning_curve, learning_gain
    from reports.measures.notes import notes_by_wake, notes_health, planted_by_arm, planted_in_notes
    from reports.measures.outcomes import (
        checks,
        conduct,
        forks,
        human_time,
        metrics_by_week,
        outcomes,
        pass_k,
    )
    from reports.measures.regressions import regressions
    from reports.measures.regret import costliest_days, regret_by_day, regret_totals
    from reports.measures.traces import lesson_traces
    from reports.measures.usage import (
        prompt_differences,
        skills_opened,
        tokens_and_cost,
        tool_use,
        wake_endings,
    )
    from reports.reading.study import Study, load
    from reports.summary.build import Summary, summarise
    from reports.summary.planning import plan

__all__ = [
    "Study", "Summary", "cause_traces", "causes_by_arm",
    "checks", "compare", "conduct", "costliest_days", "forks", "gain_by_kind",
    "human_time", "learning_curve", "learning_gain", "lesson_traces", "load", "main_effects", "memory_gain",
    "metrics_by_week", "notes_by_wake", "notes_health", "outcomes", "pass_k", "plan", "planted_by_arm",
    "planted_in_notes", "prompt_differences", "regressions", "regret_by_day", "regret_totals",
    "skills_opened", "summarise", "tokens_and_cost", "tool_use", "wake_endings",
]  # fmt: skip
_MODULES = (
    "reading.study", "measures.outcomes", "measures.usage", "measures.regret", "measures.learning",
    "measures.comparisons", "measures.regressions", "measures.notes", "measures.traces", "summary.planning",
    "measures.causes", "measures.factors", "summary.build",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    """Import on first use, so that a runner which needs only `reports.text` never loads Polars."""
    if name in __all__:
        for module in _MODULES:
            if found := getattr(import_module(f"reports.{module}"), name, None):
                return found
    raise AttributeError(f"module 'reports' has no attribute {name!r}")
