"""Each group fitted by itself, beside what the model makes of it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.mixed.engine.layout import Columns, Layout
from psycore.mixed.estimate import fitted_predictors, row_terms
from psycore.mixed.result import MixedFit
from psycore.numerics.arrays import Array, Index
from psycore.numerics.newton import minimise

SPANNED = 1e-8  # below this, a group's own whitened columns are dependent but for rounding
INFORMED = 1e-4  # a separate fit with less curvature than this has run off, as under separation


class Shrinkage(NamedTuple):
    """Each group's coefficients on the random terms."""

    separate: pd.DataFrame  # from its own rows alone; empty where they are too few
    model: pd.DataFrame
    expected: pd.DataFrame  # from the fixed effects alone: what the model draws that group towards
    trials: pd.Series


def shrinkage(fit: MixedFit, group: str | None = None) -> Shrinkage:
    """The separate fit frees the group's random effects from their distribution, and holds all else."""
    problem, grouping = fit.problem, fit.grouping(group)
    block, effects = grouping.block, fit.group_effects[grouping.name]
    layout = Layout([block], len(block.z))
    units = np.array([each.unit for each in problem.predictors])
    random, size = layout.random, len(units)

    def by_group(values: Array) -> Array:
        return layout.to_effects(values[random, :, None]).reshape(block.k, -1).T

    def gram(weights: Array) -> Array:
        return layout.products(Columns(block.z, block.owners), weights[..., None]).own[0].transpose(2, 0, 1)

    # The fixed part of each predictor, projected on each group's own random terms.
    beta = problem.unscaled(fit.solution.beta[0])
    fixed = np.array(
        [each.x @ beta[span] / each.unit for each, span in zip(problem.predictors, problem.spans, strict=False)]
    )
    plain, sums = gram(np.broadcast_to(np.eye(size)[:, :, None], (size, size, layout.rows))), by_group(fixed)
    overall = np.linalg.solve(plain.sum(axis=0), sums.sum(axis=0))
    expected = overall + np.matvec(np.linalg.pinv(plain, SPANNED, hermitian=True), sums - plain @ overall)

    fitted = fitted_predictors(problem, fit.solution)
    change = np.zeros((block.levels, block.k))

    @np.errstate(all="ignore")
    def objective(x: Array, live: Index) -> tuple[Array, Array, Array]:
        change[live] = x
        eta = list(fitted)
        for owner, part in zip(random, layout.to_rows(change.T.reshape(1, -1)), strict=True):
            eta[owner] = eta[owner] + units[owner] * part[:, 0]
        log_density, score, weight = row_terms(problem, eta).stacked((layout.rows,), units)
        return -np.bincount(block.codes, log_density)[live], -by_group(score)[live], gram(weight)[live]

    found = minimise(objective, change.copy(), reach=2, max_iterations=40)
    # A group need not have every term, as when patients and controls each have an intercept of their own.
    absent = plain.diagonal(0, 1, 2) < SPANNED
    curvature = np.nan_to_num(found.hessian) + absent[:, None] * np.eye(block.k)
    determined = found.converged & (np.linalg.eigvalsh(curvature)[:, 0] > INFORMED)
    centre = pd.DataFrame(expected @ grouping.to_user.T, effects.index, effects.columns).mask(absent)
    moved = np.where(determined[:, None], found.x, np.nan) @ grouping.to_user.T
    trials = pd.Series(np.bincount(block.codes, problem.outcome.trials), effects.index)
    return Shrinkage(centre + effects + moved, centre + effects, centre, trials)
