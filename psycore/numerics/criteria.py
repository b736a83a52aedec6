"""Information criteria, and the one test of nested models."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import binom, chdtrc

from psycore.numerics.arrays import Array

NO_GAIN = 1e-6  # a χ² below this is the optimiser's tolerance: the new variance is estimated at zero


class Likelihood(Protocol):
    @property
    def log_likelihood(self) -> float: ...
    @property
    def n_parameters(self) -> int: ...
    @property
    def n_obs(self) -> int: ...
    @property
    def converged(self) -> bool: ...


def nested_p(chi2: ArrayLike, df: ArrayLike, bounded: ArrayLike = 0) -> Array:
    """The p of a likelihood ratio, where `bounded` of the df new parameters are variances, zero under the null.

    Each of those is estimated at zero half the time, so χ² is a binomial mixture over df, df − 1, … (Stram and Lee,
    1994). That is exact for one, and slightly conservative for several that are correlated.
    """
    ratio, freedom, variances = (np.asarray(each, float)[..., None] for each in np.broadcast_arrays(chi2, df, bounded))
    lost = np.arange(int(variances.max(initial=0)) + 1)
    tails = np.where(freedom > lost, chdtrc(np.maximum(freedom - lost, 1), ratio), ratio < NO_GAIN)
    p = (tails * binom(variances, lost)).sum(axis=-1) / 2 ** variances[..., 0]
    return np.where(np.isnan(ratio + freedom)[..., 0], np.nan, p)


def model_table(
    names: Sequence[str], fits: Sequence[Likelihood], against: Sequence[int | None], bounded: ArrayLike = 0
) -> pd.DataFrame:
    """A row a fit, each tested against the fit at its place in `against`. One that did not converge has no numbers."""
    k, n = np.array([(fit.n_parameters, fit.n_obs) for fit in fits]).T
    value = np.array([fit.log_likelihood if fit.converged else np.nan for fit in fits])
    smaller = [-1 if place is None else place for place in against]
    chi2 = np.maximum(2 * (value - np.append(value, np.nan)[smaller]), 0)
    df = k - np.append(k, np.nan)[smaller]
    table = {"n_parameters": k, "log_likelihood": value, "AIC": 2 * (k - value), "BIC": k * np.log(n) - 2 * value}
    tests = {"chi2": chi2, "df": df, "p": nested_p(chi2, df, bounded)}
    return pd.DataFrame(table | tests, pd.Index(names, name="model"))
