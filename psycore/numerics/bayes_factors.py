"""Default Bayes factors of a t test and of a correlation, as logarithms. `width` multiplies the prior's scale."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, hyp2f1, logsumexp

from psycore.numerics.arrays import Array

D_SCALE = math.sqrt(0.5)  # of the Cauchy prior on d
CORRELATION_SCALE = 1 / 3  # κ: (ρ + 1) / 2 is beta(1/κ, 1/κ)
STEP = 0.1
LOG_G = np.arange(-20, 80, STEP)  # the integrand is smooth, and has died out at both ends
HIGHEST_R = 1 - 1e-9  # the likelihood of a perfect correlation has no finite integral


def log_g_prior(log_g: Array, scale: ArrayLike) -> Array:
    """The log-density of log g, where g is inverse-gamma(½, scale² / 2), so that N(0, g) is Cauchy(0, scale)."""
    half = np.square(scale) / 2
    return (np.log(half / np.pi) - log_g) / 2 - half * np.exp(-log_g)


def of_t(t: float, size: float, df: float, width: float = 1) -> float:
    """The JZS factor: ∫ (1 + n g)^−½ [(ν + t² / (1 + n g)) / (ν + t²)]^−(ν + 1)/2 p(g) dg, for n = `size`."""
    if math.isnan(t):
        return math.nan
    spread = 1 + size * np.exp(LOG_G)
    ratio = -np.log(spread) / 2 - (df + 1) / 2 * np.log((df + t**2 / spread) / (df + t**2))
    return float(logsumexp(ratio + log_g_prior(LOG_G, D_SCALE * width)) + math.log(STEP))


def of_correlation(r: float, n: float, width: float = 1) -> float:
    """The likelihood of ρ is (1 − ρ²)^(n − 1)/2 (1 − ρ r)^−(n − 3/2) ₂F₁(½, ½; n − ½; (1 + ρ r) / 2)."""
    if math.isnan(r):
        return math.nan
    r = float(np.clip(r, -HIGHEST_R, HIGHEST_R))
    shape = 1 / (CORRELATION_SCALE * width)
    z, step = np.linspace(-14, 14, int(60 * math.sqrt(n + 2 * shape)), retstep=True)  # Fisher's, of SD 1/√n
    rho = np.tanh(z)
    log_gap = -2 * np.log(np.cosh(z))  # log(1 − ρ²), which is also log dρ/dz
    series = hyp2f1(0.5, 0.5, n - 0.5, (1 + rho * r) / 2) / hyp2f1(0.5, 0.5, n - 0.5, 0.5)
    likelihood = (n - 1) / 2 * log_gap - (n - 1.5) * np.log1p(-rho * r) + np.log(series)
    prior = shape * log_gap - betaln(0.5, shape)
    return float(logsumexp(likelihood + prior) + math.log(step))
