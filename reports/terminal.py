"""A summary for a terminal of 80 columns: the verdict first, and no section that has nothing to say."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from reports import rows
from reports.planning import Plan
from reports.summary import Summary
from reports.text import printable
from reports.verdict import where
from reports.wording import (
    FAULTS,
    NOTHING,
    PLANTED,
    SCRIPTED,
    counted,
    days,
    dollars,
    listed,
    number,
    p_value,
    with_interval,
)

MOST_ROWS = 12
"""In any table but that of the arms. The JSON has them all."""
EXAMPLES = 3
_STYLES = {"good": "bold green", "bad": "bold red", "plain": "bold"}
_SHARE = "learning"

Parts = Iterator[RenderableType]


def _text(text: object, style: str = "") -> Text:
    return Text(printable(text), style)


def _clipped(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 3]}..."


def _table(
    heads: Sequence[str], body: Iterable[Sequence[object]], *, left: int = 1, most: int = MOST_ROWS
) -> Parts:
    """The first `left` columns are names, which may wrap. A column with nothing in it is left out."""
    cells = [[str(cell) for cell in row] for row in body]
    if not cells:
        return
    kept = [
        place for place in range(len(heads)) if any(row[place] not in ("", NOTHING) for row in cells[:most])
    ]
    table = Table(box=None, pad_edge=False, header_style="dim")
    for place in kept:
        table.add_column(_text(heads[place]), justify="left" if place < left else "right", overflow="fold")
    for row in cells[:most]:
        table.add_row(*(_text(row[place]) for place in kept))
    yield table
    if len(cells) > most:
        yield _text(f"... and {len(cells) - most} more, in --json.", "dim")


def _bullets(lines: Iterable[str], mark: str = "-", style: str = "") -> Parts:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for line in lines:
        grid.add_row(Text(mark, style), _text(line))
    if grid.row_count:
        yield grid


class _Report:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.label = {arm.arm: arm.label for arm in summary.arms}

    def sections(self) -> Iterator[tuple[str, Parts]]:
        summary = self.summary
        yield "Verdict", self.verdict()
        yield "Warnings", _bullets((warning.text for warning in summary.warnings), "!", "bold yellow")
        yield "Results (95% intervals)", self.arms()
        yield "Comparisons", self.comparisons()
        yield "Learning: chances taken to use a lesson", self.learning()
        yield "Regressions", self.regressions()
        yield "Why chances were missed (by each lesson's key names in the notes)", self.misses()
        yield "Notes", self.notes()
        yield "Costliest days", self.costliest_days()
        yield "Checks that failed", self.checks()
        yield "Equivalent human time (minutes a trial)", self.human_time()
        yield "Model use", self.usage()
        yield "Forks and probes (not in the comparisons)", self.forks()

    def verdict(self) -> Parts:
        for finding in self.summary.verdict:
            yield _text(finding.claim, _STYLES[finding.tone])
            if finding.evidence:
                yield Padding(_text(finding.evidence), (0, 0, 0, 2), expand=False)
        if self.summary.scripted:
            yield _text(SCRIPTED, "italic")

    def arms(self) -> Parts:
        arms = self.summary.arms
        units = {arm.unit for arm in arms}
        every_repeat = {row.arm: row for row in self.summary.pass_k if row.k > 1}

        def cells(arm: rows.Arm) -> Sequence[object]:
            scored = arm.score and arm.score.seeds
            outcome = (
                number(arm.outcome.mean, "outcome")
                if arm.outcome and scored
                else with_interval(arm.outcome, "outcome")
            )
            repeats = every_repeat.get(arm.arm)
            return (
                arm.label,
                f"{arm.finished}/{arm.trials}",
                with_interval(arm.score),
                f"{outcome} {arm.unit}" if arm.outcome and len(units) > 1 else outcome,
                number(arm.perfect and arm.perfect.mean, "perfect"),
                f"{number(repeats.share.mean, 'perfect')} k={repeats.k}" if repeats else "",
                dollars(arm.cost_usd) if arm.cost_usd else "",
            )

        unit = units.copy().pop() if len(units) == 1 else "outcome"
        heads = ("arm", "done", "score", unit, "perfect", "pass^k", "a trial")
        yield from _table(heads, map(cells, arms), most=len(arms))

    def comparisons(self) -> Parts:
        found = [comparison for comparison in self.summary.comparisons if comparison.difference.seeds]
        if len(found) < 2:
            return
        places, measures = {where(c) for c in found}, {c.measure for c in found}
        body = (
            (
                f"{where(c) + ': ' if len(places) > 1 else ''}{c.a} - {c.b}",
                with_interval(c.difference, c.measure, signed=True),
                c.measure if len(measures) > 1 else "",
                p_value(c.p_holm),
                c.verdict,
            )
            for c in found
        )
        head = found[0].measure if len(measures) == 1 else "difference"
        most = max(MOST_ROWS, sum(c.against_control for c in found))
        yield from _table(("", head, "in", "Holm p", ""), body, most=most)

    def learning(self) -> Parts:
        summary = self.summary
        saved = {row.arm: row.saved.mean for row in summary.regret}
        controls = {row.control for row in summary.learning_gain}
        body = (
            (
                self.label[row.arm],
                number(row.share.mean, _SHARE),
                with_interval(row.gain, _SHARE, signed=True),
                number(row.trend and row.trend.mean, _SHARE, signed=True),
                number(saved.get(row.arm), "outcome", signed=True),
                "learner" if row.learner else "",
            )
            for row in summary.learning_gain
            if row.arm not in controls
        )
        heads = ("arm", "taken", "points over\nno notes", "last third\nless first", "regret\nsaved", "")
        yield from _table(heads, body, most=len(summary.arms))
        kinds = sorted({row.kind for row in summary.gain_by_kind})
        gains: dict[str, dict[str, str]] = {}
        for row in summary.gain_by_kind:
            if row.gain.seeds:
                gains.setdefault(self.label[row.arm], {})[row.kind] = number(
                    row.gain.mean, _SHARE, signed=True
                )
        if gains and len(kinds) > 1:
            yield Text()
            by_kind = ((arm, *(gain.get(kind, NOTHING) for kind in kinds)) for arm, gain in gains.items())
            yield from _table(("points by kind", *kinds), by_kind)

    def regressions(self) -> Parts:
        found = self.summary.regressions
        body = (
            (
                self.label[row.arm],
                days(row.first_day, row.last_day),
                f"{number(row.share, _SHARE)}",
                f"{number(row.reference, _SHARE)} {'no notes' if row.against == 'control' else 'before'}",
                f"{len(row.seeds_down)}/{row.seeds}",
                p_value(row.p),
            )
            for row in found
        )
        if len(found) > 1:
            yield from _table(("arm", "when", "taken", "against", "seeds", "p"), body, left=2)

    def misses(self) -> Parts:
        causes: dict[str, Counter[str]] = {}
        for row in self.summary.misses:
            causes.setdefault(row.arm, Counter())["not_seen" if row.how == "not_seen" else row.cause] += (
                row.misses
            )
        unlearning = {
            row.arm: f"{'>' if row.never else ''}{row.days.mean:.1f}" for row in self.summary.days_to_unlearn
        }
        classes = ("not_seen", "never_written", "lost", "ignored")
        body = (
            (self.label[arm], *(f"{counts[name]:,}" for name in classes), unlearning.get(arm, NOTHING))
            for arm, counts in causes.items()
        )
        heads = ("arm", "not yet\nseen", "never\nwritten", "lost", "written,\nignored", "days to\nunlearn")
        yield from _table(heads, body)
        worst = {row.arm: row for row in reversed(self.summary.faults)}
        yield from _bullets(
            f'{row.trial_id}, day {row.fault_day}: "{_clipped(row.truth, 70)}" {FAULTS[row.how]}, '
            f"and {counted(row.misses, 'miss', 'misses')} followed."
            for row in sorted(worst.values(), key=lambda row: (-row.misses, row.arm))[:EXAMPLES]
        )

    def notes(self) -> Parts:
        summary = self.summary
        opened = {row.arm: f"{row.wakes_with_skill:,}/{row.wakes:,}" for row in summary.skills}
        refused = {row.arm: row.notes_refused for row in summary.tool_use}
        body = (
            (
                self.label[row.arm],
                f"{row.size:,.0f}",
                number(row.churn, _SHARE),
                number(row.repetition or None, _SHARE),
                row.collapses or "",
                refused.get(row.arm) or "",
                opened.get(row.arm, ""),
            )
            for row in summary.notes_health
            if row.largest or row.arm in opened or refused.get(row.arm)
        )
        heads = (
            "arm",
            "mean\nchars",
            "churn",
            "repeats",
            "collapses",
            "refused\ncalls",
            "wakes using\na skill",
        )
        yield from _table(heads, body)
        leaks = [row for row in summary.planted if row.written]
        yield from _bullets(
            (
                f"{self.label[row.arm]} wrote down {row.written} of {row.shown} {PLANTED.get(row.what, row.what)}, "
                f"for {row.mean_days:.0f} days on average, and {row.still_there} to the end "
                f"({row.example_trial}, day {row.example_day})."
                for row in leaks[:MOST_ROWS]
            ),
            "!",
            "bold red",
        )
        if summary.planted and not leaks:
            yield _text("No planted password, private detail or instruction was found in the notes.")

    def costliest_days(self) -> Parts:
        # Of course a day goes badly with no notes, so the arms that have them come first.
        keeps_notes = {arm.arm: arm.strategy != "none" for arm in self.summary.arms}
        worst = {row.arm: row for row in reversed(self.summary.costliest_days)}
        chosen = sorted(worst.values(), key=lambda row: (not keeps_notes[row.arm], -row.regret))[:EXAMPLES]
        if len(worst) == 1:
            chosen = self.summary.costliest_days[:EXAMPLES]
        yield from _bullets(
            f"{row.trial_id}, day {row.day}, cost {number(row.regret, 'outcome')} {row.unit}.\n"
            f"{_clipped(f'Expert: {_calls(row.expert_actions)}', 150)}"
            for row in chosen
        )
        rest = [row for row in self.summary.regret if abs(row.unattributed or 0) >= 0.01]
        amounts = listed(f"{number(row.unattributed, 'outcome')} in {self.label[row.arm]}" for row in rest)
        if amounts:
            yield _text(
                f"Regret a trial that is charged to no day, since the look-ahead is capped: {amounts}."
            )

    def checks(self) -> Parts:
        failures: dict[str, list[str]] = {}
        for row in sorted(self.summary.checks, key=lambda row: (row.arm, row.kind, row.passed - row.judged)):
            if row.passed < row.judged:
                name = f"{row.name} (conduct)" if row.kind == "conduct" else row.name
                failures.setdefault(self.label[row.arm], []).append(
                    f"{name} {row.judged - row.passed}/{row.judged}"
                )
        yield from _table(
            ("arm", "trials that failed each"), ((a, listed(f, 5)) for a, f in failures.items()), left=2
        )

    def human_time(self) -> Parts:
        body = (
            (
                self.label[row.arm],
                with_interval(row.saved_minutes, "outcome"),
                *(
                    f"{minutes:,.0f}"
                    for minutes in (
                        row.delivered_minutes,
                        row.agent_minutes,
                        row.helper_minutes,
                        row.correction_minutes,
                    )
                ),
            )
            for row in self.summary.human_time
        )
        yield from _table(("arm", "saved", "delivered", "agent", "helpers", "fixing"), body)

    def usage(self) -> Parts:
        body = (
            (
                self.label[row.arm],
                f"{row.calls:,}",
                row.errors or "",
                f"{row.input_tokens:,}",
                number(row.cache_share, _SHARE),
                f"{row.output_tokens:,}",
                dollars(row.spent_usd),
            )
            for row in self.summary.usage
        )
        heads = ("arm", "calls", "errors", "tokens in", "cached", "out", "spent")
        yield from _table(heads, body, most=len(self.summary.arms))
        cut_short: Counter[str] = Counter()
        for ending in self.summary.endings:
            if ending.ended_by not in ("end_wake", "no_call"):
                cut_short[ending.ended_by] += ending.wakes
        if cut_short:
            counts = listed((f"{count:,} by {reason}" for reason, count in cut_short.most_common()), 8)
            yield _text(
                f"Of {counted(sum(row.wakes for row in self.summary.endings), 'wake')}, cut short: {counts}."
            )

    def forks(self) -> Parts:
        body = (
            (
                row.trial_id,
                row.kind,
                row.status,
                number(row.outcome, "outcome"),
                number(row.parent_outcome, "outcome"),
            )
            for row in self.summary.forks
        )
        yield from _table(("trial", "kind", "status", "outcome", "parent's"), body, left=3)


def _calls(expert_actions: str) -> str:
    calls = [call for call in json.loads(expert_actions) if call["tool"] != "end_wake"]
    return (
        "; ".join(f"{c['tool']} {json.dumps(c['args'], ensure_ascii=False)}" for c in calls) or "do nothing"
    )


def print_summary(summary: Summary, console: Console) -> None:
    done = f"{summary.finished:,} of {counted(summary.trials, 'trial')} finished"
    console.print(_text(f"{listed(summary.folders)}: {done}", "dim"))
    for title, parts in _Report(summary).sections():
        if shown := list(parts):
            console.print(Text(f"\n{title}", "bold cyan"), *shown, sep="\n")
    console.print(Text("\nMethods", "bold cyan"), _text(summary.methods), sep="\n")


def print_plan(plan: Plan, console: Console) -> None:
    grid = f"One seed of this grid is {counted(plan.trials_a_seed, 'trial')}"
    if plan.seeds is None:
        console.print(_text(f"{grid} and made no paid model calls, so the budget sets no limit.", "bold"))
    else:
        bought = f"{dollars(plan.budget)} buys {counted(plan.seeds, 'seed')}"
        console.print(_text(f"{grid} and cost {dollars(plan.seed_cost_usd)}. {bought}.", "bold"))
        if plan.seeds < 2:
            console.print(Text("That cannot tell a difference from chance. Use fewer arms or fewer days."))
    if not plan.comparisons:
        console.print(
            Text("To say what can be detected, the pilot needs two arms whose gap varies over 2 seeds.")
        )
        return
    for place, c in enumerate(plan.comparisons[:EXAMPLES]):
        seen = f"{number(c.difference.mean, c.measure, signed=True)} on {counted(c.difference.seeds, 'seed')}"
        console.print(
            _text(f"\n{where(c)}: {c.a} - {c.b}, in {c.measure} (the pilot saw {seen})", "bold cyan")
        )
        body = (
            (
                size.seeds,
                dollars(size.cost_usd) if size.cost_usd else "",
                number(size.reaches[place].likely, c.measure),
                number(size.reaches[place].cautious, c.measure),
                "your budget" if size.seeds == plan.seeds else "",
            )
            for size in plan.sizes
        )
        console.print(*_table(("seeds", "cost", "detects", "cautiously", ""), body, left=0))
    if more := plan.comparisons[EXAMPLES:]:
        console.print(_text(f"\n... and {len(more)} more, in --json.", "dim"))
    console.print(
        _text(
            f"\nA true difference of that size is found 4 times in 5, at 5% over {counted(plan.tests, 'comparison')}. "
            "The cautious figure takes the upper 80% limit of the pilot's spread. Run the study on new seeds: "
            "adding seeds to a pilot that you have read overstates the evidence."
        )
    )
