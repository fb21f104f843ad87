"""Results of the standard suite side by side, with the scripted players for scale."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import msgspec
import numpy as np

from reports.measures.statistics import ALPHA, Estimate, estimate, holm
from reports.reading.suite import SUITES
from reports.summary import suite_file
from reports.summary.suite_file import BadResults, Part, SuiteResults, figure, seed_scores


class Entry(msgspec.Struct, frozen=True):
    """`rank` and `file` are None for a scripted player that comes with Daybook."""

    rank: int | None
    name: str
    file: str | None
    score: Estimate
    by_business: dict[str, Estimate]
    agent: Part
    memory: Part
    served_models: list[str]
    cautions: list[str]

    @property
    def shown(self) -> str:
        return self.name + " (scripted)" * (self.rank is None)

    @property
    def costs(self) -> tuple[float | None, float | None]:
        """The agent's and the memory's."""
        return self.agent.bill.usd, self.memory.bill.usd


class Gap(msgspec.Struct, frozen=True):
    """`ahead` less `behind`, paired by seed. `p_holm` is corrected for all the pairs of files."""

    ahead: str
    behind: str
    difference: Estimate
    p_holm: float | None
    reliable: bool


class Ranking(msgspec.Struct, frozen=True):
    suite: str
    seeds: int
    tuning: bool
    entries: list[Entry]
    gaps: list[Gap]


def rank(paths: Sequence[Path]) -> Ranking:
    """A file that is given twice, or with a copy of itself, counts once."""
    read = [(path, suite_file.read(path)) for path in paths]
    given = sorted(
        {results.checksum: (path, results) for path, results in reversed(read)}.values(),
        key=lambda each: (-(each[1].score.mean or 0), each[0]),
    )
    suite, checksums = SUITES[read[0][1].suite], {results.checksum for _, results in given}
    scripted = suite_file.scripted_results(suite.name)
    _require_alike([*((f"Daybook's own {each.player}", each) for each in scripted[:1]), *read], read[0])

    players = Counter(results.player for _, results in given)
    named = {(r.player if players[r.player] == 1 else f"{r.player} ({path})"): r for path, r in given}
    means = [results.score.mean for results in named.values()]
    entries = [
        _entry(results, name, means.index(results.score.mean) + 1, str(path))
        for name, (path, results) in zip(named, given, strict=True)
    ]
    entries += [_entry(each, each.player, None, None) for each in scripted if each.checksum not in checksums]
    entries.sort(key=lambda entry: -(entry.score.mean or 0))
    return Ranking(suite.name, len(suite.seeds), suite.tuning, entries, _gaps(named))


def _require_alike(files: list[tuple[object, SuiteResults]], first: tuple[Path, SuiteResults]) -> None:
    def ends(results: SuiteResults) -> set[tuple[object, ...]]:
        return {(t.business, t.seed, t.idle_outcome, t.expert_outcome) for t in results.trials}

    for where, results in files:
        if results.suite != first[1].suite:
            raise BadResults(
                f"{first[0]} is of {first[1].suite} and {where} of {results.suite}. Only results of one "
                "suite, size and set of seeds can be ranked together."
            )
        if ends(results) != ends(files[0][1]):
            raise BadResults(
                f"{where} was played in other worlds than {files[0][0]}: idle and the expert did not earn "
                "the same. Was a business edited?"
            )


def _entry(results: SuiteResults, name: str, place: int | None, file: str | None) -> Entry:
    by_business = {
        business: figure([trial for trial in results.trials if trial.business == business])
        for business in SUITES[results.suite].worlds
    }
    told = (results.agent, results.memory, results.served_models, results.cautions)
    return Entry(place, name, file, figure(results.trials), by_business, *told)


def _gaps(named: dict[str, SuiteResults]) -> list[Gap]:
    scores = {name: np.array(seed_scores(results.trials)) for name, results in named.items()}
    found = {(a, b): estimate(scores[a] - scores[b]) for a, b in combinations(scores, 2)}
    return [
        Gap(*names, gap, p, p is not None and p <= ALPHA)
        for (names, gap), p in zip(found.items(), holm([gap.p for gap in found.values()]), strict=True)
    ]
