import asyncio
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import trials
from trials.agents import mcp_server
from trials.cli.terminal import as_json


@pytest.fixture
def waiting(daybook, bakery):
    done = daybook(
        "run",
        "--business",
        bakery,
        "--agent",
        "outside",
        "--days",
        2,
        "--seeds",
        4711,
        "--out",
        "r",
        "--workers",
        0,
    )
    assert "daybook wake r" in done.err
    return daybook


def test_a_trial_is_played_through_wake_and_call_with_only_notes_carried_over(waiting):
    first = waiting("wake", "r").out
    assert "Day 1 of 2" in first
    assert "4711" not in first
    assert "Refused" in waiting("call", "r", "bake", "{oops", code=1).out
    waiting("call", "r", "append_notes", '{"text": "mind the \\u001b[31m oven"}')
    assert "> bake" in waiting("wake", "r").out
    assert trials.Run("r").sql("SELECT tool, ok FROM actions ORDER BY seq").rows() == [
        ("bake", False),
        ("append_notes", True),
    ]
    waiting("call", "r", "end_wake", '{"summary": "a secret"}')
    second = waiting("wake", "r").out
    assert "Day 2 of 2" in second
    assert "mind the \\x1b[31m oven" in second
    assert "a secret" not in second
    assert "> bake" not in second
    assert "trial is over" in waiting("call", "r", "end_wake").out
    assert "Refused" in waiting("call", "r", "end_wake", code=1).out
    waiting("resume", "r", "--no-report")
    assert trials.Run("r").sql("SELECT count(*) FROM regret").item() == 2
    waiting("verify", "r", "--workers", 0)


def test_a_call_with_an_id_happens_once_even_if_it_ended_the_wake(waiting):
    answers = [waiting("call", "r", "end_wake", "--id", "a").out for _ in range(2)]
    assert answers[0] == answers[1]
    assert "Day 2 of 2" in waiting("wake", "r").out
    assert "another call" in waiting("call", "r", "append_notes", '{"text": "x"}', "--id", "a", code=1).out


def test_calls_from_several_processes_at_once_are_each_taken_once(waiting, process):
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda n: process("call", "r", "append_notes", "-", typed=f'{{"text": "{n}"}}'), range(4)
            )
        )
    waiting("call", "r", "end_wake")
    assert sorted(trials.Run("r").sql("SELECT text FROM notes").item().split()) == list("0123")


def test_with_several_waiting_one_must_be_named(waiting):
    waiting("resume", "r", "--seeds", "4711,4712")
    listed = waiting("wake", "r", code=2).err.rpartition(": ")[2].strip().split(", ")
    assert len(listed) == 2
    assert f"--trial {listed[1]}" in waiting("wake", "r", "--trial", listed[1]).out


def test_a_person_plays_at_the_terminal_and_can_stop_and_go_on(process, bakery, tmp_path):
    game = ("play", "game", "--business", bakery, "--days", 2)
    process(*game, typed="append_notes Ivy's busy\nbake loaves='{\"Nowhere\": 1}'\nEND_WAKE\nquit\n", code=3)
    done = process(*game, typed="end_wake\n")
    assert "Ivy's busy" in done.out
    assert "no order today" not in done.out
    assert trials.Run(tmp_path / "game").trials["status"].item() == "finished"


async def play_over_mcp(client):
    async with client:
        assert {"wake", "bake", "end_wake"} <= {tool.name for tool in (await client.list_tools()).tools}
        assert "Day 1 of 2" in (await client.call_tool("wake")).content[0].text
        assert (await client.call_tool("bake", {"loaves": 3})).is_error
        assert not (await client.call_tool("append_notes", {"text": "by MCP"})).is_error
        await client.call_tool("end_wake")
        assert "by MCP" in (await client.call_tool("wake")).content[0].text


def test_a_trial_is_an_mcp_server_on_stdio(waiting, program):
    asyncio.run(
        play_over_mcp(Client(StdioServerParameters(command=program, args=["mcp", str(Path("r").resolve())])))
    )
    assert trials.Run("r").sql("SELECT count(*) FROM actions").item() == 3


def test_an_mcp_client_is_told_that_its_trial_has_failed(tmp_path, bakery):
    (tmp_path / "broken.py").write_text(
        "from memory.scratchpad import Scratchpad\n"
        "class Broken(Scratchpad):\n    def close(self, transcript): raise KeyError\n"
    )
    trial = trials.start(bakery, out=tmp_path / "r", memory=str(tmp_path / "broken.py"))

    async def end_wake():
        async with Client(mcp_server.build(trial.tools(), trial.prompt, trial.send)) as client:
            return await client.call_tool("end_wake", {})

    result = asyncio.run(end_wake())
    assert result.is_error and "daybook status" in result.content[0].text


def test_a_trial_is_an_mcp_server_on_loopback_that_needs_its_token(waiting, program):
    with subprocess.Popen([program, "mcp", "r", "--http"], stdout=subprocess.PIPE) as server:
        try:
            address = json.loads(server.stdout.readline())
            assert address["url"].startswith("http://127.0.0.1:")
            assert httpx2.post(address["url"], json={}, timeout=30, trust_env=False).status_code == 401
            http = httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {address['token']}"}, trust_env=False
            )
            asyncio.run(play_over_mcp(Client(streamable_http_client(address["url"], http_client=http))))
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Ivy's busy", {"to": "Ivy's busy"}),
        ('to=Ana Bell text="is x=1 right?" n=3', {"to": "Ana Bell", "text": "is x=1 right?", "n": 3}),
        ('rounds=[{"round": "A b"}] ids=M1, M2', {"rounds": [{"round": "A b"}], "ids": ["M1", "M2"]}),
        ('{"n": 1}', {"n": 1}),
    ],
)
def test_what_a_person_types_becomes_the_tools_json(typed, meant):
    text, items = {"type": "string"}, {"type": "array", "items": {"type": "string"}}
    fields = {"to": text, "text": text, "n": {"type": "integer"}, "rounds": items, "ids": items}
    assert json.loads(as_json(typed, fields)) == meant
