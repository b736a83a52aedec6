"""Fitting a regression or a mixed model from a formula."""

from collections.abc import Mapping
from dataclasses import fields

import pandas as pd
from msgspec.structs import replace

from psycore.core.choices import Label, validated
from psycore.core.errors import InputError
from psycore.mixed.fit import fit_mixed
from psycore.models.regression.result import RegressionFit
from psycore.models.regression.spec import RegressionSpec
from psycore.present import words
from psycore.tables import columns


def fit_regression(
    data: pd.DataFrame, formula: str, *, reference: Mapping[str, Label] | None = None, **choices: object
) -> RegressionFit:
    """Fit `formula`, such as "rt ~ x * load + (x | subject)". Without a bar it is an ordinary regression.

    family: "gaussian", "student", "lognormal", "gamma", "inverse-gaussian", "ex-gaussian", "ordinal", "poisson",
        "negative-binomial", "binomial" (two values, or cbind(yes, no)) or "beta-binomial"; link: one of the family's.
    parameters: formulas for the family's other parameters, as {"sigma": "load + (1 | subject)"}.
    quadrature_points: for each random effect; 1 is Laplace's method, and None as many as accuracy needs.
    method: "reml" or "ml"; contrasts: "treatment" or "sum"; df: "satterthwaite", "kenward-roger" or "asymptotic".
    reference: the reference level of factors, as {"load": 3}; levels: whole level orders.
    errors: "model", "robust" (HC3) or "clustered" by the column `cluster`, for models without a bar:
        least squares, Poisson and binomial.
    """
    spec = validated({"formula": formula, **choices}, RegressionSpec, "these choices")
    for name, level in (reference or {}).items():
        levels = columns.factor(columns.one(data, name)).levels
        if words.label(level) not in map(words.label, levels):
            raise InputError(f"Column {name!r} has no level {level!r}. Its levels are {words.listing(levels)}.")
        rest = (other for other in spec.levels.get(name, ()) if words.label(other) != words.label(level))
        spec = replace(spec, levels=spec.levels | {name: (words.label(level), *rest)})
    return fit(data, spec)


def fit(data: pd.DataFrame, spec: RegressionSpec) -> RegressionFit:
    found = fit_mixed(data, spec)
    return RegressionFit(**{field.name: getattr(found, field.name) for field in fields(found)})
