"""Other processes that a run has to live with."""

import json
import shlex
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


_CALL = """
import json, os, sys, urllib.request
call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": sys.argv[1], "arguments": json.loads(sys.argv[2])}}
headers = {"Authorization": "Bearer " + os.environ["DAYBOOK_MCP_TOKEN"], "Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
request = urllib.request.Request(os.environ["DAYBOOK_MCP_URL"], json.dumps(call).encode(), headers)
urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()
"""


def shell_call(tool, **args):
    """A shell command with which a `command` agent makes one call."""
    return shlex.join([sys.executable, "-S", "-c", _CALL, tool, json.dumps(args)])
