import json
import random

import pytest

from memory import Options, Waking
from memory.scratchpad import Scratchpad
from trials.play import catalog
from trials.play.guess import Guesser
from trials.play.wake import MAX_CALLS, Wake


@pytest.fixture
def wake(bakery):
    business = catalog.business(bakery)
    return Wake(business(3, business.configure({})), Scratchpad(Options(), {}, Waking(1)))


def test_the_prompt_runs_from_what_never_changes_to_what_changes_most(wake):
    places = [wake.prompt.index(title) for title in ("# Your job", "# Tools", "# Your notes", "# Today")]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("bake", '{"loaves": ', "not valid JSON"),
        ("bake", "[1]", "one JSON object"),
        ("bake", '{"loaves": 3}', "loaves"),
        ("bake", '{"loaves": {}, "oven": 1}', "oven"),
        ("bake", '{"loaves": {"Nowhere": 1}}', "no order today"),
        ("bake", '{"loaves": {"Ivy": NaN}}', "not a usable number"),
        ("bake", '{"loaves": {"Ivy": 1e999}}', "not a usable number"),
        ("bakke", "{}", "Did you mean 'bake'"),
        pytest.param("bake", '{"loaves":' + "[" * 10_000 + "]" * 10_000 + "}", "200 levels", id="deep"),
        pytest.param("bake", '{"loaves":' + "[" * 300 + "]" * 300 + "}", "200 levels", id="fairly deep"),
        pytest.param("append_notes", json.dumps({"text": "x" * 10_000_000}), "200,000", id="huge"),
        pytest.param("append_notes", json.dumps({"text": "x" * 4001}), "4,000", id="over the cap"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause_and_changes_nothing(wake, tool, arguments, named):
    before = wake.world.save()
    reply = wake.send(tool, arguments)
    assert not reply.ok
    assert named in reply.text
    assert (wake.world.save(), wake.notes.files) == (before, {})
    assert isinstance(json.loads(wake.actions[0].args), dict)
    assert len(wake.actions[0].args) < 30_000


def test_after_end_wake_only_the_notes_work(wake):
    assert wake.call("end_wake").ok
    assert wake.world.day == 2
    assert not wake.call("bake", loaves={}).ok
    assert not wake.call("end_wake").ok
    assert wake.call("append_notes", text="late thought").ok
    wake.close()
    assert (wake.world.day, wake.ended_by, wake.notes.text) == (2, "end_wake", "late thought")


def test_a_lone_surrogate_is_made_valid_where_it_enters(wake):
    assert wake.send("append_notes", '{"text": "a\\ud835b \\ud83d\\ude00"}').ok
    assert wake.notes.text == "a\ufffdb \U0001f600"


def test_endless_calls_end_the_wake(wake):
    for _ in range(MAX_CALLS):
        wake.call("bake", loaves={})
    assert wake.ended_by == "call_limit"


def test_a_bug_in_the_business_is_raised_and_never_shown_as_a_result(wake):
    wake.world.state.baked = None
    with pytest.raises(AttributeError):
        wake.call("bake", loaves={})
    assert wake.actions == []


@pytest.mark.parametrize("seed", range(5))
def test_whatever_is_sent_is_recorded_as_storable_json(wake, seed):
    guesser = Guesser(random.Random(seed), wake.situation, absurdity=0.5)
    for tool in guesser.rng.choices(wake.tools, k=60):
        text = json.dumps(guesser.value(tool.schema))
        wake.send(tool.name, text[: guesser.rng.choice([None, None, len(text) // 2])])
    assert len(wake.actions) == 60
    for action in wake.actions:
        assert isinstance(json.loads(action.args.encode()), dict)
        assert action.result.encode()
