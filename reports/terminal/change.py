"""A new run against an old one, for a terminal or a job's log."""

from collections.abc import Iterator

from rich.console import Console

from reports.summary.change import LEAST_SEEDS, Change, Pair
from reports.summary.wording import counted, dollars, interval, listed, number
from reports.terminal.console import bullets, plain, show, table


def print_change(change: Change, console: Console) -> None:
    style = {"worse": "bold red", "passed": "bold green"}.get(change.verdict, "bold yellow")
    show(console, plain(f"{_headline(change)}\n", style))
    heads = ("arm", "verdict", "seeds", "old", "new", "change", "95% interval", "unit", "cost of a trial")
    body = (
        (
            _name(pair),
            pair.verdict,
            pair.difference.seeds,
            number(pair.old, pair.measure),
            number(pair.new, pair.measure),
            number(pair.difference.mean, pair.measure, signed=True),
            interval(pair.difference, pair.measure, signed=True),
            pair.unit or "",
            " -> ".join(map(dollars, costs)) if any(costs := (pair.old_cost_usd, pair.new_cost_usd)) else "",
        )
        for pair in change.pairs
    )
    show(console, *table(heads, body, left=2, most=len(change.pairs)))
    about: dict[str, list[str]] = {}
    for pair in change.pairs:
        for note in _notes(pair):
            about.setdefault(note, []).append(_name(pair))
    notes = [f"{listed(names)}: {note}" for note, names in about.items()]
    if change.only_new:
        notes.append(f"Only in the new run, so not compared: {listed(change.only_new)}.")
    if notes:
        show(console, plain(""), *bullets(notes))


def _headline(change: Change) -> str:
    mine = [pair for pair in change.pairs if pair.verdict == change.verdict]
    where = f" in {len(mine)} of {len(change.pairs)} arms" if len(change.pairs) > 1 else ""
    match change.verdict:
        case "worse":
            by = f" by more than {change.margin:g}" if change.margin else ""
            return f"Worse: the new run is reliably behind the old{by}{where}."
        case "unfinished":
            return "Unfinished: no pass until every trial has finished. `daybook status` gives the cause."
        case "undecided":
            return f"Undecided: too few seeds to tell{where}."
    bar = max(pair.bar for pair in mine)
    return f"Passed: the new run is not behind the old{f' by {bar:g} or more' if bar else ''}."


def _name(pair: Pair) -> str:
    return pair.old_arm if pair.old_arm == pair.new_arm else f"{pair.old_arm} -> {pair.new_arm}"


def _notes(pair: Pair) -> Iterator[str]:
    for side, unfinished in (("old", pair.old_unfinished), ("new", pair.new_unfinished)):
        if unfinished:
            yield f"the {side} run has {listed(f'{count} {status}' for status, count in unfinished.items())}."
    if left_out := pair.seeds_left_out:
        seeds = counted(len(left_out), "seed")
        yield f"{seeds} left out, for being in one run only or having no score: {listed(left_out)}."
    if pair.measure == "outcome":
        yield f"there is no score, so outcomes are compared, and --margin is in {pair.unit}."
    if pair.verdict == "undecided":
        if pair.difference.seeds < LEAST_SEEDS:
            yield f"a verdict needs at least {LEAST_SEEDS} seeds."
        elif pair.seeds_needed and pair.seeds_needed > pair.difference.seeds:
            yield f"about {pair.seeds_needed:,} seeds would rule out a loss of {pair.bar:g} if there is none."
        else:
            yield "run more seeds in both, or set a --margin that you can accept."
