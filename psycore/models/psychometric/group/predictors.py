"""The effects on a group curve of what is no condition: age, the previous stimulus."""

import numpy as np

from psycore.models.psychometric.group.curve import GroupCurve
from psycore.models.psychometric.group.summary import ENDS, CurveEffect


def predictor_effects(curve: GroupCurve, name: str) -> tuple[str, list[CurveEffect]]:
    """Of predictors that are no conditions, on the curve's place or size; and the estimate that they move."""
    spec, is_place = curve.spec, name == curve.spec.headline
    parameter = curve.family.parameters[0 if is_place else 1]
    effects = []
    for columns in curve.terms(parameter.name):
        if set(columns) <= set(spec.conditions):
            continue
        effect = CurveEffect(columns, *curve.mixed.dependence(*columns, parameter=parameter.name))
        if np.isnan(effect.p):
            effect = effect._replace(obstacle="it cannot be told apart from the other predictors")
        elif effect.df1 == 1 and _is_straight(curve, columns, parameter.name):
            ends = curve.mixed.simple_slopes(columns[0], parameter=parameter.name).means.iloc[0][ENDS]
            estimate, lower, upper = parameter.link.inverse(ends.to_numpy(float))
            effect = effect._replace(estimate=estimate, lower=lower, upper=upper)
        effects.append(effect)
    if spec.form != "sigmoid":
        return name, effects
    if is_place:
        halfway = spec.proportion is None and (name == "threshold" or spec.guess in ("lapse", spec.lapse))
        return name if halfway else "midpoint", effects
    return name if spec.axis == "linear" else "sigma", effects


def _is_straight(curve: GroupCurve, columns: tuple[str, ...], parameter: str) -> bool:
    """Whether it is one number, which enters as it stands."""
    design = curve.mixed.effects.part(parameter).predictor.design
    in_log_units = parameter == "window" and curve.spec.axis == "log"
    return len(columns) == 1 and columns[0] in design.names and not in_log_units
