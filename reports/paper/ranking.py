"""Writes a ranking of the standard suite's results as a table for a paper."""

from pathlib import Path

from reports.paper import markup
from reports.summary.ranking import Entry, Ranking
from reports.summary.wording import dollars, with_interval


def write_ranking(ranking: Ranking, folder: Path) -> None:
    cautions = [f" {entry.name}: {text}" for entry in ranking.entries for text in entry.cautions]
    table = markup.Table(
        name="ranking",
        caption=f"Scores on {ranking.suite}, with 95% intervals over {ranking.seeds} seeds. 0 is doing "
        f"nothing and 1 is the scripted expert. Costs are for the whole suite.{''.join(cautions)}",
        heads=["Rank", "Agent/strategy", "Score", "Agent's cost", "Memory's cost"],
        cells=[
            [str(e.rank or ""), e.shown, with_interval(e.score), *map(dollars, e.costs)]
            for e in ranking.entries
        ],
        left=2,
        data=list(map(_figures, ranking.entries)),
    )
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    texts = {"csv": markup.as_csv(table.data), "md": markup.as_markdown(table), "tex": markup.as_latex(table)}
    for ending, text in texts.items():
        (folder / "tables" / f"ranking.{ending}").write_bytes(text.encode())


def _figures(entry: Entry) -> dict[str, object]:
    scores = {"score": entry.score, **entry.by_business}
    return {
        "rank": entry.rank,
        "name": entry.shown,
        **{
            name + end: value
            for name, score in scores.items()
            for end, value in (("", score.mean), ("_low", score.low), ("_high", score.high))
        },
        **dict(zip(("agent_usd", "memory_usd"), entry.costs, strict=True)),
    }
