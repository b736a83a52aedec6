"""A count of independent events."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaincc, gammaln

from psycore.mixed.families.base import Etas, Family, Observed, Start, Terms
from psycore.mixed.families.links import exp
from psycore.mixed.families.outcomes import Outcome, Written
from psycore.numerics.arrays import Array

LARGEST_RATE = 1e12  # the largest count that a table may hold


class Poisson(Family):
    name = "poisson"
    title = "Poisson"
    links = ("log",)
    discrete = True
    dispersed = False

    def read(self, written: Written) -> Outcome:
        return written.counts()

    def starts(self, observed: Observed) -> Sequence[Start]:
        steadied = np.log(observed.y + observed.y.mean() / 2)
        return (Start(steadied - steadied.mean() + np.log(observed.y.mean()), spread=0.4),)

    def terms(self, eta: Etas, observed: Observed) -> Terms:
        """y log μ − μ."""
        mean = exp(eta[0])
        return Terms(observed.y * eta[0] - mean, (observed.y - mean,), ((mean,),))

    def constant(self, observed: Observed) -> Array | float:
        return -gammaln(observed.y + 1)

    def cdf(self, eta: Etas, observed: Observed) -> Array:
        return gammaincc(observed.y + 1, exp(eta[0]))

    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        return rng.poisson(np.minimum(exp(eta[0]), LARGEST_RATE)).astype(float)

    def variance(self, eta: Etas, observed: Observed) -> Array:
        return exp(eta[0])

    def latent_variance(self, eta: Etas, observed: Observed) -> float:
        """log(1 + CV²) at the mean count (Nakagawa, Johnson and Schielzeth, 2017)."""
        mean = observed.y.mean()
        return float(np.log1p(np.mean(self.variance([np.log(mean), *eta[1:]], observed)) / mean**2))

    def harmless(self, designs: Sequence[Array], observed: Observed) -> Array | None:
        """η may rise nowhere, and fall only where nothing was counted."""
        return np.vstack([designs[0][observed.y > 0], -designs[0]])
