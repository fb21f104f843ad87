import subprocess
import warnings
from itertools import count

import pytest
import tomli_w

import trials
from benchmarks import soak
from tests.standin.formats import FORMATS
from tests.standin.server import StandIn


@pytest.fixture(autouse=True)
def no_certificates(monkeypatch, tmp_path):
    """Every server here is plain HTTP, so no client need read the machine's certificates."""
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))


@pytest.fixture(params=FORMATS)
def form(request):
    return request.param


@pytest.fixture
def server():
    """A stand-in provider. The test fails if it was sent a request that a real one would refuse."""
    with StandIn() as server:
        yield server
    assert server.refused == []


@pytest.fixture
def study(tmp_path, bakery, monkeypatch):
    """Runs a short bakery study in this process, in a new folder unless `out` names one."""
    monkeypatch.chdir(tmp_path)
    numbers = count()

    def run(agents, out=None, **keys):
        keys = {"businesses": bakery, "days": 2, "regret": False, "workers": 0, **keys}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # Tests read pauses from the status.
            return trials.run(agents=agents, out=out or tmp_path / f"run{next(numbers)}", **keys)

    return run


@pytest.fixture(scope="session")
def forked():
    """Starts a real runner, forked from a process that has done the imports for a model on the chat format."""
    soak.PROCESSES.set_forkserver_preload(
        [
            "trials.cli.running",
            "trials.running.loading",
            "trials.models.durable",
            "ledger.schema",
            "pydantic_ai.models.openai",
            "openai.resources.chat",
            "genai_prices.data",
        ]
    )
    return soak.start


@pytest.fixture
def launch(tmp_path, program, bakery):
    """Starts `daybook run` on the folder `run`, as a real process."""
    started = []

    def start(agents, preexec_fn=None, **keys):
        (tmp_path / "study.toml").write_text(tomli_w.dumps({"businesses": bakery, "agents": agents, **keys}))
        command = [program, "run", "study.toml", "--out", "run", "--no-report", "--no-regret"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, preexec_fn=preexec_fn, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
