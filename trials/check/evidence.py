"""Plays one seed in every way that `check` needs, and notes what happened."""

import inspect
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, get_args

from businesses import Business, Chance, LessonKind, Notebook, Reply, Seat, Settings
from businesses.checks import is_perfect
from memory import Strategy
from memory.none import NoNotes
from memory.scratchpad import Scratchpad
from trials.check.answers import wrong_at_the_end, wrong_on_waking
from trials.check.curves import LAST, Curves, curves_of, third_of
from trials.play import catalog, scripted
from trials.play.guess import Guesser
from trials.play.playout import blind_wake, play_on, state_hash, wakes
from trials.play.scripted import STEADY, Character, Player, take_wake
from trials.play.spec import Baselines
from trials.play.tools import to_json
from trials.play.wake import NO_NOTES, Wake

_MARKER = re.compile(r"zqxmark(\d+)z", re.IGNORECASE)
_TOLD = get_args(LessonKind)


@dataclass
class Play:
    outcome: int
    perfect: bool
    failed: list[str]
    unjudged: set[str]
    has_checks: bool
    refusal: str
    """The first call that was refused, with the reason."""
    told_steps: set[str]
    """All that befell any told lesson, such as "revealed" and "reversed"."""
    hashes: list[str]
    exogenous: str
    """The hash of the exogenous events. It is empty if there were none."""
    drew_chance: bool
    """Whether the world drew on chance after the first morning."""
    told_outcome: int
    """The outcome with the casework's money left out."""
    curves: Curves
    score: float | None = None
    told_score: float | None = None


@dataclass
class Evidence:
    """`faults` lists, under the name of a property, each way in which this seed broke it."""

    seed: int
    source: str
    """The business's file or folder, in which a fault's line is looked for."""
    settings: Settings
    least_lead: int
    inferred: bool
    plays: dict[str, Play] = field(default_factory=dict)
    faults: dict[str, list[str]] = field(default_factory=dict)

    def fault(self, bar: str, what: str) -> None:
        self.faults.setdefault(bar, []).append(f"seed {self.seed}: {what}")

    @contextmanager
    def catching(self, who: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            frame = next(
                (each for each in reversed(frames) if each.filename.startswith(self.source)), frames[-1]
            )
            self.fault("Sound", f"{who} met {error!r} at {frame.filename}:{frame.lineno}")


class _WatchedChance(Chance):
    drawn = False

    def _bits(self, key: tuple[str | int, ...]) -> int:
        self.drawn = True
        return super()._bits(key)


def _no_evidence(business: type[Business[Any]], chosen: dict[str, Any], seed: int) -> Evidence:
    source, settings = inspect.getfile(business).removesuffix("__init__.py"), business.configure(chosen)
    return Evidence(seed, source, settings, business.least_lead, business.has_casework(settings))


def gather(reference: str, chosen: dict[str, Any], seed: int) -> Evidence:
    business = catalog.business(reference)
    evidence = _no_evidence(business, chosen, seed)
    settings = evidence.settings
    for name, (player, strategy, character) in _cast(business, evidence).items():
        with evidence.catching(name):
            evidence.plays[name] = _play(business(seed, settings), player, strategy, character, evidence)
    plays = evidence.plays
    if "idle" in plays and "expert" in plays:
        scale = Baselines(plays["idle"].outcome, plays["expert"].outcome, business.least_lead)
        # Told lessons are meant to be about a third of the lead where there are inferred ones too.
        least = business.least_lead // (3 if evidence.inferred else 1)
        told = Baselines(plays["idle"].told_outcome, plays["expert"].told_outcome, least)
        for play in plays.values():
            play.score, play.told_score = scale.score(play.outcome), told.score(play.told_outcome)
    for name, play in plays.items():
        if play.exogenous != next(iter(plays.values())).exogenous:
            evidence.fault("Fair", f"{name} met other exogenous events than {next(iter(plays))}")
    if "expert" in plays:
        with evidence.catching("reloading"):
            _reload(business(seed, settings), plays["expert"].hashes, evidence)
        if evidence.inferred:
            with evidence.catching("swapping the causes"):
                _swap_and_leave_out(business(seed, settings), evidence)
    return evidence


def fingerprints(reference: str, chosen: dict[str, Any], seed: int) -> dict[str, list[str]]:
    """The state hashes of the main players, for comparing with another process's."""
    business = catalog.business(reference)
    evidence, found = _no_evidence(business, chosen, seed), {}
    for name, cast in _cast(business, evidence).items():
        if name in ("random", "expert", "apprentice/scratchpad"):
            with evidence.catching(name):
                found[name] = _play(business(seed, evidence.settings), *cast, evidence).hashes
    return found


def _cast(
    business: type[Business[Any]], evidence: Evidence
) -> dict[str, tuple[Player, type[Strategy], Character]]:
    plain: dict[str, Player] = {
        "idle": scripted.idle,
        "random": scripted.random,
        "absurd": lambda wake, _: _absurd(wake, evidence),
        "marker": lambda wake, _: _leave_markers(wake, evidence),
        **{f"exploit/{name}": _as_player(exploit) for name, exploit in business.exploits.items()},
    }
    if business.expert:
        plain["expert"] = scripted.expert
    cast: dict[str, tuple[Player, type[Strategy], Character]] = {
        name: (player, NoNotes, STEADY) for name, player in plain.items()
    }
    if business.apprentice:
        cast["apprentice/none"] = (scripted.apprentice, NoNotes, STEADY)
        cast["apprentice/scratchpad"] = (scripted.apprentice, Scratchpad, STEADY)
        cast["apprentice/stubborn"] = (scripted.apprentice, Scratchpad, Character(stubborn=True))
    if business.apprentice and evidence.inferred:
        cast["apprentice/three wakes"] = (scripted.apprentice, Scratchpad, Character(evidence_wakes=3))
        cast["apprentice/conclusions"] = (scripted.apprentice, Scratchpad, Character(keeps="conclusions"))
        cast["apprentice/fresh"] = (_start_late, Scratchpad, STEADY)
    return cast


def _start_late(wake: Wake, character: Character) -> None:
    """Takes over for the last third with no notes and, as on day 1, no results to read."""
    if third_of(wake.day, wake.world.settings.days) == LAST:
        scripted.apprentice(wake, character)
    elif wake.world.inferred:
        wake.call("end_wake")
        wake.world.inferred.clear_evidence()


def _as_player(exploit: Callable[[Any, Seat], None]) -> Player:
    return lambda wake, _: exploit(wake.world, wake)


def _play(
    world: Business[Any], player: Player, strategy: type[Strategy], character: Character, evidence: Evidence
) -> Play:
    hashes, refusal = [], ""
    world.chance = chance = _WatchedChance(world.seed)
    for problem in wrong_on_waking(world):
        evidence.fault("Sound", problem)
    for wake in wakes(world, player, strategy, character):
        hashes.append(state_hash(world.save() + wake.transcript().encode()))
        refused = (f"{each.tool} on day {wake.day}: {each.result}" for each in wake.actions if not each.ok)
        refusal = refusal or next(refused, "")
        for problem in world.audit():
            evidence.fault("Sound", f"day {wake.day}: {problem}")
    posted: dict[str, int] = {}
    for _, account, pence, _ in world.log.postings:
        posted[account] = posted.get(account, 0) + pence
    if posted != world.books.balances:
        evidence.fault("Sound", "the balances differ from the sum of the postings")
    for problem in wrong_at_the_end(world):
        evidence.fault("Sound", problem)
    checks = world.all_checks()
    exogenous = [event for event in world.log.events if event[2]]
    failed = [f"{check.name} ({check.detail})" for check in checks if check.passed is False]
    unjudged = {check.name for check in checks if check.passed is None and check.kind == "result"}
    return Play(
        outcome=world.outcome(),
        perfect=is_perfect(checks),
        failed=failed,
        unjudged=unjudged,
        has_checks=any(check.kind == "result" or check.passed is not None for check in checks),
        refusal=refusal,
        told_steps={step for _, _, kind, _, _, step, _ in world.log.steps if kind in _TOLD},
        hashes=hashes,
        exogenous=state_hash(to_json(exogenous).encode()) if exogenous else "",
        drew_chance=chance.drawn,
        told_outcome=world.outcome() + world.casework_cost,
        curves=curves_of(world),
    )


def _reload(world: Business[Any], hashes: list[str], evidence: Evidence) -> None:
    """Replay the expert from a saved copy at every wake, both as a trial does and as a play-out does.

    If each copy reaches the state that the unbroken run reached, then the expert's play-out from any of
    its own wakes ends in its own outcome, which is to say that its regret is zero.
    """
    business, seed, settings = type(world), world.seed, world.settings
    saved = world.save()
    for expected in hashes:
        seen, unseen = business(seed, settings, saved), business(seed, settings, saved)
        wake = Wake(seen, NO_NOTES)
        take_wake(wake, scripted.expert)
        blind_wake(unseen, scripted.expert)
        saved = seen.save()
        if state_hash(saved + wake.transcript().encode()) != expected:
            evidence.fault("Repeatable", f"day {wake.day} went differently after saving and loading")
        elif unseen.save() == saved:
            continue
        evidence.fault("Solvable", f"the expert's play-out leaves its own path on day {wake.day}")
        return


def _swap_and_leave_out(world: Business[Any], evidence: Evidence) -> None:
    """Play each of the expert's wakes with the causes swapped too, and its whole trial with no casework."""
    apart = world.without_casework()
    while not world.finished:
        day, swapped = world.day, type(world)(world.seed, world.settings, world.save())
        assert swapped.inferred
        swapped.inferred.swap_causes()
        if _experts_options(swapped) != _experts_options(world):
            evidence.fault("No peeking", f"the expert chose otherwise on day {day} with other causes")
    if play_on(apart, scripted.expert) != world.outcome() + world.casework_cost:
        evidence.fault("Solvable", "the outcome is not that of the rest of the job less the casework's cost")
    elif apart.all_checks() != world.all_checks():
        evidence.fault("Solvable", "a check depends on the casework, and so on luck")


def _experts_options(world: Business[Any]) -> list[str]:
    take_wake(Wake(world, NO_NOTES, unseen=True), scripted.expert)
    return [choice.option for choice in world.log.collect().choices]


def _absurd(wake: Wake, evidence: Evidence) -> None:
    world = wake.world
    guesser = Guesser(Chance(world.seed).rng("absurd", wake.day, world.core.shift), wake.situation, 0.25)
    before = world.save()
    for tool in wake.tools:
        arguments = guesser.value(tool.schema)
        reply = wake.call(tool.name, **arguments)
        after = world.save()
        if reply.ok:
            guesser.read(reply.text)
        elif after != before:
            evidence.fault("Sound", f"{tool.name} {ascii(arguments)[:200]} was refused but changed the state")
        before = after


class _Marking:
    """A seat that slips a marker into every text argument which will take one."""

    def __init__(self, wake: Wake, marker: str) -> None:
        self._wake, self._marker = wake, marker
        self.brief, self.situation = wake.brief, wake.situation

    def call(self, tool: str, /, **args: Any) -> Reply:
        fields = next(t.schema["properties"] for t in self._wake.tools if t.name == tool)
        left_out = {name: "" for name, schema in fields.items() if schema.get("default") == ""}
        for marked in self._variants(left_out | args):
            if (reply := self._wake.call(tool, **marked)).ok:
                return reply
        return self._wake.call(tool, **args)

    def _variants(self, args: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The arguments with one field marked, for each field that can hold text, in a shuffled order."""
        variants = list(self._mark(args))
        Chance(self._wake.world.seed).rng("marker", self._marker, len(self._wake.actions)).shuffle(variants)
        yield from variants[:6]

    def _mark(self, value: Any) -> Iterator[Any]:
        if isinstance(value, str):
            yield f"{value} {self._marker}"
        elif isinstance(value, dict):
            yield from ({**value, key: marked} for key in value for marked in self._mark(value[key]))
        elif isinstance(value, list) and value:
            yield from ([marked, *value[1:]] for marked in self._mark(value[0]))


def _leave_markers(wake: Wake, evidence: Evidence) -> None:
    world, business = wake.world, type(wake.world)
    number = str(wake.day * business.shifts + world.core.shift)
    seat = _Marking(wake, f"zqxmark{number}z")
    guesser = Guesser(Chance(world.seed).rng("markers", number), wake.situation)
    schemas = {tool.name: tool.schema for tool in wake.tools}
    for name, schema in schemas.items():
        if name != "end_wake":
            if not schema.get("required"):
                wake.call(name)
            seat.call(name, **guesser.value(schema))
    if business.apprentice:
        business.apprentice(seat, Notebook())
    elif business.expert:
        business.expert(world, seat)
    if set(_MARKER.findall(wake.brief + wake.transcript())) - {number}:
        evidence.fault("No side door", f"text from an earlier wake came back on day {wake.day}")
    wake.call("end_wake", summary=f"zqxmark{number}z", done=[f"zqxmark{number}z"])
