"""The parts of a certificate's claims that all models share."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from psycore.core.results import Claim
from psycore.mixed.result import MixedFit
from psycore.present import words

UNDETERMINED = 5.0  # a standard error of this many units on a log scale leaves a factor of 20,000 either way
LEEWAY = 0.01  # of a standard error, of a margin or of the df: no reader would see the difference
P_LEEWAY = 0.05  # a small p moves by a larger share than its statistic does
P_FLOOR = 1e-6  # below this, p values are all reported alike


def label_order(labels: Iterable[object]) -> list[int]:
    """Positions that sort labels (or tuples of them) as text, so that no dtype or level order matters."""
    keys = [tuple(map(words.label, key if isinstance(key, tuple) else (key,))) for key in labels]
    return sorted(range(len(keys)), key=keys.__getitem__)


def coefficient_claims(name: str, table: pd.DataFrame) -> dict[str, Claim]:
    """Estimates, standard errors and interval ends to within 1% of a standard error, and the tests that follow."""
    se, df, p = (table[column].to_numpy() for column in ("se", "df", "p"))
    margin = (table["upper"] - table["estimate"]).to_numpy()
    claims = {f"{name}: {column}": Claim(table[column].to_numpy(), LEEWAY * se) for column in ("estimate", "se")}
    claims |= {f"{name}: {column}": Claim(table[column].to_numpy(), LEEWAY * margin) for column in ("lower", "upper")}
    claims[f"{name}: df"] = Claim(np.where(np.isfinite(df), df, np.nan), LEEWAY * df)
    return claims | {f"{name}: p": Claim(p, np.minimum(P_LEEWAY * p, LEEWAY) + P_FLOOR)}


def mixed_terms(fit: MixedFit) -> dict[str, list[str]]:
    first, *others = fit.problem.predictors
    terms = {"fixed": first.design.names} | {f"fixed {each.parameter.name}": each.design.names for each in others}
    return terms | {f"random {grouping.name}": grouping.terms for grouping in fit.problem.groupings}


def mixed_claims(fit: MixedFit) -> dict[str, Claim]:
    claims = {"log_likelihood": Claim(fit.log_likelihood, 0.002), "singular": Claim(int(fit.singular), 0)}
    claims |= coefficient_claims("coefficients", fit.coefficients)
    for each in fit.problem.predictors[1:]:
        # A parameter that has run off towards infinity, such as the ν of normal data, is no particular number.
        table = fit.parameter_coefficients[each.parameter.name]
        spread = table["se"] * np.linalg.norm(each.whitening.root, axis=0)[each.shown]
        claims |= coefficient_claims(each.parameter.name, table.where(spread < UNDETERMINED * each.unit))
    if len(fit.cutpoints):
        claims |= coefficient_claims("cutpoints", fit.cutpoints)
    if fit.sigma is not None:
        df = max(fit.n_obs - fit.solution.effective_parameters[0], 1)
        claims["sigma"] = Claim(fit.sigma, 0.01 * fit.sigma / np.sqrt(2 * df))
    for (grouping, root), spread in zip(fit.roots, fit.solution.spreads, strict=False):
        # A variance is known to about 1/√groups of this spread squared. The floor serves a variance of zero.
        groups = len(grouping.levels)
        floor = fit.solution.sigma[0] * np.linalg.norm(grouping.to_user, axis=1) * np.sqrt(groups / fit.n_obs)
        size = np.maximum(np.linalg.norm(grouping.to_user @ spread[0], axis=1), floor) / groups**0.25
        effects = fit.group_effects[grouping.name].to_numpy()[label_order(grouping.levels)]
        claims[f"covariance of {grouping.name}"] = Claim(root @ root.T, 0.01 * np.outer(size, size))
        claims[f"effects of {grouping.name}"] = Claim(effects, 0.01 * size)
    return claims
