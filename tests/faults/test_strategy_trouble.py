"""Strategies that race, give up, move or were written to the first release."""

import threading
from decimal import Decimal
from pathlib import Path

import pytest

import trials
from tests.faults.test_services import PRICES, TOKENS, questions, shown
from tests.standin.server import StandIn
from tests.standin.talk import Fault, Say, Usage
from trials.errors import Pause
from trials.running.outside import OutsideTrial


def strategy(folder, body, uses=("model",)):
    head = "import asyncio\nfrom memory import Options, Strategy\n\nclass Mine(Strategy):\n"
    (folder / "mine.py").write_text(f"{head}    instructions, uses = 'Mine.', {uses!r}\n{body}")
    return str(folder / "mine.py")


OUR_NAMES = '''
    class options_type(Options):
        model: int = 1

    extra = "pages"

    def __init__(self, options, files, waking):
        super().__init__(options, files, waking)
        self.uses, self.services = {}, []
        self.same = self.services if options.model == 2 else []

    def reminder(self, text: str) -> str:
        """Write a line."""
        self.services.append(text)
        return "Noted."

    tools = (reminder,)

    def close(self, transcript):
        self.replace(" ".join(self.services + self.same))
'''


@pytest.mark.parametrize(("model", "kept"), [(3, "a b\n"), (2, "a b a b\n")])
def test_a_strategy_keeps_names_of_its_own_that_are_now_ours_too(bakery, tmp_path, model, kept):
    memory = {"name": strategy(tmp_path, OUR_NAMES, ()), "model": model}
    trial = trials.start(bakery, out=tmp_path / "run", memory=memory, days=2)
    for word in "ab":
        trial.call("reminder", text=word)
    trial.call("end_wake")
    assert f"\n{kept}" in trial.prompt()


def test_a_tool_called_reminder_is_not_taken_for_the_closing_prompt(study, server, tmp_path):
    run = study(server.agent(), memory=strategy(tmp_path, OUR_NAMES, ()), days=1)
    assert run.trials["status"].item() == "finished"
    assert "only the notes tools work" in run.sql("SELECT max(prompt) FROM model_calls").item()


IMPATIENT = """
    async def close(self, transcript):
        try:
            await asyncio.wait_for(self.services.ask_async("Well?", purpose="ask"), 0.1)
        except TimeoutError:
            pass
"""


def test_a_request_that_the_strategy_gives_up_on_is_still_counted(study, server, tmp_path):
    server.delay = 0.3
    run = study("idle", memory={"name": strategy(tmp_path, IMPATIENT), "model": server.agent(prices=PRICES)})
    assert len(server.requests) == 2
    assert run.sql(TOKENS).item() == server.counts["tokens"]


LATE_BUG = '''
    def jot(self) -> str:
        """Write a line."""
        __import__("time").sleep(1.2)
        raise KeyError("bug")

    tools = (jot,)
'''


def test_a_step_that_fails_after_the_agents_time_is_up_still_fails_the_trial(study, tmp_path):
    agent = "import trials\nclass A(trials.Agent):\n    def wake(self, desk): desk.call('jot')"
    (tmp_path / "a.py").write_text(agent)
    run = study("a.py", memory=strategy(tmp_path, LATE_BUG, ()), days=1, max_wake_seconds=1)
    assert "KeyError: 'bug'" in run.trials["cause"].item()


TWO_CHAINS = """
    async def chain(self, name):
        await self.services.ask_async(f"{name}1", purpose="ask")
        if name == "a":
            await self.b_is_done.wait() if self.first_time else None
        elif not self.first_time:
            await asyncio.sleep(0.05)
        reply = await self.services.ask_async(f"{name}2", purpose="ask")
        self.b_is_done.set()
        return reply

    async def close(self, transcript):
        self.first_time, self.b_is_done = not __import__("os").path.exists("again"), asyncio.Event()
        self.replace(" ".join(await asyncio.gather(self.chain("a"), self.chain("b"))))
"""


def test_requests_that_come_in_another_order_on_a_resume_get_their_own_answers(study, server, tmp_path):
    def echo(ask):
        is_broken = ask.prompts[0] == "a2" and not Path("again").exists()
        return Fault("bad_key") if is_broken else Say(text=ask.prompts[0])

    server.script, memory = echo, {"name": strategy(tmp_path, TWO_CHAINS), "model": server.agent()}
    study("idle", memory=memory, out="run")
    Path("again").touch()
    assert shown(study("idle", memory=memory, out="run"))[1] == "a2 b2"
    assert len(questions(server, "b2")) == 2


ASKS_TWICE = '''
    def ponder(self) -> str:
        """Think."""
        return self.services.ask("first", purpose="ask") + self.services.ask("second", purpose="ask")

    tools = (ponder,)
'''


def test_outside_trials_that_call_at_once_share_the_cap(study, server, tmp_path):
    """Each request costs a little under $1, and the cap has room for three."""
    model = server.agent(prices={"input": 0, "output": 1000}, max_tokens=1000)
    memory = {"name": strategy(tmp_path, ASKS_TWICE), "model": model}
    run = study("outside", memory=memory, seeds="1-2", max_cost=Decimal(3))
    server.script, server.delay, paused = lambda _: Say(text="-", usage=Usage(1, 990, 0, 0, 0)), 0.2, []

    def call(trial_id):
        try:
            OutsideTrial(run.folder, trial_id).call("ponder")
        except Pause as pause:
            paused.append(str(pause))

    callers = [threading.Thread(target=call, args=(each,)) for each in run.trials["trial_id"]]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, callers))
    assert len(server.requests) == 3 and "--max-cost" in paused[0]


def test_a_reply_that_is_empty_or_cut_off_leaves_the_lessons_and_is_reported(study, server, daybook):
    server.script = [Say(text="- rye"), Say(text="<think>So, the", finish="length"), Say(text="")]
    run = study("idle", memory={"name": "consolidate", "model": server.agent()}, days=4, out="run")
    assert shown(run) == ["", "- rye", "- rye", "- rye"]
    assert "2 of the memory's requests" in " ".join(daybook("report", "run").out.split())


def test_a_move_of_the_memorys_server_is_recorded_and_forks_go_there_too(study, server, daybook, tmp_path):
    mine = strategy(tmp_path, IMPATIENT.replace("0.1", "60"))
    with StandIn([None, None, Fault("bad_key"), Fault("bad_key")]) as old:
        run = study("idle", memory={"name": mine, "model": old.agent()}, out="run", days=3)
        (parent,) = run.trials["trial_id"]
        daybook("fork", "run", parent, "--day", 2, code=None)
    for _ in ("the trial", "its fork"):
        study("idle", memory={"name": mine, "model": server.agent()}, out="run", days=3)
    assert (f"{old.url}/v1", f"{server.url}/v1") in run.sql("SELECT was, became FROM changes").rows()

    daybook("fork", "run", parent, "--day", 3, "--memory", "consolidate")
    assert run.sql("SELECT status FROM trials")["status"].to_list() == ["finished"] * 3
    assert len(server.requests) == 1 + 2 + 1


def test_blame_tries_only_the_lines_of_a_record_that_were_shown(study, server, daybook):
    embedder = {"name": "openai:text-embedding-3-small", "base_url": f"{server.url}/v1"}
    memory = {"name": "retrieval", "embedder": embedder, "cap": 200}
    run = study("apprentice", memory=memory, days=5, out="run", regret=True)
    blame = ("blame", "run", run.trials["trial_id"].item(), "--day", 5, "--repeats", 1, "--max-wakes", 10)
    left = [each["text"] for each in daybook(*blame, "--json").json()["unexplored"]]
    assert left and len(set(left)) == len(left)
    assert all(text in shown(run, "kind = 'trial'")[4] for text in left)
