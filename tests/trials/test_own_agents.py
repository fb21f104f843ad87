import asyncio
import json
import sys
import time
from pathlib import Path

import psutil
import pytest

import trials
from tests.standin.clients import shell_call


@pytest.fixture
def run(tmp_path, bakery):
    def go(agent, **keys):
        return trials.run(
            **{"businesses": bakery, "days": 3, "workers": 0, **keys}, agents=agent, out=tmp_path / "r"
        )

    return go


class Counter(trials.Agent):
    def __init__(self, word="wake"):
        self.word, self.used = word, False

    def wake(self, desk):
        assert not self.used
        self.used = True
        desk.call("append_notes", text=f"{self.word} {len(desk.notes.splitlines()) + 1}")


class Waiter(trials.Agent):
    async def wake(self, desk):
        await asyncio.sleep(0)
        desk.call("end_wake")


def test_a_class_is_built_anew_for_each_wake_and_remembers_through_its_notes(run):
    done = run([{"name": Counter, "word": "day"}, Waiter])
    assert done.sql("SELECT text FROM notes WHERE day = 3 AND text <> ''").item() == "day 1\nday 2\nday 3"
    assert set(
        done.sql("SELECT DISTINCT agent, ended_by FROM wakes JOIN trials USING (trial_id)").rows()
    ) == {
        ("counter", "exit"),
        ("waiter", "end_wake"),
    }


def test_a_study_runs_inside_a_running_event_loop_as_in_a_notebook(run):
    async def cell():
        done = run(Counter, memory=["none", "scratchpad"])
        return done.trials, done.summary()

    frame, summary = asyncio.run(cell())
    assert frame["status"].to_list() == ["finished", "finished"]
    assert summary is not None


def test_a_wrong_option_is_refused_before_anything_is_made(run, tmp_path):
    with pytest.raises(trials.BadInput, match="wrod"):
        run({"name": Counter, "wrod": "x"})
    assert not (tmp_path / "r").exists()


def test_an_agent_that_pauses_mid_wake_is_shown_its_calls_when_it_resumes(run):
    prompts = []

    class Flaky(trials.Agent):
        def wake(self, desk):
            prompts.append(desk.prompt)
            if len(prompts) == 1:
                desk.call("append_notes", text="once")
                raise trials.Pause("my server is down")

    with pytest.warns(UserWarning, match="my server is down"):
        assert run(Flaky).trials["status"].item() == "paused"
    assert run(Flaky).sql("SELECT count(*) FROM actions").item() == 1
    assert "> append_notes" in prompts[1]


def test_an_agent_that_overruns_loses_the_wake_and_can_do_nothing_later(run):
    class Slow(trials.Agent):
        def wake(self, desk):
            while not desk.ended:
                time.sleep(0.01)
            desk.call("append_notes", text="too late")

    done = run(Slow, max_wake_seconds=0.05)
    assert done.sql("SELECT DISTINCT ended_by FROM wakes").item() == "time_limit"
    assert done.sql("SELECT count(*) FROM actions").item() == 0


def test_a_bug_in_the_business_fails_the_trial_even_if_the_agent_catches_everything(run, bakery, tmp_path):
    class Careless(trials.Agent):
        def wake(self, desk):
            try:  # noqa: SIM105
                desk.call("bake", loaves={})
            except BaseException:
                pass

    broken = tmp_path / "broken.py"
    broken.write_text(Path(bakery).read_text().replace("baked.update", "baked.updaet"))
    with pytest.warns(UserWarning, match="updaet"):
        assert run(Careless, businesses=broken).trials["status"].item() == "failed"


def test_a_trial_is_stepped_by_hand(tmp_path, bakery):
    trial = trials.start(bakery, out=tmp_path / "r", seed=2, days=2)
    while not trial.finished:
        assert "Orders" in trial.prompt()
        assert trial.call("end_wake").ok
    assert trials.Run(tmp_path / "r").sql("SELECT outcome = idle_outcome FROM trials").item()


COMMAND = """
import asyncio, json, os, sys
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

async def main():
    server = json.load(open(sys.argv[1]))["mcpServers"]["daybook"]
    seen = {"files": os.listdir(), "cwd": os.getcwd(), "prompt": sys.stdin.read(), "env": dict(os.environ), "argv": sys.argv}
    open("left-behind", "w").close()
    print(json.dumps(seen), file=open(sys.argv[2], "a"))
    http = httpx2.AsyncClient(headers=server["headers"], trust_env=False)
    async with Client(streamable_http_client(server["url"], http_client=http)) as client:
        await client.call_tool("append_notes", {"text": "from the command"})
        await client.call_tool("end_wake")

asyncio.run(main())
"""


def test_a_command_starts_afresh_in_an_empty_folder_and_learns_nothing_of_the_run(run, tmp_path):
    script, log = tmp_path / "agent.py", tmp_path / "seen.jsonl"
    script.write_text(COMMAND)
    done = run({"command": [sys.executable, str(script), "{mcp_config}", str(log)]}, days=2, seeds=987654)
    assert done.sql("SELECT DISTINCT ended_by FROM wakes").item() == "end_wake"
    first, second = map(json.loads, log.read_text().splitlines())
    assert first["files"] == second["files"] == []
    assert not Path(first["cwd"]).exists()
    assert "from the command" in second["prompt"]
    assert "987654" not in log.read_text()
    assert str(tmp_path / "r") not in log.read_text()


def test_a_command_past_its_deadline_is_ended_with_its_children(run, tmp_path):
    done = run(
        {
            "command": [
                "sh",
                "-c",
                f"{shell_call('bake', loaves={})}; sleep 300 & echo $! > '{tmp_path}/pid'; wait",
            ]
        },
        days=1,
        max_wake_seconds=3,
    )
    assert done.sql("SELECT ended_by FROM wakes").item() == "time_limit"
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_command_that_fails_pauses_the_trial_and_costs_the_agent_no_day(run):
    with pytest.warns(UserWarning, match="code 7: please log in"):
        done = run("command:sh -c 'echo please log in; exit 7'")
    assert done.trials.select("status", "days_done").row(0) == ("paused", 0)
