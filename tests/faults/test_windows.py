"""The reply limit fits the model and its window, and a window that is too small is never the model's fault."""

import pytest

from tests.standin.talk import Answer, Say, Usage
from trials.running.status import causes

END = Say([("end_wake", {})])
BAKE = Say([("bake", {"loaves": {}})])
OWN = {"name": "openai-chat:m", "prices": {"input": 1, "output": 1}}


def refusal(message, status=400, **more):
    return Answer(status, {"error": {"message": message, **more}})


def endings(run):
    return run.sql("SELECT ended_by FROM wakes ORDER BY wake")["ended_by"].to_list()


@pytest.mark.parametrize(
    ("form", "name", "field", "limit"),
    [
        ("chat", "openai-chat:m", "max_tokens", 32_000),
        ("chat", "ollama:m", "max_tokens", 32_000),
        ("chat", "openai-chat:gpt-4.1", "max_completion_tokens", 8192),
        ("responses", "openai:gpt-5.6", "max_output_tokens", 32_000),
        ("anthropic", "anthropic:claude-sonnet-5-5", "max_tokens", 32_000),
    ],
)
def test_the_default_limit_suits_the_model_and_goes_in_the_field_that_is_read(
    server, study, form, name, field, limit
):
    study(server.agent(form, name=name), days=1)

    assert {key: value for key, value in server.requests[0].ask.body.items() if "max_" in key} == {
        field: limit
    }


def test_a_server_that_wants_the_other_field_gets_it(server, study):
    words = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    server.script = lambda ask: refusal(words) if "max_tokens" in ask.body else None

    run = study(server.agent(**OWN), seeds="0-3")

    assert run.status().counts == {"finished": 4}
    assert run.sql("SELECT count(error) FROM model_calls").item() <= 4


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("chat", "max_tokens is too large: {asked}. This model supports at most 4096 completion tokens."),
        ("responses", "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]"),
        ("anthropic", "max_tokens: {asked} > 4096, which is the maximum allowed number of output tokens"),
        (
            "gemini",
            "it has a maxOutputTokens value of {asked} but the supported range is from 1 (inclusive) to 4097 (exclusive)",
        ),
    ],
)
def test_a_limit_that_the_model_cannot_take_is_lowered_once(server, study, form, words):
    server.script = lambda ask: refusal(words.format(asked=ask.limit)) if ask.limit > 4096 else None

    assert study(server.agent(form)).status().counts == {"finished": 1}
    assert {request.ask.limit for request in server.requests[1:]} == {4096}
    # The study's own limit is part of the arm.
    assert "max" in causes(study(server.agent(form, max_tokens=5000)).status())[0]


@pytest.mark.parametrize(
    "words",
    [
        "This model's maximum context length is 6000 tokens. However, you requested {total} tokens ({prompt} in the messages, {asked} in the completion).",
        "'max_tokens' is too large: {asked}. This model's maximum context length is 6000 tokens and your request has {prompt} input tokens.",
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 6000. Given: {prompt} `inputs` tokens and {asked} `max_new_tokens`",
        "input length and `max_tokens` exceed context limit: {prompt} + {asked} > 6000",
        "Request too large on tokens per minute (TPM): Limit 6000, Requested {total}",
        "The prompt and max_tokens together pass the context window.",
    ],
)
def test_the_limit_is_fitted_to_a_small_window_and_reserved_for(server, study, words):
    def answer(ask):
        total = ask.tokens() + ask.limit
        return (
            refusal(words.format(total=total, prompt=ask.tokens(), asked=ask.limit)) if total > 6000 else None
        )

    server.script = answer

    run = study(server.agent(**OWN))

    assert endings(run) == ["end_wake"] * 2
    assert min(request.ask.limit for request in server.requests) > 2500
    assert run.status().counted_usd == run.status().cost_usd


@pytest.mark.parametrize("status", [200, 400, 500])
def test_a_prompt_that_never_fitted_pauses_and_plays_once_it_does(server, study, form, status):
    server.script = [refusal("Context size has been exceeded.", status)]

    run = study(server.agent(form))

    assert (run.status().wakes_done, len(server.requests)) == (0, 1)
    assert "Context size has been exceeded" in causes(run.status())[0]
    assert endings(study(server.agent(form), run.folder)) == ["end_wake"] * 2


@pytest.mark.parametrize(("size", "ended"), [(2048, []), (65_536, ["context_overflow", "end_wake"])])
def test_a_full_window_is_the_models_own_doing_only_if_it_had_room_to_work(server, study, size, ended):
    words = (
        f"request ({size + 9} tokens) exceeds the available context size ({size} tokens), try increasing it"
    )
    server.script = [BAKE, refusal(words, type="exceed_context_size_error")]

    run = study(server.agent(**OWN))

    assert endings(run) == ended
    assert ended or "holds 2,048 tokens" in causes(run.status())[0]


def test_replies_that_run_into_the_end_of_a_small_window_pause(server, study):
    server.script = [BAKE, *[Say(thought="Hm", finish="length", usage=Usage(1500, 548))] * 2]

    run = study(server.agent(**OWN))

    assert endings(run) == [] and "llama-server -c" in causes(run.status())[0]


@pytest.mark.parametrize(
    ("name", "counts", "options", "pauses"),
    [
        ("ollama:m", (900, 700), {}, True),
        ("openai-chat:m", (900, 1024, 1024), {}, True),
        ("openai-chat:m", (900, 950, 700), {}, True),
        ("openai-chat:m", (900, 950, 700), {"context_window": 32_000}, False),
        ("openai-chat:m", (900, 900, 900), {}, False),
    ],
)
def test_a_reply_to_a_prompt_that_was_cut_is_paid_for_but_not_played(
    server, study, name, counts, options, pauses
):
    server.script = [BAKE._replace(usage=Usage(tokens, 9)) for tokens in counts] + [END]

    run = study(server.agent(**OWN | {"name": name}, **options), days=1, memory="none")

    last = f"SELECT prompt_cut, cost_usd > 0, reply IS NULL FROM model_calls WHERE turn = {len(counts)}"
    assert run.sql(last).row(0) == (True, True, pauses)
    assert run.status().counts == {"paused" if pauses else "finished": 1}


def test_ollama_is_asked_for_its_window(server, study):
    server.pages["/api/ps"] = {"models": [{"name": "m:latest", "context_length": 2048}]}
    # It drops the opening to make room for a long reply, so the count still grows.
    server.script = [BAKE._replace(usage=Usage(900, 1300)), BAKE._replace(usage=Usage(1900, 9))]

    run = study(server.agent(name="ollama:m"))

    assert "holds 2,048 tokens" in causes(run.status())[0]
    assert server.requests[1].ask.limit == 512


def test_a_prompt_may_shrink_when_its_thinking_is_dropped(server, study):
    counted = [Usage(900, 500), Usage(1500, 9), Usage(1000, 9)]
    replies = [BAKE._replace(thought="Hm."), Say(text="Well."), END]
    server.script = [say._replace(usage=usage) for say, usage in zip(replies, counted, strict=True)]

    run = study(server.agent(name="ollama:m"), days=1, memory="none")

    assert run.sql("SELECT bool_or(prompt_cut) FROM model_calls").item() is False
