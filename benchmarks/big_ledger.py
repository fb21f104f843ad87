"""Times the cookbook, the views and `daybook report` on a ledger of ten million actions.

    python benchmarks/big_ledger.py DIR [--actions N] [--business B]...

It runs a small real study, and copies its trials to new seeds in SQL. Scripted agents call no model, so each
action is also given one made-up row in `model_calls`. A ledger that is already in DIR is used again.
"""

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from ledger.connection import writing
from ledger.files import LEDGER
from ledger.query import select
from ledger.reading import read

DAYBOOK = str(Path(sys.executable).with_name("daybook"))
COOKBOOK = Path(__file__).parent.parent / "docs" / "cookbook.md"
BUSINESSES = ("cash", "desk", "fleet", "office", "packing", "stores", "ward")
SEEDS = 2
FOR_ONE_TRIAL = ("misses", "transcript")
"""Views that are timed by their recipes alone, since they hold or search all of a ledger's text."""

MODEL_CALLS = """
INSERT INTO model_calls BY NAME
SELECT trial_id, day, wake, seq AS turn, 'made-up' AS served_model, 3000 + 200 * seq AS input_tokens,
    2500 AS cached_tokens, length(args) AS output_tokens, 0.004 AS cost_usd, now() AS called_at
FROM actions
"""


def build(folder: Path, businesses: list[str], actions: int) -> None:
    small, draft = folder / "small", folder / "draft.duckdb"
    study = [f"--business={name}" for name in businesses] + ["--memory=none", "--memory=scratchpad"]
    command = [DAYBOOK, "run", *study, f"--seeds=0-{SEEDS - 1}", f"--out={small}", "--no-report"]
    subprocess.run(command, check=True)
    shutil.copyfile(small / LEDGER, draft)
    with writing(draft) as ledger:
        ledger.execute(MODEL_CALLS)
        ((real,),) = ledger.execute("SELECT count(*) FROM actions").fetchall()
        listed = "SELECT table_name FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid) "
        tables = [name for (name,) in ledger.execute(f"{listed} WHERE column_name = 'trial_id'").fetchall()]
        seeds, wanted = SEEDS, SEEDS * math.ceil(actions / real)
        while seeds < wanted:
            more = min(seeds, wanted - seeds)
            ledger.execute(
                f"CREATE OR REPLACE TEMP TABLE copied AS SELECT trial_id FROM trials WHERE seed < {more}"
            )
            for table in tables:
                changes = f"trial_id || '+{seeds}' AS trial_id" + f", seed + {seeds} AS seed" * (
                    table == "trials"
                )
                copies = f"SELECT * REPLACE ({changes}) FROM {table} SEMI JOIN copied USING (trial_id)"
                ledger.execute(f"INSERT INTO {table} {copies}")
            seeds += more
    draft.replace(folder / LEDGER)


def time_queries(folder: Path) -> None:
    queries = dict(re.findall(r"^### (.+?)\n.*?```sql\n(.+?)```", COOKBOOK.read_text(), re.M | re.S))
    with read(folder) as reader:
        sizes = "SELECT table_name, estimated_size FROM duckdb_tables() ORDER BY 2 DESC"
        print(", ".join(f"{rows:,} {name}" for name, rows in reader.connection.execute(sizes).fetchall()))
        views = reader.connection.execute(
            "SELECT view_name FROM duckdb_views() WHERE NOT internal"
        ).fetchall()
    # Hashing makes DuckDB work out every cell, without the cost of bringing millions into Python.
    whole = [name for (name,) in views if name not in FOR_ONE_TRIAL]
    queries |= {f"The view {name}": f"SELECT max(hash(COLUMNS(*))) FROM {name}" for name in whole}
    print("  wall    cpu  query, on a new connection")
    for title, query in queries.items():
        with read(folder) as reader:
            wall, cpu = time.perf_counter(), time.process_time()
            select(reader, query).fetchall()
            print(f"{time.perf_counter() - wall:6.2f} {time.process_time() - cpu:6.2f}  {title}", flush=True)


def time_report(folder: Path) -> None:
    started = time.perf_counter()
    report = subprocess.Popen([DAYBOOK, "report", folder], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(report.pid, 0)
    if status:
        sys.exit("daybook report failed")
    wall, cpu = time.perf_counter() - started, used.ru_utime + used.ru_stime
    print(f"daybook report: {wall:.1f} s wall, {cpu:.1f} s CPU, {used.ru_maxrss / 1024:,.0f} MB peak")
    print(f"report.html: {(folder / 'report.html').stat().st_size / 1e6:.1f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--actions", type=int, default=10_000_000)
    parser.add_argument("--business", action="append", help="Default: all the built-in ones.")
    parser.add_argument("--build-only", action="store_true")
    given = parser.parse_args()
    if given.build_only:
        build(given.folder, given.business or list(BUSINESSES), given.actions)
        return
    if not (given.folder / LEDGER).exists():
        # In a process of its own, since a child starts with its parent's peak of memory.
        subprocess.run([sys.executable, *sys.argv, "--build-only"], check=True)
    size = (given.folder / LEDGER).stat().st_size
    print(f"{size / 1e9:.1f} GB, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    time_report(given.folder)
    time_queries(given.folder)


if __name__ == "__main__":
    main()
