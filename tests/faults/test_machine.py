"""Kills, signals, full disks, other clients and bugs."""

import resource
import shutil
import signal
from pathlib import Path

import psutil
import pytest

from ledger.files import LedgerError
from ledger.spool import Spool
from tests.standin.clients import holding, until
from tests.standin.records import asked_again, record
from tests.standin.server import StandIn
from tests.standin.talk import Fault, Say
from trials import BadInput
from trials.play import catalog
from trials.running.status import causes, status_of


def stall_at(number):
    return [None] * (number - 1) + [Fault("stall")]


def test_four_weeks_of_fleet_killed_and_resumed_end_as_if_undisturbed(server, study, launch, daybook):
    keys = {"businesses": "fleet", "days": 28, "workers": 0}
    with StandIn(thinking=True) as other:
        calm = record(study(other.agent("anthropic"), **keys).folder)
    server.thinking, server.script = True, stall_at(32)
    runner = launch(server.agent("anthropic"), **keys)
    until(lambda: len(server.requests) == 32 or runner.poll())

    def ask(query):
        return daybook("sql", "run", query, "--format", "json").json()

    assert ask("SELECT max(wake) AS wake FROM wakes") == [{"wake": 10}]
    daybook("sql", "run", "DELETE FROM wakes", code=2)
    assert "fleet" in daybook("report", "run").out
    status = daybook("status", "run", "--json").json()
    assert (status["wakes_done"], status["counts"]) == (10, {"running": 1})
    assert status["seconds_left"] > 0 and status["counted_usd"] > status["cost_usd"] > 0
    assert f"already being run by process {runner.pid}" in daybook("resume", "run", code=2).err

    runner.kill()
    runner.wait()
    assert "paused: The runner ended without warning" in daybook("status", "run").out
    daybook("resume", "run", "--no-report", "--no-regret")

    assert record("run") == calm
    assert asked_again("run", server.requests) == []
    assert len(server.requests) == len(calm["replies"]) + 1
    assert ask("SELECT wake, turn FROM model_calls WHERE reserved_usd > 0") == [{"wake": 11, "turn": 2}]


def test_no_worker_outlives_a_killed_runner(launch, tmp_path):
    runner = launch("expert", seeds="0-999", days=100, workers=1)
    assert "trials in run" in runner.stderr.readline() and "finished" in runner.stderr.readline()
    workers = psutil.Process(runner.pid).children(recursive=True)

    runner.kill()

    def alive(worker):
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert workers
    until(lambda: not any(map(alive, workers)), patience=30)


def test_sigterm_stops_a_run_that_waits_on_a_provider_and_says_how_to_resume(server, study, launch, tmp_path):
    server.script = stall_at(5)
    runner = launch(server.agent(), days=2, workers=0)
    until(lambda: len(server.requests) == 5 or runner.poll())

    runner.terminate()

    assert runner.wait(30) == 3
    told = runner.stderr.read()
    assert "To go on: daybook resume run" in told and "Traceback" not in told
    assert study(server.agent(), tmp_path / "run").status().counts == {"finished": 1}
    assert len(server.requests) == 7


def test_ctrl_c_stops_a_run_that_is_busy(launch):
    runner = launch("expert", seeds="0-999", days=100, workers=0)
    assert "trials in run" in runner.stderr.readline() and "finished" in runner.stderr.readline()

    runner.send_signal(signal.SIGINT)

    told = runner.communicate(timeout=30)[1]
    assert runner.returncode == 3
    assert "To go on: daybook resume run" in told and "Traceback" not in told


def test_a_run_goes_on_when_nobody_reads_its_output_any_more(launch, tmp_path):
    runner = launch("expert", seeds="0-19", days=5, workers=0)
    runner.stderr.readline()

    runner.stderr.close()

    runner.wait(120)
    assert status_of(tmp_path / "run").counts == {"finished": 20}


def test_a_full_disk_pauses_with_the_cause_and_the_run_resumes_whole(study, launch, tmp_path):
    def no_file_may_grow_large():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    keys = {"seeds": "0-5", "days": 30, "workers": 0}
    runner = launch("apprentice", no_file_may_grow_large, hook='echo "$DAYBOOK_CAUSE" >> told', **keys)

    told = runner.communicate(timeout=120)[1]

    assert runner.returncode == 3, told
    assert "cannot be written" in told and "Traceback" not in told
    assert "Is the disk full?" in causes(status_of(tmp_path / "run"))[0]
    assert "Is the disk full?" in (tmp_path / "told").read_text()
    assert record(study("apprentice", tmp_path / "run", **keys).folder) == record(
        study("apprentice", **keys).folder
    )


@pytest.mark.parametrize("read_only", [False, True])
def test_a_client_that_holds_the_ledger_past_the_end_loses_nothing(server, study, daybook, read_only):
    calm = record(study(server.agent()).folder)
    server.script = [None] * 4 + [Fault("no_quota")]
    run = study(server.agent())

    with holding(run.folder / "ledger.duckdb", read_only=read_only) as holder:
        assert "Nothing is lost" in daybook("resume", run.folder, "--no-regret").err
        assert "1 finished" in daybook("status", run.folder).out
        # A reader lets others read, though not the latest rows. A writer lets nobody in.
        answer = daybook("sql", run.folder, "FROM trials", code=0 if read_only else 1)
        assert f"PID {holder}" in answer.err and ("This answer lacks" in answer.err) == read_only

    assert record(run.folder) == calm


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"agent": {"name": "openai-chat:gpt-4o"}}, "agents"),
        ({"agent": {"temperature": 0.5}}, "temperature"),
        ({"memory": {"name": "scratchpad", "cap": 900}}, "cap"),
        ({"max_turns": 3}, "max_turns"),
    ],
)
def test_resuming_with_another_model_or_cap_is_refused_and_names_the_field(server, study, change, field):
    run = study(server.agent(), days=1)

    with pytest.raises(BadInput, match=rf"for (the \w+'s )?{field}"):
        keys = {key: value for key, value in change.items() if key != "agent"}
        study(server.agent(**change.get("agent", {})), run.folder, days=1, **keys)


def test_more_seeds_and_arms_extend_a_study_and_keep_its_finished_trials(server, study):
    run = study(server.agent(), days=1)

    study([server.agent(), "idle"], run.folder, days=1, seeds="0-1")

    assert run.status().counts == {"finished": 4}
    assert len(server.requests) == 2 * 3


BUGGY = """
    def run(self) -> None:
        if 199 in self.state.baked.values() and __import__("pathlib").Path("bug").exists():
            raise KeyError("the ovens are cold")
"""


@pytest.fixture
def buggy(tmp_path, bakery, server):
    """Writes a bakery with a bug, which the model meets on day 2 of seed 0 while the file `bug` exists."""
    business = catalog.business(bakery)
    world = business(0, business.configure({"days": 3}))
    world.advance()
    fatal = Say([("bake", {"loaves": dict.fromkeys(world.state.orders, 199)}), ("end_wake", {})])
    server.script = lambda ask: fatal if ask.turn == 1 and world.today() in ask.prompts[0] else None
    source = Path(bakery).read_text().replace("\n    def run(self) -> None:\n", BUGGY)

    def write(name, old="", new=""):
        (tmp_path / name).write_text(source.replace(old, new))
        return str(tmp_path / name)

    (tmp_path / "bug").touch()
    return write


def test_a_bug_in_a_business_fails_one_trial_which_resumes_once_it_is_mended(server, study, buggy, tmp_path):
    keys = {"businesses": buggy("first.py"), "seeds": "0-1", "days": 3}
    run = study(server.agent(), **keys)

    failed, other = run.trials.rows(named=True)
    assert (failed["status"], other["status"]) == ("failed", "finished")
    assert "Traceback" in failed["cause"] and "the ovens are cold" in failed["cause"]
    assert not any(b"ovens are cold" in request.body for request in server.requests)

    (tmp_path / "bug").unlink()
    study(server.agent(), run.folder, **keys)

    assert asked_again(run.folder, server.requests) == []
    assert record(run.folder) == record(study(server.agent(), **keys).folder)


def test_a_mend_that_changes_the_past_or_the_version_does_not_resume(server, study, buggy, tmp_path):
    run = study(server.agent(), businesses=buggy("first.py"), days=3, memory="none")
    (tmp_path / "bug").unlink()

    dearer = buggy("second.py", "= 400, 150", "= 450, 150")
    study(server.agent(), run.folder, businesses=dearer, days=3, memory="none")

    assert "no longer leads to the recorded postings" in causes(run.status())[0]
    with pytest.raises(BadInput, match="the business's version"):
        newer = buggy("third.py", 'name = "bakery"', 'name = "bakery"\n    version = 2')
        study(server.agent(), run.folder, businesses=newer, days=3, memory="none")


@pytest.mark.parametrize("raised", ["asyncio.CancelledError", "sqlite3.OperationalError"])
def test_an_agents_bug_is_not_taken_for_a_stop_or_a_full_disk(study, tmp_path, raised):
    (tmp_path / "mine.py").write_text(
        "import asyncio, sqlite3\nfrom trials import Agent\n\n"
        f"class Mine(Agent):\n    async def wake(self, desk):\n        raise {raised}\n"
    )

    run = study([f"{tmp_path / 'mine.py'}:Mine", "idle"])

    assert run.status().counts == {"failed": 1, "finished": 1}


@pytest.mark.parametrize(
    "requests", [3, 4, 5, 9], ids=["between wakes", "in a wake", "at its close", "finished"]
)
def test_a_ledger_copied_without_its_spool_goes_on(server, study, daybook, tmp_path, requests):
    calm = study(server.agent(), days=3, regret=True).folder
    server.script, before = [None] * requests + [Fault("no_quota")], len(server.requests)
    run = study(server.agent(), days=3)
    (tmp_path / "copy").mkdir()
    shutil.copy(run.folder / "ledger.duckdb", tmp_path / "copy")

    assert status_of(tmp_path / "copy").cost_usd == run.status().cost_usd
    daybook("resume", "copy", "--no-report")

    assert record("copy") == record(calm)
    assert sum(isinstance(request.answer, Say) for request in server.requests[before:]) == 9


def test_a_deleted_ledger_is_not_replaced_by_an_empty_one(study):
    run = study("idle")
    (run.folder / "ledger.duckdb").unlink()

    with pytest.raises(LedgerError, match="is missing"):
        run.sql("FROM trials")


def test_a_run_killed_before_its_study_was_saved_says_what_to_do(daybook, tmp_path):
    Spool(tmp_path / "run").close()

    assert "Repeat the run command" in daybook("resume", "run", code=2).err
