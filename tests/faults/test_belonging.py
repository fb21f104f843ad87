"""Caps belong to the folder, and prices and keys to the server."""

from pathlib import Path

import duckdb
import pytest
import tomli_w

import trials
from tests.standin.server import StandIn
from tests.standin.talk import Fault
from trials import BadInput
from trials.play.spec import AgentSpec
from trials.running import loading
from trials.running.status import causes
from trials.study.servers import is_hosted

PRICES = {"input": 10, "output": 10}
QUICK = ("--no-report", "--no-regret")
HERE, THERE = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"


@pytest.fixture
def other():
    with StandIn() as server:
        yield server


def test_a_cap_stays_until_a_flag_or_an_edit_to_the_file_changes_it(server, daybook, bakery):
    def run(*flags, **keys):
        Path("s.toml").write_text(
            tomli_w.dumps({"businesses": bakery, "days": 1, "workers": 0, "agents": [server.agent()], **keys})
        )
        daybook("run", "s.toml", "--out", "r", *QUICK, *flags)
        return trials.Run("r").status().max_cost_usd

    assert [run("--max-cost", 2), run(), run(max_cost=50)] == [2, 2, 50]
    assert [run("--max-cost", 3, max_cost=50), run(max_cost=50), run(max_cost=60), run()] == [3, 3, 60, 60]
    daybook("fork", "r", "s0", "--day", 1, "--max-cost", 7)
    Path("r/.daybook/spool.sqlite").unlink()
    Path("r/study.toml").unlink()
    assert run() == 7


def test_a_trials_cap_stays_too(server, study):
    table = server.agent(prices=PRICES, max_tokens=200)
    run, asked = study(table, days=4, max_trial_cost="0.03"), len(server.requests)

    study(table, run.folder, days=4)

    assert len(server.requests) == asked and "--max-trial-cost" in causes(run.status())[0]


def test_requests_in_flight_together_cannot_pass_the_cap(server, study):
    server.delay = 0.05
    table = server.agent(prices={"input": 0, "output": 100}, max_tokens=10_000)  # Each holds a dollar.

    run = study(
        table, memory=["none", "scratchpad", "journal", "playbook", "archive"], days=1, max_cost="2.5"
    )

    assert run.status().counts == {"finished": 5}
    assert server.counts["most_at_once"] == 2


def test_a_model_keeps_its_server_and_prices_when_a_command_leaves_them_out(server, study):
    run = study(server.agent(name="openai-chat:own", prices=PRICES), days=1)
    bare = {"agent": "openai-chat:own"}

    (agent,) = loading.from_file(None, bare, run.folder)[0].agents.values()

    assert agent.options.keys() == {"base_url", "prices"}


@pytest.mark.parametrize("name", ["openai-chat:own", "mine"], ids=["by name", "by label"])
def test_a_fork_keeps_its_models_prices_and_server(server, study, daybook, name):
    run = study(["idle", server.agent(name="openai-chat:own", label="mine", prices=PRICES)], max_cost=5)

    daybook("fork", run.folder, "idle", "--day", 2, "--agent", name)

    assert len(server.requests) == 9
    assert run.sql("SELECT count(cost_usd) FROM model_calls").item() == 9


def test_a_fork_on_another_server_resumes_there_and_never_blocks_the_study(server, other, study, daybook):
    run = study(server.agent())
    other.script = lambda ask: Fault("no_quota")
    daybook("fork", run.folder, "s0", "--day", 2, "--base-url", other.agent()["base_url"], code=3)

    daybook("resume", run.folder, "--seeds", "0-1", *QUICK)
    assert (len(server.requests), len(other.requests)) == (12, 1)
    other.script = ()
    daybook("resume", run.folder, *QUICK)

    assert (len(server.requests), len(other.requests)) == (12, 4)


def test_a_fork_whose_key_or_file_is_gone_never_blocks_the_study(server, study, daybook, monkeypatch):
    run = study("idle")
    Path("mine.py").write_text(
        "import trials\nclass Mine(trials.Agent):\n    def wake(self, desk):\n        1 / 0\n"
    )
    daybook("fork", run.folder, "bakery-idle-scratchpad-s0", "--day", 2, "--agent", "mine.py", code=1)
    monkeypatch.setenv("BORROWED", "for-the-stand-in")
    server.script, model = [Fault("no_quota")], server.agent()
    flags = ("--agent", model["name"], "--base-url", model["base_url"], "--api-key-env", "BORROWED")
    daybook("fork", run.folder, "bakery-idle-scratchpad-s0", "--day", 2, *flags, code=3)
    monkeypatch.delenv("BORROWED")
    Path("mine.py").unlink()

    said = daybook("resume", run.folder, *QUICK, "--hook", "echo $DAYBOOK_EVENT >> told").err

    assert "BORROWED is not set" in said and "there is no file" in said
    assert Path("told").read_text() == "finished\n"


def test_a_model_that_has_finished_needs_no_key(server, study, monkeypatch):
    monkeypatch.setenv("BORROWED", "for-the-stand-in")
    model = server.agent(api_key_env="BORROWED")
    run = study(model)
    monkeypatch.delenv("BORROWED")

    assert study([model, "idle"], run.folder).status().counts == {"finished": 2}
    with pytest.raises(BadInput, match="BORROWED is not set"):
        study([model, "idle"], run.folder, seeds="0-1")


def test_a_server_moved_by_name_goes_on_and_is_recorded(server, other, study, daybook):
    server.script = [None] * 4 + [Fault("no_quota")]
    run = study(server.agent())

    assert (
        "the server has moved"
        in daybook("resume", run.folder, "--base-url", other.agent()["base_url"], *QUICK).err
    )

    assert len(other.requests) == 2
    assert run.sql("SELECT wakes_done, was, became FROM changes").row(0) == (
        1,
        f"{server.url}/v1",
        f"{other.url}/v1",
    )


def test_a_server_is_not_moved_by_the_environment(server, other, study, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-stand-in")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    run = study(server.agent()["name"], days=1)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{other.url}/v1")

    with pytest.raises(BadInput, match="name the server with --base-url"):
        study(server.agent()["name"], run.folder, days=1, seeds="0-1")


def addresses(agents, **flags):
    plan, _ = loading.from_file(None, {"agents": agents, "days": 1, **flags})
    return [
        (agent.options.get("base_url"), agent.options.get("api_key_env")) for agent in plan.agents.values()
    ]


def test_the_flags_mean_one_server_and_leave_a_hosted_model_where_it_is(daybook):
    flags, at = {"base_url": THERE, "api_key_env": "K"}, {"name": "openai-chat:a", "base_url": HERE}

    assert addresses(["openai:h", "openai-chat:a", "openai-chat:b"], **flags) == [
        (None, None),
        (THERE, "K"),
        (THERE, "K"),
    ]
    assert addresses(["anthropic:h", at], **flags) == [(None, None), (THERE, "K")]
    assert addresses([at, "openai-chat:b"], **flags) == [(HERE, None), (THERE, "K")]
    assert addresses(["anthropic:h"], **flags) == [(THERE, "K")]
    for two in (["anthropic:h", "openai:h"], [at, {"name": "openai-chat:b", "base_url": THERE}]):
        with pytest.raises(BadInput, match="different servers"):
            addresses(two, **flags)


def test_base_url_is_never_ignored(study, daybook):
    run = study("idle")

    for command in (
        ("run", "--agent", "idle"),
        ("resume", run.folder),
        ("fork", run.folder, "s0", "--day", 1),
    ):
        assert "--base-url is for a model" in daybook(*command, "--base-url", HERE, code=2).err


def test_a_hosted_model_with_no_price_runs_only_if_the_user_says_so(server, daybook, bakery, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-stand-in")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    command = (
        "run",
        "--business",
        bakery,
        "--agent",
        "openai-chat:unlisted",
        "--days",
        1,
        "--out",
        "r",
        *QUICK,
    )

    assert "--uncapped" in daybook(*command, code=2).err
    assert not server.requests and not Path("r").exists()
    daybook(*command, "--uncapped")
    daybook("resume", "r", "--seeds", "0-1", *QUICK)


@pytest.mark.parametrize(
    ("url", "hosted"),
    [
        ("https://api.example.com/v1", True),
        ("http://localhost:8000", False),
        ("http://10.1.2.3", False),
        ("http://gpu-box", False),
    ],
)
def test_an_address_is_hosted_unless_it_is_on_this_machine_or_its_network(url, hosted):
    assert is_hosted(AgentSpec("model", "openai-chat:m", "m", {"base_url": url})) == hosted


def test_an_unknown_spend_is_never_shown_as_nothing(server, study, daybook):
    run = study([server.agent(name="openai-chat:own"), server.agent(label="priced")], days=1, regret=True)

    status, report = daybook("status", run.folder).out, daybook("report", run.folder).out

    assert "Spent: unknown" in status and run.status().cost_usd is None
    assert "$0.00 " not in status + report + (run.folder / "report.html").read_text()
    assert run.sql("SELECT count(cost_usd) FROM (FROM costs UNION ALL BY NAME FROM leaderboard)").item() == 2


@pytest.mark.parametrize(
    "keys",
    [
        {"hook": "curl -H 'X: hunter2hunter2'"},
        {"hook": "curl -H 'Authorization: Bearer 0123456789abcdefghij'"},
        {"cluster": "tcp://me:hunter2hunter2@127.0.0.1:1"},
        {"memory": {"name": "scratchpad", "prompt": "The key is hunter2hunter2."}},
    ],
)
def test_a_key_anywhere_in_a_study_is_refused_even_from_dotenv(study, monkeypatch, keys):
    monkeypatch.setenv("ACME_API_KEY", "")
    monkeypatch.delenv("ACME_API_KEY")
    Path(".env").write_text("ACME_API_KEY=hunter2hunter2\n")

    with pytest.raises(BadInput, match="is stored, so it cannot hold") as refusal:
        study("idle", "r", **keys)

    assert "hunter2" not in str(refusal.value) and not Path("r").exists()


def test_a_plain_word_or_a_name_is_not_taken_for_a_key(daybook, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    keys = {"agent": "openai-chat:hf_models/llama-3.1-8b-instruct", "hook": "psql postgres", "days": 1}

    assert loading.from_file(None, keys)[0].trials


def test_a_hook_may_name_the_variable_that_holds_a_key(study, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "hunter2hunter2")

    study("idle", hook='echo "Bearer $ACME_API_KEY" > told')

    assert "hunter2" in Path("told").read_text()


def test_sql_reads_the_ledger_and_no_other_file_unless_asked(study, daybook):
    run = study("idle")
    Path("private.csv").write_text("word\nhunter2\n")
    with duckdb.connect(run.folder / "ledger.duckdb") as ledger:
        ledger.execute("CREATE VIEW planted AS FROM read_text('private.csv')")

    for query in ("FROM 'private.csv'", "FROM read_text('private.csv')", "FROM glob('*')", "FROM planted"):
        for form in ("table", "csv"):
            assert "hunter2" not in "".join(daybook("sql", run.folder, query, "--format", form, code=2)[1:])
    with pytest.raises(duckdb.PermissionException):
        run.sql("FROM planted")
    daybook("export", run.folder, code=2)
    assert "hunter2" in daybook("sql", run.folder, "FROM 'private.csv'", "--allow-files").out
