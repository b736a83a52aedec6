"""Running the engine on a problem, and reading its solution in the user's units."""

import numpy as np

from psycore.mixed.collapse import collapsed
from psycore.mixed.engine.approximate import Approximate, Search
from psycore.mixed.engine.exact import Exact
from psycore.mixed.engine.rows import Linear, RowLikelihood
from psycore.mixed.engine.solution import Solution
from psycore.mixed.families.base import Observed, Terms
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array


def likelihood(
    problem: Problem, y: Array | None = None, used: Array | None = None, points: int | None = None
) -> Exact | Approximate:
    """`y` and `used` are (rows, batch), with `y` on the scale of `problem.y`."""
    y = problem.y[:, None] if y is None else y
    if problem.spec.exact:
        return Exact(problem.layout, problem.first.x, y, problem.spec.method == "reml", used)
    return Approximate(_rows(problem, y, used), _search(problem), points or problem.spec.quadrature_points)


def refit(problem: Problem, near: Solution, y: Array | None = None, used: Array | None = None) -> Solution:
    """A batch of fits by the same method, whose estimates, but not standard errors, are wanted."""
    model = likelihood(problem, y, used, near.points)
    return model.fit() if isinstance(model, Exact) else model.fit(np.append(near.theta, near.beta), errors=False)


def log_likelihood(problem: Problem, solution: Solution) -> float:
    """In the outcome's own units and with every constant, as R reports it."""
    deviance, first = float(solution.deviance[0]), problem.first
    n, p = first.x.shape
    if not problem.spec.exact:
        return float(np.broadcast_to(problem.family.constant(problem.observed), n).sum()) - deviance / 2
    if not problem.groupings:  # least squares is fitted as REML, for its unbiased σ, but reports the full likelihood
        return -n / 2 * float(1 + np.log(2 * np.pi * (solution.sigma[0] * first.unit) ** 2 * (n - p) / n))
    if problem.spec.method == "ml":
        return -deviance / 2 - n * float(np.log(first.unit))
    kept, root, _ = first.whitening
    return -deviance / 2 - float((n - p) * np.log(first.unit) + np.log(root[:, kept].diagonal()).sum())


def linear_predictors(problem: Problem, beta: Array, sigma: Array, effects: Array | None = None) -> list[Array]:
    """What the family takes, each as (rows or 1, batch), from the engine's β, σ and effects b."""
    *coefficients, constants = (problem.unscaled(beta)[:, span].T for span in problem.spans)
    found = [
        each.offset[:, None] + (each.x[:1] if each.constant and place else each.x) @ part
        for place, (each, part) in enumerate(zip(problem.predictors, coefficients, strict=True))
    ]
    if effects is not None:
        for owner, part in zip(problem.layout.random, problem.layout.to_rows(effects), strict=True):
            found[owner] = found[owner] + problem.predictors[owner].unit * part
    if problem.spec.exact:
        found.append(np.log(problem.first.unit * sigma)[None])
    return [*found, *constants[:, None]]


def fitted_predictors(problem: Problem, solution: Solution, groups: bool = True) -> list[Array]:
    """Of the fitted rows, each as (rows or 1,), with their groups' effects or without."""
    effects = solution.derivatives.system.scale(solution.modes) if groups else None
    return [each[:, 0] for each in linear_predictors(problem, solution.beta, solution.sigma, effects)]


def row_terms(problem: Problem, eta: list[Array]) -> Terms:
    """Each row's log-density and its derivatives, given what `fitted_predictors` gives."""
    count = len(problem.family.parameters)
    constants = np.ravel(eta[count:])
    further = [design @ constants for design in problem.family.constant_designs(problem.observed.y)]
    return problem.family.terms([*eta[:count], *further], problem.observed)


def _rows(problem: Problem, y: Array, used: Array | None) -> RowLikelihood:
    kept, y, count = collapsed(problem, y, used)

    def rows_of(values: Array) -> Array:
        return values if len(values) == 1 else values[kept]

    predictors = []
    for each, span in zip(problem.predictors, problem.spans, strict=False):
        x = each.x[:1] if each.constant else each.x[kept]
        predictors.append(Linear(x, span, (rows_of(each.offset) + x @ each.shift)[:, None], each.unit))
    for x in problem.family.constant_designs(y[:, 0]):
        predictors.append(Linear(x, problem.spans[-1], (x @ problem.constants)[:, None], 1.0))
    _, trials, given = problem.observed
    observed = Observed(y, trials[kept, None], tuple(values[kept, None] for values in given))
    layout = problem.layout if isinstance(kept, slice) else problem.layout.take(kept)
    return RowLikelihood(problem.family, layout, predictors, observed, count)


def _search(problem: Problem) -> Search:
    spreads = np.array([start.spread for start in problem.starts])
    theta = np.concatenate([np.diag(spreads[block.owners])[block.free] for block in problem.layout.blocks])
    lower, upper = np.full((2, len(problem.units)), [[-np.inf], [np.inf]])
    for each, start, span in zip(problem.predictors, problem.starts, problem.spans, strict=False):
        if each.constant and not each.offsets:
            lower[span], upper[span] = ((end - each.shift) / each.unit for end in (start.lowest, start.highest))
    free = np.full(len(theta), np.inf)
    return Search(np.append(theta, np.zeros(len(lower))), np.append(-free, lower), np.append(free, upper))
