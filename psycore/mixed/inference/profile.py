"""Profile-likelihood intervals for every parameter."""

from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import structs

from psycore.mixed.engine.solution import Solution
from psycore.mixed.engine.system import triangles
from psycore.mixed.estimate import likelihood
from psycore.mixed.parameters import estimates, names, parameters
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array
from psycore.numerics.covariance import pairs
from psycore.numerics.profile import Profile, variance_intervals


def profile_intervals(problem: Problem, solution: Solution) -> pd.DataFrame:
    """From the ML deviance, also after a REML fit, which cannot profile a fixed effect."""
    by_ml = replace(problem, spec=structs.replace(problem.spec, method="ml"))
    model = likelihood(by_ml)
    best = solution if by_ml.spec == problem.spec else model.fit()
    count, p = best.theta.shape[1], best.beta.shape[1]

    def quantities(x: Array) -> Array:
        sigma = np.exp(x[..., -1]) if problem.gaussian else np.ones(x.shape[:-1])
        roots = [triangle * sigma[..., None, None] for triangle in triangles(problem.layout, x[..., :count])]
        return parameters(problem, roots, x[..., count : count + p], sigma)

    optimum = np.concatenate([best.theta[0], best.beta[0], np.log(best.sigma)[: int(problem.gaussian)]])
    profile = Profile(model.joint, optimum, quantities, 10 * problem.layout.cost(p + 1))
    ends = variance_intervals(profile, [(g.block.k, pairs(g.block.free)) for g in problem.groupings])
    table = {"estimate": estimates(problem, best)[0], "lower": ends[:, 0], "upper": ends[:, 1]}
    return pd.DataFrame(table, index=names(problem))
