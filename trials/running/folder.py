"""Sets a run folder up for a study: new, extended, or as it was left."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from ledger.files import LEDGER, WORKING, LedgerHeld, spool_path
from trials.errors import BadInput
from trials.play import ledger_rows
from trials.play.spec import Progress, TrialSpec
from trials.storage.store import Store
from trials.study import resolve
from trials.study.expand import Plan, digest

STUDY = "study.toml"
LOG = "daybook.log"


def require_usable(folder: Path) -> None:
    """Refuse a folder in which a run would write over someone's files."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file, not a folder.")
    if not ((folder / WORKING).is_dir() or (folder / LEDGER).exists()):
        for name in (STUDY, "notes", "report.html", LOG):
            if (folder / name).exists():
                raise BadInput(f"{folder} holds a {name} that is not from a run. Choose another --out.")


def open_store(folder: Path) -> Store:
    """The folder's working state, rebuilt from the ledger if only that was kept."""
    from trials.replay.restore import restore

    if (folder / LEDGER).exists():
        from ledger.connection import format_of

        # The spool has its own format number, and a run does not need the ledger.
        with suppress(LedgerHeld):
            format_of(folder / LEDGER, patience=0)
    restore(folder)
    return Store(folder)


def trials_shared(folder: Path, plan: Plan) -> int:
    """How many trials the folder holds, if the plan has them all, and otherwise 0."""
    if not spool_path(folder).exists():
        return 0
    with Store(folder) as store:
        held = {_identity(spec) for spec in store.specs().values() if spec.kind == "trial"}
    return len(held) if held <= set(map(_identity, plan.trials)) else 0


def enrol(store: Store, plan: Plan) -> None:
    """Add the plan's new trials. The trials that the folder has must all be in the plan, unchanged."""
    everything = store.specs()
    known = {_identity(spec): spec for spec in everything.values() if spec.kind == "trial"}
    planned = {_identity(spec): spec for spec in plan.trials}
    for identity, old in known.items():
        if identity not in planned:
            raise BadInput(_refusal(store.folder, old, plan.trials))

    definition = plan.definition()
    draft = store.folder / WORKING / STUDY
    draft.write_text(tomli_w.dumps(definition, multiline_strings=True), encoding="utf-8")
    draft.replace(store.folder / STUDY)
    with store.spool.transaction():
        progress = store.all_progress()
        for identity, spec in planned.items():
            if identity in known:
                spec = msgspec.structs.replace(spec, trial_id=known[identity].trial_id)
                if spec != known[identity]:
                    store.keep_spec(spec)
                    store.announce(spec, progress[spec.trial_id])
                continue
            if spec.trial_id in everything:
                spec = msgspec.structs.replace(spec, trial_id=f"{spec.trial_id}-{digest(identity)}")
            store.enrol(spec, Progress())
        text = json.dumps(definition)
        if store.read("study", "", str) != [text]:
            store.keep("study", "", text)
            finished = sum(each.status == "finished" for each in progress.values())
            store.spool.append(
                {
                    "studies": [
                        {"defined_at": ledger_rows.now(), "definition": text, "trials_finished": finished}
                    ]
                }
            )


def _fields(spec: TrialSpec) -> dict[str, Any]:
    """All that decides a trial's result. Where its files and its model's server are does not."""
    agent, memory = spec.agent, spec.memory
    return {
        "businesses": spec.business_name,
        "the business's version": spec.business_version,
        "agents": resolve.short(agent.name),
        "the agent's label": agent.label,
        **{f"the agent's {key}": value for key, value in resolve.fixed_options(agent).items()},
        "memory": resolve.short(memory.name),
        "the strategy's label": memory.label,
        **{f"the strategy's {key}": value for key, value in sorted(memory.options.items())},
        "the starting notes": memory.notes,
        **dict(sorted(spec.settings.items())),
        **msgspec.structs.asdict(spec.limits),
        "seeds": spec.seed,
        "repeats": spec.repeat,
    }


def _identity(spec: TrialSpec) -> bytes:
    return msgspec.json.encode(_fields(spec), order="sorted")


def _refusal(folder: Path, old: TrialSpec, planned: list[TrialSpec]) -> str:
    had = _fields(old)

    def differences(spec: TrialSpec) -> list[tuple[str, Any]]:
        now = _fields(spec)
        return [(key, now.get(key)) for key in had | now if had.get(key) != now.get(key)]

    def shown(value: Any) -> str:
        return "the default" if value is None else repr(value)[:60]

    field, value = min(map(differences, planned), key=len)[0]
    return (
        f"{folder} holds another study: its trial {old.trial_id} has {shown(had.get(field))} for {field}, "
        f"and this study has {shown(value)}. Seeds and arms can be added to a study, but none changed or "
        "left out. To start afresh, choose another --out."
    )
