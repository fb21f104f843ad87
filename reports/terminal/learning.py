"""The sections of a terminal report that say what was learned, and when it was lost."""

from collections.abc import Iterator

import numpy as np
from rich.text import Text

from reports.summary import wording
from reports.summary.build import Summary
from reports.summary.wording import days, mean_days, number, p_value, points, with_interval
from reports.terminal.console import Parts, plain, table

_SHARE = "learning"
_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS = 28


class LearningSections:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.label = {arm.arm: arm.label for arm in summary.arms}
        self.unit = {arm.arm: arm.unit for arm in summary.arms}
        controls = {row.control for row in summary.learning_gain}
        self.rows = [row for row in summary.learning_gain if row.arm not in controls]

    def __iter__(self) -> Iterator[tuple[str, Parts]]:
        yield "Learning: the value gained on inferred lessons", self.inferred()
        yield "Hidden causes", self.causes()
        yield "Learning: chances taken to use a told lesson", self.told()
        yield "Points over no notes, by kind of lesson", self.by_kind()
        yield "Regressions", self.regressions()

    def inferred(self) -> Parts:
        rows = [row for row in self.rows if row.value_share.seeds]
        if not rows:
            return
        curves = (
            (
                self.label[row.arm],
                self._curve(row.arm),
                number(row.value_share.mean, _SHARE),
                number(row.expert_value_share.mean, _SHARE),
            )
            for row in rows
        )
        heads = ("arm", "first day to last", "value share", "the expert's")
        yield from table(heads, curves, left=2, most=len(rows))
        yield plain(f"{wording.VALUE} The expert has the arm's own evidence.", "dim")
        yield Text()
        gains = (
            (
                self.label[row.arm],
                with_interval(row.value_gain, _SHARE, signed=True),
                wording.trend(row.value_trend, row.value_share.seeds),
                "learner" if row.learned_inferred else "",
            )
            for row in rows
        )
        yield from table(("arm", "points over no notes", "trend", ""), gains, most=len(rows))
        yield plain(wording.TREND, "dim")

    def _curve(self, arm: str) -> str:
        """The value share as bars, from 0 or less to 1. Each is the mean of a run of days."""
        means = (point.value_share.mean for point in self.summary.learning_by_day if point.arm == arm)
        shares = [mean for mean in means if mean is not None]
        runs = np.array_split(shares, min(len(shares), _MOST_BARS))
        return "".join(_BARS[int(np.clip(run.mean() * len(_BARS), 0, len(_BARS) - 1))] for run in runs)

    def causes(self) -> Parts:
        body = [
            (
                self.label[row.arm],
                f"{row.found:,}/{row.causes:,}",
                mean_days(row.days_to_find, floor=row.found < row.causes),
                mean_days(row.days_to_let_go),
                f"{number(row.wasted.mean, 'outcome')} {self.unit[row.arm]}",
            )
            for row in self.summary.causes
        ]
        yield from table(("arm", "found", "days to\nfind", "days to\nlet go", "waste"), body, most=len(body))
        if body:
            yield plain(wording.CAUSES, "dim")

    def told(self) -> Parts:
        saved = {
            row.arm: f"{number(row.saved.mean, 'outcome', signed=True)} {self.unit[row.arm]}"
            for row in self.summary.regret
            if row.saved.seeds
        }
        rows = [row for row in self.rows if row.share.seeds]
        body = (
            (
                self.label[row.arm],
                number(row.share.mean, _SHARE),
                with_interval(row.gain, _SHARE, signed=True),
                saved.get(row.arm, ""),
                "learner" if row.learned_told else "",
            )
            for row in rows
        )
        heads = ("arm", "taken", "points over\nno notes", "regret saved\na trial", "")
        yield from table(heads, body, most=len(rows))
        if rows:
            terms = [wording.TERMS["chance"], *[wording.TERMS["regret"]] * bool(saved)]
            yield plain(" ".join(terms), "dim")
        apart = [
            (
                self.label[row.arm],
                wording.trend(row.trend, row.share.seeds) if row.control else "",
                number(row.reversed_share.mean, _SHARE),
                number(row.false_share.mean, _SHARE),
            )
            for row in self.summary.learning_gain
            if row.reversed_share.seeds or row.false_share.seeds or (row.control and row.trend.seeds)
        ]
        if apart:
            yield Text()
            yield from table(
                ("arm", "trend", "taken on\nreversed", "taken on\nfalse"), apart, most=len(apart)
            )
            trends = f"{wording.TREND} " * any(row.control for row in rows)
            yield plain(f"{trends}{wording.APART}", "dim")

    def by_kind(self) -> Parts:
        shown: list[str] = []
        for inferred, title in ((True, "of value"), (False, "of chances")):
            found = [row for row in self.summary.gain_by_kind if row.inferred == inferred and row.gain.seeds]
            kinds = sorted({row.kind for row in found})
            gains: dict[str, dict[str, str]] = {}
            for row in found:
                gains.setdefault(self.label[row.arm], {})[row.kind] = points(row.gain)
            if len(kinds) > 1:
                if shown:
                    yield Text()
                body = (
                    (arm, *(gain.get(kind, wording.NOTHING) for kind in kinds)) for arm, gain in gains.items()
                )
                yield from table((title, *kinds), body)
                shown += [cell for gain in gains.values() for cell in gain.values()]
        if any("?" in cell for cell in shown):
            yield plain(wording.UNSURE, "dim")

    def regressions(self) -> Parts:
        found = self.summary.regressions
        body = (
            (
                self.label[row.arm],
                days(row.first_day, row.last_day),
                f"{number(row.share, _SHARE)} {wording.AMONG[row.among]}",
                f"{number(row.reference, _SHARE)} {'no notes' if row.against == 'control' else 'before'}",
                f"{len(row.seeds_down)}/{row.seeds}",
                p_value(row.p),
            )
            for row in found
        )
        if len(found) > 1:
            yield from table(("arm", "when", "share", "against", "seeds", "p"), body, left=2)
