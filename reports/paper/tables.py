"""The tables of a study that a paper would print."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from reports.measures.statistics import Estimate
from reports.pages.figure import file_name
from reports.paper.markup import Table
from reports.summary import effects, rows, wording
from reports.summary.build import Summary
from reports.summary.verdict import where

_INTERVALS = "Means over seeds, with 95% intervals."


class _Cell(NamedTuple):
    """`data` has the cell's columns of the CSV file, each by what it adds to the column's name."""

    text: str
    data: Mapping[str, object]


def _plain(value: object, text: str | None = None) -> _Cell:
    if text is None:
        text = f"{value:,}" if isinstance(value, int) else str(value or "")
    return _Cell(text, {"": value})


def _estimate(found: Estimate | None, measure: str = "score", *, signed: bool = False) -> _Cell:
    ends = {f"_{name}": getattr(found, name, None) for name in ("low", "high", "seeds")}
    return _Cell(wording.with_interval(found, measure, signed=signed), {"": found and found.mean, **ends})


def _share(found: Estimate, *, signed: bool = False) -> _Cell:
    return _estimate(found, "learning", signed=signed)


def _dollars(value: float | None) -> _Cell:
    return _plain(
        value, wording.NOTHING if value is None else "-" * (value < 0) + wording.dollars(abs(value))
    )


def _p(value: float | None) -> _Cell:
    return _plain(value, wording.p_value(value))


def _table(name: str, caption: str, left: int, body: Iterable[Mapping[str, _Cell]]) -> Iterator[Table]:
    """Nothing if there are no rows. A column with nothing in it is left out of all but the data."""
    if found := list(body):
        heads = list(found[0])
        kept = [head for head in heads if any(row[head].text not in ("", wording.NOTHING) for row in found)]
        data = [
            {
                file_name(head).replace("-", "_") + end: value
                for head, cell in row.items()
                for end, value in cell.data.items()
            }
            for row in found
        ]
        cells = [[row[head].text for head in kept] for row in found]
        yield Table(file_name(name), caption, kept, cells, len(set(heads[:left]) & set(kept)), data)


def tables(summary: Summary) -> Iterator[Table]:
    yield from _results(summary)
    yield from _effects(summary)
    yield from _learning(summary, {arm.arm: _plain(arm.arm, arm.label) for arm in summary.arms})


def _results(summary: Summary) -> Iterator[Table]:
    arms = (
        {
            "Arm": _plain(arm.arm, arm.label),
            "Unit": _plain(arm.unit),
            "Finished": _plain(arm.finished),
            "Score": _estimate(arm.score),
            "Outcome": _estimate(arm.outcome, "outcome"),
            "Perfect": _estimate(arm.perfect, "perfect"),
            "USD a trial": _dollars(arm.cost_usd),
            "Memory USD": _dollars(arm.memory_cost_usd or None),
        }
        for arm in rows.ranked(summary.arms)
    )
    scale = "A score of 0 is doing nothing, and 1 is the expert."
    yield from _table("results", f"Results. {_INTERVALS} {scale} {wording.TERMS['perfect']}", 2, arms)
    pairs = (
        {
            "In": _plain(where(pair)),
            "Arm": _plain(pair.a),
            "Against": _plain(pair.b),
            "Measure": _plain(pair.unit if pair.measure == "outcome" else pair.measure),
            "Difference": _estimate(pair.difference, pair.measure, signed=True),
            "Extra USD": _dollars(pair.cost_usd.mean),
            "Holm p": _p(pair.p_holm),
            "Verdict": _plain(pair.verdict),
        }
        for pair in summary.comparisons
        if pair.difference.seeds
    )
    caption = f"Comparisons, paired by seed. {_INTERVALS} {wording.TERMS['Holm p']}"
    yield from _table("comparisons", caption, 4, pairs)
    label = {arm.arm: arm.label for arm in summary.arms}
    usage = (
        {
            "Arm": _plain(row.arm, label[row.arm]),
            "Calls": _plain(row.calls),
            "Tokens in": _plain(row.input_tokens, wording.tokens(row.input_tokens, row.uncounted)),
            "Tokens out": _plain(row.output_tokens, wording.tokens(row.output_tokens, row.uncounted)),
            "Replies with no count": _plain(row.uncounted or None),
            "USD": _plain(row.spent_usd, wording.dollars(row.spent_usd)),
            "Memory tokens in": _plain(row.memory_input_tokens),
            "Memory tokens out": _plain(row.memory_output_tokens),
            "Memory USD": _plain(row.memory_spent_usd, wording.dollars(row.memory_spent_usd)),
        }
        for row in summary.usage
    )
    yield from _table("model use", f"Model use. {wording.SPENT}", 1, usage)


def _effects(summary: Summary) -> Iterator[Table]:
    for factor in summary.factors:
        levels = (
            {
                "Level": _plain(row.level),
                "Against": _plain(row.against),
                "Mean": _estimate(row.mean, factor.measure),
                "Difference": _estimate(row.difference, factor.measure, signed=True),
                "Extra USD": _dollars(row.cost_usd.mean),
                "Holm p": _p(row.p_holm),
                "Verdict": _plain(row.verdict or "baseline"),
            }
            for row in factor.levels
        )
        title = f"{effects.title(factor)}, on {factor.measure.replace('_', ' ')}"
        caption = " ".join([f"{title}.", _INTERVALS, *effects.remarks(factor, len(summary.arms))])
        yield from _table(
            f"effect {factor.name} {factor.business or ''} {factor.measure}", caption, 2, levels
        )


def _learning(summary: Summary, arm: Mapping[str, _Cell]) -> Iterator[Table]:
    inferred = (
        {
            "Arm": arm[row.arm],
            "Value share": _share(row.value_share),
            "Expert": _share(row.expert_value_share),
            "Gain over no notes": _share(row.value_gain, signed=True),
            "Holm p": _p(row.value_p_holm),
        }
        for row in summary.learning_gain
        if row.value_share.seeds
    )
    yield from _table("inferred lessons", f"Inferred lessons. {wording.VALUE} {_INTERVALS}", 1, inferred)
    told = (
        {
            "Arm": arm[row.arm],
            "Chances taken": _share(row.share),
            "Gain over no notes": _share(row.gain, signed=True),
            "Holm p": _p(row.p_holm),
            "Reversed": _share(row.reversed_share),
            "False": _share(row.false_share),
        }
        for row in summary.learning_gain
        if row.share.seeds
    )
    caption = f"Told lessons. {wording.TERMS['chance']} {wording.APART} {_INTERVALS}"
    yield from _table("told lessons", caption, 1, told)
    falls = (
        {
            "Arm": arm[row.arm],
            "Share": _plain(wording.AMONG[row.among]),
            "Against": _plain(row.against),
            "First day": _plain(row.first_day),
            "Last day": _plain(row.last_day),
            "Fell to": _plain(row.share, wording.number(row.share, "learning")),
            "Reference": _plain(row.reference, wording.number(row.reference, "learning")),
            "p": _p(row.p),
        }
        for row in summary.regressions
    )
    yield from _table("regressions", "Regressions. p is corrected for every stretch and arm.", 3, falls)
    misses = (
        {
            "Arm": arm[row.arm],
            "Cause": _plain(row.cause),
            "How": _plain(row.how),
            "Misses": _plain(row.misses),
        }
        for row in summary.misses
    )
    yield from _table("misses", "Why chances to use a told lesson were missed.", 3, misses)
