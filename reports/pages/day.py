"""The page of one day of a trial, alone or beside the same day of another."""

import json
from itertools import zip_longest
from typing import NamedTuple

from ledger.connection import Connection
from reports.pages.records import NotFound, Query, Values, find_trial, history, lineage, rows
from reports.reading.day import WakeRecord, read_wakes, wakes_of
from reports.summary.wording import call_lines

MOST_PEERS = 100

# Release 0.1.0 gave the steps of the first morning to a wake 0.
_STEPS = """
SELECT greatest(wake, 1) AS wake, day, lesson, step, truth, detail FROM lessons
WHERE trial_id = $id AND greatest(wake, 1) BETWEEN $first AND $last ORDER BY rowid
"""
_PEERS = f"""
SELECT trial_id FROM trials
WHERE business = $business AND seed = $seed AND trial_id <> $id AND kind IN ('trial', 'fork')
ORDER BY kind <> 'trial', repeat, trial_id LIMIT {MOST_PEERS}
"""


class Side(NamedTuple):
    """One wake of one trial. Before a fork's first own wake, `trial` is the one that it branched from."""

    trial: Values
    wake: WakeRecord
    steps: list[Values]

    @property
    def lines(self) -> list[str]:
        """The calls that the business accepted, in a form that can be compared."""
        accepted = (call for call in self.wake.calls if call.ok and call.handled_by == "business")
        return call_lines([{"tool": call.tool, "args": json.loads(call.args)} for call in accepted])


class _Calendar:
    """The day of each wake in a trial's history, with the one that it stopped in, and whose wake it is."""

    def __init__(self, ledger: Connection, trial: Values) -> None:
        self._ledger, self.days, self._owners = ledger, dict[int, int](), dict[int, Values]()
        for owner, wakes in lineage(ledger, trial):
            days = {wake: day for wake, day in wakes_of(ledger, owner["trial_id"]).items() if wake in wakes}
            if owner is trial and trial["status"] != "finished" and trial["wakes_done"] < trial["last_wake"]:
                days.setdefault(trial["wakes_done"] + 1, trial["days_done"] + 1)
            self.days |= days
            self._owners |= dict.fromkeys(days, owner)

    def sides(self, day: int) -> list[Side]:
        found: list[Side] = []
        today = [wake for wake in self.days if self.days[wake] == day]
        for trial_id, owner in {self._owners[wake]["trial_id"]: self._owners[wake] for wake in today}.items():
            own = [wake for wake in today if self._owners[wake] is owner]
            steps = history(self._ledger, owner, _STEPS, first=own[0], last=own[-1])
            found += [
                Side(owner, record, steps.filter(wake=record.wake).to_dicts())
                for record in read_wakes(self._ledger, trial_id, dict.fromkeys(own, day))
            ]
        return found


def day_values(ledger: Connection, query: Query) -> Values:
    """A day with no wake is shown by the wake before it, whose decisions ran on through it."""
    trial = find_trial(ledger, query.get("id", ""))
    other = find_trial(ledger, query["beside"]) if query.get("beside") else None
    calendar = _Calendar(ledger, trial)
    days = sorted(set(calendar.days.values()))
    asked = calendar.days.get(query.whole("wake"), 0) if "wake" in query else query.whole("day")
    if not days or not days[0] <= asked <= max(days[-1], trial["days_done"]):
        what = f"wake {query['wake']}" if "wake" in query else f"wake on day {asked}"
        raise NotFound(f"{trial['trial_id']} has no {what}.")
    day = max(each for each in days if each <= asked)
    columns = [calendar.sides(day), *([_Calendar(ledger, other).sides(day)] if other else [])]
    peers = rows(ledger, _PEERS, id=trial["trial_id"], business=trial["business"], seed=trial["seed"])
    return {
        "trial": trial,
        "other": other,
        "peers": [peer["trial_id"] for peer in peers],
        "asked": asked,
        "day": day,
        "before": max((each for each in days if each < day), default=None),
        "after": min((each for each in days if each > day), default=None),
        "wakes": list(zip_longest(*columns)),
    }
