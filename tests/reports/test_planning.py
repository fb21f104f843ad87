"""Sizing a confirmation of some of a pilot's arms."""

import pytest

from reports.measures.statistics import detectable
from reports.summary.planning import seeds_to_detect


@pytest.fixture
def pilot(written):
    written.define(analysis={"comparisons": [["diary", "none"]]})
    written.arm("none", [0.3, 0.4, 0.5], cost_usd=1)
    written.arm("journal", [0.3, 0.5, 0.7], cost_usd=2)
    written.arm("diary", [0.5, 0.6, 0.4], cost_usd=4)
    written.arm("playbook", [0.6, 0.6, 0.9], agent="big", cost_usd=8)
    written.trial("stuck", 0, None, status="paused")
    return written.save()


def test_a_confirmation_pays_for_and_tests_only_the_chosen_arms(pilot, daybook):
    arms = ("--arm", "Journal", "--arm", "shop/bot/none")
    plan = daybook("plan", pilot, *arms, "--budget", 31, "--json").json()
    assert (plan["seed_cost_usd"], plan["seeds"], plan["tests"]) == (3, 10, 1)
    # In the tables of the paired t-test, a gap of one deviation needs 10 pairs, and of half 34.
    assert plan["needs"][0]["likely"] == 10 < plan["needs"][0]["cautious"]
    assert "of 0.05: 34 seeds ($102.00)" in daybook("plan", pilot, *arms, "--difference", 0.05).out


def test_chosen_arms_are_compared_although_they_differ_in_two_things(pilot, daybook):
    plan = daybook("plan", pilot, "--arm", "big", "--arm", "none", "--json").json()
    assert plan["comparisons"][0]["arms"] == [["shop/big/playbook", "shop/bot/none"]]
    assert "needs two arms" in daybook("plan", pilot, "--arm", "big").out
    assert "Did you mean 'journal'" in daybook("plan", pilot, "--arm", "jurnal", code=2).err


@pytest.mark.parametrize("alpha", [0.05, 0.005])
def test_the_seeds_needed_are_within_one_of_the_exact_answer(alpha):
    for seeds in (4, 10, 50, 300):
        assert abs(seeds_to_detect(detectable(1, seeds, alpha), 1, alpha) - seeds) <= 1
