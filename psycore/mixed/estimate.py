"""Running the engine on a problem, and reading its solution in the user's units."""

import numpy as np
from scipy.special import gammaln

from psycore.mixed.engine.gaussian import Gaussian
from psycore.mixed.engine.laplace import Counts, Laplace
from psycore.mixed.engine.solution import Solution
from psycore.mixed.families.links import LINKS
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array


def likelihood(problem: Problem, y: Array | None = None, used: Array | None = None) -> Gaussian | Laplace:
    """`y` and `used` are (rows, batch), with `y` on the scale of `problem.y`."""
    y = problem.y[:, None] if y is None else y
    if problem.gaussian:
        return Gaussian(problem.layout, problem.x, y, problem.spec.method == "reml", used)
    share = 1 if used is None else used
    counts = Counts(y * share, problem.outcome.trials[:, None] * share, problem.offset[:, None])
    return Laplace(problem.layout, problem.x, counts, LINKS[str(problem.spec.link)])


def refit(problem: Problem, near: Solution, y: Array | None = None, used: Array | None = None) -> Solution:
    """A batch of fits whose estimates, but not standard errors, are wanted."""
    model = likelihood(problem, y, used)
    return model.fit() if isinstance(model, Gaussian) else model.fit(np.append(near.theta, near.beta), errors=False)


def log_likelihood(problem: Problem, solution: Solution) -> float:
    """In the outcome's own units and with every constant, as R reports it."""
    deviance, (n, p) = float(solution.deviance[0]), problem.x.shape
    if not problem.gaussian:
        y, trials = problem.outcome.values, problem.outcome.trials
        ways = gammaln(trials + 1) - gammaln(trials - y + 1) if problem.spec.family == "binomial" else 0
        return float(np.sum(ways - gammaln(y + 1))) - deviance / 2
    if not problem.groupings:  # least squares is fitted as REML, for its unbiased σ, but reports the full likelihood
        return -n / 2 * float(1 + np.log(2 * np.pi * (solution.sigma[0] * problem.unit) ** 2 * (n - p) / n))
    if problem.spec.method == "ml":
        return -deviance / 2 - n * float(np.log(problem.unit))
    kept, root, _ = problem.whitening
    return -deviance / 2 - float((n - p) * np.log(problem.unit) + np.log(root[:, kept].diagonal()).sum())


def fixed_effects(problem: Problem, beta: Array) -> Array:
    """From the engine's β (..., p) to the design's columns, with zeros for the aliased ones."""
    return (problem.shift + problem.unit * beta) @ problem.whitening.back.T


def linear_predictor(problem: Problem, solution: Solution) -> Array:
    """Of the fitted rows, with their group effects, in the outcome's units or on the link scale."""
    random = problem.layout.to_rows(solution.derivatives.system.scale(solution.modes))[:, 0]
    return problem.offset + problem.x @ (problem.shift + problem.unit * solution.beta[0]) + problem.unit * random


def pearson_residuals(problem: Problem, solution: Solution) -> Array:
    eta = linear_predictor(problem, solution)
    _, y, trials, _ = problem.outcome
    if problem.gaussian:
        return (y - eta) / (problem.unit * solution.sigma[0])
    mean = LINKS[str(problem.spec.link)].mean(eta)
    variance = trials * mean * (1 - mean if problem.spec.family == "binomial" else 1)
    return (y - trials * mean) / np.sqrt(np.maximum(variance, 1e-300))
