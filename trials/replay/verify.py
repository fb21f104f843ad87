"""Plays a trial's past again, and proves that all that could be seen of it comes out the same.

The world's state is never compared, so its layout is free to change.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any

from businesses import Business, Settings, money
from trials.play import catalog, ledger_rows, playout
from trials.play.spec import Baselines, Moves, TrialSpec
from trials.play.tools import as_tool, signature
from trials.play.trial import build_world
from trials.play.wake import NO_NOTES, Wake
from trials.replay.past import COMPARED, DAILY, Past, Row, SeenWake


class Diverged(Exception):
    """The business no longer does what the ledger says it did."""


def repeat_wake(world: Business[Any], moves: Moves, *, unseen: bool = True) -> Wake:
    """Make a recorded wake's calls again. What they lead to is left in the world's log."""
    wake = Wake(world, NO_NOTES, unseen=unseen)
    for tool, arguments in moves.calls:
        wake.send(tool, arguments)
    wake.close()
    return wake


def replay(past: Past) -> Iterator[tuple[int, Business[Any]]]:
    """The world after no wake, after one, and so on, with that number. The proof is whole at its end."""
    spec, world = past.spec, build_world(past.spec)
    entries = _Entries(past)
    if spec.parent:
        world.log.collect()  # A branch starts from a saved state, which has no opening entries.
    yield 0, world
    for number, seen in enumerate(past.wakes, 1):
        if seen.moves.wake != number:
            raise Diverged(f"wake {number} is missing or doubled")
        when = f"wake {number}, on day {world.day},"
        _repeat_and_compare(world, seen, spec, when)
        log = world.log.collect()
        if number >= spec.first_wake:
            entries.tick_off(ledger_rows.world_rows({"trial_id": spec.trial_id}, log))
            entries.require_settled(world.day, when)
        yield number, world
    if len(past.wakes) != past.wakes_done:
        raise Diverged(f"the ledger holds {len(past.wakes)} of its {past.wakes_done} wakes")
    entries.require_settled(world.day + 1, "its latest wake")
    if past.outcome is not None:
        if (outcome := round(world.outcome())) != past.outcome:
            raise Diverged(f"the outcome is now {money(outcome)}, not {money(past.outcome)}")
        if odd := {(check.name, check.passed) for check in world.all_checks()} ^ set(past.rows["checks"]):
            raise Diverged(f"the check {min(name for name, _ in odd)} no longer gives the recorded verdict")


class _Entries:
    """The recorded postings, lesson steps and choices, by day, less those that the replay has given again."""

    def __init__(self, past: Past) -> None:
        self._left: dict[tuple[int, str], Counter[Row]] = defaultdict(Counter)
        for table in DAILY:
            for row in past.rows[table]:
                self._left[row[0], table][row] += 1

    def tick_off(self, rows: dict[str, list[ledger_rows.Row]]) -> None:
        for table in DAILY:
            for row in rows[table]:
                self._left[row["day"], table][tuple(row[name] for name in COMPARED[table])] -= 1

    def require_settled(self, before_day: int, when: str) -> None:
        for day, table in sorted(key for key in self._left if key[0] < before_day):
            if any(self._left.pop((day, table)).values()):
                raise Diverged(f"{when} no longer leads to the recorded {table} of day {day}")


def _repeat_and_compare(world: Business[Any], seen: SeenWake, spec: TrialSpec, when: str) -> None:
    if not _same_brief(world.brief(), seen.brief, spec):
        raise Diverged(f"{when} no longer has the recorded brief")
    if changed := _changed_tools(tuple(world.tools), seen.tools):
        raise Diverged(f"{when} no longer has the recorded tools: {', '.join(changed)}")
    wake = repeat_wake(world, seen.moves, unseen=False)
    if wake.situation != seen.situation:
        raise Diverged(f"{when} no longer has the recorded situation")
    for action, result in zip(wake.actions, seen.results, strict=True):
        if action.result != result:
            raise Diverged(f"{when} no longer gets the recorded result from {action.tool}")


def _same_brief(own: str, recorded: str, spec: TrialSpec) -> bool:
    """The business's own part comes first, and the strategy's instructions straight after it."""
    rest = recorded.removeprefix(f"{own}\n\n")
    if rest == recorded or spec.memory.name not in catalog.built_in_strategies():
        return rest != recorded
    return rest.find(catalog.strategy(spec.memory.name).instructions.partition("{")[0]) <= 0


@lru_cache(maxsize=64)
def _changed_tools(tools: tuple[Callable[..., str], ...], recorded: str) -> list[str]:
    own = takewhile(lambda tool: tool["name"] != "end_wake", json.loads(recorded))
    then = {(tool["name"], tool["description"], signature(tool["parameters"])) for tool in own}
    now = {(tool.name, tool.description, signature(tool.schema)) for tool in map(as_tool, tools)}
    return sorted({name for name, _, _ in then ^ now})


def baselines_now(world: Business[Any]) -> Baselines:
    return _baselines(type(world), world.seed, world.settings.model_dump_json())


@lru_cache(maxsize=64)
def _baselines(business: type[Business[Any]], seed: int, settings: str) -> Baselines:
    """Worked out once for all the arms on a seed."""
    configured: Settings = business.configure(json.loads(settings))
    return playout.baselines(business, seed, configured)


def baselines_change(past: Past, now: Baselines) -> str | None:
    ends = (("doing nothing", past.idle_outcome, now.idle), ("the expert", past.expert_outcome, now.expert))
    for who, was, is_now in ends:
        if was != is_now:
            shown = ["no outcome" if end is None else money(end) for end in (is_now, was)]
            return f"the score's scale has moved: {who} now makes {shown[0]}, not {shown[1]}"
    return None


def verify(past: Past) -> str | None:
    """What differs between a trial's record and its replay, if anything does."""
    try:
        *_, (_, world) = replay(past)
        return None if past.idle_outcome is None else baselines_change(past, baselines_now(world))
    except Diverged as difference:
        return str(difference)
    except Exception as error:
        return f"the replay raised {error!r}"
