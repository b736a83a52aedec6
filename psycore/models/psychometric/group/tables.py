"""The group curve's own parameters, as tables."""

import re

import pandas as pd

from psycore.models.psychometric.group.curve import GroupCurve
from psycore.numerics.covariance import pairs
from psycore.present import kinds
from psycore.present.labels import Labels

ON_ITS_SCALE = {"identity": "the {}", "log": "log {}"}


def parameter_tables(curve: GroupCurve, labels: Labels) -> dict[str, pd.DataFrame]:
    """A rate is left to the table of its estimates, since its logit says little; unless the user wrote its formula."""
    mixed, tables = curve.mixed, {}
    for name, link, *_ in curve.family.parameters:
        written = name in curve.spec.parameters and not mixed.effects.part(name).predictor.constant
        if written or name not in curve.family.form.rates:
            scale = "" if link.name == "identity" else f" ({link.name})"
            tables[f"Coefficients of {name}{scale}"] = kinds.typed(mixed.parameter_coefficients[name])
    if mixed.problem.groupings:
        tables["Differences between observers (SDs and correlations)"] = _differences(curve, labels)
    return tables


def _differences(curve: GroupCurve, labels: Labels) -> pd.DataFrame:
    """The engine's variance components, in words."""
    groupings, rows = curve.mixed.problem.groupings, []
    for grouping in groupings:
        effects = [_effect(curve, *each, labels) for each in zip(grouping.terms, grouping.block.owners, strict=True)]
        over = f", over {labels.term(grouping.name)}" if grouping.name != curve.spec.participant else ""
        rows += [f"SD of {effect}{over}" for effect in effects]
        rows += [f"Correlation of {effects[a]} with {effects[b]}{over}" for a, b in pairs(grouping.block.free)]
    table = pd.DataFrame(
        {"estimate": curve.mixed.variance_components["estimate"].to_numpy()}, pd.Index(rows, name="measure")
    )
    return kinds.typed(table, index=kinds.LABEL.headed("Measure"))


def _effect(curve: GroupCurve, term: str, owner: int, labels: Labels) -> str:
    name, link, *_ = curve.family.parameters[owner]
    parameter = ON_ITS_SCALE.get(link.name, "the logit of the {} rate").format(name)
    term = term.removeprefix(f"{name}: ") if owner else term
    for factor in curve.spec.conditions:
        group = re.search(rf"(?<![^:])`?{re.escape(factor)}`?\[(.*?)\](:|$)", term)
        if group and not curve.experiment.varies_within(factor):  # its levels have variances of their own
            parameter += f" in {labels.column(factor)} {labels.level(factor, group[1])}"
            term = term.replace(group[0], "").removesuffix(":")
        numbered = " (contrast \\1)" if curve.cells[factor].nunique() > 2 else " (as a contrast)"
        contrast = rf"(?<![^:])`?{re.escape(factor)}\.(\d+)_*`?(?![^:])"
        term = re.sub(contrast, labels.column(factor).replace("\\", "\\\\") + numbered, term)
    return parameter if term in ("Intercept", "") else f"the effect of {labels.term(term)} on {parameter}"
