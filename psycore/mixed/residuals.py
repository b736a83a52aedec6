"""How far each row lies from what the model expects of it."""

import numpy as np
from scipy.special import ndtri

from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array

LEAST_TAIL = 1e-15  # a distribution function holds no more digits


def pearson_residuals(problem: Problem, eta: list[Array]) -> Array:
    family, (y, trials, given) = problem.family, problem.observed
    variance = np.maximum(family.variance(eta, problem.observed), np.finfo(float).tiny)
    return (family.scored(y) - trials * family.mean(eta, given)) / np.sqrt(variance)


def quantile_residuals(problem: Problem, eta: list[Array]) -> Array:
    """Standard normal if the model is right, in every family (Dunn and Smyth, 1996).

    A discrete outcome gets a seeded random place within its step of the distribution function.
    """
    family, observed = problem.family, problem.observed
    share = family.cdf(eta, observed)
    if family.discrete:
        below = family.cdf(eta, observed._replace(y=observed.y - 1))
        share = below + (share - below) * np.random.default_rng(0).random(len(share))
    return ndtri(np.clip(share, LEAST_TAIL, 1 - LEAST_TAIL))
