"""A reply with no call does not cost the day, and an agent that cannot call at all is never scored."""

import pytest

from tests.standin.talk import Answer, Say
from trials.running.status import causes

END = Say([("end_wake", {})])
BAKE = ("bake", {"loaves": {}})
NOTE = ("append_notes", {"text": "Kept."})
SILENCES = [Say(), Say(text="I will look first."), Say(thought="Hm."), Say(thought="Hm, so", finish="length")]


def endings(run):
    return run.sql("SELECT ended_by FROM wakes ORDER BY wake")["ended_by"].to_list()


def test_a_model_is_asked_to_go_on_three_times_in_a_row_and_no_more(server, study, form):
    server.script = [*SILENCES[:3], Say([BAKE]), *SILENCES[1:], END, *SILENCES[::-1], *SILENCES]

    run = study(server.agent(form), days=4, memory="none")

    assert endings(run) == ["end_wake", "no_call", "token_limit", "end_wake"]
    assert "cut off" in server.requests[7].ask.prompts[-1]
    assert run.sql("SELECT count(prompt) FROM model_calls").item() == 12


@pytest.mark.parametrize(
    ("say", "seen"),
    [
        (Say(text="I would bake."), "'I would bake.'. Its server may have no parser"),
        (Say(), "was empty"),
        (Say(thought="Hm", finish="length"), "Raise max_tokens"),
        (Say([("bak", {})]), "unknown tool"),
        (Say(finish="filter"), "filter"),
    ],
)
def test_a_model_that_never_gets_a_call_through_pauses_with_its_day_unspent(server, study, form, say, seen):
    server.script = lambda ask: say

    run = study(server.agent(form), seeds="0-9", concurrency=1)

    status = run.status()
    assert (status.counts, status.wakes_done) == ({"paused": 10}, 0)
    assert seen in causes(status)[0]
    assert len(server.requests) <= 5


def test_once_the_set_up_is_mended_the_wake_is_played_afresh(server, study):
    calm = study(server.agent()).trials["outcome"].to_list()
    server.script = [Say(text="I would bake.")] * 4
    run = study(server.agent())
    asked = len(server.requests)

    study(server.agent(), run.folder)

    assert server.requests[asked].body == server.requests[0].body
    assert run.trials["outcome"].to_list() == calm


def test_a_silent_first_wake_is_the_models_own_once_it_has_worked_on_another_seed(server, study):
    run = study(server.agent(), days=1, memory="none")
    server.script = lambda ask: Say(text="No.")

    study(server.agent(), run.folder, days=1, memory="none", seeds="0-1")

    assert sorted(endings(run)) == ["end_wake", "no_call"]


@pytest.mark.parametrize(
    ("script", "told"), [("echo not allowed", "not allowed"), ("sleep 60", "ran out of time")]
)
def test_a_command_that_never_calls_pauses_with_its_day_unspent(study, script, told):
    status = study({"command": ["sh", "-c", script]}, max_wake_seconds=1).status()

    assert (status.counts, status.wakes_done) == ({"paused": 1}, 0)
    assert told in causes(status)[0] and "{mcp_config}" in causes(status)[0]


@pytest.mark.parametrize("as_an_error", [False, True])
def test_a_filter_ends_the_wake_in_the_same_way_and_its_calls_are_not_made(server, study, form, as_an_error):
    refusal = Answer(400, {"error": {"message": "Output blocked by content filtering policy"}})
    server.script = [refusal if as_an_error else Say([BAKE], "Baking.", "filter"), Say([NOTE])]

    run = study(server.agent(form))

    assert endings(run) == ["content_filter", "end_wake"]
    assert run.sql("SELECT tool FROM actions WHERE wake = 1")["tool"].to_list() == ["append_notes"]
    assert b"Baking." not in server.requests[1].body


@pytest.mark.parametrize(
    ("replies", "memory", "closes"),
    [
        ([[BAKE], [NOTE], END.calls], "scratchpad", False),
        ([[BAKE, NOTE, *END.calls]], "scratchpad", False),
        ([[("add_entry", NOTE[1]), *END.calls]], "journal", False),
        ([[NOTE], [BAKE], END.calls], "scratchpad", True),
        ([[("bake", {}), NOTE, *END.calls]], "scratchpad", True),
        ([[NOTE], [("append_notes", {"text": "x" * 9000}), *END.calls]], "scratchpad", True),
        ([[("list_workspace", {}), *END.calls]], "skills", True),
        ([[("reflect", NOTE[1]), *END.calls]], "reflexion", True),
    ],
)
def test_the_closing_turn_is_skipped_only_if_it_has_nothing_to_add(server, study, replies, memory, closes):
    server.script = [*map(Say, replies), Say(text="Nothing to add.")]

    study(server.agent(), days=1, memory=memory)

    assert [request.ask.closing for request in server.requests] == [False] * len(replies) + [True] * closes


def test_an_empty_closing_reply_does_not_cost_the_notes(server, study, form):
    server.script = [END, Say(), Say([NOTE])]

    assert study(server.agent(form), days=1).sql("SELECT text FROM notes").item() == "Kept."
