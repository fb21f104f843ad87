"""An arm is all that decides its play. A change is refused by name, or goes on and is recorded."""

import shutil
from pathlib import Path

import pytest

import trials
from tests.standin.clients import shell_call
from tests.standin.talk import Fault, Say
from trials import BadInput

QUICK = ("--workers", 0, "--no-report")
AGENT = "import trials, helper\nclass Mine(trials.Agent):\n    def wake(self, desk):\n        desk.call('rewrite_notes', text=helper.say(desk.day))\n"
HELPER = "def say(day):\n    return 'old'\n"


def write(**files):
    for name, text in files.items():
        Path(f"{name}.py").write_text(text)


def append(name, text):
    with Path(name).open("a") as file:
        file.write(text)


def changes(run):
    return run.sql("SELECT part, wakes_done FROM changes ORDER BY ALL").rows()


def test_an_edit_to_an_agent_or_its_helper_is_refused_but_a_comment_is_not(study):
    write(mine=AGENT, helper=HELPER, unrelated="")
    run = study("mine.py")
    write(mine=f"# A comment.\n{AGENT}", unrelated="x = 1")
    study("mine.py", run.folder, seeds="0-1")

    write(helper=HELPER.replace("old", "new"))

    with pytest.raises(BadInput, match=r"source of the agent mine has changed.*mine\.py"):
        study("mine.py", run.folder, seeds="0-2")
    assert run.status().counts == {"finished": 2} and changes(run) == []


def test_a_file_edited_within_one_process_is_read_again(study, bakery):
    write(mine=AGENT, helper=HELPER, deli=Path(bakery).read_text())
    study("mine.py", businesses="deli.py")
    write(helper=HELPER.replace("old", "new"), deli=Path(bakery).read_text().replace("You run", "You own"))

    run = study("mine.py", businesses="deli.py")

    assert run.sql("SELECT DISTINCT text FROM notes").item() == "new"
    assert run.sql("SELECT count(*) FROM texts WHERE text LIKE 'You own%'").item() == 1


def test_a_file_edited_during_a_run_changes_nothing_in_it(study):
    write(
        mine=AGENT, helper="def say(day):\n    open('helper.py', 'w').write('say = str')\n    return 'old'\n"
    )

    assert study("mine.py").sql("SELECT DISTINCT text FROM notes").item() == "old"


def test_an_accepted_edit_is_recorded_and_the_report_says_so(study):
    write(mine=AGENT, helper=HELPER)
    run = study("mine.py")
    write(helper=HELPER.replace("old", "new"))

    study("mine.py", run.folder, seeds="0-1", accept_edits=True)
    study("mine.py", run.folder, seeds="0-2")

    assert changes(run) == [("agent", 2)]
    assert "changed" in {caution.code for caution in run.summary().warnings}
    assert run.sql("SELECT count(DISTINCT text) FROM sources WHERE path = 'helper.py'").item() == 2


def test_an_agent_whose_bug_is_mended_goes_on_and_that_is_recorded(study):
    write(mine=AGENT, helper="def say(day):\n    return str(1 / (2 - day))\n")
    run = study("mine.py")
    assert run.status().counts == {"failed": 1}
    write(helper=HELPER)

    assert study("mine.py", run.folder).status().counts == {"finished": 1}
    assert changes(run) == [("agent", 1)]


def test_a_commands_script_is_its_source_and_may_be_mended_after_a_crash(study):
    Path("agent.sh").write_text(f"grep -q 'Day 1 ' || exit 7\n{shell_call('end_wake')}\n")
    run = study("command:sh agent.sh")
    Path("agent.sh").write_text("true\n")
    assert study("command:sh agent.sh", run.folder).status().counts == {"finished": 1}

    Path("agent.sh").write_text("echo another\n")

    with pytest.raises(BadInput, match=r"agent\.sh"):
        study("command:sh agent.sh", run.folder, seeds="0-1")


def test_an_agents_options_can_be_mended_before_it_has_played_or_when_that_is_accepted(server, study):
    server.script = [Say(text="No.")] * 4
    run = study(server.agent(max_tokens=100))
    server.script = [None] * 4 + [Fault("no_quota")]
    study(server.agent(max_tokens=200), run.folder)

    with pytest.raises(BadInput, match=r"200 for the agent's max_tokens.*--accept-edits"):
        study(server.agent(), run.folder)
    study(server.agent(), run.folder, accept_edits=True)

    assert run.sql("SELECT wakes_done, was, became FROM changes").rows() == [(1, '{"max_tokens":200}', "{}")]
    assert run.status().counts == {"finished": 1}


def test_a_class_that_is_defined_anew_is_another_agent(study):
    def define(word):
        scope = {"__name__": "cell"}
        exec(
            f"import trials\nWORD = {word!r}\nclass Mine(trials.Agent):\n    def wake(self, desk):\n        print(WORD)",
            scope,
        )
        return scope["Mine"]

    run = study(define("old"))
    study(define("old"), run.folder, seeds="0-1")

    with pytest.raises(BadInput, match="source of the agent mine has changed"):
        study(define("new"), run.folder, seeds="0-2")


def test_an_edited_strategy_is_refused_by_resume_and_fork_unless_it_is_named(study, daybook):
    daybook("new", "memory", "own")
    run = study("apprentice", memory="own.py")
    append("own.py", "\nOwn.instructions += ' Be brief.'\n")

    assert "source of the strategy own" in daybook("resume", run.folder, code=2).err
    assert "source of the strategy own" in daybook("fork", run.folder, "s0", "--day", 2, code=2).err
    daybook("fork", run.folder, "s0", "--day", 2, "--memory", "own.py")


def test_an_edited_apprentice_is_not_mixed_with_the_old(study, bakery):
    source = Path(bakery).read_text()
    write(deli=source)
    run = study("apprentice", businesses="deli.py", days=8)
    write(deli=source.replace("int(loaves) for cafe", "int(loaves) // 2 for cafe"))

    with pytest.raises(BadInput, match="its apprentice no longer makes the calls"):
        study("apprentice", run.folder, businesses="deli.py", days=8, seeds="0-1")


def test_an_edit_to_a_brief_is_noticed_in_the_middle_of_the_first_wake(server, study, bakery):
    write(deli=Path(bakery).read_text())
    server.script = [None, Fault("no_quota")]
    run = study(server.agent(), businesses="deli.py")
    write(deli=Path(bakery).read_text().replace("You run", "You own"))

    with pytest.raises(BadInput, match="plays otherwise"):
        study(server.agent(), run.folder, businesses="deli.py")


def test_an_edit_to_the_code_that_all_worlds_share_is_noticed(tmp_path, process):
    root = Path(trials.__file__).parents[1]
    for package in ("businesses", "ledger", "memory", "reports", "trials"):
        shutil.copytree(root / package, tmp_path / "daybook" / package)
    own = {"PYTHONPATH": str(tmp_path / "daybook")}
    process("run", "--business", "desk", "--days", 1, "--out", "r", "--no-regret", *QUICK, env=own)
    append(
        tmp_path / "daybook/businesses/contract.py", "\nBusiness.situation = lambda world: world.today()\n"
    )

    assert "situation" in process("resume", "r", "--seeds", "0-1", code=2, env=own).err


@pytest.fixture
def project(daybook, bakery, monkeypatch):
    """A run of a business, an agent and a strategy of one's own. The business leaves a file when imported."""
    Path("a/worlds/text").mkdir(parents=True)
    Path("a/worlds/text/job.md").write_text("Bake well.")
    source = Path(bakery).read_text().replace('"You run a bakery', 'JOB + "You run a bakery')
    Path("a/worlds/deli.py").write_text(
        f"{source}\nfrom pathlib import Path\nJOB = (Path(__file__).parent / 'text/job.md').read_text()\n"
        f"Path({str(Path('ran').absolute())!r}).touch()\n"
    )
    with monkeypatch.context() as patch:
        patch.chdir("a")
        write(mine=AGENT, helper=HELPER)
        daybook(
            "run",
            "--business",
            "worlds/deli.py",
            "--agent",
            "mine.py",
            "--days",
            2,
            "--out",
            "runs/r",
            "--no-regret",
            *QUICK,
        )
    Path("ran").unlink()


def test_a_moved_project_verifies_forks_and_resumes(daybook, project):
    Path("deep").mkdir()
    shutil.move("a", "deep/b")

    daybook("verify", "deep/b/runs/r", "--workers", 0)
    daybook("fork", "deep/b/runs/r", "s0", "--day", 2)
    daybook("resume", "deep/b/runs/r", "--seeds", "0-1", *QUICK)

    assert trials.Run("deep/b/runs/r").status().counts == {"finished": 3}


def test_a_copied_project_uses_its_own_files(daybook, project):
    shutil.copytree("a", "b")
    Path("b/helper.py").write_text(HELPER.replace("old", "new"))

    assert "b/mine.py" in daybook("resume", "b/runs/r", code=2).err


@pytest.mark.parametrize("sent", ["the folder", "the ledger", "the project"])
def test_code_that_came_with_a_run_is_run_only_when_asked(daybook, project, sent):
    if sent == "the project":
        shutil.copytree("a", "mail")
    else:
        shutil.copytree(
            "a/runs/r", "mail/runs/r", ignore=shutil.ignore_patterns(".*" * (sent == "the ledger"))
        )
    shutil.rmtree("a")

    for command, *rest in (("report",), ("status",), ("sql", "FROM trials"), ("show", "s0"), ("export",)):
        daybook(command, "mail/runs/r", *rest)
    if sent != "the project":
        assert "--stored-code" in daybook("verify", "mail/runs/r", "--workers", 0, code=2).err
    assert not Path("ran").exists()

    assert "1 of 1" in daybook("verify", "mail/runs/r", "--stored-code", "--workers", 0).out
    assert {path.name for path in Path("mail/runs/r/export/code").rglob("*.*")} == {
        "deli.py",
        "job.md",
        "mine.py",
        "helper.py",
    }


def test_a_report_does_not_run_a_strategy_that_came_with_a_run(daybook):
    daybook("new", "memory", "own")
    daybook(
        "run", "--business", "desk", "--memory", "own.py", "--days", 1, "--out", "r", "--no-regret", *QUICK
    )
    shutil.copytree("r", "mail/r")
    shutil.copy("own.py", "mail")
    append("mail/own.py", "\nopen('ran', 'w').close()\n")

    assert "runs no code that has moved" in daybook("report", "mail/r").err
    assert not Path("ran").exists()


def test_a_report_fills_in_regret_where_the_business_was_run(daybook, project):
    daybook("report", "a/runs/r")

    assert trials.Run("a/runs/r").sql("SELECT count(*) FROM regret").item() == 2


def test_a_key_in_a_users_file_or_in_an_agents_call_is_not_stored(study, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "hunter2hunter2")
    write(
        mine=AGENT,
        helper="import os\nTOKEN = 'f00d4b1d5eed0123456789'\nsay = lambda day: os.environ['ACME_API_KEY'] or 'sk-0123456789abcdefgh'\n",
    )

    stored = "".join(study("mine.py").sql("SELECT text FROM sources UNION SELECT text FROM notes")["text"])

    assert "ACME_API_KEY" in stored and not any(key in stored for key in ("hunter2", "f00d", "sk-0"))
