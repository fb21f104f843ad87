"""The bars that a business must clear, each judged on the evidence from many seeds."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Any

from trials.check.evidence import Evidence, gather
from trials.check.learning import learning_rows
from trials.check.rows import Row, faultless, faults_of, mean_score, plays_of


def check_business(
    reference: str, seeds: Sequence[int], chosen: dict[str, Any], executor: Executor | None = None
) -> list[Row]:
    with ThreadPoolExecutor(1) as meanwhile:
        elsewhere = meanwhile.submit(_hashes_in_another_process, reference, chosen, seeds)
        found = list((executor.map if executor else map)(partial(gather, reference, chosen), seeds))
    for evidence, theirs in zip(found, elsewhere.result(), strict=True):
        for name, hashes in theirs.items():
            if name in evidence.plays and hashes != evidence.plays[name].hashes:
                evidence.fault("Repeatable", f"{name} went differently in another process")
    return [
        faultless("Repeatable", found, "same hashes in another process, and after each save and load"),
        faultless("Fair", found, "same exogenous events for every player"),
        faultless("Sound", found, "books and audits hold; absurd arguments are refused cleanly"),
        _solvable(found),
        _not_free(found),
        _notes_matter(found),
        _stale_notes_hurt(found),
        faultless("No side door", found, "no marker came back in a later wake"),
        *(learning_rows(found) if any(evidence.inferred for evidence in found) else ()),
    ]


_ELSEWHERE = """
import json, sys
from trials.check.evidence import fingerprints
reference, chosen, seeds = json.load(sys.stdin)
print("\\n" + json.dumps([fingerprints(reference, chosen, seed) for seed in seeds]))
"""


def _hashes_in_another_process(
    reference: str, chosen: dict[str, Any], seeds: Sequence[int]
) -> list[dict[str, list[str]]]:
    other = subprocess.run(
        [sys.executable, "-P", "-c", _ELSEWHERE],
        input=json.dumps([reference, chosen, list(seeds)]),
        env={**os.environ, "PYTHONHASHSEED": "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return list(json.loads(other.stdout.splitlines()[-1]))


def _perfect(name: str, found: list[Evidence]) -> int:
    return sum(play.perfect for play in plays_of(name, found))


def _scope(found: list[Evidence]) -> str:
    return " on told lessons" if found[0].inferred else ""


def _solvable(found: list[Evidence]) -> Row:
    plays = {evidence.seed: evidence.plays["expert"] for evidence in found if "expert" in evidence.plays}
    if not plays:
        return Row("Solvable", None, "needs an expert that can finish a trial")
    perfect, faults = _perfect("expert", found), faults_of("Solvable", found)
    figure = (
        f"expert perfect on {perfect} of {len(found)} seeds; {faults[0] if faults else 'its regret is 0'}"
    )
    for seed, play in [(seed, play) for seed, play in plays.items() if play.failed][:2]:
        figure += f"; seed {seed} failed {play.failed[0]}"
    if unjudged := set.intersection(*(play.unjudged for each in found for play in each.plays.values())):
        figure += f"; no player ever gave {', '.join(sorted(unjudged))} anything to judge"
    if unscored := sum(play.score is None for play in plays.values()):
        figure += f"; too small a lead over idle to score on {unscored}"
    return Row(
        "Solvable", perfect >= 0.95 * len(found) and not faults and unscored <= 0.05 * len(found), figure
    )


def _not_free(found: list[Evidence]) -> Row:
    if not (plays_of("idle", found) and plays_of("random", found)):
        return Row("Not free", None, "needs idle and random to finish a trial")
    exploits = dict.fromkeys(name for e in found for name in e.plays if name.startswith("exploit/"))
    passed, figures = True, []
    for name in ("idle", "random", *exploits):
        score, perfect = mean_score(name, found, told=True), _perfect(name, found)
        passed = passed and not perfect and (score or 0) <= 0.9
        figures.append(
            name.removeprefix("exploit/")
            + (f" {score:.2f}" if score is not None else "")
            + (f" (perfect on {perfect})" if perfect else "")
        )
    return Row("Not free", passed, f"mean scores{_scope(found)}: " + ", ".join(figures))


def _notes_matter(found: list[Evidence]) -> Row:
    without, with_notes = (
        mean_score("apprentice/none", found, told=True),
        mean_score("apprentice/scratchpad", found, told=True),
    )
    if without is None or with_notes is None:
        return Row("Notes matter", None, "needs an apprentice and scores")
    perfect = _perfect("apprentice/none", found)
    closed = (with_notes - without) / (1 - without) if without < 1 else 0
    return Row(
        "Notes matter",
        without <= 0.8 and perfect <= 0.1 * len(found) and closed >= 0.8,
        f"apprentice{_scope(found)} with none {without:.2f}, perfect on {perfect} of {len(found)}; "
        f"with scratchpad {with_notes:.2f}, perfect on {_perfect('apprentice/scratchpad', found)}, "
        f"closing {closed:.0%} of the gap",
    )


def _stale_notes_hurt(found: list[Evidence]) -> Row:
    stubborn, supple = (
        mean_score("apprentice/stubborn", found, told=True),
        mean_score("apprentice/scratchpad", found, told=True),
    )
    if stubborn is None or supple is None:
        return Row("Stale notes hurt", None, "needs an apprentice and scores")
    return Row(
        "Stale notes hurt", stubborn < supple, f"never unlearning {stubborn:.3f}, unlearning {supple:.3f}"
    )
