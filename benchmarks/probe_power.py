"""How many wakes it takes to detect that notes help a noisy apprentice: by `probe`, and by whole trials.

"Detect" is a two-sided test at 5% in the notes' favour, in at least 80% of attempts. The apprentice is
fickle, so that with and without notes it has different luck, as a model would.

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
from trials.experiments.branch import RecordedTrial
from trials.experiments.probe import choose_wakes, conditions, probe, savings, worth_of
from trials.play import catalog
from trials.running import loading
from trials.running.session import Session
from trials.study.schema import parse_seeds

AGENT = {"name": "apprentice", "slip": 0.1, "lapse": 0.1, "fickle": True}
POWER = 0.8
STUDIES = 2000
REPEATS = 2


def seeds_needed(gains):
    """The fewest seeds, each with and without notes, in studies drawn from these seeds' gains in score."""
    rng = random.Random(0)
    for count in range(2, len(gains) + 1):
        studies = [rng.sample(gains, count) for _ in range(STUDIES)]
        if (stats.ttest_1samp(studies, 0, axis=1).confidence_interval().low > 0).mean() >= POWER:
            return count
    return None


def probe_every_morning(run):
    """For each trial with notes, the regret of each play of each morning."""
    for trial_id in run.trials.filter(memory="scratchpad")["trial_id"]:
        record = RecordedTrial.find(run.folder, trial_id)
        tried = conditions(record, choose_wakes(record, (), len(record.days)), week_old=False)
        with Session(*loading.from_folder(run.folder, {})) as session:
            found = asyncio.run(probe(session, record, tried, REPEATS, reuse=True))
        yield record, {row["wake"]: plays for row, plays in zip(found.mornings, found.plays, strict=True)}


def measure(business, seeds, folder):
    """The wakes in a trial, the seeds that whole trials need, the probe's power, and its false alarms."""
    gains, probed = [], []
    for seed in seeds:  # A folder each, since a probe reads through all the trials in its folder.
        keys = {"businesses": business, "agents": AGENT, "seeds": seed, "workers": 0}
        out = Path(folder, str(seed))
        run = trials.run(**keys, memory=["none", "scratchpad"], out=out, regret=False)
        gains.append(run.sql("SELECT sum(if(memory = 'none', -score, score)) FROM trials").item())
        probed += probe_every_morning(run)
    length = len(probed[0][0].days)

    def power(count, repeats):
        def detects(record, plays):
            chosen = (plays[wake] for wake in choose_wakes(record, (), count))
            pairs = [savings(each["kept"], each["wiped"])[:repeats] for each in chosen]
            return worth_of("wiped", pairs).verdict == "they help"

        return fmean(detects(*each) for each in probed)

    powers = {(n, r): power(n, r) for n in range(2, length) for r in range(1, REPEATS + 1)}
    # Two plays of one condition differ by luck alone.
    alarms = [
        worth_of(name, [savings(each[name][:1], each[name][1:2]) for each in plays.values()]).verdict
        != "undecided"
        for _, plays in probed
        for name in ("kept", "wiped")
    ]
    return length, seeds_needed(gains), powers, alarms


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("businesses", nargs="*", default=catalog.built_in_businesses())
    parser.add_argument("--seeds", type=parse_seeds, default="1000-1029")
    given = parser.parse_args()
    for name in given.businesses:
        with tempfile.TemporaryDirectory() as scratch:
            length, pairs, power, alarms = measure(name, given.seeds, scratch)
        # From there on, so that a count whose mornings happen to fall well is not taken for enough.
        enough = [
            (n * (2 * r - 1), n, r)
            for n, r in power
            if all(power[more, r] >= POWER for more in range(n, length))
        ]
        whole = f"{2 * pairs * length} wakes ({pairs} seeds)" if pairs else "more seeds than were run"
        probing = "{} wakes ({} mornings, {} repeats)".format(*min(enough)) if enough else "falls short"
        print(
            f"{name}, {length} wakes a trial: whole trials {whole}; probe {probing}; "
            f"power with every morning {power[length - 1, REPEATS]:.0%}; "
            f"false alarms {sum(alarms)} of {len(alarms)}",
            flush=True,
        )
