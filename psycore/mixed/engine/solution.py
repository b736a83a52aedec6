"""What either likelihood hands back, and the search for its best optimum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from psycore.mixed.engine.derivatives import Derivatives
from psycore.mixed.engine.layout import Layout
from psycore.mixed.engine.system import System
from psycore.numerics.arrays import Array, Index, Mask, pseudo_inverse
from psycore.numerics.newton import Optimum, Stop

NOTHING_LEARNED = 1e-4  # an axis along which all levels together learn less than this has no variance
SMALL_SD = 0.01  # and its SD is below this, unless it is the design that says nothing about it
LITTLE_LEARNED = 4.0  # below this many effects' worth, the likelihood may have another optimum
SAME_OPTIMUM = 1e-6  # two searches that end at one optimum differ by less deviance than this
LEAST_RELIABILITY = 1e-9  # keeps the spread finite along an axis with no variance


@dataclass(frozen=True, kw_only=True)
class Solution:
    """A batch of fitted models on whitened columns."""

    theta: Array
    beta: Array
    sigma: Array  # the exact Gaussian model's residual SD; otherwise 1
    deviance: Array
    stop: Index  # why each search ended
    covariance: Array  # of beta
    theta_covariance: Array
    modes: Array  # of the spherical effects u
    derivatives: Derivatives
    held: Mask | bool = False  # which of beta ended on a bound
    aside: Mask | bool = False  # which of beta belong to a further predictor without random effects
    points: int = 1  # of quadrature, for each effect

    @property
    def converged(self) -> Mask:
        return self.stop == Stop.CONVERGED

    @cached_property
    def restricted(self) -> Derivatives:
        """As REML has them, whichever method was used.

        A barely determined lapse rate or shape is far from the normal that REML takes it for, so it is held.
        """
        if self.derivatives.fixed_covariance is not None:
            return self.derivatives
        return self.restricted_at(self.derivatives.system, self.aside)

    def restricted_at(self, system: System, known: Mask | bool = False) -> Derivatives:
        """With the `known` coefficients held, and those that ended on a bound."""
        p = self.beta.shape[1]
        free = np.ones((1, p), bool) & ~np.logical_or(self.held, known)
        return Derivatives(system, pseudo_inverse(system.gram[:, :p, :p] * free[:, None] * free[:, :, None]))

    @property
    def effective_parameters(self) -> Array:
        """The fixed effects, and as many random ones as the data have in effect determined."""
        return self.beta.shape[1] + sum(np.trace(learned, axis1=1, axis2=2) for learned in self.derivatives.learned)

    @property
    def vanished(self) -> list[Mask]:
        """For each factor, the principal axes whose variance is zero."""
        pairs = zip(self.derivatives.learned, self.derivatives.system.roots, strict=True)
        return [(learned.diagonal(0, 1, 2) < NOTHING_LEARNED) & (root.sd < SMALL_SD) for learned, root in pairs]

    @property
    def roots(self) -> list[Array]:
        """Each factor's σΛ, with exact zeros along the vanished axes."""
        pairs = zip(self.derivatives.system.roots, self.vanished, strict=True)
        return [root.matrix * ~gone[:, None] * self.sigma[:, None, None] for root, gone in pairs]

    @property
    def spreads(self) -> list[Array]:
        """The same for the groups' separate estimates, which vary by their true differences and by noise."""
        system = self.derivatives.system
        found = []
        for root, learned, block in zip(system.roots, self.derivatives.learned, system.layout.blocks, strict=True):
            reliability = np.maximum(learned.diagonal(0, 1, 2) / block.levels, LEAST_RELIABILITY)
            found.append(root.matrix / np.sqrt(reliability)[:, None] * self.sigma[:, None, None])
        return found


def doubtful(derivatives: Derivatives, most_levels: float = np.inf) -> Mask:
    """Which fits have a variance that is so weakly determined that other starts are worth trying."""
    pairs = zip(derivatives.learned, derivatives.system.layout.blocks, strict=True)
    weak = [
        (learned.diagonal(0, 1, 2) < LITTLE_LEARNED).any(axis=1) & (block.levels <= most_levels)
        for learned, block in pairs
    ]
    return np.logical_or.reduce(weak)


def other_starts(layout: Layout, theta: Array, large: Array) -> Array:
    """(starts, batch, parameters): large variances, small ones, and the correlations reversed."""
    unit = layout.identity
    small = np.concatenate([np.eye(b.k)[b.free] * np.sqrt(b.levels / layout.observations) for b in layout.blocks])
    size = 1 + np.abs(theta).max(axis=1, keepdims=True)
    starts = [2 * size * large, np.broadcast_to(0.2 * small, theta.shape)]
    if not unit.all():
        starts.append(np.where(unit, theta, -theta) + 0.1 * small)
    return np.array(starts)


def best_of(found: Optimum, retry: Index, starts: Array, search: Callable[[Array, Index], Optimum]) -> Optimum:
    """Search again from `starts` (starts, len(retry), k), and keep what is clearly better."""
    again = search(starts.reshape(-1, starts.shape[2]), np.tile(retry, len(starts)))
    rank = np.where(again.converged, again.value, np.inf).reshape(len(starts), -1)
    best = rank.argmin(axis=0) * len(retry) + np.arange(len(retry))
    margin = np.where(found.converged[retry], -SAME_OPTIMUM, SAME_OPTIMUM)
    better = rank.min(axis=0) < np.nan_to_num(found.value[retry], nan=np.inf) + margin
    found.replace(retry[better], again.take(best[better]))
    return found
