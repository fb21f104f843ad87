"""The sections of a terminal report that say how each arm did, and which did better."""

from collections.abc import Iterator, Sequence

from reports.measures.factors import Factor
from reports.summary import effects, rows
from reports.summary.build import Summary
from reports.summary.verdict import reads_by_factor, where
from reports.summary.wording import TERMS, counted, dollars, listed, number, p_value, with_interval
from reports.terminal.console import MOST_ROWS, Parts, plain, table


def _extra(cost: float | None) -> str:
    return f"{'+' if cost > 0 else '-'}{dollars(abs(cost))}" if cost else ""


class ResultSections:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary

    def __iter__(self) -> Iterator[tuple[str, Parts]]:
        for factor in self.summary.factors:
            yield effects.title(factor), self.effect(factor)
        yield "Results (95% intervals)", self.arms()
        yield "Comparisons", self.comparisons()

    def effect(self, factor: Factor) -> Parts:
        baselines = {row.against for row in factor.levels if row.against}
        body = (
            (
                row.level,
                row.against or "" if len(baselines) > 1 else "",
                number(row.mean.mean, factor.measure),
                with_interval(row.difference, factor.measure, signed=True),
                _extra(row.cost_usd.mean),
                p_value(row.p_holm),
                row.verdict or "baseline",
            )
            for row in factor.levels
        )
        measure = factor.unit or "" if factor.measure == "outcome" else factor.measure
        heads = (factor.name, "against", measure, "difference", "cost", "Holm p", "")
        yield from table(heads, body, left=2, most=len(factor.levels))
        yield from (plain(text, "dim") for text in effects.remarks(factor, len(self.summary.arms)))

    def arms(self) -> Parts:
        arms = rows.ranked(self.summary.arms)
        units = {arm.unit for arm in arms}
        every_repeat = {row.arm: row for row in self.summary.pass_k if row.k > 1}

        def cells(arm: rows.Arm) -> Sequence[object]:
            outcome = (
                number(arm.outcome.mean, "outcome")
                if arm.outcome and not arm.no_score
                else with_interval(arm.outcome, "outcome")
            )
            repeats = every_repeat.get(arm.arm)
            return (
                arm.label,
                f"{arm.finished}/{arm.trials}",
                with_interval(arm.score),
                f"{outcome} {arm.unit}" if arm.outcome and len(units) > 1 else outcome,
                number(arm.perfect.mean if arm.perfect else None, "perfect"),
                f"{number(repeats.share.mean, 'perfect')} k={repeats.k}" if repeats else "",
                dollars(arm.cost_usd) if arm.cost_usd else "",
                dollars(arm.memory_cost_usd) if arm.memory_cost_usd else "",
            )

        unit = units.copy().pop() if len(units) == 1 else "outcome"
        heads = ("arm", "done", "score", unit, "perfect", "pass^k", "a trial", "of it,\nmemory")
        yield from table(heads, map(cells, arms), most=len(arms))
        notes = [TERMS["perfect"]] * any(arm.perfect and arm.perfect.seeds for arm in arms)
        for why in dict.fromkeys(arm.no_score for arm in arms if arm.no_score):
            notes.append(f"No score for {listed(arm.label for arm in arms if arm.no_score == why)}: {why}.")
        if notes:
            yield plain(" ".join(notes), "dim")

    def comparisons(self) -> Parts:
        summary = self.summary
        found = [comparison for comparison in summary.comparisons if comparison.difference.seeds]
        if reads_by_factor(summary.comparisons, summary.factors, summary.analysis):
            yield plain(
                f"{counted(len(found), 'pair')} of arms, in report.html and --json. {TERMS['Holm p']}"
            )
            return
        if len(found) < 2:
            return
        measures, several = {c.measure for c in found}, len({c.business for c in found}) > 1
        body = (
            (
                ": ".join(filter(None, [where(c) if several else c.held, f"{c.a} - {c.b}"])),
                with_interval(c.difference, c.measure, signed=True),
                c.measure if len(measures) > 1 else "",
                _extra(c.cost_usd.mean),
                p_value(c.p_holm),
                "same result" if c.verdict == "undecided" and c.tied else c.verdict,
            )
            for c in found
        )
        head = found[0].measure if len(measures) == 1 else "difference"
        asked = len(found) if summary.analysis.comparisons else sum(c.against_control for c in found)
        yield from table(("", head, "in", "cost", "Holm p", ""), body, most=max(MOST_ROWS, asked))
        yield plain(TERMS["Holm p"], "dim")
