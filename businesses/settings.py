"""The settings that every business has."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

MAX_DAYS = 3653


class Preset(NamedTuple):
    """What one `difficulty` stands for."""

    lessons: int
    reversals: int
    recall_delay: int


class Settings(BaseModel):
    """A world adds settings of its own in a subclass."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    days: int = Field(ge=1, le=MAX_DAYS, description="Length of the trial in calendar days.")
    difficulty: Literal["easy", "standard", "hard"] = "standard"
    lessons: int = Field(ge=0, le=200, description="Lessons in a trial of the default length.")
    reversals: int = Field(ge=0, le=200, description="How many of those stop being true.")
    recall_delay: int = Field(ge=0, le=365, description="Days from a lesson to its first use.")
    feedback: Literal["none", "outcome", "coached"] = "outcome"
    ask_hint: bool = True
    house_rules: Literal["scattered", "stated"] = "scattered"
    manual: Literal["in-brief", "indexed", "on-file"] = "indexed"
