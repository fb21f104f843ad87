"""A model answers for its own mistakes, and none of them stops the trial or spoils the next request."""

import csv
import io
import json

import pytest

from tests.standin.talk import Say
from trials.play import catalog

END = Say([("end_wake", {})])
BAKE = ("bake", {"loaves": {}})


def actions(run, where="true"):
    return run.sql(f"SELECT tool, args, result, ok FROM actions WHERE {where} ORDER BY wake, seq").rows(
        named=True
    )


def endings(run):
    return run.sql("SELECT ended_by FROM wakes ORDER BY wake")["ended_by"].to_list()


def test_bad_calls_get_refusals_that_the_model_can_act_on(server, study, form):
    calls = [("bake", {"loaves": "many"}), ("bak", {}), ("bake or end_wake", {}), ("x" * 300, {})]
    # The other two formats carry arguments as an object, so they cannot be broken.
    calls += [("bake", '{"loaves": '), ("bake", "[1]")] * (form in ("chat", "responses"))
    server.script = [Say(calls), END]

    run = study(server.agent(form), days=1)

    made = actions(run, "turn = 1")
    assert [(a["tool"], a["ok"]) for a in made] == [(tool[:100], False) for tool, _ in calls]
    assert "Usage: bake" in made[0]["result"] and "Did you mean 'bake'?" in made[1]["result"]
    assert [json.loads(a["args"])["raw"] for a in made[4:]] == [raw for _, raw in calls[4:]]
    assert len(server.requests[1].ask.results) == len(calls)
    assert endings(run) == ["end_wake"]


def test_calls_that_share_an_id_each_get_their_own_result(server, study, form):
    server.script = [Say([BAKE, BAKE], ids=["call_0", "call_0"]), Say([BAKE], ids=["call_0"]), END]

    assert endings(study(server.agent(form), days=1)) == ["end_wake"]
    assert len(server.requests[2].ask.results) == 3


def test_the_calls_of_one_reply_are_handled_in_order(server, study, form):
    cash = catalog.business("cash")
    most = ("place_deposit", {"amount": cash(0, cash.configure({"days": 1})).state.current * 2 // 3})
    server.script = [Say([most, most, ("end_wake", {}), ("place_deposit", {"amount": 1})])]

    run = study(server.agent(form), businesses="cash", days=1)

    made = actions(run, "turn = 1")
    assert [action["ok"] for action in made] == [True, False, True, False]
    assert "The wake is over" in made[3]["result"]
    *results, last = server.requests[1].ask.results
    assert [*results, last.partition("\n\nThis wake is over")[0]] == [action["result"] for action in made]


def test_a_notes_rewrite_cut_off_at_the_token_limit_is_not_applied_and_the_model_is_told(server, study, form):
    keep, cut = (
        Say([("rewrite_notes", {"text": "Kept."})]),
        Say([("rewrite_notes", {"text": "Ha"})], finish="length"),
    )
    server.script = [keep, cut, END, cut, cut]

    run = study(server.agent(form), days=1)

    assert run.sql("SELECT text FROM notes").item() == "Kept."
    # In the closing turn too it is told, and may try once more.
    assert ["cut off" in request.ask.results[-1] for request in server.requests[1:]] == [
        False,
        True,
        False,
        True,
    ]


def test_the_same_call_for_ever_ends_the_wake(server, study, form):
    server.script = lambda ask: Say([BAKE])

    assert endings(study(server.agent(form))) == ["repetition"] * 2
    assert len(server.requests) == 2 * 6


@pytest.mark.parametrize(
    ("limit", "reason", "turns"),
    [
        ({"max_turns": 3}, "turn_limit", 3),
        ({"max_wake_tokens": 1400}, "token_limit", 2),
        ({"max_wake_seconds": 0.01}, "time_limit", 1),
    ],
)
def test_a_wake_ends_at_its_limit_and_still_has_its_closing_turn(server, study, limit, reason, turns):
    server.turns, server.delay = 50, 0.01

    run = study(server.agent(), **limit)

    assert endings(run) == [reason] * 2
    assert [request.ask.closing for request in server.requests] == ([False] * turns + [True]) * 2
    assert run.sql("SELECT count(*) FROM notes WHERE text <> ''").item() == 2


def test_a_flood_of_calls_ends_the_wake(server, study):
    server.script = [Say([BAKE] * 600)]

    run = study(server.agent(), days=1)

    assert endings(run) == ["call_limit"]
    assert run.sql("SELECT count(*) FROM actions WHERE handled_by = 'business'").item() == 500


def test_hostile_text_is_stored_and_shown_as_text(server, study, daybook, form):
    hostile = "=SUM(A1) \ud835 \x1b[2J \x00 [bold] <script> '; DROP TABLE notes; --"
    stored = hostile.replace("\ud835", "\ufffd")
    server.script = [Say([("bake", {"loaves": {hostile: 1}}), (hostile, {})], hostile, thought=""), END]
    server.script += [Say([("rewrite_notes", {"text": hostile})])]

    run = study(server.agent(form))

    assert run.sql("SELECT text FROM notes WHERE wake = 1").item() == stored
    assert run.sql("SELECT text FROM model_calls WHERE wake = 1 AND turn = 1").item() == stored
    query = "SELECT text FROM notes WHERE wake = 1"
    for shown in (daybook("show", run.folder, "s0", "--day", 1), daybook("sql", run.folder, query)):
        assert "[bold]" in shown.out and "\x1b" not in shown.out
    assert (
        list(csv.reader(io.StringIO(daybook("sql", run.folder, query, "--format", "csv").out)))[1][0][:2]
        == "'="
    )


def test_huge_or_deep_arguments_get_a_refusal_that_names_the_limit(server, study, form):
    def nested(depth):
        return Say([("bake", '{"loaves":' + "[" * depth + "]" * depth + "}")])

    server.script = [Say([("rewrite_notes", {"text": "x" * 10_000_000})]), nested(10_000), nested(400), END]

    run = study(server.agent(form), days=1)

    huge, *deep = actions(run, "turn <= 3")
    assert "limit is 200,000" in huge["result"]
    assert ["limit is 200 levels" in action["result"] for action in deep] == [True, True]
    assert max(len(request.body) for request in server.requests) < 20_000
    assert endings(run) == ["end_wake"]


def test_nothing_is_written_outside_the_trials_notes(server, study, tmp_path):
    paths = ["../out.md", "a/../../../out.md", str(tmp_path / "out.md"), "..", "a\\..\\out.md", "in/side.md"]
    server.script = [
        Say([("write_workspace_file", {"path": path, "text": "Hello."}) for path in paths]),
        END,
        Say(),
    ]

    run = study(server.agent(), days=1, memory="skills")

    assert [action["ok"] for action in actions(run, "turn = 1")] == [False] * 5 + [True]
    assert [path.relative_to(run.folder).parts[::2] for path in tmp_path.rglob("*.md")] == [("notes", "in")]
