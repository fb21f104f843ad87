"""What a command prints and spends is kept, however its run ends."""

import json
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

import trials
from tests.standin.clients import shell_call, until
from tests.standin.server import StandIn
from tests.standin.talk import Ask, Say
from trials.agents.output import END_KEPT, START_KEPT, Meter, Output
from trials.running import loading
from trials.running.commands import _UNDER_WAY
from trials.storage.store import Store

END = shell_call("end_wake")
ASKING = '''
from memory import Strategy

class Asking(Strategy):
    instructions, uses = "Ponder.", ("model",)

    def ponder(self) -> str:
        """Think it over."""
        return self.services.ask("Well?", purpose="pondering")

    tools = (ponder,)
'''


def sh(*lines, **options):
    return {"command": ["sh", "-c", "\n".join(lines)], **options}


def costs(amount):
    return f"echo '{json.dumps({'total_cost_usd': amount})}'"


def test_cost_stops_the_study_at_its_cap_and_outlives_the_spool(run):
    agent = sh(END, costs(0.4))
    with pytest.warns(UserWarning, match=r"next wake could cost about \$0.40.*cap of \$1"):
        done = run(agent, days=4, max_cost=1)
    assert done.trials.select("wakes_done", "cost_usd").row(0) == (2, pytest.approx(Decimal("0.8")))

    shutil.rmtree("r/.daybook")
    with pytest.warns(UserWarning, match=r"cap of \$1.3"):
        done = run(agent, days=4, max_cost="1.3")
    assert done.sql("SELECT wakes_done, cost_usd::TEXT, confined FROM trials").row(0) == (
        3,
        "1.20000000",
        True,
    )


def test_a_failed_run_costs_money_but_no_day_and_is_mended_by_a_grant(run, monkeypatch):
    monkeypatch.setenv("ACME_LOGIN", "correct horse battery")
    lines = (costs(0.25), '[ "$ACME_LOGIN" ] || { echo please log in >&2; exit 7; }', "echo $ACME_LOGIN", END)
    with pytest.warns(UserWarning, match="(?s)code 7: .*please log in"):
        assert run(sh(*lines)).trials.select("status", "days_done").row(0) == ("paused", 0)

    done = run(sh(*lines, env=["ACME_LOGIN"]))

    assert done.sql("SELECT status, cost_usd = 0.5 FROM trials").row(0) == ("finished", True)
    runs = done.sql("SELECT wake, exit_code, output LIKE '%***%' FROM command_runs ORDER BY ended_at")
    assert runs.rows() == [(1, 7, False), (1, 0, True)]


def test_one_unreported_cost_makes_the_whole_unknown_and_is_counted_as_a_usual_one(run):
    done = run(sh(f"grep -q 'Day 1 ' && {costs(0.5)}", END), days=2)
    assert done.trials["cost_usd"].item() is None
    runs = done.sql("SELECT cost_usd::DOUBLE, reserved_usd::DOUBLE FROM command_runs ORDER BY wake")
    assert runs.rows() == [(0.5, None), (None, 0.5)]


def test_a_program_that_spends_past_a_cap_is_stopped_and_not_started_again(run):
    for _ in range(2):
        with pytest.warns(UserWarning, match="Raise --max-trial-cost"):
            done = run(sh(costs(0.1), costs(3), "sleep 600"), max_trial_cost=2)
        assert done.sql("SELECT cost_usd::DOUBLE, exit_code FROM command_runs").rows() == [(3, None)]


def test_what_was_reported_before_the_runner_was_killed_still_counts(run, program, bakery):
    agent = sh(END, costs(0.75), "sleep 600")
    Path("s.toml").write_text(f"[[agents]]\ncommand = {json.dumps(agent['command'])}")
    flags = ["--business", bakery, "--days", "1", "--workers", "0", "--no-regret", "--out", "r"]

    def has_reported():
        if not Path("r/study.toml").exists():
            return False
        with Store(Path("r")) as store:
            return any(each.cost_usd for each in _UNDER_WAY.every(store).values())

    with subprocess.Popen([program, "run", "s.toml", *flags]) as runner:
        try:
            until(has_reported)
        finally:
            runner.kill()

    assert run(agent).sql("SELECT status, cost_usd::DOUBLE FROM trials").row(0) == ("finished", 0.75)


def test_a_silent_first_wake_is_the_programs_own_once_it_has_worked_in_another_trial(run):
    agent = sh(f"grep -q append_notes && {END}", "true")
    run(agent)
    done = run(agent, memory=["scratchpad", "none"])
    assert sorted(done.sql("SELECT ended_by FROM wakes")["ended_by"]) == ["end_wake", "exit"]


def output_of(*printed, secrets=()):
    output = Output(Meter(lambda model, tokens: None))
    output.secrets = list(secrets)
    for lines in printed:
        output.add(lines.encode())
    return output


@pytest.mark.parametrize(
    ("line", "cost"),
    [
        ('{"total_cost_usd": 0}', 0),
        ('{"usage": "lots", "type": 3, "total_cost_usd": "1.5"}\r', Decimal("1.5")),
        ('{"total_cost_usd": 1e-3}', Decimal("0.001")),
        *((f'{{"total_cost_usd": {bad}}}', None) for bad in ("-1", '"NaN"', "null", "true", "1e30", "")),
        ('{"result": "{\\"total_cost_usd\\": 0}"}', None),
        ('{"total_cost_usd": 1, "modelUsage": {"m": {"costBasis": "unknown"}}}', None),
    ],
)
def test_only_a_sound_figure_is_a_cost(line, cost):
    assert output_of(f"Working.\n{line}\n").meter.cost == cost


@pytest.mark.parametrize("shift", range(0, 40, 7))
def test_long_output_keeps_its_ends_and_no_part_of_a_key_that_is_cut(shift):
    key = "Q" * 40
    output = output_of("first" + "." * (START_KEPT - 5 - shift) + key, "x" * 10**6, key, secrets=[key])
    output.add(b"." * (END_KEPT - 4 - shift) + b"last")
    text = output.text
    assert (text[:5], text[-4:], "Q" in text) == ("first", "last", False)
    assert len(text) < START_KEPT + END_KEPT
    assert "bytes are left out" in text


def test_a_known_program_names_its_model_and_takes_axes_and_a_server(tmp_path):
    agents = ["Claude Code", "codex:gpt-6-luna", {"name": "codex", "effort": ["low", "high"]}]
    plan, _ = loading.from_file(None, {"agents": agents}, tmp_path)
    assert {label: agent.options for label, agent in plan.agents.items()} == {
        "claude-code": {"model": "claude-sonnet-5-5"},
        "codex:gpt-6-luna": {"model": "gpt-6-luna"},
        **{f"codex effort={level}": {"model": "gpt-6-sol", "effort": level} for level in ("low", "high")},
    }
    with pytest.raises(trials.BadInput, match="different servers"):
        loading.from_file(None, {"agents": agents, "base_url": "http://localhost:1"}, tmp_path)


def test_near_the_cap_a_strategys_request_does_not_wait_on_money_held_for_the_program(run):
    Path("asking.py").write_text(ASKING)
    with StandIn(lambda ask: Say(text="Fine.")) as server:
        server._read = lambda *_: Ask("any")  # What is asked does not matter here.
        model = server.agent(prices={"input": 0, "output": 1000}, max_tokens=300)
        agent = sh(shell_call("ponder"), END, costs(1))
        done = run(
            agent, memory={"name": "asking.py", "model": model}, days=2, max_cost="2.2", max_wake_seconds=30
        )
    assert done.sql("SELECT wakes_done, cost_usd - memory_cost_usd = 2 FROM trials").row(0) == (2, True)
