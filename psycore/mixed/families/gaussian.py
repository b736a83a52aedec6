"""A measurement with normal noise, whose SD may have a formula of its own."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.special import ndtr

from psycore.mixed.families.base import Etas, Family, Observed, Parameter, Start, Terms
from psycore.mixed.families.links import LOG, exp
from psycore.numerics.arrays import Array

SIGMA = Parameter("sigma", LOG, "spread")


class Gaussian(Family):
    name = "gaussian"
    title = "linear"
    links = ("identity",)
    others = (SIGMA,)
    in_units: ClassVar[tuple[str, ...]] = "mean", "sigma"

    def starts(self, observed: Observed) -> Sequence[Start]:
        sd = float(observed.y.std())
        return Start(observed.y, sd, spread=0.35), Start(np.log(0.8 * sd))

    def terms(self, eta: Etas, observed: Observed) -> Terms:
        """−log σ − z²/2, with z = (y − μ)/σ."""
        precision = exp(-eta[1])
        z = (observed.y - eta[0]) * precision
        square = z * z
        pull = z * precision
        return Terms(-eta[1] - square / 2, (pull, square - 1), ((precision**2, 2 * pull), (2 * square,)))

    def constant(self, observed: Observed) -> Array | float:
        return -np.log(2 * np.pi) / 2

    def cdf(self, eta: Etas, observed: Observed) -> Array:
        return ndtr((observed.y - eta[0]) / exp(eta[1]))

    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        return eta[0] + exp(eta[1]) * rng.standard_normal(eta[0].shape)

    def variance(self, eta: Etas, observed: Observed) -> Array:
        return exp(2 * eta[1])
