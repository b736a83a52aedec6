"""A rating: a latent value, cut into ordered categories. P(y ≤ j) = F((cⱼ − η)/σ)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import helmert

from psycore.mixed.families.base import Etas, Family, Observed, Parameter, Start, Terms
from psycore.mixed.families.links import LATENTS, LINKS, LOG, exp
from psycore.mixed.families.outcomes import Outcome, Written
from psycore.numerics.arrays import Array

FAR = 500.0  # stands for an infinite cutpoint: F is exactly 1 there, and products with its density are 0


@dataclass(frozen=True)
class Ordinal(Family):
    """Inside, the cutpoints sum to zero and η keeps its intercept, so that no predictor's origin matters."""

    name = "ordinal"
    title = "ordinal"
    links = ("logit", "probit")
    first = "latent", "latent value"
    others = (Parameter("sigma", LOG, "latent spread", anchored=True),)
    discrete = True
    dispersed = False

    scores: tuple[float, ...] = ()  # what each category counts for in a mean rating

    @property
    def basis(self) -> Array:
        """(cutpoints, constants)."""
        return helmert(len(self.scores) - 1).T

    def read(self, written: Written) -> Outcome:
        return written.ratings()

    def for_outcome(self, outcome: Outcome) -> Self:
        """Numbers in rising order count as themselves; anything else as 1, 2, 3, …"""
        values = [float(each) if isinstance(each, int | float) else np.nan for each in outcome.categories]
        rising = bool((np.diff(values) > 0).all())
        return replace(self, scores=tuple(values if rising else range(1, len(values) + 1)))

    def starts(self, observed: Observed) -> Sequence[Start]:
        cutpoints = self._marginal_cutpoints(observed)
        middles = np.convolve([cutpoints[0] - 1, *cutpoints, cutpoints[-1] + 1], [0.5, 0.5], "valid")
        return Start(middles[observed.y.astype(int)] - cutpoints.mean(), spread=0.6), Start(0.0)

    def constant_start(self, observed: Observed) -> Array:
        return self._marginal_cutpoints(observed) @ self.basis

    def constant_designs(self, y: Array) -> list[Array]:
        """Each row's upper and lower cutpoint."""
        padded, place = np.pad(self.basis, [(1, 1), (0, 0)]), y.astype(int)
        return [padded[place + 1], padded[place]]

    def terms(self, eta: Etas, observed: Observed) -> Terms:
        """log(F(a) − F(b)), with a and b the upper and lower cutpoint less η, over σ."""
        cdf, (density, decay, _) = LINKS[self.link].inverse, LATENTS[self.link]
        precision = exp(-eta[1])
        a = np.where(observed.y == len(self.scores) - 1, FAR, (eta[2] - eta[0]) * precision)
        b = np.where(observed.y == 0, -FAR, (eta[3] - eta[0]) * precision)
        side = np.where(a + b > 0, -1, 1)  # in the upper tail the difference would cancel
        chance = side * (cdf(side * a) - cdf(side * b))
        up, down = density(a) / chance, -density(b) / chance
        aa, ab, bb = up * (up + decay(a)), up * down, down * (down + decay(b))
        stretch_a, stretch_b = aa * a + ab * b - up, ab * a + bb * b - down  # how σ meets each cutpoint
        aa, ab, bb = (part * precision**2 for part in (aa, ab, bb))
        return Terms(
            np.log(chance),
            (-(up + down) * precision, -(up * a + down * b), up * precision, down * precision),
            (
                (aa + 2 * ab + bb, (stretch_a + stretch_b) * precision, -aa - ab, -ab - bb),
                (a * stretch_a + b * stretch_b, -stretch_a * precision, -stretch_b * precision),
                (aa, ab),
                (bb,),
            ),
        )

    def constant(self, observed: Observed) -> Array | float:
        return 0.0

    def chances(self, eta: Etas) -> Array:
        """Of each category, along a new last axis."""
        return np.diff(self._cumulative(eta), prepend=0, append=1)

    def cdf(self, eta: Etas, observed: Observed) -> Array:
        return (self.chances(eta) * (np.arange(len(self.scores)) <= observed.y[..., None])).sum(axis=-1)

    def sample(self, eta: Etas, observed: Observed, rng: np.random.Generator) -> Array:
        return (self._cumulative(eta) < rng.random((*eta[0].shape, 1))).sum(axis=-1, dtype=float)

    def mean(self, eta: Etas, given: Sequence[Array] = ()) -> Array:
        return self.chances(eta) @ self.scores

    def variance(self, eta: Etas, observed: Observed) -> Array:
        return np.vecdot(self.chances(eta), (self.scores - self.mean(eta)[..., None]) ** 2)

    def scored(self, y: Array) -> Array:
        return np.array(self.scores, float)[y.astype(int)]

    def latent_variance(self, eta: Etas, observed: Observed) -> float:
        return LATENTS[self.link].variance * float(np.mean(exp(2 * eta[1])))

    def harmless(self, designs: Sequence[Array], observed: Observed) -> Array | None:
        """A row's upper cutpoint may only move up from it, and its lower one down."""
        latent, _, upper, lower = designs
        return np.vstack([(upper - latent)[observed.y < len(self.scores) - 1], (latent - lower)[observed.y > 0]])

    def _cumulative(self, eta: Etas) -> Array:
        cutpoints = sum(
            (np.multiply.outer(value, column) for value, column in zip(eta[2:], self.basis.T, strict=True)), 0
        )
        return LINKS[self.link].inverse((cutpoints - eta[0][..., None]) * exp(-eta[1])[..., None])

    def _marginal_cutpoints(self, observed: Observed) -> Array:
        shares = np.cumsum(np.bincount(observed.y.astype(int)))[:-1] / len(observed.y)
        return LINKS[self.link].forward(shares)
