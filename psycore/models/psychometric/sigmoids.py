"""The shapes G(z) between 0 and 1. A curve is ψ = guess + (1 − guess − lapse) G(a + bt), and falls if b < 0."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit, ndtr, ndtri

from psycore.numerics.arrays import Array


class Sigmoid(NamedTuple):
    title: str
    tails: Callable[[Array], tuple[Array, Array]]  # G and 1 − G, each accurate where it is tiny
    density: Callable[[Array], tuple[Array, Array]]  # G′ and G″
    quantile: Callable[[Any], Array]

    def reach(self, lower: float, upper: float) -> float:
        return float(self.quantile(upper) - self.quantile(lower))


def _mirrored(z: Array, small: Array) -> tuple[Array, Array]:
    above = z > 0
    rest = 1 - 2 * small
    return small + above * rest, small + ~above * rest


def _gauss_density(z: Array) -> tuple[Array, Array]:
    density = np.exp(-np.minimum(z * z, 1400) / 2) / np.sqrt(2 * np.pi)
    return density, -z * density


def _logistic_tails(z: Array) -> tuple[Array, Array]:
    odds = np.exp(np.clip(z, -700, 700))
    upper = 1 / (1 + odds)
    return odds * upper, upper


def _logistic_density(z: Array) -> tuple[Array, Array]:
    lower, upper = _logistic_tails(z)
    return lower * upper, lower * upper * (upper - lower)


def _gumbel_tails(z: Array) -> tuple[Array, Array]:
    rate = np.exp(np.clip(z, -700, 6.55))
    return -np.expm1(-rate), np.exp(-rate)


def _gumbel_density(z: Array) -> tuple[Array, Array]:
    rate = np.exp(np.clip(z, -700, 6.55))
    density = rate * np.exp(-rate)
    return density, density * (1 - rate)


def _reverse_density(z: Array) -> tuple[Array, Array]:
    density, slope = _gumbel_density(-z)
    return density, -slope


def _cauchy_density(z: Array) -> tuple[Array, Array]:
    density = 1 / (np.pi * (1 + z * z))
    return density, -2 * np.pi * z * density**2


_GUMBEL = Sigmoid("Gumbel", _gumbel_tails, _gumbel_density, lambda p: np.log(-np.log1p(-p)))
SIGMOIDS = {
    "gauss": Sigmoid("cumulative Gaussian", lambda z: _mirrored(z, ndtr(-np.abs(z))), _gauss_density, ndtri),
    "logistic": Sigmoid("logistic", _logistic_tails, _logistic_density, logit),
    "weibull": _GUMBEL._replace(title="Weibull"),  # the Gumbel, on a log axis
    "gumbel": _GUMBEL,
    "reverse-gumbel": Sigmoid(
        "reverse Gumbel", lambda z: _gumbel_tails(-z)[::-1], _reverse_density, lambda p: -_GUMBEL.quantile(1 - p)
    ),
    "cauchy": Sigmoid(
        "Cauchy (heavy-tailed)",
        lambda z: _mirrored(z, np.arctan2(1, np.abs(z)) / np.pi),
        _cauchy_density,
        lambda p: np.tan(np.pi * (p - 0.5)),
    ),
}
