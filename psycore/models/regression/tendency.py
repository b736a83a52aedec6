"""Central tendency: how far reproductions are drawn from the identity line towards their middle."""

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.models.regression.result import RegressionFit
from psycore.numerics.wald import wald_table


def central_tendency(fit: RegressionFit, predictor: str) -> pd.DataFrame:
    """The index 1 − slope, and the point where the fitted line crosses the identity, by the delta method.

    Other predictors are averaged. The crossing needs `predictor` in the outcome's units, uncentred.
    """
    if not fit.spec.exact:
        raise InputError("The identity line is for a numeric outcome in the predictor's own units.")
    cell = pd.DataFrame(index=[0])
    height, slope = fit.grid.rows(cell), fit.grid.slope_rows(cell, predictor)
    level, b = fit.inference.table(np.vstack([height, slope]), ["", ""])["estimate"]
    centre = fit.grid.numbers[predictor].mean()
    with np.errstate(all="ignore"):
        distance = (level + fit.problem.first.offset.mean() - centre) / np.float64(1 - b)
        errors = fit.inference.table(np.vstack([slope, np.nan_to_num((height + distance * slope) / (1 - b))]), ["", ""])
    names = pd.Index(["Central-tendency index", "Crossing point"], name="parameter")
    return wald_table([1 - b, centre + distance], errors["se"], errors["df"], names)[
        ["estimate", "se", "lower", "upper"]
    ]
