"""How often `daybook compare` gives each verdict, on scripted agents whose true difference is known.

python -m benchmarks.compare_power DIR

It plays one pool of fleet trials into DIR, or finds it there, and draws many nights from it.
"""

import random
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

import trials
from reports.reading.pairing import chosen
from reports.reading.results import read_results
from reports.summary.change import change

SEEDS, NIGHTS, SIZES = range(100, 160), 2000, (3, 5, 10, 16, 30)
OLD = {"name": "apprentice", "slip": 0.05, "lapse": 0.1}
FLAWS = {
    "old": {},
    "twin": {},
    "sloppier": {"slip": 0.1},
    "forgetful": {"forget_from": 19},
    "blank": {"forget_from": 1},
}


def play_pool(folder):
    """Each player's trials by seed. No two share their slips, as no two runs of a model would."""
    agents = [OLD | flaw | {"label": name, "noise": 100 * n} for n, (name, flaw) in enumerate(FLAWS.items())]
    trials.run(out=folder, businesses="fleet", agents=agents, seeds=SEEDS, regret=False, workers=0)
    return {arm[0].agent: arm for arm in chosen(read_results(folder)[0], (), folder)}


def night(pool, player, seeds, rng, arms=1, loss=0.0):
    """Drawn with replacement. Between twins a coin decides, or each draw would repeat the pool's luck."""
    old, new = [], []
    for number in range(arms):
        pairs = rng.choices(list(zip(pool["old"], pool[player], strict=True)), k=seeds)
        pairs = [pair[:: rng.choice([1, -1]) if player == "twin" else 1] for pair in pairs]
        for run, side, less in ((old, 0, 0), (new, 1, loss)):
            played = enumerate(pair[side] for pair in pairs)
            run.append([replace(t, arm=str(number), seed=seed, score=t.score - less) for seed, t in played])
    return old, new


def main():
    pool, rng = play_pool(Path(sys.argv[1])), random.Random(0)
    means = {name: fmean(trial.score for trial in arm) for name, arm in pool.items()}
    cases = [
        ("no change", "twin", {}, 0),
        ("no change, in 4 arms", "twin", {"arms": 4}, 0),
        ("0.1 taken off", "twin", {"loss": 0.1}, 0),
        ("0.1 taken off, --margin 0.1", "twin", {"loss": 0.1}, 0.1),
        ("no change, --margin 0.2", "twin", {}, 0.2),
        *((f"{name}, {means[name] - means['old']:+.2f}", name, {}, 0) for name in list(FLAWS)[2:]),
    ]
    print(f"Worse / passed in {NIGHTS} nights, the rest undecided. The old player scores {means['old']:.2f}.")
    print(f"{'seeds':30}", *(f"{seeds:>15}" for seeds in SIZES))
    for label, player, how, margin in cases:
        cells = []
        for seeds in SIZES:
            found = Counter(
                change(*night(pool, player, seeds, rng, **how), margin).verdict for _ in range(NIGHTS)
            )
            cells.append(f"{found['worse'] / NIGHTS:6.1%} / {found['passed'] / NIGHTS:6.1%}")
        print(f"{label:30}", *cells)


if __name__ == "__main__":
    main()
