"""Shares of variance on the scale where means are tested (Nakagawa, Johnson and Schielzeth, 2017)."""

from typing import NamedTuple

import numpy as np

from psycore.mixed.engine.solution import Solution
from psycore.mixed.estimate import fitted_predictors
from psycore.mixed.families.base import slope_in
from psycore.mixed.problem import Problem


class Variances(NamedTuple):
    """For counts and proportions, of a single trial."""

    fixed: float
    random: float
    residual: float

    @property
    def shares(self) -> dict[str, float]:
        """Marginal and conditional R², and the adjusted ICC."""
        fixed, random, residual = np.array(self)
        total = fixed + random + residual
        with np.errstate(all="ignore"):
            found = {
                "marginal": fixed / total,
                "conditional": 1 - residual / total,
                "icc": random / (random + residual),
            }
        return {name: float(share) for name, share in found.items()}


@np.errstate(all="ignore")  # a fit that did not converge may have any numbers
def variances(problem: Problem, solution: Solution) -> Variances:
    family, first = problem.family, problem.first
    n, p = first.x.shape
    eta = fitted_predictors(problem, solution, groups=False)
    fixed = np.broadcast_to(family.location(eta) - first.offset, n).var(ddof=1)
    # Another parameter's random effects count as far as they move the mean, as the τ of an ex-Gaussian does.
    slopes = np.array(
        [
            np.broadcast_to(slope_in(family.location, eta, place, each.unit), n) * each.unit
            for place, each in enumerate(problem.predictors)
        ]
    )
    pairs = zip(problem.layout.blocks, solution.roots, strict=True)
    random = sum(np.square(block.z * slopes[block.owners].T @ root[0]).sum() for block, root in pairs) / n
    residual = family.latent_variance(fitted_predictors(problem, solution), problem.observed)
    if problem.spec.exact and not problem.groupings:  # this makes R² the usual one for least squares
        residual *= (n - p) / (n - 1)
    return Variances(float(fixed), float(random), residual)
