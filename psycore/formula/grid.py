"""The reference grid: design rows with some columns set, and everything else averaged.

Factors are averaged evenly, a nested one over the levels that its parent has. A number is held at the mean of what
the model reads, so log(x) at the mean logarithm. Tests, means and charts all come from here, and so agree.
"""

import itertools
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from psycore.core.choices import Label
from psycore.core.errors import InputError
from psycore.formula.design import Design
from psycore.formula.parser import columns_in
from psycore.formula.variables import Variable
from psycore.numerics.arrays import Array, Index, decides
from psycore.present import words
from psycore.tables import columns

MOST_CELLS = 20_000
FEW_VALUES = 3  # a number with no more is shown at each of them
SLOPE_STEP = 1e-3  # in SDs: a central difference then errs by about a millionth
Values = Mapping[Variable, Array]  # of a factor, codes (rows,) or weights (rows, levels); of a number, (rows, width)
LEAST_STEP = 1e-12  # of the number itself: a shorter step would be lost in its rounding


class Grid:
    """Over the columns of one design, or of several side by side, which read the same rows."""

    def __init__(self, *designs: Design) -> None:
        self.designs = designs
        self.source = designs[0].source
        self.variables = list(dict.fromkeys(variable for design in designs for variable in design.variables))
        self.factors = {variable.name: variable for variable in self.variables if variable.levels}

    @cached_property
    def numbers(self) -> dict[str, Array]:
        read = (name for variable in self.variables if not variable.levels for name in columns_in(variable.node))
        return {name: columns.numbers(self.source.frame[name]) for name in dict.fromkeys(read)}

    @property
    def names(self) -> list[str]:
        """The columns that can be set, in the formula's order."""
        return list(dict.fromkeys(name for variable in self.variables for name in columns_in(variable.node)))

    def settings(self, name: str) -> list[Label]:
        """A factor's levels; a number's values if it has few, else its mean ± 1 SD, within its range."""
        if name in self.factors:
            return list(self.factors[name].levels or ())
        if name not in self.numbers:
            known = words.listing(self.names, 12) or "none"
            raise InputError(f"{name!r} is not a fixed predictor of this model. Its predictors: {known}.")
        values = self.numbers[name]
        distinct = pd.unique(values)
        if len(distinct) <= FEW_VALUES:
            return np.sort(distinct).tolist()
        return np.clip(values.mean() + values.std(ddof=1) * np.r_[-1, 0, 1], values.min(), values.max()).tolist()

    def cells(self, names: Sequence[str], at: Mapping[str, ArrayLike] | None = None) -> pd.DataFrame:
        """Every combination of the usual settings of `names` and the given ones of `at`."""
        at = at or {}
        settings = {name: self.settings(name) for name in [*names, *at]}
        settings |= {name: np.ravel(np.array(values, object)).tolist() for name, values in at.items()}
        if np.prod([float(len(values)) for values in settings.values()]) > MOST_CELLS:
            raise InputError(f"{words.listing(settings)} make more than {MOST_CELLS:,} cells. Choose fewer.")
        return pd.DataFrame(itertools.product(*settings.values()), columns=list(settings))

    def rows(self, cells: pd.DataFrame) -> Array:
        """Columns of `cells` that the designs do not read are passed over."""
        return self.averaged(self.values(cells), len(cells))

    def slope_rows(self, cells: pd.DataFrame, name: str) -> Array:
        """By a central difference, which also serves log(x) and I(x^2)."""
        if name not in self.numbers:
            raise InputError(f"A slope needs a numeric predictor of this model, and {name!r} is not one.")
        values = self.numbers[name]
        here = cells.get(name, values.mean())
        step = max(SLOPE_STEP * values.std(), LEAST_STEP * abs(values[0])) or 1
        up, down = (cells.assign(**{name: here + side * step}) for side in (1, -1))
        return (self.rows(up) - self.rows(down)) / (up[name] - down[name]).to_numpy()[:, None]

    def values(self, cells: pd.DataFrame) -> dict[Variable, Array]:
        """Of the variables that read a column of `cells`. Any other column that they read is at its mean."""
        means = {name: values.mean() for name, values in self.numbers.items() if name not in cells}
        filled = cells.assign(**means)
        chosen = (variable for variable in self.variables if any(name in cells for name in columns_in(variable.node)))
        return {variable: self.source.values(variable, filled) for variable in chosen}

    def averaged(self, values: Values, count: int, along: Collection[Variable] = ()) -> Array:
        """Rows for the given values, averaged over all other variables. `along` is as in `Design.rows`."""
        held = {variable: np.repeat(mean[None], count, axis=0) for variable, mean in self.means.items()}
        nested, combinations, shares = self._nesting
        if all(variable in values for variable in nested):
            return self._joined(held | dict(values), count, along)
        # Each combination of the nested factors that occurs, weighted by its share of what the given ones leave open.
        given = [place for place, variable in enumerate(nested) if variable in values]
        alike = np.unique(combinations[:, given], axis=0, return_inverse=True)[1]
        weights = np.tile(shares / np.bincount(alike, shares)[alike], (count, 1))
        for place in given:
            value = values[nested[place]]
            weights *= value[:, combinations[:, place]] if value.ndim == 2 else value[:, None] == combinations[:, place]
        row, combination = np.nonzero(weights)
        every = {variable: value[row] for variable, value in (held | dict(values)).items()}
        every |= dict(zip(nested, combinations[combination].T, strict=True))
        rows = self._joined(every, len(row), [variable for variable in along if variable not in nested])
        total = np.zeros((count, rows.shape[1]))
        np.add.at(total, row, rows * weights[row, combination, None])
        return total

    def _joined(self, values: Values, count: int, along: Collection[Variable]) -> Array:
        return np.hstack([design.rows(values, count, along) for design in self.designs])

    @cached_property
    def means(self) -> dict[Variable, Array]:
        return {
            variable: np.full(len(variable.levels), 1 / len(variable.levels))
            if variable.levels
            else self.source.fitted[variable].mean(axis=0)
            for variable in self.variables
        }

    @cached_property
    def parents(self) -> dict[Variable, list[Variable]]:
        """The factors in which each factor is nested: each of its levels occurs with one of theirs."""
        found: dict[Variable, list[Variable]] = {variable: [] for variable in self.factors.values()}
        for child, parent in itertools.permutations(found, 2):
            finer = len(child.levels or ()) > len(parent.levels or ())  # else it could only be a copy
            if finer and decides(self.source.fitted[child], self.source.fitted[parent]):
                found[child].append(parent)
        return found

    @cached_property
    def _nesting(self) -> tuple[list[Variable], Index, Array]:
        """The factors that take part in nesting, their combinations that occur, and the share of each."""
        nested = list(dict.fromkeys(each for child, above in self.parents.items() if above for each in (*above, child)))
        if not nested:
            return [], np.zeros((1, 0), np.intp), np.ones(1)
        combinations = pd.DataFrame(dict(enumerate(self.source.fitted[each] for each in nested))).drop_duplicates()
        shares = np.ones(len(combinations))
        for place, variable in enumerate(nested):
            if above := [nested.index(parent) for parent in self.parents[variable]]:
                shares /= combinations.groupby(above)[place].transform("nunique").to_numpy()
        return nested, combinations.to_numpy(), shares
