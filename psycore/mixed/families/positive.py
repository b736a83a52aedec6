"""What the gamma and inverse Gaussian families share: a positive mean on a log or an identity link."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from psycore.mixed.families.base import Etas, Family, Observed, Parameter, Start, Terms
from psycore.mixed.families.links import LOG
from psycore.mixed.families.outcomes import Outcome, Written
from psycore.numerics.arrays import Array

LEAST_MEAN = 1e-3  # of the usual mean: positive, and nothing beside it


class PositiveMean(Family):
    links = "log", "identity"
    others = (Parameter("shape", LOG, "consistency"),)

    @abstractmethod
    def by_log_mean(self, ratio: Array, log_shape: Array, y: Array) -> Terms:
        """The terms in (log μ, log shape), given y/μ."""

    @abstractmethod
    def shape_for(self, mean: float, variance: float) -> float: ...

    def read(self, written: Written) -> Outcome:
        return written.positive(self.title)

    def starts(self, observed: Observed) -> Sequence[Start]:
        mean, sd = float(observed.y.mean()), float(observed.y.std())
        change = min(sd, mean / 2)  # a larger one could make an identity link's mean negative
        first = Start(mean, change, 0.35) if self.link == "identity" else Start(np.log(mean), sd / mean, 0.35)
        return first, Start(np.log(self.shape_for(mean, 0.7 * sd**2)))

    def terms(self, eta: Etas, observed: Observed) -> Terms:
        mean = self.mean(eta)
        found = self.by_log_mean(observed.y / np.where(mean > 0, mean, np.nan), eta[1], observed.y)
        if self.link == "log":
            return found
        (score, shape_score), ((weight, mixed), shape_weight) = found.score, found.weight
        weights = ((weight + score) / mean**2, mixed / mean), shape_weight
        return Terms(found.log_density, (score / mean, shape_score), weights)

    def latent_variance(self, eta: Etas, observed: Observed) -> float:
        variance = self.variance(eta, observed)
        return float(np.mean(variance if self.link == "identity" else np.log1p(variance / self.mean(eta) ** 2)))

    def drawn_mean(self, eta: Etas) -> Array:
        """On an identity link, a new group's effects can take the mean below zero. It then stays just above."""
        mean = self.mean(eta)
        return np.maximum(mean, LEAST_MEAN * np.median(np.abs(mean))) if self.link == "identity" else mean
