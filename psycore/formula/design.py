"""Terms as the columns of a design matrix, coded and ordered as R codes and orders them."""

import itertools
import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.formula.terms import Term
from psycore.formula.variables import Variable, Variables
from psycore.numerics.arrays import TINY, Array
from psycore.numerics.whiten import ALIASED
from psycore.present import words

MOST_COLUMNS = 2000
MOST_CELLS = 200_000_000
ROUNDING = 1e-12  # a column of which a smaller share is new has only rounding errors of its own


class TermPart(NamedTuple):
    """One variable within a term."""

    variable: Variable
    coding: Array | None  # (levels, columns) for a factor
    names: list[str]


class Design:
    def __init__(self, terms: Iterable[Term], variables: Variables, contrasts: str = "treatment") -> None:
        self.source = variables
        bound = list(
            {frozenset(t := tuple(dict.fromkeys(variables[node] for node in term))): t for term in terms}.values()
        )
        self.variables = list(dict.fromkeys(variable for term in bound for variable in term))
        self._check_size(bound)
        self.terms: list[list[TermPart]] = []
        spanned = () in bound
        for place, term in enumerate(bound):
            parts = []
            for variable in term:
                # A factor needs a column for every level unless the term without it is already in the model.
                margin = set(term) - {variable}
                contrasted = any(margin <= set(earlier) for earlier in bound[:place]) if margin else spanned
                spanned |= not margin and variable.levels is not None
                parts.append(self._part(variable, contrasts if contrasted else "every level"))
            self.terms.append(parts)
        names = [
            [":".join(pick[::-1]) or "Intercept" for pick in itertools.product(*(part.names for part in term[::-1]))]
            for term in self.terms
        ]
        self.names = [name for term in names for name in term]
        if len(set(self.names)) < len(self.names):
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise InputError(f"Two coefficients would both be called {twice!r}. Rename the column, or drop a term.")
        ends = list(itertools.accumulate(map(len, names)))
        self.spans = [slice(end - len(term), end) for term, end in zip(names, ends, strict=True)]

    @property
    def term_names(self) -> list[str]:
        return [":".join(part.variable.name for part in term) or "Intercept" for term in self.terms]

    def matrix(self, frame: pd.DataFrame | None = None, spare: int = 0) -> Array:
        """(rows, columns + spare) for the fitted rows, or for other complete ones. Spare columns are left at zero."""
        if frame is None:
            return self.rows(self.source.fitted, len(self.source.frame), spare=spare)
        return self.rows({variable: self.source.values(variable, frame) for variable in self.variables}, len(frame))

    def rows(
        self, values: Mapping[Variable, Array], count: int, along: Collection[Variable] = (), spare: int = 0
    ) -> Array:
        """Design rows from the variables' values. A factor is given as codes, or as weights (rows, levels).

        For the variables in `along` the values are differences, in which every term without them cancels.
        """
        matrix = np.zeros((len(self.names) + spare, count))
        for term, span in zip(self.terms, self.spans, strict=True):
            if not set(along) <= {part.variable for part in term}:
                continue
            block = None
            for variable, coding, _ in term:
                coded = _coded(values[variable], coding)
                block = coded if block is None else (coded[:, None] * block).reshape(len(coded) * len(block), count)
            matrix[span] = 1 if block is None else block
        return matrix.T

    def tolerance(self) -> Array:
        """How little of each column may be new before it counts as aliased.

        This is R's 1e-7, but of the predictors' spread, so that a predictor far from zero is not lost.
        """
        share = {}
        for variable in self.variables:
            values = self.source.fitted[variable]
            if variable.levels is None:
                share[variable] = min(np.ptp(values) / (abs(values[0, 0]) + TINY), 1) if values[0, 0] else 1
        shares = [math.prod(share.get(part.variable, 1) for part in term) for term in self.terms]
        return np.maximum(ALIASED * np.repeat(shares, [span.stop - span.start for span in self.spans]), ROUNDING)

    def _part(self, variable: Variable, contrasts: str) -> TermPart:
        name, _, levels = variable
        if levels is None:
            width = self.source.fitted[variable].shape[1]
            return TermPart(
                variable, None, [name] if width == 1 else [f"{name}[{power + 1}]" for power in range(width)]
            )
        labels = [words.label(level) for level in levels]
        every = np.eye(len(levels))
        if contrasts == "treatment":
            return TermPart(variable, every[:, 1:], [f"{name}[{label}]" for label in labels[1:]])
        if contrasts == "sum":
            return TermPart(
                variable, every[:, :-1] - every[:, -1:], [f"{name}[{label} vs mean]" for label in labels[:-1]]
            )
        return TermPart(variable, every, [f"{name}[{label}]" for label in labels])

    def _check_size(self, terms: list[tuple[Variable, ...]]) -> None:
        for name, _, levels in self.variables:
            if levels is not None and len(levels) < 2:
                raise InputError(f"Column {name!r} has the one level {levels[0]!r}, so it has no effect. Leave it out.")
        size = {v: len(v.levels) if v.levels else self.source.fitted[v].shape[1] for v in self.variables}
        widths = {term: math.prod(size[variable] for variable in term) for term in terms}
        total, rows = sum(widths.values()), len(self.source.frame)
        if total > MOST_COLUMNS or total * rows > MOST_CELLS:
            widest = ":".join(variable.name for variable in max(widths, key=widths.__getitem__))
            raise InputError(
                f"The design would have up to {total:,} columns and {rows:,} rows, with most columns from {widest!r}. "
                f"The limits are {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells. "
                "Use a column with many levels as a grouping factor, not as a predictor."
            )


def _coded(value: Array, coding: Array | None) -> Array:
    """(columns, rows), of a number, of a factor's codes, or of weights for its levels."""
    if coding is None:
        return value.T
    return coding.T.take(value, 1) if value.ndim == 1 else (value @ coding).T
