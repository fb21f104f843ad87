"""Real runs that the tests of pages and SQL share. Each is made once, so a test that writes takes a copy."""

import json
import shutil
import sys
import warnings
from functools import cache

import duckdb
import pytest

import trials
from tests.standin.server import StandIn
from trials.cli import main

FORGETS_ON = 8
FORKED = "fleet-forgetter-scratchpad-s0"
DOLLARS_A_MILLION = {"input": 3, "output": 15}


def run(out, **keys):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        trials.run(out=out, workers=0, **keys)
    return out


def command(*args):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ending:
        patch.setattr(sys, "argv", ["daybook", *map(str, args)])
        main()
    assert not ending.value.code


@cache
def _fleet(base):
    forgetter = {"name": "apprentice", "label": "forgetter", "forget_from": FORGETS_ON}
    keys = {"agents": [forgetter], "memory": ["none", "scratchpad"], "seeds": "0-7", "days": 14}
    folder = run(base / "fleet", businesses="fleet", **keys)
    command("fork", folder, FORKED, "--day", 12, "--agent", "expert")
    command("probe", folder, FORKED, "--day", 5, "--no-week-old")
    return folder


@cache
def _office(base):
    with StandIn() as server:
        model = server.agent(label="model", prices=DOLLARS_A_MILLION)
        return run(base / "office", businesses="office", agents=["apprentice", model], seeds=0, days=3)


@pytest.fixture(scope="session")
def fleet(tmp_path_factory):
    """Eight seeds, with and without notes that are forgotten from day 8, and a fork and a probe."""
    return _fleet(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """One seed, played by a script and by a priced stand-in for a model."""
    return _office(tmp_path_factory.getbasetemp())


@pytest.fixture
def altered(tmp_path):
    """A run's ledger alone, copied and then changed by SQL."""

    def alter(folder, *statements, name="altered"):
        copy = tmp_path / name
        copy.mkdir()
        shutil.copy(folder / "ledger.duckdb", copy)
        with duckdb.connect(copy / "ledger.duckdb") as ledger:
            for statement in statements:
                ledger.execute(statement)
        return copy

    return alter


def rows(folder, query):
    """As a plain DuckDB client gets them."""
    with duckdb.connect(folder / "ledger.duckdb", read_only=True) as ledger:
        found = ledger.execute(query)
        names = [column[0] for column in found.description]
        return [dict(zip(names, row, strict=True)) for row in found.fetchall()]


def value(folder, query):
    (row,) = rows(folder, query)
    (cell,) = row.values()
    return cell


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


LONG_NAME = "a-provider/a-family-of-models-with-a-very-long-name-indeed-2027-01-01-"


@cache
def _varied(base):
    lapser = {"name": "apprentice", "label": "lapser", "lapse": 0.5}
    memory = ["scratchpad", "skills", {"name": "transcript", "cap": 20_000}, "journal", "playbook", "none"]
    folder = run(base / "varied", businesses="fleet", agents=[lapser], memory=memory, seeds=1, days=10)
    command("fork", folder, "fleet-lapser-skills-s1", "--day", 8)
    return folder


@cache
def _shifts(base):
    twins = [{"name": "apprentice", "label": LONG_NAME + size} for size in ("small", "large")]
    return run(base / "shifts", businesses=["ward", "cash"], agents=twins, memory="none", seeds=2, days=7)


@pytest.fixture(scope="session")
def varied(tmp_path_factory):
    """Ten days of one seed with six strategies, by an agent that writes half of what it learns, and a fork."""
    return _varied(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def shifts(tmp_path_factory):
    """A business with three wakes a day and one with none at weekends, each played by two like agents."""
    return _shifts(tmp_path_factory.getbasetemp())


class Faller(trials.Agent):
    def wake(self, desk):
        desk.call("no_such_tool")
        if desk.day == 3:
            raise RuntimeError("the oven door came off")
        desk.call("end_wake")


@cache
def _stopped(base, bakery):
    return run(base / "stopped", businesses=bakery, agents=[Faller], seeds=0, days=5)


@pytest.fixture(scope="session")
def stopped(tmp_path_factory, bakery):
    """One trial, whose agent failed half way through day 3."""
    return _stopped(tmp_path_factory.getbasetemp(), bakery)
