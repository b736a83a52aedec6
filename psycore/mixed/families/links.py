"""Links between a parameter and its linear predictor η, and the latent distributions behind two of them."""

from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, expit, logit, ndtr, ndtri

from psycore.numerics.arrays import Array, Elementwise

LARGEST_LOG = 200  # the exponential of this can still be squared


class Link(NamedTuple):
    name: str
    forward: Elementwise  # from the parameter to η
    inverse: Elementwise


class Latent(NamedTuple):
    """The symmetric distribution whose distribution function a link inverts."""

    density: Elementwise
    decay: Elementwise  # −f′/f
    variance: float


def exp(eta: Array) -> Array:
    return np.exp(np.minimum(eta, LARGEST_LOG))


def normal_tail(z: Array) -> tuple[Array, Array, Array]:
    """log Φ(z), its slope m = φ(z)/Φ(z), and minus its second derivative m(z + m). Exact far into the lower tail."""
    z = np.minimum(z, 25)  # Φ is 1 from here on, and erfcx would overflow
    scaled = erfcx(-z / np.sqrt(2))
    ratio = np.sqrt(2 / np.pi) / scaled
    return np.log(scaled / 2) - z**2 / 2, ratio, ratio * (z + ratio)


def _normal_density(z: Array) -> Array:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


def _logistic_density(z: Array) -> Array:
    tail = np.exp(-np.abs(z))
    return tail / (1 + tail) ** 2


def _logistic_decay(z: Array) -> Array:
    return np.tanh(z / 2)


IDENTITY = Link("identity", np.positive, np.positive)
LOG = Link("log", np.log, exp)
LOGIT = Link("logit", logit, expit)
PROBIT = Link("probit", ndtri, ndtr)
LINKS = {link.name: link for link in (IDENTITY, LOG, LOGIT, PROBIT)}
LATENTS = {
    "logit": Latent(_logistic_density, _logistic_decay, np.pi**2 / 3),
    "probit": Latent(_normal_density, np.positive, 1.0),
}
