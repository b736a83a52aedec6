"""Every parameter of a model, by name and in the user's units."""

import numpy as np
import pandas as pd

from psycore.mixed.engine.solution import Solution
from psycore.mixed.estimate import fixed_effects
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array
from psycore.numerics.covariance import parameter_names, sds_and_correlations


def names(problem: Problem) -> pd.Index:
    random = [name for g in problem.groupings for name in parameter_names(g.terms, g.block.free, g.name)]
    fixed = np.array(problem.design.names)[problem.whitening.kept].tolist()
    return pd.Index([*random, *["sigma"] * problem.gaussian, *fixed], name="parameter")


def parameters(problem: Problem, roots: list[Array], beta: Array, sigma: Array) -> Array:
    """What `names` names, in the user's units, from the engine's σΛ, β and σ with any leading axes."""
    found = zip(problem.groupings, roots, strict=False)
    random = [sds_and_correlations(problem.unit * g.to_raw @ root, g.block.free) for g, root in found]
    residual = [problem.unit * sigma[..., None]] * problem.gaussian
    return np.concatenate([*random, *residual, fixed_effects(problem, beta)[..., problem.whitening.kept]], axis=-1)


def estimates(problem: Problem, solution: Solution) -> Array:
    return parameters(problem, solution.roots, solution.beta, solution.sigma)
