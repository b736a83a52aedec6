"""Shares of variance on the first parameter's link scale (Nakagawa, Johnson and Schielzeth, 2017)."""

from typing import NamedTuple

import numpy as np

from psycore.mixed.engine.solution import Solution
from psycore.mixed.estimate import fitted_predictors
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
    first = problem.first
    n, p = first.x.shape
    explained = (first.x @ problem.unscaled(solution.beta[0])[problem.spans[0]]).var(ddof=1)
    pairs = zip(problem.layout.blocks, solution.roots, strict=True)
    random = sum(np.square(block.z * (block.owners == 0) @ root[0]).sum() for block, root in pairs) * first.unit**2 / n
    residual = problem.family.latent_variance(fitted_predictors(problem, solution), problem.observed)
    if problem.spec.exact and not problem.groupings:  # this makes R² the usual one for least squares
        residual *= (n - p) / (n - 1)
    return Variances(float(explained), float(random), residual)
