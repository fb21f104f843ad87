"""Daybook's things in Inspect's terms, for the task and for the export alike."""

from typing import Any

from inspect_ai.model import StopReason
from inspect_ai.scorer import Score
from inspect_ai.tool import ToolInfo, ToolParams

STOP_REASONS: dict[str, StopReason] = {
    "stop": "stop",
    "tool_call": "tool_calls",
    "length": "max_tokens",
    "content_filter": "content_filter",
    "context_overflow": "model_length",
}
"""Why a reply ended."""
UNFINISHED = "The trial did not finish."


def tool_info(name: str, description: str, parameters: dict[str, Any]) -> ToolInfo:
    return ToolInfo(name=name, description=description, parameters=ToolParams.model_validate(parameters))


def wake_title(wake: int, day: int) -> str:
    return f"Wake {wake}, day {day}"


def as_score(
    score: float | None, outcome: float, perfect: bool | None, checks: dict[str, bool | None]
) -> Score:
    details = {"outcome": outcome, "perfect": perfect, "checks": checks}
    if score is None:
        return Score.unscored(
            explanation="The trial is too short to score, or has no expert.", metadata=details
        )
    return Score(value=score, explanation="0 is doing nothing, and 1 is the expert.", metadata=details)
