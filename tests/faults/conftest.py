import warnings
from itertools import count

import pytest

import trials
from tests.standin.formats import FORMATS
from tests.standin.server import StandIn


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
