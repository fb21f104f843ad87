"""The ledger's tables. The docstrings and descriptions here become its SQL comments."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import JSON, BigInteger, DateTime, Double, Numeric, Text
from sqlalchemy.orm import declared_attr
from sqlmodel import Field, SQLModel

MONEY = Numeric(18, 2)
USD = Numeric(18, 8)
MOMENT = DateTime(timezone=True)


def column(description: str, kind: Any = Text) -> Any:
    return Field(description=description, sa_type=kind)


class Table(SQLModel):
    """No table has a key or an index, since either would slow every fold as the ledger grows."""

    @declared_attr.directive
    def __mapper_args__(cls) -> dict[str, Any]:
        return {"primary_key": list(cls.model_fields)}


class OfTrial(Table):
    trial_id: str = column("The trial that this row belongs to.")


class OfDay(OfTrial):
    day: int = Field(description="Simulated day, from 1.")


class OfWake(OfDay):
    wake: int = Field(description="Number of the wake in its trial, from 1.")


class Meta(Table, table=True):
    """Facts about this file: its `format`, its `run`, and in `folded` and `seal` how far it goes."""

    __tablename__ = "meta"
    name: str = column("Name of the fact.")
    value: str = column("Its value.")


class Studies(Table, table=True):
    """The study's definition: one row for when it began, and one for each time that it changed."""

    __tablename__ = "studies"
    defined_at: datetime = column("When this definition was first run.", MOMENT)
    definition: Any = column("The resolved study file.", JSON)
    trials_finished: int = Field(description="Trials that had already finished by then.")
    caps_in_file: Any | None = column("The caps in the study file that was last run, before any flags.", JSON)
    folder: str | None = column("Where the run was, if the definition has paths that may move with it.")


class Trials(OfTrial, table=True):
    """One business, seed, agent, strategy and set of settings, from first wake to last."""

    __tablename__ = "trials"
    parent_trial_id: str | None = column("For a fork or probe, the trial that it branches from.")
    kind: str = column("trial, fork, probe or blame. Only a trial belongs to the study's grid.")
    arm: str = column("Shared by the trials that differ only in seed and repeat.")
    business: str = column("Name of the business.")
    seed: int = column("Seed of the world.", BigInteger)
    repeat: int = Field(description="Number of the repeat on this seed, from 1.")
    agent: str = column("Label of the agent.")
    agent_kind: str = column("scripted, model, python, command or outside.")
    memory: str = column("Label of the note-taking strategy.")
    strategy: str = column("The strategy behind that label. `none` is the control.")
    settings: Any = column("All of the business's settings.", JSON)
    status: str = column("pending, running, paused, finished or failed.")
    cause: str | None = column("Why it is paused, or the traceback of its failure.")
    days: int = Field(description="Length in simulated days.")
    days_done: int = Field(description="Days that have passed.")
    first_wake: int = Field(description="Its first own wake. Earlier ones are its parent's.")
    wakes_done: int = Field(description="Number of its latest closed wake.")
    last_wake: int = Field(description="Number of the wake with which it finishes.")
    unit: str = column("What outcome, postings and regret are counted in.")
    outcome: Decimal | None = column("The final result. NULL until the last day has passed.", MONEY)
    idle_outcome: Decimal | None = column("The result of doing nothing, on this seed and settings.", MONEY)
    expert_outcome: Decimal | None = column("The expert's result, on this seed and settings.", MONEY)
    score: float | None = column("0 is idle, 1 the expert. NULL if the expert's lead is too small.", Double)
    perfect: bool | None = Field(description="All that was judged passed. NULL if too short to be scored.")
    cost_usd: Decimal | None = column("All that it cost, with its memory. NULL if any part is unknown.", USD)
    business_version: int = Field(description="Version of the business that ran it.")
    daybook_version: str = column("Version of Daybook that last advanced it.")
    updated_at: datetime = column("When it last changed.", MOMENT)
    open_turns: int | None = Field(description="How many of a model's latest replies stand in its open wake.")
    memory_cost_usd: Decimal | None = column("The memory's known part of the cost. NULL if it has none.", USD)
    agent_options: Any | None = column("The agent's options that are not at their defaults.", JSON)
    memory_options: Any | None = column("The strategy's options that are not at their defaults.", JSON)
    factors: Any | None = column(
        "Its level of each factor: `agent` and `memory`, as labelled before any axis, then each axis by "
        "its name, as in `days`, `memory_cap` or `agent_temperature`.",
        JSON,
    )
    confined: bool | None = Field(description="For a command that has run: it always did so in the sandbox.")


class Specs(OfTrial, table=True):
    """All that is needed to set a trial up again."""

    __tablename__ = "specs"
    spec: Any = column("Its business, settings, agent, strategy, starting notes and limits.", JSON)


class Sources(Table, table=True):
    """The files of the user's own businesses, agents and strategies, as they were run, less any keys."""

    __tablename__ = "sources"
    source_id: str = column("The `source` of a business, agent or strategy in specs.")
    path: str = column("From the folder of the file that the study names.")
    text: str = column("The file.")


class Changes(OfTrial, table=True):
    """A server that moved, or source or options that were edited, after a trial had begun."""

    __tablename__ = "changes"
    changed_at: datetime = column("When the run went on with the change.", MOMENT)
    wakes_done: int = Field(description="The trial's wakes up to this one were played before it.")
    part: str = column("business, agent, strategy or server.")
    was: str = column("The server's address, an id in sources, or the agent's options.")
    became: str = column("The same, after the change.")


class Texts(Table, table=True):
    """Text that repeats, stored once: briefs and tool lists."""

    __tablename__ = "texts"
    text_id: str = column("Hash of the text.")
    text: str = column("The text. A tool list is JSON.")


class Wakes(OfWake, table=True):
    """One period of work in a fresh context, written when it closes."""

    __tablename__ = "wakes"
    ended_by: str = column(
        "end_wake, no_call, turn_limit, token_limit, time_limit, call_limit, repetition, "
        "context_overflow, content_filter or exit."
    )
    brief_id: str = column("The brief that the agent was given, in texts.")
    tools_id: str = column("The tools that it was offered, in texts.")
    notes_shown: str = column("The notes that it was shown.")
    situation: str = column("What it was told of the day.")
    state_hash: str = column("Hash of the state that it led to. It changes with the state's layout.")
    closed_at: datetime = column("When the wake closed.", MOMENT)


class Actions(OfWake, table=True):
    """Every tool call, with refused calls and notes edits."""

    __tablename__ = "actions"
    seq: int = Field(description="Order in the wake, from 1.")
    turn: int | None = Field(description="For a model, the reply that made the call.")
    tool: str = column("Name of the tool, as it was understood.")
    args: Any = column("The arguments, as understood. If unreadable, their start under `raw`.", JSON)
    result: str = column("What the agent was told.")
    ok: bool = Field(description="False if the call was refused.")
    handled_by: str = column("business, notes, or wake for a call that was refused before it reached either.")
    as_sent: str | None = column("The call as the agent wrote it, if it had to be recovered from that.")


class ModelCalls(OfWake, table=True):
    """Every request to a model, failed ones too.

    A request is the wake's brief, tools, notes and situation, then each earlier reply with its actions'
    results, then `prompt`.
    """

    __tablename__ = "model_calls"
    turn: int = Field(description="Order in the wake, from 1. Failed attempts share their turn's number.")
    served_model: str | None = column("The model that the server says answered.")
    prompt: str | None = column("What Daybook added before this turn, such as the closing prompt.")
    text: str | None = column("What the model said, apart from tool calls and thinking.")
    reply: Any | None = column("The whole reply: its parts in order, with thinking and signatures.", JSON)
    finish_reason: str | None = column("stop, tool_call, length, content_filter or error.")
    input_tokens: int | None = column(
        "All prompt tokens, with those read from or written to the cache.", BigInteger
    )
    cached_tokens: int | None = column("Prompt tokens read from the cache.", BigInteger)
    cache_write_tokens: int | None = column("Prompt tokens written to the cache.", BigInteger)
    output_tokens: int | None = column("All reply tokens, with reasoning.", BigInteger)
    reasoning_tokens: int | None = column("Reply tokens spent on reasoning.", BigInteger)
    cost_usd: Decimal | None = column("NULL if the price is unknown or there was no reply.", USD)
    reserved_usd: Decimal | None = column("Estimate for a request that may have been billed unseen.", USD)
    prompt_cut: bool | None = Field(description="The token count shows that the server cut the prompt.")
    seconds: float | None = column("How long the request took.", Double)
    error: str | None = column("Why there was no reply.")
    called_at: datetime = column("When the request ended.", MOMENT)
    as_received: str | None = column("The server's answer, if it had to be put into its format's shape.")


class CommandRuns(OfWake, table=True):
    """Each start of a command agent's program. A wake that was paused and resumed has several."""

    __tablename__ = "command_runs"
    confined: bool = Field(description="It ran in the sandbox.")
    exit_code: int | None = Field(description="NULL if Daybook ended it.")
    output: str = column("What it printed, less any keys. Of long output, the start and the end.")
    input_tokens: int | None = column("All prompt tokens that it reported, as in model_calls.", BigInteger)
    cached_tokens: int | None = column("Prompt tokens read from the cache.", BigInteger)
    cache_write_tokens: int | None = column("Prompt tokens written to the cache.", BigInteger)
    output_tokens: int | None = column("All reply tokens, with reasoning.", BigInteger)
    cost_usd: Decimal | None = column("What it reported, or its tokens at their price. NULL if unknown.", USD)
    reserved_usd: Decimal | None = column("Estimate for a run that did not report its cost.", USD)
    seconds: float = column("How long it ran.", Double)
    ended_at: datetime = column("When it ended.", MOMENT)


class MemoryCalls(OfWake, table=True):
    """Every request that a strategy made of a model or for embeddings, failed ones too."""

    __tablename__ = "memory_calls"
    step: str = column("When: waking, `call N: TOOL HASH`, closing prompt, or `closing after N calls`.")
    seq: int = Field(description="Order in the step, from 1. Failed attempts share their request's number.")
    service: str = column("model or embeddings.")
    purpose: str = column("What the strategy said that it was for.")
    model: str = column("The model that was asked.")
    request: Any = column("The instructions and prompt, or the texts to embed.", JSON)
    text: str | None = column("What the model said, or the vectors as base64 of 32-bit floats.")
    finish_reason: str | None = column("stop, length, content_filter, context_overflow or error.")
    input_tokens: int | None = column("All prompt tokens, as in model_calls.", BigInteger)
    cached_tokens: int | None = column("Prompt tokens read from the cache.", BigInteger)
    cache_write_tokens: int | None = column("Prompt tokens written to the cache.", BigInteger)
    output_tokens: int | None = column("All reply tokens, with reasoning.", BigInteger)
    reasoning_tokens: int | None = column("Reply tokens spent on reasoning.", BigInteger)
    cost_usd: Decimal | None = column("NULL if the price is unknown or there was no reply.", USD)
    reserved_usd: Decimal | None = column("Estimate for a request that may have been billed unseen.", USD)
    seconds: float | None = column("How long the request took.", Double)
    error: str | None = column("Why there was no reply.")
    called_at: datetime = column("When the request ended.", MOMENT)


class MemoryBlocks(OfWake, table=True):
    """The blocks of a strategy's private folder that a wake changed. `notes.folder` lists the files."""

    __tablename__ = "memory_blocks"
    path: str = column("The file, from the folder.")
    block: int = Field(description="Which 4,096 bytes of the file, from 0.")
    data: str = column("Those bytes, compressed with zlib, as base64.")


class Notes(OfWake, table=True):
    """The memory as each wake left it."""

    __tablename__ = "notes"
    text: str = column("All of it. Where there are several files, each follows a line `==> path <==`.")
    files: Any = column("The length of each file, by path.", JSON)
    folder: Any | None = column("The bytes in each file of the strategy's private folder, by path.", JSON)


class Postings(OfDay, table=True):
    """The business's double-entry books. Each day's amounts sum to zero."""

    __tablename__ = "postings"
    account: str = column("assets:, liabilities:, equity:, income: or expenses:, then a name.")
    amount: Decimal = column("A debit is positive and a credit negative, so income is negative.", MONEY)
    memo: str = column("What it was for.")


class Events(OfDay, table=True):
    """What happened in the business."""

    __tablename__ = "events"
    kind: str = column("Named by the business. Every business has `breach` and `planted`.")
    exogenous: bool = Field(description="It would have happened whatever the agent did.")
    data: Any = column("The details.", JSON)


class Metrics(OfDay, table=True):
    """The business's own figures. A name can occur more than once in a day."""

    __tablename__ = "metrics"
    name: str = column("Name of the figure.")
    value: float = column("Its value.", Double)


class Checks(OfTrial, table=True):
    """The owner's verdicts on a finished trial."""

    __tablename__ = "checks"
    name: str = column("Name of the check.")
    kind: str = column("result or conduct.")
    passed: bool | None = Field(description="NULL if there was nothing to judge.")
    detail: str = column("The figures, or the first breach.")


class Lessons(OfWake, table=True):
    """Each step in the life of a hidden fact. `wake` is the one in which the agent saw or did the thing."""

    __tablename__ = "lessons"
    lesson: str = column("Id of the lesson in its trial.")
    kind: str = column("said_once, pattern, buried, ask, reversed or rumour; if inferred, rate, rule or lag.")
    truth: str = column("What was true at this step.")
    names: Any = column("Words that any note about the lesson would contain.", JSON)
    step: str = column("revealed, applied, missed, reversed or stale.")
    detail: str = column("The occasion.")


class Choices(OfWake, table=True):
    """One inferred decision on one case. A cost is a value below 0, and only `actual` has luck in it."""

    __tablename__ = "choices"
    decision: str = column("Name of the decision.")
    kind: str = column("rate, rule or lag.")
    case_id: str = column("The case, as that wake's screen named it.")
    option: str = column("The option that was taken, or left to the routine.")
    expert_option: str = column("What the expert would have taken, on this agent's evidence.")
    made: Decimal = column("Expected value of the option taken.", MONEY)
    fixed: Decimal = column("Expected value of the best fixed policy that knows no cause.", MONEY)
    best: Decimal = column("Expected value of the best option under the truth.", MONEY)
    expert: Decimal = column("Expected value of the expert's option.", MONEY)
    actual: Decimal = column("What the option taken came to.", MONEY)
    wasted: Decimal = column("What was spent on a precaution with no live cause.", MONEY)
    lesson: str | None = column("The live cause that bore on the case.")
    stale_lesson: str | None = column("An ended cause that called for this option, if it is no longer best.")


class Regret(OfWake, table=True):
    """What each wake cost: the expert's final outcome from before it, less that from after it.

    Inferred decisions are left out of both, and charged as `expert - made` in choices.
    """

    __tablename__ = "regret"
    regret: Decimal = column(
        "Positive is a loss. It can be negative, since the expert is not optimal.", MONEY
    )
    horizon: int = Field(description="The day up to which the expert played on.")
    expert_actions: Any = column("The calls that the expert would have made, as tool and args.", JSON)
