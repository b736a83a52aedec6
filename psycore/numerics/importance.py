"""Adaptive importance sampling on seeded Sobol points, for a posterior whose prior is standard normal."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, ndtri

from psycore.core.threads import one_thread
from psycore.numerics.arrays import Array, Index

DF = 6  # of the proposal's t components, whose heavy tails put many draws where interval ends are read
COMPONENTS = 4
MOST_DRAWS = 2**18
LEAST_EFFECTIVE = 80  # draws from which an annealed proposal's moments are taken
SHARES = np.array([0.5, 0.025, 0.975])  # the median and a 95% interval
LEAST_POWER = 1e-12  # of the weights, at which a step of annealing gives up on more effective draws
MOST_WEIGHT = 0.02  # keeps one lucky draw from capturing a component
ROUNDING = 1e-9  # of a running sum of weights
NOT_ZERO = 1e-12  # keeps a divisor, a Cholesky factor or a normal quantile finite


class Effort(NamedTuple):
    draws: int  # at first. They are doubled as long as accuracy needs, and the proposal is tuned on five eighths more
    accuracy: float  # the error of an interval's ends as a share of its length, if the draws were independent


class WeightedSample(NamedTuple):
    values: Array  # (dimensions, draws)
    weights: Array  # summing to 1

    @property
    def effective_size(self) -> float:
        return float(1 / (self.weights @ self.weights))

    def quantiles(self, values: Array, shares: ArrayLike) -> Array:
        """Of any function of the draws. Infinite values count as such, and NaN as the largest."""
        order = np.argsort(values)
        return values[order[_places(np.cumsum(self.weights[order]), shares)]]

    def interval(self, values: Array) -> tuple[Array, Array]:
        """The quantiles at SHARES, and their standard errors if the draws were independent. Sobol's do better."""
        order = np.argsort(values)
        weights = self.weights[order]
        mass, squares = np.cumsum(weights), np.cumsum(weights**2)
        below = squares[_places(mass, SHARES)]
        slack = 2 * np.sqrt(below * (1 - SHARES) ** 2 + (squares[-1] - below) * SHARES**2)
        middle, lower, upper = values[order[_places(mass, [SHARES, SHARES - slack, SHARES + slack])]]
        with np.errstate(invalid="ignore"):
            return middle, (upper - lower) / 4

    def resampled(self, count: int, rng: np.random.Generator) -> Array:
        """Equally weighted draws in random order."""
        return self.values[:, rng.permutation(_places(np.cumsum(self.weights), (np.arange(count) + 0.5) / count))]


def _places(mass: Array, shares: ArrayLike) -> Index:
    return np.minimum(np.searchsorted(mass, np.multiply(shares, 1 - ROUNDING)), len(mass) - 1)


class ProposalMixture(NamedTuple):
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


@one_thread
def importance_sample(
    log_likelihood: Callable[[Array], Array],
    reported: Callable[[Array], Array],
    dimensions: int,
    seed: int,
    effort: Effort,
) -> WeightedSample:
    """Draw until the 95% intervals of the `reported` quantities (quantities, draws) are accurate.

    One component is annealed from the prior to the posterior, and then refined into a mixture.
    """

    def weigh(proposal: ProposalMixture, points: Array) -> tuple[Array, Array]:
        x = proposal.draw(points)
        log_weights = log_likelihood(x) - np.einsum("dn,dn->n", x, x) / 2 - np.log(proposal.densities(x).sum(axis=0))
        return x, np.nan_to_num(log_weights, nan=-np.inf)

    proposal = prior = ProposalMixture(np.ones(1), np.zeros((1, dimensions)), np.eye(dimensions)[None])
    points = _sobol(dimensions, seed, effort.draws)
    quarter = effort.draws // 4
    for _ in range(30):
        x, log_weights = weigh(proposal, points[:, : quarter // 2])
        power = 1.0
        while (sample := _normalised(x, power * log_weights)).effective_size < LEAST_EFFECTIVE and power > LEAST_POWER:
            power *= 0.6
        proposal = _fitted(sample, np.ones((1, x.shape[1])))
        if power == 1:
            break
    # A wide component and the prior stay in every mixture, to find a second mode and to bound the weights.
    scouts = [
        ProposalMixture(np.array([0.08]), proposal.means, 2 * proposal.roots),
        prior._replace(shares=np.array([0.04])),
    ]

    def guarded(core: ProposalMixture) -> ProposalMixture:
        return ProposalMixture(
            *map(np.concatenate, zip(core._replace(shares=0.88 * core.shares), *scouts, strict=True))
        )

    for start in (quarter, 2 * quarter):
        proposal = _refined(_normalised(*weigh(guarded(proposal), points[:, start : start + quarter])), proposal)
    parts, done = [], 0
    while True:
        total = max(effort.draws, 2 * done)
        parts.append(weigh(guarded(proposal), _sobol(dimensions, seed, total)[:, done:]))
        sample = _normalised(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))
        done = total
        errors = [error.max() / (np.ptp(ends) or 1) for ends, error in map(sample.interval, reported(sample.values))]
        if done >= MOST_DRAWS or (max(errors) < effort.accuracy and sample.effective_size > quarter):
            return sample
        proposal = _refined(_normalised(*parts[-1]), proposal)


def _normalised(x: Array, log_weights: Array) -> WeightedSample:
    weights = np.exp(log_weights - log_weights.max())
    return WeightedSample(x, weights / weights.sum())


def _fitted(sample: WeightedSample, membership: Array) -> ProposalMixture:
    """Each component's weighted moments, drawn a little towards those of the whole so that none collapses."""
    x, weights = sample.values, membership * sample.weights
    shares = weights.sum(axis=1) + NOT_ZERO
    means = weights @ x.T / shares[:, None]
    centred = x - means[:, :, None]
    scatter = (centred * weights[:, None]) @ centred.mT
    prior = 5 / sample.effective_size
    whole = scatter.sum(axis=0) + NOT_ZERO * np.eye(len(x))
    covariances = (scatter + prior * whole) / (shares + prior)[:, None, None]
    return ProposalMixture((shares + 0.03) / (shares + 0.03).sum(), means, np.linalg.cholesky(0.9 * covariances))


def _refined(sample: WeightedSample, proposal: ProposalMixture) -> ProposalMixture:
    """A few steps of weighted EM, with extra weight on the tails, where interval ends are read."""
    ends = np.array([sample.quantiles(row, [0.04, 0.96]) for row in sample.values])
    in_tail = ((sample.values < ends[:, :1]) | (sample.values > ends[:, 1:])).any(axis=0)
    weights = np.minimum(sample.weights * (1 + 4 * in_tail), MOST_WEIGHT)
    sample = WeightedSample(sample.values, weights / weights.sum())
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
def _sobol(dimensions: int, seed: int, draws: int) -> Array:
    """(1 + dimensions, draws): a uniform row, then a standard multivariate t."""
    from scipy.stats import qmc

    uniform = qmc.Sobol(1 + dimensions + DF // 2, rng=seed).random(draws).T.clip(NOT_ZERO, 1 - NOT_ZERO)
    chi_square = -2 * np.log(uniform[1 + dimensions :]).sum(axis=0)
    return np.vstack([uniform[0], ndtri(uniform[1 : 1 + dimensions]) * np.sqrt(DF / chi_square)])
