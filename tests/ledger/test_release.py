"""A project that the first release left half done, with a model's trial paused in the middle of a wake."""

import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import trials
from tests.standin.clients import holding
from tests.standin.server import StandIn

MODEL = "bakery-model-scratchpad-s0"
LEDGER = Path("run/ledger.duckdb")


@pytest.fixture(autouse=True)
def project(daybook):
    with tarfile.open(Path(__file__).with_name("format1-project.tar.xz")) as archive:
        archive.extractall(filter="data")


def tables(path, columns=None):
    with duckdb.connect(path, read_only=True) as client:
        query = "SELECT table_name, list(column_name) FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid) GROUP BY ALL"
        columns = columns or {
            table: names for table, names in client.execute(query).fetchall() if table != "meta"
        }
        return columns, {
            table: client.execute(f"SELECT {', '.join(names)} FROM {table} ORDER BY ALL").fetchall()
            for table, names in columns.items()
        }


def test_it_opens_whole_and_the_original_is_kept(daybook):
    columns, before = tables(LEDGER)

    daybook("sql", "run", "SELECT 1")

    assert tables(LEDGER, columns)[1] == before == tables("run/.daybook/format-1/ledger.duckdb")[1]


def test_it_is_read_while_another_client_holds_it(daybook):
    with holding(LEDGER, read_only=True):
        assert daybook("report", "run", "--json").json()["finished"] == 1


@pytest.mark.parametrize("kept", ["the whole folder", "a state of another layout", "the ledger alone"])
def test_it_resumes_verifies_and_forks_without_paying_twice(daybook, kept):
    if kept == "the ledger alone":
        shutil.rmtree("run/.daybook")
    elif kept != "the whole folder":
        with closing(sqlite3.connect("run/.daybook/spool.sqlite")) as spool, spool:
            spool.execute("UPDATE kept SET value = x'00' WHERE kind IN ('snapshot', 'position')")

    with StandIn() as server:
        daybook("resume", "run", "--base-url", f"{server.url}/v1", "--no-report")
        assert len(server.requests) == 8 * 3 - 10
    daybook("fork", "run", "bakery-apprentice-scratchpad-s0", "--day", 5, "--memory", "journal")
    daybook("fork", "run", MODEL, "--day", 3, "--agent", "expert")

    assert "4 of 4" in daybook("verify", "run", "--workers", 0).out
    run = trials.Run("run")
    assert 'max_cost = "4"' in Path("run/study.toml").read_text()
    assert run.sql("SELECT trial_id, part, wakes_done FROM changes").rows() == [(MODEL, "server", 3)]
    gaps = "SELECT any_value(expert_outcome - outcome) - sum(regret) FROM trials JOIN regret USING (trial_id)"
    assert run.sql(f"{gaps} WHERE kind = 'trial' GROUP BY trial_id").rows() == [(0,), (0,)]


def test_under_a_later_version_it_is_still_read_and_the_release_that_can_run_it_is_named(daybook):
    with Path("bakery.py").open("a") as source:
        source.write("\nBakery.version = 2\n")

    for command in (("resume", "run"), ("verify", "run"), ("fork", "run", MODEL, "--day", 2)):
        assert "Daybook 0.1.0 can run them" in daybook(*command, code=2).err
    assert "run/.daybook/format-1" in daybook("resume", "run", code=2).err
    assert "Day 2 of 8" in daybook("show", "run", MODEL, "--day", 2).out
    assert daybook("report", "run", "--json").json()["finished"] == 1
    daybook("export", "run")
    shutil.rmtree("run/.daybook")
    assert daybook("status", "run", "--json").json()["counts"] == {"finished": 2, "paused": 1}
