"""How many wakes it takes to detect that notes help a noisy apprentice: by `probe`, and by whole trials.

"Detect" is a 95% interval above zero, in at least 80% of attempts. The apprentice is fickle, so that with
and without notes it has different luck, as a model would.

python -m benchmarks.probe_power [--seeds 1000-1029] [BUSINESS ...]
"""

import argparse
import asyncio
import random
import tempfile
from pathlib import Path
from statistics import fmean

from scipy import stats

import trials
from trials import catalog, plans
from trials.experiments.branch import Record
from trials.experiments.probe import choose_wakes, conditions, probe, worth_of
from trials.session import Session
from trials.study import parse_seeds

AGENT = {"name": "apprentice", "slip": 0.1, "lapse": 0.1, "fickle": True}
POWER = 0.8
STUDIES = 2000


def seeds_needed(gains):
    """The fewest seeds, each with and without notes, in studies drawn from these seeds' gains in score."""
    rng = random.Random(0)
    for count in range(2, len(gains) + 1):
        studies = [rng.sample(gains, count) for _ in range(STUDIES)]
        if (stats.ttest_1samp(studies, 0, axis=1).confidence_interval().low > 0).mean() >= POWER:
            return count
    return None


def probe_every_morning(run):
    """For each trial with notes, the regret that they saved on each morning."""
    for trial_id in run.trials.filter(memory="scratchpad")["trial_id"]:
        record = Record.find(run.folder, trial_id)
        tried = conditions(record, choose_wakes(record, (), len(record.days)), week_old=False)
        with Session(*plans.from_folder(run.folder, {})) as session:
            found = asyncio.run(probe(session, record, tried, 1, reuse=True))
        yield record, {row["wake"]: row["wiped"] - row["kept"] for row in found.mornings}


def measure(business, seeds, folder):
    """The wakes in a trial, the seeds that whole trials need, and the probe's power by number of mornings."""
    gains, probed = [], []
    for seed in seeds:  # A folder each, since a probe reads through all the trials in its folder.
        keys = {"businesses": business, "agents": AGENT, "seeds": seed, "workers": 0}
        out = Path(folder, str(seed))
        run = trials.run(**keys, memory=["none", "scratchpad"], out=out, regret=False)
        gains.append(run.sql("SELECT sum(if(memory = 'none', -score, score)) FROM trials").item())
        probed += probe_every_morning(run)
    length = len(probed[0][0].days)

    def detects(record, saved, count):
        return (worth_of("wiped", [saved[wake] for wake in choose_wakes(record, (), count)]).low or 0) > 0

    power = {count: fmean(detects(*each, count) for each in probed) for count in range(2, length)}
    return length, seeds_needed(gains), power


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("businesses", nargs="*", default=catalog.built_in_businesses())
    parser.add_argument("--seeds", type=parse_seeds, default="1000-1029")
    given = parser.parse_args()
    for name in given.businesses:
        with tempfile.TemporaryDirectory() as scratch:
            length, pairs, power = measure(name, given.seeds, scratch)
        # From here on, so that a count whose mornings happen to fall well is not taken for enough.
        enough = next((n for n in power if all(power[more] >= POWER for more in power if more >= n)), None)
        whole = f"{2 * pairs * length} wakes ({pairs} seeds)" if pairs else "more seeds than were run"
        probing = f"{enough} wakes, or {enough + length} with the trial's own" if enough else "falls short"
        print(
            f"{name}: whole trials {whole}; probe {probing}; "
            f"power {power[length - 1]:.0%} with all {length - 1} mornings",
            flush=True,
        )
