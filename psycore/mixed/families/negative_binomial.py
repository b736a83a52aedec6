"""A count that varies more than Poisson's does."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betainc, expit

from psycore.mixed.families.base import Etas, Observed, Parameter, Start, Terms
from psycore.mixed.families.links import LOG, exp
from psycore.mixed.families.poisson import Poisson
from psycore.numerics.arrays import Array
from psycore.numerics.special import log_rising

AS_POISSON = 1e4  # a shape of this many times the mean adds 0.01% to the variance


class NegativeBinomial(Poisson):
    name = "negative-binomial"
    title = "negative binomial"
    extends = "poisson"
    others = (Parameter("shape", LOG, "consistency"),)
    dispersed = True

    def starts(self, observed: Observed) -> Sequence[Start]:
        mean = observed.y.mean()
        extra = max(observed.y.var() - mean, 0.1 * mean)
        shape = Start(np.log(1.5 * mean**2 / extra), highest=np.log(AS_POISSON * max(mean, 1)))
        return *super().starts(observed), shape

    def terms(self, eta: Etas, observed: Observed) -> Terms:
        """log Γ(y + a) − log Γ(a) + y log p + a log(1 − p), with p = μ/(a + μ) and shape a."""
        y, shape = observed.y, exp(eta[1])
        odds = exp(eta[0] - eta[1])
        log_total = np.log1p(odds)
        p = odds / (1 + odds)
        rising, rising_slope, rising_bend = log_rising(shape, y)
        score = y - (y + shape) * p
        weight = (y + shape) * p / (1 + odds)
        mixed = shape * p - weight
        gap = shape * (rising_slope - log_total)
        return Terms(
            rising + y * (eta[0] - eta[1]) - (y + shape) * log_total,
            (score, gap - score),
            ((weight, mixed), (-gap - shape**2 * rising_bend - shape * p - mixed,)),
        )

    def cdf(self, eta: Etas, observed: Observed) -> Array:
        return betainc(exp(eta[1]), observed.y + 1, expit(eta[1] - eta[0]))

    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        rate = rng.gamma(exp(eta[1]), exp(eta[0] - eta[1]))
        return super().sample([np.log(np.maximum(rate, np.finfo(float).tiny))], observed, rng)

    def variance(self, eta: Etas, observed: Observed) -> Array:
        return exp(eta[0]) * (1 + exp(eta[0] - eta[1]))
