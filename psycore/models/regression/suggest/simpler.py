"""A simpler model for a singular fit, whose tests do not depend on the coding of factors or on a number's origin.

Dropping the correlations of (cond | id) would give the reference level a variance of its own kind. So each slope
becomes a stratum, as in an ANOVA: (1 | id:cond) for a factor, and (0 + centre(x) | id) for a number.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from psycore.formula.parser import Call, Node
from psycore.formula.terms import RandomTerm, spelled_formula
from psycore.formula.variables import LEARNED, Variables
from psycore.models.regression.result import RegressionFit
from psycore.tables.grouping import Groupings

NO_VARIANCE = 1e-8  # an eigenvalue of a correlation matrix


def simpler_formula(fit: RegressionFit) -> str | None:
    """Without the random terms that have no variance, or else with strata in place of correlated slopes."""
    formula, frame = fit.spec.parsed, fit.source.dropna()
    variables, table = Variables(frame, fit.spec.levels), Groupings(frame)
    random: list[RandomTerm] = []
    for group in dict.fromkeys(frozenset(part.group) for part in formula.random):
        parts = [part for part in formula.random if set(part.group) == group]
        covariance = fit.random_covariance[":".join(parts[0].group)]
        if not _singular(covariance):
            random += parts
        elif covariance.to_numpy().any():
            strata = list(dict.fromkeys(stratum for part in parts for stratum in strata_of(part, variables, table)))
            random += _varying(parts, covariance) if strata == parts else strata
    random = list(dict.fromkeys(random))
    return None if tuple(random) == formula.random else spelled_formula(replace(formula, random=tuple(random)))


def _singular(covariance: pd.DataFrame) -> bool:
    sd = np.sqrt(covariance.to_numpy().diagonal())
    return bool((sd == 0).any() or np.linalg.eigvalsh(covariance.to_numpy() / sd / sd[:, None])[0] < NO_VARIANCE)


def strata_of(part: RandomTerm, variables: Variables, table: Groupings) -> Iterator[RandomTerm]:
    """A factor that is constant within the groups stays in front of the bar, with a variance for each level."""
    groups = table.crossing(part.group)
    for term in part.terms:
        factors = [node for node in term if variables[node].levels]
        by = [node for node in factors if groups.determines(table[variables[node].name])]
        within = [variables[node].name for node in factors if node not in by]
        numbers = [_centred(node) for node in term if node not in factors]
        if within and not numbers and not by and part.terms[0] == term:
            yield RandomTerm(((),), part.group, True)  # (0 + cond | id) holds an intercept too
        if not within or table.crossing([*part.group, *within]).repeats:
            yield RandomTerm(((*by, *numbers),), (*part.group, *within), correlated=not by)


def _centred(node: Node) -> Node:
    already = isinstance(node, Call) and node.function in (*LEARNED, "poly")
    return node if already else Call("centre", (node,))


def _varying(parts: list[RandomTerm], covariance: pd.DataFrame) -> list[RandomTerm]:
    """Strata are listed as their variances are. Those with one for each level stay, to keep the groups apart."""
    if len(parts) != len(covariance):
        return parts
    return [part for part, variance in zip(parts, covariance.to_numpy().diagonal(), strict=True) if variance > 0]
