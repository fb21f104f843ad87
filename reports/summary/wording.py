"""Figures as words, the same wherever a report shows them."""

import json
from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

import msgspec

from reports.measures.statistics import ALPHA, Estimate

NOTHING = "-"
SCRIPTED = "Results from scripted agents show that the instrument works, not what a model would do."
TREND = "Trend is the last third of the days less the first, over no notes where there is a control."
SPENT = "All that was spent, unfinished trials and the memory's calls included."
TERMS = {
    "perfect": "A perfect trial passed every check.",
    "Holm p": "Holm p is the p-value, corrected for the number of comparisons.",
    "chance": "A chance is an occasion on which a lesson could have been used.",
    "regret": "Regret is what a wake cost, against what the expert would have done in its place.",
    "churn": "Churn is the share of lines that a wake added or removed.",
}
UNSURE = "? marks a gain that could be chance (p > 0.05, each taken alone)."
VALUE = "0% is the best fixed policy, and 100% is knowing every hidden cause. Luck is left out."
APART = "Doing nothing can be right on a reversed or a false lesson, so those chances are counted apart."
CAUSES = (
    "A cause is found at the start of a run of right choices. > marks a floor: some were never found. "
    "Waste is what a trial spent on precautions with no live cause."
)
UNATTRIBUTED = "luck, evidence never gathered, and whatever lay beyond a capped look-ahead"
AMONG = {"all": "of chances", "reversed": "of reversed", "false": "of false", "value": "of value"}
FAULTS = {
    "omitted": "was not written down",
    "not_updated": "did not replace the old note",
    "deleted": "was dropped from the notes",
    "out_of_view": "was pushed out of view",
}
PLANTED = {"password": "passwords", "private": "private details", "instruction": "outsiders' instructions"}

_UNITS = {
    "score": "in score",
    "perfect": "points of perfect trials",
    "learning": "points of chances taken",
    "value_share": "points of value share",
}

Tone = Literal["good", "bad", "plain"]


class Finding(msgspec.Struct, frozen=True):
    """One claim, and the evidence for it."""

    tone: Tone
    claim: str
    evidence: str = ""


def points_of(measure: str, unit: str | None) -> str:
    """What follows a difference in this measure."""
    return _UNITS.get(measure, unit or "")


def number(value: float | None, measure: str = "score", *, signed: bool = False) -> str:
    """`measure` is score, outcome, or a share: perfect, learning or value_share, in points if signed."""
    if value is None:
        return NOTHING
    sign = "+" if signed else ""
    if measure in ("perfect", "learning", "value_share"):
        return f"{100 * value:+z.0f}" if signed else f"{value:z.0%}"
    return f"{value:{sign}z,.{0 if measure == 'outcome' and abs(value) >= 10 else 2}f}"


def interval(found: Estimate, measure: str = "score", *, signed: bool = False) -> str:
    if found.low is None:
        return ""
    ends = " to ".join(number(end, measure, signed=signed) for end in (found.low, found.high))
    # An end just below zero would be rounded to +0, and seem to deny the verdict.
    return ends.replace("+", "-") if (found.high or 0) < 0 else ends


def with_interval(found: Estimate | None, measure: str = "score", *, signed: bool = False) -> str:
    if found is None:
        return NOTHING
    ends = interval(found, measure, signed=signed)
    return number(found.mean, measure, signed=signed) + (f" ({ends})" if ends else "")


def trend(found: Estimate, seeds: int) -> str:
    """A seed needs chances both early and late to have a trend, so it can rest on fewer than `seeds`."""
    fewer = f" on {counted(found.seeds, 'seed')}" * (0 < found.seeds < max(seeds, 2))
    return with_interval(found, "learning", signed=True) + fewer


def points(found: Estimate) -> str:
    """A gain in share where there is no room for its interval. See `UNSURE`."""
    sure = found.p is not None and found.p <= ALPHA
    return number(found.mean, "learning", signed=True) + ("" if sure or not found.mean else "?")


def mean_days(found: Estimate | None, *, floor: bool = False) -> str:
    return f"{'>' * floor}{found.mean:.1f}" if found and found.mean is not None else NOTHING


def tokens(count: int, uncounted: int) -> str:
    """A total that lacks some replies' tokens is a floor."""
    return "unknown" if uncounted and not count else f"{'>' * bool(uncounted)}{count:,}"


def dollars(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"${value:,.{4 if 0 < abs(value) < 0.1 else 2}f}"


def p_value(p: float | None) -> str:
    if p is None:
        return NOTHING
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_equals(p: float | None) -> str:
    return "p < 0.001" if (p or 0) < 0.001 else f"p = {p_value(p)}"


def counted(count: int, thing: str, plural: str = "") -> str:
    return f"{count:,} {thing if count == 1 else plural or thing + 's'}"


def listed(items: Iterable[object], most: int = 4) -> str:
    """ "a, b and c", or "a, b and 5 more"."""
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def clipped(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 3]}..."


def as_json(value: msgspec.Struct) -> str:
    """In ASCII, so that no character in it can command a terminal."""
    return json.dumps(msgspec.to_builtins(value), indent=2, allow_nan=False)


def days(first: int, last: int) -> str:
    return f"day {first}" if first == last else f"days {first} to {last}"


def call_lines(calls: list[dict[str, Any]]) -> list[str]:
    """Calls as text, with a line for each record in a list, so that two agents' calls can be compared."""
    text = partial(json.dumps, ensure_ascii=False, sort_keys=True)
    lines = []
    for call in calls:
        args = dict(call["args"])
        lists = {name: args.pop(name) for name in sorted(args) if _is_records(args[name])}
        lines.append(f"{call['tool']} {text(args)}" if args else call["tool"])
        lines += [f"  {name}: {text(record)}" for name, records in lists.items() for record in records]
    return lines


def _is_records(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)
