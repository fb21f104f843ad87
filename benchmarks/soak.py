"""Shows that Daybook can be left alone: through kills, a long run, and a run by the wall clock.

    python benchmarks/soak.py [kills] [long] [clock] [--short] [--seed N]

The models are the stand-in on loopback, in all four wire formats. Exits 1 on any miss.
"""

import argparse
import json
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.request import urlopen

import duckdb
import psutil
import tomli_w

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.standin.formats import FORMATS  # noqa: E402
from tests.standin.records import asked_again, record  # noqa: E402
from tests.standin.server import StandIn, agent, in_a_process  # noqa: E402
from trials.running.status import status_of  # noqa: E402

# Each runner is forked from a process that has done the imports, so that its life is spent on its work.
PROCESSES = multiprocessing.get_context("forkserver")
IMPORTS = [
    *(
        "__main__",
        "trials.cli",
        "trials.cli.running",
        "trials.running.loading",
        "trials.models.durable",
        "ledger.schema",
    ),
    *("pydantic_ai.models.openai", "pydantic_ai.models.anthropic", "pydantic_ai.models.google"),
    *("openai.resources.chat", "openai.resources.responses", "anthropic.resources.beta", "genai_prices.data"),
]
CONCURRENCY = 8
MB = 1_000_000


class Size(NamedTuple):
    kills: int
    turns: int
    wakes: int
    period: float
    fold_every: float


FULL = Size(kills=200, turns=100_000, wakes=400, period=3, fold_every=15)
SHORT = Size(kills=5, turns=400, wakes=20, period=0.25, fold_every=0.5)


def daybook_run(study, folder, flags, fold_every):
    from trials import cli
    from trials.running import folding

    folding.FOLD_EVERY = fold_every
    os.dup2(os.open(f"{folder}.out", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    sys.argv = ["daybook", "run", str(study), "--out", str(folder), "--no-report", *flags]
    cli.main()


def start(folder, agents, *flags, fold_every=15, **keys):
    """`daybook run` on the bakery, as a process of its own."""
    bakery, study = str(ROOT / "trials" / "templates" / "business.py"), folder.with_suffix(".toml")
    fixed = {"businesses": bakery, "max_cost": 10**6, "workers": 0, "concurrency": CONCURRENCY}
    study.write_text(tomli_w.dumps({**fixed, "agents": agents, **keys}))
    process = PROCESSES.Process(target=daybook_run, args=(study, folder, flags, fold_every), daemon=True)
    process.start()
    return process


def finish(process, folder):
    process.join()
    if process.exitcode:
        sys.exit(f"A runner exited with {process.exitcode}:\n{Path(f'{folder}.out').read_text()[-3000:]}")


def undisturbed(folder, forms, **keys):
    with StandIn(record=False) as server:
        finish(start(folder, [server.agent(form) for form in forms], **keys), folder)
    return record(folder)


def wait_for(condition, process):
    while process.is_alive() and not condition():
        time.sleep(0.002)


def kill_until_done(server, folder, rng, most, **keys):
    """Gives the number of kills before the first request of their process, and the number after."""
    agents, early, late, start_up = [server.agent(form) for form in FORMATS], 0, 0, 0.3
    while True:
        asked, began = len(server.requests), time.monotonic()
        # Frequent folds, so that many kills land in one.
        process = start(folder, agents, fold_every=0.05, **keys)
        if early + late == most:
            break
        if rng.random() < (0.25 if early + late else 0.6):
            time.sleep(rng.uniform(0, start_up))
        else:
            wait_for(lambda asked=asked: len(server.requests) > asked, process)
            start_up, goal = time.monotonic() - began, asked + rng.randint(1, 60)
            wait_for(lambda goal=goal: len(server.requests) >= goal, process)
            time.sleep(rng.uniform(0, 0.1))
        process.kill()
        process.join()
        if process.exitcode != -signal.SIGKILL:
            break
        working = len(server.requests) > asked
        early, late = early + (not working), late + working
    finish(process, folder)
    return early, late


def kills(size, place, rng):
    early = late = trials = differing = again = requests = failed = studies = 0
    while early + late < size.kills:
        studies += 1
        seed = rng.randrange(10**6)
        keys = {"seeds": [seed, seed + 1], "days": 14 if size is FULL else 6}
        folder = place / f"killed{studies}"
        with StandIn(failure_rate=0.1, delay=0.005, seed=seed) as server:
            more = kill_until_done(server, folder, rng, size.kills - early - late, **keys)
        early, late = early + more[0], late + more[1]
        found, expected = record(folder), undisturbed(place / f"calm{studies}", FORMATS, **keys)
        trials += sum(row[1] == "finished" for row in found["trials"])
        differing += found != expected or bool(server.refused)
        again += len(asked_again(folder, server.requests))
        requests += len(server.requests)
        failed += len(server.requests) - server.counts["replies"]
    print(f"kills: {early + late} kills ({early} in start-up, {late} at work) over {studies} studies")
    print(f"kills: {trials} trials, {requests:,} requests, of which {failed / requests:.1%} failed")
    yield f"{differing} studies differ from an undisturbed run", not differing
    yield f"{again} committed replies were asked for again", not again


class Sample(NamedTuple):
    turns: int
    memory: int
    files: int
    ledger: int


def long(size, place, rng):
    folder, samples, turns_a_wake = place / "long", [], 5
    days = 100 if size is FULL else 10
    seeds = size.turns // (days * turns_a_wake * len(FORMATS))
    with in_a_process(turns=turns_a_wake - 1) as url:
        agents = [agent(url, form) for form in FORMATS]
        keys = {"days": days, "seeds": list(range(seeds)), "fold_every": size.fold_every}
        process = start(folder, agents, "--no-regret", **keys)
        watched, ledger, cpu = psutil.Process(process.pid), folder / "ledger.duckdb", 0
        with suppress(psutil.NoSuchProcess):
            while process.is_alive():
                with urlopen(f"{url}/counts") as answer:
                    turns = json.load(answer).get("replies", 0)
                if ledger.exists() and turns < size.turns:
                    memory, cpu = watched.memory_info().rss, sum(watched.cpu_times()[:2])
                    samples.append(Sample(turns, memory, watched.num_fds(), ledger.stat().st_size))
                time.sleep(size.fold_every / 15)
        finish(process, folder)
    with duckdb.connect(ledger, read_only=True) as client:
        (recorded,) = client.execute("SELECT count(*) FROM model_calls WHERE reply IS NOT NULL").fetchone()

    fifths = [[s for s in samples if s.turns * 5 // size.turns == part] for part in range(5)]
    middles = [Sample(*map(median, zip(*fifth or samples[:1], strict=True))) for fifth in fifths]
    for middle in middles:
        print(
            f"long: at {middle.turns:>7,.0f} turns, {middle.memory / MB:.0f} MB of memory, "
            f"{middle.files:.0f} open files, a ledger of {middle.ledger / MB:.1f} MB"
        )
    print(f"long: a turn: {cpu / recorded * 1000:.1f} ms of CPU, {ledger.stat().st_size // recorded} bytes")
    first, warm, half, _, last = middles
    sooner, later = half.ledger - first.ledger, last.ledger - half.ledger
    yield f"{recorded:,} turns are in the ledger", recorded == size.turns
    yield (
        f"memory grew {(last.memory - warm.memory) / MB:.1f} MB after warm-up",
        (last.memory - warm.memory < 20 * MB),
    )
    yield f"open files grew by {last.files - warm.files:.0f}", last.files - warm.files <= CONCURRENCY
    # A DuckDB file grows by whole blocks, a quarter of a megabyte for each table.
    yield (
        f"the ledger grew {sooner / MB:.1f} MB, then {later / MB:.1f} MB in as many turns",
        (later < 1.3 * sooner + 4 * MB),
    )


def clock(size, place, rng):
    folder, forms = place / "clock", ["chat", "anthropic"]
    keys = {"days": size.wakes, "seeds": rng.randrange(10**6)}
    with StandIn() as server:
        agents, began = [server.agent(form) for form in forms], time.monotonic()
        process = start(folder, agents, every=f"{size.period}s", fold_every=size.fold_every, **keys)

        def until(share):
            while process.is_alive() and len(server.requests) < share * size.wakes * 3 * len(forms):
                time.sleep(size.period / 10)

        until(0.25)
        with hold(folder / "ledger.duckdb"):
            held, before = time.monotonic(), status_of(folder).wakes_done
            until(0.5)
            time.sleep(rng.uniform(0, size.period))
            os.kill(process.pid, signal.SIGSTOP)
            time.sleep(pause := size.period * max(5, size.wakes // 20))
            os.kill(process.pid, signal.SIGCONT)
            until(0.75)
            held, meanwhile = time.monotonic() - held, status_of(folder).wakes_done - before
        finish(process, folder)
        lasted = time.monotonic() - began
    found, expected = record(folder), undisturbed(place / "calm", forms, **keys)
    first = server.requests[0].ask.model
    wakes = [each.at for each in server.requests if each.ask.turn == 1 and each.ask.model == first]
    gaps = [later - sooner for sooner, later in pairwise(wakes)]
    tightest = min(later - sooner for sooner, later in zip(wakes, wakes[3:], strict=False))
    print(f"clock: {lasted:.0f} s, the ledger held for {held:.0f} s, the runner suspended for {pause:.0f} s")
    print(f"clock: {len(found['wakes'])} wakes, and a median of {median(gaps):.2f} s from one to the next")
    yield "the ledger equals an undisturbed run's", found == expected
    yield (
        f"{len(server.requests):,} requests gave {len(found['replies']):,} replies",
        (len(server.requests) == len(found["replies"])),
    )
    yield f"status saw {meanwhile} wakes close while the ledger was held", meanwhile >= size.wakes / 2
    yield f"the closest four wakes spanned {tightest / size.period:.1f} periods", tightest > size.period


def hold(ledger):
    """An ordinary client, which waits for the ledger to exist and for any fold to end."""
    while True:
        with suppress(duckdb.IOException):
            if ledger.exists():
                return duckdb.connect(ledger)
        time.sleep(0.02)


def main():
    parts = {"kills": kills, "long": long, "clock": clock}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="kills, long or clock. Default: all three.")
    parser.add_argument("--short", action="store_true", help="the same checks on small runs")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    given = parser.parse_args()
    if strange := set(given.parts) - parts.keys():
        parser.error(f"there is no part called {min(strange)}")
    PROCESSES.set_forkserver_preload(IMPORTS)
    print(f"seed {given.seed}")
    missed = False
    for name in given.parts or parts:
        with tempfile.TemporaryDirectory(prefix="daybook-soak-") as place:
            size, rng = SHORT if given.short else FULL, random.Random(given.seed)
            for finding, met in parts[name](size, Path(place), rng):
                print(f"{name}: {'ok' if met else 'MISS'}: {finding}", flush=True)
                missed |= not met
    sys.exit(missed)


if __name__ == "__main__":
    main()
