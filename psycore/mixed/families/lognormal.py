"""A positive measurement whose logarithm is normal."""

from collections.abc import Sequence

import numpy as np

from psycore.mixed.families.base import Etas, Observed, Start, Terms
from psycore.mixed.families.gaussian import Gaussian
from psycore.mixed.families.links import exp
from psycore.mixed.families.outcomes import Outcome, Written
from psycore.numerics.arrays import Array


class Lognormal(Gaussian):
    name = "lognormal"
    title = "lognormal"
    first = "mu", "mean logarithm"
    in_units = ()

    def read(self, written: Written) -> Outcome:
        return written.positive(self.title)

    def starts(self, observed: Observed) -> Sequence[Start]:
        return super().starts(_logged(observed))

    def terms(self, eta: Etas, observed: Observed) -> Terms:
        return super().terms(eta, _logged(observed))

    def constant(self, observed: Observed) -> Array | float:
        return super().constant(observed) - np.log(observed.y)

    def cdf(self, eta: Etas, observed: Observed) -> Array:
        return super().cdf(eta, _logged(observed))

    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        return exp(super().sample(eta, observed, rng))

    def location(self, eta: Etas) -> Array:
        return eta[0] + exp(2 * eta[1]) / 2

    def mean(self, eta: Etas, given: Sequence[Array] = ()) -> Array:
        return exp(self.location(eta))

    def variance(self, eta: Etas, observed: Observed) -> Array:
        return self.mean(eta) ** 2 * (exp(exp(2 * eta[1])) - 1)

    def latent_variance(self, eta: Etas, observed: Observed) -> float:
        return float(np.mean(exp(2 * eta[1])))


def _logged(observed: Observed) -> Observed:
    return observed._replace(y=np.log(observed.y))
