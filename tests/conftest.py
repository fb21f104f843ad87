import gc
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from ledger.connection import create
from ledger.files import LEDGER

ROOT = Path(__file__).parent.parent
DAYBOOK = str(Path(sys.executable).with_name("daybook"))

# The tests already fill the cores, so a pool of the default size is one process.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"
gc.set_threshold(20_000)  # As the command does.


def pytest_collection_finish():
    gc.freeze()


class Done(NamedTuple):
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@pytest.fixture(scope="session")
def empty_ledger(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / LEDGER
    create(path)
    return path


@pytest.fixture(autouse=True)
def copy_the_empty_ledger(request, empty_ledger):
    """Making the tables is a fifth of a short run's time. Real processes and tests/ledger still make them."""

    def copy(path):
        if any(path.parent.glob(f"{path.name}*")):
            return create(path)
        shutil.copyfile(empty_ledger, draft := path.with_name("draft"))
        draft.replace(path)

    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name != "ledger":
            patch.setattr("ledger.fold.create", copy)
        yield


@pytest.fixture(scope="session")
def bakery():
    """The smallest business: the one that `daybook new business` writes."""
    return str(ROOT / "trials" / "templates" / "business.py")


@pytest.fixture(scope="session")
def program():
    """The path of the installed `daybook` command, for tests that need a real process."""
    return DAYBOOK


@pytest.fixture
def daybook(tmp_path, monkeypatch, capfd):
    """Runs the command line in this process and in an empty folder, which saves its start-up time."""
    from trials.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*args, code=0):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["daybook", *map(str, args)])
        with pytest.raises(SystemExit) as ending:
            main()
        done = Done(ending.value.code or 0, *capfd.readouterr())
        assert code is None or done.code == code, done
        return done

    return run


@pytest.fixture
def process(tmp_path):
    """Runs the command line as a real process."""

    def run(*args, code=0, typed=None, env=None):
        command = [DAYBOOK, *map(str, args)]
        ended = subprocess.run(
            command, cwd=tmp_path, input=typed, capture_output=True, text=True, env=os.environ | (env or {})
        )
        done = Done(ended.returncode, ended.stdout, ended.stderr)
        assert code is None or done.code == code, done
        return done

    return run
