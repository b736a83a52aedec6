"""One curve for all observers, and everything that is read off it by the delta method.

An estimate is that of the typical observer, who has no effects of their own, with any further predictor at its mean.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, fdtrc, logit

from psycore.core.errors import InputError
from psycore.formula.parser import columns_in
from psycore.mixed.families.base import Etas
from psycore.mixed.result import MixedFit
from psycore.models.psychometric.experiment import Experiment
from psycore.models.psychometric.group.family import CurveFamily
from psycore.models.psychometric.group.formulas import Formulas
from psycore.models.psychometric.group.summary import (
    ENDS,
    CurveEffect,
    Estimated,
    GroupResult,
    contrasts_table,
    means_table,
)
from psycore.models.psychometric.naming import CurveNames, Key
from psycore.models.psychometric.quantities import SPREADS, in_ratios, quantities, require_reachable
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.anova import subsets
from psycore.numerics.arrays import Array, Index, Mask
from psycore.numerics.wald import wald_table
from psycore.present import words

RULED_OUT = 1e-6  # a difference whose error is this share of the means' is rounding: the formulas do not allow it
UNDETERMINED = 3.0  # the standard error of a log size: its interval spans a factor of over 100,000
NEVER = 1e-12  # keeps a proportion's logit finite


@dataclass(frozen=True, eq=False)
class GroupCurve:
    experiment: Experiment
    used: Mask  # each curve
    formulas: Formulas
    family: CurveFamily
    mixed: MixedFit
    too_alike: bool = False  # whether the data asked for freer rates, with which no fit converged
    _results: dict[tuple[object, ...], GroupResult] = field(default_factory=dict, init=False)

    @property
    def spec(self) -> CurveSpec:
        return self.experiment.spec

    @cached_property
    def converged(self) -> bool:
        """A curve that has become a step or a constant has no optimum either, though the search comes to rest."""
        if not self.mixed.converged:
            return False
        _, grid, inference = self.mixed.effects.part(self.family.parameters[1].name)
        errors = inference.errors(grid.rows(self.cells.reset_index(drop=True)))
        return bool(((errors > 0) & (errors < UNDETERMINED)).all())

    @property
    def observers(self) -> int:
        return len(np.unique(self.experiment.person[self.used]))

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The conditions that have data, by their places among all."""
        places = np.unique(self.experiment.condition[self.used])
        return pd.DataFrame([self.experiment.conditions[place] for place in places], places, list(self.spec.conditions))

    @cached_property
    def crossed(self) -> bool:
        """Whether every combination of the conditions' levels occurs, so that there are main effects."""
        return len(self.cells) == self.cells.nunique().prod()

    def serves(self, parameter: str) -> bool:
        """Overdispersion belongs to the observers' own curves, and so does a standard that differs between them."""
        if parameter in ("shift", "weber"):
            return bool((self._standards == self._of_cells(self._standards, every=True))[self.used].all())
        return parameter != "eta"

    def result(self, parameter: str, by: Sequence[str] | None = None, proportion: float | None = None) -> GroupResult:
        if not self.converged:
            raise InputError("The group curve did not converge, so it has no result. Read its cautions first.")
        spec = CurveNames(self.spec).at(proportion).spec
        if proportion is not None:
            require_reachable(spec, proportion)
        by = tuple(spec.conditions if by is None else by)
        if unknown := [name for name in by if name not in spec.conditions]:
            raise InputError(f"{unknown[0]!r} is not a condition. They are {words.listing(spec.conditions) or 'none'}.")
        if (key := (parameter, by, spec.proportion)) not in self._results:
            self._results[key] = self._result(parameter, by, spec)
        return self._results[key].copy()

    def _result(self, parameter: str, by: tuple[str, ...], spec: CurveSpec) -> GroupResult:
        values, rows, shrunk = self.linearised(parameter, spec)
        keys, weights = self._averaging(by)
        people = [self._people(each) for each in weights]
        means = self._estimated(weights, values, rows, [len(each) for each in people])
        first, second = np.triu_indices(len(keys), 1)
        pairs = [(people[a], people[b]) for a, b in zip(first, second, strict=True)]
        changes = self._estimated(weights[second] - weights[first], values, rows, [len(a | b) for a, b in pairs])
        return GroupResult(
            parameter,
            in_ratios(parameter, spec),
            by,
            keys,
            means_table(parameter, spec, by, dict(zip(keys, means, strict=True))),
            contrasts_table(
                parameter, spec, keys, [(c, bool(a & b)) for c, (a, b) in zip(changes, pairs, strict=True)]
            ),
            self._effects(parameter, by, values, rows),
            shrunk,
            self.used,
        )

    def band(self, place: int, x: Array) -> Array:
        """The typical observer's proportion in one condition, with its pointwise 95% interval: (3, levels)."""
        given = x, np.full(len(x), self._of_cells(self.experiment.screening.usual)[self.cells.index.get_loc(place)])

        def odds(eta: Etas) -> Array:
            return logit(np.clip(self.family.mean(eta, given), NEVER, 1 - NEVER))

        values, rows = self.mixed.effects.linearised(odds, self.cells.loc[[place] * len(x)].reset_index(drop=True))
        linear = self.mixed.effects.joint.table(rows, pd.RangeIndex(len(x)))
        ends = wald_table(values, linear["se"].fillna(0), linear["df"].fillna(np.inf), linear.index)
        return np.clip(expit(ends[ENDS].to_numpy().T), self.family.form.guess[0], 1 - self.family.form.lapse[0])

    def proportions(self, curves: Index, x: Array) -> Array:
        """(curves, levels), with each observer's effects."""
        return self.family.mean(
            list(self.own_predictors[:, curves, None]), (x, self.experiment.screening.usual[curves, None])
        )

    def linearised(self, parameter: str, spec: CurveSpec) -> tuple[Array, Array, Array]:
        """The estimate in each cell as it is averaged, its gradient in the coefficients, and each curve's own."""
        family, directions = self.family, self.experiment.screening.usual

        def read(eta: Etas, direction: Array, standard: Array) -> Array:
            value = quantities(family.curve(eta, direction), family.form, family.axis, standard, spec)[parameter]
            return np.where(np.isfinite(value), value, np.nan)

        def averaged(eta: Etas) -> Array:
            value = read(eta, self._of_cells(directions), self._of_cells(self._standards))
            return np.log(value) if in_ratios(parameter, spec) else value

        with np.errstate(all="ignore"):
            values, rows = self.mixed.effects.linearised(averaged, self.cells.reset_index(drop=True))
            return values, rows, read(list(self.own_predictors), directions, self._standards)

    def corrected(self, f: float, df: float, parameter: str, columns: Sequence[str]) -> tuple[float, float]:
        """Wald's F is too large if its contrasts' correlations were estimated too, by what Hotelling's T² allows."""
        of_size_alone = parameter in SPREADS and self.spec.axis == "linear"
        if of_size_alone or not (self.formulas.whole and np.isfinite(df)):
            return f, df
        left = max(df - math.prod(self._within.get(name, 1) for name in columns) + 1, min(df, 1))
        return f * left / df, left

    def _estimated(self, weights: Array, values: Array, rows: Array, people: list[int]) -> list[Estimated]:
        linear = self.mixed.effects.joint.table(self._combined(weights, rows), pd.RangeIndex(len(weights)))
        sums = np.where((weights != 0) @ np.isnan(values), np.nan, weights @ np.nan_to_num(values))
        se = np.where(np.isnan(sums), np.nan, linear["se"])
        return list(map(Estimated, sums, se, linear["df"], people))

    def _combined(self, weights: Array, rows: Array) -> Array:
        errors, combined = self.mixed.effects.joint.errors, weights @ rows
        return combined * (errors(combined) > RULED_OUT * errors(rows).max())[:, None]

    def _effects(self, parameter: str, by: Sequence[str], values: Array, rows: Array) -> tuple[CurveEffect, ...]:
        """Wald tests that a term's contrasts of the cells are zero. With no contrast of its own, a term is left out."""
        joint, effects = self.mixed.effects.joint, []
        in_formulas = [set(term) for each in self.family.parameters for term in self.terms(each.name)]
        for columns in (tuple(by[place] for place in term) for term in subsets(len(by))[1:]):
            if not any(set(columns) <= term for term in in_formulas):
                continue
            if not self.crossed or np.isnan(values).any():
                reason = (
                    "some combinations of the conditions have no data"
                    if not self.crossed
                    else "the curve never gets there in some condition"
                )
                effects.append(CurveEffect(columns, obstacle=reason))
                continue
            weights = np.ones((len(self.cells),) * 2)  # the projection on the term, which treats all levels alike
            for name, levels in self.cells.items():
                codes, count = pd.factorize(levels)[0], levels.nunique()
                weights *= (codes[:, None] == codes) - 1 / count if name in columns else 1 / count
            combined = self._combined(weights, rows)
            _, df1, df2, _ = joint.test(combined)
            if df1:
                white = combined @ joint.whitening.back
                sizes, axes = (part[..., -df1:] for part in np.linalg.eigh(white @ joint.covariance @ white.T))
                f = float(np.mean((weights @ values @ axes) ** 2 / sizes))
                f, df2 = self.corrected(f, df2, parameter, columns)
                p = fdtrc(df1, df2, f) if np.isfinite(df2) else chdtrc(df1, df1 * f)
                effects.append(CurveEffect(columns, f, df1, df2, float(p)))
        return tuple(effects)

    def _averaging(self, by: Sequence[str]) -> tuple[list[Key], Array]:
        """The levels of `by`, and the weights (levels, cells) that average evenly over the other conditions."""
        own = [
            tuple(self.experiment.conditions[place][self.spec.conditions.index(name)] for name in by)
            for place in self.cells.index
        ]
        keys = list(dict.fromkeys(own))
        members = np.array([[each == key for each in own] for key in keys], float)
        return keys, members / members.sum(axis=1, keepdims=True)

    def _people(self, weights: Array) -> set[int]:
        among = self.used & np.isin(self.experiment.condition, self.cells.index[weights > 0])
        return set(self.experiment.person[among].tolist())

    def terms(self, parameter: str) -> list[tuple[str, ...]]:
        """The columns of each term of its formula."""
        terms = self.mixed.effects.part(parameter).predictor.design.terms
        read = (itertools.chain(*(columns_in(part.variable.node) for part in term)) for term in terms if term)
        return list(dict.fromkeys(tuple(dict.fromkeys(columns)) for columns in read))

    def _of_cells(self, values: Array, every: bool = False) -> Array:
        """Of each cell's first curve; or with `every`, that value for each curve."""
        first = values[np.unique(self.experiment.condition, return_index=True)[1]]
        return first[self.experiment.condition if every else self.cells.index]

    @cached_property
    def _within(self) -> dict[str, int]:
        """The df of each condition that varies within observers."""
        return {name: self.cells[name].nunique() - 1 for name in self.cells if self.experiment.varies_within(name)}

    @cached_property
    def _standards(self) -> Array:
        return np.array([counts.standard for counts in self.experiment.tallies])

    @cached_property
    def own_predictors(self) -> Array:
        """(predictors, curves): each one's mean over the curve's trials; NaN for a curve that is left out."""
        trials = self.experiment.trials
        rows = self.used[trials.curve]
        curve, n = trials.curve[rows], trials.n[rows]
        sums = [np.bincount(curve, n * eta, len(self.used)) for eta in (1, *self.mixed.linear_predictors())]
        return np.array(sums[1:]) / np.where(sums[0] > 0, sums[0], np.nan)
