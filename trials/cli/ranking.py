"""Ranks the results files of `daybook suite`."""

from collections.abc import Sequence
from pathlib import Path

from trials.errors import BadInput


def is_results_file(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.expanduser().is_dir()


def show_ranking(paths: Sequence[Path], *, as_json: bool = False, out: Path | None = None) -> None:
    if folders := [path for path in paths if not is_results_file(path)]:
        raise BadInput(
            f"give either run folders or results files, not both. If {folders[0]} is a run of the suite, its "
            "results file is in it."
        )
    from reports.summary import ranking, wording
    from reports.terminal.console import standard_output
    from reports.terminal.ranking import print_ranking

    ranked = ranking.rank([path.expanduser() for path in paths])
    if out:
        from reports.paper.ranking import write_ranking

        write_ranking(ranked, out)
    if as_json:
        print(wording.as_json(ranked))
    else:
        print_ranking(ranked, standard_output())
    if out:
        from trials.cli.display import say

        say(f"\nThe table: {out / 'tables' / 'ranking'}.csv, .md and .tex")
