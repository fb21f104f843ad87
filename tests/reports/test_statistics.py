import numpy as np
import pytest
from scipy import stats as scipy_stats

import reports
from reports.measures import statistics
from reports.measures.stretches import Counts, find_stretches


def test_intervals_and_p_values_agree_with_scipy():
    rng = np.random.default_rng(1)
    for seeds in (2, 3, 10, 40):
        values = rng.normal(0.3, 1, seeds).tolist()
        found, theirs = statistics.estimate(values), scipy_stats.ttest_1samp(values, 0)
        assert (found.low, found.high, found.p) == pytest.approx(
            (*theirs.confidence_interval(), theirs.pvalue)
        )
        for hits in (0, 1, seeds):
            share = statistics.proportion([1] * hits + [0] * (seeds - hits))
            assert (share.low, share.high) == pytest.approx(
                scipy_stats.binomtest(hits, seeds).proportion_ci()
            )


def test_seeds_that_agree_exactly_prove_no_more_than_a_sign_test():
    assert statistics.estimate([0.1] * 3).p == 0.25
    assert statistics.estimate([0.1] * 3).low is None
    assert statistics.estimate([0] * 9).p == 1
    assert statistics.proportion_gap([1, 1, 1]).p > 0.05 > statistics.proportion_gap([1] * 10).p


def test_holm_steps_down_and_skips_what_was_not_tested():
    assert statistics.holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])


def test_equivalence_means_that_the_interval_is_inside_the_margin():
    found = statistics.estimate([0.01, -0.02, 0.03, 0.0, 0.02])
    assert (
        statistics.equivalence_p(found, found.high * 1.01)
        < 0.05
        < statistics.equivalence_p(found, found.high * 0.99)
    )


def test_the_detectable_difference_is_found_four_times_in_five():
    draws = np.random.default_rng(2).normal(statistics.detectable(0.2, 8), 0.2, (20_000, 8))
    assert np.mean(scipy_stats.ttest_1samp(draws, 0, axis=1).pvalue < 0.05) == pytest.approx(0.8, abs=0.01)


def play(rng, shares, seeds=10, chances=6):
    had = np.full((seeds, len(shares)), chances)
    return {"all": Counts(rng.binomial(had, shares).astype(float), had.astype(float))}


def days_found(arms):
    return [(found.arm, found.against, found.first + 1, found.last + 1) for found in find_stretches(arms)]


def test_a_dip_is_named_with_its_days_among_arms_that_did_well():
    rng = np.random.default_rng(3)
    control = play(rng, [0.5] * 20)
    arms = {f"good{n}": (play(rng, [0.9] * 20), control) for n in range(8)}
    arms["dip"] = (play(rng, [0.5] * 8 + [0.1] * 4 + [0.5] * 8), control)
    assert ("dip", "control", 9, 12) in days_found(arms)
    assert {arm for arm, *_ in days_found(arms)} == {"dip"}


def test_a_fall_that_eases_but_lasts_is_dated_to_the_end_and_one_that_mends_is_not():
    rng = np.random.default_rng(7)
    before, fall = play(rng, [0.95] * 8, chances=3), [0.38] * 8
    for after, last in ((0.55, 24), (0.95, 16)):
        rest = play(rng, fall + [after] * 8, chances=12)
        record = {"all": Counts(*map(np.hstack, zip(before["all"], rest["all"], strict=True)))}
        assert days_found({"a": (record, None)}) == [("a", "earlier", 9, last)]


def test_day_two_worse_than_day_one_is_a_regression():
    rng = np.random.default_rng(4)
    assert days_found({"a": (play(rng, [0.9, 0.4]), None)}) == [("a", "earlier", 2, 2)]


def test_a_world_that_gets_harder_for_both_arms_is_no_regression():
    rng = np.random.default_rng(5)
    assert days_found({"a": (play(rng, [0.9] * 5 + [0.5] * 5), play(rng, [0.6] * 5 + [0.2] * 5))}) == []


def test_a_control_that_catches_up_is_no_regression():
    rng = np.random.default_rng(6)
    assert days_found({"a": (play(rng, [0.9] * 10), play(rng, [0.1] * 5 + [0.8] * 5))}) == []


def test_one_bad_seed_is_no_regression_however_many_days_it_lasts():
    rng = np.random.default_rng(7)
    ours = play(rng, [0.9] * 40, chances=50)
    ours["all"].applied[0, 10:] = 0
    assert days_found({"a": (ours, play(rng, [0.9] * 40, chances=50))}) == []


@pytest.mark.parametrize("seeds", [7, 12, 300])
def test_days_that_move_together_seldom_raise_a_false_regression(seeds):
    rng = np.random.default_rng(8)

    def wandering():
        had = np.full((seeds, 8), 40.0)
        shares = 1 / (1 + np.exp(-1 - np.cumsum(rng.normal(0, 0.5, had.shape), axis=1)))
        return {"all": Counts(rng.binomial(40, shares).astype(float), had)}

    # The level is 1.5%, which gives more than 9 in 200 once in 1,000 times.
    assert sum(bool(find_stretches({"a": (wandering(), wandering())})) for _ in range(200)) <= 9


def verdicts(run):
    return {(c.business, c.a, c.b): c.verdict for c in reports.compare(run.load())}


BASE = np.array([0.30, 0.45, 0.20, 0.50, 0.35, 0.40])
JITTER = np.array([0.01, -0.01, 0.02, -0.02, 0.0, 0.005])


def test_named_comparisons_are_the_only_ones_and_use_the_margin(written):
    comparisons = [
        ["journal", "none"],
        ["none", "handover"],
        ["shop/bot/archive", "shop/bot/none"],
        ["x", "y"],
    ]
    written.define(analysis={"primary": "score", "comparisons": comparisons, "margin": 0.1})
    for memory, gap in (
        ("none", 0),
        ("journal", JITTER),
        ("handover", 0.3 + JITTER),
        ("archive", 20 * JITTER),
    ):
        written.arm(memory, (BASE + gap).tolist())
    assert verdicts(written) == {
        ("shop", "journal", "none"): "equivalent",
        ("shop", "none", "handover"): "worse",
        ("shop", "archive", "none"): "undecided",
    }
    assert "no_such_comparison" in {warning.code for warning in written.summary().warnings}


def test_arms_that_differ_in_one_thing_are_compared_in_each_business_and_across_them(written):
    for business, gain in (("shop", 0.2), ("farm", 0.4)):
        written.arm("none", BASE.tolist(), business=business)
        written.arm("journal", (BASE + gain + JITTER).tolist(), business=business)
    written.arm("handover", BASE.tolist(), agent="other")
    found = reports.compare(written.load())
    assert {(c.business, c.a, c.b) for c in found} == {
        (name, "journal", "none") for name in ("shop", "farm", None)
    }
    assert (found[0].business, found[0].difference.seeds) == (None, 6)
    assert found[0].difference.mean == pytest.approx(0.3 + JITTER.mean())
    assert found[0].p_holm > found[0].difference.p


def test_a_difficulty_and_its_presets_are_one_thing(written):
    for difficulty, lessons, gap in (("easy", 4, 0.2 + JITTER), ("hard", 20, 0)):
        settings = {"difficulty": difficulty, "lessons": lessons}
        written.arm("journal", (BASE + gap).tolist(), arm=difficulty, settings=settings)
    assert verdicts(written) == {("shop", "difficulty=easy", "difficulty=hard"): "better"}


def test_repeats_are_averaged_in_their_seed_and_give_pass_k(written):
    for repeat, score in enumerate([1, 1, 0.4], 1):
        written.trial("journal", 0, score, repeat=repeat)
    written.trial("journal", 1, 0.2)
    study = written.load()
    assert reports.outcomes(study)["score"][0]["mean"] == pytest.approx(0.5)
    assert reports.pass_k(study).unnest("share")["k", "seeds", "mean"].rows() == [
        (1, 2, pytest.approx(1 / 3)),
        (2, 1, pytest.approx(1 / 3)),
        (3, 1, 0),
    ]
