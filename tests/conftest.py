import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parent.parent
DAYBOOK = str(Path(sys.executable).with_name("daybook"))


class Done(NamedTuple):
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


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
