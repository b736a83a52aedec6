"""Central tendency: how far reproductions are drawn from the identity line towards their middle."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.models.regression.measures import in_own_units
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import Array
from psycore.numerics.wald import wald_table
from psycore.present import kinds

CROSSING = "Crossing point"
QUANTITIES = "Central-tendency index", CROSSING
STEP = 1e-2  # in SDs of the stimulus: wide enough that a difference of numerical gradients keeps its digits
SEARCHED = 400  # points; between two of them any fitted curve is straight


def central_tendency(fit: RegressionFit, stimulus: str, by: Sequence[str] = ()) -> pd.DataFrame:
    """The index 1 − slope, and the point where the fit crosses the identity line, in each condition of `by`.

    Both are in the outcome's own units, which must be the stimulus's. A curve's slope is taken at the mean stimulus.
    A crossing outside the range of the stimuli is left empty. Intervals are by the delta method.
    """
    grid = fit.effects.grid
    if fit.family.discrete or stimulus not in grid.numbers:
        raise InputError("The identity line is for a measured outcome, and a numeric predictor in the same units.")
    values, cells = grid.numbers[stimulus], grid.cells([by] if isinstance(by, str) else by)
    step = STEP * min(values.std(), np.abs(values[values != 0]).min())  # so that log(x) stays defined

    def curve(x: Array | float, where: pd.DataFrame = cells) -> tuple[Array, Array]:
        return fit.effects.linearised(
            lambda eta: in_own_units(fit, fit.family.mean(eta)), where.assign(**{stimulus: x})
        )

    def slope(x: Array | float) -> tuple[Array, Array]:
        (up, up_rows), (down, down_rows) = curve(x + step), curve(x - step)
        return (up - down) / (2 * step), (up_rows - down_rows) / (2 * step)

    along = np.linspace(values.min(), values.max(), SEARCHED)
    heights = curve(np.tile(along, len(cells)), cells.iloc[np.arange(len(cells)).repeat(SEARCHED)])[0]
    crossing = np.array([_zero(along, line - along, values.mean()) for line in heights.reshape(len(cells), -1)])
    somewhere = np.nan_to_num(crossing, nan=values.mean())
    inside = np.clip(somewhere, values.min() + step, values.max() - step)
    with np.errstate(all="ignore"):
        crossing_rows = curve(somewhere)[1] / (1 - slope(inside)[0])[:, None]
    gain, gain_rows = slope(values.mean())

    estimate = np.column_stack([1 - gain, crossing]).ravel()
    rows = np.stack([gain_rows, crossing_rows], axis=1).reshape(len(estimate), -1)
    index = pd.RangeIndex(len(estimate))
    errors = fit.effects.joint.table(np.nan_to_num(rows), index, np.isfinite(estimate))
    table = wald_table(estimate, errors["se"], errors["df"], index)[["estimate", "se", "lower", "upper"]]
    table.insert(0, "quantity", QUANTITIES * len(cells))
    keys = cells.iloc[np.arange(len(cells)).repeat(len(QUANTITIES))]
    return kinds.keyed(keys, table, quantity=kinds.LABEL.headed("Quantity"))


def _zero(x: Array, gap: Array, near: float) -> float:
    """Where `gap` changes its sign; of several places, the nearest."""
    before = np.flatnonzero(np.sign(gap[:-1]) * np.sign(gap[1:]) <= 0)
    with np.errstate(all="ignore"):
        zeros = x[before] + (x[1] - x[0]) * gap[before] / (gap[before] - gap[before + 1])
    return float(zeros[np.abs(zeros - near).argmin()]) if len(zeros) else np.nan
