"""A fitted mixed model. Whatever is not needed for the coefficient table is computed when it is asked for."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from psycore.core.choices import listed
from psycore.core.errors import InputError
from psycore.core.results import Fitted
from psycore.core.values import computed_once
from psycore.formula.grid import Grid
from psycore.mixed import residuals
from psycore.mixed.engine.solution import Solution
from psycore.mixed.estimate import fitted_predictors, log_likelihood
from psycore.mixed.explained import Variances, variances
from psycore.mixed.families.base import Family
from psycore.mixed.families.ordinal import Ordinal
from psycore.mixed.grouping import Grouping
from psycore.mixed.inference import means, profile, resample, tests
from psycore.mixed.inference.df import infer, log_sigma
from psycore.mixed.inference.effects import FixedEffects, Predictions
from psycore.mixed.inference.linear import Inference, JointTest
from psycore.mixed.parameters import Parameters, cutpoint_rows
from psycore.mixed.predict import predicted
from psycore.mixed.problem import Problem
from psycore.mixed.spec import MixedSpec
from psycore.numerics.arrays import Array
from psycore.present import kinds, words

OneOrMore = str | Sequence[str]
At = Mapping[str, ArrayLike] | None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MixedFit(Fitted):
    """Where a method takes `parameter`, leaving it out means the family's first."""

    spec: MixedSpec
    problem: Problem
    solution: Solution

    @property
    def family(self) -> Family:
        return self.problem.family

    @cached_property
    def effects(self) -> FixedEffects:
        return FixedEffects(self.problem, infer(self.problem, self.solution), self.sigma)

    @property
    def grid(self) -> Grid:
        return self.effects.part().grid

    @property
    def inference(self) -> Inference:
        return self.effects.part().inference

    @computed_once
    def coefficients(self) -> pd.DataFrame:
        """estimate, se, df, statistic, p, lower and upper of each design column; empty for an aliased one."""
        return self._coefficients(None)

    @computed_once
    def parameter_coefficients(self) -> dict[str, pd.DataFrame]:
        """The same for each of the family's parameters, on its link scale."""
        found = {name: self._coefficients(name) for name in self.effects.parts}
        return found | ({"sigma": log_sigma(self.problem, self.solution)} if self.spec.exact else {})

    @computed_once
    def cutpoints(self) -> pd.DataFrame:
        """Between the categories of a rating. Other families have none."""
        rows = cutpoint_rows(self.problem)
        return kinds.typed(self.effects.joint.table(rows.to_numpy(), rows.index.rename("parameter")))

    @cached_property
    def log_likelihood(self) -> float:
        """The restricted one after REML."""
        return log_likelihood(self.problem, self.solution)

    @property
    def n_parameters(self) -> int:
        return self.solution.beta.size + self.solution.theta.size + self.spec.exact

    @property
    def sigma(self) -> float | None:
        """The residual SD of the Gaussian model that has just one."""
        return float(self.solution.sigma[0] * self.problem.first.unit) if self.spec.exact else None

    @property
    def singular(self) -> bool:
        return any(gone.any() for gone in self.solution.vanished)

    @property
    def quadrature_points(self) -> int:
        """For each random effect, as used. 1 is Laplace's method, which for a Gaussian model is exact."""
        return self.solution.points

    @property
    def roots(self) -> list[tuple[Grouping, Array]]:
        """Each grouping with a factor of its covariance in the user's units."""
        pairs = zip(self.problem.groupings, self.solution.roots, strict=False)
        return [(grouping, grouping.to_user @ root[0]) for grouping, root in pairs]

    @computed_once
    def random_covariance(self) -> dict[str, pd.DataFrame]:
        return {g.name: pd.DataFrame(root @ root.T, g.terms, g.terms) for g, root in self.roots}

    @computed_once
    def variance_components(self) -> pd.DataFrame:
        """The SDs and correlations of the random effects, and the residual SD."""
        parameters = Parameters(self.problem)
        table = pd.DataFrame({"estimate": parameters.of(self.solution)[0]}, parameters.names)
        return kinds.typed(table.iloc[: parameters.n_variances])

    @computed_once
    def group_effects(self) -> dict[str, pd.DataFrame]:
        """Conditional modes: each group's difference from the fixed effects."""
        modes = self.problem.layout.split(self.solution.modes[0] / self.solution.sigma[0])
        return {g.name: _by_level(g, (root @ u).T) for (g, root), u in zip(self.roots, modes, strict=False)}

    @computed_once
    def group_covariances(self) -> dict[str, Array]:
        """Their conditional covariances (groups, k, k), given the fixed effects and the variances."""
        pairs = zip(self.roots, self.solution.derivatives.system.conditional, strict=False)
        return {g.name: root @ each[0].transpose(2, 0, 1) @ root.T for (g, root), each in pairs}

    @computed_once
    def group_effect_errors(self) -> dict[str, pd.DataFrame]:
        covariances = self.group_covariances
        return {g.name: _by_level(g, np.sqrt(covariances[g.name].diagonal(0, 1, 2))) for g in self.problem.groupings}

    @computed_once
    def residuals(self) -> pd.DataFrame:
        """For each fitted row: `fitted`, with its group effects; Pearson's `standardised`; and `quantile`."""
        eta = self.linear_predictors()
        with np.errstate(all="ignore"):  # a fit that did not converge may have any numbers
            table = {
                "fitted": self.family.mean(eta, self.problem.observed.given),
                "standardised": residuals.pearson_residuals(self.problem, eta),
                "quantile": residuals.quantile_residuals(self.problem, eta),
            }
        return pd.DataFrame(table, self.problem.frame.index)

    @cached_property
    def variances(self) -> Variances:
        return variances(self.problem, self.solution)

    @property
    def variance_explained(self) -> dict[str, float]:
        """Marginal and conditional R², and the adjusted ICC."""
        return self.variances.shares

    def linear_predictors(self, groups: bool = True) -> list[Array]:
        """Of the fitted rows, as the family takes them."""
        return fitted_predictors(self.problem, self.solution, groups)

    def anova(self, covariates: str = "mean", parameter: str | None = None) -> pd.DataFrame:
        """Type III tests. A main effect is tested with the numbers it interacts with at their "mean", or at "zero"."""
        _, grid, inference = self.effects.part(parameter)
        return tests.type_three(grid, inference, covariates)

    def dependence(self, *columns: str, parameter: str | None = None) -> JointTest:
        """Does the parameter depend on a column at all, through any term? For several columns: do they interact?"""
        _, grid, inference = self.effects.part(parameter)
        return inference.test(tests.dependence_rows(grid, *columns))

    def cell_means(self, cells: pd.DataFrame, scale: str = "link", parameter: str | None = None) -> Predictions:
        if scale not in ("link", "response"):
            raise InputError(f"scale must be 'link' or 'response', not {scale!r}.")
        if scale == "response" and parameter is None:
            return self.effects.of_outcome(cells)
        return self.effects.of_parameter(cells, parameter, scale == "link")

    def marginal_means(
        self,
        factors: OneOrMore,
        by: OneOrMore = (),
        *,
        at: At = None,
        adjust: str = "tukey",
        scale: str = "link",
        parameter: str | None = None,
    ) -> means.Comparison:
        """Means of the cells of `factors`, compared within each level of `by`. `at` sets other predictors.

        adjust: "tukey", "holm", "bonferroni" or "none".
        scale: "link", or "response" for the outcome's own units (with `parameter`, that parameter's).
        """
        cells = self.effects.grid.cells([*listed(factors), *listed(by)], at)
        within = [name for name in cells if name not in listed(factors)]
        return means.compare(self.cell_means(cells, scale, parameter), cells, within, adjust)

    def simple_slopes(
        self, predictor: str, by: OneOrMore = (), *, at: At = None, adjust: str = "tukey", parameter: str | None = None
    ) -> means.Comparison:
        """The slope of `predictor` in each cell of `by`, on the link scale, and the differences between them."""
        _, grid, inference = self.effects.part(parameter)
        cells = self.effects.grid.cells(listed(by), at)
        rows = grid.slope_rows(cells, predictor)
        return means.compare(Predictions(inference, inference.values(rows), rows, against_zero=True), cells, (), adjust)

    def contrast(
        self, factor: str, weights: Sequence[float], by: OneOrMore = (), parameter: str | None = None
    ) -> pd.DataFrame:
        """The levels' marginal means on the link scale, summed with a weight each, within each level of `by`."""
        count, given = len(self.effects.grid.settings(factor)), np.asarray(weights, float)
        if given.shape != (count,) or not (np.isfinite(given).all() and given.any()):
            raise InputError(f"{factor!r} has {words.count(count, 'level')}. Give a weight for each, not all zero.")
        cells = self.effects.grid.cells([*listed(by), factor])
        each = np.kron(np.eye(len(cells) // count), given)
        return kinds.keyed(cells[listed(by)][::count], means.weighted(self.cell_means(cells, "link", parameter), each))

    def profile_intervals(self) -> pd.DataFrame:
        """95% profile-likelihood intervals of every parameter."""
        self.require_converged("profile intervals")
        self.spec.require_likelihood("Profile intervals")
        return profile.profile_intervals(self.problem, self.solution)

    def bootstrap(self, count: int = 1000, seed: int = 0) -> resample.Bootstrap:
        """Refit `count` data sets simulated from this fit."""
        self.require_converged("a bootstrap")
        self.spec.require_likelihood("A bootstrap")
        return resample.bootstrap(self.problem, self.solution, count, seed)

    def influence(self, group: str | None = None) -> pd.DataFrame:
        """How far each coefficient moves, in standard errors, when each group is left out and the model refitted."""
        self.require_converged("an influence analysis")
        grouping, first = self.grouping(group), self.problem.first
        moved = resample.without_each(self.problem, self.solution, grouping)
        estimate, se = self.coefficients[["estimate", "se"]].to_numpy().T
        index = pd.Index(grouping.levels, name=grouping.name)
        table = pd.DataFrame((moved[:, first.shown] - estimate) / se, index, self.coefficients.index)
        return table.loc[:, first.whitening.kept[first.shown]]

    def grouping(self, name: str | None = None) -> Grouping:
        """The named grouping factor, or the first of the formula."""
        known = {frozenset(grouping.columns): grouping for grouping in self.problem.groupings}
        for part in (part for formula in self.spec.formulas for part in formula.random):
            if name in (None, known[frozenset(part.group)].name):
                return known[frozenset(part.group)]
        raise InputError(f"This model has no grouping factor{f' {name!r}' if name else ''}. Add a random term.")

    def predict(self, data: pd.DataFrame, groups: bool = True) -> pd.DataFrame:
        """`mean`, with the effects of known groups unless `groups` is false, and `known_group`.

        Each parameter that has a formula of its own gets a column, and so does the chance of each category of a
        rating. A row with a gap in a predictor, or in a cell that the data did not determine, gets no value.
        """
        whole, eta, given, known = predicted(self.effects, data, self.group_effects if groups else {})
        table = {"mean": self.family.mean(eta, given)}
        for (name, link, *_), values in zip(self.family.parameters, eta, strict=False):
            if name in self.spec.parameters:
                table[name] = link.inverse(values)
        if isinstance(self.family, Ordinal):
            names = [f"P({words.label(category)})" for category in self.problem.outcome.categories]
            table |= dict(zip(names, self.family.chances(eta).T, strict=True))
        found = pd.DataFrame(table | {"known_group": known}, np.flatnonzero(whole)).reindex(range(len(data)))
        return found.assign(known_group=found["known_group"].eq(True)).set_axis(data.index)

    def _coefficients(self, parameter: str | None) -> pd.DataFrame:
        predictor, _, inference = self.effects.part(parameter)
        shown = predictor.shown
        names = pd.Index(list(itertools.compress(predictor.design.names, shown)), name="term")
        return kinds.typed(inference.table(np.eye(len(shown))[shown], names, predictor.whitening.kept[shown]))


def _by_level(grouping: Grouping, values: Array) -> pd.DataFrame:
    return pd.DataFrame(values, pd.Index(grouping.levels, name=grouping.name), grouping.terms)
