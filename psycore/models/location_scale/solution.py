"""What either way of fitting gives, in the user's units."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from psycore.core.results import Caution
from psycore.mixed.inference.linear import Inference
from psycore.models.location_scale.layout import Part, SpreadLayout
from psycore.numerics.arrays import Array, GroupSums

WHOLLY_BETWEEN = 1 - 1e-8  # a column with this share of its variance between groups is constant within them


class Effects(NamedTuple):
    """The random effects of one grouping column."""

    root: Array  # a factor of their covariance
    singular: bool
    values: Array  # (groups, effects): what the data say of each group
    covariances: Array  # (groups, effects, effects): how uncertain that is, given the estimated parameters


class SpreadSolution(ABC):
    layout: SpreadLayout
    method: str  # for a sentence: "by maximum likelihood with …"
    converged: bool
    log_likelihood: float
    n_parameters: int
    tail_df: float  # of Student's t; infinite for normal residuals
    quadrature_points: int  # 1 is Laplace's approximation
    quadrature_error: float  # NaN where it is not known
    comparable_points: int | None  # the choice that gives a simpler model a likelihood to compare with this one
    diagnostics: dict[str, float]
    cautions: tuple[Caution, ...]
    inference: dict[Part, Inference]
    effects: list[Effects]  # one for each grouping

    @property
    def n_obs(self) -> int:
        return len(self.layout.outcome)

    @property
    def singular(self) -> bool:
        return any(effects.singular for effects in self.effects)

    @cached_property
    def coefficients(self) -> dict[Part, Array]:
        return {part: each.whitening.back @ each.beta for part, each in self.inference.items()}

    @abstractmethod
    def variance_intervals(self, profile: bool) -> Array:
        """(SDs and correlations of each grouping in turn, 2)."""


def participants_df(layout: SpreadLayout, part: Part) -> int:
    """As many as there are participants, less one for each column that is constant within them."""
    people, x = layout.people, layout.equations[part].white
    sums = GroupSums(people.codes, len(people.labels))(x) / np.sqrt(np.bincount(people.codes))[:, None]
    between = np.linalg.eigvals(np.linalg.solve(x.T @ x, sums.T @ sums)).real > WHOLLY_BETWEEN
    return max(len(people.labels) - int(between.sum()), 1)
