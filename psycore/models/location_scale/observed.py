"""What the data show by themselves, to set beside the model."""

import math

import numpy as np
import pandas as pd
from scipy.special import betaln, ndtri, stdtr

from psycore.formula.parser import quoted
from psycore.mixed.fit import fit_mixed
from psycore.mixed.shrinkage import shrinkage
from psycore.mixed.spec import MixedSpec
from psycore.models.common.round_step import FEW_VALUES
from psycore.models.location_scale.effects import RoundStep, fitted_values, one_step, step_rows
from psycore.models.location_scale.estimates import Estimates
from psycore.models.location_scale.layout import Part, terms_text
from psycore.models.location_scale.solution import loadings
from psycore.numerics.arrays import Array, Index
from psycore.tables import columns

BINS = 8  # of a number with too many values to show one by one
LEAST_TAIL_DF = 1.5  # near ν = 1 the mean size of a residual is infinite
LEAST_LEFT = 0.05  # of a row's variance, that its own participant's effects are taken to leave
NORMAL_DF = 1e8  # Student's t with so many df is the normal distribution, to rounding


def places(fit: Estimates, name: str) -> tuple[Index, Array]:
    """Each row's level or bin of a predictor, and where each of those lies. A factor's lie at 0, 1, 2, …"""
    column = fit.layout.frame[name]
    if levels := fit.layout.levels(name):
        return columns.positions(column, fit.labels.ordered(name, levels)), np.arange(len(levels), dtype=float)
    values = columns.numbers(column)
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) > FEW_VALUES:
        edges = np.quantile(values, np.arange(1, BINS) / BINS)
        codes = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
    return codes, np.bincount(codes, values) / np.bincount(codes)


def by_cell(fit: Estimates, part: Part, name: str, by: str | None = None) -> pd.DataFrame:
    """Each participant's `observed` and `fitted` mean or σ at each `place` of a predictor, in each `series` of `by`.

    σ is observed as the mean size of the residuals, on σ's scale. Unlike an SD, that is unbiased with few trials.
    """
    rows = fit.solution.fitted_rows()
    observed, fitted = fit.layout.outcome, rows.mean
    if part == "scale":
        left = np.maximum(1 - rows.covariance[:, 0, 0] / rows.scale**2, LEAST_LEFT)  # fitted means lie nearer the data
        observed, fitted = np.abs(observed - rows.mean) / np.sqrt(left) / _mean_size(fit.tail_df), rows.scale
    codes, where = places(fit, name)
    keys = {"series": places(fit, by)[0] if by else 0, "participant": fit.layout.people.codes, "place": where[codes]}
    return pd.DataFrame(keys | {"observed": observed, "fitted": fitted}).groupby(list(keys)).mean().reset_index()


def normal_scores(fit: Estimates) -> Array:
    """The standardised residuals, mapped so that they are normal if the model's distribution is right."""
    standard = fit.residuals["standardised"].to_numpy()
    if math.isinf(fit.tail_df):
        return standard
    return -np.sign(standard) * ndtri(stdtr(fit.tail_df, -np.abs(standard)))


def own_steps(fit: Estimates) -> list[RoundStep]:
    """A step for each predictor whose effect on the spread differs between participants."""
    steps = []
    for name in sorted({product[0] for product in fit.layout.people.slopes["scale"] if len(product) == 1}):
        if step := one_step(fit, "scale", name):
            steps.append(step)
            continue
        values = list(fit.layout.levels(name) or places(fit, name)[1])
        fitted = fitted_values(fit, "scale", {name: values})["estimate"]
        steps.append(RoundStep(name, values[fitted.idxmin()], values[fitted.idxmax()]))
    return steps


def own_ratios(fit: Estimates, step: RoundStep, most: int) -> pd.DataFrame:
    """By what factor each participant's spread changes over a step: from their trials `alone`, and in the `model`.

    They are in the model's order. Of more than `most` participants, those are taken that span it evenly.
    """
    layout, people, solution = fit.layout, fit.layout.people, fit.solution
    row = step_rows(layout, "scale", step)
    model = row @ solution.coefficients["scale"] + solution.effects[0].values @ loadings(people, "scale", row)[0]
    ranks = np.linspace(0, len(model) - 1, min(most, len(model))).round().astype(int)
    shown = np.argsort(model, kind="stable")[ranks]

    # Fitted alone, a participant's standardised residuals show what the model has shrunk away.
    chosen = np.isin(people.codes, shown)
    residuals = {fit.spec.outcome: fit.residuals["standardised"].to_numpy()[chosen], people.name: people.codes[chosen]}
    slopes = terms_text(people.slopes["scale"])
    spec = MixedSpec(
        formula=f"{quoted(fit.spec.outcome)} ~ 1",
        family=fit.spec.family,
        parameters={"sigma": f"{slopes} + ({slopes} | {quoted(people.name)})"},
        quadrature_points=1,
        levels=fit.spec.levels,
    )
    again = fit_mixed(layout.frame[chosen].assign(**residuals), spec)
    start, end = again.effects.part("sigma").grid.rows(pd.DataFrame({step.name: [step.start, step.end]}))
    shrunk_away = shrinkage(again).separate.loc[shown].to_numpy() @ (end - start)
    table = {"alone": model[shown] + shrunk_away, "model": model[shown]}
    return np.exp(pd.DataFrame(table, pd.Index([people.labels[code] for code in shown], name=people.name)))


def _mean_size(tail_df: float) -> float:
    """E|t| = 2√ν / ((ν − 1) B(ν/2, ½)), which tends to √(2/π)."""
    df = min(max(tail_df, LEAST_TAIL_DF), NORMAL_DF)
    return 2 * math.sqrt(df) / (df - 1) * math.exp(-betaln(df / 2, 0.5))
