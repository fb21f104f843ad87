"""Times each command, page and Python call on a copy of a finished run of scripted players.

python -m benchmarks.everything FOLDER [NAME ...]

A name chooses the rows that begin with it, such as `fork`, `page`, `'page day'` or `reports.`.
The copy is made in the temporary folder. Run it while nothing else runs.

A page's figures are the viewer's, at its first request for that page. Python calls that share a process have
its memory so far. Work that must grow with the run is timed on some of its trials, and says so.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

import duckdb

from benchmarks.measure import DAYBOOK, measure, measure_call
from ledger.files import has_spool
from reports.pages.links import days_url, lesson_url, trial_url, url

RUN, PART = "run", 48
COUNT_TOOLS = "SELECT tool, count(*) FROM actions GROUP BY tool"
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "timer", "version": "1"}}


class Sample(NamedTuple):
    """A trial with notes from the middle of the run, its costliest day, and an arm to set against its own."""

    trial: str
    arm: str
    seed: int
    day: int
    lesson: str
    other_arm: str
    seeds: list[int]


def sample_of(ledger):
    trial, arm, seed = ledger.execute("""
        SELECT trial_id, arm, seed FROM trials WHERE kind = 'trial'
        ORDER BY strategy = 'none', seed < (SELECT median(seed) FROM trials), seed, arm LIMIT 1
    """).fetchone()
    query = """SELECT (SELECT arg_max(day, (regret, day)) FROM regret WHERE trial_id = $trial AND day > 1),
        (SELECT min(lesson) FROM lessons WHERE trial_id = $trial AND step = 'applied'),
        min(arm) FILTER (arm <> $arm), list(DISTINCT seed ORDER BY seed) FROM trials WHERE kind = 'trial'"""
    return Sample(trial, arm, seed, *ledger.execute(query, {"trial": trial, "arm": arm}).fetchone())


def mark_as_played(*, by_this_code):
    """Under other code, the trials are replayed before the study can grow, which takes as long as it did."""
    from trials.replay import behaviour, worlds
    from trials.storage.store import Store

    if has_spool(Path(RUN)):
        with Store(Path(RUN)) as store:
            for name, reference in {
                spec.business_name: spec.business for spec in store.specs().values()
            }.items():
                worlds._CHECKED.put(store, name, behaviour.code_of(reference) if by_this_code else "other")
                worlds._PUT_OFF.drop(store, name)


def command(*words, **options):
    return partial(measure, DAYBOOK, *words, **options)


def reading(at):
    yield "status", command("status", RUN)
    yield "show", command("show", RUN, at.trial, "--day", at.day)
    yield "sql", command("sql", RUN, COUNT_TOOLS)
    yield "report", command("report", RUN)
    yield "report --json", command("report", RUN, "--json")
    yield "report --arm --seeds", command("report", RUN, "--arm", at.arm, "--seeds", at.seed)
    if find_spec("vl_convert"):
        yield "report --out", command("report", RUN, "--out", "paper")
    arms = ("--old-arm", at.other_arm, "--new-arm", at.arm)
    yield "compare", command("compare", RUN, RUN, *arms, codes=(0, 1, 4))
    yield "plan", command("plan", RUN)
    yield "export", command("export", RUN, "--out", "parquet")


def pages(at):
    paths = {
        "study": "",
        "trials": "trials",
        "trial": trial_url(at.trial),
        "day": trial_url(at.trial, at.day),
        "days": days_url(at.arm, 1, at.day),
        "lesson": lesson_url(at.trial, at.lesson),
        "search": url("search", q="the"),
        "search in vain": url("search", q="words that nobody wrote"),
    }
    address = []

    def start():
        address.append(re.search(r"http://\S+", viewer.stdout.readline())[0])

    def fetch(path):
        if not address:
            start()
        return measure_call(lambda: urlopen(address[0] + path).read(), viewer.pid)

    with subprocess.Popen([DAYBOOK, "view", RUN], stdout=subprocess.PIPE, text=True) as viewer:
        try:
            yield "page: view starts", partial(measure_call, start, viewer.pid)
            for name, path in paths.items():
                yield f"page {name}", partial(fetch, path)
        finally:
            viewer.terminate()


def measures(at):
    reports, studies = import_module("reports"), []
    yield "reports.load", lambda: studies.append(reports.load(RUN))
    for name in sorted(
        set(reports.__all__) - {"Study", "Summary", "load"}, key=lambda n: (n == "summarise", n)
    ):
        if not studies:
            studies.append(reports.load(RUN))
        yield f"reports.{name}", partial(getattr(reports, name), studies[0])


def api(at):
    trials = import_module("trials")

    class Idler(trials.Agent):
        def wake(self, desk):
            desk.call("end_wake")

    def by_hand():
        trial = trials.start("fleet", seed=at.seed, out="by-hand")
        while not trial.finished:
            trial.prompt()
            trial.call("end_wake")

    def environment(**options):
        env = trials.Environment("fleet", **options)
        env.reset(at.seed)
        while not env.done:
            env.copy().step_text('{"name": "end_wake"}')
            env.step("end_wake")
        env.result()

    def gym():
        env = trials.gym_env("fleet")
        env.reset(seed=at.seed)
        while not env.step('{"name": "end_wake"}')[2]:
            pass

    yield "trials.Run.status", lambda: trials.Run(RUN).status()
    yield "trials.Run.trials", lambda: trials.Run(RUN).trials
    yield "trials.Run.sql", lambda: trials.Run(RUN).sql(COUNT_TOOLS)
    yield "trials.Run.summary", lambda: trials.Run(RUN).summary()
    yield "trials.run, nothing to do", lambda: trials.run(RUN)
    yield (
        "trials.run, a new trial",
        lambda: trials.run(business="fleet", agent=Idler, seeds=at.seed, out="own"),
    )
    yield "trials.start, a trial", by_hand
    yield "trials.Environment, a trial", environment
    yield "trials.Environment, rewards", partial(environment, rewards=True)
    if find_spec("gymnasium"):
        yield "trials.gym_env, a trial", gym
    if find_spec("inspect_ai"):
        yield "trials.inspect_task", lambda: trials.inspect_task("fleet")


def writing(at):
    trial, day = (RUN, at.trial), ("--day", at.day)
    more = ",".join(map(str, [*at.seeds, at.seeds[-1] + 1]))
    yield "resume, nothing to do", command("resume", RUN, "--no-report")
    yield "resume, one more seed", command("resume", RUN, "--no-report", "--seeds", more)
    yield "fork", command("fork", *trial, *day, "--memory", "none")
    yield "probe", command("probe", *trial)
    yield "blame", command("blame", *trial, *day)
    mark_as_played(by_this_code=False)
    yield "resume, after an upgrade", command("resume", RUN, "--no-report")
    mark_as_played(by_this_code=False)
    yield "fork, after an upgrade", command("fork", *trial, *day)


def outside(at):
    measure(DAYBOOK, "fork", RUN, at.trial, "--day", 2, "--agent", "outside")
    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})
    yield "wake", command("wake", RUN)
    yield "call", command("call", RUN, "end_wake")
    yield "mcp, to connect", command("mcp", RUN, typed=f"{hello}\n")
    yield "play, to the first prompt", command("play", RUN, codes=(3,))


def keep_part(at):
    with duckdb.connect(Path(RUN, "ledger.duckdb")) as ledger:
        order = f"seed < {at.seed}, seed, trial_id"
        some = f"SELECT trial_id FROM trials WHERE kind = 'trial' ORDER BY {order} LIMIT {PART}"
        for table in ("specs", "trials"):
            ledger.execute(f"DELETE FROM {table} WHERE trial_id NOT IN ({some})")


def in_part(at):
    apart(".", partial(keep_part, at))
    yield f"verify, {PART} trials", command("verify", RUN)
    if find_spec("inspect_ai"):
        yield f"export inspect, {PART} trials", command("export", RUN, "--format", "inspect")


def without_the_run(at):
    yield "help", command("--help")
    yield "list", command("list")
    yield "new", command("new", "business", "bakery")
    yield "check a strategy", command("check", "scratchpad")
    yield (
        "check fleet, 4 seeds",
        command("check", "fleet", "--seeds", f"{at.seed}-{at.seed + 3}", codes=(0, 1)),
    )
    yield "suite --dry-run", command("suite", "--agent", "anthropic:claude-sonnet-5", "--dry-run")
    yield "run, the demo", command("run", "--seeds", f"{at.seed}-{at.seed + 7}")


GROUPS = {
    reading: ("status", "show", "sql", "report", "compare", "plan", "export"),
    pages: ("page",),
    measures: ("reports.",),
    api: ("trials.",),
    writing: ("resume", "fork", "probe", "blame"),
    outside: ("wake", "call", "mcp", "play"),
    in_part: ("verify", "export inspect"),
    without_the_run: ("help", "list", "new", "check", "suite", "run"),
}
"""How the rows of each begin, so that a group is set up only if it is wanted. Those that write come late."""


def begins(text, starts):
    """With whole words, so that `report` is not `reports.load`."""
    return any(re.match(rf"{re.escape(start)}(\b|(?<=\W)|$)", text) for start in starts)


def time_group(group, at, names):
    for name, timer in group(at):
        if not names or begins(name, names):
            wall, cpu, megabytes = measure_call(timer) if group in (measures, api) else timer()
            print(f"{name:<32}{wall:8.2f}{cpu:8.2f}{megabytes:8.0f}", flush=True)


def apart(folder, work):
    """In a new process, so that no group has another's imports or memory."""
    with ProcessPoolExecutor(1, get_context("spawn"), os.chdir, [folder]) as process:
        process.submit(work).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    given = parser.parse_args()
    known = [start for starts in GROUPS.values() for start in starts]
    if unknown := [name for name in given.names if not begins(name, known)]:
        parser.error(f"no row is called {unknown[0]}. A name begins with one of: {', '.join(known)}")
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(given.folder, Path(scratch, RUN))
        os.sync()  # Or the first command that commits would wait for the copy to reach the disk.
        with duckdb.connect(Path(scratch, RUN, "ledger.duckdb"), read_only=True) as ledger:
            at = sample_of(ledger)
        print(f"{'':<32}{'wall s':>8}{'CPU s':>8}{'MB':>8}", flush=True)
        apart(scratch, partial(mark_as_played, by_this_code=True))
        for group, starts in GROUPS.items():
            if not given.names or any(begins(name, starts) for name in given.names):
                apart(scratch, partial(time_group, group, at, given.names))


if __name__ == "__main__":
    main()
