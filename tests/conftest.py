import gc
import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

import ledger.reading  # noqa: F401  (Before any patch, so that a reader keeps an engine of its own.)
from ledger.connection import create, new_connection
from ledger.files import LEDGER

ROOT = Path(__file__).parent.parent
DAYBOOK = str(Path(sys.executable).with_name("daybook"))
IDLE_ENGINES = []

# The tests already fill the cores, so a pool of the default size is one process.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"
os.environ.pop("COLUMNS", None)  # It would wrap the sentences that tests look for.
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


@contextmanager
def used_engine():
    """One that has let go of its ledger, if there is any. After an error it is closed, as any other is."""
    with ExitStack() as on_error:
        try:
            engine = IDLE_ENGINES.pop()
        except IndexError:
            engine = new_connection()
        on_error.enter_context(engine)
        yield engine
        on_error.pop_all()
    IDLE_ENGINES.append(engine)


@pytest.fixture(autouse=True)
def spare_the_set_up(request, empty_ledger):
    """Starting DuckDB and making the tables is half of a short run. Real processes and tests/ledger do both."""

    def copy(path):
        if any(path.parent.glob(f"{path.name}*")):
            return create(path)
        shutil.copyfile(empty_ledger, draft := path.with_name("draft"))
        draft.replace(path)

    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name != "ledger":
            patch.setattr("ledger.fold.create", copy)
            patch.setattr("ledger.connection.new_connection", used_engine)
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
