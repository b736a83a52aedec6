"""The shapes G(z) between 0 and 1 that curves are made of: six sigmoids, and the bell."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit, ndtr, ndtri

from psycore.numerics.arrays import Array

LARGEST_EXPONENT = 700  # exp(±700) is still a float


class Sigmoid(NamedTuple):
    title: str
    tails: Callable[[Array], tuple[Array, Array]]  # G and 1 − G, each accurate where it is tiny
    density: Callable[[Array], tuple[Array, Array]]  # G′ and G″
    quantile: Callable[[ArrayLike], Array]

    def reach(self, lower: float, upper: float) -> float:
        return float(self.quantile(upper) - self.quantile(lower))


def _mirrored(z: Array, small: Array) -> tuple[Array, Array]:
    above = z > 0
    rest = 1 - 2 * small
    return small + above * rest, small + ~above * rest


def _gauss_tails(z: Array) -> tuple[Array, Array]:
    return _mirrored(z, ndtr(-np.abs(z)))


def _gauss_density(z: Array) -> tuple[Array, Array]:
    density = np.exp(-np.minimum(z * z / 2, LARGEST_EXPONENT)) / np.sqrt(2 * np.pi)
    return density, -z * density


def _logistic_tails(z: Array) -> tuple[Array, Array]:
    odds = np.exp(np.clip(z, -LARGEST_EXPONENT, LARGEST_EXPONENT))
    upper = 1 / (1 + odds)
    return odds * upper, upper


def _logistic_density(z: Array) -> tuple[Array, Array]:
    lower, upper = _logistic_tails(z)
    return lower * upper, lower * upper * (upper - lower)


def _gumbel_rate(z: Array) -> Array:
    return np.exp(np.clip(z, -LARGEST_EXPONENT, np.log(LARGEST_EXPONENT)))


def _gumbel_tails(z: Array) -> tuple[Array, Array]:
    rate = _gumbel_rate(z)
    return -np.expm1(-rate), np.exp(-rate)


def _gumbel_density(z: Array) -> tuple[Array, Array]:
    rate = _gumbel_rate(z)
    density = rate * np.exp(-rate)
    return density, density * (1 - rate)


def _gumbel_quantile(p: ArrayLike) -> Array:
    return np.log(-np.log1p(np.negative(p)))


def _reverse_tails(z: Array) -> tuple[Array, Array]:
    upper, lower = _gumbel_tails(-z)
    return lower, upper


def _reverse_density(z: Array) -> tuple[Array, Array]:
    density, slope = _gumbel_density(-z)
    return density, -slope


def _reverse_quantile(p: ArrayLike) -> Array:
    return -np.log(-np.log(p))


def _cauchy_tails(z: Array) -> tuple[Array, Array]:
    return _mirrored(z, np.arctan2(1, np.abs(z)) / np.pi)


def _cauchy_density(z: Array) -> tuple[Array, Array]:
    density = 1 / (np.pi * (1 + z * z))
    return density, -2 * np.pi * z * density**2


def _cauchy_quantile(p: ArrayLike) -> Array:
    return np.tan(np.pi * np.subtract(p, 0.5))


def _bell_tails(z: Array) -> tuple[Array, Array]:
    exponent = -np.minimum(z * z / 2, LARGEST_EXPONENT)
    return np.exp(exponent), -np.expm1(exponent)


def _bell_density(z: Array) -> tuple[Array, Array]:
    height, _ = _bell_tails(z)
    return -z * height, (z * z - 1) * height


def _bell_quantile(p: ArrayLike) -> Array:
    """On the rising side."""
    return -np.sqrt(-2 * np.log(p))


_GUMBEL = Sigmoid("Gumbel", _gumbel_tails, _gumbel_density, _gumbel_quantile)
SIGMOIDS = {
    "gauss": Sigmoid("cumulative Gaussian", _gauss_tails, _gauss_density, ndtri),
    "logistic": Sigmoid("logistic", _logistic_tails, _logistic_density, logit),
    "weibull": _GUMBEL._replace(title="Weibull"),  # the Gumbel, on a log axis
    "gumbel": _GUMBEL,
    "reverse-gumbel": Sigmoid("reverse Gumbel", _reverse_tails, _reverse_density, _reverse_quantile),
    "cauchy": Sigmoid("Cauchy (heavy-tailed)", _cauchy_tails, _cauchy_density, _cauchy_quantile),
}
BELL = Sigmoid("Gaussian bell", _bell_tails, _bell_density, _bell_quantile)  # exp(−z²/2)
