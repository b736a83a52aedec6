"""Estimates with their standard errors, turned into tests and 95% intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

COLUMNS = pd.Index(["estimate", "se", "df", "statistic", "p", "lower", "upper"])


def wald_table(estimate: ArrayLike, se: ArrayLike, df: ArrayLike, index: pd.Index | Sequence[str]) -> pd.DataFrame:
    """t = estimate / se against Student's t; an infinite `df` gives the z test."""
    estimate, se, df = np.broadcast_arrays(*(np.asarray(part, float) for part in (estimate, se, df)))
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = estimate / se
    margin = stdtrit(df, 0.975) * se
    values = [estimate, se, df, statistic, 2 * stdtr(df, -np.abs(statistic)), estimate - margin, estimate + margin]
    return pd.DataFrame(np.column_stack(values), index=index, columns=COLUMNS)
