"""Ledgers of older and newer formats."""

import lzma
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import trials
from ledger import connection, files
from ledger.files import LedgerError, LedgerHeld
from ledger.fold import fold
from ledger.history import Mark
from ledger.spool import Spool
from tests.standin.clients import holding
from trials.replay.restore import open_store

NEXT = files.FORMAT + 1
ADD_A_COLUMN = "ALTER TABLE metrics ADD COLUMN unit VARCHAR DEFAULT 'pounds'"


def unpack(folder):
    folder.mkdir()
    packed = Path(__file__).with_name("format1.duckdb.xz")
    (folder / "ledger.duckdb").write_bytes(lzma.decompress(packed.read_bytes()))
    return folder


@pytest.fixture
def old(tmp_path):
    """A run of today's format, which is old once a test has called `upgrade`."""
    fold(folder := unpack(tmp_path / "old"))
    return folder


@pytest.fixture
def upgrade(monkeypatch):
    def to_the_next_format(sql):
        monkeypatch.setattr(files, "FORMAT", NEXT)
        monkeypatch.setattr(connection, "MIGRATIONS", {NEXT: sql})

    return to_the_next_format


def ask(folder, query):
    with duckdb.connect(folder / "ledger.duckdb", read_only=True) as client:
        return client.execute(query).fetchall()


def test_a_ledger_of_format_1_is_read_and_reported_on(tmp_path, daybook):
    folder = unpack(tmp_path / "kept")

    assert trials.Run(folder).sql("SELECT count(*) FROM wakes").item() == 20
    assert "scratchpad" in daybook("report", folder).out


def test_a_change_to_the_tables_comes_with_a_migration(old, tmp_path):
    Spool(tmp_path / "new").close()
    fold(tmp_path / "new")

    columns = """SELECT table_name, column_name, data_type, duckdb_columns.comment FROM duckdb_columns()
                 SEMI JOIN duckdb_tables() USING (table_oid) ORDER BY ALL"""
    assert ask(old, columns) == ask(tmp_path / "new", columns)


def test_an_older_ledger_takes_in_its_waiting_rows_and_is_then_migrated(old, upgrade):
    ((rows, folded),) = ask(
        old, "SELECT count(*), (SELECT value FROM meta WHERE name = 'folded') FROM metrics"
    )
    metric = {"trial_id": "t", "day": 1, "name": "late", "value": 1}
    with closing(Spool(old)) as spool:
        spool.start_after(Mark(int(folded)))
        spool.append({"metrics": [metric]})
    upgrade(ADD_A_COLUMN)

    with holding(old / "ledger.duckdb", read_only=True), pytest.raises(LedgerHeld):
        fold(old, patience=0)
    with open_store(old) as store:
        store.spool.append({"metrics": [{**metric, "unit": "loaves"}]})
    fold(old)

    assert ask(old, "SELECT unit, count(*) FROM metrics GROUP BY ALL ORDER BY ALL") == [
        ("loaves", 1),
        ("pounds", rows + 1),
    ]
    assert ask(old, "SELECT value FROM meta WHERE name = 'format'") == [(str(NEXT),)]


def test_a_migration_that_fails_leaves_the_original(old, upgrade):
    wakes = ask(old, "FROM wakes")
    upgrade("DELETE FROM wakes; SELECT error('half way')")

    with pytest.raises(LedgerError, match="half way"):
        fold(old)

    assert ask(old, "FROM wakes") == wakes
    assert ask(old, "SELECT value FROM meta WHERE name = 'format'") == [(str(NEXT - 1),)]


def test_a_migration_that_is_killed_is_made_again(old, upgrade):
    killed = f"""
import os, pathlib
from ledger import connection, files, fold
files.FORMAT, connection.MIGRATIONS = {NEXT}, {{{NEXT}: {ADD_A_COLUMN!r}}}
connection.refresh_views = lambda _: os.kill(os.getpid(), 9)
fold.fold(pathlib.Path({str(old)!r}))
"""
    assert subprocess.run([sys.executable, "-c", killed]).returncode == -signal.SIGKILL
    upgrade(ADD_A_COLUMN)

    fold(old)

    assert ask(old, "SELECT DISTINCT unit FROM metrics") == [("pounds",)]
    assert [path.name for path in old.glob("ledger*")] == ["ledger.duckdb"]


def test_a_newer_ledger_is_refused_untouched(old, daybook, bakery):
    with duckdb.connect(old / "ledger.duckdb") as client:
        client.execute(f"UPDATE meta SET value = '{NEXT}' WHERE name = 'format'")
    before = (old / "ledger.duckdb").read_bytes()

    commands = [("resume", old), ("status", old), ("report", old), ("sql", old, "FROM trials")]
    for command in [*commands, ("run", "--business", bakery, "--workers", 0, "--out", old)]:
        assert f"has format {NEXT}" in daybook(*command, code=2).err

    assert (old / "ledger.duckdb").read_bytes() == before
    assert not files.spool_path(old).exists()


def test_a_newer_spool_is_refused(tmp_path):
    with closing(Spool(tmp_path)) as spool:
        spool.format = NEXT

    with pytest.raises(LedgerError, match="Upgrade Daybook"):
        Spool(tmp_path)
