"""Every parameter of a model, by name and in the user's units."""

import itertools

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from psycore.mixed.engine.solution import Solution
from psycore.mixed.families.ordinal import Ordinal
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array
from psycore.numerics.covariance import parameter_names, sds_and_correlations
from psycore.numerics.whiten import Whitening
from psycore.present import words


def joint_whitening(problem: Problem) -> Whitening:
    """Over the design columns of every predictor in turn, and then the family's constants."""
    if len(problem.predictors) == 1:
        return problem.first.whitening
    same = np.eye(len(problem.constants))
    parts = [*(each.whitening for each in problem.predictors), Whitening(np.ones(len(same), bool), same, same)]
    kept, root, back = zip(*parts, strict=True)
    return Whitening(np.concatenate(kept), block_diag(*root), block_diag(*back))


def cutpoint_rows(problem: Problem) -> pd.DataFrame:
    """A rating's cutpoints over the joint columns. They take in the intercept that η has inside."""
    width = sum(len(each.design.names) for each in problem.predictors)
    if not isinstance(problem.family, Ordinal):
        return pd.DataFrame(np.zeros((0, width + len(problem.constants))))
    rows = np.pad(problem.family.basis, [(0, 0), (width, 0)])
    rows[:, 0] = -1
    labels = [words.label(category) for category in problem.outcome.categories]
    return pd.DataFrame(rows, [f"{below} | {above}" for below, above in itertools.pairwise(labels)])


def fixed_rows(problem: Problem) -> pd.DataFrame:
    """Every coefficient and cutpoint that is reported, by name, over the joint columns."""
    names = [
        f"{each.parameter.name}: {name}" if place else name
        for place, each in enumerate(problem.predictors)
        for name in each.design.names
    ]
    shown = np.concatenate([each.shown & each.whitening.kept for each in problem.predictors])
    coefficients = pd.DataFrame(np.eye(len(names), len(names) + len(problem.constants)), names)[shown]
    return pd.concat([coefficients, cutpoint_rows(problem)])


class Parameters:
    """The SDs and correlations of each grouping factor, the exact Gaussian model's σ, and the coefficients."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        fixed = fixed_rows(problem)
        self._to_fixed = fixed.to_numpy() @ joint_whitening(problem).back
        random = [name for g in problem.groupings for name in parameter_names(g.terms, g.block.free, g.name)]
        variances = [*random, "sigma"] if problem.spec.exact else random
        self.n_variances = len(variances)
        self.names = pd.Index([*variances, *fixed.index], name="parameter")

    def at(self, roots: list[Array], beta: Array, sigma: Array) -> Array:
        """From the engine's σΛ, β and σ with any leading axes."""
        found = zip(self.problem.groupings, roots, strict=False)
        random = [sds_and_correlations(g.to_user @ root, g.block.free) for g, root in found]
        residual = [self.problem.first.unit * sigma[..., None]] if self.problem.spec.exact else []
        return np.concatenate([*random, *residual, self.problem.unscaled(beta) @ self._to_fixed.T], axis=-1)

    def of(self, solution: Solution) -> Array:
        return self.at(solution.roots, solution.beta, solution.sigma)
