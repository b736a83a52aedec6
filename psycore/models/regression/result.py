"""A fitted regression. Whatever is not needed for the coefficient table is computed when it is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.core.results import Claim, Report
from psycore.formula.parser import columns_in
from psycore.mixed import parameters
from psycore.mixed.engine.solution import Solution
from psycore.mixed.estimate import linear_predictor, log_likelihood, pearson_residuals
from psycore.mixed.families.links import LINKS
from psycore.mixed.inference import means, profile, resample
from psycore.mixed.inference import tests as anova
from psycore.mixed.inference.linear import Inference
from psycore.mixed.problem import Grouping, Problem, group_labels
from psycore.models.common.claims import coefficient_claims, label_order
from psycore.models.common.fit import Fit
from psycore.models.regression.report import report
from psycore.models.regression.spec import RegressionSpec
from psycore.numerics.arrays import Array
from psycore.tables import columns

Names = str | Sequence[str]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RegressionFit(Fit):
    model: ClassVar[str] = "regression"

    spec: RegressionSpec
    problem: Problem
    solution: Solution
    inference: Inference

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """estimate, se, df, statistic, p, lower and upper of each design column; empty for an aliased one."""
        names = pd.Index(self.problem.design.names, name="term")
        return self.inference.table(np.eye(len(names)), names, self.problem.whitening.kept)

    @cached_property
    def log_likelihood(self) -> float:
        """The restricted one after REML."""
        return log_likelihood(self.problem, self.solution)

    @property
    def n_parameters(self) -> int:
        return self.solution.beta.size + self.solution.theta.size + self.problem.gaussian

    @property
    def sigma(self) -> float | None:
        return float(self.solution.sigma[0] * self.problem.unit) if self.problem.gaussian else None

    @property
    def singular(self) -> bool:
        return any(gone.any() for gone in self.solution.vanished)

    @cached_property
    def random_covariance(self) -> dict[str, pd.DataFrame]:
        return {g.name: pd.DataFrame(root @ root.T, g.terms, g.terms) for g, root in self.roots}

    @cached_property
    def variance_components(self) -> pd.DataFrame:
        """The SDs and correlations of the random effects, and the residual SD."""
        values = pd.DataFrame(
            {"estimate": parameters.estimates(self.problem, self.solution)[0]}, parameters.names(self.problem)
        )
        return values.iloc[: -self.solution.beta.size]

    @cached_property
    def group_effects(self) -> dict[str, pd.DataFrame]:
        """Conditional modes: each group's difference from the fixed effects."""
        modes = self.problem.layout.split(self.solution.modes[0] / self.solution.sigma[0])
        return {g.name: _by_level(g, root @ u) for (g, root), u in zip(self.roots, modes, strict=False)}

    @cached_property
    def group_effect_errors(self) -> dict[str, pd.DataFrame]:
        """Their conditional SDs, given the fixed effects and the variances."""
        pairs = zip(self.roots, self.solution.derivatives.system.conditional, strict=False)
        return {g.name: _by_level(g, np.sqrt(np.einsum("ab,bcg,ac->ag", root, v[0], root))) for (g, root), v in pairs}

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """For each fitted row: `fitted`, with its group effects, and the Pearson residual `standardised`."""
        fitted = self.response(linear_predictor(self.problem, self.solution))
        standardised = pearson_residuals(self.problem, self.solution)
        return pd.DataFrame({"fitted": fitted, "standardised": standardised}, self.problem.frame.index)

    @cached_property
    def variance_explained(self) -> dict[str, float]:
        """Marginal and conditional R² and the adjusted ICC (Nakagawa, Johnson and Schielzeth, 2017)."""
        problem, n = self.problem, self.n_obs
        fixed = problem.x @ self.inference.beta
        pairs = zip(problem.layout.blocks, self.solution.roots, strict=True)
        random = sum(np.square(block.z @ root[0]).sum() / n for block, root in pairs) * problem.unit**2
        if self.sigma is None:
            rate = problem.outcome.values.mean()
            residual = (
                np.log1p(1 / rate) if self.spec.family == "poisson" else LINKS[str(self.spec.link)].latent_variance
            )
        else:  # the factor makes R² the usual one for least squares
            residual = self.sigma**2 * (1 if problem.groupings else (n - len(self.inference.beta)) / (n - 1))
        explained = fixed.var(ddof=1)
        total = explained + random + residual
        shares = {
            "marginal": explained / total,
            "conditional": 1 - residual / total,
            "icc": random / (random + residual),
        }
        return {name: float(share) for name, share in shares.items()}

    def anova(self, covariates: str = "mean") -> pd.DataFrame:
        """Type III tests. A main effect is tested with the numbers it interacts with at their "mean", or at "zero"."""
        return anova.type_three(self.problem.design, self.inference, covariates)

    @cached_property
    def grid(self) -> means.Grid:
        return means.Grid(self.problem, self.inference)

    def marginal_means(
        self,
        factors: Names,
        by: Names = (),
        *,
        at: Mapping[str, Any] | None = None,
        adjust: str = "tukey",
        scale: str = "link",
    ) -> means.Comparison:
        """Means of the cells of `factors`, compared within each level of `by`. `at` sets other predictors.

        adjust: "tukey", "holm", "bonferroni" or "none". scale: "link", or "response" for probabilities and rates.
        """
        if scale not in ("link", "response"):
            raise InputError(f"scale must be 'link' or 'response', not {scale!r}.")
        cells = self.grid.cells([*_listed(factors), *_listed(by)], at or {})
        table = self.grid.table(self.grid.rows(cells), means.cell_index(cells), scale == "response")
        within = [name for name in cells if name not in _listed(factors)]
        return means.compare(self.grid, table, cells, within, adjust)

    def simple_slopes(
        self, predictor: str, by: Names = (), *, at: Mapping[str, Any] | None = None, adjust: str = "tukey"
    ) -> means.Comparison:
        """The slope of `predictor` in each cell of `by`, on the link scale, and the differences between them."""
        cells = self.grid.cells(_listed(by), at or {})
        rows = self.grid.slope_rows(cells, predictor)
        return means.compare(self.grid, (self.inference.table(rows, means.cell_index(cells)), rows), cells, (), adjust)

    def profile_intervals(self) -> pd.DataFrame:
        """95% profile-likelihood intervals of every parameter."""
        self.require_converged("profile intervals")
        return profile.profile_intervals(self.problem, self.solution)

    def bootstrap(self, count: int = 1000, seed: int = 0) -> resample.Bootstrap:
        """Refit `count` data sets simulated from this fit."""
        self.require_converged("a bootstrap")
        return resample.bootstrap(self.problem, self.solution, count, seed)

    def influence(self, group: str | None = None) -> pd.DataFrame:
        """How far each coefficient moves, in standard errors, when each group is left out and the model refitted."""
        self.require_converged("an influence analysis")
        grouping = self.grouping(group)
        moved = resample.without_each(self.problem, self.solution, grouping.block.codes, len(grouping.levels))
        estimate, se = self.coefficients[["estimate", "se"]].to_numpy().T
        table = pd.DataFrame(
            (moved - estimate) / se, pd.Index(grouping.levels, name=grouping.name), self.coefficients.index
        )
        return table.loc[:, self.problem.whitening.kept]

    def grouping(self, name: str | None = None) -> Grouping:
        """The named grouping factor, or the first of the formula."""
        known = {frozenset(grouping.columns): grouping for grouping in self.problem.groupings}
        for part in self.spec.parsed.random:
            if name in (None, known[frozenset(part.group)].name):
                return known[frozenset(part.group)]
        raise InputError(f"This model has no grouping factor{f' {name!r}' if name else ''}. Add a random term.")

    def predict(self, data: pd.DataFrame, groups: bool = True) -> pd.DataFrame:
        """`mean` on the response scale, with the effects of known groups unless `groups` is false, and `known_group`.

        A row with a gap in a predictor, or in a cell that the data did not determine, gets no value.
        """
        problem, formula = self.problem, self.spec.parsed
        groupings = problem.groupings if groups else []
        designs = [problem.design, *(design for grouping in groupings for design in grouping.designs)]
        nodes = [*formula.offsets, *(variable.node for design in designs for variable in design.variables)]
        whole = (
            columns.select(data, (name for node in nodes for name in columns_in(node))).notna().all(axis=1).to_numpy()
        )
        frame, variables = data[whole], problem.design.source
        rows = problem.design.matrix(frame)
        eta = np.where(self.inference.estimable(rows), rows @ problem.whitening.back @ self.inference.beta, np.nan)
        eta += sum(variables.numbers(node, frame)[:, 0] for node in formula.offsets)
        known = np.full(len(frame), bool(groupings))
        for grouping in groupings:
            codes, labels = group_labels(
                columns.select(frame, grouping.columns).astype(object).fillna(""), grouping.columns
            )
            place = columns.positions(pd.Series(labels, dtype=object), grouping.levels)[codes]
            effects = np.linalg.solve(grouping.to_raw, self.group_effects[grouping.name].to_numpy().T).T
            eta += np.where(place >= 0, np.vecdot(grouping.z(frame), effects[place]), 0)
            known &= place >= 0
        mean, known_group = np.full(len(data), np.nan), np.zeros(len(data), bool)
        mean[whole], known_group[whole] = self.response(eta), known
        return pd.DataFrame({"mean": mean, "known_group": known_group}, index=data.index)

    def report(self) -> Report:
        return report(self)

    @property
    def terms(self) -> dict[str, list[str]]:
        return {"fixed": self.problem.design.names} | {f"random {g.name}": g.terms for g in self.problem.groupings}

    def claims(self) -> dict[str, Claim]:
        claims = {"log_likelihood": Claim(self.log_likelihood, 0.002), "singular": Claim(int(self.singular), 0)}
        claims |= coefficient_claims("coefficients", self.coefficients)
        if self.sigma is not None:
            df = max(self.n_obs - self.solution.effective_parameters[0], 1)
            claims["sigma"] = Claim(self.sigma, 0.01 * self.sigma / np.sqrt(2 * df))
        for (grouping, root), spread in zip(self.roots, self.solution.spreads, strict=False):
            # A variance is known to about 1/√groups of this spread squared. The floor serves a variance of zero.
            groups = len(grouping.levels)
            floor = (self.sigma or 1) * np.linalg.norm(grouping.to_raw, axis=1) * np.sqrt(groups / self.n_obs)
            size = np.linalg.norm(self.problem.unit * grouping.to_raw @ spread[0], axis=1)
            size = np.maximum(size, floor) / groups**0.25
            effects = self.group_effects[grouping.name].to_numpy()[label_order(grouping.levels)]
            claims[f"covariance of {grouping.name}"] = Claim(root @ root.T, 0.01 * np.outer(size, size))
            claims[f"effects of {grouping.name}"] = Claim(effects, 0.01 * size)
        return claims

    @property
    def roots(self) -> list[tuple[Grouping, Array]]:
        """Each grouping with a factor of its covariance in the user's units."""
        pairs = zip(self.problem.groupings, self.solution.roots, strict=False)
        return [(grouping, self.problem.unit * grouping.to_raw @ root[0]) for grouping, root in pairs]

    def response(self, eta: Array) -> Array:
        """From the link scale to the outcome's."""
        return eta if self.problem.gaussian else LINKS[str(self.spec.link)].mean(eta)


def _by_level(grouping: Grouping, values: Array) -> pd.DataFrame:
    return pd.DataFrame(values.T, pd.Index(grouping.levels, name=grouping.name), grouping.terms)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
