"""The studentised range for many contrasts at once. SciPy's takes about 10 ms a value; 50 levels have 1,225."""

from functools import lru_cache

import numpy as np
from scipy.special import chdtri, log_ndtr, ndtr

from psycore.numerics.arrays import TINY, Array

RANGES = np.linspace(0, 50, 5001)
SCORES = np.linspace(-7.5, 7.5, 121)
BELOW_ONE = 1 - 1e-16  # the nearest float, which keeps log(1 − share) finite


def tukey_p(t: Array, means: int, df: Array) -> Array:
    """P(Q > √2 |t|) for the range Q of `means` means."""
    return _tail(np.sqrt(2) * np.abs(t), means, _scales(df))


def tukey_critical(means: int, df: Array) -> Array:
    """The |t| at which `tukey_p` is .05, by bisection of its logarithm."""
    scales = _scales(df)
    lower = np.zeros(len(df))
    upper = np.full(len(df), 8.0)
    for _ in range(30):
        middle = (lower + upper) / 2
        short = _tail(np.exp(middle), means, scales) > 0.05
        lower = np.where(short, middle, lower)
        upper = np.where(short, upper, middle)
    return np.exp(upper) / np.sqrt(2)


def _scales(df: Array) -> Array:
    """Quantiles of s/σ at evenly spaced normal scores, on which the trapezoid rule is nearly exact."""
    df = np.minimum(df, 1e9)[:, None]
    return np.sqrt(chdtri(df, ndtr(SCORES)) / df)


def _tail(q: Array, means: int, scales: Array) -> Array:
    weights = np.exp(-(SCORES**2) / 2)
    return np.minimum(
        np.exp(np.interp(q[:, None] * scales, RANGES, _log_range_tail(means))) @ weights / weights.sum(), 1
    )


@lru_cache(maxsize=16)
def _log_range_tail(k: int) -> Array:
    """log P(range > w) = log k ∫ φ(z) {Φ(z)ᵏ⁻¹ − [Φ(z) − Φ(z − w)]ᵏ⁻¹} dz, on a grid that follows w / 2."""
    z = RANGES[:, None] / 2 + np.linspace(-8, 8, 81)
    top = log_ndtr(z)
    share = np.minimum(np.exp(log_ndtr(z - RANGES[:, None]) - top), BELOW_ONE)
    density = np.exp((k - 1) * top - z**2 / 2) * -np.expm1((k - 1) * np.log1p(-share))
    return np.log(k * 0.2 / np.sqrt(2 * np.pi) * density.sum(axis=1) + TINY)
