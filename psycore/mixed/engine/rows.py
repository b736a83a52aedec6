"""The rows' likelihood as a function of standardised predictors, whatever the family."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from psycore.mixed.engine.layout import Columns, Layout
from psycore.mixed.families.base import Family, Observed, Stacked
from psycore.numerics.arrays import Array, Index


class Linear(NamedTuple):
    """One predictor: offset + unit · (xβ + zb), on its parameter's link scale."""

    x: Array  # (rows, coefficients); one row stands for all if they are alike
    span: slice  # of β
    offset: Array  # (rows or 1, 1)
    unit: float


@dataclass(frozen=True)
class RowLikelihood:
    family: Family
    layout: Layout
    predictors: Sequence[Linear]
    observed: Observed  # each (rows, 1), but y may be (rows, batch)
    count: Array  # how many rows each stands for: (rows or 1, batch or 1). Zero leaves it out

    @property
    def members(self) -> int:
        return max(self.observed.y.shape[1], self.count.shape[1])

    @property
    def coefficients(self) -> int:
        return max(predictor.span.stop for predictor in self.predictors)

    @cached_property
    def columns(self) -> Columns:
        parts = [np.broadcast_to(each.x, (self.layout.rows, each.x.shape[1])).T for each in self.predictors]
        owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        every = np.eye(self.coefficients)
        tie = np.vstack([every[each.span] for each in self.predictors]) if len(owners) > len(every) else None
        return Columns(np.vstack(parts).T, owners, tie)

    @property
    def cost(self) -> int:
        """About how many numbers one member of a batch holds."""
        width = len(self.columns.owners) + sum(block.k for block in self.layout.blocks)
        return self.layout.cost(self.coefficients) + self.layout.rows * len(self.predictors) * width

    def fixed(self, beta: Array) -> list[Array]:
        """xβ for each predictor, as (rows or 1, batch)."""
        return [each.x @ beta[:, each.span].T for each in self.predictors]

    def moved(self, eta: Sequence[Array], change: Array) -> list[Array]:
        """`change` is for the predictors that have random effects."""
        found = list(eta)
        for owner, part in zip(self.layout.random, change, strict=True):
            found[owner] = eta[owner] + part
        return found

    def on_link_scales(self, eta: Sequence[Array]) -> list[Array]:
        return [each.offset + each.unit * part for each, part in zip(self.predictors, eta, strict=True)]

    def terms(self, eta: Sequence[Array], members: Index, observed: Observed | None = None) -> Stacked:
        observed = observed or self.observed._replace(y=_of(self.observed.y, members))
        found = self.family.terms(self.on_link_scales(eta), observed)
        shape = self.layout.rows, max(part.shape[1] for part in eta)
        return found.stacked(shape, [each.unit for each in self.predictors], _of(self.count, members))

    def to_coefficients(self, values: Array) -> Array:
        """Xᵀv: from (predictors, rows, batch) to (batch, coefficients)."""
        found = np.zeros((values.shape[2], self.coefficients))
        for each, part in zip(self.predictors, values, strict=True):
            found[:, each.span] += (part.sum(axis=0, keepdims=True) if len(each.x) == 1 else part).T @ each.x
        return found


def _of(values: Array, members: Index) -> Array:
    return values if values.shape[1] == 1 else values[:, members]
