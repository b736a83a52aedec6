"""Information criteria and likelihood-ratio tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc


def model_table(names: Sequence[str], fits: Sequence[Any], against: Sequence[int | None]) -> pd.DataFrame:
    """A row a fit, each tested against the fit at its place in `against`. One that did not converge has no numbers."""
    k, n = (np.array([getattr(fit, name) for fit in fits]) for name in ("n_parameters", "n_obs"))
    value = np.array([fit.log_likelihood if fit.converged else np.nan for fit in fits])
    smaller = [-1 if place is None else place for place in against]
    chi2 = np.maximum(2 * (value - np.append(value, np.nan)[smaller]), 0)
    df = k - np.append(k, np.nan)[smaller]
    table = {"n_parameters": k, "log_likelihood": value, "AIC": 2 * (k - value), "BIC": k * np.log(n) - 2 * value}
    return pd.DataFrame(table | {"chi2": chi2, "df": df, "p": chdtrc(df, chi2)}, pd.Index(names, name="model"))
