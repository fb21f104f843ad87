"""What `--dry-run` says would fit in a cap."""

from pathlib import Path

import pytest

PRICED = 'agents = [{ name = "openai-chat:m", prices = { input = 3, output = 15 } }]\n'


@pytest.fixture
def dry_run(daybook, bakery):
    def dry_run(*flags, study=PRICED):
        Path("s.toml").write_text(study)
        return daybook("run", "s.toml", "--business", bakery, "--days", 4, "--dry-run", *flags).out

    return dry_run


def cost_in(text):
    return float(text.partition("Estimated cost: $")[2].partition(". ")[0])


def test_it_names_the_whole_seeds_that_a_cap_covers(dry_run):
    arms = ("--memory", "none", "--memory", "scratchpad", "--repeats", 2, "--seeds", "0-2,5,8-12")
    a_seed = cost_in(dry_run(*arms)) / 9
    text = dry_run(*arms, "--max-cost", round(6.5 * a_seed, 4))
    assert "covers 6 of the 9 seeds" in text and "--seeds 0-2,5,8-9\n" in text
    assert "no whole seed" in dry_run(*arms, "--max-cost", round(a_seed / 2, 4))
    assert "That fits: the cap would cover 20 seeds" in dry_run(*arms, "--max-cost", round(20.5 * a_seed, 4))


def test_it_warns_of_trials_that_their_own_cap_would_stop(dry_run):
    assert "would pause at --max-trial-cost" in dry_run("--max-trial-cost", 0.001)
    assert "would pause" not in dry_run("--max-trial-cost", 5)


MEMORY = (
    'memory = [{ name = "%s", model = { name = "openai-chat:small", prices = { input = 1, output = 2 } } }]\n'
)
FUSSY = """
import json
from memory import Strategy

class Fussy(Strategy):
    uses = ("model",)
    instructions = "Notes are kept for you."

    def close(self, transcript):
        self.replace(json.loads(self.services.ask("x" * 3500, purpose="sum up"))["notes"])
"""


def test_a_memorys_model_is_in_the_estimate_even_if_the_agent_is_scripted(dry_run):
    alone, both = (dry_run("--seeds", "0-99", study=agent + MEMORY % "consolidate") for agent in ("", PRICED))
    *_, tokens_in, tokens_out, cost, _ = next(
        line for line in alone.splitlines() if "its memory" in line
    ).split()
    assert (
        cost_in(alone)
        == float(cost[1:])
        == pytest.approx((int(tokens_in) + 2 * int(tokens_out)) / 1e6, abs=0.01)
    )
    agents = next(line for line in both.splitlines() if line.startswith("bakery")).split()[-2]
    assert cost_in(both) == pytest.approx(cost_in(alone) + float(agents[1:]), abs=0.02) and cost_in(alone) > 1


def test_it_says_what_it_leaves_out(dry_run):
    unpriced = dry_run(study=PRICED + 'memory = [{ name = "consolidate", model = "ollama:tiny" }]')
    assert "ollama:tiny has no known price, so its cost is left out" in unpriced
    assert "What outside itself spends" in dry_run(study='agents = "outside"')


def test_a_strategy_that_fails_on_a_made_up_reply_is_estimated_as_far_as_it_got(dry_run):
    Path("fussy.py").write_text(FUSSY)
    text = dry_run(study=PRICED + MEMORY % "fussy.py:Fussy")
    assert "ended early" in text and "JSONDecodeError" in text
    assert next(line for line in text.splitlines() if "its memory" in line).split()[-4] == "4000"
    assert cost_in(text) > cost_in(dry_run())


def test_a_coding_agent_is_priced_as_its_model(dry_run, tmp_path, monkeypatch):
    (tmp_path / "claude").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    text = dry_run(study='agents = [{ name = "claude-code:claude-sonnet-5-5", confined = false }]')
    assert cost_in(text) == cost_in(dry_run(study='agents = "anthropic:claude-sonnet-5-5"')) > 0
    assert "priced as its bare model" in text
