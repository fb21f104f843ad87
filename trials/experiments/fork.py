"""Roll a trial back to a morning, and go on with another agent, strategy or notes."""

from typing import Any

from msgspec.structs import replace

from memory import NotesRefusal
from trials.errors import BadInput
from trials.experiments.branch import Morning, add_branch, folder_on
from trials.play import catalog
from trials.play.spec import AgentSpec, MemorySpec, TrialSpec
from trials.play.trial import starting_files
from trials.running.session import Session
from trials.study import identity
from trials.study.expand import digest, slug
from trials.study.services import SERVICE_OF


def starting_memory(
    chosen: MemorySpec, parent: TrialSpec, morning: Morning, notes: dict[str, str] | None
) -> MemorySpec:
    """The strategy with the given notes, or else with those that the trial had that morning."""
    own = notes is None and chosen.name == parent.memory.name
    if notes is None:
        notes = {} if chosen.name in ("none", "coached") else morning.notes
    memory = replace(
        chosen,
        options=_models_kept(chosen, parent.memory) | chosen.options,
        notes=notes,
        notes_are_own=own,
        folder_from=folder_on(parent, morning.wake) if own else None,
    )
    try:
        starting_files(memory)
    except NotesRefusal as refusal:
        raise BadInput(
            f"{chosen.label} cannot start from those notes. {refusal} Give others with --notes."
        ) from None
    return memory


def _models_kept(chosen: MemorySpec, parent: MemorySpec) -> dict[str, Any]:
    """A change of strategy is no change of the models that it is lent."""
    both = set(catalog.strategy(chosen.name).uses).intersection(catalog.strategy(parent.name).uses)
    return {key: value for key, value in parent.options.items() if SERVICE_OF.get(key) in both}


def add_fork(
    session: Session, parent: TrialSpec, morning: Morning, agent: AgentSpec, memory: MemorySpec
) -> str:
    """The same fork has the same id, so asking for it again resumes it."""
    asked = identity.key(replace(parent, agent=agent, memory=memory))
    for spec in session.store.specs().values():
        place = (spec.kind, spec.parent, spec.first_wake)
        if place == ("fork", parent.trial_id, morning.wake) and identity.key(spec) == asked:
            trial_id = spec.trial_id
            break
    else:
        trial_id = _new_id(parent, morning, agent, digest(morning.wake, asked))
    arm = f"{parent.arm}/fork/day={morning.day}/{agent.label}/{memory.label}"
    return add_branch(
        session, parent, morning, trial_id=trial_id, kind="fork", arm=arm, agent=agent, memory=memory
    )


def _new_id(parent: TrialSpec, morning: Morning, agent: AgentSpec, mark: str) -> str:
    stem = parent.trial_id
    if agent.kind == "outside":
        # An outside agent is told its trial's id, and the parent's may have the seed in it.
        stem = f"{slug(parent.arm)}-{digest(parent.trial_id)}"
    return f"{stem}-fork-d{morning.day}-{mark}"
