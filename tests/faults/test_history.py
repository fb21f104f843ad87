"""A runner spends only on one whole history: it rebuilds what it can, and otherwise refuses."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import trials
from ledger import locks, spool
from ledger.files import LedgerHeld, spool_path
from ledger.history import Mark
from reports.pages.server import Viewer
from tests.standin.clients import holding, until
from tests.standin.records import record
from tests.standin.talk import Fault, Say
from trials.replay.restore import open_store
from trials.running.status import status_of

RUN, LEDGER = Path("run"), Path("run/ledger.duckdb")
QUICK = ("--no-report", "--no-regret")


def replies(server):
    return sum(isinstance(request.answer, Say) for request in server.requests)


@pytest.fixture
def paused(server, study):
    """Plays until so many more replies have come, of the 12 that the trial takes."""

    def play(more, out=RUN):
        server.script = [None] * more + [Fault("no_quota")]
        study(server.agent(), out, days=4)
        server.script = ()

    return play


@pytest.fixture
def stalled(server, study, forked):
    """A real runner that waits for its fifth reply, with the first four not yet folded."""
    server.script = [None] * 4 + [Fault("stall")]
    runner = forked(RUN, [server.agent()], "--no-regret", days=4, seeds="0-1", concurrency=1)
    until(lambda: len(server.requests) == 5 or runner.exitcode)
    yield runner
    runner.kill()
    runner.join()


def last_words(runner):
    runner.join(60)
    return Path(f"{RUN}.out").read_text()


@pytest.mark.parametrize("damage", ["emptied", "deleted", "an earlier copy"])
def test_a_spool_that_the_ledger_has_passed_is_rebuilt(server, paused, daybook, damage):
    paused(2)
    earlier = spool_path(RUN).read_bytes()
    paused(5)
    spool_path(RUN).unlink()
    if damage != "deleted":
        spool_path(RUN).write_bytes(b"" if damage == "emptied" else earlier)

    assert status_of(RUN).wakes_done == 2
    daybook("resume", RUN, *QUICK)

    assert replies(server) == 12 == len(record(RUN)["replies"])
    daybook("verify", RUN, "--workers", 0)


@pytest.mark.parametrize("afterwards", [0, 1])
def test_a_wake_that_was_given_up_is_not_rebuilt_from_the_ledger(server, study, paused, daybook, afterwards):
    server.script = [Say(text="No.")] * 4
    study(server.agent(), RUN, days=4)
    if afterwards:
        paused(afterwards)
    spool_path(RUN).unlink()

    daybook("resume", RUN, *QUICK)

    assert replies(server) == 4 + 12
    assert "No." not in daybook("show", RUN, "s0", "--day", 1).out


@pytest.mark.parametrize("kept", [None, 0, 20_000, 0.5], ids=str)
def test_nothing_is_spent_on_a_ledger_that_is_deleted_or_cut_short(server, paused, daybook, kept):
    paused(7)
    whole = LEDGER.read_bytes()
    LEDGER.unlink()
    if kept is not None:
        LEDGER.write_bytes(whole[: int(kept * len(whole)) if kept < 1 else kept])

    assert "ledger.duckdb" in daybook("resume", RUN, "--accept-loss", *QUICK, code=2).err
    assert replies(server) == 7
    LEDGER.write_bytes(whole)
    daybook("resume", RUN, *QUICK)
    assert replies(server) == 12


def test_an_earlier_ledger_is_refused_until_the_loss_is_accepted(server, paused, daybook):
    paused(2)
    earlier = LEDGER.read_bytes()
    paused(5)
    LEDGER.write_bytes(earlier)

    assert "--accept-loss" in daybook("resume", RUN, *QUICK, code=2).err
    assert replies(server) == 7
    daybook("resume", RUN, "--accept-loss", *QUICK)
    assert len(record(RUN)["replies"]) == 12


@pytest.mark.parametrize("more", [0, 3])
def test_another_runs_ledger_is_refused_although_it_is_as_long_or_longer(server, paused, daybook, more):
    paused(4)
    paused(4 + more, "other")
    shutil.copy("other/ledger.duckdb", LEDGER)

    assert "does not belong" in daybook("resume", RUN, *QUICK, code=2).err


@pytest.mark.parametrize("damage", ["the log is cut", "the log is deleted", "the working folder is deleted"])
def test_replies_that_were_paid_for_and_lost_are_not_bought_again_unasked(server, stalled, daybook, damage):
    stalled.kill()
    stalled.join()
    log = Path(f"{spool_path(RUN)}-wal")
    if damage == "the log is cut":
        os.truncate(log, log.stat().st_size * 2 // 3)
    elif damage == "the log is deleted":
        log.unlink()
    else:
        shutil.rmtree(log.parent)

    for command in ("resume", "status"):
        assert "lost its latest work" in daybook(command, RUN, code=2).err
    assert len(server.requests) == 5
    daybook("run", "run.toml", "--out", RUN, "--accept-loss", *QUICK)
    assert len(record(RUN)["replies"]) == 24


@pytest.mark.parametrize("lost", ["ledger.duckdb", ".daybook/spool.sqlite", ".daybook"])
def test_a_runner_stops_when_its_files_are_taken_from_under_it(server, stalled, daybook, lost):
    shutil.copy(LEDGER, "spare")
    subprocess.run(["rm", "-r", RUN / lost], check=True)

    told = last_words(stalled)

    assert stalled.exitcode == 3 and Path(lost).name.strip(".") in told and "Traceback" not in told
    assert len(server.requests) == 5
    if lost != "ledger.duckdb":
        daybook("resume", RUN, *QUICK)
        assert replies(server) == 24, "what only the runner could still read was saved"


def test_an_emptied_spool_is_refused_while_the_ledger_cannot_be_read(server, paused, daybook):
    paused(4)
    spool_path(RUN).write_bytes(b"")

    with holding(LEDGER), pytest.raises(LedgerHeld):
        open_store(RUN)


def test_a_fold_leaves_the_ledger_whole_by_itself(study):
    study("idle", RUN)
    dies = "import duckdb, os\nc = duckdb.connect('run/ledger.duckdb')\nc.execute('CREATE TABLE mine AS SELECT 7')\nos._exit(0)"
    subprocess.run([sys.executable, "-c", dies], check=True)
    assert Path("run/ledger.duckdb.wal").exists()

    trials.Run(RUN).sql("SELECT 1")

    with duckdb.connect(shutil.copy(LEDGER, "alone.duckdb")) as alone:
        assert alone.execute("FROM mine").fetchall() == [(7,)]


def test_no_two_connections_write_or_checkpoint_the_spool_at_once(tmp_path, monkeypatch):
    """That is what SQLite's WAL-reset bug needs."""
    monkeypatch.setattr(spool, "PATIENCE", 0)
    with closing(spool.Spool(tmp_path)) as writer, locks.locked(tmp_path, "spool", 0):
        for write in (
            lambda: writer.append({}),
            lambda: writer.put("a", "b", b""),
            lambda: writer.trim(Mark()),
        ):
            with pytest.raises(LedgerHeld):
                write()
        assert writer.last_id() == 0


def states(daybook):
    """The trials' statuses, as each way of asking gives them."""
    report = daybook("report", RUN, "--json").json()["arms"][0]
    with duckdb.connect(LEDGER, read_only=True) as client:
        by_sql = dict(client.execute("SELECT status, count(*) FROM trials GROUP BY ALL").fetchall())
    by_report = {name: report[name] for name in ("running", "pending", "paused") if report[name]}
    return [daybook("status", RUN, "--json").json()["counts"], by_report, by_sql]


def test_a_dead_runners_trials_are_paused_however_one_asks(stalled, daybook):
    assert states(daybook) == [{"running": 1, "pending": 1}] * 3
    viewer = Viewer(RUN)
    with viewer:
        assert "1 running" in viewer.page("/", {})[1]
        stalled.kill()
        stalled.join()

        with holding(LEDGER, read_only=True):
            assert set(trials.Run(RUN).trials["status"]) == {"paused"}
        assert "2 paused" in viewer.page("/", {})[1]
    assert states(daybook) == [{"paused": 2}] * 3


def test_a_closed_terminal_stops_a_run_as_sigterm_does(stalled):
    os.kill(stalled.pid, signal.SIGHUP)

    assert "To go on" in last_words(stalled) and stalled.exitcode == 3
    with duckdb.connect(LEDGER, read_only=True) as client:
        assert client.execute("SELECT DISTINCT status, cause FROM trials").fetchall() == [
            ("paused", "The runner was stopped.")
        ]


def test_a_run_under_nohup_outlives_its_terminal(launch, study):
    runner = launch(
        "idle", lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN), days=2, every="1s", workers=0
    )
    runner.stderr.readline()
    until(lambda: status_of(RUN).wakes_done)

    runner.send_signal(signal.SIGHUP)

    assert runner.wait(60) == 0
