"""Adds a plan's trials to a folder, so long as those that it already has are still the same thing."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from ledger.locks import VANISHED
from trials.errors import BadInput
from trials.models.options import CONNECTION
from trials.play import catalog
from trials.play.spec import Change, Progress, TrialSpec
from trials.play.tools import to_json
from trials.replay import places
from trials.replay.behaviour import behaviour_of
from trials.running.scheduler import STOPPED
from trials.storage.store import Store
from trials.study import identity
from trials.study.expand import Plan, digest

_ADVICE = (
    "Undo the edit, or choose another --out. To go on with both in one arm, and have that recorded, "
    "resume with --accept-edits."
)


def require_same_study(store: Store, plan: Plan, *, accept_edits: bool) -> None:
    """The folder's trials must all be in the plan. Their source may differ only to mend a bug."""
    finder, progress = places.Finder(store.folder), store.all_progress()
    recorded = [finder.spec(spec) for spec in store.specs().values() if spec.kind == "trial"]
    recorded = identity.relabelled(recorded, plan.trials)
    now = {spec.business_name: spec.business for spec in plan.trials}
    for name, spec in {spec.business_name: spec for spec in recorded if spec.business_name in now}.items():
        places.runnable(replace(spec, business=now[name]), store.folder)
    planned = {identity.place(spec): spec for spec in plan.trials}
    broken = {part for spec in recorded for part in _perhaps_at_fault(spec, progress[spec.trial_id])}
    for old in recorded:
        new, fixed = (
            planned.get(identity.place(old)),
            progress[old.trial_id].has_begun(old) and not accept_edits,
        )
        if not new or (fixed and identity.key(new) != identity.key(old)):
            raise BadInput(_another_study(store, old, plan.trials))
        if fixed:
            require_unedited(old, replace(new, trial_id=old.trial_id), mending=broken)


def require_unedited(
    old: TrialSpec, new: TrialSpec, *, advice: str = _ADVICE, mending: Container[tuple[str, str]] = ()
) -> None:
    """Refuse a change of source, unless that part is being mended, and a move that nobody named."""
    for change in identity.changes(old, new):
        is_named = "base_url" in new.agent.options or change in identity.memory_moves(old, new)
        if change.part == "server" and not is_named:
            raise BadInput(
                f"the environment now sends {new.agent.label} to {change.became or 'its provider'}, and "
                f"{old.trial_id} was played on {change.was or 'the provider'}. Set it as it was, or name the "
                "server with --base-url."
            )
        if change.part != "server" and _part(old, change.part) not in mending:
            raise BadInput(f"{_edited(new, change)} {advice}")


def _part(spec: TrialSpec, part: str) -> tuple[str, str]:
    return part, spec.agent.label if part == "agent" else spec.memory.label


def _perhaps_at_fault(spec: TrialSpec, progress: Progress) -> Iterator[tuple[str, str]]:
    """A class's bug fails its trial. A command's bug pauses it."""
    cause = progress.cause or ""
    if progress.status == "failed":
        yield _part(spec, "agent")
        yield _part(spec, "strategy")
    elif (spec.agent.kind, progress.status) == ("command", "paused") and cause not in (STOPPED, VANISHED):
        yield _part(spec, "agent")


def _edited(spec: TrialSpec, change: Change) -> str:
    if change.part == "agent":
        files = [source.entry for source in identity.agent_sources(spec.agent)]
    else:
        files = [catalog.strategy_source(spec.memory.name).entry]
    where = " or ".join(str(file) for file in files if file.is_absolute())
    return (
        f"the source of the {change.part} {_part(spec, change.part)[1]} has changed since {spec.trial_id} "
        f"was run{f', in {where} or a module that it imports' if where else ''}."
    )


def _another_study(store: Store, old: TrialSpec, planned: list[TrialSpec]) -> str:
    had = identity.traits(old)

    def differences(spec: TrialSpec) -> list[tuple[str, Any]]:
        now = identity.traits(spec)
        return [(key, now.get(key)) for key in had | now if had.get(key) != now.get(key)]

    def shown(value: Any) -> str:
        return "the default" if value is None else repr(value)[:60]

    field, value = min(map(differences, planned), key=len)[0]
    is_option = identity.place(old) in map(identity.place, planned)
    return (
        f"{store.folder} holds another study: its trial {old.trial_id} has {shown(had.get(field))} for "
        f"{field}, and this study has {shown(value)}. Seeds and arms can be added to a study, but none "
        "changed or left out. To start afresh, choose another --out."
        + (" To go on with this change, and have it recorded, give --accept-edits." if is_option else "")
    )


def trials_to_play(store: Store, plan: Plan) -> list[TrialSpec]:
    progress = store.all_progress()
    finished = {
        identity.place(spec)
        for spec in identity.relabelled(store.specs().values(), plan.trials)
        if progress[spec.trial_id].status == "finished" and spec.kind == "trial"
    }
    return [spec for spec in plan.trials if identity.place(spec) not in finished]


def enrol(store: Store, plan: Plan) -> tuple[set[str], set[Change]]:
    """Gives the ids of the new trials, and the changes that were recorded for the others."""
    recorded, progress = store.specs(), store.all_progress()
    renamed = identity.relabelled(recorded.values(), plan.trials)
    known = {identity.place(spec): recorded[spec.trial_id] for spec in renamed if spec.kind == "trial"}
    behaviours = {_world(spec): spec.identity.business for spec in known.values()}
    added, noted, successors = set(), set(), {}
    for spec in plan.trials:
        if _world(spec) not in behaviours:
            behaviours[_world(spec)] = behaviour_of(spec)
    with store.transaction():
        for spec in plan.trials:
            spec = places.placed(identity.identified(spec, behaviours[_world(spec)]), store.folder)
            if old := known.get(key := identity.place(spec)):
                successors[old.arm] = (old, spec)
                noted |= respecify(store, old, replace(spec, trial_id=old.trial_id), progress[old.trial_id])
                continue
            if spec.trial_id in recorded:
                spec = replace(spec, trial_id=f"{spec.trial_id}-{digest(key)}")
            store.enrol(spec, Progress())
            added.add(spec.trial_id)
        for old in recorded.values():
            if old.kind != "trial":
                noted |= respecify(store, old, _following(old, successors), progress[old.trial_id])
        for spec in {spec.arm: spec for spec in plan.trials}.values():
            store_sources(store, spec)
    return added, noted


def _world(spec: TrialSpec) -> tuple[str, str]:
    return spec.business_name, to_json(spec.settings)


def respecify(store: Store, old: TrialSpec, new: TrialSpec, progress: Progress) -> set[Change]:
    """Give a trial its new spec. Gives the changes that come after it had begun, which are recorded."""
    new = replace(new, release=old.release)
    changes = identity.changes(old, new) if progress.has_begun(old) else []
    if new != old:
        store.enrol(new, progress, changes)
    return set(changes)


def _following(branch: TrialSpec, successors: Mapping[str, tuple[TrialSpec, TrialSpec]]) -> TrialSpec:
    """A branch moves with a server that it shares with an arm, and is mended with code that it shares."""
    agent, memory = branch.agent, branch.memory
    for old, new in successors.values():
        if agent.kind == "model" and _server(branch) == _server(old) and old.agent != new.agent:
            own = {key: value for key, value in agent.options.items() if key not in CONNECTION}
            shared = {key: value for key, value in new.agent.options.items() if key in CONNECTION}
            agent = replace(agent, options=own | shared, server=new.agent.server)
        elif (branch.agent.name, branch.agent.source) == (old.agent.name, old.agent.source) and (
            agent.kind == "python" or agent.options == old.agent.options
        ):
            agent = replace(agent, name=new.agent.name, source=new.agent.source)
        if (branch.memory.name, branch.memory.source) == (old.memory.name, old.memory.source):
            memory = replace(memory, name=new.memory.name, source=new.memory.source)
            if branch.memory.options == old.memory.options:
                memory = replace(memory, options=new.memory.options)
    return replace(branch, agent=agent, memory=memory)


def _server(spec: TrialSpec) -> tuple[object, ...]:
    return spec.agent.name, spec.agent.options.get("base_url"), spec.agent.options.get("api_key_env")


def store_sources(store: Store, spec: TrialSpec) -> None:
    for source in identity.agent_sources(spec.agent):
        places.store_source(store, source)
    if spec.memory.name not in catalog.built_in_strategies():
        places.store_source(store, catalog.strategy_source(spec.memory.name))
