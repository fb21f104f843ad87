"""Exact rank tests, by counting the ways in which the ranks could have fallen. Equal values share a rank."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np


def signed_rank_p(differences: Sequence[float]) -> float:
    """Wilcoxon's test, two-sided. Differences of zero are left out."""
    differing = [one for one in differences if one]
    ranks = _doubled_ranks([abs(one) for one in differing])
    above = sum(rank for rank, one in zip(ranks, differing, strict=True) if one > 0)
    chance_of_sum = np.zeros(min(above, sum(ranks) - above) + 1)
    chance_of_sum[0] = 1
    for rank in ranks:
        chance_of_sum[rank:] += chance_of_sum[:-rank]
        chance_of_sum /= 2
    return min(1.0, 2 * float(chance_of_sum.sum()))


def rank_sum_p(higher: Sequence[float], lower: Sequence[float]) -> float:
    """Mann and Whitney's test, one-sided: the chance that `lower` would rank this low by luck."""
    ranks = _doubled_ranks([*lower, *higher])
    ways = np.zeros((len(lower) + 1, sum(ranks) + 1))  # By how many ranks are drawn, and their sum.
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, :-rank]
    return float(ways[-1, : sum(ranks[: len(lower)]) + 1].sum() / ways[-1].sum())


def _doubled_ranks(values: Sequence[float]) -> list[int]:
    """Doubled, so that a shared rank is a whole number too."""
    ordered = sorted(values)
    return [bisect_left(ordered, value) + bisect_right(ordered, value) + 1 for value in values]
