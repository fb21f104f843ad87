"""Daybook beside Inspect AI: the same work, against the same stand-in server on loopback.

python -m benchmarks.peer PYTHON, where PYTHON has inspect-ai and openai installed.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from statistics import median
from urllib.request import urlopen

from benchmarks.measure import DAYBOOK, Measured, measure
from tests.standin.server import in_a_process

HERE = Path(__file__).parent
TRIALS, WAKES, TURNS = 8, 28, 8


def daybook(url, wakes, folder, *, trials=TRIALS):
    """The model has a price, so each request is reserved for and priced, as a paid one would be."""
    study = Path(folder, "study.toml")
    study.write_text('agents = [{ name = "openai-chat:stand-in", prices = { input = 3, output = 15 } }]')
    return (
        *(DAYBOOK, "run", study, "--business", HERE / "warehouse.py", "--memory", "none", "--days", wakes),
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


def once(command, wakes):
    with in_a_process(turns=TURNS) as url, tempfile.TemporaryDirectory() as folder:
        measured = measure(*command(url, wakes, folder), env=os.environ | {"OPENAI_API_KEY": "stand-in"})
        assert json.load(urlopen(f"{url}/counts"))["replies"] == TRIALS * wakes * TURNS
    return measured


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()

    def inspect(url, wakes, folder):
        return (given.python, HERE / "inspect_side.py", f"{url}/v1", wakes, folder)

    runs = [(once(daybook, WAKES), once(inspect, WAKES)) for _ in range(given.runs)]
    ours, theirs = (Measured(*map(median, zip(*side, strict=True))) for side in zip(*runs, strict=True))
    long = once(daybook, 10 * WAKES)
    for name, found, wakes in (
        ("Daybook", ours, WAKES),
        ("Inspect", theirs, WAKES),
        ("Daybook", long, 10 * WAKES),
    ):
        turns = TRIALS * wakes * TURNS
        print(
            f"{name}, {wakes} wakes: {1000 * found.cpu / turns:.2f} ms of CPU a turn, "
            f"{found.megabytes:.0f} MB, {turns / found.wall:.0f} turns a second"
        )
    print(f"CPU {ours.cpu / theirs.cpu:.2f} of Inspect's, memory {ours.megabytes / theirs.megabytes:.2f}")
    print(f"Memory at ten times the wakes: {long.megabytes / ours.megabytes - 1:+.0%}")


if __name__ == "__main__":
    main()
