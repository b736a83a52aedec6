"""A measurement with heavy tails: Student's t, with its degrees of freedom ν estimated."""

from collections.abc import Sequence

import numpy as np
from scipy.special import digamma, gammaln, stdtr

from psycore.mixed.families.base import Etas, Family, Observed, Parameter, Start, Terms
from psycore.mixed.families.gaussian import SIGMA
from psycore.mixed.families.links import LOG, exp
from psycore.numerics.arrays import Array
from psycore.numerics.special import trigamma

FEWEST_DF = 1.0  # Cauchy's distribution; below it, tied values make the likelihood infinite
MOST_DF = 1000.0  # no experiment tells this from a normal distribution


class Student(Family):
    name = "student"
    title = "Student-t"
    extends = "gaussian"
    links = ("identity",)
    first = "centre", "centre"
    others = SIGMA, Parameter("nu", LOG, "lightness of the tails")
    in_units = "centre", "sigma"

    def starts(self, observed: Observed) -> Sequence[Start]:
        y = observed.y
        low, middle, high = np.quantile(y, [0.02, 0.5, 0.98])
        tame = np.clip(y, low, high) if low < high else y  # so that an outlier does not set the scale
        sd = float(np.sqrt(np.mean((tame - middle) ** 2)))
        nu = Start(np.log(7), lowest=np.log(FEWEST_DF), highest=np.log(MOST_DF))
        return Start(tame, sd, spread=0.35), Start(np.log(0.7 * sd)), nu

    def terms(self, eta: Etas, observed: Observed) -> Terms:
        """log Γ((ν + 1)/2) − log Γ(ν/2) − ½ log ν − log σ − (ν + 1)/2 · log(1 + z²/ν)."""
        precision, nu = exp(-eta[1]), exp(eta[2])
        z = (observed.y - eta[0]) * precision
        square = z * z
        stretch = np.log1p(square / nu)
        share = nu / (nu + square)
        trust = share * (1 + 1 / nu)  # (ν + 1)/(ν + z²): how much the row counts
        trust_slope = share * share * (square - 1) / nu  # in log ν
        pull = z * precision
        half, above = nu / 2, (nu + 1) / 2
        gap = half * (digamma(above) - digamma(half) - stretch)
        gap_slope = gap + half**2 * (trigamma(above) - trigamma(half)) + share * square / 2
        return Terms(
            gammaln(above) - gammaln(half) - eta[2] / 2 - eta[1] - above * stretch,
            (trust * pull, trust * square - 1, gap + (trust * square - 1) / 2),
            (
                (trust * (2 * share - 1) * precision**2, 2 * trust * share * pull, -trust_slope * pull),
                (2 * trust * share * square, -trust_slope * square),
                (-gap_slope - trust_slope * square / 2,),
            ),
        )

    def constant(self, observed: Observed) -> Array | float:
        return -np.log(np.pi) / 2

    def cdf(self, eta: Etas, observed: Observed) -> Array:
        return stdtr(exp(eta[2]), (observed.y - eta[0]) / exp(eta[1]))

    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        return eta[0] + exp(eta[1]) * rng.standard_t(exp(eta[2]), eta[0].shape)

    def variance(self, eta: Etas, observed: Observed) -> Array:
        """There is none for ν ≤ 2."""
        nu = exp(eta[2])
        return exp(2 * eta[1]) * nu / np.where(nu > 2, nu - 2, np.nan)
