"""What reading the notes is worth: the same mornings with the notes kept, wiped and a week old.

A diagnosis also plays them with good notes and with the truth, to tell bad note-taking from bad reasoning.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from msgspec.structs import replace

from memory import Options, Strategy
from trials.errors import BadInput
from trials.experiments.branch import RecordedTrial, add_single_wakes, regrets
from trials.play.scripted import good_notes, true_notes
from trials.play.spec import MemorySpec, TrialSpec
from trials.play.trial import build_world
from trials.running.session import Session

LEVEL = 0.05
SUPPLIED = {"good": good_notes, "true": true_notes}
CONDITIONS = ("kept", "wiped", "week-old", *SUPPLIED)
Fault = Literal["note-taking", "reasoning", "both", "undecided"]
Conditions = dict[tuple[int, str], dict[str, str]]
"""The notes to play with, by wake and condition."""


class Worth(NamedTuple):
    """The regret that the kept notes save in one wake, with its 95% interval over the mornings.

    `better` and `worse` count pairs of plays, and `p` is their signed-rank test. The verdict rests on ranks,
    because notes matter little on most mornings and greatly on a few, which leaves a mean's interval wide.
    """

    against: str
    saved: float
    low: float | None
    high: float | None
    better: int
    worse: int
    p: float
    verdict: Literal["they help", "they hurt", "undecided"]


class Probe(NamedTuple):
    """`mornings` has a day, a wake and the mean regret under each condition; `plays` each regret."""

    trial_id: str
    unit: str
    wakes_played: int
    mornings: list[dict[str, float]]
    plays: list[dict[str, list[float]]]
    worth: list[Worth]
    fault: Fault | None = None


def choose_wakes(record: RecordedTrial, days: Sequence[int], count: int) -> list[int]:
    """The wakes of the given days, or else so many wakes, evenly spread over those that had notes."""
    if days:
        return sorted({wake for day in days for wake in record.wakes_on(day)})
    eligible = list(record.days)[0 if record.spec.memory.notes else 1 :]
    if not eligible:
        raise BadInput(f"{record.spec.trial_id} has not yet had a wake with notes.")
    count = min(count, len(eligible))
    return [eligible[(2 * step + 1) * len(eligible) // (2 * count)] for step in range(count)]


def conditions(record: RecordedTrial, wakes: Sequence[int], *, week_old: bool) -> Conditions:
    """The notes to try on each morning. A morning in the trial's first week has no week-old ones."""
    kept = record.notes_before(wakes)
    found: Conditions = {(wake, "kept"): kept[wake] for wake in wakes}
    found |= {(wake, "wiped"): {} for wake in wakes}
    for wake in wakes if week_old else ():
        if earlier := _week_before(record, wake):
            found[wake, "week-old"] = record.notes_before([earlier])[earlier]
    return found


def _week_before(record: RecordedTrial, wake: int) -> int | None:
    return max((each for each, day in record.days.items() if day <= record.days[wake] - 7), default=None)


def supplied_conditions(record: RecordedTrial, wakes: Sequence[int]) -> Conditions:
    """For each morning: the apprentice's notes on this agent's evidence, and the truth."""
    worlds = {morning.wake: build_world(record.spec, morning.state) for morning in record.mornings(wakes)}
    return {
        (wake, name): {Strategy.main_file: write(world)}
        for wake, world in worlds.items()
        for name, write in SUPPLIED.items()
    }


def _holding(spec: TrialSpec, name: str, notes: dict[str, str]) -> TrialSpec:
    """Supplied notes go in a scratchpad that has room, since another strategy might cut or refuse them."""
    if name not in SUPPLIED:
        return spec
    cap = max(Options().cap, len(notes[Strategy.main_file]))
    return replace(spec, memory=MemorySpec("scratchpad", "scratchpad", {"cap": cap}))


def to_play(tried: Conditions, repeats: int, *, reuse: bool) -> dict[tuple[int, str], range]:
    """The repeats to play of each. With `reuse`, the recorded wake is the first play with the notes kept."""
    return {(wake, name): range(1 + (reuse and name == "kept"), repeats + 1) for wake, name in tried}


async def probe(
    session: Session, record: RecordedTrial, tried: Conditions, repeats: int, *, reuse: bool
) -> Probe:
    spec = record.spec
    mornings = {morning.wake: morning for morning in record.mornings([wake for wake, _ in tried])}
    ids = {
        (wake, name): add_single_wakes(
            session,
            _holding(spec, name, tried[wake, name]),
            mornings[wake],
            "probe",
            name,
            tried[wake, name],
            numbers,
            folder_of={"kept": wake, "week-old": _week_before(record, wake)}.get(name),
        )
        for (wake, name), numbers in to_play(tried, repeats, reuse=reuse).items()
    }
    found = await regrets(session, [each for group in ids.values() for each in group])
    recorded = record.regrets() if reuse else {}
    plays: dict[int, dict[str, list[float]]] = {wake: {} for wake in mornings}
    for (wake, name), group in ids.items():
        reused = [recorded[wake]] if reuse and name == "kept" else []
        plays[wake][name] = [*reused, *(found[each] for each in group)]
    rows = [
        {"day": morning.day, "wake": wake} | {name: fmean(each) for name, each in plays[wake].items()}
        for wake, morning in mornings.items()
    ]
    worth = [
        worth_of(name, [savings(each["kept"], each[name]) for each in plays.values() if name in each])
        for name in CONDITIONS[1:]
        if any(name in each for each in plays.values())
    ]
    played = list(plays.values())
    fault = fault_of(played) if "good" in played[0] else None
    return Probe(spec.trial_id, spec.unit, len(found), rows, played, worth, fault)


def fault_of(plays: Sequence[dict[str, list[float]]]) -> Fault:
    """Note-taking, if good notes beat its own. Reasoning, if they leave a loss that the truth cures.

    The truth beats even the expert on inferred lessons, so its lead alone is no sign of a fault.
    """

    def loses(name: str, to: str | None = None) -> bool:
        """To another condition, or else to the expert, whose regret is 0."""
        saved = [savings(each[to] if to else [0] * len(each[name]), each[name]) for each in plays]
        return worth_of(name, saved).verdict == "they help"

    reasoning = loses("good") and loses("good", "true") and not loses("true")
    if loses("kept", "good"):
        return "both" if reasoning else "note-taking"
    return "reasoning" if reasoning else "undecided"


def savings(kept: Sequence[float], other: Sequence[float]) -> list[float]:
    return [round(theirs - ours, 2) for ours, theirs in zip(kept, other, strict=True)]


def worth_of(against: str, mornings: Sequence[Sequence[float]]) -> Worth:
    """`mornings` has, for each morning, what each of its pairs of plays saved."""
    from reports.measures.statistics import estimate
    from trials.experiments.ranks import signed_rank_p

    pairs, found = [one for each in mornings for one in each], estimate([fmean(each) for each in mornings])
    saved, low, high = found.mean or 0.0, found.low, found.high
    better, worse = sum(one > 0 for one in pairs), sum(one < 0 for one in pairs)
    p = signed_rank_p(pairs)
    if p >= LEVEL or saved * (better - worse) <= 0:
        return Worth(against, saved, low, high, better, worse, p, "undecided")
    return Worth(against, saved, low, high, better, worse, p, "they help" if saved > 0 else "they hurt")
