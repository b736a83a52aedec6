"""Fitting one curve to a whole experiment, with a formula for each of its parameters."""

import pandas as pd
from msgspec.structs import replace

from psycore.core.choices import validated
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.experiment import MOST_CONDITIONS, read_experiment
from psycore.models.psychometric.fit import with_group_curve
from psycore.models.psychometric.result import GroupCurveFit
from psycore.models.psychometric.spec import CurveSpec, formula_of
from psycore.tables import columns


def fit_group_curve(data: pd.DataFrame, stimulus: str, response: str, **choices: object) -> GroupCurveFit:
    """Fit one mixed-effects psychometric curve to all trials. It takes every choice of `fit_psychometric`.

    parameters: the right side of a formula for any of the curve's parameters, such as
        {"midpoint": "cond + previous + (cond | id)", "sigma": "cond + (cond | id)", "lapse": "1"}.
        A sigmoid has midpoint and sigma; a bell centre and window; a window also sigma_left and sigma_right.
        lapse and guess have one if they are free. One that is left out is a constant, unless `participant` is
        given, when it has the usual formula for `by` and `predictors`.
    quadrature_points: None for as many as accuracy needs, or 1 for Laplace's method.
    df: "satterthwaite", or "asymptotic" for z and χ².
    """
    spec = validated({"stimulus": stimulus, "response": response, **choices}, CurveSpec, "these choices")
    if spec.parameters and not spec.participant:
        spec = _roles_from_formulas(data, spec, spec.include_marked or "include_marked" not in choices)
    return with_group_curve(read_experiment(data, replace(spec, pooling="curve")))


def _roles_from_formulas(data: pd.DataFrame, spec: CurveSpec, include_marked: bool) -> CurveSpec:
    """The first grouping column is the participant, and the factors are the conditions."""
    parsed = [formula_of(name, text) for name, text in spec.parameters.items()]
    participant = next((part.group[0] for formula in parsed for part in formula.random), None)
    read = columns.select(data, [name for formula in parsed for name in formula.predictors])
    by = list(spec.by)
    for name, column in read.items():
        is_factor = name in spec.levels or not columns.is_number(column)
        if is_factor and name not in by and len(data[[*by, name]].drop_duplicates()) <= MOST_CONDITIONS:
            by.append(str(name))
    constants = dict.fromkeys(CurveForm.of(spec).predicted, "1")
    return replace(
        spec,
        participant=participant,
        by=tuple(by),
        parameters=constants | spec.parameters,
        include_marked=include_marked,
    )
