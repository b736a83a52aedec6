"""Fitting a regression or a mixed model from a formula."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from msgspec.structs import replace

from psycore.core.choices import Label, validated
from psycore.core.errors import InputError
from psycore.formula.parser import columns_in
from psycore.mixed.cautions import find_cautions
from psycore.mixed.estimate import likelihood
from psycore.mixed.inference.linear import infer
from psycore.mixed.problem import build_problem
from psycore.models.regression.result import RegressionFit
from psycore.models.regression.spec import LINKS, RegressionSpec
from psycore.present import words
from psycore.tables import columns


def fit_regression(
    data: pd.DataFrame, formula: str, *, reference: Mapping[str, Label] | None = None, **choices: Any
) -> RegressionFit:
    """Fit `formula`, such as "rt ~ x * load + (x | subject)". Without a bar it is an ordinary regression.

    family: "gaussian", "binomial" (two values, or cbind(yes, no)) or "poisson"; link: "logit", "probit" or "log".
    method: "reml" or "ml"; contrasts: "treatment" or "sum"; df: "satterthwaite" or "kenward-roger".
    reference: the reference level of factors, as {"load": 3}; levels: whole level orders.
    errors: "model", "robust" (HC3) or "clustered" by the column `cluster`, for least squares.
    """
    spec = validated({"formula": formula, **choices}, RegressionSpec, "these choices")
    for name, level in (reference or {}).items():
        levels = columns.factor(columns.select(data, [name])[name]).levels
        if words.label(level) not in map(words.label, levels):
            raise InputError(f"Column {name!r} has no level {level!r}. Its levels are {words.listing(levels)}.")
        rest = (other for other in spec.levels.get(name, ()) if words.label(other) != words.label(level))
        spec = replace(spec, levels=spec.levels | {name: (words.label(level), *rest)})
    return fit(data, spec)


def fit(data: pd.DataFrame, spec: RegressionSpec) -> RegressionFit:
    source = columns.select(data, spec.columns)
    frame, dropped = columns.complete_rows(source)
    problem = build_problem(frame, _settled(spec, frame))
    solution = likelihood(problem).fit()
    cautions = (*find_cautions(problem, solution), *dropped)
    return RegressionFit(
        spec=problem.spec,
        source=source,
        n_obs=len(frame),
        converged=not any(caution.code in ("not_converged", "separation") for caution in cautions),
        cautions=cautions,
        problem=problem,
        solution=solution,
        inference=infer(problem, solution),
    )


def _settled(spec: RegressionSpec, frame: pd.DataFrame) -> RegressionSpec:
    """The choices as they were applied: defaults filled in, and what does not apply set to its one value."""
    links = LINKS[spec.family]
    gaussian = spec.family == "gaussian"
    mixed = bool(spec.parsed.random)
    if spec.link not in (None, *links):
        raise InputError(f"The {spec.family} family takes the link {' or '.join(links)}, not {spec.link!r}.")
    errors = "clustered" if spec.cluster and spec.errors == "model" else spec.errors
    if errors != "model" and (mixed or not gaussian):
        raise InputError("Robust and clustered errors are for least squares. Remove them, or the random terms.")
    if (errors == "clustered") != bool(spec.cluster):
        raise InputError("Clustered errors, and only those, need `cluster`: the column that names the clusters.")
    if gaussian and mixed and spec.df == "kenward-roger" and spec.method == "ml":
        raise InputError("Kenward–Roger's method is defined for REML. Choose REML, or Satterthwaite's method.")
    evaluated = dict.fromkeys(column for node in spec.parsed.variables for column in columns_in(node))
    return replace(
        spec,
        link=spec.link or links[0],
        method="ml" if not gaussian else spec.method if mixed else "reml",
        df=spec.df if gaussian and mixed else "satterthwaite",
        errors=errors,
        levels=columns.declared_levels(frame, evaluated, spec.levels),
    )
