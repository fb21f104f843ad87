"""The agent never answers for the provider's faults."""

import socket
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
import tomli_w

from tests.standin.records import record
from tests.standin.server import PASSING, StandIn, agent
from tests.standin.talk import Fault, Say, Usage
from trials.running.status import causes, status_of


def test_passing_faults_are_retried_and_leave_no_mark_on_the_result(server, study, form):
    calm = record(study(server.agent(form)).folder)
    server.script = [step for kind in PASSING[:4] for step in (Fault(kind), None)]
    server.script += [Fault(kind) for kind in PASSING[4:]]

    run = study(server.agent(form))

    assert record(run.folder) == calm
    assert run.sql("SELECT count(error) FROM model_calls").item() == len(PASSING)
    # No other layer retries unseen.
    assert len(server.requests) == 6 + 6 + len(PASSING)


@pytest.mark.parametrize("form", ["chat", "responses"])
def test_a_reply_that_the_provider_broke_off_is_retried(server, study, form):
    server.script = [Say(text="I will", finish="error")]

    run = study(server.agent(form), days=1)

    assert run.sql("SELECT ended_by FROM wakes").item() == "end_wake"
    assert server.requests[1].body == server.requests[0].body


def test_retry_after_slows_every_trial_on_the_server(server, study, form):
    server.script, server.delay = [Fault("rate_limit", retry_after=1)], 0.05

    run = study(server.agent(form), seeds="0-2", days=1)

    limited, *others = server.requests
    # Each of the other two trials may have had a request on its way, and its next one too.
    assert len([request for request in others if request.at < limited.at + 1]) <= 4
    assert min(r.at for r in others if r.ask.key == limited.ask.key) >= limited.at + 1
    assert run.status().counts == {"finished": 3}


def test_an_outage_is_probed_slowly_and_shown_in_status_and_then_pauses(server, study, form, tmp_path):
    table = server.agent(form, outage_limit="1.5s", retry_delay="0.02s")
    server.script, seen = lambda ask: Fault("overloaded"), set()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(study, table, tmp_path / "run", seeds="0-3", days=1)
        while not thread_done(running):
            if server.requests:
                seen |= set(causes(status_of(tmp_path / "run")))
    status = running.result().status()

    assert any("waiting on the provider" in line and "verloaded" in line for line in seen)
    assert (status.counts, status.wakes_done) == ({"paused": 4}, 0)
    assert "outage_limit of 1.5s" in causes(status)[0]
    # Three rounds of four, then one request at a time, with the wait doubling from 0.08 s at least.
    assert len(server.requests) <= 3 * 4 + 6
    server.script = ()
    assert study(table, tmp_path / "run", seeds="0-3", days=1).status().counts == {"finished": 4}


def test_one_slow_failure_is_no_outage_but_a_very_long_retry_after_is(server, study):
    server.script = [Fault("stall"), None, Fault("rate_limit", retry_after=86_400)]

    run = study(server.agent(request_timeout="0.5s", outage_limit="0.2s"))

    assert "429" in causes(run.status())[0]


def thread_done(future):
    try:
        future.result(timeout=0.1)
    except TimeoutError:
        return False
    return True


def test_a_request_that_always_fails_pauses_only_its_own_trial(server, study):
    def fail_the_first(ask):
        first = server.requests[0].ask if server.requests else ask
        return Fault("server_error") if ask.key == first.key else None

    server.script, server.delay = fail_the_first, 0.02

    run = study(server.agent(outage_limit="0.5s"), seeds="0-2", concurrency=2, days=6)

    assert run.status().counts == {"paused": 1, "finished": 2}


@pytest.mark.parametrize(("kind", "told"), [("no_model", "404"), ("no_quota", "Quota")])
def test_a_fault_that_waiting_cannot_mend_pauses_at_once(server, study, form, kind, told):
    server.script = lambda ask: Fault(kind)

    status = study(server.agent(form), seeds="0-5", concurrency=2).status()

    assert status.counts == {"paused": 6}
    assert told in causes(status)[0]
    assert len(server.requests) <= 2


def test_nothing_listening_at_the_start_pauses_at_once_and_says_how_to_resume(daybook, bakery, form):
    with socket.socket() as bound_but_deaf:
        bound_but_deaf.bind(("127.0.0.1", 0))
        table = agent(f"http://127.0.0.1:{bound_but_deaf.getsockname()[1]}", form)
        flags = ("--agent", table["name"], "--base-url", table["base_url"], "--workers", 0, "--out", "run")
        done = daybook("run", "--business", bakery, *flags, code=3)

    assert "ConnectionError" in done.err
    assert "daybook resume run" in done.err
    counted = "SELECT count(*) AS calls, sum(reserved_usd) AS held FROM model_calls"
    assert daybook("sql", "run", counted, "--format", "json").json() == [{"calls": 1, "held": None}]


def test_a_server_that_goes_away_in_mid_run_is_waited_for(study):
    with ThreadPoolExecutor(1) as thread:
        with StandIn([None, Fault("stall")]) as first:
            running = thread.submit(study, first.agent())
            while len(first.requests) < 2 and not thread_done(running):
                pass
        assert not thread_done(running)
        with StandIn(port=first.port):
            run = running.result()

    assert run.status().counts == {"finished": 1}
    assert run.sql("SELECT count(error) FROM model_calls").item() >= 2


def test_a_stalled_or_dripping_reply_is_ended_and_the_wait_is_not_the_agents(server, study, form):
    server.script = [Fault("stall"), Fault("drip")]

    run = study(server.agent(form, request_timeout="0.8s"), days=1, max_wake_seconds=1.5)

    errors = run.sql("SELECT error, reserved_usd > 0 FROM model_calls WHERE error IS NOT NULL")
    assert errors.rows()[:2] == [("no whole reply in 0.8s", True)] * 2
    assert run.sql("SELECT ended_by FROM wakes").item() == "end_wake"


def test_too_long_a_context_ends_the_wake_and_never_becomes_the_agents_words(server, study, form):
    server.script = [None, Fault("too_long")]

    run = study(server.agent(form), memory="transcript")

    assert run.sql("SELECT ended_by FROM wakes ORDER BY wake")[:, 0].to_list() == [
        "context_overflow",
        "end_wake",
    ]
    assert "400" in run.sql("SELECT error FROM model_calls WHERE error IS NOT NULL").item()
    assert "Step 1." in server.requests[2].ask.prompts[0]
    assert not any(word in server.requests[2].ask.prompts[0] for word in ("Error", "exceeds", "too long"))


def test_the_report_counts_overflows_and_cut_prompts(server, study, daybook):
    server.script = [Say([("bake", {"loaves": {}})], usage=Usage(40, 9)), Fault("too_long")]

    report = " ".join(daybook("report", study(server.agent(), regret=True).folder).out.split())

    assert "1 wake overflowed" in report and "cut 1 prompt" in report


def test_retries_wait_longer_each_time_and_the_terminal_is_told(server, daybook, bakery, tmp_path):
    server.script = [Fault("server_error")] * 5
    keys = {"businesses": bakery, "agents": server.agent(retry_delay="0.04s"), "days": 1, "workers": 0}
    (tmp_path / "study.toml").write_text(tomli_w.dumps(keys))

    assert daybook("run", "study.toml", "--no-report").err.count("keeps failing") == 1

    waits = [later.at - sooner.at for sooner, later in pairwise(server.requests[:6])]
    assert all(wait >= 0.02 * 2**number for number, wait in enumerate(waits))
