"""Daybook beside Inspect AI: the same work, against the same stand-in server on loopback.

python -m benchmarks.peer [warehouse] [fleet]

`warehouse` is a made-up job with no notes and next to no world. `fleet` is played with `scratchpad`.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median
from urllib.request import urlopen

from benchmarks.measure import DAYBOOK, Measured, measure
from tests.standin.server import in_a_process

HERE = Path(__file__).parent
TRIALS, WAKES, TURNS = 8, 28, 8
WORKLOADS = {"warehouse": (HERE / "warehouse.py", "none"), "fleet": ("fleet", "scratchpad")}


def daybook(url, wakes, folder, workload="warehouse", *, trials=TRIALS):
    """The model has a price, so each request is reserved for and priced, as a paid one would be."""
    business, memory = WORKLOADS[workload]
    study = Path(folder, "study.toml")
    study.write_text('agents = [{ name = "openai-chat:stand-in", prices = { input = 3, output = 15 } }]')
    return (
        *(DAYBOOK, "run", study, "--business", business, "--memory", memory, "--days", wakes),
        *(
            "--seeds",
            f"1-{trials}",
            "--concurrency",
            trials,
            "--base-url",
            f"{url}/v1",
            "--max-cost",
            100_000,
        ),
        *("--out", Path(folder, "run"), "--no-regret", "--no-report"),
    )


def inspect(url, wakes, folder, workload):
    return (sys.executable, HERE / "inspect_side.py", f"{url}/v1", wakes, folder, workload)


def once(command, wakes, workload):
    """With notes, each wake has a closing turn too."""
    turns = TRIALS * wakes * (TURNS + (WORKLOADS[workload][1] != "none"))
    with in_a_process(turns=TURNS) as url, tempfile.TemporaryDirectory() as folder:
        found = measure(
            *command(url, wakes, folder, workload), env=os.environ | {"OPENAI_API_KEY": "stand-in"}
        )
        assert json.load(urlopen(f"{url}/counts"))["replies"] == turns
    return Measured(found.wall / turns, found.cpu / turns, found.megabytes)


def compare(workload, runs, long):
    pairs = [(once(daybook, WAKES, workload), once(inspect, WAKES, workload)) for _ in range(runs)]
    ours, theirs = (Measured(*map(median, zip(*side, strict=True))) for side in zip(*pairs, strict=True))
    found = {f"Daybook, {WAKES}": ours, f"Inspect, {WAKES}": theirs}
    if long:
        found[f"Daybook, {10 * WAKES}"] = once(daybook, 10 * WAKES, workload)
    for name, each in found.items():
        print(
            f"{workload}: {name} wakes: {1000 * each.cpu:.2f} ms of CPU a turn, "
            f"{each.megabytes:.0f} MB, {1 / each.wall:.0f} turns a second"
        )
    print(f"CPU {ours.cpu / theirs.cpu:.2f} of Inspect's, memory {ours.megabytes / theirs.megabytes:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--short", action="store_true", help="leave out Daybook's run of ten times the wakes")
    given = parser.parse_args()
    for workload in given.workloads:
        compare(workload, given.runs, not given.short)


if __name__ == "__main__":
    main()
