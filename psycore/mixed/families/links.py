"""Binomial and Poisson outcomes, as functions of the linear predictor η."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, ndtr

from psycore.numerics.arrays import Array


class Terms(NamedTuple):
    log_likelihood: Array  # without its constant
    score: Array  # first derivative
    weight: Array  # minus the second derivative
    weight_slope: Array


class Link(NamedTuple):
    terms: Callable[[Array, Array, Array], Terms]  # of η, the count y and the trials n
    mean: Callable[[Array], Array]  # for one trial
    mean_slope: Callable[[Array], Array]
    latent_variance: float  # of the residual on the link scale


def _logit(eta: Array, y: Array, n: Array) -> Terms:
    tail = np.exp(-np.abs(eta))
    larger = 1 / (1 + tail)
    lean = np.copysign(larger - 0.5, eta)  # p − ½
    weight = n * tail * larger**2
    return Terms(y * eta - n * (np.maximum(eta, 0) + np.log1p(tail)), y - n * (0.5 + lean), weight, -2 * lean * weight)


def _probit(eta: Array, y: Array, n: Array) -> Terms:
    def side(z: Array, count: Array) -> tuple[Array, ...]:
        log_p = log_ndtr(z)
        ratio = np.exp(-(z**2) / 2 - log_p) / np.sqrt(2 * np.pi)
        weight = ratio * (z + ratio)
        return count * log_p, count * ratio, count * weight, count * (ratio - weight * (z + 2 * ratio))

    eta = np.clip(eta, -1e3, 1e3)
    yes, no = side(eta, y), side(-eta, n - y)
    return Terms(yes[0] + no[0], yes[1] - no[1], yes[2] + no[2], yes[3] - no[3])


def _log(eta: Array, y: Array, n: Array) -> Terms:
    mean = n * _exp(eta)
    return Terms(y * eta - mean, y - mean, mean, mean)


def _exp(eta: Array) -> Array:
    return np.exp(np.minimum(eta, 200))


LINKS = {
    "logit": Link(_logit, expit, lambda eta: expit(eta) * expit(-eta), np.pi**2 / 3),
    "probit": Link(_probit, ndtr, lambda eta: np.exp(-(eta**2) / 2) / np.sqrt(2 * np.pi), 1.0),
    "log": Link(_log, _exp, _exp, np.nan),
}
