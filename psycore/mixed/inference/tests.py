"""Tests of terms and of whole predictors. They are stated on cell means, so no coding of the factors changes them."""

import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.formula.design import TermPart
from psycore.formula.grid import Grid
from psycore.formula.parser import columns_in
from psycore.formula.variables import Variable
from psycore.mixed.inference.linear import Inference, JointTest
from psycore.numerics.arrays import Array
from psycore.present import kinds
from psycore.tables import columns


def type_three(grid: Grid, inference: Inference, covariates: str) -> pd.DataFrame:
    if covariates not in ("mean", "zero"):
        raise InputError(f"covariates must be 'mean' or 'zero', not {covariates!r}.")
    (design,), names, tests = grid.designs, [], []
    numbers = [variable for variable in design.variables if not variable.levels and covariates == "zero"]
    zeros = {variable: np.zeros_like(grid.source.fitted[variable][:1]) for variable in numbers}
    for name, term in zip(design.term_names, design.terms, strict=True):
        if term:
            along = [part.variable for part in term if not _every_level(part)]
            # With its parents held, all that can be estimated of a nested factor is its differences within them.
            parents = {
                parent: grid.means[parent][None] for part in term for parent in grid.parents.get(part.variable, ())
            }
            rows = _crossed(grid, zeros | parents | {part.variable: _probe(part) for part in term}, along)
            if not along:  # cond without an intercept, or a:b alone: do the cells differ?
                rows = rows[inference.estimable(rows)]
                rows = rows - rows.mean(axis=0) if len(rows) else rows
            names.append(name)
            tests.append(inference.test(rows))
    table = pd.DataFrame(tests, index=pd.Index(names, name="term"), columns=list(JointTest._fields), dtype=float)
    return kinds.typed(table.astype({"df1": int}))


def dependence_rows(grid: Grid, *names: str) -> Array:
    """Contrasts that are all zero exactly if the model has no effect of a column, or no interaction of several.

    They cover every term that holds the columns. They treat all levels alike and take numbers in SDs, so that
    not even the degrees of freedom depend on order or units.
    """
    effects: dict[frozenset[Variable], None] = {}
    for term in (term for design in grid.designs for term in design.terms):
        for size in range(1, len(term) + 1):
            for chosen in itertools.combinations([part.variable for part in term], size):
                if set(names) <= {name for variable in chosen for name in columns_in(variable.node)}:
                    effects[frozenset(chosen)] = None
    rows = [_crossed(grid, {each: _differences(grid, each) for each in effect}, list(effect)) for effect in effects]
    return np.vstack([grid.averaged({}, 0), *rows])


def _crossed(grid: Grid, probes: Mapping[Variable, Array], along: list[Variable]) -> Array:
    """A row for each combination of the probes' rows."""
    picks = np.array(list(itertools.product(*(range(len(probe)) for probe in probes.values()))))
    values = {variable: probe[pick] for (variable, probe), pick in zip(probes.items(), picks.T, strict=True)}
    return grid.averaged(values, len(picks), along)


def _every_level(part: TermPart) -> bool:
    return part.coding is not None and len(part.coding) == len(part.names)


def _probe(part: TermPart) -> Array:
    """What the hypothesis asks of one variable: a unit step in a number, or each level against the levels' mean."""
    if part.variable.levels is None or _every_level(part):
        return np.eye(len(part.names))
    # The df of a joint test depend slightly on which level is left out, so the reference level must not decide it.
    usual = columns.factor(pd.Series(part.variable.levels)).codes
    return np.eye(len(usual))[np.argsort(usual)[:-1]] - 1 / len(usual)


def _differences(grid: Grid, variable: Variable) -> Array:
    if variable.levels:
        return np.eye(len(variable.levels)) - 1 / len(variable.levels)
    return np.diag(grid.source.fitted[variable].std(axis=0))
