"""A positive measurement whose SD is proportional to its mean."""

import numpy as np
from scipy.special import digamma, gammainc, gammaln

from psycore.mixed.families.base import Etas, Observed, Terms
from psycore.mixed.families.links import exp
from psycore.mixed.families.positive import PositiveMean
from psycore.numerics.arrays import Array
from psycore.numerics.special import trigamma


class Gamma(PositiveMean):
    name = "gamma"
    title = "gamma"

    def shape_for(self, mean: float, variance: float) -> float:
        return mean**2 / variance

    def by_log_mean(self, ratio: Array, log_shape: Array, y: Array) -> Terms:
        """a (log a + log r − r) − log Γ(a), with r = y/μ and shape a."""
        shape = exp(log_shape)
        kernel = shape * (log_shape + np.log(ratio) - ratio)
        score = shape * (ratio - 1)
        shape_score = kernel + shape * (1 - digamma(shape))
        shape_weight = shape * (shape * trigamma(shape) - 1) - shape_score
        return Terms(kernel - gammaln(shape), (score, shape_score), ((shape * ratio, -score), (shape_weight,)))

    def constant(self, observed: Observed) -> Array | float:
        return -np.log(observed.y)

    def cdf(self, eta: Etas, observed: Observed) -> Array:
        shape = exp(eta[1])
        return gammainc(shape, shape * observed.y / self.mean(eta))

    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        shape = exp(eta[1])
        return rng.gamma(shape, self.drawn_mean(eta) / shape)

    def variance(self, eta: Etas, observed: Observed) -> Array:
        return self.mean(eta) ** 2 / exp(eta[1])
