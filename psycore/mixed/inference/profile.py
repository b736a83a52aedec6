"""Profile-likelihood intervals for every parameter."""

from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import structs

from psycore.core.threads import one_thread
from psycore.mixed.engine.exact import Exact
from psycore.mixed.engine.solution import Solution
from psycore.mixed.engine.system import triangles
from psycore.mixed.estimate import likelihood
from psycore.mixed.parameters import Parameters
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array
from psycore.numerics.covariance import pairs
from psycore.numerics.profile import Profile, variance_intervals
from psycore.present import kinds

QUADRATURE_NOISE = 1e-4  # nodes are placed anew at each point, so its deviance is only this smooth


@one_thread
def profile_intervals(problem: Problem, solution: Solution) -> pd.DataFrame:
    """From the ML deviance, also after a REML fit, which cannot profile a fixed effect."""
    by_ml = replace(problem, spec=structs.replace(problem.spec, method="ml"))
    model, parameters = likelihood(by_ml, points=solution.points), Parameters(problem)
    best = solution if by_ml.spec == problem.spec else model.fit()
    count, p, exact = best.theta.shape[1], best.beta.shape[1], isinstance(model, Exact)

    def quantities(x: Array) -> Array:
        sigma = np.exp(x[..., -1]) if exact else np.ones(x.shape[:-1])
        roots = [triangle * sigma[..., None, None] for triangle in triangles(problem.layout, x[..., :count])]
        return parameters.at(roots, x[..., count : count + p], sigma)

    optimum = np.concatenate([best.theta[0], best.beta[0], np.log(best.sigma)[: int(exact)]])
    deviance = model.joint if isinstance(model, Exact) else model.around(best)
    noise = {"noise": QUADRATURE_NOISE} if best.points > 1 else {}
    profile = Profile(deviance, optimum, quantities, 10 * problem.layout.cost(p + 1), **noise)
    ends = variance_intervals(profile, [(g.block.k, pairs(g.block.free)) for g in problem.groupings])
    table = {"estimate": parameters.of(best)[0], "lower": ends[:, 0], "upper": ends[:, 1]}
    return kinds.typed(pd.DataFrame(table, index=parameters.names))
