"""Fitting a location–scale model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from msgspec import structs

from psycore.core.choices import validated
from psycore.core.results import NOT_CONVERGED, Caution
from psycore.mixed.singular import singularity
from psycore.models.location_scale.estimate import ACCURACY, maximise
from psycore.models.location_scale.problem import build_problem
from psycore.models.location_scale.result import LocationScaleFit
from psycore.models.location_scale.spec import LocationScaleSpec
from psycore.present import words
from psycore.tables import columns


def fit_location_scale(
    data: pd.DataFrame, outcome: str, group: str, mean: Sequence[str] = (), scale: Sequence[str] = (), **choices: Any
) -> LocationScaleFit:
    """Fit outcome ~ Normal(mean predictors + u, σ), log σ = scale predictors + v₀ + v₁ · scale_slope.

    scale_slope, location_slope: the numeric predictor whose slope differs between groups, or None.
    quadrature_points: per dimension; None takes as many as accuracy needs. levels: level orders of factors.
    """
    roles = {"outcome": outcome, "group": group, "mean": mean, "scale": scale}
    return fit(data, validated(roles | choices, LocationScaleSpec, "these choices"))


def fit(data: pd.DataFrame, spec: LocationScaleSpec) -> LocationScaleFit:
    source = columns.select(data, spec.columns)
    frame, dropped = columns.complete_rows(source)
    spec = structs.replace(spec, levels=columns.declared_levels(frame, [*spec.mean, *spec.scale], spec.levels))
    problem = build_problem(frame, spec)
    estimate = maximise(problem.packs, problem.shape, problem.start, spec.quadrature_points)
    bare = LocationScaleFit(
        spec=spec,
        source=source,
        n_obs=len(frame),
        converged=estimate.converged,
        cautions=(),
        problem=problem,
        estimate=estimate,
    )
    return replace(bare, cautions=(*_cautions(bare), *dropped))


def _cautions(fit: LocationScaleFit) -> Iterator[Caution]:
    if not fit.converged:
        yield NOT_CONVERGED
        return
    if fit.singular:
        yield Caution(
            "singular",
            f"Singular fit: {singularity(fit.root, fit.spec.effects)}. This is the best fit, not a failure, and it is "
            "common with few groups or rows. The fixed effects and their intervals stand; the SDs and correlations "
            "of the group effects are only weakly determined.",
        )
    if fit.quadrature_error > 2 * ACCURACY:
        yield Caution(
            "quadrature",
            f"With {fit.quadrature_points} quadrature points the log-likelihood is off by about "
            f"{words.number(fit.quadrature_error)}. Use more points, or leave their number to the fit.",
        )
    for name, p in fit.varying_slopes.items():
        yield Caution(
            "location_slope",
            f"Groups differ in their mean slope on {name!r} ({words.p_value(p)}), which this model leaves out. That "
            "makes the slope's standard error too small and passes for extra spread. Add it as the location slope.",
        )
