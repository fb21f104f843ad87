"""`daybook suite`."""

from typing import Annotated, Literal

from typer import Exit, Option

from trials.cli.options import (
    ApiKeyEnv,
    BaseUrl,
    Cluster,
    Json,
    MaxCost,
    Uncapped,
    WorkerCount,
    settings_from,
)
from trials.cli.ranking import show_ranking
from trials.cli.run import Agents, Concurrency, DryRun, Hook, Out, Strategies, StudyFile

_NOT_OF_THE_STUDY = ("study", "size", "tuning", "sets", "out", "dry_run", "as_json")


def suite(
    study: StudyFile = None,
    agent: Agents = None,
    memory: Strategies = None,
    size: Annotated[
        Literal["quick", "full"],
        Option(case_sensitive=False, help="quick is fleet, and full adds stores and cash."),
    ] = "quick",
    tuning: Annotated[bool, Option("--tuning", help="Play the seeds for tuning, not for reporting.")] = False,
    sets: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="An option, such as memory.cap or agent.temperature."),
    ] = None,
    out: Out = None,
    base_url: BaseUrl = None,
    api_key_env: ApiKeyEnv = None,
    max_cost: MaxCost = None,
    uncapped: Uncapped = None,
    concurrency: Concurrency = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
    hook: Hook = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Run the standard suite for an agent and strategy, and write a results file that `report` can rank.

    A study file can give them options. Repeating the command resumes it.
    """
    flags = {key: value for key, value in locals().items() if key not in _NOT_OF_THE_STUDY}
    from reports.reading.suite import Suite
    from trials.cli import running
    from trials.cli.dry_run import show_estimate
    from trials.running import suite as suites
    from trials.running.session import Session

    chosen = Suite(size, tuning)
    plan, folder = suites.load(chosen, study, {**flags, "settings": settings_from(sets)}, out)
    if dry_run:
        return show_estimate(plan, whole=True)
    if warning := suites.check_cap(chosen, plan):
        running.say(warning)
    ending = running.run_study(Session(plan, folder, regret=False), report=False, repeat=True)
    if any(trial.status != "finished" for trial in ending.status.trials if trial.kind == "trial"):
        raise Exit(ending.exit_code or 3)
    files = suites.write_results(chosen, plan, folder)
    show_ranking(files, as_json=as_json)
    running.say("".join(f"\nResults: {file}" for file in files) + f"\nIn depth: daybook report {folder}")
    raise Exit(ending.exit_code)
