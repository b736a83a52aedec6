"""Adaptive importance sampling on seeded Sobol points, for a posterior whose prior is standard normal."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, ndtri

from psycore.numerics.arrays import Array

DF = 6  # of the proposal's t components, whose heavy tails put many draws where interval ends are read
COMPONENTS = 4
BLOCK = 8192
MOST_BLOCKS = 16
ENOUGH = 6000  # effective draws


class Sample(NamedTuple):
    values: Array  # (dimensions, draws)
    weights: Array  # summing to 1

    @property
    def effective_size(self) -> float:
        return float(1 / (self.weights @ self.weights))

    def quantiles(self, values: Array, shares: ArrayLike) -> Array:
        """Of any function of the draws. Infinite values count as such; where any is NaN, so is the result."""
        order = np.argsort(values)
        places = np.searchsorted(np.cumsum(self.weights[order]), np.multiply(shares, 1 - 1e-9))
        return values[order[np.minimum(places, len(order) - 1)]] + (np.nan if np.isnan(values[order[-1]]) else 0)

    def resampled(self, count: int, rng: np.random.Generator) -> Array:
        """Equally weighted draws in random order."""
        places = np.searchsorted(np.cumsum(self.weights), (np.arange(count) + 0.5) / count)
        return self.values[:, rng.permutation(np.minimum(places, len(self.weights) - 1))]


class Mixture(NamedTuple):
    shares: Array
    means: Array  # (components, dimensions)
    roots: Array  # Cholesky factors of the scale matrices

    def draw(self, points: Array) -> Array:
        """From `_sobol`'s points: the first row picks the component."""
        draws = np.empty_like(points[1:])
        component = np.searchsorted(np.cumsum(self.shares)[:-1], points[0])
        for index, (mean, root) in enumerate(zip(self.means, self.roots, strict=True)):
            np.copyto(draws, root @ points[1:] + mean[:, None], where=component == index)
        return draws

    def densities(self, x: Array) -> Array:
        """(components, draws), each weighted by its share."""
        d, white = len(x), np.linalg.inv(self.roots) @ (x - self.means[:, :, None])
        constant = gammaln((DF + d) / 2) - gammaln(DF / 2) - d / 2 * np.log(DF * np.pi)
        height = self.shares * np.exp(constant) / self.roots.diagonal(0, 1, 2).prod(axis=1)
        return height[:, None] * np.exp(-(DF + d) / 2 * np.log1p(np.einsum("kdn,kdn->kn", white, white) / DF))


def importance_sample(log_likelihood: Callable[[Array], Array], dimensions: int, seed: int) -> Sample:
    """Anneal one component from the prior to the posterior, refine it into a mixture, then draw until there is enough."""

    def weigh(proposal: Mixture, points: Array) -> tuple[Array, Array]:
        x = proposal.draw(points)
        log_weights = log_likelihood(x) - np.einsum("dn,dn->n", x, x) / 2 - np.log(proposal.densities(x).sum(axis=0))
        return x, np.nan_to_num(log_weights, nan=-np.inf)

    proposal, points = (
        Mixture(np.ones(1), np.zeros((1, dimensions)), np.eye(dimensions)[None]),
        _sobol(dimensions, seed, 1),
    )
    for _ in range(30):
        x, log_weights = weigh(proposal, points[:, :1024])
        power = 1.0
        while (sample := _normalised(x, power * log_weights)).effective_size < 80 and power > 1e-12:
            power *= 0.6
        proposal = _fitted(sample, np.ones((1, x.shape[1])))
        if power == 1:
            break
    for start in (2048, 4096):
        proposal = _refined(_normalised(*weigh(proposal, points[:, start : start + 2048])), proposal)
    parts = []
    for block in range(MOST_BLOCKS):
        parts.append(
            weigh(proposal, _sobol(dimensions, seed, 1 << block.bit_length())[:, block * BLOCK : (block + 1) * BLOCK])
        )
        sample = _normalised(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))
        if sample.effective_size > ENOUGH and _tails_are_settled(sample):
            break
    return sample


def _tails_are_settled(sample: Sample) -> bool:
    """Whether the mass beyond each coordinate's 95% interval rests on enough draws."""
    for row in sample.values:
        lower, upper = sample.quantiles(row, [0.025, 0.975])
        if max(np.square(sample.weights[tail]).sum() for tail in (row <= lower, row >= upper)) > 0.025**2 / 250:
            return False
    return True


def _normalised(x: Array, log_weights: Array) -> Sample:
    weights = np.exp(log_weights - log_weights.max())
    return Sample(x, weights / weights.sum())


def _fitted(sample: Sample, membership: Array) -> Mixture:
    """Each component's weighted moments, drawn a little towards those of the whole so that none collapses."""
    x, weights = sample.values, membership * sample.weights
    shares = weights.sum(axis=1) + 1e-12
    means = weights @ x.T / shares[:, None]
    centred = x - means[:, :, None]
    scatter = (centred * weights[:, None]) @ centred.mT
    prior = 5 / sample.effective_size
    whole = scatter.sum(axis=0) + 1e-12 * np.eye(len(x))
    covariances = (scatter + prior * whole) / (shares + prior)[:, None, None]
    return Mixture((shares + 0.03) / (shares + 0.03).sum(), means, np.linalg.cholesky(0.9 * covariances))


def _refined(sample: Sample, proposal: Mixture) -> Mixture:
    """A few steps of weighted EM. Weights are capped, so that one lucky draw cannot capture a component."""
    capped = np.minimum(sample.weights, 0.01)
    sample = Sample(sample.values, capped / capped.sum())
    if len(proposal.shares) == 1:  # split by quartiles of the second coordinate, along which the shape changes most
        quartile = np.searchsorted(
            sample.quantiles(sample.values[1], np.arange(1, COMPONENTS) / COMPONENTS), sample.values[1]
        )
        proposal = _fitted(sample, (quartile == np.arange(COMPONENTS)[:, None]).astype(float))
    for _ in range(3):
        densities = proposal.densities(sample.values)
        proposal = _fitted(sample, densities / densities.sum(axis=0))
    return proposal


@lru_cache(maxsize=12)
def _sobol(dimensions: int, seed: int, blocks: int) -> Array:
    """(1 + dimensions, draws): a uniform row, then a standard multivariate t."""
    from scipy.stats import qmc

    uniform = qmc.Sobol(1 + dimensions + DF // 2, rng=seed).random(blocks * BLOCK).T.clip(1e-12, 1 - 1e-12)
    chi_square = -2 * np.log(uniform[1 + dimensions :]).sum(axis=0)
    return np.vstack([uniform[0], ndtri(uniform[1 : 1 + dimensions]) * np.sqrt(DF / chi_square)])
