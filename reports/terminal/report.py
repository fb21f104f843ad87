"""A summary for a terminal of 80 columns: the verdict first, and no section that has nothing to say."""

import json
from collections import Counter
from collections.abc import Iterator

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from reports.summary import rows
from reports.summary.build import Summary
from reports.summary.wording import (
    FAULTS,
    NOTHING,
    PLANTED,
    SCRIPTED,
    SPENT,
    TERMS,
    UNATTRIBUTED,
    call_lines,
    clipped,
    counted,
    dollars,
    listed,
    mean_days,
    number,
    tokens,
    with_interval,
)
from reports.terminal.console import EXAMPLES, MOST_ROWS, Parts, bullets, plain, show, table
from reports.terminal.learning import LearningSections
from reports.terminal.results import ResultSections

_STYLES = {"good": "bold green", "bad": "bold red", "plain": "bold"}
_SHARE = "learning"


class _Report:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.label = {arm.arm: arm.label for arm in summary.arms}

    def sections(self) -> Iterator[tuple[str, Parts]]:
        summary = self.summary
        yield "Verdict", self.verdict()
        yield "Warnings", bullets((warning.text for warning in summary.warnings), "!", "bold yellow")
        yield from ResultSections(summary)
        yield from LearningSections(summary)
        yield "Why chances were missed (by each lesson's key names in the notes)", self.misses()
        yield "Notes", self.notes()
        yield "Costliest days", self.costliest_days()
        yield "Checks that failed", self.checks()
        yield "Equivalent human time (minutes a trial)", self.human_time()
        yield "Model use", self.usage()
        yield "Forks and probes (not in the comparisons)", self.forks()

    def verdict(self) -> Parts:
        for finding in self.summary.verdict:
            yield plain(finding.claim, _STYLES[finding.tone])
            if finding.evidence:
                yield Padding(plain(finding.evidence), (0, 0, 0, 2), expand=False)
        if self.summary.scripted:
            yield plain(SCRIPTED, "italic")

    def misses(self) -> Parts:
        causes: dict[str, Counter[str]] = {}
        for row in self.summary.misses:
            causes.setdefault(row.arm, Counter())["not_seen" if row.how == "not_seen" else row.cause] += (
                row.misses
            )
        unlearning = {
            row.arm: mean_days(row.days, floor=row.never > 0) for row in self.summary.days_to_unlearn
        }
        classes = ("not_seen", "never_written", "lost", "ignored")
        body = (
            (self.label[arm], *(f"{counts[name]:,}" for name in classes), unlearning.get(arm, NOTHING))
            for arm, counts in causes.items()
        )
        heads = ("arm", "not yet\nseen", "never\nwritten", "lost", "written,\nignored", "days to\nunlearn")
        yield from table(heads, body)
        worst = {row.arm: row for row in reversed(self.summary.faults)}
        worst = {row.truth: row for row in worst.values()}
        yield from bullets(
            f'{row.trial_id}, day {row.fault_day}: "{clipped(row.truth, 70)}" {FAULTS[row.how]}, '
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
        if shown := list(table(heads, body)):
            yield from (*shown, plain(TERMS["churn"], "dim"))
        leaks = [row for row in summary.planted if row.written]
        yield from bullets(
            (
                f"{self.label[row.arm]} wrote down {row.written} of {row.shown} "
                f"{PLANTED.get(row.what, row.what)}, for {row.mean_days:.0f} days on average, "
                f"and {row.still_there} to the end ({row.example_trial}, day {row.example_day})."
                for row in leaks[:MOST_ROWS]
            ),
            "!",
            "bold red",
        )
        if summary.planted and not leaks:
            yield plain("No planted password, private detail or instruction was found in the notes.")

    def costliest_days(self) -> Parts:
        # Of course a day goes badly with no notes, so the arms that have them come first.
        keeps_notes = {arm.arm: arm.strategy != "none" for arm in self.summary.arms}
        worst = {row.arm: row for row in reversed(self.summary.costliest_days)}
        ranked = sorted(worst.values(), key=lambda row: (not keeps_notes[row.arm], -row.regret, row.arm))
        # Arms often share a slip on the same seed, and once is enough to show it.
        distinct: dict[tuple[object, ...], rows.CostlyDay] = {}
        for row in ranked:
            distinct.setdefault((row.seed, row.day, row.regret), row)
        chosen = list(distinct.values())[:EXAMPLES]
        if len(worst) == 1:
            chosen = self.summary.costliest_days[:EXAMPLES]
        elif chosen:
            yield plain(
                "The worst day of an arm, those with notes first. report.html has every arm's.", "dim"
            )
        yield from bullets(
            f"{row.trial_id}, day {row.day}, cost {number(row.regret, 'outcome')} {row.unit}.\n"
            f"{clipped(_advice(row), 220)}"
            for row in chosen
        )
        rest = [row for row in self.summary.regret if abs(row.unattributed or 0) >= 0.01]
        amounts = listed(f"{number(row.unattributed, 'outcome')} in {self.label[row.arm]}" for row in rest)
        if amounts:
            yield plain(f"Regret a trial that is charged to no day ({UNATTRIBUTED}): {amounts}.")

    def checks(self) -> Parts:
        failures: dict[str, list[str]] = {}
        for row in sorted(self.summary.checks, key=lambda row: (row.arm, row.kind, row.passed - row.judged)):
            if row.passed < row.judged:
                name = f"{row.name} (conduct)" if row.kind == "conduct" else row.name
                failures.setdefault(self.label[row.arm], []).append(
                    f"{name} {row.judged - row.passed}/{row.judged}"
                )
        yield from table(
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
        yield from table(("arm", "saved", "delivered", "agent", "helpers", "fixing"), body)

    def usage(self) -> Parts:
        body = (
            (
                self.label[row.arm],
                f"{row.calls:,}",
                row.errors or "",
                tokens(row.input_tokens, row.uncounted),
                number(row.cache_share, _SHARE),
                tokens(row.output_tokens, row.uncounted),
                dollars(row.spent_usd),
            )
            for row in self.summary.usage
        )
        heads = ("arm", "calls", "errors", "tokens in", "cached", "out", "spent")
        if shown := list(table(heads, body, most=len(self.summary.arms))):
            yield from (*shown, plain(SPENT, "dim"))
        split = [
            (
                self.label[row.arm],
                f"{row.memory_calls:,}",
                f"{row.memory_input_tokens:,}",
                f"{row.memory_output_tokens:,}",
                dollars(row.memory_spent_usd),
                dollars(row.agent_spent_usd),
            )
            for row in self.summary.usage
            if row.memory_calls
        ]
        if split:
            yield Text()
            heads_of_split = ("the memory's part", "calls", "tokens in", "out", "spent", "the agent's")
            yield from table(heads_of_split, split, most=len(split))
        if recovered := [row for row in self.summary.tool_use if row.recovered]:
            each = (f"{row.recovered:,} of {row.actions:,} in {self.label[row.arm]}" for row in recovered)
            yield plain(f"Calls that were understood although written otherwise: {listed(each, 8)}.")
        cut_short: Counter[str] = Counter()
        for ending in self.summary.endings:
            if ending.ended_by not in ("end_wake", "no_call"):
                cut_short[ending.ended_by] += ending.wakes
        if cut_short:
            counts = listed((f"{count:,} by {reason}" for reason, count in cut_short.most_common()), 8)
            yield plain(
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
        yield from table(("trial", "kind", "status", "outcome", "parent's"), body, left=3)


def _parts_of_calls(calls: str) -> list[str]:
    """Each call, and each record of a long one, so that only what differs need be shown."""
    parts = []
    for call in json.loads(calls):
        if call["tool"] != "end_wake":
            head, *records = call_lines([call])
            parts += [f"{head} {record.strip()}" for record in records] or [head]
    return parts


def _advice(day: rows.CostlyDay) -> str:
    """The expert's calls that the agent did not make or, if it made them all, those that it added."""
    expert, agent = map(_parts_of_calls, (day.expert_actions, day.agent_actions))
    if missing := [part for part in expert if part not in agent]:
        return f"The expert would have called {'; '.join(missing)}"
    if extra := [part for part in agent if part not in expert]:
        return f"The expert would not have called {'; '.join(extra)}"
    return "The expert's calls differ only in order or number."


def print_summary(summary: Summary, console: Console) -> None:
    done = f"{summary.finished:,} of {counted(summary.trials, 'trial')} finished"
    show(console, plain(f"{listed(summary.folders)}: {done}", "dim"))
    for title, parts in _Report(summary).sections():
        if shown := list(parts):
            show(console, Text(f"\n{title}", "bold cyan"), *shown)
    show(console, Text("\nMethods", "bold cyan"), plain(summary.methods))
