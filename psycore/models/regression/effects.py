"""What a regression found about each predictor and interaction, as numbers. `findings` puts them into words."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal

import numpy as np
import pandas as pd

from psycore.core.choices import Label
from psycore.formula.inverse import inverse
from psycore.formula.parser import Name, columns_in
from psycore.formula.variables import Variable
from psycore.mixed.grouping import Grouping
from psycore.mixed.inference import means
from psycore.mixed.inference.effects import Predictions
from psycore.mixed.inference.linear import JointTest
from psycore.mixed.result import MixedFit
from psycore.models.common.round_step import middle_half, round_step

ROUNDING = 1e-9  # of the largest gradient: a smaller difference between cells is none
NOTICEABLE = 0.05  # in SDs of the outcome: two percentage points of an accuracy of 80%
# Which question a test answers: that of the type III table; or, where that cannot be asked, whether the columns have
# any effect at all, because the model bends them or holds them only within other terms, or because cells are empty.
Scope = Literal["average", "anywhere", "empty cells"]


@dataclass(frozen=True)
class ComparedValues:
    """The two values of a predictor that an estimate compares."""

    low: Label
    high: Label
    size: float | None = None  # given if any step of this size has the same effect


@dataclass(frozen=True, kw_only=True)
class RegressionEffect:
    columns: tuple[str, ...]
    parameter: str | None  # None for the outcome's mean
    test: JointTest
    scope: Scope = "average"
    steps: tuple[ComparedValues, ...] = ()  # one for each column, if the effect is a single number
    shown: pd.Series | None = None  # that number, as a row of a table of contrasts
    linked: pd.Series | None = None  # the same on the link scale
    means: pd.DataFrame | None = None  # of a factor's levels
    within: tuple[str, ...] = ()  # the factors in which it is nested


def effects(fit: MixedFit) -> list[RegressionEffect]:
    """In the formula's order. Where other parameters add to the mean, the mean comes first, and then each of them."""
    first, *others = fit.effects.parts
    shared = [found for name in fit.effects.grid.names if (found := _on_the_whole_mean(fit, name))]
    apart = {name for effect in shared for name in effect.columns}
    # A latent spread moves a mean rating too, either way, so what is tested is then told on the latent scale.
    latent_spreads = [part for part in fit.effects.parts.values() if part.predictor.parameter.anchored]
    apart |= {name for part in latent_spreads for name in part.grid.names}
    own = [replace(each, parameter=first) if apart & set(each.columns) else each for each in _of(fit, None, apart)]
    order = fit.effects.grid.names
    leading = sorted([*shared, *own], key=lambda each: (len(each.columns), order.index(each.columns[0])))
    return [*leading, *(effect for name in others for effect in _of(fit, name, set()))]


def _of(fit: MixedFit, parameter: str | None, apart: set[str]) -> Iterator[RegressionEffect]:
    predictor, grid, _ = fit.effects.part(parameter)
    design, table = predictor.design, fit.anova(parameter=parameter)
    terms = [frozenset(part.variable for part in term) for term in design.terms if term]
    tests = {term: JointTest(*row) for term, row in zip(terms, table.itertuples(index=False), strict=True)}
    sets = [[name for name in grid.names if any(name in columns_in(each.node) for each in term)] for term in terms]
    crossed = (chosen for names in sets for size in (2, 3, 4) for chosen in itertools.combinations(names, size))
    for columns in dict.fromkeys([*((name,) for name in grid.names), *sorted(crossed, key=len)]):
        variables = [_sole_variable(grid.variables, name) for name in columns]
        plain = [variable for variable in variables if variable]
        parents = {parent for variable in plain for parent in grid.parents.get(variable, ())}
        if parents & set(plain):  # a factor cannot interact with one in which it is nested
            continue
        term = frozenset(plain) if len(plain) == len(columns) else frozenset()
        found = RegressionEffect(columns=columns, parameter=parameter, test=JointTest(np.nan, 0, np.nan, np.nan))
        if parents and (nested := tests.get(term | parents) or tests.get(term)):
            yield replace(found, test=nested, within=tuple(sorted(parent.name for parent in parents)))
        elif term in tests and tests[term].df1 == math.prod(len(each.levels) - 1 for each in plain if each.levels):
            own = predictor.parameter.name if parameter or columns[0] in apart else None
            yield _estimated(fit, replace(found, test=tests[term]), plain, own)
        else:
            test = fit.dependence(*columns, parameter=parameter)
            yield replace(found, test=test, scope="empty cells" if term in tests else "anywhere")


def _on_the_whole_mean(fit: MixedFit, name: str) -> RegressionEffect | None:
    """The effect on the outcome's mean, if it does not pass through the first parameter alone."""
    others = list(fit.effects.parts.values())[1:]
    variable = _sole_variable(fit.effects.grid.variables, name)
    if not variable or not any(name in part.grid.names for part in others):
        return None
    cells = fit.cell_means(_cells(fit, [variable], [_step(fit, variable, False)]), "response")
    differences = cells.rows - cells.rows.mean(axis=0)
    further = differences[:, len(fit.problem.design.names) :]
    if np.isnan(cells.centre).any() or np.allclose(further, 0, atol=ROUNDING * np.abs(cells.rows).max()):
        return None
    found = RegressionEffect(
        columns=(name,), parameter=None, test=cells.inference.test(differences[1:] - differences[0])
    )
    return replace(_estimated(fit, found, [variable], None), linked=None)


def _estimated(
    fit: MixedFit, effect: RegressionEffect, variables: list[Variable], parameter: str | None
) -> RegressionEffect:
    """With the means behind a factor's effect, and the estimate of an effect that is one number."""
    if len(variables) > 1 and effect.test.df1 > 1:
        return effect
    scale = "response" if len(variables) == 1 else "link"
    straight = len(variables) > 1 or not is_bent(fit, parameter)
    steps = [_step(fit, variable, straight) for variable in variables]
    cells = _cells(fit, variables, steps)
    found = fit.cell_means(cells, scale, parameter)
    if len(variables) == 1 and variables[0].levels:
        effect = replace(effect, means=means.means_table(found, cells))
    if effect.test.df1 > 1:
        return effect
    linked = _contrast(fit.cell_means(cells, "link", parameter), len(variables))
    shown = means.differences(found, np.array([1]), np.array([0])).iloc[0] if len(variables) == 1 else linked
    return replace(effect, steps=tuple(steps), shown=shown, linked=linked)


def _contrast(cells: Predictions, order: int) -> pd.Series:
    return means.weighted(cells, reduce(np.kron, [np.array([[-1.0, 1.0]])] * order)).iloc[0]


def transformed(fit: MixedFit) -> bool:
    """Whether the outcome is a function of a column that can be undone, such as log(rt)."""
    return not fit.family.discrete and inverse(fit.spec.parsed.outcome[0]) is not None


def sampled(fit: MixedFit) -> dict[str, list[Grouping]]:
    """What was sampled, such as participants and items. (1 | id:cond) is part of how the participants differ."""
    found: dict[frozenset[str], list[Grouping]] = {}
    for grouping in sorted(fit.problem.groupings, key=lambda each: len(each.columns)):
        found.setdefault(frozenset(grouping.columns) - set(fit.effects.grid.names), []).append(grouping)
    return {groupings[0].name: groupings for groupings in found.values()}


def is_bent(fit: MixedFit, parameter: str | None = None) -> bool:
    """Whether effects add up on another scale than that on which they are shown."""
    return fit.cell_means(pd.DataFrame(index=[0]), "response", parameter).bend is not None


def is_typical_apart(fit: MixedFit) -> bool:
    """Whether a typical group's mean lies noticeably off the mean over the groups, as a bent link makes it.

    The rows with low and with high predictions are judged apart, since they may be off in opposite directions.
    """
    if not fit.problem.groupings or fit.spec.exact or not is_bent(fit):
        return False
    y, trials, given = fit.problem.observed
    own, typical = (
        np.broadcast_to(fit.family.mean(np.broadcast_arrays(*fit.linear_predictors(groups)), given), len(y))
        for groups in (True, False)
    )
    high = typical > typical.mean()
    gap = max(abs((own - typical)[half].mean()) for half in (high, ~high) if half.any())
    return bool(gap > NOTICEABLE * (fit.family.scored(y) / np.maximum(trials, 1)).std())


def _cells(fit: MixedFit, variables: list[Variable], steps: list[ComparedValues]) -> pd.DataFrame:
    pairs = zip(variables, steps, strict=True)
    return fit.effects.grid.cells(
        [], {columns_in(each.node)[0]: list(each.levels or (step.low, step.high)) for each, step in pairs}
    )


def _step(fit: MixedFit, variable: Variable, straight: bool) -> ComparedValues:
    """A round step for a straight line, and else the middle half of the values. Either lies within the data."""
    if variable.levels:
        return ComparedValues(variable.levels[0], variable.levels[-1])
    values = fit.effects.grid.numbers[columns_in(variable.node)[0]]
    if straight and isinstance(variable.node, Name):
        least, size = float(values.min()), round_step(values)
        return ComparedValues(least, least + size, size)
    return ComparedValues(*middle_half(values))


def _sole_variable(variables: list[Variable], name: str) -> Variable | None:
    """The column's one variable, if it enters the model as a factor or as one number that reads nothing else."""
    first, *more = (variable for variable in variables if name in columns_in(variable.node))
    curved = first.name.startswith("poly(") and not isinstance(first.node, Name)
    return None if more or curved or len(set(columns_in(first.node))) > 1 else first
