"""Each group's scale slope, on its own and in the model."""

import numpy as np
import pandas as pd

from psycore.models.location_scale.result import LocationScaleFit
from psycore.numerics.arrays import Array, GroupSums, Index
from psycore.numerics.newton import minimise
from psycore.tables import columns


def separate_scale_slopes(fit: LocationScaleFit) -> pd.Series:
    """Each group's own maximum-likelihood slope of log SD, from its residuals about the model's means."""
    problem, name = fit.problem, str(fit.spec.scale_slope)
    r = columns.numbers(problem.frame[name])
    codes = problem.codes
    sums = GroupSums(problem.codes, len(problem.groups))
    w = np.column_stack([np.ones_like(r), (r - r.mean()) / r.std()])
    squares = fit.residuals["standardised"].to_numpy() ** 2
    current = np.zeros((len(problem.groups), 2))

    def objective(x: Array, live: Index) -> tuple[Array, Array, Array]:
        current[live] = x
        log_sd = np.vecdot(w, current[codes])
        left = squares * np.exp(np.minimum(-2 * log_sd, 200))
        return (
            sums(log_sd + left / 2)[live],
            sums(w * (1 - left)[:, None])[live],
            sums(2 * left[:, None, None] * w[:, :, None] * w[:, None])[live],
        )

    found = minimise(objective, current.copy(), max_iterations=30)
    return scale_slopes(fit) + np.where(found.converged & (np.bincount(codes) > 3), found.x[:, 1] / r.std(), np.nan)


def scale_slopes(fit: LocationScaleFit) -> pd.Series:
    return fit.group_effects["log-scale slope"] + fit.scale_coefficients["estimate"][fit.spec.scale_slope]
