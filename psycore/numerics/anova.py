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
    df1: float  # uncorrected
    df2: float
    epsilon: float  # Greenhouse and Geisser's
    squares: float  # of the effect
    error: float
    size: int  # people × q, so that the population's ηp² is λ / (λ + size)

    @property
    def p(self) -> float:
        return float(fdtrc(self.epsilon * self.df1, self.epsilon * self.df2, self.F))

    @property
    def partial_eta2(self) -> float:
        return self.squares / (self.squares + self.error) if self.error else math.nan

    def eta2_interval(self) -> tuple[float, float]:
        """Of ηp², from the noncentral F. A tiny F would leave the estimate above it, so it reaches that far."""
        noncentrality = f_noncentrality(self.F, self.epsilon * self.df1, self.epsilon * self.df2)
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
    has one value a person. With `welch`, each group keeps its own covariance: Welch and James's tests, which need
    neither equal variances nor sphericity, but more people in each group than a term has within df.
    """

    def __init__(
        self, values: Array, between: Sequence[Index] = (), covariate: Array | None = None, welch: bool = False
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
            blocks[len(between),] = ((covariate - covariate.mean()) / covariate.std())[:, None]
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
        """A weighted sum over groups and within cells, at the covariate's mean. On one df, its t² is the F."""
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
                idle = 2 * rng.standard_gamma(max(epsilon * test.df1 - 1, 0) / 2, PIVOTS)  # χ², also on 0 df
                root = np.sqrt(np.maximum(test.squares - idle * variance, 0))
                effects.append(np.maximum(root + np.sqrt(variance) * rng.standard_normal(PIVOTS), 0) ** 2)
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
        too_few = self.welch and np.bincount(self.groups).min() <= q  # for a covariance of full rank
        if too_few or not stratum.error:
            f = math.nan
        elif self.welch:
            (f, df2), epsilon = _welch_james(effects, self._shares(np.eye(len(self.unscaled))[span], stratum)), 1.0
        else:
            f = (squares / df1) / (stratum.error / df2)
        return FTest(between, stratum.within, f, df1, df2, epsilon, squares, stratum.error, q * len(self.values))

    def _linear(self, row: Array, cells: Array, null: float) -> t_tests.TTest:
        part = self._stratum((), cells[:, None])
        estimate = float(row @ part.coefficients[:, 0])
        if not part.error:
            return t_tests.untestable(estimate, null)
        sd, size = math.sqrt(part.error / self.df), 1 / float(row @ self.unscaled @ row)
        se, df = sd / math.sqrt(size), float(self.df)
        if self.welch:
            shares = self._shares(row[None], part)
            se, df = math.sqrt(sum(share.item() for share, _ in shares)), _welch_james(np.ones((1, 1)), shares)[1]
        return t_tests.TTest(estimate, se, df, (estimate - null) / sd, size, self.df, null)

    def _shares(self, rows: Array, stratum: Stratum) -> list[tuple[Array, float]]:
        """Each group's part of the covariance of `rows` @ B, and the df of that part.

        With A = rows (XᵀX)⁻¹Xᵀ it is AAᵀ ⊗ S over the group's people, whose residuals give S on Σ(1 − leverage) df.
        """
        influence = self.design @ self.unscaled
        residuals = stratum.scores - self.design @ stratum.coefficients
        spare = np.bincount(self.groups, 1 - (influence * self.design).sum(axis=1))
        groups = zip(self._split(influence @ rows.T), self._split(residuals), spare, strict=True)
        return [(np.kron(a.T @ a, left.T @ left / df), float(df)) for a, left, df in groups]

    def _split(self, scores: Array) -> list[Array]:
        return [scores[self.groups == group] for group in range(math.prod(self.group_shape))]


def _coding(shape: Sequence[int], term: Subset) -> Array:
    """(cells, df of the term)."""
    return crossed([orthonormal_contrasts(k) if axis in term else np.ones((k, 1)) for axis, k in enumerate(shape)])


def _epsilon(scatter: Array) -> float:
    """tr(S)² / (q tr S²)."""
    return float(1 / (len(scatter) * ((scatter / scatter.trace()) ** 2).sum())) if scatter.any() else 1.0


def _welch_james(effects: Array, parts: Sequence[tuple[Array, float]]) -> tuple[float, float]:
    """F and its denominator df. With one score a person this is Welch's ANOVA, in Johansen's form.

    With several, that form is liberal in small groups, so the statistic is taken as Hotelling's T² on the ν df that
    give its covariance the right variance. That is exact where one group has nearly all of it.
    """
    effect, covariance = effects.ravel(), np.sum([part for part, _ in parts], axis=0)
    q = len(covariance)
    if np.linalg.matrix_rank(covariance, rtol=1e-12, hermitian=True) < q:
        return math.nan, math.nan
    precision = np.linalg.inv(covariance)
    shares = [(part @ precision, df) for part, df in parts]
    a = sum(((share @ share).trace() + share.trace() ** 2) / df for share, df in shares) / 2
    statistic = float(effect @ precision @ effect)
    if effects.shape[1] == 1:
        return statistic / (q + 2 * a - 6 * a / (q + 2)), float(q * (q + 2) / (3 * a))
    nu = float(q * (q + 1) / (2 * a))
    return (statistic * (nu - q + 1) / (nu * q), nu - q + 1) if nu > q - 1 else (math.nan, math.nan)
