import json

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import reports
from tests.pages.runs import rows

SEEDS = 8


def grid(run, effect, agents, memories, noise=0.01, rng=None, **changes):
    """Seeds differ far more than arms do, so only a paired test can see an effect."""
    rng, scores = rng or np.random.default_rng(0), {}
    for agent in agents:
        for memory in memories:
            own = np.linspace(0, 0.5, SEEDS) + effect(agent, memory) + rng.normal(0, noise, SEEDS)
            scores[agent, memory] = own
            run.arm(memory, own.tolist(), agent=agent, **changes)
    return scores


def by_level(factor):
    return {row.level: row for row in factor.levels}


def test_a_seven_by_seven_grid_reads_as_two_tables(written, printed):
    agents, memories = [f"a{n}" for n in range(7)], ["none", *(f"m{n}" for n in range(1, 7))]
    scores = grid(written, lambda a, m: 0.05 * (a == "a3") + 0.04 * memories.index(m), agents, memories)
    summary = written.summary()

    memory, agent = summary.factors
    assert [row.level for row in memory.levels] == memories[::-1]
    assert [row.verdict for row in memory.levels] == [*["better"] * 6, None]
    assert [row.level for row in agent.levels if row.verdict == "better"] == ["a3"]
    assert memory.crossed and not memory.interactions and not agent.interactions
    test = stats.ttest_rel(*(np.mean([scores[a, m] for a in agents], axis=0) for m in ("m2", "none")))
    found = by_level(memory)["m2"].difference
    assert (found.low, found.high, found.p) == approx((*test.confidence_interval(), test.pvalue))
    assert by_level(memory)["m6"].p_holm == approx(12 * by_level(memory)["m6"].difference.p)
    text = printed(summary)
    assert "The effect of memory" in text and "294 pairs of arms" in text and "m1 - none" not in text
    assert summary.verdict[1].claim.endswith("averaged over the other factors, a3 did better than a0.")


def test_an_effect_that_only_one_agent_has_is_an_interaction(written):
    grid(
        written,
        lambda a, m: 0.3 * (a == "big" and m == "journal"),
        ["big", "mid", "wee"],
        ["none", "journal"],
    )
    summary = written.summary()
    (found,) = summary.factors[0].interactions
    assert (found.other, found.at, found.there, found.elsewhere) == (
        "agent", "big", approx(0.3, abs=0.02), approx(0, abs=0.02),
    )  # fmt: skip
    assert any("memory depends on agent" in finding.claim for finding in summary.verdict)


def test_a_hole_in_the_grid_is_named_and_does_not_lend_an_agents_strength_to_a_strategy(written, printed):
    grid(written, lambda a, m: 0.4 * (a == "big"), ["big", "wee"], ["none", "journal"])
    grid(written, lambda a, m: 0.4, ["big"], ["playbook"], rng=np.random.default_rng(1))
    summary = written.summary()
    playbook = by_level(summary.factors[0])["playbook"]
    assert (playbook.difference.mean, playbook.verdict) == (approx(0, abs=0.02), "undecided")
    assert "not fully crossed" in printed(summary)


def test_an_option_is_a_factor_among_the_arms_that_have_it_and_a_varied_setting_needs_no_record(written):
    base = np.linspace(0, 0.5, SEEDS)
    for days in (3, 9):
        written.arm("none", base.tolist(), days=days, arm=f"none/{days}")
        for cap, gain in ((1000, 0.1), (200, 0.02)):
            factors = json.dumps({"agent": "bot", "memory": "journal", "memory_cap": cap})
            arm = f"{cap}/{days}"
            written.arm(f"journal cap={cap}", (base + gain).tolist(), days=days, factors=factors, arm=arm)
    found = {factor.name: factor for factor in reports.main_effects(written.load())}

    assert {name: (f.arms, f.crossed) for name, f in found.items()} == {
        "memory": (6, True), "days": (6, True), "memory_cap": (4, True),
    }  # fmt: skip
    assert by_level(found["memory"])["journal"].difference.mean == approx(0.06)
    high = by_level(found["memory_cap"])["1000"]
    assert (high.against, high.difference.mean) == ("200", approx(0.08))
    pivoted = rows(written.folder, "SELECT DISTINCT factors FROM seed_results WHERE arm = '200/9'")
    assert [json.loads(row["factors"]) for row in pivoted] == [
        {"agent": "bot", "days": "9", "memory": "journal", "memory_cap": "200"}
    ]


def test_outcomes_of_different_businesses_are_never_averaged(written):
    written.define(analysis={"primary": "outcome"})
    for business in ("farm", "shop"):
        grid(written, lambda a, m: 0, ["a", "b"], ["none", "journal"], business=business)
    assert [(f.name, f.business, f.unit) for f in reports.main_effects(written.load())] == [
        (name, business, "GBP") for name in ("memory", "agent") for business in ("farm", "shop")
    ]


@pytest.mark.parametrize(("gain", "claim"), [(0.2, "mem0 beat"), (0, "none of the 2 others reliably beat")])
def test_strategies_set_against_the_transcript_get_one_answer_with_its_cost(written, printed, gain, claim):
    written.define(analysis={"comparisons": [["mem0", "transcript"], ["journal", "transcript"]]})
    rng = np.random.default_rng(2)
    for memory, effect, cost, own in (
        ("transcript", 0, 4, None),
        ("mem0", gain, 1.5, 0.5),
        ("journal", -0.2, 1, None),
    ):
        grid(
            written, lambda a, m, e=effect: e, ["bot"], [memory], rng=rng, cost_usd=cost, memory_cost_usd=own
        )
    summary = written.summary()
    assert summary.verdict[0].claim == f"In shop, {claim} transcript."
    assert summary.verdict[0].evidence.endswith(
        "Worse: journal. The cost of a trial: transcript $4.00, "
        "against mem0 $1.50 ($0.50 on memory) and journal $1.00."
    )
    assert "-$2.50" in printed(summary)
