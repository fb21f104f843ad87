"""The speed targets that need no peer. Run it while nothing else runs.

python -m benchmarks.speed [crowd] [regret] [scripted] [commands]
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import trials
from benchmarks.measure import DAYBOOK, measure
from benchmarks.peer import TURNS, daybook
from tests.standin.server import in_a_process
from trials.play import catalog
from trials.play.spec import Progress
from trials.play.trial import play_scripted
from trials.replay.regret import grade
from trials.running import loading

QUIET = ("--no-regret", "--no-report")


def crowd(folder):
    count, wakes, delay = 500, 5, 5
    with in_a_process(turns=TURNS, delay=delay) as url:
        found = measure(
            *daybook(url, wakes, folder, trials=count), env=os.environ | {"OPENAI_API_KEY": "stand-in"}
        )
    least = wakes * TURNS * delay
    print(
        f"{count} trials of {wakes * TURNS} turns: {found.wall:.0f} s, "
        f"{found.wall / least:.2f} of the server's own, {found.megabytes:.0f} MB"
    )


def regret(folder):
    """A random agent's trial, since it never takes the short cut of playing just as the expert would."""
    for name in catalog.built_in_businesses():
        times = []
        for spec in loading.from_file(None, {"business": name, "agent": "random", "seeds": "900-902"})[
            0
        ].trials:
            commit, _ = play_scripted(spec, Progress(), None, spec.last_wake)
            began = time.process_time()
            grade(spec, None, commit.moves)
            times.append(time.process_time() - began)
        print(f"regret for a trial of {name}: at most {max(times):.2f} s of CPU")


def scripted(folder):
    names = ("fleet", "stores", "cash")
    flags = [word for name in names for word in ("--business", name)]
    wakes = 2 * 60 * sum(catalog.business(n).count_wakes(catalog.business(n).default_days) for n in names)
    rates = {}
    for workers in (1, 2):
        study = (
            *flags,
            "--memory",
            "none",
            "--memory",
            "scratchpad",
            "--seeds",
            "900-959",
            "--workers",
            workers,
        )
        found = measure(DAYBOOK, "run", *study, "--out", Path(folder, str(workers)), *QUIET)
        rates[workers] = wakes / found.wall
        print(
            f"{wakes:,} scripted wakes, {workers} worker(s): {rates[workers]:.0f} a second, "
            f"{wakes / found.cpu:.0f} a second of CPU"
        )
    print(f"2 workers are {rates[2] / rates[1]:.2f} times 1")


def commands(folder):
    trial = trials.start("fleet", out=folder, days=3653)
    for _ in range(3640):
        trial.call("end_wake")
    for command in (
        ("--help",),
        ("status", folder),
        ("wake", folder),
        ("call", folder, "search_mail"),
        ("call", folder, "end_wake"),
    ):
        took = median(measure(DAYBOOK, *command).wall for _ in range(5))
        print(f"daybook {' '.join(word for word in command if word != folder)}, in year ten: {took:.2f} s")


if __name__ == "__main__":
    known = {each.__name__: each for each in (crowd, regret, scripted, commands)}
    for chosen in sys.argv[1:] or known:
        with tempfile.TemporaryDirectory() as scratch:
            known[chosen](scratch)
