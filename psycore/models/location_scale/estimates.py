"""The numbers of a fitted location–scale model, whichever way it was fitted."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from psycore.core.results import Claim
from psycore.core.values import computed_once
from psycore.models.common.claims import coefficient_claims, label_order
from psycore.models.common.fit import Fit
from psycore.models.common.people import person_labels
from psycore.models.location_scale.layout import Part, SpreadGrouping, SpreadLayout
from psycore.models.location_scale.prediction import NewTrials
from psycore.models.location_scale.solution import LARGEST_LOG, Rows, SpreadSolution, loadings
from psycore.models.location_scale.spec import LocationScaleSpec
from psycore.numerics.arrays import Array
from psycore.numerics.covariance import parameter_names, sds_and_correlations
from psycore.present import kinds
from psycore.tables import columns


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Estimates(Fit):
    spec: LocationScaleSpec
    layout: SpreadLayout
    solution: SpreadSolution

    @property
    def method(self) -> str:
        """How the random effects were integrated out."""
        return self.solution.method

    @property
    def log_likelihood(self) -> float:
        return self.solution.log_likelihood

    @property
    def n_parameters(self) -> int:
        return self.solution.n_parameters

    @property
    def quadrature_points(self) -> int:
        return self.solution.quadrature_points

    @property
    def quadrature_error(self) -> float:
        """How far the log-likelihood lies from that of a finer rule. NaN for Laplace's approximation."""
        return self.solution.quadrature_error

    @property
    def singular(self) -> bool:
        return self.solution.singular

    @property
    def tail_df(self) -> float:
        """The degrees of freedom of Student's t; infinite for normal residuals."""
        return self.solution.tail_df

    @computed_once
    def mean_coefficients(self) -> pd.DataFrame:
        return self._coefficients("mean")

    @computed_once
    def scale_coefficients(self) -> pd.DataFrame:
        """On the log-SD scale."""
        return self._coefficients("scale")

    @property
    def scale_percent_change(self) -> pd.DataFrame:
        """The % change in SD for one unit of each scale predictor, or against its reference level."""
        return kinds.typed(percent(self.scale_coefficients[["estimate", "lower", "upper"]].iloc[1:]))

    def contrasts(self, part: Part, rows: Array) -> pd.DataFrame:
        """Each row times one equation's coefficients, with its test and interval."""
        return self.solution.inference[part].table(rows, pd.RangeIndex(len(rows)))

    def scale_slope_range(self, row: Array) -> Array:
        """A contrast on the scale design, as the % change in SD at the 2.5th and 97.5th percentile of participants."""
        return percent(row @ self.solution.coefficients["scale"] + ndtri([0.025, 0.975]) * self.between_sd(row))

    def between_sd(self, row: Array) -> float:
        """The SD over participants of their own values of a contrast on the scale design."""
        return float(np.linalg.norm(loadings(self.layout.people, "scale", row[None]) @ self.solution.effects[0].root))

    @property
    def random_covariance(self) -> pd.DataFrame:
        """Of the participants' effects."""
        root, names = self.solution.effects[0].root, self.layout.people.effects
        return pd.DataFrame(root @ root.T, names, names)

    @computed_once
    def variance_components(self) -> pd.DataFrame:
        """SDs and correlations, with Wald intervals of log SD and Fisher's z. Near a boundary, profile instead."""
        return self._components(self.solution.variance_intervals(profile=False))

    def profile_intervals(self) -> pd.DataFrame:
        """95% profile-likelihood intervals of the SDs and correlations. They hold at a singular fit too."""
        self.require_converged("profile intervals")
        return self._components(self.solution.variance_intervals(profile=True))

    @property
    def group_effects(self) -> pd.DataFrame:
        """Each participant's effects: posterior means by quadrature, and modes by Laplace's approximation."""
        return _by_group(self.layout.people, self.solution.effects[0].values)

    @property
    def group_effect_errors(self) -> pd.DataFrame:
        """Posterior SDs, given the estimated parameters."""
        variances = self.solution.effects[0].covariances.diagonal(0, 1, 2)
        return _by_group(self.layout.people, np.sqrt(np.maximum(variances, 0)))

    @property
    def item_effects(self) -> dict[str, pd.DataFrame]:
        items = zip(self.layout.groupings[1:], self.solution.effects[1:], strict=True)
        return {grouping.name: _by_group(grouping, effects.values) for grouping, effects in items}

    @computed_once
    def residuals(self) -> pd.DataFrame:
        """For each fitted row: `mean`, `sd`, `residual`, and `standardised`, which is the residual over σ."""
        rows = self.solution.fitted_rows()
        residual = self.layout.outcome - rows.mean
        table = {"mean": rows.mean, "sd": self._sd(rows), "residual": residual, "standardised": residual / rows.scale}
        return pd.DataFrame(table, self.layout.frame.index)

    def predict(self, data: pd.DataFrame) -> pd.DataFrame:
        """`mean` and `sd`, with a known group's effects, and with population values for an unseen or absent one."""
        return self._predictions(self.rows_of(data), data.index)

    def prediction_intervals(self, data: pd.DataFrame) -> pd.DataFrame:
        """`predict`, with 95% limits for a new trial. They allow for the uncertain group effects, which for an
        unseen group means the whole spread between groups and the error of the population mean."""
        rows = self.rows_of(data)
        spread = np.sqrt(np.maximum(rows.covariance[:, 1, 1], np.finfo(float).tiny))
        shift = rows.covariance[:, 0, 1] / spread
        error = self.solution.inference["mean"].errors(self._designs(data)["mean"])
        variance = np.maximum(rows.covariance[:, 0, 0] - shift**2 + ~rows.known * error**2, 0)
        # Designs repeat their predictors, so most rows share their distribution with others.
        fields = pd.DataFrame(np.column_stack([shift, variance, rows.scale, spread]))
        kind = fields.groupby(list(fields), dropna=False, sort=False).ngroup().to_numpy()
        trials = NewTrials(*fields.drop_duplicates().to_numpy().T)
        lower, upper = (rows.mean + trials.quantile(level, self.tail_df)[kind] for level in (0.025, 0.975))
        return self._predictions(rows, data.index).assign(lower=lower, upper=upper)

    def rows_of(self, data: pd.DataFrame) -> Rows:
        """NaN where a predictor has a gap."""
        places = []
        for grouping in self.layout.groupings:
            within = self.spec.numbered_within if grouping is self.layout.people else ()
            place = np.full(len(data), -1)
            if grouping.name in data:
                whole = columns.select(data, [grouping.name, *within]).notna().all(axis=1).to_numpy()
                place[whole] = columns.positions(person_labels(data[whole], grouping.name, within), grouping.labels)
            places.append(place)
        return self.solution.rows(self._designs(data), places)

    @property
    def terms(self) -> dict[str, list[str]]:
        items = {f"random: {grouping.name}": list(grouping.effects) for grouping in self.layout.groupings[1:]}
        fixed = {str(part): list(equation.design.names) for part, equation in self.layout.equations.items()}
        return fixed | {"random": list(self.layout.people.effects)} | items

    def claims(self) -> dict[str, Claim]:
        found = {
            "log_likelihood": Claim(self.log_likelihood, 0.004),
            "singular": Claim(int(self.singular), 0),
            **coefficient_claims("mean", self.mean_coefficients),
            **coefficient_claims("scale", self.scale_coefficients),
        }
        for grouping, effects in zip(self.layout.groupings, self.solution.effects, strict=True):
            groups, suffix = len(grouping.labels), "" if grouping is self.layout.people else f": {grouping.name}"
            # About the standard error of each SD: its size, or what one group's rows resolve, over √groups.
            resolution = self._one_row_errors(grouping) * np.sqrt(groups / self.n_obs)
            size = np.hypot(np.linalg.norm(effects.root, axis=1), resolution) / groups**0.25
            found["covariance" + suffix] = Claim(effects.root @ effects.root.T, 0.02 * np.outer(size, size))
            found["group effects" + suffix] = Claim(effects.values[label_order(grouping.labels)], 0.02 * size)
        if self.spec.family == "student":  # 1/ν is what the data determine, also as ν runs to infinity
            found["tail weight"] = Claim(1 / self.tail_df, 0.02 / np.sqrt(self.n_obs))
        return found

    def _coefficients(self, part: Part) -> pd.DataFrame:
        names = pd.Index(self.layout.equations[part].design.names, name="term")
        return kinds.typed(self.solution.inference[part].table(np.eye(len(names)), names))

    def _components(self, ends: Array) -> pd.DataFrame:
        names, values = [], []
        for grouping, effects in zip(self.layout.groupings, self.solution.effects, strict=True):
            free = np.tri(len(grouping.effects), dtype=bool)
            names += parameter_names(grouping.effects, free, grouping.name)
            values.append(sds_and_correlations(effects.root, free))
        table = {"estimate": np.concatenate(values), "lower": ends[:, 0], "upper": ends[:, 1]}
        return kinds.typed(pd.DataFrame(table, pd.Index(names, name="parameter")))

    def _one_row_errors(self, grouping: SpreadGrouping) -> Array:
        """About how well a single row would determine each effect."""
        errors = []
        for part, equation in self.layout.equations.items():
            unit = self.layout.lines.sd if part == "mean" else 1
            root = np.linalg.qr(equation.matrix[:, grouping.columns[part]], mode="r") / np.sqrt(self.n_obs)
            errors.append(unit * np.linalg.norm(np.linalg.inv(root), axis=1))
        return np.concatenate(errors)

    def _designs(self, data: pd.DataFrame) -> dict[Part, Array]:
        whole = columns.select(data, self.spec.predictors).notna().all(axis=1).to_numpy()
        designs = {}
        for part, equation in self.layout.equations.items():
            designs[part] = np.full((len(data), equation.matrix.shape[1]), np.nan)
            designs[part][whole] = equation.design.matrix(data[whole])
        return designs

    def _predictions(self, rows: Rows, index: pd.Index) -> pd.DataFrame:
        table = {"mean": rows.mean, "sd": self._sd(rows)}
        if self.spec.family == "student":
            table["scale"] = rows.scale
        return pd.DataFrame(table | {"random_log_scale_effect": rows.random_scale, "known_group": rows.known}, index)

    def _sd(self, rows: Rows) -> Array:
        """Student's t has the variance σ²ν / (ν − 2), which is infinite from ν = 2 down."""
        return rows.scale * (1 / math.sqrt(1 - 2 / self.tail_df) if self.tail_df > 2 else math.inf)


def percent(log_ratio: Array) -> Array:
    return 100 * np.expm1(np.minimum(log_ratio, LARGEST_LOG))


def _by_group(grouping: SpreadGrouping, values: Array) -> pd.DataFrame:
    table = pd.DataFrame(values, pd.Index(grouping.labels, name=grouping.name), grouping.effects, copy=True)
    return kinds.typed(table, **dict.fromkeys(grouping.effects, kinds.NUMBER))
