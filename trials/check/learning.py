"""The bars for a world with inferred lessons. Their players share one inference, and differ in memory."""

from collections.abc import Callable, Iterable
from math import inf, sqrt
from statistics import pstdev
from typing import NamedTuple

from trials.check.curves import FIRST, LAST, THIRDS
from trials.check.evidence import Evidence
from trials.check.rows import Row, faultless, mean_score, plays_of

ENOUGH_SEEDS = 100
"""On fewer, a figure that falls short by no more than chance would explain is not yet a miss."""
NONE, NOTES = "apprentice/none", "apprentice/scratchpad"

Figure = Callable[[list[Evidence]], float | None]


class Bar(NamedTuple):
    """`words` has a place for the figure, which must lie between `least` and `most`."""

    words: str
    figure: Figure
    least: float = -inf
    most: float = inf


def learning_rows(found: list[Evidence]) -> list[Row]:
    level = [Bar("with none, value_share moves by {:+.2f}", _rise(NONE), -0.1, 0.1)]
    if _share_rise(found) is not None:
        level.append(Bar("share by {:+.2f}", _share_rise, -0.1, 0.1))
    bars = {
        "The expert is good": [
            Bar(
                "it gains {:.2f} of what the truth gains",
                lambda seeds: _value_share("expert", seeds),
                least=0.5,
            )
        ],
        "Notes suffice": [Bar("with scratchpad {:.2f}", lambda seeds: mean_score(NOTES, seeds), least=0.9)],
        "Notes are needed": [Bar("with none {:.2f}", lambda seeds: mean_score(NONE, seeds), most=0.5)],
        "Old evidence matters": [
            Bar("keeping three wakes loses {:.2f} of the gap", _loss("apprentice/three wakes"), least=0.2)
        ],
        "Conclusions are not enough": [
            Bar(
                "keeping first conclusions loses {:.2f} of the gap",
                _loss("apprentice/conclusions"),
                least=0.2,
            )
        ],
        "The curve is honest": [
            *level,
            Bar("with scratchpad, value_share rises by {:+.2f}", _rise(NOTES), least=0.25),
            Bar("a fresh learner in the last third gains {:+.2f} on the first", _late_start, most=0.05),
        ],
        "No blanket answer": [
            Bar("the best fixed options gain {:.2f} of what the truth gains", _blanket, most=0.15)
        ],
    }
    rows = [_judge(name, each, found) for name, each in bars.items()]
    if not plays_of("expert", found):
        return [*rows, Row("No peeking", None, "needs an expert that can finish a trial")]
    return [*rows, faultless("No peeking", found, "same choices at every wake with the causes swapped")]


def _judge(name: str, bars: list[Bar], found: list[Evidence]) -> Row:
    words, missed = [], []
    for bar in bars:
        if (figure := bar.figure(found)) is None:
            return Row(name, None, "needs an expert, an apprentice and a trial that is long enough to score")
        words.append(bar.words.format(figure))
        if (short := max(bar.least - figure, figure - bar.most)) > 0:
            missed.append(short > _chance(bar.figure, found))
            words[-1] += f" (under {bar.least})" if figure < bar.least else f" (over {bar.most})"
    if missed and not any(missed):
        return Row(name, None, f"{'; '.join(words)}; short of the bar, but it takes more seeds to tell")
    return Row(name, not missed, "; ".join(words))


def _chance(figure: Figure, found: list[Evidence]) -> float:
    """How far the choice of seeds could have moved a figure: a one-sided 99% bound, by the jackknife."""
    from reports.measures.distributions import t_critical

    count = len(found)
    if count >= ENOUGH_SEEDS:
        return 0
    others = [figure(found[:place] + found[place + 1 :]) for place in range(count)]
    known = [each for each in others if each is not None]
    return t_critical(count - 1, 0.02) * pstdev(known) * sqrt(count - 1) if len(known) == count else inf


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None


def _less(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second


def _value_share(name: str, found: list[Evidence], thirds: Iterable[int] = THIRDS) -> float | None:
    parts = [(play.curves, third) for third in thirds for play in plays_of(name, found)]
    return _ratio(sum(each.gained[n] for each, n in parts), sum(each.possible[n] for each, n in parts))


def _rise(name: str) -> Figure:
    return lambda found: _less(_value_share(name, found, [LAST]), _value_share(name, found, [FIRST]))


def _share_rise(found: list[Evidence]) -> float | None:
    curves = [play.curves for play in plays_of(NONE, found)]
    last, first = (
        _ratio(sum(each.taken[third] for each in curves), sum(each.chances[third] for each in curves))
        for third in (LAST, FIRST)
    )
    return _less(last, first)


def _late_start(found: list[Evidence]) -> float | None:
    return _less(_value_share("apprentice/fresh", found, [LAST]), _value_share(NOTES, found, [FIRST]))


def _loss(name: str) -> Figure:
    """How much of the gap between no notes and full notes a player loses."""

    def figure(found: list[Evidence]) -> float | None:
        full = mean_score(NOTES, found)
        lost, gap = _less(full, mean_score(name, found)), _less(full, mean_score(NONE, found))
        return None if lost is None or gap is None else _ratio(lost, gap) or 0

    return figure


def _blanket(found: list[Evidence]) -> float | None:
    """What the best one option for each decision gains over the routine, as a share of the truth's gain."""
    curves = [play.curves for play in plays_of("idle", found)]
    best: dict[str, int] = {}
    for decision, option in curves[0].blankets if curves else ():
        best[decision] = max(best.get(decision, 0), sum(each.blankets[decision, option] for each in curves))
    return _ratio(sum(best.values()), sum(each.possible.total() - each.gained.total() for each in curves))
