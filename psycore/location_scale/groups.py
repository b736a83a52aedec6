"""Each group on its own, and a simulated fit against its truth."""

from typing import Any

import numpy as np
import pandas as pd

from psycore.location_scale import fit as fitting
from psycore.location_scale.result import LocationScaleFit
from psycore.location_scale.simulate import simulate_location_scale, true_model
from psycore.numerics.arrays import Array, GroupSums, Index
from psycore.numerics.covariance import sds_and_correlations
from psycore.numerics.newton import minimise
from psycore.results import Caution
from psycore.tables import columns


def separate_scale_slopes(fit: LocationScaleFit) -> pd.Series:
    """Each group's own maximum-likelihood slope of log SD, from its residuals about the model's means."""
    problem, name = fit.problem, str(fit.spec.scale_slope)
    r, codes, sums = columns.numbers(problem.frame[name]), problem.codes, GroupSums(problem.codes, len(problem.groups))
    w = np.column_stack([np.ones_like(r), (r - r.mean()) / r.std()])
    squares, current = fit.residuals["standardised"].to_numpy() ** 2, np.zeros((len(problem.groups), 2))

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


def recover(groups: int, rows: int, seed: int, **settings: Any) -> tuple[pd.DataFrame, tuple[Caution, ...]]:
    """Simulate, fit the true model, and set its estimates beside the truth."""
    data = simulate_location_scale(groups, rows, seed, **settings)
    fit, truth = fitting.fit(data, true_model()), data.attrs["known_truth"]
    parts = [
        fit.mean_coefficients.rename(index="mean: {}".format),
        fit.scale_coefficients.rename(index="log SD: {}".format),
        fit.variance_components,
    ]
    values, axes = np.linalg.eigh(truth["covariance"])
    random = sds_and_correlations(axes * np.sqrt(values.clip(0)), np.tri(len(values), dtype=bool))
    table = pd.concat(parts)[["estimate", "lower", "upper"]].rename_axis("parameter")
    table.insert(0, "Truth", [*truth["mean"].values(), *truth["scale"].values(), *random.round(12)])
    return table, fit.cautions
