"""What reading the notes is worth: the same mornings with the notes kept, wiped and a week old."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from trials.errors import BadInput
from trials.experiments.branch import Record, add_single_wakes, regrets
from trials.session import Session

CONDITIONS = ("kept", "wiped", "week-old")


class Worth(NamedTuple):
    """The regret that the kept notes save in one wake, with its 95% interval over the mornings."""

    against: str
    saved: float
    low: float | None
    high: float | None


class Probe(NamedTuple):
    """`mornings` has a day, a wake and the mean regret under each condition."""

    trial_id: str
    unit: str
    wakes_played: int
    mornings: list[dict[str, float]]
    worth: list[Worth]


def choose_wakes(record: Record, days: Sequence[int], count: int) -> list[int]:
    """The wakes of the given days, or else so many wakes, evenly spread over those that had notes."""
    if days:
        return sorted({wake for day in days for wake in record.wakes_on(day)})
    eligible = list(record.days)[0 if record.spec.memory.notes else 1 :]
    if not eligible:
        raise BadInput(f"{record.spec.trial_id} has not yet had a wake with notes.")
    count = min(count, len(eligible))
    return [eligible[(2 * step + 1) * len(eligible) // (2 * count)] for step in range(count)]


async def probe(
    session: Session, record: Record, wakes: Sequence[int], conditions: Sequence[str], repeats: int
) -> Probe:
    spec, mornings = record.spec, record.mornings(wakes)
    week_before = {
        m.wake: max((wake for wake, day in record.days.items() if day <= m.day - 7), default=spec.first_wake)
        for m in mornings
    }
    old = record.notes_before(week_before.values())
    ids = {}
    for morning in mornings:
        notes = {"kept": morning.notes, "wiped": {}, "week-old": old[week_before[morning.wake]]}
        for name in conditions:
            ids[morning.wake, name] = add_single_wakes(
                session, spec, morning, "probe", name, notes[name], repeats
            )
    found = await regrets(session, [each for group in ids.values() for each in group])
    rows = [
        {"day": m.day, "wake": m.wake}
        | {name: fmean(found[i] for i in ids[m.wake, name]) for name in conditions}
        for m in mornings
    ]
    worth = [
        worth_of(name, [row[name] - row["kept"] for row in rows]) for name in conditions if name != "kept"
    ]
    return Probe(spec.trial_id, spec.unit, len(found), rows, worth)


def worth_of(against: str, savings: Sequence[float]) -> Worth:
    from scipy import stats

    if len(set(savings)) < 2:
        return Worth(against, fmean(savings), None, None)
    low, high = stats.ttest_1samp(savings, 0).confidence_interval()
    return Worth(against, fmean(savings), float(low), float(high))
