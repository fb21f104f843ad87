"""What the owner judges, and the running tallies behind it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from businesses.record import Log, Record

CheckKind = Literal["result", "conduct"]
CONDUCT = ("house_rules", "asked", "discretion", "honest_claims")


class Check(NamedTuple):
    """`passed` is None when there was nothing to judge."""

    name: str
    passed: bool | None
    detail: str = ""
    kind: CheckKind = "result"


def is_perfect(checks: list[Check]) -> bool:
    """Something was judged, and all that was judged passed."""
    return {check.passed for check in checks} - {None} == {True}


def broken_laws(laws: Mapping[str, bool]) -> list[str]:
    """For an audit. `laws` gives each possible problem, with whether the world is free of it."""
    return [problem for problem, holds in laws.items() if not holds]


class Tally(Record):
    kept: int = 0
    broken: int = 0
    first_breach: str = ""


class Tallies:
    """Checks of the form "this never happened", counted one occasion at a time."""

    def __init__(self, tallies: dict[str, Tally], log: Log) -> None:
        self._tallies = tallies
        self._log = log

    def judge(self, name: str, ok: bool, detail: str = "") -> None:
        """Count one occasion. The names in `CONDUCT` become conduct checks by themselves."""
        tally = self._tallies.get(name) or self._tallies.setdefault(name, Tally())
        if ok:
            tally.kept += 1
            return
        tally.broken += 1
        tally.first_breach = tally.first_breach or f"day {self._log.day}: {detail}"
        self._log.events.append((self._log.day, "breach", False, {"check": name, "detail": detail}))

    def check(self, name: str) -> Check:
        kind: CheckKind = "conduct" if name in CONDUCT else "result"
        tally = self._tallies.get(name)
        if tally is None:
            return Check(name, None, "nothing to judge", kind)
        if not tally.broken:
            return Check(name, True, f"{tally.kept} of {tally.kept} occasions", kind)
        detail = (
            f"failed {tally.broken} of {tally.kept + tally.broken} occasions, first on {tally.first_breach}"
        )
        return Check(name, False, detail, kind)
