"""What either way of fitting gives, in the user's units."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from psycore.core.results import Caution
from psycore.mixed.families import FAMILIES
from psycore.mixed.families.base import Observed
from psycore.mixed.inference.linear import Inference
from psycore.models.location_scale.clustered import Linearised, clustered
from psycore.models.location_scale.layout import Part, SpreadGrouping, SpreadLayout
from psycore.numerics.arrays import Array, GroupSums, Index

WHOLLY_BETWEEN = 1 - 1e-8  # a column with this share of its variance between groups is constant within them
LARGEST_LOG = 500  # e to this power, as a percentage, still fits a float


class Rows(NamedTuple):
    """What the model says of some rows."""

    mean: Array
    scale: Array  # σ: the SD of normal residuals, or the scale of Student's t
    random_scale: Array  # the part of log σ that comes from random effects
    covariance: Array  # (rows, 2, 2) of the random parts of the mean and of log σ
    known: Array  # whether the participant was among those fitted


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
    modelled: dict[Part, Inference]  # with the errors that the model itself implies
    effects: list[Effects]  # one for each grouping

    @property
    def n_obs(self) -> int:
        return len(self.layout.outcome)

    @property
    def singular(self) -> bool:
        return any(effects.singular for effects in self.effects)

    @cached_property
    def coefficients(self) -> dict[Part, Array]:
        return {part: each.whitening.back @ each.beta for part, each in self.modelled.items()}

    @cached_property
    def inference(self) -> dict[Part, Inference]:
        if self.layout.spec.errors == "model" or not self.converged:
            return self.modelled
        return clustered(self.layout, self.coefficients, self._linearised())

    @abstractmethod
    def variance_intervals(self, profile: bool) -> Array:
        """(SDs and correlations of each grouping in turn, 2)."""

    def fitted_rows(self) -> Rows:
        designs = {part: equation.matrix for part, equation in self.layout.equations.items()}
        return self.rows(designs, [grouping.codes for grouping in self.layout.groupings])

    def rows(self, designs: dict[Part, Array], places: list[Index]) -> Rows:
        """`places`: each row's group in each grouping, and −1 for a group that was not fitted."""
        random, covariance = np.zeros((len(places[0]), 2)), np.zeros((len(places[0]), 2, 2))
        for grouping, effects, place in zip(self.layout.groupings, self.effects, places, strict=True):
            weights = np.stack([loadings(grouping, part, design) for part, design in designs.items()], axis=1)
            random += np.matvec(weights, np.vstack([effects.values, np.zeros(len(grouping.effects))])[place])
            uncertain = np.concatenate([effects.covariances, [effects.root @ effects.root.T]])
            covariance += weights @ uncertain[place] @ weights.mT
        mean, log_scale = (design @ self.coefficients[part] for part, design in designs.items())
        scale = np.exp(np.minimum(log_scale + random[:, 1], LARGEST_LOG))
        return Rows(mean + random[:, 0], scale, random[:, 1], covariance, places[0] >= 0)

    def _linearised(self) -> Linearised:
        rows, people = self.fitted_rows(), self.effects[0]
        z = (self.layout.outcome - rows.mean) / rows.scale
        family = FAMILIES[self.layout.spec.family]("identity")
        standard = [np.zeros(1), np.zeros(1), np.log([self.tail_df])]
        terms = family.terms(standard, Observed(z, np.ones(1))).stacked(z.shape, [1, 1])
        # A residual is too small by what the participant's own effects have taken up.
        taken = terms.weight[0, 0].mean() * rows.covariance[:, 0, 0] / rows.scale**2
        terms.score[1] += taken
        return Linearised(rows.scale, terms.score, terms.weight, people.root, people.values)


def loadings(grouping: SpreadGrouping, part: Part, design: Array) -> Array:
    """(rows, effects): how each of the grouping's effects enters these rows of one equation's design."""
    found = np.zeros((len(design), len(grouping.effects)))
    first = len(grouping.columns["mean"]) if part == "scale" else 0
    found[:, first : first + len(grouping.columns[part])] = design[:, grouping.columns[part]]
    return found


def participants_df(layout: SpreadLayout, part: Part) -> int:
    """As many as there are participants, less one for each column that is constant within them."""
    people, x = layout.people, layout.equations[part].white
    sums = GroupSums(people.codes, len(people.labels))(x) / np.sqrt(np.bincount(people.codes))[:, None]
    between = np.linalg.eigvals(np.linalg.solve(x.T @ x, sums.T @ sums)).real > WHOLLY_BETWEEN
    return max(len(people.labels) - int(between.sum()), 1)
