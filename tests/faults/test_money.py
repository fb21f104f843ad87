"""The cost caps."""

from decimal import Decimal

import pytest

from tests.standin.talk import Fault, Say
from trials import BadInput
from trials.running.status import causes

PRICES = {"input": 10, "output": 10}


def billed(server):
    """What the provider would charge, if it charged for every request that it read."""
    tokens = sum(
        request.answer.usage.prompt + request.answer.usage.output
        if isinstance(request.answer, Say)
        else request.ask.tokens() * (request.answer.kind in ("drop", "half", "html", "not_a_reply"))
        for request in server.requests
    )
    return Decimal(tokens * 10) / 10**6


def test_the_cap_holds_through_retries_concurrency_and_restarts_and_raising_it_resumes(server, study, form):
    server.failure_rate, server.delay = 0.2, 0.005
    table, keys = (
        server.agent(form, prices=PRICES, max_tokens=200),
        {"seeds": "0-1", "memory": ["scratchpad", "none"]},
    )

    run = study(table, max_cost="0.08", **keys)
    study(table, run.folder, max_cost="0.08", **keys)

    status = run.status()
    assert Decimal("0.03") < billed(server) <= status.counted_usd <= Decimal("0.08")
    assert "Raise --max-cost" in causes(status)[0]
    assert study(table, run.folder, max_cost=5, **keys).status().counts == {"finished": 4}


def test_the_cap_leaves_whole_seeds_finished(server, study):
    table = server.agent(prices=PRICES, max_tokens=200)

    run = study(table, seeds="0-7", memory=["scratchpad", "none"], days=3, concurrency=16, max_cost="0.32")

    seeds = run.sql("SELECT sum(days_done) AS days FROM trials GROUP BY seed ORDER BY seed")["days"].to_list()
    assert seeds[:2] == [6, 6] and seeds[-1] == 0
    assert sum(0 < days < 6 for days in seeds) <= 1


def test_a_trials_own_cap_pauses_it(server, study):
    table = server.agent(prices=PRICES, max_tokens=200)

    run = study(table, seeds="0-1", days=4, max_trial_cost="0.03")

    assert all(Decimal("0.01") < cost <= Decimal("0.03") for cost in run.trials["cost_usd"])
    assert "Raise --max-trial-cost" in causes(run.status())[0]
    assert study(table, run.folder, seeds="0-1", days=4, max_trial_cost=1).status().counts == {"finished": 2}


def test_a_priced_study_with_no_cap_pauses_at_ten_dollars(server, study):
    run = study(server.agent(prices={"input": 5000, "output": 0}), days=5)

    assert 2 < run.status().cost_usd <= 10
    assert "cap of $10" in causes(run.status())[0]


def test_a_request_that_was_refused_costs_nothing_and_one_that_was_dropped_counts(server, study):
    server.script = [Fault("rate_limit"), Fault("drop")]

    run = study(server.agent(), days=1)

    refused, dropped = run.sql(
        "SELECT reserved_usd FROM model_calls WHERE error NOT NULL ORDER BY called_at"
    )[:, 0]
    assert refused is None
    assert run.status().counted_usd - run.status().cost_usd == dropped > 0


def test_an_unknown_price_is_null_and_cannot_be_capped(server, study, tmp_path):
    table = server.agent(name="openai-chat:home-made")
    with pytest.raises(BadInput, match="price of openai-chat:home-made is unknown"):
        study(table, tmp_path / "capped", max_cost=1)
    assert not server.requests and not (tmp_path / "capped").exists()

    run = study(table, days=1)

    assert run.trials["status", "cost_usd"].rows() == [("finished", None)]
    assert run.sql("SELECT count(cost_usd) FROM model_calls").item() == 0
