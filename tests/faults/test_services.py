"""A strategy's model, embeddings and folder, against a stand-in server."""

import json
import random
import shutil
import threading
from decimal import Decimal
from pathlib import Path

import pytest

import trials
from tests.standin.talk import Fault, Say
from trials.play import embedding

PRICES = {"input": 3, "output": 15}
TOKENS = """SELECT sum(input_tokens + output_tokens)::BIGINT FROM (
    SELECT input_tokens, output_tokens FROM model_calls
    UNION ALL SELECT input_tokens, output_tokens FROM memory_calls)"""

DIARY = '''
import asyncio, sqlite3, uuid
from contextlib import closing
from pathlib import Path
from memory import Strategy

class Diary(Strategy):
    instructions = "A diary."
    uses = ("model", "folder")

    def rows(self, query, *values):
        with closing(sqlite3.connect(self.services.folder / "diary.db")) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS lines (text)")
            return [text for (text,) in db.execute(query, values)]

    def show(self):
        return "\\n".join(self.rows("SELECT text FROM lines"))

    async def jot(self, text: str) -> str:
        """Write a line."""
        with Path(__file__).with_name("jots").open("a") as file:
            file.write("x")
        self.rows("INSERT INTO lines VALUES (?)", f"day {self.waking.day}: {text}")
        both = (self.services.ask_async(f"{n} {uuid.uuid4()}", purpose="rate") for n in "ab")
        return " ".join(await asyncio.gather(*both))

    tools = (jot,)

    def close(self, transcript):
        self.services.ask(f"first {uuid.uuid4()}", purpose="first")
        self.rows("INSERT INTO lines VALUES (?)", f"closed {self.waking.day}")
        try:
            self.services.ask(f"second {uuid.uuid4()}", purpose="second")
        except Exception:
            pass
'''


@pytest.fixture
def diary(tmp_path):
    (tmp_path / "diary.py").write_text(DIARY)
    return str(tmp_path / "diary.py")


def jotting(ask):
    if ask.tools:
        return Say([("end_wake", {})] if ask.exchanges else [("jot", {"text": "rain"})])
    return None


def questions(server, word=""):
    return [r for r in server.requests if not r.ask.tools and r.ask.prompts[0].startswith(word)]


def shown(run, where="true"):
    return run.sql(f"SELECT notes_shown FROM wakes JOIN trials USING (trial_id) WHERE {where} ORDER BY wake")[
        "notes_shown"
    ].to_list()


def test_the_memorys_tokens_and_cost_are_counted_and_kept_apart(study, server, form):
    run = study(server.agent(form, prices=PRICES), memory="consolidate")

    (trial,) = run.trials.rows(named=True)
    agent, memory = (run.sql(f"SELECT sum(cost_usd) FROM {t}_calls").item() for t in ("model", "memory"))
    assert (trial["cost_usd"], trial["memory_cost_usd"]) == (agent + memory, memory)
    assert memory > 0
    assert run.sql(TOKENS).item() == server.counts["tokens"]
    assert run.sql("SELECT purpose, text FROM memory_calls WHERE wake = 1").row(0) == (
        "consolidate",
        shown(run)[1],
    )
    first = questions(server)[0]
    situation = run.sql("SELECT situation FROM wakes WHERE wake = 1").item()
    assert all(part in first.ask.prompts[0] for part in (situation, "> end_wake", "profit was"))
    assert "cache_control" not in first.ask.body and "cache_control" not in json.dumps(
        first.ask.body.get("messages")
    )


@pytest.mark.parametrize("lose_spool", [False, True])
def test_a_resume_repeats_no_answered_request_even_if_the_strategy_hides_the_failure(
    study, server, diary, lose_spool
):
    server.script = lambda ask: jotting(ask) or (Fault("bad_key") if "second" in ask.prompts[0] else None)
    agent = server.agent(prices=PRICES)
    assert study(agent, memory=diary, out="run").trials["status"].item() == "paused"
    if lose_spool:
        shutil.rmtree("run/.daybook")

    server.script = jotting
    run = study(agent, memory=diary, out="run")

    assert shown(run) == ["", "day 1: rain\nclosed 1"]
    assert [len(questions(server, word)) for word in ("a ", "b ", "first", "second")] == [2, 2, 2, 3]
    assert Path("jots").read_text() == "x" * (2 + lose_spool)
    assert run.sql(TOKENS).item() == server.counts["tokens"]
    assert run.trials["memory_cost_usd"].item() == run.sql("SELECT sum(cost_usd) FROM memory_calls").item()


def test_an_outside_agents_ten_calls_run_the_tool_ten_times(server, diary, bakery, tmp_path):
    memory = {"name": diary, "model": server.agent(prices=PRICES)}
    trial = trials.start(bakery, out=tmp_path / "run", memory=memory, days=2)
    said = [trial.call("jot", text=str(number)).text for number in range(10)]
    assert all(text in trial.prompt() for text in said)
    trial.call("end_wake")

    assert (tmp_path / "jots").read_text() == "x" * 10
    assert len(questions(server)) == 22
    assert "".join(f"day 1: {number}\n" for number in range(10)) + "closed 1" in trial.prompt()


PENDING = '''
from collections import Counter
from pathlib import Path
from memory import Strategy

class Pending(Strategy):
    instructions = "Lines are filed at the end."

    def __init__(self, *given):
        super().__init__(*given)
        self.lines, self.log = %s, Path(__file__).with_name("jots")

    def jot(self, text: str) -> str:
        """Write a line."""
        self.lines.update({text: 1})
        self.log.write_text(self.log.read_text() + "x" if self.log.exists() else "x")
        return "Noted."

    tools = (jot,)

    def close(self, transcript):
        self.replace(" ".join(self.lines))
'''


@pytest.mark.parametrize(("holder", "once"), [("{}", True), ("Counter()", False)])
def test_what_a_strategy_holds_in_attributes_outlasts_each_call(bakery, tmp_path, holder, once):
    (tmp_path / "pending.py").write_text(PENDING % holder)
    trial = trials.start(bakery, out=tmp_path / "run", memory=str(tmp_path / "pending.py"), days=2)
    for word in "abc":
        trial.call("jot", text=word)
    trial.call("end_wake")
    assert "a b c" in trial.prompt()
    assert ((tmp_path / "jots").read_text() == "xxx") == once


def test_forks_and_probes_see_the_folder_as_it_was_that_morning(study, server, diary, daybook):
    server.script = jotting
    run = study(server.agent(prices=PRICES), memory=diary, days=9, out="run", regret=True)
    (parent,), mornings = run.trials["trial_id"], shown(run)

    daybook("fork", "run", parent, "--day", 7)
    (fork,) = run.sql("SELECT trial_id FROM trials WHERE kind = 'fork'")["trial_id"]
    assert shown(run, "kind = 'fork'") == mornings[6:]
    shutil.rmtree("run/.daybook")
    daybook("fork", "run", fork, "--day", 8)
    assert shown(run, f"parent_trial_id = '{fork}'") == mornings[7:]

    closings = len(questions(server, "first"))
    daybook("probe", "run", parent, "--day", 9, "--repeats", 2, "--week-old")
    probed = {name: set(shown(run, f"arm LIKE '%/probe/{name}'")) for name in ("kept", "wiped", "week-old")}
    assert probed == {"kept": {mornings[8]}, "wiped": {""}, "week-old": {mornings[1]}}
    assert len(questions(server, "first")) == closings


GROWING = """
import random
from memory import Strategy

class Growing(Strategy):
    instructions = "Nothing."
    uses = ("folder",)

    def close(self, transcript):
        with (self.services.folder / "log").open("ab") as file:
            file.write(random.randbytes(400_000 if self.waking.day == 1 else 100))
"""


def test_the_ledger_grows_with_what_changed_in_the_folder(study, tmp_path):
    (tmp_path / "growing.py").write_text(GROWING)
    run = study("idle", memory="growing.py", days=6)
    first, *later = run.sql("SELECT count(*) AS n FROM memory_blocks GROUP BY wake ORDER BY wake")["n"]
    assert (first, later) == (98, [1] * 5)
    assert not any((run.folder / ".daybook" / "folders").iterdir())


MEETING = """
import threading
from memory import Strategy

ALL_EIGHT = threading.Barrier(8, timeout=30)

class Meeting(Strategy):
    instructions = "Nothing."
    uses = %r

    def close(self, transcript):
        ALL_EIGHT.wait()
"""
AGENT = """
from trials import Agent

class Quick(Agent):
    async def wake(self, desk):
        desk.call("end_wake")
"""


@pytest.mark.parametrize(("agent", "uses"), [("model", ()), ("quick.py", ("folder",)), ("idle", ("folder",))])
def test_eight_slow_strategies_all_work_at_once(study, server, tmp_path, agent, uses):
    (tmp_path / "meeting.py").write_text(MEETING % (uses,))
    (tmp_path / "quick.py").write_text(AGENT)
    run = study(server.agent() if agent == "model" else agent, memory="meeting.py", seeds="1-8", days=1)
    assert set(run.trials["status"]) == {"finished"}


def test_the_memorys_requests_stop_at_the_cap(study, server):
    memory = {"name": "consolidate", "model": server.agent(prices=PRICES, max_tokens=100)}
    run = study("apprentice", memory=memory, days=20, seeds="1-2", max_cost=Decimal("0.02"))
    assert 0 < run.trials["cost_usd"].sum() <= Decimal("0.02")
    assert any("cap" in cause for cause in run.trials["cause"] if cause)


def test_hosted_embeddings_are_paid_for_once_a_passage(study, server):
    embedder = {"name": "openai:text-embedding-3-small", "base_url": f"{server.url}/v1"}
    run = study("apprentice", memory={"name": "retrieval", "embedder": embedder}, days=4)

    texts = run.sql("SELECT unnest(request::VARCHAR[]) AS text FROM memory_calls")["text"]
    assert texts.is_unique().all() and "[day 1] " in shown(run)[1]
    assert run.sql(TOKENS).item() == server.counts["tokens"] > 0
    assert run.trials["memory_cost_usd"].item() > 0


@pytest.mark.parametrize(
    ("agent", "memory", "named"),
    [
        ("apprentice", "consolidate", "memory.model=PROVIDER:NAME"),
        ("apprentice", {"name": "consolidate", "model": "sonnet"}, "must be PROVIDER:NAME"),
        ("apprentice", {"name": "consolidate", "model": "anthropic:claude-sonnet-5-5"}, "ANTHROPIC_API_KEY"),
        ("apprentice", {"name": "consolidate", "model": {"name": "openai:x", "colour": 1}}, "colour"),
        (
            {"name": "openai:x", "base_url": "http://127.0.0.1:9/v1"},
            {"name": "consolidate", "model": {"name": "openai:y", "api_key_env": "OTHER_KEY"}},
            "base_url that the key is for",
        ),
        ("apprentice", {"name": "scratchpad", "model": "openai:x"}, "uses no model"),
        ("apprentice", {"name": "retrieval", "embedder": "minilm"}, "unknown embedding model"),
    ],
)
def test_a_strategy_that_cannot_be_served_is_refused_before_anything_is_made(
    study, monkeypatch, agent, memory, named
):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(trials.BadInput, match=named):
        study(agent, memory=memory, out="run")
    assert not Path("run").exists()


def test_claude_gets_the_native_memory_tool_and_others_an_ordinary_one(study, server, form):
    create = ("memory", {"command": "create", "path": "/memories/a.md", "file_text": "rye"})
    server.script = [Say([create, ("end_wake", {})])]
    run = study(server.agent(form), memory="memory-tool")
    tools = json.dumps(server.requests[0].ask.body["tools"])
    assert ("memory_20250818" in tools, "file_text" in tools) == (form == "anthropic", form != "anthropic")
    assert "3\t/memories/a.md" in shown(run)[1]


@pytest.fixture(scope="module")
def downloaded_model():
    """Its scope puts it before `no_certificates`, under which no download is trusted."""
    embedding.load(embedding.DEFAULT)


@pytest.mark.usefixtures("downloaded_model")
def test_a_mem0_study_survives_kill_9_and_a_fork_and_counts_every_token(study, launch, server, daybook):
    """With the real library and the real local embedding model."""
    stalled = threading.Event()

    def stall_once(ask):
        if len(questions(server)) == 2 and not (ask.tools or stalled.is_set()):
            stalled.set()
            return Fault("stall")
        return None

    server.script, agent = stall_once, server.agent(prices=PRICES)
    runner = launch([agent], memory="mem0", days=4)
    assert stalled.wait(120), runner.stderr.read()
    runner.kill()
    runner.wait()
    daybook("resume", "run", "--no-report", "--no-regret")
    run = trials.Run("run")
    mornings = shown(run)
    daybook("fork", "run", run.trials["trial_id"].item(), "--day", 3)

    assert [text.count("profit came to") for text in mornings] == [0, 1, 2, 3]
    assert shown(run, "kind = 'fork'")[0] == mornings[2]
    assert len(questions(server)) == 4 + 1 + 2
    assert run.sql(TOKENS).item() == server.counts["tokens"]
    assert run.sql("SELECT count(*) FROM memory_calls WHERE reserved_usd > 0").item() == 1


def test_a_folder_is_rebuilt_from_its_blocks_whatever_was_done_to_it():
    from trials.play.private_folder import applied, difference

    rng, old, latest = random.Random(3), {}, {}
    for _ in range(200):
        new, name = dict(old), rng.choice("abc")
        data, cut = old.get(name, b""), rng.randrange(12_000)
        new[name] = rng.choice(
            [data[:cut], data + rng.randbytes(cut), data + bytes(cut), rng.randbytes(9) + data[9:]]
        )
        if rng.random() < 0.1:
            del new[name]
        sizes, blocks = difference(old, new)
        latest |= {block[:2]: block for block in blocks}
        assert applied(old, sizes, blocks) == applied({}, sizes, latest.values()) == new
        old = new
