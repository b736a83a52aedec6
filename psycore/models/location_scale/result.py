"""A fitted location–scale model, in the user's units."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from psycore.core.results import Claim, Report
from psycore.formula.parser import Name
from psycore.models.common.claims import coefficient_claims, label_order
from psycore.models.common.fit import Fit
from psycore.models.location_scale.estimate import Estimate, Likelihood
from psycore.models.location_scale.mixture import Mixture
from psycore.models.location_scale.problem import Equation, Problem
from psycore.models.location_scale.report import report
from psycore.models.location_scale.spec import LocationScaleSpec
from psycore.numerics.arrays import Array, GroupSums, Index, pseudo_inverse
from psycore.numerics.covariance import pairs, parameter_names, sds_and_correlations
from psycore.numerics.profile import Profile, variance_intervals
from psycore.numerics.wald import wald_table
from psycore.tables import columns

NOTHING_LEARNED = 1e-4  # rows × variance, in residual variances, below which an axis has no variance


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LocationScaleFit(Fit):
    model: ClassVar[str] = "location_scale"

    spec: LocationScaleSpec
    problem: Problem
    estimate: Estimate

    @property
    def log_likelihood(self) -> float:
        return float(self.estimate.summary.log_likelihood.sum() - self.n_obs * np.log(self.problem.unit))

    @property
    def n_parameters(self) -> int:
        return len(self.estimate.x)

    @property
    def quadrature_points(self) -> int:
        return self.estimate.points

    @property
    def quadrature_error(self) -> float:
        """How far the log-likelihood lies from that of a finer rule."""
        return self.estimate.error

    @property
    def singular(self) -> bool:
        return bool(np.count_nonzero(self._axes[1]) < len(self.spec.effects))

    @cached_property
    def mean_coefficients(self) -> pd.DataFrame:
        problem, span = self.problem, slice(self.problem.shape.p)
        return self._table(problem.mean, problem.shift + problem.unit * self.estimate.x[span], span, problem.unit)

    @cached_property
    def scale_coefficients(self) -> pd.DataFrame:
        """On the log-SD scale."""
        problem = self.problem
        span = slice(problem.shape.p, problem.shape.p + problem.shape.r)
        gamma = self.estimate.x[span].copy()
        gamma[0] += np.log(problem.unit) / problem.scale.x[0, 0]
        return self._table(problem.scale, gamma, span, 1)

    @property
    def scale_percent_change(self) -> pd.DataFrame:
        """The % change in SD for one unit of each scale predictor, or against its reference level."""
        return 100 * np.expm1(self.scale_coefficients[["estimate", "lower", "upper"]].iloc[1:].clip(upper=500))

    def scale_slope_range(self) -> Array:
        """The % change in SD per unit at the 2.5th and 97.5th percentile of groups."""
        slope = self.scale_coefficients["estimate"][self.spec.scale_slope]
        sd = np.linalg.norm(self.root[-1])
        return 100 * np.expm1(np.minimum(slope + ndtri([0.025, 0.975]) * sd, 500))

    def typical_sd(self) -> Array:
        """The residual SD where the scale predictors and random effects are zero, with its interval."""
        return np.exp(self.scale_coefficients[["estimate", "lower", "upper"]].to_numpy()[0])

    @cached_property
    def root(self) -> Array:
        """A factor of `random_covariance`."""
        axes, sd, _ = self._axes
        return self._to_raw @ (axes * sd)

    @property
    def random_covariance(self) -> pd.DataFrame:
        return pd.DataFrame(self.root @ self.root.T, self.spec.effects, self.spec.effects)

    @cached_property
    def variance_components(self) -> pd.DataFrame:
        """SDs and correlations, with Wald intervals of log SD and Fisher's z. Near a boundary, profile instead."""
        k, x = len(self.spec.effects), self.estimate.x
        value = sds_and_correlations(self.root, self._free)
        steps = 1e-6 * np.eye(len(x))
        slopes = (self._components(x + steps) - self._components(x - steps)) / 2e-6
        margin = ndtri(0.975) * np.sqrt(np.maximum(np.vecdot(slopes.T @ self._covariance, slopes.T), 0)) * [[-1], [1]]
        with np.errstate(all="ignore"):
            sds = value[:k] * np.exp(margin[:, :k] / value[:k])
            correlations = np.tanh(np.arctanh(value[k:]) + margin[:, k:] / (1 - value[k:] ** 2))
        # An SD within two standard errors of zero is too near the boundary for this approximation.
        clear = np.append(margin[1, :k] < value[:k], np.ones(len(value) - k, bool)) & (not self.singular)
        clear[k:] &= np.outer(clear[:k], clear[:k])[np.triu_indices(k, 1)]
        return self._component_table(np.where(clear, np.hstack([sds, correlations]), np.nan).T)

    def profile_intervals(self) -> pd.DataFrame:
        """95% profile-likelihood intervals of the SDs and correlations. They hold at a singular fit too."""
        self.require_converged("profile intervals")
        likelihood = Likelihood(self.problem.packs, self.problem.shape, max(self.quadrature_points, 7))
        profile = Profile(likelihood.deviance, self.estimate.x, self._components, 1e9, noise=1e-4)
        return self._component_table(variance_intervals(profile, [(len(self.spec.effects), pairs(self._free))]))

    @cached_property
    def group_effects(self) -> pd.DataFrame:
        """Posterior means."""
        return self._by_group(self.estimate.summary.mean @ self._loading.T)

    @cached_property
    def group_effect_errors(self) -> pd.DataFrame:
        """Posterior SDs, given the estimated parameters."""
        return self._by_group(np.sqrt(np.maximum(self._effect_covariances.diagonal(0, 1, 2), 0)))

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """For each fitted row: `mean`, `sd`, `residual`, and `standardised`, which is the residual in its own SDs."""
        rows = self.predict(self.problem.frame)[["mean", "sd"]]
        residual = columns.numbers(self.problem.frame[self.spec.outcome]) - rows["mean"]
        return rows.assign(residual=residual, standardised=residual / rows["sd"])

    @cached_property
    def varying_slopes(self) -> dict[str, float]:
        """Mean predictors whose slopes differ between groups although the model has them equal, with p < .001.

        By Cochran's Q on the groups' weighted slopes of the residuals.
        """
        found = {}
        codes = self.problem.codes
        variables = self.problem.mean.design.source
        numeric = [
            name for name in self.spec.mean if name != self.spec.location_slope and not variables[Name(name)].levels
        ]
        for name in numeric:
            x = columns.numbers(self.problem.frame[name])
            e, w = self.residuals[["residual", "sd"]].to_numpy().T
            sums = GroupSums(codes, len(self.problem.groups))
            w = w**-2
            x = (x - x.mean()) / x.std()
            x = x - (sums(w * x) / sums(w))[codes]
            precision, score = sums(w * x * x), sums(w * x * e)
            varies = precision > 1e-9 * sums(w)
            if varies.sum() > 1:
                q = np.sum(score[varies] ** 2 / precision[varies]) - score[varies].sum() ** 2 / precision[varies].sum()
                found[name] = float(chdtrc(varies.sum() - 1, q / np.mean(e**2 * w)))
        return {name: p for name, p in sorted(found.items(), key=lambda item: item[1]) if p < 0.001}

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """`mean` and `sd`, with a known group's effects, and with population values for an unseen or absent one."""
        mean, scale, location, spread, place = self._rows(data)
        effects = np.vstack([self.group_effects, np.zeros(len(self.spec.effects))])[place]
        random = np.vecdot(spread, effects)
        table = {
            "mean": mean @ self.mean_coefficients["estimate"].to_numpy() + np.vecdot(location, effects),
            "sd": np.exp(np.minimum(scale @ self.scale_coefficients["estimate"].to_numpy() + random, 700)),
            "random_log_scale_effect": random,
            "known_group": place >= 0,
        }
        return pd.DataFrame(table, index=data.index)

    def prediction_intervals(self, data: pd.DataFrame) -> pd.DataFrame:
        """`predict`, with 95% limits for a new trial. They allow for the uncertain group effects, which for an
        unseen group means the whole spread between groups and the error of the population mean."""
        table = self.predict(data)
        mean, _, location, spread, place = self._rows(data)
        covariance = np.concatenate([self._effect_covariances, [self.root @ self.root.T]])[place]
        # Given the log-scale effect, the outcome is normal; the limits are quantiles of the mixture over that effect.
        scale_sd = np.sqrt(np.maximum(np.vecdot(spread, np.matvec(covariance, spread)), 1e-300))
        slope = np.vecdot(location, np.matvec(covariance, spread)) / scale_sd
        white = mean @ self.problem.mean.back * self.problem.unit
        p = self.problem.shape.p
        rest = np.vecdot(location, np.matvec(covariance, location)) - slope**2
        rest += (place < 0) * np.vecdot(white @ self._covariance[:p, :p], white)
        # Designs repeat their predictors, so most rows share their mixture with others.
        rows = pd.DataFrame(np.column_stack([slope, np.maximum(rest, 0), table["sd"], scale_sd]))
        kind = rows.groupby(list(rows), dropna=False, sort=False).ngroup().to_numpy()
        mixture = Mixture(*rows.drop_duplicates().to_numpy().T)
        lower, upper = (table["mean"] + mixture.quantile(level)[kind] for level in (0.025, 0.975))
        return table.assign(lower=lower, upper=upper)

    def report(self) -> Report:
        return report(self)

    @property
    def terms(self) -> dict[str, list[str]]:
        return {
            "mean": self.problem.mean.design.names,
            "scale": self.problem.scale.design.names,
            "random": self.spec.effects,
        }

    def claims(self) -> dict[str, Claim]:
        groups = len(self.problem.groups)
        resolution = np.linalg.norm(self._to_raw, axis=1) * np.sqrt(groups / self.n_obs)
        size = np.hypot(np.linalg.norm(self.root, axis=1), resolution) / groups**0.25
        return {
            "log_likelihood": Claim(self.log_likelihood, 0.004),
            "singular": Claim(int(self.singular), 0),
            **coefficient_claims("mean", self.mean_coefficients),
            **coefficient_claims("scale", self.scale_coefficients),
            "covariance": Claim(self.root @ self.root.T, 0.02 * np.outer(size, size)),
            "group effects": Claim(self.group_effects.to_numpy()[label_order(self.problem.groups)], 0.02 * size),
        }

    @cached_property
    def _covariance(self) -> Array:
        return pseudo_inverse(-self.estimate.summary.hessian)

    def _table(self, equation: Equation, white: Array, span: slice, unit: float) -> pd.DataFrame:
        """t with as many df as there are groups, less one for each column that is constant within groups."""
        codes = self.problem.codes
        groups = len(self.problem.groups)
        back = equation.back
        sums = GroupSums(codes, groups)(equation.x) / np.sqrt(np.bincount(codes))[:, None]
        between = np.linalg.eigvals(np.linalg.solve(equation.x.T @ equation.x, sums.T @ sums)).real > 1 - 1e-8
        se = unit * np.sqrt(np.vecdot(back @ self._covariance[span, span], back))
        return wald_table(
            back @ white, se, max(groups - between.sum(), 1), pd.Index(equation.design.names, name="term")
        )

    @cached_property
    def _axes(self) -> tuple[Array, Array, Array]:
        axes, sd, back = np.linalg.svd(self.problem.shape.split(self.estimate.x)[2])
        return axes, np.where(sd**2 * self.n_obs < NOTHING_LEARNED, 0, sd), back

    @cached_property
    def _to_raw(self) -> Array:
        """From the engine's (v₁, v₀, u) on whitened columns to `spec.effects`."""
        problem, shape = self.problem, self.problem.shape
        k, count = shape.location_effects, shape.scale_effects
        matrix = np.zeros((k + count, k + 2))
        matrix[:k, 2:] = problem.unit * problem.mean.to_raw
        matrix[k:, [1, 0][:count]] = problem.scale.to_raw[:count, :count]
        return matrix

    @property
    def _loading(self) -> Array:
        return self.root @ self._axes[2]

    @property
    def _effect_covariances(self) -> Array:
        return self._loading @ self.estimate.summary.covariance @ self._loading.T

    @property
    def _free(self) -> Array:
        return np.tri(len(self.spec.effects), dtype=bool)

    def _components(self, x: Array) -> Array:
        return sds_and_correlations(self._to_raw @ self.problem.shape.split(x)[2], self._free)

    def _component_table(self, ends: Array) -> pd.DataFrame:
        names = pd.Index(parameter_names(self.spec.effects, self._free, self.spec.group), name="parameter")
        return pd.DataFrame(
            {"estimate": sds_and_correlations(self.root, self._free), "lower": ends[:, 0], "upper": ends[:, 1]}, names
        )

    def _by_group(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, pd.Index(self.problem.groups, name=self.spec.group), self.spec.effects)

    def _rows(self, data: pd.DataFrame) -> tuple[Array, Array, Array, Array, Index]:
        """Both designs, the effects' loadings on the mean and on the log-SD, and each row's group. NaN at a gap."""
        problem = self.problem
        k, count = (self.problem.shape.location_effects, self.problem.shape.scale_effects)
        whole = columns.select(data, [*self.spec.mean, *self.spec.scale]).notna().all(axis=1).to_numpy()
        mean = np.full((len(data), problem.shape.p), np.nan)
        scale = np.full((len(data), problem.shape.r), np.nan)
        mean[whole] = problem.mean.design.matrix(data[whole])
        scale[whole] = problem.scale.design.matrix(data[whole])
        location, spread = np.zeros((2, len(data), k + count))
        location[:, :k] = mean[:, problem.mean.random]
        spread[:, k:] = scale[:, problem.scale.random[:count]]
        group = self.spec.group
        place = columns.positions(data[group], problem.groups) if group in data else np.full(len(data), -1)
        return mean, scale, location, spread, place
