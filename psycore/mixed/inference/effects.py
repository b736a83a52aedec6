"""The fixed effects of all parameters, and what they predict for cells of the reference grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.formula.grid import Grid
from psycore.formula.inverse import inverse
from psycore.mixed.families.base import Etas, moved, slope_in
from psycore.mixed.inference.linear import Inference
from psycore.mixed.predictor import Predictor
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array, Index
from psycore.present import words

Bend = Callable[[Array, Index], Array]  # from values (…, cells) on the tested scale, of the given cells


class ParameterPart(NamedTuple):
    """One parameter's share."""

    predictor: Predictor
    grid: Grid
    inference: Inference


class Predictions(NamedTuple):
    """Predictions on the scale where they are tested, and the monotone way to the scale where they are shown."""

    inference: Inference
    centre: Array
    rows: Array  # the gradient of `centre` in the coefficients
    bend: Bend | None = None
    shown_rows: Array | None = None  # the gradient of the shown value, over the slope of `bend`
    against_zero: bool = False  # whether a centre of zero means anything, so that it is tested


@dataclass(frozen=True)
class FixedEffects:
    problem: Problem
    joint: Inference  # over the design columns of all parameters in turn, then the family's constants
    sigma: float | None  # of the exact Gaussian model

    @cached_property
    def parts(self) -> dict[str, ParameterPart]:
        return {
            each.parameter.name: ParameterPart(each, Grid(each.design), self.joint.part(each.whitening, span))
            for each, span in zip(self.problem.predictors, self.problem.spans, strict=False)
        }

    @cached_property
    def grid(self) -> Grid:
        """Over the columns of all parameters."""
        return Grid(*(each.design for each in self.problem.predictors))

    def part(self, parameter: str | None = None) -> ParameterPart:
        name = parameter or self.problem.first.parameter.name
        if name not in self.parts:
            raise InputError(f"This model has no formula for {name!r}. It has one for {words.listing(self.parts)}.")
        return self.parts[name]

    def predictors(self, rows: Sequence[Array], offsets: Sequence[Array | float]) -> list[Array]:
        """What the family takes, from each parameter's design rows."""
        parts = zip(self.parts.values(), rows, offsets, strict=True)
        found = [part.inference.values(each) + offset for part, each, offset in parts]
        constants = self.joint.beta[self.problem.spans[-1]] if self.sigma is None else np.log([self.sigma])
        return [*found, *(np.full(len(rows[0]), value) for value in constants)]

    def at(self, cells: pd.DataFrame) -> tuple[list[Array], list[Array]]:
        """The predictors in these cells, for a group with no effects of its own, and the design rows behind them."""
        rows = [part.grid.rows(cells) for part in self.parts.values()]
        return self.predictors(rows, [each.offset.mean() for each in self.problem.predictors]), rows

    def linearised(self, function: Callable[[Etas], Array], cells: pd.DataFrame) -> tuple[Array, Array]:
        """Any smooth function of the predictors in each cell, with its gradient over the joint columns."""
        eta, rows = self.at(cells)
        units = [each.unit for each in self.problem.predictors] + [1.0] * len(self.problem.constants)
        rows += [np.ones((len(cells), 1))] * len(self.problem.constants)
        gradient = []
        for place, (unit, own) in enumerate(zip(units, rows, strict=True)):
            slope = slope_in(function, eta, place, unit)
            gradient.append(np.nan_to_num(slope, nan=1)[:, None] * own)  # an undetermined cell keeps its row
        return function(eta), np.hstack(gradient)

    def of_parameter(self, cells: pd.DataFrame, parameter: str | None, linked: bool) -> Predictions:
        """One parameter, on its link scale or in its own units."""
        predictor, grid, inference = self.part(parameter)
        rows, link = grid.rows(cells), predictor.parameter.link
        latent = bool(self.problem.outcome.categories) and predictor is self.problem.first  # it has no other units
        bend = None if linked or latent or link.name == "identity" else lambda values, _: link.inverse(values)
        centre = inference.values(rows) + predictor.offset.mean()
        return Predictions(inference, centre, rows, bend, against_zero=not predictor.offsets)

    @np.errstate(all="ignore")
    def of_outcome(self, cells: pd.DataFrame) -> Predictions:
        """The outcome's mean. A transformed outcome is taken back to its column's units."""
        family, (eta, _) = self.problem.family, self.at(cells)
        given = [
            cells[name].to_numpy(float) if name in cells else np.full(len(cells), values.mean())
            for name, values in zip(family.columns, self.problem.observed.given, strict=True)
        ]
        centre, rows = self.linearised(family.location, cells)
        mean, gradient = self.linearised(lambda each: family.mean(each, given), cells)
        undo = None if family.discrete else inverse(self.problem.spec.parsed.outcome[0])

        def bend(values: Array, which: Index) -> Array:
            shifted = moved([each[which] for each in eta], 0, values - centre[which])
            found = family.mean(shifted, [each[which] for each in given])
            return undo(found) if undo else found

        slope = slope_in(lambda each: family.mean(each, given), eta, 0, self.problem.first.unit)
        shown_rows = np.where(np.abs(slope)[:, None] > 0, gradient / slope[:, None], rows)
        straight = undo is None and np.array_equal(mean, centre, equal_nan=True)
        tested = not self.problem.first.offsets and len(self.problem.predictors) == 1
        return Predictions(self.joint, centre, rows, None if straight else bend, shown_rows, tested)
