"""The time that a drifting accumulator takes to reach its bound."""

import numpy as np
from scipy.special import log_ndtr, ndtr

from psycore.mixed.families.base import Etas, Observed, Terms
from psycore.mixed.families.links import exp
from psycore.mixed.families.positive import PositiveMean
from psycore.numerics.arrays import Array


class InverseGaussian(PositiveMean):
    name = "inverse-gaussian"
    title = "inverse Gaussian"

    def shape_for(self, mean: float, variance: float) -> float:
        return mean**3 / variance

    def by_log_mean(self, ratio: Array, log_shape: Array, y: Array) -> Terms:
        """½ log λ − λ (r − 1)²/2y, with r = y/μ and shape λ."""
        sharpness = exp(log_shape) / y
        excess = ratio - 1
        misfit = sharpness * excess**2 / 2
        score = sharpness * ratio * excess
        weight = sharpness * ratio * (ratio + excess)
        return Terms(log_shape / 2 - misfit, (score, 0.5 - misfit), ((weight, -score), (misfit,)))

    def constant(self, observed: Observed) -> Array | float:
        return -np.log(2 * np.pi * observed.y**3) / 2

    def cdf(self, eta: Etas, observed: Observed) -> Array:
        mean, shape = self.mean(eta), exp(eta[1])
        root, ratio = np.sqrt(shape / observed.y), observed.y / mean
        return ndtr(root * (ratio - 1)) + np.exp(2 * shape / mean + log_ndtr(-root * (ratio + 1)))

    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        return rng.wald(self.drawn_mean(eta), exp(eta[1]))

    def variance(self, eta: Etas, observed: Observed) -> Array:
        return self.mean(eta) ** 3 / exp(eta[1])
