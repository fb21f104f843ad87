import asyncio
from pathlib import Path

import pytest
from inspect_ai import eval as evaluate
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model

import trials
from tests.standin.server import StandIn
from tests.standin.talk import Say

DAYS = 8
USAGE = ModelUsage(input_tokens=100, output_tokens=10, total_tokens=110)
SLOW = """
from memory import Strategy

class Slow(Strategy):
    instructions = "Your notes are written for you."
    uses = ("model",)

    def close(self, transcript):
        self.replace(self.services.ask(f"Sum up day {self.waking.day}.", purpose="summary"))
"""


def untidy(ask):
    """A model that does all that a wake's rules are there for, and otherwise plays on."""
    day = int(ask.prompts[0].partition("\nDay ")[2].split()[0])
    if ask.closing:
        return None
    return {
        (2, 1): Say(text="Let me see."),
        (3, 1): Say(text='<tool_call>{"name": "choose_hub", "arguments": {"choice": "Rugby"}}</tool_call>'),
        (4, 1): Say([("end_wake", '{"summary": "cut')]),
        (5, 1): Say([("functions.choose_hub", "{'choice': 'Tamworth'}")]),
        (6, 1): Say([("book_service", '{"truck":"T2"}')], finish="length"),
    }.get((day, ask.turn)) or (
        Say([("search_mail", {})])
        if day == 7
        else Say([("book_service", {"truck": f"T{day}"}), ("end_wake", {})])
    )


def run(task, model, folder, **options):
    [log] = evaluate(task, model=model, log_dir=str(folder), display="none", **options)
    return read_eval_log(log.location, resolve_attachments=True)


def mock(reply):
    async def answer(messages, *_):
        output = await reply(messages)
        output.usage = USAGE
        return output

    return get_model("mockllm/model", custom_outputs=answer, memoize=False)


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """The same model over HTTP, under Daybook and then under Inspect, with what it was asked by each."""
    folder, keys = tmp_path_factory.mktemp("both"), {"seeds": 7, "days": DAYS}
    with StandIn(untidy) as ours:
        agent = ours.agent(prices={"input": 3, "output": 15})
        recorded = trials.run(agents=[agent], out=folder / "run", workers=0, **keys)
    with StandIn(untidy) as theirs:
        model = get_model("openai/stand-in", base_url=f"{theirs.url}/v1", api_key="none", responses_api=False)
        log = run(trials.inspect_task("fleet", **keys), model, folder / "logs")
    assert not theirs.refused and log.status == "success", log.error
    return recorded, log, ours.requests, theirs.requests


def test_under_inspect_a_model_is_asked_the_same_things_and_gets_the_same_score(both):
    recorded, log, ours, theirs = both

    def asked(requests):
        return [(r.ask.brief, list(r.ask.tools), r.ask.prompts, r.ask.results, r.ask.key) for r in requests]

    assert {"end_wake", "repetition"} == set(recorded.sql("SELECT ended_by FROM wakes")["ended_by"])
    assert asked(theirs) == asked(ours)
    [(score, outcome)] = recorded.sql("SELECT score, outcome FROM trials").rows()
    found = log.samples[0].scores["score"]
    assert (found.value, found.metadata["outcome"]) == (score, float(outcome))
    assert log.results.scores[0].metrics["mean"].value == score


def test_an_exported_log_holds_what_the_task_would_have_logged(both, daybook):
    recorded, live, ours, _ = both
    for _ in range(2):
        daybook("export", recorded.folder, "--format", "inspect", "--out", "logs")
    [file] = Path("logs").iterdir()
    log = read_eval_log(file, resolve_attachments=True)
    [sample], [lived] = log.samples, live.samples

    assert (log.status, sample.id, sample.scores) == ("success", lived.id, {"score": sample.scores["score"]})
    assert sample.scores["score"].model_dump(include={"value", "metadata"}) == lived.scores[
        "score"
    ].model_dump(include={"value", "metadata"})
    assert log.results.scores[0].metrics["mean"].value == lived.scores["score"].value
    turns, lived_turns = ([e for e in each.events if e.event == "model"] for each in (sample, lived))
    assert len(turns) == len(ours)
    for turn, lived_turn in zip(turns, lived_turns, strict=True):
        assert [m.text for m in turn.input[:2]] == [m.text for m in lived_turn.input[:2]]
    results = [e.result for e in sample.events if e.event == "tool"]
    assert results == recorded.sql("SELECT result FROM actions ORDER BY wake, seq")["result"].to_list()
    [usage] = log.stats.model_usage.values()
    [(tokens, cost)] = recorded.sql(
        "SELECT sum(input_tokens + output_tokens)::BIGINT, sum(cost_usd) FROM model_calls"
    ).rows()
    assert (usage.total_tokens, usage.total_cost) == (tokens, float(cost))


def test_each_arm_of_any_agent_is_a_log_and_an_unfinished_trial_has_no_score(daybook, bakery):
    run = trials.run(
        businesses=bakery, agents=["expert", "outside"], seeds="1-2", repeats=2, workers=0, out="run"
    )
    daybook("export", "run", "--format", "inspect")

    played, waiting = (read_eval_log(file) for file in sorted((run.folder / "export").iterdir()))
    assert sorted((sample.id, sample.epoch) for sample in played.samples) == [
        ("1", 1),
        ("1", 2),
        ("2", 1),
        ("2", 2),
    ]
    assert (played.status, played.results.scores[0].metrics["mean"].value) == ("success", 1)
    assert (waiting.status, waiting.results.scores[0].scored_samples) == ("cancelled", 0)


def test_a_strategys_requests_go_to_inspects_model_and_hold_up_no_other_sample(tmp_path, bakery):
    (tmp_path / "slow.py").write_text(SLOW)
    meeting = asyncio.Barrier(2)

    async def reply(messages):
        if messages[0].text.startswith("Sum up"):
            await asyncio.wait_for(meeting.wait(), 60)
            return ModelOutput.from_content("mock", f"Summed: {messages[0].text}")
        return ModelOutput.for_tool_call("mock", "end_wake", {})

    task = trials.inspect_task(bakery, memory=tmp_path / "slow.py", seeds="1-2", days=2)
    log = run(task, mock(reply), tmp_path)

    assert log.status == "success", log.error
    for sample in log.samples:
        assert sum("Summed: Sum up day 1." in message.text for message in sample.messages) == 1
        assert sample.model_usage["mockllm/model"].total_tokens == 4 * USAGE.total_tokens


def test_a_trial_that_inspects_limit_cuts_short_has_no_score(tmp_path, bakery):
    async def reply(messages):
        return ModelOutput.for_tool_call("mock", "end_wake", {})

    log = run(
        "trials/daybook", mock(reply), tmp_path, task_args={"business": bakery, "seeds": 1}, token_limit=500
    )
    assert (log.samples[0].limit.type, log.results.scores[0].scored_samples) == ("token", 0)


def test_a_model_that_never_gets_a_call_through_is_an_error_and_not_a_score_of_nothing(tmp_path, bakery):
    async def reply(messages):
        return ModelOutput.from_content("mock", "I would rather not.")

    log = run(trials.inspect_task(bakery, seeds=1), mock(reply), tmp_path)
    assert log.status == "error" and "No call has ever come through" in log.error.message


def test_inspects_own_mock_model_plays_to_the_end_and_scores_nothing(tmp_path, bakery, monkeypatch):
    async def count(*_):
        return 1

    # Counting would download a tokenizer.
    monkeypatch.setattr(type(get_model("mockllm/model").api), "count_tokens", count)
    log = run(trials.inspect_task(bakery, seeds=1), "mockllm/model", tmp_path)
    assert (log.status, log.results.scores[0].metrics["mean"].value) == ("success", 0)
