"""Claude Code and Codex themselves, against a stand-in, in a network that has only loopback.

They are skipped unless the programs are on the PATH: npm install -g @anthropic-ai/claude-code @openai/codex
"""

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import trials
from tests.standin import streaming
from trials.agents.programs import PROGRAMS

KEY = "a-key-for-the-stand-in-0123"
DAY = [("append_notes", {"text": "Rye sells."}), ("end_wake", {})]


@pytest.fixture(params=PROGRAMS)
def name(request):
    if not shutil.which(PROGRAMS[request.param].command):
        pytest.skip(f"{request.param} is not installed")
    return request.param


@pytest.fixture
def play(tmp_path, bakery, program, name):
    """Gives the run, and what the stand-in saw."""

    def go(calls, *flags, **options):
        for file in (".claude/CLAUDE.md", ".codex/AGENTS.md", "CLAUDE.md", "AGENTS.md"):
            (tmp_path / file).parent.mkdir(exist_ok=True)
            (tmp_path / file).write_text("PRIVATE-INSTRUCTIONS")
        command = [program, "run", "--business", bakery, "--agent", name, "--out", "r", "--workers", "0"]
        command += ["--no-report", "--no-regret", "--max-wake-seconds", "120", *map(str, flags)]
        for key, value in options.items():
            command += ["--set", f"agent.{key}={value}"]
        variables = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), PROGRAMS[name].keys[0]: KEY}
        inside = ["unshare", "-rn", sys.executable, __file__, json.dumps([name, calls, command])]
        subprocess.run(
            inside, cwd=tmp_path, env=variables | {"PYTHONPATH": str(Path(__file__).parents[2])}, check=True
        )
        return trials.Run(tmp_path / "r"), json.loads((tmp_path / "seen.json").read_text())

    return go


def listed(name, replies):
    """What so many replies cost, by a list that Claude Code does not use."""
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=streaming.FRESH + streaming.CACHED,
        cache_read_tokens=streaming.CACHED,
        output_tokens=streaming.OUTPUT,
    )
    return pytest.approx(replies * float(calc_price(usage, PROGRAMS[name].model).total_price))


def test_it_plays_with_only_its_notes_and_its_cost_is_the_servers_own(play, name):
    run, seen = play(DAY, "--days", 2, effort="low")

    assert run.sql("SELECT status, confined, cost_usd::DOUBLE FROM trials").row(0) == (
        "finished",
        True,
        listed(name, 6),
    )
    tokens = run.sql("SELECT sum(input_tokens), sum(cached_tokens), sum(output_tokens) FROM command_runs")
    assert tokens.row(0) == (18_000, 12_000, 300)
    assert (seen["replies"], seen["keys"]) == (6, [KEY])
    first, second = (json.dumps(seen["requests"][number]) for number in (0, 3))
    assert ("Rye sells." in first, "Rye sells." in second, "All done." in second) == (False, True, False)
    assert "PRIVATE-INSTRUCTIONS" not in first
    assert '"effort": "low"' in first
    assert not {"Bash", "Read", "exec_command"} & set(streaming.offered(seen["requests"][0]))
    assert run.sql("SELECT bool_and(output LIKE '%All done.%') FROM command_runs").item()


def test_a_refusal_in_mid_wake_pauses_with_its_cause_and_what_was_spent(play, name):
    run, _ = play([DAY[0], 400], "--days", 1)

    status, cause, cost = run.sql("SELECT status, cause, cost_usd::DOUBLE FROM trials").row(0)
    assert (status, cost) == ("paused", listed(name, 1))
    assert "No credit." in cause


def test_with_a_shell_it_finds_no_answers_and_its_key_is_not_kept(play, name, tmp_path):
    line = f"ls {tmp_path}/r {Path(trials.__file__).parent} 2>&1; echo $((6 * 7)) ${PROGRAMS[name].keys[0]}"
    call = ("Bash", {"command": line}) if name == "claude-code" else ("exec_command", {"cmd": line})

    run, seen = play([call, *DAY], "--days", 1, shell="true")

    told = json.dumps(streaming.results(seen["requests"][1]))
    assert (told.count("No such file"), "42" in told) == (2, True)
    assert KEY not in run.sql("SELECT output FROM command_runs").item()


def test_a_wake_that_would_never_end_is_stopped_at_the_cap(play, name):
    run, seen = play([("bake", {"loaves": {}})] * 400, "--days", 1, "--max-cost", "0.15")

    cause, cost = run.sql("SELECT cause, cost_usd::DOUBLE FROM trials").row(0)
    assert "reached its cap" in cause
    # It may be ended before the last reply has come, or in the middle of it.
    assert seen["replies"] - 1 <= round(cost / listed(name, 1).expected, 6) <= seen["replies"]
    assert seen["replies"] < 400


if __name__ == "__main__":
    name, calls, command = json.loads(sys.argv[1])
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"]
    set_flags, up = 0x8914, 0x1
    fcntl.ioctl(socket.socket(), set_flags, struct.pack("16sH22x", b"lo", up))
    with streaming.Streaming(calls) as server:
        subprocess.run([*command, "--base-url", server.url], check=False)
    seen = {"requests": server.requests[:4], "replies": server.replies, "keys": sorted(server.keys)}
    Path("seen.json").write_text(json.dumps(seen))
