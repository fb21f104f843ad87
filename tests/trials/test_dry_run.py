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
