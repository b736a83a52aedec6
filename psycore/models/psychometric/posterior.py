"""The Bayesian beta-binomial model of Schütt, Harmeling, Macke and Wichmann (2016), with psignifit's priors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtr

from psycore.models.psychometric.counts import BLANK, Counts
from psycore.models.psychometric.curve import Form
from psycore.numerics.arrays import Array, batches
from psycore.numerics.importance import Sample, importance_sample

SCORES = np.linspace(-8, 8, 1601)
ETA_PRIORS = {"mild": 10, "strong": 2}  # η ~ Beta(1, this)


@dataclass(frozen=True)
class Posterior:
    """In coordinates in which the prior is standard normal: the midpoint, the width, η, then each free rate."""

    form: Form
    counts: Counts
    direction: float
    overdispersion: str

    @property
    def dimensions(self) -> int:
        return 3 + len(self.form.free)

    def sample(self, seed: int) -> Sample:
        return importance_sample(self.log_likelihood, self._reported, self.dimensions, seed)

    def parameters(self, u: Array) -> Array:
        """(a, b, guess, lapse, η), by the inverse of each prior's distribution function."""
        midpoint, width = (_look_up(table, row) for row, table in zip(u, self._priors, strict=False))
        b = self.direction * self.form.sigmoid.reach(0.05, 0.95) / width
        eta = -np.expm1(log_ndtr(-u[2]) / ETA_PRIORS[self.overdispersion])
        power = 1 + 9 * self.form.free.sum(axis=1)[:, None]  # (1 − rate)⁹ on [0, ½], squared if the rates are tied
        rates = -np.expm1(np.log1p(-ndtr(u[3:]) * (1 - 0.5**power)) / power)
        return np.vstack([self.form.sigmoid.quantile(0.5) - b * midpoint, b, self.form.asymptotes(rates), eta])

    def _reported(self, u: Array) -> Array:
        a, b, *rates = self.parameters(u)
        return np.array([(self.form.sigmoid.quantile(0.5) - a) / b, 1 / b, *rates[not self.form.free[:, 0].any() :]])

    def log_likelihood(self, u: Array) -> Array:
        """Σ log B(k + νψ, n − k + ν(1 − ψ)) / B(νψ, ν(1 − ψ)), with ν = 1/η² − 1."""
        t, k, n = self.counts.t[:, None], self.counts.k, self.counts.n
        sizes, repeats = np.unique(n, return_counts=True)
        parameters, total = self.parameters(u), np.empty(u.shape[1])
        for part in batches(len(total), len(t), 16_000):  # small enough to stay in the processor's cache
            hit, miss = self.form.chances(parameters[:, part], t)
            nu = 1 / np.clip(parameters[4, part], 1e-4, 0.999) ** 2 - 1
            total[part] = _log_rising(nu * hit, k).sum(axis=0) + _log_rising(nu * miss, n - k).sum(axis=0)
            total[part] -= repeats @ _log_rising(np.tile(nu, (len(sizes), 1)), sizes)
        return total

    @cached_property
    def _priors(self) -> list[Array]:
        """The quantiles of midpoint and width at SCORES, on the t axis, whose range R is 2."""
        t = self.counts.t[self.counts.t > BLANK]
        gap = np.diff(t).min()
        midpoint, width = np.linspace(-2, 2, 801), np.geomspace(gap, 6, 1500)
        rise = np.sin(np.pi / 2 * np.minimum(width / gap - 1, 1)) ** 2
        densities = [
            np.cos(np.pi / 2 * np.maximum(np.abs(midpoint) - 1, 0)) ** 2,
            rise * np.cos(np.pi / 8 * np.maximum(width - 2, 0)) ** 2,
        ]
        tables = []
        for values, density in zip((midpoint, width), densities, strict=True):
            mass = np.append(0, np.cumsum((density[1:] + density[:-1]) * np.diff(values)))
            tables.append(np.interp(ndtr(SCORES), mass / mass[-1], values))
        return tables


def _look_up(table: Array, u: Array) -> Array:
    """Interpolate between SCORES. They are evenly spaced, which spares np.interp's search."""
    place = np.clip((u - SCORES[0]) / (SCORES[1] - SCORES[0]), 0, len(SCORES) - 1.001)
    index = place.astype(np.intp)
    return table[index] + (place - index) * np.diff(table)[index]


def _log_rising(x: Array, count: Array) -> Array:
    """log Γ(x + count) − log Γ(x) for x (levels, draws).

    By Stirling's series at x + 2, within 3e-5: several times faster than gammaln, on which the sampler's time went.
    """
    result = np.log(np.maximum(x, 1e-300)) * (count > 0)[:, None]
    many = np.flatnonzero(count > 1)
    x, more = x[many], count[many, None] - 2
    low = x + 2
    high = low + more
    up, down = 1 / high, 1 / low
    series = up * (1 / 12 - up * up / 360) - down * (1 / 12 - down * down / 360)
    result[many] += np.log(x + 1) + (low - 0.5) * np.log1p(more * down) + more * (np.log(high) - 1) + series
    return result
