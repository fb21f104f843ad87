"""Tests the reports' statistics on scripted agents of known character that play the real worlds.

    python benchmarks/instrument.py --out /tmp/pools fleet stores

For each world it runs a pool of trials, then draws many small studies from the pool and counts the verdicts.
"""

import argparse
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl
import tomli_w

import reports
from reports.measures.regressions import Regression
from reports.measures.statistics import estimate
from trials.play import catalog

SEEDS_A_STUDY = 10
EARLY = 0.05
"""A regression is on the right days if it starts at most this share of the trial before the flaw does."""

NOISY = {"name": "apprentice", "slip": 0.05, "lapse": 0.1}
TWINS = ("learner", "blank", "careful", "sloppy")
"""These play each seed twice, with different slips. `blank` is the apprentice that never has notes."""


def forgets_from(world: str) -> int:
    return catalog.business(world).default_days // 2 + 1


def play_pool(world: str, seeds: str, folder: Path) -> reports.Study:
    """Run the trials, or find them already run."""
    characters = {
        "learner": NOISY,
        "blank": NOISY | {"forget_from": 1},
        "careful": {"name": "expert", "slip": 0.05},
        "sloppy": {"name": "expert", "slip": 0.25},
        "forgetter": NOISY | {"forget_from": forgets_from(world)},
        "stubborn": NOISY | {"stubborn": True},
    }
    characters |= {f"{label}-twin": characters[label] for label in TWINS}
    # No two agents share their slips, as no two runs of a model would.
    agents = [
        {**table, "label": label, "noise": 100 * n} for n, (label, table) in enumerate(characters.items())
    ]
    study = folder.with_suffix(".toml")
    study.parent.mkdir(parents=True, exist_ok=True)
    study.write_text(tomli_w.dumps({"businesses": [world], "agents": agents, "seeds": seeds}))
    options = ["--out", folder, "--workers", "0", "--no-regret", "--no-report"]
    command = [Path(sys.executable).with_name("daybook"), "run", study, *options]
    subprocess.run(command, check=True, capture_output=True)
    return reports.load(folder, notes_budget=0)


def draw(pool: reports.Study, arms: Mapping[str, tuple[str, str]], rng: np.random.Generator) -> reports.Study:
    """A study in which each agent has the trials of two of the pool's players: with notes, and as control.

    Between twins, a coin decides on each seed. Otherwise every draw would repeat the pool's own luck.
    """
    seeds = rng.choice(pool.finished["seed"].unique().sort(), SEEDS_A_STUDY, replace=False).tolist()
    cast = [
        (player, seed, agent, memory, memory, f"{agent}/{memory}")
        for agent, players in arms.items()
        for seed in seeds
        for player, memory in zip(
            players[:: rng.choice([1, -1]) if players[1].endswith("-twin") else 1],
            ("scratchpad", "none"),
            strict=True,
        )
    ]
    names = ["agent", "memory", "strategy", "arm"]
    roles = pl.DataFrame(cast, ["player", "seed", *names], orient="row")
    trials = pool.finished.with_columns(player="agent").drop(names).join(roles, on=["player", "seed"])
    return replace(pool, all_trials=trials)


def false_alarms(pool: reports.Study, studies: int, rng: np.random.Generator) -> dict[str, float]:
    """The share of null studies that raise each alarm. Both arms are one player, so any alarm is false."""
    raised: Counter[str] = Counter()
    for number in range(studies):
        player = TWINS[number % len(TWINS)]
        study = draw(pool, {player: (player, f"{player}-twin")}, rng)
        alarms = {
            "better or worse": any(c.verdict != "undecided" for c in reports.compare(study)),
            "learner": reports.learning_gain(study)["learner"].any(),
            "regression": bool(reports.regressions(study)),
        }
        raised.update({**alarms, "any": any(alarms.values())})
    return {name: count / studies for name, count in raised.items()}


def coverage(pool: reports.Study, studies: int, rng: np.random.Generator) -> dict[str, float]:
    """How often the interval for a memory gain holds the pool's own mean, in draws with replacement."""
    outcomes = pool.finished.pivot("agent", index="seed", values="outcome").sort("seed")
    gains = (outcomes["learner"] - outcomes["blank"]).to_numpy()
    shares = {}
    for seeds in (3, 5, 10):
        found = [estimate(rng.choice(gains, seeds).tolist()) for _ in range(studies)]
        shares[f"{seeds} seeds"] = fmean(
            each.low <= gains.mean() <= each.high
            for each in found
            if each.low is not None and each.high is not None
        )
    return shares


def power(pool: reports.Study, world: str, studies: int, rng: np.random.Generator) -> dict[str, float]:
    """How often each character gets its due, in studies that hold all five and their controls."""
    arms = {agent: (agent, "blank") for agent in ("learner", "forgetter", "stubborn")}
    arms |= {agent: (agent, f"{agent}-twin") for agent in ("careful", "sloppy")}
    called: Counter[str] = Counter()
    days = pool.arms["days"][0]
    for _ in range(studies):
        study = draw(pool, arms, rng)
        gains = reports.learning_gain(study)
        learners = set(gains.filter("learner")["arm"])
        fell: dict[str, list[Regression]] = {}
        for regression in reports.regressions(study):
            fell.setdefault(regression.arm, []).append(regression)
        stale = study.of_finished(study.chances).filter(
            pl.col("retests") > pl.col("relearned"), arm="stubborn/scratchpad"
        )
        called.update(
            {
                "learner": "learner/scratchpad" in learners,
                "forgetter": _on_time(fell.get("forgetter/scratchpad", []), forgets_from(world), days),
                "stale notes": _on_time(
                    fell.get("stubborn/scratchpad", []), min(stale["day"], default=days + 1), days
                ),
                "constant: neither": not {"careful/scratchpad", "sloppy/scratchpad"} & {*learners, *fell},
                "learner: no regression": "learner/scratchpad" not in fell,
            }
        )
        if not pool.choices.is_empty():
            in_value = [r for r in fell.get("forgetter/scratchpad", []) if r.among == "value"]
            called.update(
                {
                    "learner, in value": "learner/scratchpad" in gains.filter("learned_inferred")["arm"],
                    "forgetter, in value": _on_time(in_value, forgets_from(world), days),
                }
            )
    return {name: count / studies for name, count in called.items()}


def _on_time(found: list[Regression], onset: int, days: int) -> bool:
    return bool(found) and all(r.first_day >= onset - EARLY * days and r.last_day >= onset for r in found)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("worlds", nargs="+")
    parser.add_argument("--out", type=Path, required=True, help="where the pools are kept")
    parser.add_argument("--seeds", default="2000-2029", help="the pool's seeds")
    parser.add_argument("--nulls", type=int, default=1000, help="null studies for each world")
    parser.add_argument("--studies", type=int, default=100, help="studies for power in each world")
    args = parser.parse_args()
    for world in args.worlds:
        pool, rng = play_pool(world, args.seeds, args.out / Path(world).stem), np.random.default_rng(0)
        for title, shares in (
            ("false alarms", false_alarms(pool, args.nulls, rng)),
            ("coverage", coverage(pool, 4000, rng)),
            ("power", power(pool, world, args.studies, rng)),
        ):
            print(
                world,
                title,
                *(f"{name} {share:.1%}" for name, share in shares.items()),
                sep=" | ",
                flush=True,
            )


if __name__ == "__main__":
    main()
