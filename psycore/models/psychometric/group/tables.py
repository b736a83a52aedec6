"""The group curve's own parameters, as tables."""

import pandas as pd

from psycore.models.psychometric.group.curve import GroupCurve
from psycore.present import kinds


def parameter_tables(curve: GroupCurve) -> dict[str, pd.DataFrame]:
    """A rate that is one constant is left to the table of its estimate, since its logit says little."""
    mixed, tables = curve.mixed, {}
    for name, link, *_ in curve.family.parameters:
        if name not in ("guess", "lapse") or not mixed.effects.part(name).predictor.constant:
            scale = "" if link.name == "identity" else f" ({link.name})"
            tables[f"Coefficients of {name}{scale}"] = kinds.typed(mixed.parameter_coefficients[name])
    if mixed.problem.groupings:
        tables["Differences between observers (SDs and correlations)"] = mixed.variance_components
    return tables
