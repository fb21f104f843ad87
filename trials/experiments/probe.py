"""What reading the notes is worth: the same mornings with the notes kept, wiped and a week old."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from trials.errors import BadInput
from trials.experiments.branch import RecordedTrial, add_single_wakes, regrets
from trials.running.session import Session

LEVEL = 0.05
CONDITIONS = ("kept", "wiped", "week-old")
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
        if earlier := [each for each, day in record.days.items() if day <= record.days[wake] - 7]:
            found[wake, "week-old"] = record.notes_before(earlier[-1:])[earlier[-1]]
    return found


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
            session, spec, mornings[wake], "probe", name, tried[wake, name], numbers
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
    return Probe(spec.trial_id, spec.unit, len(found), rows, list(plays.values()), worth)


def savings(kept: Sequence[float], other: Sequence[float]) -> list[float]:
    return [round(theirs - ours, 2) for ours, theirs in zip(kept, other, strict=True)]


def worth_of(against: str, mornings: Sequence[Sequence[float]]) -> Worth:
    """`mornings` has, for each morning, what each of its pairs of plays saved."""
    from scipy import stats

    means, differing = [fmean(each) for each in mornings], [one for each in mornings for one in each if one]
    saved, low, high = fmean(means), None, None
    if len(set(means)) > 1:
        low, high = map(float, stats.ttest_1samp(means, 0).confidence_interval())
    better = sum(one > 0 for one in differing)
    worse = len(differing) - better
    p = float(stats.wilcoxon(differing, method="exact").pvalue) if differing else 1.0
    if p >= LEVEL or saved * (better - worse) <= 0:
        return Worth(against, saved, low, high, better, worse, p, "undecided")
    return Worth(against, saved, low, high, better, worse, p, "they help" if saved > 0 else "they hurt")
