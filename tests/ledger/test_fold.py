"""Each row goes from the spool to the ledger exactly once."""

import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import duckdb
import pytest

from ledger.connection import connect, header_of
from ledger.files import LedgerError, LedgerHeld
from ledger.fold import fold
from ledger.reading import read
from ledger.spool import Spool


def spool_days(folder, days):
    with closing(Spool(folder)) as spool:
        for day in days:
            spool.append({"metrics": [{"trial_id": "t", "day": day, "name": "n", "value": 0.1}]})


def days_in(folder):
    with read(folder, patience=30) as reader:
        return [
            day for (day,) in reader.connection.execute("SELECT day FROM metrics ORDER BY day").fetchall()
        ]


@pytest.mark.parametrize(
    "step",
    ["connection.refresh_views", "fold.write_meta", "spool.Spool.trim"],
    ids=["creating the ledger", "before its commit", "after its commit"],
)
def test_a_fold_that_is_killed_loses_and_doubles_nothing(tmp_path, step):
    if step != "connection.refresh_views":
        spool_days(tmp_path, [])
        fold(tmp_path)
    spool_days(tmp_path, range(10))
    killed = f"""
import os, pathlib
from ledger import connection, fold, spool
fold.BATCH_BYTES = 200
{step} = lambda *_: os.kill(os.getpid(), 9)
fold.fold(pathlib.Path({str(tmp_path)!r}))
"""
    assert subprocess.run([sys.executable, "-c", killed]).returncode == -signal.SIGKILL

    spool_days(tmp_path, range(10, 12))

    assert days_in(tmp_path) == list(range(12))


def test_writers_and_readers_at_once_lose_and_double_nothing(tmp_path):
    spool_days(tmp_path, [])

    def write_and_read(first):
        for day in range(first, first + 4):
            spool_days(tmp_path, [day])
            assert day in days_in(tmp_path)

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(write_and_read, (0, 4, 8)))

    assert days_in(tmp_path) == list(range(12))


def test_a_client_in_the_same_process_also_puts_a_fold_off(tmp_path):
    spool_days(tmp_path, [1])
    fold(tmp_path)
    spool_days(tmp_path, [2])

    with duckdb.connect(tmp_path / "ledger.duckdb"), pytest.raises(LedgerHeld):
        fold(tmp_path, patience=0)

    assert days_in(tmp_path) == [1, 2]


def test_a_transaction_that_fails_leaves_nothing(tmp_path):
    spool_days(tmp_path, [1])
    with closing(Spool(tmp_path)) as spool, pytest.raises(KeyError), spool.transaction():
        spool.append({"metrics": [{"trial_id": "t", "day": 2, "name": "n", "value": 1}]})
        raise KeyError
    spool_days(tmp_path, [3])

    assert days_in(tmp_path) == [1, 3]


def test_a_row_with_a_missing_value_does_not_bar_the_rest(tmp_path):
    with closing(Spool(tmp_path)) as spool:
        spool.append({"checks": [{"trial_id": "t", "name": "n", "kind": "result", "detail": None}]})
    spool_days(tmp_path, [1])

    assert days_in(tmp_path) == [1]


def test_an_earlier_copy_of_the_ledger_is_not_taken_for_the_latest(tmp_path):
    spool_days(tmp_path, [1])
    fold(tmp_path)
    shutil.copy(tmp_path / "ledger.duckdb", tmp_path / "earlier")
    spool_days(tmp_path, [2])
    fold(tmp_path)
    (tmp_path / "earlier").replace(tmp_path / "ledger.duckdb")

    with pytest.raises(LedgerError, match="does not belong with the spool"):
        fold(tmp_path)
    with read(tmp_path) as reader:
        assert "does not belong with the spool" in reader.warnings[0]


def test_a_ledger_keeps_its_whole_length_and_one_cut_at_a_blocks_edge_is_refused(tmp_path):
    """As a copy is that was made while a fold lengthened the file."""
    path, copy, refused = tmp_path / "ledger.duckdb", tmp_path / "copy.duckdb", 0
    for day in range(6):
        spool_days(tmp_path, [day])
        fold(tmp_path)
        with connect(path) as ledger:
            query = (
                "SELECT total_blocks, block_size FROM pragma_database_size() WHERE database_name = 'ledger'"
            )
            ((blocks, size),) = ledger.execute(query).fetchall()
        assert path.stat().st_size >= blocks * size
        copy.write_bytes(path.read_bytes()[:-size])
        try:
            header_of(copy, patience=0)
        except LedgerError:
            refused += 1
        else:
            with connect(copy) as ledger:
                assert ledger.execute("SELECT sum(day) FROM metrics").fetchall() == [(sum(range(day + 1)),)]
    assert refused
