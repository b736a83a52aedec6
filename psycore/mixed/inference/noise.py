"""The ways in which the noise may differ between rows, as further variance parameters of the working linear model.

Each way is a column a of the second parameter's design, along which a row's variance 1/w becomes (1 + εa)/w. With
the leverages h, twice the information between ways a and b is Σ b (a (1 − h) + ∂h/∂ε). For two groups this gives
Welch's t, and his df at the fitted variances.
"""

from typing import NamedTuple, Self

import numpy as np

from psycore.mixed.engine.layout import Columns
from psycore.mixed.engine.solution import Solution
from psycore.mixed.engine.system import System
from psycore.mixed.estimate import fitted_predictors, row_terms
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array

STEP = 1e-5  # of ε, for forward differences, which then err by this share
NO_WAY = 1e-8  # of a whitened column, only rounding is left below this


class Noise(NamedTuple):
    slopes: Array  # of the fixed effects' covariance Φ: (ways, p, p)
    used: Array  # tr(Φ⁻¹Φᵣ): the degrees of freedom that the fixed effects take from each way
    information: Array  # twice the ways' own
    shared: Array  # and twice what they share with the random effects' variances: (ways, variances)

    @classmethod
    def blank(cls, ways: int, solution: Solution) -> Self:
        p, variances = solution.beta.size, solution.theta.size
        return cls(np.zeros((ways, p, p)), np.zeros(ways), np.zeros((ways, ways)), np.zeros((ways, variances)))


class _Weighted(NamedTuple):
    """The equations under given weights."""

    unexplained: Array  # each row of the mean's design, less what the random effects fit of it
    leverage: Array
    taught: Array  # as in `Derivatives`


def unequal_noise(problem: Problem, solution: Solution, phi: Array) -> Noise:
    noise, own = problem.predictors[1], problem.spans[0]
    if noise.constant:
        return Noise.blank(0, solution)
    terms = row_terms(problem, fitted_predictors(problem, solution))
    weights = terms.stacked((len(noise.x),), [each.unit for each in problem.predictors]).weight
    designs = [each.x for each in problem.predictors]
    design = Columns(np.hstack(designs), np.repeat(np.arange(len(designs)), [each.shape[1] for each in designs]))
    fitted = _weighted(problem, solution, design, weights)
    left = 1 - fitted.leverage
    ways = (noise.x - left @ noise.x / left.sum()).T  # so that they say nothing about the overall noise
    ways = ways[np.abs(ways).max(axis=1) > NO_WAY]
    pulled = fitted.unexplained @ phi[own]
    found = Noise.blank(len(ways), solution)
    for place, way in enumerate(ways):
        weight, lighter = weights[0, 0] * way, weights.copy()
        lighter[0, 0] /= 1 + STEP * way
        moved = _weighted(problem, solution, design, lighter)
        found.slopes[place] = (pulled.T * weight) @ pulled
        found.used[place] = weight @ np.vecdot(pulled[:, own], fitted.unexplained)
        found.information[place] = ways @ (way * left + (moved.leverage - fitted.leverage) / STEP)
        found.shared[place] = (fitted.taught - moved.taught) / STEP
    return found


def _weighted(problem: Problem, solution: Solution, design: Columns, weights: Array) -> _Weighted:
    layout, own, x = problem.layout, problem.spans[0], problem.first.x
    products = layout.products(design, weights[..., None])
    system = System(layout, products, solution.derivatives.system.roots)
    derivatives = solution.restricted_at(system, solution.aside)
    assert derivatives.fixed_covariance is not None
    variance = np.zeros(len(x))
    if 0 in layout.random:
        x = x - layout.to_rows(system.scale(system.modes[:, own])[0])[0]
        variance = system.row_variances()[0, 0, :, 0]
    variance += np.vecdot(x @ derivatives.fixed_covariance[0, own, own], x)
    return _Weighted(x, weights[0, 0] * variance, derivatives.taught[0])
