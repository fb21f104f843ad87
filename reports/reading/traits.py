"""What tells arms apart: their agent, their memory and each of their settings."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

Arm = Mapping[str, Any]

PLAYERS = ("agent", "memory")
_SET_BY_DIFFICULTY = {"lessons", "reversals", "recall_delay"}


def _traits(arm: Arm) -> dict[str, Any]:
    edition = {"run": arm["edition"]} if arm["edition"] else {}
    return {"agent": arm["agent"], "memory": arm["memory"], **edition, **json.loads(arm["settings"])}


def differences(arms: Sequence[Arm]) -> list[str]:
    """The traits in which these arms are not all alike. A difficulty and its presets count as one."""
    traits = [_traits(arm) for arm in arms]
    names = dict.fromkeys(name for each in traits for name in each)
    differing = [name for name in names if any(each.get(name) != traits[0].get(name) for each in traits)]
    return [name for name in differing if name not in _SET_BY_DIFFICULTY or "difficulty" not in differing]


def varied(arms: Sequence[Arm]) -> dict[str, list[str]]:
    """For each business, what the study varies: agent and memory anywhere, and its own settings."""
    players = [trait for trait in PLAYERS if len({arm[trait] for arm in arms}) > 1]
    own = {arm["business"]: [each for each in arms if each["business"] == arm["business"]] for arm in arms}
    return {name: list(dict.fromkeys([*players, *differences(its)])) for name, its in own.items()}


def levels(arms: Sequence[Arm]) -> list[dict[str, str]]:
    """Each arm's level of each factor: those that its study recorded, and the settings that vary."""
    traits, found = varied(arms), []
    for arm in arms:
        settings = json.loads(arm["settings"])
        own = {name: settings.get(name) for name in traits[arm["business"]] if name in settings}
        own |= json.loads(arm["factors"] or "{}")
        for player in PLAYERS:
            # A player that is kept apart from its namesake has its folder after its name.
            named = arm[f"named_{player}"]
            own[player] = f"{own.get(player, named)}{arm[player].removeprefix(named)}"
        found.append({name: v if isinstance(v, str) else json.dumps(v) for name, v in own.items()})
    return found


def trait_label(arm: Arm, trait: str) -> str:
    return str(arm[trait]) if trait in PLAYERS else f"{trait}={_traits(arm).get(trait)}"


def labels(arms: Sequence[Arm]) -> list[str]:
    """Short names that leave out what all the arms share. An arm that would be ambiguous keeps its own."""
    traits = varied(arms)
    short = [
        "/".join(
            [arm["business"]] * (len(traits) > 1) + [trait_label(arm, t) for t in traits[arm["business"]]]
        )
        for arm in arms
    ]
    uses = Counter(short)
    return [name if name and uses[name] == 1 else arm["arm"] for name, arm in zip(short, arms, strict=True)]
