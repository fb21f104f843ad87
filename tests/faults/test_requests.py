"""What Daybook sends to each provider, and how it reads the usage that comes back."""

import asyncio
import json
import re
from contextlib import aclosing
from decimal import Decimal

import pytest

from memory import Waking
from tests.standin.server import StandIn
from tests.standin.talk import Fault, Say, Usage
from trials.models.conversation import Conversation
from trials.models.provider import Provider
from trials.play import catalog
from trials.play.spec import AgentSpec, MemorySpec
from trials.play.trial import build_notes
from trials.play.wake import Wake

HISTORY = {"chat": "messages", "responses": "input", "anthropic": "messages", "gemini": "contents"}


def ask_once(table, *wakes):
    """The attempt that the first request of each wake gives."""
    options = {key: value for key, value in table.items() if key != "name"}
    provider = Provider(AgentSpec("model", table["name"], "model", options))

    async def ask():
        async with aclosing(provider):
            return [await provider.request(Conversation(w.brief, w.tools, w.opening), 8000) for w in wakes]

    return asyncio.run(ask())


def first_wake(business, strategy="scratchpad"):
    world = catalog.business(business)
    return Wake(world(0, world.configure({})), build_notes(MemorySpec(strategy, strategy), None, Waking(1)))


@pytest.fixture(scope="module")
def every_toolbox(bakery):
    wakes = [first_wake(name) for name in catalog.built_in_businesses()]
    return wakes + [first_wake(bakery, name) for name in catalog.built_in_strategies()]


def test_a_model_plays_a_whole_trial_and_each_request_repeats_the_last_byte_for_byte(server, study, form):
    server.thinking = True
    run = study(server.agent(form))

    assert run.trials["status", "cause"].rows() == [("finished", None)]
    assert run.sql("SELECT count(*) FROM model_calls WHERE cost_usd > 0").item() == len(server.requests) == 6
    assert server.requests[2].ask.key in server.requests[3].ask.prompts[0]
    # The brief is all that the model is told, so the ledger can rebuild the request.
    assert (
        server.requests[0].ask.brief
        == run.sql("SELECT text FROM texts, wakes WHERE text_id = brief_id")[0, 0]
    )
    parts = [split(request.body, HISTORY[form]) for request in server.requests]
    assert len({(before, after) for before, _, after in parts}) == 1
    for earlier, later in [(0, 1), (1, 2), (3, 4), (4, 5)]:
        assert parts[later][1].startswith(parts[earlier][1].removesuffix("]") + ",")


def split(body, history):
    """A request's text before its list of messages, that list, and the text after."""
    text = body.decode()
    start = re.search(rf'"{history}": ?', text).end()
    end = json.JSONDecoder().raw_decode(text, start)[1]
    return text[:start], text[start:end], text[end:]


def test_every_built_in_tool_schema_is_acceptable(server, form, every_toolbox):
    assert all(row.reply for row in ask_once(server.agent(form), *every_toolbox))
    offered = [list(request.ask.tools) for request in server.requests]
    assert offered == [[tool.name for tool in wake.tools] for wake in every_toolbox]


@pytest.mark.parametrize("cache", [True, False])
def test_caching_is_asked_for_where_the_provider_needs_that(server, bakery, cache):
    for form in ("anthropic", "responses"):
        ask_once(server.agent(form, **({} if cache else {"cache": False})), first_wake(bakery))

    anthropic, openai = (json.loads(request.body) for request in server.requests)
    marked = [anthropic, anthropic["tools"][-1], anthropic["system"][-1]]
    assert ["cache_control" in part for part in marked] == [cache] * 3
    assert ("prompt_cache_options" in openai) == cache


def test_thinking_fits_within_the_default_token_limit(server, bakery):
    ask_once(server.agent("anthropic", name="anthropic:claude-haiku-4-5", thinking=True), first_wake(bakery))

    assert json.loads(server.requests[0].body)["thinking"]["budget_tokens"] >= 1024


def test_thinking_goes_back_unchanged_after_a_resume_and_never_into_the_next_wake(server, study, form):
    server.thinking, server.script = True, [None, Fault("no_quota")]
    run = study(server.agent(form))
    study(server.agent(form), run.folder)

    first, refused, resumed, closing, next_wake = server.requests[:5]
    assert resumed.body == refused.body
    thoughts = [thought for exchange in closing.ask.exchanges for thought, _ in exchange.thoughts]
    assert thoughts == [first.answer.thought, resumed.answer.thought]
    assert b"Thinking of" not in next_wake.body


def test_cached_tokens_are_priced_once_at_their_own_rate(server, bakery, form):
    written = 2000 if form == "anthropic" else 0
    usage = Usage(prompt=10_000, output=500, cached=7000, written=written, reasoning=200)
    server.script = lambda ask: Say(text="Done.", usage=usage)
    prices = {"input": 10, "output": 100, "cached": 1, "cache_write": 20}

    (row,) = ask_once(server.agent(form, prices=prices), first_wake(bakery))

    assert (row.input_tokens, row.cached_tokens, row.output_tokens) == (10_000, 7000, 500)
    assert row.cost_usd == Decimal((3000 - written) * 10 + 7000 + written * 20 + 500 * 100) / 10**6


def test_a_listed_model_is_priced_from_the_list(server, bakery):
    server.script = [Say(text="Done.", usage=Usage(prompt=10_000, output=500, cached=7000, written=2000))]

    (row,) = ask_once(server.agent("anthropic"), first_wake(bakery))

    assert row.cost_usd == Decimal(1000 * 300 + 7000 * 30 + 2000 * 375 + 500 * 1500) / 10**8


def test_the_stand_in_refuses_a_history_that_a_provider_would(bakery, form):
    wake = first_wake(bakery)

    async def ask_twice(provider):
        conversation = Conversation(wake.brief, wake.tools, wake.opening)
        async with aclosing(provider):
            (call, *_) = conversation.hear(await provider.request(conversation, 8000))
            conversation.answer(call._replace(id="another"), "Done.")
            await provider.request(conversation, 8000)

    with StandIn([Say([("bake", {"loaves": {}})])]) as server, pytest.raises(Exception, match="400"):
        table = server.agent(form)
        asyncio.run(ask_twice(Provider(AgentSpec("model", table.pop("name"), "model", table))))
