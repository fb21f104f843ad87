"""The standard suite as a study, and its results files once it has been played."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reports.reading.suite import MAX_TURNS, Suite
from trials.errors import BadInput
from trials.models.options import CONNECTION
from trials.play.spec import VERSION, TrialSpec
from trials.running import loading
from trials.study.estimate import ample_cap, estimate, priced_total
from trials.study.expand import Plan, digest, slug
from trials.study.identity import short
from trials.study.schema import combine, read_study

_FIXED = {"businesses", "seeds", "repeats", "max_turns", "max_wake_tokens", "max_wake_seconds"}


def load(suite: Suite, path: Path | None, flags: Mapping[str, Any], out: Path | None) -> tuple[Plan, Path]:
    """The sizes share a folder, so that a full run does not pay again for the quick one."""
    written = combine(read_study(path.expanduser()) if path else {}, {}, str(path))
    if fixed := sorted(written.model_fields_set & _FIXED):
        raise BadInput(f"{path}: the suite fixes {fixed[0]}. Leave it out, or use `daybook run`.")
    if not (flags.get("agent") or "agents" in written.model_fields_set):
        raise BadInput(
            "say who plays: daybook suite --agent PROVIDER:MODEL, or --agent apprentice to try it."
        )
    flags = {**flags, "businesses": list(suite.worlds), "seeds": suite.seeds}
    if out is None:
        plan = loading.from_file(path, flags)[0]
        players = path.stem if path else "-".join([*plan.agents, *plan.memory])
        out = Path("runs", "suite" + "-tuning" * suite.tuning + f"-{slug(players)}")
    plan, folder = loading.from_file(path, flags, out)
    for spec in plan.trials:
        _require_as_fixed(suite, spec)
    if suite.size == "quick" and any(folder.glob(f"{Suite('full', suite.tuning).name}-*.json")):
        raise BadInput(
            f"{folder} holds the full size, and has the quick one's results too. Give --size full."
        )
    return plan, folder


def _require_as_fixed(suite: Suite, spec: TrialSpec) -> None:
    version, settings = suite.worlds[spec.business_name]
    due = {"version": version, "max_turns": MAX_TURNS, **settings}
    found = {"version": spec.business_version, "max_turns": spec.limits.max_turns, **spec.settings}
    for key in due | found:
        if due.get(key) != found.get(key):
            raise BadInput(
                f"{suite.name} fixes {key} at {due.get(key)} in {spec.business_name}, and here it is "
                f"{found.get(key)}. For other settings, use `daybook run`."
            )


def check_cap(suite: Suite, plan: Plan) -> str | None:
    """Part of the suite gives no figure. So a default cap that is too low is refused. Gives any warning."""
    if (cost := priced_total(estimate(plan))) <= plan.study.cap:
        return None
    over = f"{suite.name} is estimated at ${cost:,.2f}, which is over the"
    if plan.study.max_cost is None:
        raise BadInput(
            f"{over} default cap of ${plan.study.cap}. Allow it with --max-cost {ample_cap(cost)}."
        )
    return f"{over} cap of ${plan.study.cap}. It may pause before there is a figure."


def write_results(suite: Suite, plan: Plan, folder: Path) -> list[Path]:
    """A file for each agent with each strategy. A full run writes the quick size's files too."""
    players = {(spec.agent.label, spec.memory.label): spec for spec in plan.trials}
    stems = Counter(slug("-".join(labels)) for labels in players)
    paths = []
    for labels, spec in players.items():
        stem = slug("-".join(labels))
        stem += f"-{digest(labels)}" * (stems[stem] > 1)
        for each in dict.fromkeys([suite._replace(size="quick"), suite]):
            _write(each, spec, folder, path := folder / f"{each.name}-{stem}.json")
        paths.append(path)
    return paths


def _write(suite: Suite, spec: TrialSpec, folder: Path, path: Path) -> None:
    # Imported only now, to keep Polars out of the process while it plays.
    from reports.reading.results import Bill, read_account, read_results
    from reports.summary import suite_file

    agent, memory = spec.agent, spec.memory
    own = [
        trial
        for trial in read_results(folder)[0]
        if (trial.agent, trial.memory) == (agent.label, memory.label) and trial.business in suite.worlds
    ]
    trials = [
        suite_file.Played(t.business, t.seed, t.outcome, t.idle_outcome, t.expert_outcome)
        for t in own
        if t.outcome is not None and t.idle_outcome is not None and t.expert_outcome is not None
    ]
    suite_file.require_whole(suite, trials, f"the ledger in {folder}")
    account, free = read_account(folder, [trial.arm for trial in own]), Bill(0, 0, 0)
    agents_bill = account.agent or (free if agent.kind == "scripted" else Bill(None, 0, 0))
    cautions = {
        "Its code or options were edited during the run.": account.edited,
        "It ran outside the sandbox, so it could have kept more than its notes.": account.unconfined,
        "It began with notes.": bool(memory.notes),
        "The model that was served changed during the run.": len(account.served_models) > 1,
        "It played from outside, so Daybook cannot tell what else it remembered.": agent.kind == "outside",
    }
    options = {k: v for k, v in agent.options.items() if agent.kind != "model" or k not in CONNECTION}
    results = suite_file.SuiteResults(
        format=suite_file.FORMAT,
        suite=suite.name,
        daybook_version=VERSION,
        score=suite_file.figure(trials),
        agent=suite_file.Part(agent.label, short(agent.name), _public(options), agent.source, agents_bill),
        memory=suite_file.Part(
            memory.label, short(memory.name), _public(memory.options), memory.source, account.memory or free
        ),
        served_models=account.served_models,
        cautions=[text for text, applies in cautions.items() if applies],
        trials=trials,
    )
    suite_file.write(results, path)


def _public(value: Any) -> Any:
    """Options as they may be published: with no server's address, and only the last part of a path."""
    if isinstance(value, dict):
        return {key: _public(item) for key, item in value.items() if key not in ("base_url", "api_key_env")}
    if isinstance(value, list):
        return [_public(item) for item in value]
    return (
        Path(value).name if isinstance(value, str) and value.startswith("/") and "\n" not in value else value
    )
