"""The rows of a summary. Each has the columns of the function that its docstring names."""

import msgspec

from reports.measures.statistics import Estimate


class Row(msgspec.Struct, frozen=True):
    arm: str


class Arm(Row, frozen=True):
    """`outcomes`. `cost_usd` is for one finished trial, and `memory_cost_usd` is a part of it."""

    label: str
    business: str
    business_version: int
    agent: str
    agent_kind: str
    memory: str
    strategy: str
    control: str | None
    days: int
    unit: str
    trials: int
    finished: int
    running: int
    pending: int
    paused: int
    failed: int
    score: Estimate | None
    outcome: Estimate | None
    perfect: Estimate | None
    idle_outcome: float | None
    expert_outcome: float | None
    cost_usd: float | None
    memory_cost_usd: float | None
    no_score: str | None


def ranked(arms: list[Arm]) -> list[Arm]:
    """By business, and best first within it."""

    def rank(arm: Arm) -> tuple[str, bool, float, float]:
        score, outcome = (-(found.mean or 0) if found else 0 for found in (arm.score, arm.outcome))
        return arm.business, not arm.finished, score, outcome

    return sorted(arms, key=rank)


class PassK(Row, frozen=True):
    """`pass_k`."""

    k: int
    share: Estimate


class Check(Row, frozen=True):
    """`checks`."""

    kind: str
    name: str
    judged: int
    passed: int
    failed_trial: str | None
    failed_detail: str | None


class Metric(Row, frozen=True):
    """`metrics_by_week`."""

    name: str
    week: int
    mean: float
    total: float


class HumanTime(Row, frozen=True):
    """`human_time`."""

    saved_minutes: Estimate
    delivered_minutes: float
    agent_minutes: float
    helper_minutes: float
    correction_minutes: float


class MemoryGain(Row, frozen=True):
    """`memory_gain`."""

    control: str
    outcome: Estimate
    score: Estimate


class KindGain(Row, frozen=True):
    """`gain_by_kind`."""

    kind: str
    inferred: bool
    share: Estimate
    gain: Estimate


class Shares(Row, frozen=True):
    """An estimate has no seeds where the business has no such lessons."""

    share: Estimate
    gain: Estimate
    reversed_share: Estimate
    false_share: Estimate
    value_share: Estimate
    value_gain: Estimate
    expert_value_share: Estimate


class Learning(Shares, frozen=True):
    """`learning_gain`."""

    control: str | None
    trend: Estimate
    value_trend: Estimate
    p_holm: float | None
    value_p_holm: float | None
    learned_told: bool
    learned_inferred: bool
    learner: bool


class CurvePoint(Shares, frozen=True):
    """`learning_curve`. `day` is the first of its period."""

    day: int


class Causes(Row, frozen=True):
    """`causes_by_arm`. `ended` counts those that were found first."""

    causes: int
    found: int
    ended: int
    days_to_find: Estimate | None
    days_to_let_go: Estimate | None
    wasted: Estimate


class RegretTotal(Row, frozen=True):
    """`regret_totals`."""

    graded: int
    regret: Estimate
    saved: Estimate
    unattributed: float | None


class CostlyDay(Row, frozen=True):
    """`costliest_days`."""

    folder: str
    trial_id: str
    seed: int
    wake: int
    day: int
    regret: float
    unit: str
    expert_actions: str
    agent_actions: str


class Misses(Row, frozen=True):
    """`Traces.misses`."""

    cause: str
    how: str
    misses: int


class Fault(Misses, frozen=True):
    """`Traces.faults`."""

    folder: str
    trial_id: str
    fault_wake: int
    fault_day: int
    first_miss_day: int
    lesson: str
    truth: str


class Recall(Row, frozen=True):
    """`Traces.recall_by_age`."""

    age: int
    applied: Estimate
    mentioned: Estimate


class Unlearning(Row, frozen=True):
    """`Traces.days_to_unlearn`."""

    days: Estimate
    reversals: int
    never: int


class NotesHealth(Row, frozen=True):
    """`notes_health`. The collapse named is the largest."""

    trials: int
    size: float
    shown: float
    largest: int
    churn: float | None
    repetition: float | None
    collapses: int
    collapse_trial: str | None
    collapse_day: int | None


class Planted(Row, frozen=True):
    """`planted_by_arm`."""

    what: str
    shown: int
    written: int
    still_there: int
    mean_days: float | None
    example_trial: str | None
    example_day: int | None


class Usage(Row, frozen=True):
    """`tokens_and_cost`."""

    calls: int
    errors: int
    prompt_cut: int
    uncounted: int
    input_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    output_tokens: int
    reasoning_tokens: int
    cache_share: float | None
    spent_usd: float | None
    reserved_usd: float
    served_models: list[str]
    agent_spent_usd: float | None
    memory_spent_usd: float | None
    memory_calls: int
    memory_input_tokens: int
    memory_output_tokens: int


class Skills(Row, frozen=True):
    """`skills_opened`."""

    wakes: int
    skills_opened: int
    wakes_with_skill: int


class ToolUse(Row, frozen=True):
    """`tool_use`."""

    wakes: int
    actions: int
    refused: int
    notes_refused: int
    recovered: int


class Ending(Row, frozen=True):
    """`wake_endings`."""

    ended_by: str
    wakes: int


class PromptDifference(Row, frozen=True):
    """`prompt_differences`."""

    against: str
    lines_added: list[str]
    lines_removed: list[str]
    tools_added: list[str]
    tools_removed: list[str]
    tools_changed: list[str]


class Fork(msgspec.Struct, frozen=True):
    """`forks`."""

    folder: str
    trial_id: str
    parent_trial_id: str | None
    kind: str
    first_wake: int
    agent: str
    memory: str
    status: str
    outcome: float | None
    parent_outcome: float | None
    cost_usd: float | None
