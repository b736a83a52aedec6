"""Is the model needed? Each rung adds one thing to the rung below, from the ordinary mixed model up."""

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy.special import chdtrc

from psycore.core import progress
from psycore.models.location_scale import fit as fitting
from psycore.models.location_scale.result import LocationScaleFit
from psycore.models.location_scale.spec import LocationScaleSpec
from psycore.numerics.criteria import model_table

RUNGS = ("Ordinary mixed model", "+ fixed effects on the SD", "+ random scale intercept", "+ random scale slope")


def constant_variance(spec: LocationScaleSpec) -> LocationScaleSpec:
    return replace(spec, scale=(), scale_slope=None, scale_intercept=False)


def compare_ladder(fit: LocationScaleFit) -> pd.DataFrame:
    """AIC, BIC and a likelihood-ratio test of each rung against the one below, all by ML on the fit's rows.

    A new variance lies on its boundary under the null, so its χ² is an even mixture of df − 1 and df
    (Stram and Lee, 1994).
    """
    spec = fit.spec
    specs = [
        constant_variance(spec),
        replace(spec, scale_slope=None, scale_intercept=False),
        replace(spec, scale_slope=None),
        spec,
    ]
    rungs = {
        name: each for place, (name, each) in enumerate(zip(RUNGS, specs, strict=True)) if each not in specs[:place]
    }
    fits = []
    for done, each in enumerate(rungs.values()):
        progress.report(done / len(rungs), "Fitting simpler models")
        fits.append(fit if each == spec else fitting.fit(fit.problem.frame, each))
    table = model_table(list(rungs), fits, [None, *range(len(fits) - 1)])
    fewer = np.where(table["df"] > 1, chdtrc((table["df"] - 1).clip(lower=1), table["chi2"]), table["chi2"] < 1e-6)
    return table.assign(p=table["p"].where(~table.index.isin(RUNGS[2:]), (table["p"] + fewer) / 2))


def verdict(ladder: pd.DataFrame) -> str:
    if ladder["AIC"].isna().all():
        return "None of these models converged."
    best = str(ladder["AIC"].idxmin())
    if best == RUNGS[0]:
        return "By AIC, the ordinary mixed model is enough for these data."
    gain = ladder["AIC"].iloc[0] - ladder["AIC"].min()
    return f"AIC is lowest with the {best.removeprefix('+ ')}, by {gain:,.1f} against the ordinary mixed model."
