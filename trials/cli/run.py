"""`daybook run` and `daybook resume`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from trials.cli.options import (
    ApiKeyEnv,
    BaseUrl,
    Cluster,
    Folder,
    MaxCost,
    Seeds,
    Sets,
    Uncapped,
    WorkerCount,
    settings_from,
)

StudyFile = Annotated[Path | None, Argument(metavar="[STUDY.toml]", help="A study file. Flags override it.")]
Agents = Annotated[
    list[str] | None,
    Option(
        metavar="A",
        help="idle, random, apprentice, expert, outside, PROVIDER:MODEL, claude-code, codex, FILE.py:Name "
        "or command:CMD.",
    ),
]
Strategies = Annotated[list[str] | None, Option(metavar="M", help="A name, PROMPT.md, or FILE.py:Name.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The run folder. Default: one under runs/.")]
DryRun = Annotated[
    bool, Option("--dry-run", help="Estimate the cost, and say what would fit in the cap. Run nothing.")
]
Repeats = Annotated[int | None, Option(metavar="N", help="Trials of each arm on each seed.")]
MaxTrialCost = Annotated[str | None, Option(metavar="USD", help="Pause any one trial before it costs more.")]
Concurrency = Annotated[
    int | None, Option(metavar="N", help="Wakes by models or your agents at once. Default: 8.")
]
Every = Annotated[
    str | None, Option(metavar="1h", help="Wake each trial once in this time. 0 ends a schedule.")
]
Cron = Annotated[str | None, Option(metavar="EXPR", help="Wake each trial on this crontab schedule.")]
Timezone = Annotated[str | None, Option(metavar="ZONE", help="For --cron. Default: this machine's.")]
Hook = Annotated[str | None, Option(metavar="COMMAND", help="Run this on a pause, a failure and the finish.")]
AcceptEdits = Annotated[
    bool, Option("--accept-edits", help="Go on although code has been edited, and record that.")
]
AcceptLoss = Annotated[
    bool, Option("--accept-loss", help="Go on from the ledger although later work was lost.")
]
NoRegret = Annotated[bool, Option("--no-regret", help="Leave regret for a later resume or report.")]
NoReport = Annotated[bool, Option("--no-report", help="Do not make the report at the end.")]
_NOT_OF_THE_STUDY = (
    "study",
    "folder",
    "out",
    "sets",
    "accept_edits",
    "accept_loss",
    "no_regret",
    "no_report",
    "dry_run",
)


def run(
    study: StudyFile = None,
    business: Annotated[list[str] | None, Option(metavar="B", help="A name, or FILE.py:Name.")] = None,
    agent: Agents = None,
    memory: Strategies = None,
    seeds: Seeds = None,
    days: Annotated[
        int | None, Option(metavar="N", help="Length of a trial. Default: the business's own.")
    ] = None,
    repeats: Repeats = None,
    sets: Sets = None,
    out: Out = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    max_cost: MaxCost = None,
    max_trial_cost: MaxTrialCost = None,
    uncapped: Uncapped = None,
    max_turns: Annotated[int | None, Option(metavar="N", help="A model's replies in one wake.")] = None,
    max_wake_tokens: Annotated[int | None, Option(metavar="N", help="A model's tokens in one wake.")] = None,
    max_wake_seconds: Annotated[
        float | None, Option(metavar="N", help="An agent's time in one wake.")
    ] = None,
    concurrency: Concurrency = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
    every: Every = None,
    cron: Cron = None,
    timezone: Timezone = None,
    hook: Hook = None,
    accept_edits: AcceptEdits = False,
    accept_loss: AcceptLoss = False,
    no_regret: NoRegret = False,
    no_report: NoReport = False,
    dry_run: DryRun = False,
) -> None:
    """Run a study. Repeating the command resumes it.

    With no file, business, agent or strategy, it runs a small demonstration.
    """
    flags = {key: value for key, value in locals().items() if key not in _NOT_OF_THE_STUDY}
    from trials.cli import running
    from trials.running import loading
    from trials.running.session import Session

    plan, folder = loading.from_file(study, {**flags, "settings": settings_from(sets)}, out)
    if dry_run:
        from trials.cli.dry_run import show_estimate

        return show_estimate(plan)
    session = Session(plan, folder, regret=not no_regret, accept_edits=accept_edits, accept_loss=accept_loss)
    raise Exit(running.run_study(session, report=not no_report).exit_code)


def resume(
    folder: Folder,
    seeds: Seeds = None,
    repeats: Repeats = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    max_cost: MaxCost = None,
    max_trial_cost: MaxTrialCost = None,
    uncapped: Uncapped = None,
    concurrency: Concurrency = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
    every: Every = None,
    cron: Cron = None,
    timezone: Timezone = None,
    hook: Hook = None,
    accept_edits: AcceptEdits = False,
    accept_loss: AcceptLoss = False,
    no_regret: NoRegret = False,
    no_report: NoReport = False,
) -> None:
    """Go on with a run from where it stopped. More seeds or repeats extend it."""
    flags = {key: value for key, value in locals().items() if key not in _NOT_OF_THE_STUDY}
    from trials.cli import running
    from trials.running import loading
    from trials.running.session import Session

    plan, folder = loading.from_folder(folder, flags)
    session = Session(plan, folder, regret=not no_regret, accept_edits=accept_edits, accept_loss=accept_loss)
    raise Exit(running.run_study(session, report=not no_report).exit_code)
