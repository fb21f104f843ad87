import asyncio
import time
from pathlib import Path

import pytest

import trials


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
