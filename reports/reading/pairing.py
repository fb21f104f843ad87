"""Which arm of a new run stands for which of an old one. Only arms in the same world are ever paired."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from reports.reading.naming import arms_named
from reports.reading.results import Result

Arm = list[Result]
"""An arm's trials, which share all but their seed and results."""

_LIKENESSES: tuple[Callable[[Result], Hashable], ...] = (
    lambda trial: trial.arm,
    lambda trial: (trial.agent, trial.memory),
    lambda trial: trial.memory,
    lambda trial: trial.agent,
    lambda trial: None,
)
"""From the surest to the last resort, which pairs the only two arms that a world has left."""


class Unlike(Exception):
    """Two sets of results cannot be set side by side. The message says why."""


class Pairing(NamedTuple):
    pairs: list[tuple[Arm, Arm]]
    only_new: list[str]


def chosen(results: Sequence[Result], names: Sequence[str], where: object) -> list[Arm]:
    """With no names, every arm."""
    arms: dict[str, Arm] = {}
    for trial in results:
        arms.setdefault(trial.arm, []).append(trial)
    if not arms:
        raise Unlike(f"{where} has no trials.")
    wanted = arms_named(((t.arm, t.business, t.agent, t.memory) for t, *_ in arms.values()), names, where)
    return [arm for name, arm in arms.items() if name in wanted]


def paired(old: Sequence[Arm], new: Sequence[Arm]) -> Pairing:
    """Every old arm gets a partner, or the whole is refused: one that was dropped must not pass unseen."""
    pairs, left, right = [], list(old), list(new)
    for likeness in _LIKENESSES:
        before, after = _grouped(left, likeness), _grouped(right, likeness)
        for key, (arm, *rivals) in before.items():
            if not rivals and len(partners := after.get(key, [])) == 1:
                pairs.append((arm, partners[0]))
                left.remove(arm)
                right.remove(partners[0])
    if left:
        raise Unlike(_no_partner(left[0][0], [arm[0] for arm in right]))
    for arm, partner in pairs:
        require_same_play(arm, partner)
    return Pairing(sorted(pairs, key=lambda pair: pair[0][0].arm), [arm[0].arm for arm in right])


def require_same_play(old: Arm, new: Arm) -> None:
    """A business can be edited without a new version. Then it does something else on the same seeds."""
    if not {trial.seed for trial in old} & {trial.seed for trial in new}:
        raise Unlike(f"{old[0].arm} and {new[0].arm} have no seed in common. Run both on the same seeds.")
    ends = {t.seed: (t.idle_outcome, t.expert_outcome) for t in old if t.idle_outcome is not None}
    moved = any(
        ends[t.seed] != (t.idle_outcome, t.expert_outcome)
        for t in new
        if t.seed in ends and t.idle_outcome is not None
    )
    if moved or len({old[0].behaviour, new[0].behaviour} - {""}) > 1:
        raise Unlike(
            f"the worlds are unlike: {old[0].business} does not behave the same in both, although its "
            "version and settings are the same. Was its code edited?"
        )


def _world(trial: Result) -> dict[str, object]:
    return {"business": trial.business, "version": trial.business_version, **trial.settings}


def _grouped(arms: Iterable[Arm], likeness: Callable[[Result], Hashable]) -> dict[Hashable, list[Arm]]:
    groups: dict[Hashable, list[Arm]] = {}
    for arm in arms:
        groups.setdefault((repr(sorted(_world(arm[0]).items())), likeness(arm[0])), []).append(arm)
    return groups


def _no_partner(alone: Result, spare: list[Result]) -> str:
    advice = "Choose the arms with --old-arm and --new-arm."
    if not spare:
        return f"{alone.arm} has no partner in the new run. {advice}"
    if alike := [other.arm for other in spare if _world(other) == _world(alone)]:
        return (
            f"it is not clear whether {alone.arm} is to be compared with {' or '.join(alike[:8])}. {advice}"
        )
    was = _world(alone)

    def differences(other: Result) -> list[str]:
        now = _world(other)
        keys = [key for key in was | now if was.get(key) != now.get(key)]
        return [f"{key} was {was.get(key)} and is {now.get(key)}" for key in keys]

    kin = [other for other in spare if other.business == alone.business]
    nearest = min(map(differences, kin), key=len) if kin else differences(spare[0])[:1]
    return f"the worlds are unlike: for {alone.arm}, {', '.join(nearest)}."
