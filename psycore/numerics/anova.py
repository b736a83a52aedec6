"""The type III ANOVA of one score for each person and cell, with factors within and between people.

Orthonormal contrasts split the cells into strata, one for each term of the within factors. Each stratum is a
regression of its q contrast scores Y (people, q) on the between design X, and has an error term of its own.
"""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from psycore.numerics import t_tests
from psycore.numerics.arrays import Array, Index
from psycore.numerics.noncentral import f_noncentrality

Subset = tuple[int, ...]  # positions of factors
PIVOTS = 20_000  # draws for the interval of generalised η², whose ends then move by about 1% of its length


class Stratum(NamedTuple):
    within: Subset
    scores: Array  # Y
    coefficients: Array  # B = (XᵀX)⁻¹XᵀY
    scatter: Array  # (Y − XB)ᵀ(Y − XB); zero where it is only rounding error

    @property
    def error(self) -> float:
        return float(self.scatter.trace())


class FTest(NamedTuple):
    """F is NaN where the stratum has no error variance."""

    between: Subset  # the covariate counts as the last between factor
    within: Subset
    F: float
    df1: float  # the test has ε times these df
    df2: float
    epsilon: float  # Greenhouse and Geisser's; or Box's, if each group has its own variances
    squares: float  # of the effect
    error: float
    size: int  # people × q, so that the population's ηp² is λ / (λ + size)
    inflation: float  # F's denominator over the pooled mean square: 1, unless each group has its own variances

    @property
    def df(self) -> tuple[float, float]:
        return self.epsilon * self.df1, self.epsilon * self.df2

    @property
    def p(self) -> float:
        return float(fdtrc(*self.df, self.F))

    @property
    def partial_eta2(self) -> float:
        return self.squares / (self.squares + self.error) if self.error else math.nan

    def eta2_interval(self) -> tuple[float, float]:
        """Of ηp², from the noncentral F. A tiny F would leave the estimate above it, so it reaches that far."""
        noncentrality = self.inflation * f_noncentrality(self.F, *self.df)
        lower, upper = noncentrality / (noncentrality + self.epsilon * self.size)
        return float(np.minimum(lower, self.partial_eta2)), float(np.maximum(upper, self.partial_eta2))


def orthonormal_contrasts(levels: int) -> Array:
    """(levels, levels − 1), each column summing to zero."""
    return np.linalg.qr(np.column_stack([np.ones(levels), np.eye(levels)[:, :-1]]))[0][:, 1:]


def subsets(count: int) -> list[Subset]:
    """The empty one first, then by size."""
    return [part for size in range(count + 1) for part in itertools.combinations(range(count), size)]


def crossed(parts: Sequence[Array]) -> Array:
    """The Kronecker product: rows are cells, and the last factor varies fastest."""
    return reduce(np.kron, parts, np.ones((1, 1)))


class Anova:
    """`values` is (people, levels of the first within factor, of the second, …), without gaps.

    `between` has each person's code (0, 1, …) in each between factor; every combination must occur. A `covariate`
    has one value a person, and the other terms are tested at its `centre`, by default its mean. With `welch`, each
    group keeps its own covariance and needs two people: the tests are Brown and Forsythe's with Box's df, which on
    one df are Welch's t.
    """

    def __init__(
        self,
        values: Array,
        between: Sequence[Index] = (),
        covariate: Array | None = None,
        welch: bool = False,
        centre: float | None = None,
    ) -> None:
        self.values = values.reshape(len(values), -1)
        self.shape = values.shape[1:]
        self.welch = welch and bool(between)
        self.group_shape = tuple(int(codes.max()) + 1 for codes in between)
        self.groups = np.ravel_multi_index(between, self.group_shape) if between else np.zeros(len(values), np.intp)
        # For each term of the between factors, its contrasts of the groups.
        self.codings = {term: _coding(self.group_shape, term) for term in subsets(len(between))}
        blocks = {term: coding[self.groups] for term, coding in self.codings.items()}
        self.covariate_term = None if covariate is None else (len(between),)
        if covariate is not None:
            centre = covariate.mean() if centre is None else centre
            blocks[len(between),] = ((covariate - centre) / covariate.std())[:, None]
        self.design = np.hstack(list(blocks.values()))
        ends = np.cumsum([block.shape[1] for block in blocks.values()])
        self.spans = {term: slice(end - blocks[term].shape[1], end) for term, end in zip(blocks, ends, strict=True)}
        self.unscaled = np.linalg.inv(self.design.T @ self.design)
        self.df = len(values) - self.design.shape[1]

    @cached_property
    def strata(self) -> list[Stratum]:
        """The one of people's means first, and the highest interaction last."""
        codings = {term: _coding(self.shape, term) for term in subsets(len(self.shape))}
        return [self._stratum(term, coding / np.linalg.norm(coding[:, 0])) for term, coding in codings.items()]

    @cached_property
    def tests(self) -> list[FTest]:
        """Of every term but the grand mean."""
        return [self._test(term, stratum) for stratum in self.strata for term in self.spans if term or stratum.within]

    def contrast(self, groups: Array, cells: Array, null: float = 0) -> t_tests.TTest:
        """A weighted sum over groups and within cells, at the covariate's centre. On one df, its t² is the F."""
        if self.welch and not self.covariate_term:
            return t_tests.of_groups(self._split(self.values @ cells), groups, null)
        row = groups @ np.hstack(list(self.codings.values()))
        return self._linear(np.pad(row, (0, self.design.shape[1] - len(row))), cells, null)

    def covariate_slope(self, cells: Array) -> t_tests.TTest:
        """For one SD (with divisor n) of the covariate."""
        return self._linear(np.eye(self.design.shape[1])[-1], cells, 0)

    def general_eta2(self) -> Array:
        """For each test, its share of all variance that was not manipulated: the errors, and the covariate's."""
        return self._general(np.array([test.squares for test in self.tests]), sum(part.error for part in self.strata))

    def general_eta2_intervals(self) -> Array:
        """(tests, 2), from pivots: error = σ² χ², and squares = σ² [(√λ + Z)² + χ² on df1 − 1]."""
        rng = np.random.default_rng(0)
        errors, effects = np.zeros(PIVOTS), []
        for stratum in self.strata:
            q, epsilon = len(stratum.scatter), _epsilon(stratum.scatter)
            variance = stratum.error / rng.chisquare(epsilon * q * self.df, PIVOTS)
            errors += variance * epsilon * q * len(self.values)
            for test in (test for test in self.tests if test.within == stratum.within):
                df1, df2 = test.df
                noise = test.squares / test.F / df1 * df2 / rng.chisquare(df2, PIVOTS) if self.welch else variance
                idle = 2 * rng.standard_gamma(max(df1 - 1, 0) / 2, PIVOTS)  # χ², also on 0 df
                root = np.sqrt(np.maximum(test.squares - idle * noise, 0))
                effects.append(np.maximum(root + np.sqrt(noise) * rng.standard_normal(PIVOTS), 0) ** 2)
        lower, upper = np.quantile(self._general(np.array(effects), errors), [0.025, 0.975], axis=1)
        return np.column_stack([np.minimum(lower, self.general_eta2()), np.maximum(upper, self.general_eta2())])

    @np.errstate(invalid="ignore")
    def _general(self, effects: Array, errors: Array | float) -> Array:
        measured = np.array([test.between == self.covariate_term for test in self.tests])
        manipulated = effects.copy()
        manipulated[measured] = 0
        return effects / (manipulated + effects[measured].sum(axis=0) + errors)

    def _stratum(self, within: Subset, contrasts: Array) -> Stratum:
        scores = self.values @ contrasts
        coefficients = self.unscaled @ (self.design.T @ scores)
        residuals = scores - self.design @ coefficients
        varies = residuals.std() > t_tests.ROUNDING * np.abs(self.values).max() * np.abs(contrasts).max()
        return Stratum(within, scores, coefficients, residuals.T @ residuals * varies)

    def _test(self, between: Subset, stratum: Stratum) -> FTest:
        span, q = self.spans[between], len(stratum.scatter)
        effects = stratum.coefficients[span]
        squares = float((effects * np.linalg.solve(self.unscaled[span, span], effects)).sum())
        df1, df2, epsilon = float(effects.size), float(q * self.df), _epsilon(stratum.scatter)
        expected = pooled = df1 * stratum.error / df2 or math.nan  # of the squares, if there is no effect
        if self.welch and stratum.error:
            root = np.linalg.cholesky(self.unscaled[span, span])
            covariance, df = self._covariance(np.linalg.solve(root, np.eye(len(self.unscaled))[span]), stratum)
            expected, epsilon = float(covariance.trace()), _epsilon(covariance)
            df2 = df / epsilon
        f, size = squares / expected, q * len(self.values)
        return FTest(between, stratum.within, f, df1, df2, epsilon, squares, stratum.error, size, expected / pooled)

    def _linear(self, row: Array, cells: Array, null: float) -> t_tests.TTest:
        part = self._stratum((), cells[:, None])
        estimate = float(row @ part.coefficients[:, 0])
        if not part.error:
            return t_tests.untestable(estimate, null)
        sd, size = math.sqrt(part.error / self.df), 1 / float(row @ self.unscaled @ row)
        se, df = sd / math.sqrt(size), float(self.df)
        if self.welch:
            variance, df = self._covariance(row[None], part)
            se = math.sqrt(variance.item())
        return t_tests.TTest(estimate, se, df, sd, size, self.df, null)

    def _covariance(self, rows: Array, stratum: Stratum) -> tuple[Array, float]:
        """Of `rows` @ B, with each group's own variances; and the df of its trace.

        With A = rows (XᵀX)⁻¹Xᵀ, a group adds AAᵀ ⊗ S over its people, whose residuals give S on ν = Σ(1 − leverage)
        df. The trace of S has ν q ε df.
        """
        influence = self.design @ self.unscaled
        residuals = stratum.scores - self.design @ stratum.coefficients
        spare = np.bincount(self.groups, 1 - (influence * self.design).sum(axis=1))
        covariance, traces, dfs = np.zeros(1), [], []
        for a, left, df in zip(self._split(influence @ rows.T), self._split(residuals), spare, strict=True):
            own = left.T @ left / df
            share = np.kron(a.T @ a, own)
            covariance = covariance + share
            traces.append(share.trace())
            dfs.append(df * len(own) * _epsilon(own))
        return covariance, t_tests.welch_df(np.array(traces), np.array(dfs))

    def _split(self, scores: Array) -> list[Array]:
        return [scores[self.groups == group] for group in range(math.prod(self.group_shape))]


def _coding(shape: Sequence[int], term: Subset) -> Array:
    """(cells, df of the term)."""
    return crossed([orthonormal_contrasts(k) if axis in term else np.ones((k, 1)) for axis, k in enumerate(shape)])


def _epsilon(scatter: Array) -> float:
    """tr(S)² / (q tr S²)."""
    return float(1 / (len(scatter) * ((scatter / scatter.trace()) ** 2).sum())) if scatter.any() else 1.0
