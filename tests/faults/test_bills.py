"""Each reply is counted at what the provider charges for it."""

import pytest

from tests.standin.talk import Say, Usage
from trials.models.options import ModelOptions

PRICES = {"input": 1, "output": 10, "cached": 0}


def cost(server, study, table, edit=None):
    server.script = [Say([("end_wake", {})], usage=Usage(1000, 100), edit=edit)]
    return study(table, days=1, memory="none").sql("SELECT cost_usd::DOUBLE FROM model_calls").item()


@pytest.mark.parametrize(
    ("usage", "dollars"),
    [
        ({"completion_tokens": 500, "total_tokens": 1500, "completion_tokens_details": {"reasoning_tokens": 400}}, 0.006),
        ({"completion_tokens": 100, "total_tokens": 1500, "completion_tokens_details": {"reasoning_tokens": 400}}, 0.006),
        ({"completion_tokens": 100, "completion_tokens_details": {"reasoning_tokens": 400}}, 0.006),
        ({"completion_tokens": 100, "total_tokens": 1500}, 0.006),
        ({"completion_tokens": 100, "total_tokens": 1100, "reasoning_tokens": 400}, 0.006),
        ({"completion_tokens": None, "total_tokens": 1500}, 0.006),
        ({"completion_tokens": "500", "total_tokens": None, "prompt_tokens_details": None}, 0.006),
        ({"completion_tokens": 100, "total_tokens": 1100, "prompt_cache_hit_tokens": 1000}, 0.001),
        ({"completion_tokens": 100, "total_tokens": 1100, "cost": 0.5}, 0.5),
        ({"completion_tokens": 100, "cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.4}}, 0.5),
        ({"completion_tokens": 100, "cost_in_usd_ticks": 5 * 10**9}, 0.5),
        ({"completion_tokens": 100, "cost": 0}, 0.002),
    ],
)  # fmt: skip
def test_reasoning_counts_wherever_it_is_reported_and_the_providers_figure_comes_first(
    server, study, usage, dollars
):
    def edit(body):
        body["usage"] = {"prompt_tokens": 1000, **usage}

    assert cost(server, study, server.agent(prices=PRICES), edit) == pytest.approx(dollars)


@pytest.mark.parametrize("form", ["responses", "gemini"])
def test_flex_is_sent_and_costs_half(server, study, form):
    standard = cost(server, study, server.agent(form))

    assert cost(server, study, server.agent(form, tier="flex")) == pytest.approx(standard / 2)
    assert [b'"flex"' in request.body for request in server.requests] == [False, True]


def test_flex_costs_in_full_when_it_was_not_granted(server, study):
    table = server.agent("responses", tier="flex")

    full = cost(server, study, table, lambda body: body.update(service_tier="default"))

    assert full == cost(server, study, server.agent("responses"))


def test_flex_is_waited_for_longer_unless_the_study_says():
    tables = [
        {},
        {"tier": "flex"},
        {"sampling": {"service_tier": "flex"}},
        {"tier": "flex", "request_timeout": "1m"},
    ]

    assert [ModelOptions(**table).timeout for table in tables] == ["10m", "30m", "30m", "1m"]


def test_every_wake_asks_for_the_same_lasting_cache(server, study):
    for form in ("anthropic", "responses"):
        study(server.agent(form), businesses="fleet", days=2)

    claude, gpt = (
        [request.ask.body for request in part] for part in (server.requests[:6], server.requests[6:])
    )
    assert all(
        (body["system"], body["tools"]) == (claude[0]["system"], claude[0]["tools"]) for body in claude
    )
    assert [part["cache_control"]["ttl"] for part in (claude[0]["system"][-1], claude[0])] == ["1h", "5m"]
    assert len({body["prompt_cache_key"] for body in gpt}) == 1
