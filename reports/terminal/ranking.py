"""A ranking of the standard suite's results, for a terminal."""

from rich.console import Console

from reports.summary.ranking import Entry, Ranking
from reports.summary.wording import dollars, interval, number, with_interval
from reports.terminal.console import bullets, plain, show, table


def print_ranking(ranking: Ranking, console: Console) -> None:
    entries = ranking.entries
    ranked = [entry for entry in entries if entry.rank]
    if len(ranked) == 1:
        (only,) = ranked
        bills = "{} for the agent and {} for its memory".format(*map(dollars, only.costs))
        headline = f"{only.name} scores {with_interval(only.score)} on {ranking.suite}. Cost: {bills}."
    else:
        headline = f"{len(ranked)} results on {ranking.suite}."
    show(console, plain(f"{headline}\n", "bold"))

    businesses = list(entries[0].by_business) if len(entries[0].by_business) > 1 else []
    heads = ("rank", "agent/strategy", "score", "95% interval", *businesses, "agent", "memory", "ahead of")
    body = (
        (
            entry.rank or "",
            entry.shown,
            number(entry.score.mean),
            interval(entry.score),
            *(number(entry.by_business[business].mean) for business in businesses),
            *(dollars(cost) if cost != 0 else "" for cost in entry.costs),
            _ahead_of(entry, ranking),
        )
        for entry in entries
    )
    show(console, *table(heads, body, left=2, most=len(entries)))

    method = f"\n0 is doing nothing and 1 is the scripted expert. Intervals are over {ranking.seeds} seeds."
    if any(gap.reliable for gap in ranking.gaps):
        method += " `ahead of` gives the ranks that are reliably lower, paired by seed, at 5% over all pairs."
    elif ranking.gaps:
        method += " No two of the ranked results are reliably apart, paired by seed."
    show(console, plain(method, "dim"))
    cautions = [f"{entry.name}: {caution}" for entry in ranked for caution in entry.cautions]
    if ranking.tuning:
        cautions.append("These are the seeds for tuning. Publish a run without --tuning.")
    show(console, *bullets(cautions, "!", "yellow"))


def _ahead_of(entry: Entry, ranking: Ranking) -> str:
    behind = {gap.behind for gap in ranking.gaps if entry.rank and gap.ahead == entry.name and gap.reliable}
    ranks = {other.rank for other in ranking.entries if other.rank and other.name in behind}
    return " ".join(map(str, sorted(ranks)))
