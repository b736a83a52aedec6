"""Fitting a location–scale model."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from msgspec import structs

from psycore.core.choices import validated
from psycore.core.threads import one_thread
from psycore.models.location_scale.cautions import cautions
from psycore.models.location_scale.layout import lay_out
from psycore.models.location_scale.result import LocationScaleFit
from psycore.models.location_scale.solve import solve
from psycore.models.location_scale.spec import LocationScaleSpec, with_terms_read
from psycore.tables import columns


def fit_location_scale(
    data: pd.DataFrame,
    outcome: str,
    group: str,
    mean: Sequence[str | Sequence[str]] = (),
    scale: Sequence[str | Sequence[str]] = (),
    **choices: object,
) -> LocationScaleFit:
    """Fit outcome = mean predictors + u + σ · residual, with log σ = scale predictors + v.

    mean, scale: columns. "a:b" is an interaction, "a*b" is a, b and a:b, and "x^2" lets x have a curve.
    location_slope, scale_slope: the predictor, or a list of those, whose effect differs between groups.
    family: "gaussian", or "student" for heavy tails. items: further grouping columns; item_slopes: their slopes.
    errors: "model", or "clustered" by group, as `suggest` chooses: those hold with few or unequally variable groups.
    quadrature_points: per dimension; None takes as many as accuracy needs. levels: level orders of factors.
    """
    roles = {"outcome": outcome, "group": group, "mean": mean, "scale": scale}
    return fit(data, validated(roles | choices, LocationScaleSpec, "these choices"))


@one_thread
def fit(data: pd.DataFrame, spec: LocationScaleSpec) -> LocationScaleFit:
    spec = with_terms_read(spec, getattr(data, "columns", ()))
    source = columns.select(data, spec.columns)
    frame, dropped = columns.complete_rows(source)
    spec = structs.replace(spec, levels=columns.declared_levels(frame, spec.predictors, spec.levels))
    layout = lay_out(frame, spec)
    solution = solve(layout)
    bare = LocationScaleFit(
        spec=spec,
        source=source,
        n_obs=len(frame),
        converged=solution.converged,
        cautions=(),
        layout=layout,
        solution=solution,
    )
    return replace(bare, cautions=(*cautions(bare), *dropped))
