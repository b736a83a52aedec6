"""Is the model needed? Each rung adds one thing to the rung below, from the ordinary mixed model up."""

import pandas as pd
from msgspec.structs import replace

from psycore.core import progress
from psycore.models.location_scale.differences import changed, new_bounds, refit, slopes_apart
from psycore.models.location_scale.estimates import Estimates
from psycore.models.location_scale.spec import LocationScaleSpec, products, written
from psycore.numerics.criteria import Likelihood, model_table
from psycore.present import kinds

ORDINARY = "Ordinary mixed model"


def constant_variance(spec: LocationScaleSpec) -> LocationScaleSpec:
    return replace(spec, **_rungs(spec)[ORDINARY])


def compare_ladder(fit: Estimates) -> pd.DataFrame:
    """AIC, BIC and a likelihood-ratio test of each rung against the one below, all by ML on the fit's rows."""
    rungs = _rungs(fit.spec)
    layouts = [changed(fit.solution, **changes) for changes in list(rungs.values())[:-1]]
    fits: list[Likelihood] = []
    for done, layout in enumerate(layouts):
        with progress.step(done / len(rungs), "Fitting simpler models"):
            fits.append(refit(fit.solution, layout))
    fits.append(fit.solution)
    names, bounds = list(rungs), [0, *map(new_bounds, layouts, [*layouts[1:], fit.layout])]
    if apart := slopes_apart(fit.solution):
        names.append("+ scale slope's correlations")
        fits.insert(-1, apart)
        bounds.append(0)
    return kinds.typed(model_table(names, fits, [None, *range(len(fits) - 1)], bounds))


def verdict(ladder: pd.DataFrame) -> str:
    if ladder["AIC"].isna().all():
        return "None of these models converged."
    best = str(ladder["AIC"].idxmin())
    if best == ORDINARY:
        return "By AIC, the ordinary mixed model is enough for these data."
    gain = ladder["AIC"].iloc[0] - ladder["AIC"].min()
    against = f", by {gain:,.1f} against the ordinary mixed model" if pd.notna(gain) else ""
    return f"AIC is lowest with the {best.removeprefix('+ ')}{against}."


def _rungs(spec: LocationScaleSpec) -> dict[str, dict[str, object]]:
    """What each rung changes in the fitted model. A rung that adds nothing is left out."""
    of_mean = [sorted(product) for product in products(spec.mean)]
    item_slopes = {
        item: written(each for each in products(slopes) if sorted(each) in of_mean)
        for item, slopes in spec.item_slopes.items()
    }
    no_slope: dict[str, object] = {"scale_slope": None}
    no_intercept = no_slope | {"scale_intercept": False, "item_slopes": item_slopes}
    constant = no_intercept | {"scale": ()}
    rungs: list[tuple[str, object, dict[str, object]]] = [
        (ORDINARY, True, constant | {"family": "gaussian"}),
        ("+ heavy tails", spec.family == "student", constant),
        ("+ fixed effects on the SD", spec.scale, no_intercept),
        ("+ random scale intercept", spec.scale_intercept, no_slope),
        ("+ random scale slope", spec.scale_slope, {}),
    ]
    return {name: changes for name, adds, changes in rungs if adds}
