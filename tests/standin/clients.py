"""Other processes that a run has to live with."""

import subprocess
import sys
import time
from contextlib import contextmanager

_HOLD = """
import duckdb, sys, time
while True:
    try:
        client = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
        break
    except duckdb.IOException:
        time.sleep(0.02)
print(flush=True)
sys.stdin.read()
"""


@contextmanager
def holding(ledger, *, read_only=False):
    """A user's DuckDB client, with the ledger open. Gives its process id."""
    command = [sys.executable, "-c", _HOLD, str(ledger), str(read_only)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        assert client.stdout.readline()
        yield client.pid


def until(condition, patience=120):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
