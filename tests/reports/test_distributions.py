"""SciPy, which the default install goes without, is the second route to each figure."""

import numpy as np
import pytest
from scipy import stats

from reports.measures import distributions
from trials.experiments.ranks import rank_sum_p, signed_rank_p

FREEDOMS = [1, 2, 3, 9, 39, 100, 101, 400, 5000]


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_p_values_agree_with_scipy_far_into_the_tail(freedom):
    for t in [0, 1e-9, *np.geomspace(0.01, 30, 25).tolist(), -2.5, 1e3, 1e12]:
        theirs = 2 * stats.t.sf(abs(t), freedom)
        assert distributions.t_two_sided(freedom, t) == pytest.approx(theirs, rel=1e-7, abs=1e-250)


@pytest.mark.parametrize("freedom", [*FREEDOMS, 10**5, 10**7])
@pytest.mark.parametrize("alpha", [0.05, 0.05 / 5000])
def test_a_plan_of_any_size_has_the_level_and_power_that_scipy_gives_it(freedom, alpha):
    critical = distributions.t_critical(freedom, alpha)
    assert critical == pytest.approx(stats.t.isf(alpha / 2, freedom), rel=1e-7)
    shift = distributions.t_shift(freedom, critical, 0.8)
    assert stats.nct.sf(critical, freedom, shift) == pytest.approx(0.8, abs=1e-5)


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_chi_square_quantiles_agree_with_scipy(freedom):
    assert distributions.chi_square_quantile(freedom, 0.2) == pytest.approx(stats.chi2.ppf(0.2, freedom))


@pytest.mark.parametrize("seeds", [1, 3, 10, 100, 500])
def test_beta_quantiles_agree_with_scipy_for_whole_and_part_hits(seeds):
    for hits in (0.1, 1, seeds / 3, seeds - 0.5, seeds):
        for share in (0.025, 0.975):
            found = distributions.beta_quantile(hits, seeds - hits + 1, share)
            assert found == pytest.approx(stats.beta.ppf(share, hits, seeds - hits + 1), abs=1e-9)


def test_rank_tests_agree_with_scipys_exact_ones():
    rng = np.random.default_rng(3)
    for size in (1, 2, 6, 25, 60):
        first, second = rng.normal(0.4, 1, size).tolist(), rng.normal(0, 1, size + 1).tolist()
        assert signed_rank_p(first) == pytest.approx(stats.wilcoxon(first, method="exact").pvalue)
        theirs = stats.mannwhitneyu(first, second, alternative="greater", method="exact")
        assert rank_sum_p(first, second) == pytest.approx(theirs.pvalue)


def test_rank_tests_of_tied_values_agree_with_trying_every_arrangement():
    every, rng = stats.PermutationMethod(np.inf), np.random.default_rng(4)
    for _ in range(4):
        first, second = rng.choice([-1, 1, 2, 3], 6).tolist(), rng.choice([-1, 1, 2], 4).tolist()
        assert signed_rank_p([0, *first]) == pytest.approx(stats.wilcoxon(first, method=every).pvalue)
        theirs = stats.mannwhitneyu(first, second, alternative="greater", method=every)
        assert rank_sum_p(first, second) == pytest.approx(theirs.pvalue)
    assert signed_rank_p([0, 0]) == rank_sum_p([5, 5], [5, 5]) == 1
