"""The distributions that intervals and tests need, as mpmath's functions, integrals and roots."""

from collections.abc import Callable
from functools import lru_cache
from math import exp, lgamma, log, log1p, sqrt

from mpmath import fp, mp

_FLOATS_SUFFICE = 100
"""Up to these degrees of freedom. Beyond them a gamma function can overflow, and slower numbers serve."""
_LOG_OF_LEAST_FLOAT = 746


def t_two_sided(freedom: int, t: float) -> float:
    """The chance that Student's t is further from zero than `t`."""
    if freedom / 2 * log1p(t * t / freedom) > _LOG_OF_LEAST_FLOAT:
        return 0.0  # It is less than e to the minus that, and slow to work out.
    numbers = fp if freedom <= _FLOATS_SUFFICE else mp
    return float(numbers.betainc(freedom / 2, 0.5, 0, freedom / (freedom + t * t), regularized=True))


@lru_cache
def t_critical(freedom: int, alpha: float) -> float:
    """The t whose two-sided p-value is `alpha`."""
    high = 1.0
    while t_two_sided(freedom, high) > alpha:
        high *= 2
    return _root(lambda t: t_two_sided(freedom, t) - alpha, 0, high)


@lru_cache
def t_shift(freedom: int, critical: float, power: float) -> float:
    """The noncentrality at which t exceeds `critical` with the chance `power`."""
    half, reach = freedom / 2, 8 / sqrt(freedom)
    scale = log(2) + half * log(half) - lgamma(half)

    def density(spread: float) -> float:
        """Of a sample's standard deviation, where the true one is 1."""
        return exp(scale + (freedom - 1) * log(spread) - half * spread**2) if spread > 0 else 0

    def chance(shift: float) -> float:
        low, high = max(0, 1 - reach), 1 + reach
        pieces = sorted({low, min(max(shift / critical, low), high), high})
        return float(fp.quad(lambda spread: fp.ncdf(shift - critical * spread) * density(spread), pieces))

    return _root(lambda shift: chance(shift) - power, 0, 3 * critical + 3)


@lru_cache(4096)
def beta_quantile(a: float, b: float, share: float) -> float:
    def below(x: float) -> float:
        return float(mp.betainc(a, b, 0, x, regularized=True))

    # Far tails are slow to work out, and by Chebyshev's inequality the answer is not in them.
    mean = a / (a + b)
    reach = sqrt(mean * (1 - mean) / (a + b + 1) / min(share, 1 - share))
    return _root(lambda x: below(x) - share, max(0, mean - reach), min(1, mean + reach))


@lru_cache
def chi_square_quantile(freedom: int, share: float) -> float:
    def below(x: float) -> float:
        return float(mp.gammainc(freedom / 2, 0, x / 2, regularized=True))

    return _root(lambda x: below(x) - share, 0, freedom + 30 * sqrt(freedom))


def _root(function: Callable[[float], float], low: float, high: float) -> float:
    """By halving, to ten figures. mpmath's "ridder" is quicker, but can return the guess before its last."""
    found = fp.findroot(lambda x: function(low + x * (high - low)), (0, 1), "bisect", 1e-10, verify=False)
    return low + float(found) * (high - low)
