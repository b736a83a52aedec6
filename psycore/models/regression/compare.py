"""Comparing regressions by likelihood."""

import numpy as np
import pandas as pd
from msgspec.structs import replace

from psycore.core.errors import InputError
from psycore.models.regression import fit as fitting
from psycore.models.regression.result import RegressionFit
from psycore.numerics.arrays import Array
from psycore.numerics.criteria import model_table


def compare_models(*fits: RegressionFit) -> pd.DataFrame:
    """AIC, BIC, and a likelihood-ratio test of each model against the largest smaller one that it contains.

    All are refitted on the rows that all can use, and by ML unless all are REML fits with the same fixed effects.
    """
    if len(fits) < 2:
        raise InputError("A comparison needs at least two models.")
    first = fits[0]
    for other in fits[1:]:
        if (other.spec.parsed.outcome, other.spec.family) != (first.spec.parsed.outcome, first.spec.family):
            raise InputError(
                "Likelihoods can be compared only for one outcome and one family. Leave out the other models."
            )
        shared = other.source.columns.intersection(first.source.columns)
        if not other.source[shared].astype(object).equals(first.source[shared].astype(object)):
            raise InputError("The models were fitted to different tables. Fit them all to the same one.")
    whole = np.all([fit.source.notna().all(axis=1) for fit in fits], axis=0)
    fixed = [(fit.spec.parsed.fixed, fit.problem.design.names, fit.spec.parsed.offsets) for fit in fits]
    reml = all(fit.spec.method == "reml" and fit.problem.groupings for fit in fits) and all(
        each == fixed[0] for each in fixed
    )
    refits = [
        fit if reml and fit.n_obs == whole.sum() else _refit(fit, whole, "reml" if reml else "ml") for fit in fits
    ]
    refits.sort(key=lambda fit: fit.n_parameters)
    against = [next((j for j in reversed(range(i)) if _contains(fit, refits[j])), None) for i, fit in enumerate(refits)]
    names = [
        f"{number}. {fit.spec.formula}" + (f" ({fit.spec.link})" if fit.spec.link == "probit" else "")
        for number, fit in enumerate(refits, 1)
    ]
    table = model_table(names, refits, against)
    return table.assign(
        against=[None if j is None else str(j + 1) for j in against],
        method="REML" if reml else "ML",
        rows=int(whole.sum()),
    )


def _refit(fit: RegressionFit, rows: Array, method: str) -> RegressionFit:
    return fitting.fit(fit.source[rows], replace(fit.spec, method=method, df="satterthwaite"))


def _contains(large: RegressionFit, small: RegressionFit) -> bool:
    if large.n_parameters == small.n_parameters or (large.spec.link, large.spec.parsed.offsets) != (
        small.spec.link,
        small.spec.parsed.offsets,
    ):
        return False
    known = {frozenset(grouping.columns): grouping.block for grouping in large.problem.groupings}
    for grouping in small.problem.groupings:
        block = known.get(frozenset(grouping.columns))
        if block is None or (mixing := _expressed(grouping.block.z, block.z)) is None:
            return False
        used = np.abs(mixing) > 1e-7  # any covariance that the smaller model allows must be free in the larger
        if ((used @ (grouping.block.free | grouping.block.free.T) @ used.T) & ~(block.free | block.free.T)).any():
            return False
    return _expressed(small.problem.x, large.problem.x) is not None


def _expressed(columns: Array, basis: Array) -> Array | None:
    mixing = np.linalg.lstsq(basis, columns)[0]
    return mixing if np.abs(basis @ mixing - columns).max() < 1e-6 else None
