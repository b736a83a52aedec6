"""A reaction time as a normal bulk (μ, σ) plus an exponential tail (τ)."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from psycore.mixed.families.base import Etas, Family, Observed, Parameter, Start, Terms
from psycore.mixed.families.gaussian import SIGMA
from psycore.mixed.families.links import LOG, exp, normal_tail
from psycore.numerics.arrays import Array

NEGLIGIBLE = 0.01  # a σ or τ of this share of the SD is as good as none


class ExGaussian(Family):
    name = "ex-gaussian"
    title = "ex-Gaussian"
    links = ("identity",)
    first = "mu", "bulk"
    others = SIGMA, Parameter("tau", LOG, "slow tail")
    in_units = "mu", "sigma", "tau"

    def starts(self, observed: Observed) -> Sequence[Start]:
        """In most reaction times the tail holds about two thirds of the variance."""
        sd = float(observed.y.std())
        lowest = np.log(NEGLIGIBLE * sd)
        sigma, tau = Start(np.log(0.4 * sd), lowest=lowest), Start(np.log(0.7 * sd), lowest=lowest)
        return Start(observed.y - 0.7 * sd, sd, spread=0.3), sigma, tau

    def terms(self, eta: Etas, observed: Observed) -> Terms:
        """−log τ + k²/2 − zk + log Φ(z − k), with z = (y − μ)/σ and k = σ/τ."""
        precision, k = exp(-eta[1]), exp(eta[1] - eta[2])
        z = (observed.y - eta[0]) * precision
        log_share, ratio, bend = normal_tail(z - k)
        excess = ratio - k  # of the slope of log Φ over that of the exponential
        total = z + k
        return Terms(
            k * (k / 2 - z) - eta[2] + log_share,
            (-excess * precision, k * k - ratio * total, k * (z + excess) - 1),
            (
                (bend * precision**2, (bend * total - ratio) * precision, k * (1 - bend) * precision),
                (bend * total**2 - ratio * (z - k) - 2 * k * k, k * (k - excess - bend * total)),
                (k * (z + excess - k * (1 - bend)),),
            ),
        )

    def constant(self, observed: Observed) -> Array | float:
        return 0.0

    def cdf(self, eta: Etas, observed: Observed) -> Array:
        """Φ(z) − τ f(y)."""
        return ndtr((observed.y - eta[0]) / exp(eta[1])) - np.exp(eta[2] + self.terms(eta, observed).log_density)

    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        shape = eta[0].shape
        return eta[0] + exp(eta[1]) * rng.standard_normal(shape) + exp(eta[2]) * rng.standard_exponential(shape)

    def location(self, eta: Etas) -> Array:
        return eta[0] + exp(eta[2])

    def mean(self, eta: Etas, given: Sequence[Array] = ()) -> Array:
        return self.location(eta)

    def variance(self, eta: Etas, observed: Observed) -> Array:
        return exp(2 * eta[1]) + exp(2 * eta[2])
