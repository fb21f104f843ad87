import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import trials

DASK = str(Path(sys.executable).with_name("dask"))
TRIPWIRE = """
    def run(self) -> None:
        import os, signal
        if self.day == 12 and self.seed == 2 and os.environ.get("TRIPWIRE"):
            if not os.path.exists(os.environ["TRIPWIRE"]):
                open(os.environ["TRIPWIRE"], "w").close()
                os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A real scheduler and two workers on loopback, with nothing to restart a worker that dies."""
    with ExitStack() as stack:

        def start(*args):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
            child = stack.enter_context(subprocess.Popen([DASK, *args, *loopback], cwd=tmp_path, **quiet))
            stack.callback(child.kill)
            return child

        described = tmp_path / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", described)
        with monkeypatch.context() as patch:
            patch.setenv("TRIPWIRE", str(tmp_path / "tripped"))
            workers = [
                start("worker", "--scheduler-file", described, "--nthreads", "1", "--no-nanny")
                for _ in range(2)
            ]
        while not (described.exists() and described.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        yield json.loads(described.read_text())["address"], workers


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed_mid_trial(
    cluster, tmp_path, bakery, daybook
):
    address, workers = cluster
    world = tmp_path / "world.py"
    world.write_text(Path(bakery).read_text().replace("\n    def run(self) -> None:\n", TRIPWIRE))
    study = {"businesses": world, "agents": {"name": "apprentice", "slip": 0.2}, "seeds": "0-5"}
    local = trials.run(**study, workers=0, out=tmp_path / "local")
    spread = trials.run(**study, cluster=address, out=tmp_path / "spread")
    assert sorted(worker.poll() or 0 for worker in workers) == [-9, 0]
    for query in ("FROM actions", "FROM regret", "FROM notes", "SELECT trial_id, status, score FROM trials"):
        assert spread.sql(f"{query} ORDER BY ALL").equals(local.sql(f"{query} ORDER BY ALL"))
    assert "6 of 6" in daybook("verify", tmp_path / "spread", "--cluster", address).out
