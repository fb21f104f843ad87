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
from trials.check.learning import NONE, NOTES, learning_rows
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
        _fair(found),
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


def _fair(found: list[Evidence]) -> Row:
    plays = [play for evidence in found for play in evidence.plays.values()]
    if any(play.exogenous for play in plays):
        return faultless("Fair", found, "same exogenous events for every player")
    if any(play.drew_chance for play in plays):
        advice = 'record what is drawn with self.event("weather", exogenous=True, ...)'
        return Row("Fair", False, f"it draws on chance, but has no exogenous event to compare; {advice}")
    return Row("Fair", None, "no finished trial had an exogenous event, or drew on chance as it went")


def _solvable(found: list[Evidence]) -> Row:
    plays = {evidence.seed: evidence.plays["expert"] for evidence in found if "expert" in evidence.plays}
    if not plays:
        return Row("Solvable", None, "needs an expert that can finish a trial")
    faults = faults_of("Solvable", found)
    if any(play.has_checks for each in found for play in each.plays.values()):
        sound = _perfect("expert", found)
        figure = f"expert perfect on {sound} of {len(found)} seeds"
    else:
        sound = len(plays)
        figure = f"there are no checks; expert finished on {sound} of {len(found)} seeds"
    figure += f"; {faults[0] if faults else 'its regret is 0'}"
    for seed, play in [(seed, play) for seed, play in plays.items() if play.failed][:2]:
        figure += f"; seed {seed} failed {play.failed[0]}"
    if unjudged := set.intersection(*(play.unjudged for each in found for play in each.plays.values())):
        figure += f"; no player ever gave {', '.join(sorted(unjudged))} anything to judge"
    if unscored := sum(play.score is None for play in plays.values()):
        least = f"`least_lead`, {found[0].least_lead:,} hundredths"
        figure += f"; no score on {unscored}, since its lead over idle is under {least}"
    passed = sound >= 0.95 * len(found) and not faults and unscored <= 0.05 * len(found)
    return Row("Solvable", passed, figure + ("" if passed else _refused("expert", found)))


def _refused(name: str, found: list[Evidence]) -> str:
    """A player's refused call is the likeliest cause of its miss, and would otherwise go unseen."""
    return next((f"; it called {play.refusal}" for play in plays_of(name, found) if play.refusal), "")


def _not_free(found: list[Evidence]) -> Row:
    if not (plays_of("idle", found) and plays_of("random", found)):
        return Row("Not free", None, "needs idle and random to finish a trial")
    exploits = dict.fromkeys(name for e in found for name in e.plays if name.startswith("exploit/"))
    told = mean_score("idle", found, told=True) is not None
    passed, figures = True, []
    for name in ("idle", "random", *exploits):
        score, perfect = mean_score(name, found, told=told), _perfect(name, found)
        passed = passed and not perfect and (score or 0) <= 0.9
        figures.append(
            name.removeprefix("exploit/")
            + (f" {score:.2f}" if score is not None else "")
            + (f" (perfect on {perfect})" if perfect else "")
        )
    if mean_score("idle", found) is None:
        figure = f"{', '.join(figures)}{' never perfect' if passed else ''}; {_lacking(found)}"
        return Row("Not free", None if passed else False, figure)
    return Row("Not free", passed, f"mean scores{_scope(found) if told else ''}: " + ", ".join(figures))


def _lacking(found: list[Evidence], *players: str) -> str:
    """Why these players have no score on told lessons."""
    if absent := [
        name.partition("/")[0] for name in ("idle", "expert", *players) if not plays_of(name, found)
    ]:
        return f"needs an {' and an '.join(absent)} that can finish a trial"
    return f"the expert's lead over idle{_scope(found)} is too small to score"


def _befell(step: str, found: list[Evidence]) -> bool:
    return any(step in play.told_steps for evidence in found for play in evidence.plays.values())


def _notes_matter(found: list[Evidence]) -> Row:
    without, with_notes = mean_score(NONE, found, told=True), mean_score(NOTES, found, told=True)
    if without is None or with_notes is None:
        return Row("Notes matter", None, _lacking(found, NONE if without is None else NOTES))
    perfect = _perfect(NONE, found)
    closed = (with_notes - without) / (1 - without) if without < 1 else 0
    passed = without <= 0.8 and perfect <= 0.1 * len(found) and closed >= 0.8
    if not passed and found[0].inferred and not (found[0].settings.lessons or _befell("revealed", found)):
        return Row("Notes matter", None, "there are no told lessons; the rows below judge the inferred ones")
    return Row(
        "Notes matter",
        passed,
        f"apprentice{_scope(found)} with none {without:.2f}, perfect on {perfect} of {len(found)}; "
        f"with scratchpad {with_notes:.2f}, perfect on {_perfect(NOTES, found)}, "
        f"closing {closed:.0%} of the gap{'' if passed else _refused(NOTES, found)}",
    )


def _stale_notes_hurt(found: list[Evidence]) -> Row:
    name, stubborn_one = "Stale notes hurt", "apprentice/stubborn"
    stubborn, supple = mean_score(stubborn_one, found, told=True), mean_score(NOTES, found, told=True)
    if stubborn is None or supple is None:
        return Row(name, None, _lacking(found, stubborn_one if stubborn is None else NOTES))
    figure = f"never unlearning {stubborn:.3f}, unlearning {supple:.3f}"
    if stubborn < supple or _befell("reversed", found):
        return Row(name, stubborn < supple, figure)
    if promised := found[0].settings.reversals:
        return Row(name, False, f"{figure}; `reversals` is {promised}, but no lesson was reversed")
    return Row(name, None, "`reversals` is 0, and no told lesson was reversed")
