"""Ordinary slips end in a clear message: never in a traceback, a hang or a wrong result."""

import asyncio
import io
import shutil
import sys
from pathlib import Path

import pytest

import trials
from ledger.files import WORKING, spool_path
from trials.errors import BadInput
from trials.running import loading
from trials.running.workers import Workers

QUICK = ("--days", 2, "--workers", 0, "--no-regret", "--no-report")


class Configured(trials.Agent):
    def __init__(self, option=""):
        pass

    def wake(self, desk):
        pass


@pytest.fixture
def run(tmp_path, bakery, monkeypatch):
    monkeypatch.chdir(tmp_path)
    usual = {"businesses": bakery, "agents": "idle", "days": 2, "workers": 0, "regret": False, "out": "r"}
    return lambda **keys: trials.run(**usual | keys)


def edited(bakery, old, new):
    text = Path(bakery).read_text()
    assert old in text
    Path("shop.py").write_text(text.replace(old, new, 1), encoding="utf-8")
    return "shop.py"


def test_a_command_that_ends_in_a_python_file_is_still_a_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("agent.py").touch()
    (agent,) = loading.from_file(None, {"agent": f"command:{sys.executable} agent.py"})[0].agents.values()
    assert (agent.kind, agent.options["command"][1]) == ("command", str(tmp_path / "agent.py"))


def test_a_folder_under_the_home_folder_can_be_named_with_a_tilde(run, daybook, bakery, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    assert run(out="~/a").status().counts == {"finished": 1}
    assert not trials.start(bakery, out="~/b", days=2).finished
    daybook("run", "--business", bakery, "--out=~/c", *QUICK)
    assert sorted(path.name for path in Path("home").iterdir()) == ["a", "b", "c"]
    assert not Path("~").exists()


def test_two_classes_of_one_name_are_not_run_as_the_same_agent(run):
    twin = type("Configured", (Configured,), {})
    with pytest.raises(BadInput, match="two agent classes are called Configured"):
        run(agents=[{"name": Configured, "label": "old"}, {"name": twin, "label": "new"}])


@pytest.mark.parametrize("option", [None, object(), [{"deep": None}]])
def test_an_option_that_cannot_be_stored_is_refused_before_anything_is_made(run, option):
    with pytest.raises(BadInput, match="option must be"):
        run(agents={"name": Configured, "option": option})
    assert not Path("r").exists()


@pytest.mark.parametrize(
    "agent", [{"name": Configured, "option": "hunter2hunter2"}, "command:true --key=hunter2hunter2"]
)
def test_a_key_among_an_agents_options_is_refused_and_not_stored(run, monkeypatch, agent):
    monkeypatch.setenv("ACME_API_KEY", "hunter2hunter2")
    with pytest.raises(BadInput, match="ACME_API_KEY") as refusal:
        run(agents=agent)
    assert "hunter2" not in str(refusal.value)
    assert not Path("r").exists()


def test_a_business_with_no_latin_letter_in_its_name_gets_a_folder(daybook, bakery):
    shop = edited(bakery, 'name = "bakery"', 'name = "面包店"')
    Path("runs").mkdir()
    for _ in range(2):
        daybook("run", "--business", shop, *QUICK)
    (folder,) = Path("runs").iterdir()
    assert not folder.name.startswith("-")


def test_a_file_of_keys_that_is_not_utf8_is_named(daybook, bakery):
    Path(".env").write_text("ACME_API_KEY=1\n", encoding="utf-16")
    assert ".env is not UTF-8" in daybook("run", "--business", bakery, *QUICK, code=2).err


def test_a_query_that_is_not_utf8_is_refused(run, daybook, monkeypatch):
    run()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("FROM trials".encode("utf-16"))))
    assert "not UTF-8" in daybook("sql", "r", "-", code=2).err


def test_a_damaged_spool_is_named(daybook, bakery):
    daybook("run", "--business", bakery, *QUICK)
    (folder,) = Path("runs").iterdir()
    spool_path(folder).write_text("not a database, though long enough to be taken for one" * 20)
    assert "spool.sqlite is damaged" in daybook("status", folder, code=2).err
    shutil.rmtree(folder / WORKING)
    assert "1 finished" in daybook("status", folder).out


def test_a_ledger_alone_whose_business_has_a_new_version_says_so(daybook, process, bakery):
    shop = shutil.copy(bakery, "shop.py")
    daybook("run", "--business", shop, "--out", "r", *QUICK)
    shutil.rmtree(Path("r", WORKING))
    with Path(shop).open("a") as source:
        source.write("\nBakery.version = 99\n")
    assert "is now version 99" in process("resume", "r", code=2).err


def test_an_agent_that_runs_off_the_end_of_an_iterator_fails_its_trial(run):
    class Seeker(trials.Agent):
        def wake(self, desk):
            next(tool for tool in desk.tools if tool.name == "fly")

    with pytest.warns(UserWarning, match="StopIteration"):
        assert run(agents=Seeker, max_wake_seconds=1).status().counts == {"failed": 1}


def test_pure_work_that_runs_off_the_end_of_an_iterator_raises_and_does_not_hang():
    async def work():
        with Workers.local(0) as workers:
            await asyncio.wait_for(workers.run(next, iter(())), 2)

    with pytest.raises(RuntimeError, match="StopIteration"):
        asyncio.run(work())


def test_a_fork_of_a_business_with_a_new_version_says_so(daybook, process, bakery):
    daybook("run", "--business", shutil.copy(bakery, "shop.py"), "--out", "r", *QUICK)
    with Path("shop.py").open("a") as source:
        source.write("\nBakery.version = 99\n")
    assert "is now version 99" in process("fork", "r", "s0", "--day", 2, code=2).err


def test_a_fork_is_not_answered_by_another_agent_of_the_same_label(run, daybook):
    done = run(agents={"name": "apprentice", "noise": 3})
    for agent in ((), ("--agent", "apprentice"), ("--agent", "apprentice")):
        daybook("fork", "r", "bakery-apprentice-scratchpad-s0", "--day", 2, *agent)
    forks = done.sql("SELECT spec->>'$.agent.options' FROM specs WHERE (spec->>'kind') = 'fork' ORDER BY ALL")
    assert forks.to_series().to_list() == ['{"noise":3}', "{}"]


def test_an_outside_agent_that_takes_a_trial_over_is_not_told_the_seed(run, daybook):
    run(seeds=4711)
    daybook("fork", "r", "s4711", "--day", 2, "--agent", "outside")
    assert "4711" not in daybook("wake", "r", "--trial", "fork").out
