"""The left side of a formula, read and checked as the kind of outcome that a family needs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype

from psycore.core.choices import Label, Levels
from psycore.core.errors import InputError
from psycore.formula.parser import Node, spelled
from psycore.formula.variables import Variable, Variables
from psycore.numerics.arrays import Array
from psycore.present import words
from psycore.tables import columns

MOST_CATEGORIES = 50  # each costs a cutpoint, and no rating scale has more


class Outcome(NamedTuple):
    name: str
    values: Array  # counts of successes, or a rating's place from 0
    trials: Array
    success: str | None = None  # the label that counts as 1
    categories: tuple[Label, ...] = ()  # of a rating, from the lowest


@dataclass(frozen=True)
class Written:
    nodes: tuple[Node, ...]
    variables: Variables
    levels: Levels

    def measurements(self) -> Outcome:
        variable = self._single()
        values = self.variables.numbers(variable.node, self.variables.frame) if variable.levels else self._fitted()
        values = values[:, 0]
        if values[0] == values[-1] and values.min() == values.max():
            raise InputError(
                f"The outcome {variable.name!r} is {words.label(values[0])} in every row. Pick a column that varies."
            )
        return Outcome(variable.name, values, self._ones())

    def positive(self, title: str) -> Outcome:
        outcome = self.measurements()
        if (bad := outcome.values <= 0).any():
            raise InputError(
                f"The {title} distribution is for values above zero, but {outcome.name!r} is zero or less in "
                f"{words.count(int(bad.sum()), 'row')} (first: row {self.variables.frame.index[bad][0]}). "
                "Drop those rows, or choose another distribution."
            )
        return outcome

    def counts(self) -> Outcome:
        outcome = self.measurements()
        return outcome._replace(values=self._whole(outcome.values, outcome.name))

    def successes(self) -> Outcome:
        """Two values, of which the last counts, or cbind(yes, no)."""
        if len(self.nodes) == 2:
            frame = self.variables.frame
            yes, no = (self._whole(self.variables.numbers(node, frame)[:, 0], spelled(node)) for node in self.nodes)
            if not (yes.any() and no.any()):
                empty = spelled(self.nodes[bool(yes.any())])
                raise InputError(f"{empty} is zero in every row, so there is nothing to explain.")
            return Outcome(spelled(self.nodes[0]), yes, yes + no)
        name, (codes, levels) = self._single().name, self._factor()
        if len(levels) != 2:
            raise InputError(
                f"A binomial outcome has two values, but {name!r} has {len(levels):,}: {words.listing(levels)}. "
                "Treat the others as missing, or write counts as cbind(yes, no)."
            )
        return Outcome(name, codes.astype(float), self._ones(), words.label(levels[1]))

    def ratings(self) -> Outcome:
        variable, (codes, levels) = self._single(), self._factor()
        name = variable.name
        if not 2 <= len(levels) <= MOST_CATEGORIES:
            raise InputError(
                f"A rating has from 2 to {MOST_CATEGORIES} values, but {name!r} has {len(levels):,}. "
                "Model it as a measurement, or pick another column."
            )
        if variable.levels and name not in self.levels:
            column = self.variables.frame[name]
            if not (columns.is_number(column) or is_bool_dtype(column.dtype)):
                raise InputError(
                    f"The answers in {name!r} ({words.listing(levels)}) are words, so their order is not known. "
                    "Put all of them in order, from the lowest to the highest (in a script, with `levels`)."
                )
        return Outcome(name, codes.astype(float), self._ones(), categories=tuple(levels))

    def _single(self) -> Variable:
        if len(self.nodes) == 2:
            raise InputError("cbind(yes, no) is for counts of two answers. Choose the binomial family.")
        variable = self.variables[self.nodes[0]]
        if variable.levels is None and self.variables.fitted[variable].shape[1] > 1:
            raise InputError(f"{variable.name} has several columns, but an outcome is one.")
        return variable

    def _fitted(self) -> Array:
        return self.variables.fitted[self._single()]

    def _factor(self) -> columns.Factor:
        if levels := self._single().levels:
            return columns.Factor(self._fitted(), list(levels))
        return columns.factor(pd.Series(self._fitted()[:, 0]))

    def _whole(self, values: Array, name: str) -> Array:
        return columns.counts(pd.Series(values, self.variables.frame.index, name=name))

    def _ones(self) -> Array:
        return np.broadcast_to(1.0, len(self.variables.frame))
