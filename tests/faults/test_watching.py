"""How someone who is not there learns of a run: status, the hook and the log."""

import time
from pathlib import Path

import pytest

import trials
from tests.standin.clients import until
from tests.standin.talk import Fault
from trials.running import folder as run_folder
from trials.running import hook as hooks
from trials.running.status import status_of

HOOK = 'echo "$DAYBOOK_EVENT|$DAYBOOK_CAUSE|$DAYBOOK_DIR" >> told'


def told():
    return [line.split("|") for line in Path("told").read_text().splitlines()]


def test_status_shows_the_next_wake_and_the_time_left_and_a_restart_keeps_them(launch, daybook, tmp_path):
    def when_next_is_known(runner):
        assert "1 trial in run" in runner.stderr.readline()
        until(lambda: (status_of(tmp_path / "run").next_wake_at or 0) > time.time() + 60)
        return daybook("status", "run", "--json").json(), daybook("status", "run").out

    runner = launch("idle", days=3, every="1h", workers=0)
    status, text = when_next_is_known(runner)
    runner.terminate()
    runner.wait()

    assert status["next_wake_at"] == pytest.approx(time.time() + 3600, abs=300)
    assert status["seconds_left"] == pytest.approx(2 * 3600, abs=300)
    for line in (
        "Wakes: 1 of 3",
        "Last progress:",
        "Next wake:",
        "Time left:",
        f"Runner: process {runner.pid}",
    ):
        assert line in text
    assert "paused: The runner was stopped." in daybook("status", "run").out
    again, _ = when_next_is_known(launch("idle", days=3, every="1h", workers=0))
    assert (again["wakes_done"], again["next_wake_at"]) == (1, status["next_wake_at"])


def test_the_hook_hears_of_a_pause_once_and_of_the_finish_once(server, study):
    server.script = lambda ask: Fault("no_quota")
    run = study(server.agent(), seeds="0-2", days=1, hook=HOOK)
    server.script = ()
    for _ in range(2):
        study(server.agent(), run.folder, seeds="0-2", days=1, hook=HOOK)

    (paused, cause, folder), finished = told()
    assert (paused, folder) == ("paused", str(run.folder)) and "insufficient_quota" in cause
    assert finished == ["finished", "", folder]


def test_the_hook_hears_of_failures_as_text_and_not_without_end(study, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import time\nfrom trials import Agent\n\n"
        "class Mine(Agent):\n    def wake(self, desk):\n        raise ValueError(f'{time.time_ns()} $(touch ran)')\n"
    )

    study(f"{tmp_path / 'mine.py'}:Mine", seeds="0-11", days=1, hook=HOOK)

    assert [event for event, *_ in told()] == ["failed"] * hooks.MOST_CALLS
    assert "$(touch ran)" in told()[0][1] and not Path("ran").exists()


@pytest.mark.parametrize(("hook", "notice"), [("exit 7", "exit code 7"), ("sleep 600; true", "ended after")])
def test_a_hook_that_fails_or_hangs_is_reported_and_the_run_still_ends(
    bakery, tmp_path, monkeypatch, hook, notice
):
    monkeypatch.setattr(hooks, "HOOK_SECONDS", 0.2 if "sleep" in hook else 60)

    with pytest.warns(UserWarning, match=notice):
        run = trials.run(businesses=bakery, agents="idle", days=1, workers=0, hook=hook, out=tmp_path)

    assert run.status().counts == {"finished": 1}


def test_the_log_is_bounded_and_keeps_the_latest_lines(server, study, monkeypatch):
    monkeypatch.setattr(run_folder, "LOG_BYTES", 400)

    run = study(server.agent(), days=25, memory="none", max_turns=1)

    logs = sorted(run.folder.glob("daybook.log*"))
    assert [path.suffix for path in logs] == [".log", ".1", ".2"]
    assert all(path.stat().st_size <= 400 for path in logs)
    assert "finished" in logs[0].read_text()
