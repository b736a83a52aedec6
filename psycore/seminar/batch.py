"""One model fitted to many simulated samples at once."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr

from psycore.mixed.engine.solution import Solution
from psycore.mixed.estimate import likelihood, linear_predictors
from psycore.mixed.inference.df import satterthwaite
from psycore.mixed.problem import Problem, build_problem
from psycore.mixed.spec import MixedSpec
from psycore.numerics.arrays import Array


class Refitted(NamedTuple):
    problem: Problem
    solution: Solution

    def coefficient(self, term: str, parameter: int = 0) -> Array:
        """In each sample. `parameter` counts the family's: 0 is the mean."""
        return self.problem.unscaled(self.solution.beta) @ self._row(term, parameter)

    def p(self, term: str) -> Array:
        """By Satterthwaite's t for a Gaussian model, and otherwise by z; NaN where a fit did not converge."""
        row, solution = self._row(term, 0) * self.problem.units, self.solution
        size = np.abs(self.coefficient(term)) / np.sqrt(row @ solution.covariance @ row)
        if self.problem.spec.exact:
            rows, columns = self.problem.first.x.shape
            tail = stdtr(satterthwaite(solution, rows - columns).df(row[None])[:, 0], -size)
        else:
            tail = ndtr(-size)
        return np.where(solution.converged, 2 * tail, np.nan)

    def predictors(self, groups: bool = True) -> list[Array]:
        """Each parameter's linear predictor (rows, samples), with the groups' effects or without."""
        solution = self.solution
        effects = solution.derivatives.system.scale(solution.modes) if groups and self.problem.groupings else None
        return linear_predictors(self.problem, solution.beta, solution.sigma, effects)

    def _row(self, term: str, parameter: int) -> Array:
        predictor, row = self.problem.predictors[parameter], np.zeros(len(self.problem.units))
        row[self.problem.spans[parameter]] = predictor.whitening.back[predictor.design.names.index(term)]
        return row


def fit_samples(
    design: pd.DataFrame, formula: str, y: Array | None = None, counts: Array | None = None, **choices: Any
) -> Refitted:
    """The samples are outcomes `y` (rows, samples), or else `counts` of the design's rows, which hold their own y."""
    spec = MixedSpec(formula=formula, **choices)
    family, frame = spec.distribution(), design if y is None else design.assign(y=y[:, 0])
    problem = build_problem(frame, spec.settled(family, frame), family)
    if spec.exact and y is not None:
        y = (y - (problem.first.x @ problem.first.shift)[:, None]) / problem.first.unit
    return Refitted(problem, likelihood(problem, y, counts).fit())


def t_test(mean: Array, variance: Array, n: Array | int) -> Array:
    """The two-sided p that n values with this mean and variance come from a mean of zero."""
    return 2 * stdtr(n - 1, -np.abs(mean) * np.sqrt(n / variance))
