"""An error is known by what it says, whatever its status. The words are those of real servers."""

import pytest

from tests.standin.talk import Answer, Say, Usage
from trials.models.client import Client
from trials.running.status import causes

END = Say([("end_wake", {})])
STATUSES = (200, 400, 429, 500)


def error(status, message, headers=None, **more):
    return Answer(status, {"error": {"message": message, **more}}, headers)


def gemini_reason(reason):
    return Say(usage=Usage(1000, 100), edit=lambda body: body["candidates"][0].update(finishReason=reason))


def test_a_malformed_call_is_told_to_the_model_and_the_wake_goes_on(server, study, form):
    server.script = [
        error(400, "Failed to call a function.", code="tool_use_failed", failed_generation="rate limit"),
        error(500, """error parsing tool call: raw='{"text":"context length"]', err=invalid character ']'"""),
        error(200, "Failed to parse tool call arguments as JSON: missing closing quote"),
        END,
    ]

    run = study(server.agent(form), days=1, memory="none")

    assert ["could not read" in text for text in server.requests[3].ask.prompts] == [False, True, True, True]
    assert "missing closing quote" in server.requests[3].ask.prompts[-1]
    assert run.sql("SELECT ended_by FROM wakes").item() == "end_wake"
    assert 0 < run.sql("SELECT max(reserved_usd) FROM model_calls").item() < 0.05


@pytest.mark.parametrize("reason", ["MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE"])
def test_geminis_malformed_reply_is_the_models_slip_and_is_priced(server, study, reason):
    server.script = [gemini_reason(reason), END]

    run = study(server.agent("gemini", prices={"input": 1, "output": 10}), days=1, memory="none")

    assert "could not read" in server.requests[1].ask.prompts[-1]
    assert run.sql("SELECT cost_usd::DOUBLE, reserved_usd FROM model_calls WHERE turn = 1").rows() == [
        (0.002, None)
    ]


def test_geminis_disabled_account_is_no_filter(server, study):
    server.script = [None, gemini_reason("PUP_LIMITED_DISABLED")]

    status = study(server.agent("gemini")).status()

    assert (status.counts, status.wakes_done, len(server.requests)) == ({"paused": 1}, 0, 2)
    assert "account" in causes(status)[0]


def test_a_throttle_is_waited_out_at_no_cost(server, study, form):
    throttles = [error(status, "Too many tokens, please wait before trying again.") for status in STATUSES]
    throttles += [
        error(429, "Allocated quota exceeded for this minute.", code="insufficient_quota"),
        error(429, "Allocated quota exceeded.", {"retry-after": "0.01"}, code="insufficient_quota"),
        error(200, "Provider returned error", code=429),
    ]
    server.script = [step for throttle in throttles for step in (throttle, END)]

    run = study(server.agent(form), days=len(throttles), memory="none")

    assert run.status().counts == {"finished": 1}
    assert run.sql("SELECT count(error), count(reserved_usd) FROM model_calls").row(0) == (len(throttles), 0)


@pytest.mark.parametrize("status", STATUSES)
@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("chat", "Insufficient Balance"),
        ("responses", "You exceeded your current quota, please check your plan and billing details."),
        ("anthropic", "Your credit balance is too low to access the API."),
        ("gemini", "Your prepayment credits are depleted."),
        ("chat", "Unexpected endpoint or method. (POST /chat/completions)"),
        ("chat", "tools param requires --jinja flag"),
    ],
)
def test_what_waiting_cannot_mend_pauses_at_once_in_the_servers_words(server, study, form, words, status):
    server.script = lambda ask: error(status, words)

    found = study(server.agent(form), seeds="0-2", concurrency=1).status()

    assert (found.counts, len(server.requests), found.counted_usd) == ({"paused": 3}, 1, 0)
    assert words in causes(found)[0]


@pytest.mark.parametrize(
    "answer", [Answer(200, b"<html>Welcome</html>"), Answer(301, b"", {"location": "/Welcome"})]
)
def test_an_address_that_is_no_models_server_is_not_waited_for(server, study, form, answer):
    server.script = lambda ask: answer

    (cause,) = causes(study(server.agent(form)).status())

    assert len(server.requests) <= 3
    assert "Welcome" in cause and server.url in cause


def test_a_missing_v1_is_named(server, study):
    (cause,) = causes(study(server.agent(base_url=server.url)).status())

    assert "ends in /v1" in cause and f"{server.url}/chat/completions" in cause


def test_a_fault_of_our_own_is_not_retried_or_billed(server, study, form, monkeypatch):
    monkeypatch.setattr(Client, "ask", lambda *_: {}["oops"])

    run = study(server.agent(form))

    (cause,) = causes(run.status())
    assert "KeyError" in cause and "outage" not in cause
    assert (run.sql("SELECT count(*) FROM model_calls").item(), run.status().counted_usd) == (1, 0)


def test_a_header_that_cannot_be_sent_is_not_retried_or_billed(server, study, form):
    status = study(server.agent(form, sampling={"extra_headers": {"x-team": "one\ntwo"}})).status()

    assert (status.counts, status.counted_usd, server.requests) == ({"paused": 1}, 0, [])
    assert "could not be made" in causes(status)[0]
