"""The Bayesian beta-binomial model of Schütt, Harmeling, Macke and Wichmann (2016)."""

from dataclasses import dataclass

import numpy as np

from psycore.models.psychometric.counts import Tally
from psycore.models.psychometric.priors import Prior
from psycore.numerics.arrays import TINY, Array, batches
from psycore.numerics.importance import WeightedSample, importance_sample

ETA_RANGE = (1e-4, 0.999)  # below it the model is binomial, and at 1 it has no density
IN_CACHE = 16_000  # numbers in one pass over the likelihood, so that they stay in the processor's cache


@dataclass(frozen=True)
class Posterior:
    prior: Prior
    counts: Tally

    def sample(self, seed: int) -> WeightedSample:
        """Of the curve's parameters and η."""
        prior = self.prior
        found = importance_sample(self.log_likelihood, self._reported, prior.dimensions, seed, prior.effort)
        return WeightedSample(prior.parameters(found.values), found.weights)

    def _reported(self, u: Array) -> Array:
        form, parameters = self.prior.form, self.prior.parameters(u)
        _, b, guess, lapse = form.split(parameters)
        rates = [guess, lapse] if form.free[:, 0].any() and not form.tied else [lapse]
        return np.array([*form.places(parameters), *(1 / b), *rates, parameters[-1]])

    def log_likelihood(self, u: Array) -> Array:
        """Σ log B(k + νψ, n − k + ν(1 − ψ)) / B(νψ, ν(1 − ψ)), with ν = 1/η² − 1."""
        t, k, n = self.counts.t[:, None], self.counts.k, self.counts.n
        sizes, repeats = np.unique(n, return_counts=True)
        parameters, total = self.prior.parameters(u), np.empty(u.shape[1])
        for part in batches(len(total), len(t), IN_CACHE):
            hit, miss = self.prior.form.chances(parameters[:, part], t)
            nu = 1 / np.clip(parameters[-1, part], *ETA_RANGE) ** 2 - 1
            total[part] = _log_rising(nu * hit, k).sum(axis=0) + _log_rising(nu * miss, n - k).sum(axis=0)
            total[part] -= repeats @ _log_rising(np.tile(nu, (len(sizes), 1)), sizes)
        return total


def _log_rising(x: Array, count: Array) -> Array:
    """log Γ(x + count) − log Γ(x) for x (levels, draws).

    By Stirling's series at x + 2, within 3e-5: several times faster than gammaln, on which the sampler's time went.
    """
    result = np.log(np.maximum(x, TINY)) * (count > 0)[:, None]
    many = np.flatnonzero(count > 1)
    x, more = x[many], count[many, None] - 2
    low = x + 2
    high = low + more
    up, down = 1 / high, 1 / low
    series = up * (1 / 12 - up * up / 360) - down * (1 / 12 - down * down / 360)
    result[many] += np.log(x + 1) + (low - 0.5) * np.log1p(more * down) + more * (np.log(high) - 1) + series
    return result
