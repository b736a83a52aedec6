"""Tests and intervals for linear functions of the fixed effects."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from psycore.numerics.arrays import Array, Mask
from psycore.numerics.wald import wald_table
from psycore.numerics.whiten import Whitening

OUTSIDE = 1e-7  # as for aliased columns: a row with more than this share outside the design's span is not estimable
DEPENDENT = 1e-13  # a singular value of unit rows that is only rounding
TINY = np.finfo(float).tiny


class JointTest(NamedTuple):
    F: float
    df1: int
    df2: float
    p: float


@dataclass(frozen=True)
class Sensitivity:
    """How the covariance Φ of β depends on the estimated variances, for a batch of fits."""

    covariance: Array  # Φ: (batch, p, p)
    slopes: Array  # its derivatives: (batch, parameters, p, p)
    weights: Array  # the parameters' covariance
    most: float = np.inf  # degrees of freedom

    def df(self, rows: Array) -> Array:
        """Satterthwaite's 2v² / Var(v) for v = lᵀΦl and each row l: (batch, rows)."""
        slopes = np.vecdot(rows @ self.slopes, rows) / np.vecdot(rows @ self.covariance, rows)[:, None]
        return np.minimum(2 / np.abs(np.einsum("zjr,zjr->zr", slopes, self.weights @ slopes)), self.most)


@dataclass(frozen=True)
class Inference:
    """Functions are given as rows over the design's columns, and worked out on the whitened ones."""

    whitening: Whitening
    beta: Array
    covariance: Array
    df: Sensitivity | float
    kenward_roger: bool = False

    def part(self, whitening: Whitening, span: slice) -> "Inference":
        """For the coefficients of one predictor."""
        df = self.df
        if isinstance(df, Sensitivity):
            df = replace(df, covariance=df.covariance[:, span, span], slopes=df.slopes[:, :, span, span])
        return Inference(whitening, self.beta[span], self.covariance[span, span], df, self.kenward_roger)

    def values(self, rows: Array) -> Array:
        return np.where(self.estimable(rows), rows @ (self.whitening.back @ self.beta), np.nan)

    def errors(self, rows: Array) -> Array:
        white = rows @ self.whitening.back
        return np.sqrt(np.maximum(np.vecdot(white @ self.covariance, white), 0))

    def table(self, rows: Array, index: pd.Index | list[str], known: Mask | None = None) -> pd.DataFrame:
        """Estimates with t tests. Those that the data cannot determine (a missing cell) are left empty."""
        known = self.estimable(rows) if known is None else known
        rows = np.where(known[:, None], rows, np.nan)
        white, se = rows @ self.whitening.back, self.errors(rows)
        se[se == 0] = np.nan  # a parameter on its bound, or a difference that the model rules out
        return wald_table(white @ self.beta, se, np.where(se > 0, self._df(white), np.nan), index)

    def estimable(self, rows: Array) -> Mask:
        return np.count_nonzero(self._outside(rows), axis=1) == 0

    def test(self, rows: Array) -> JointTest:
        """Of rows · β = 0, or for as much of that as the data can determine."""
        outside = self._outside(rows)
        if outside.any():
            axes, size, _ = np.linalg.svd(outside / np.maximum(np.abs(outside).max(axis=0), TINY))
            rows = axes[:, np.count_nonzero(size > OUTSIDE / 10) :].T @ rows
        white = rows @ self.whitening.back
        basis, size, _ = np.linalg.svd((white / np.maximum(np.linalg.norm(white, axis=1), TINY)[:, None]).T, False)
        basis = basis[:, size > DEPENDENT].T
        q = len(basis)
        if not q or not np.isfinite(self.covariance).all():
            return JointTest(np.nan, q, np.nan, np.nan)
        spread = basis @ self.covariance @ basis.T
        if np.linalg.matrix_rank(spread, rtol=DEPENDENT) < q:  # more contrasts than clusters
            return JointTest(np.nan, q, np.nan, np.nan)
        f = float(basis @ self.beta @ np.linalg.solve(spread, basis @ self.beta)) / q
        if not isinstance(self.df, Sensitivity):
            df = self.df
        elif self.kenward_roger and q > 1:
            df, factor = _kenward_roger_test(self.df, basis)
            f *= factor
        else:  # Fai and Cornelius: match the mean of F to that of its q independent t statistics
            parts = self._df(np.linalg.eigh(white @ self.covariance @ white.T)[1].T[-q:] @ white)
            excess = np.sum(2 / (parts - 2)) if parts.min() > 2 else np.nan
            df = float(2 + 2 * q / excess if excess > 0 else parts.min())
        return JointTest(f, q, df, float(fdtrc(q, df, f) if np.isfinite(df) else chdtrc(q, q * f)))

    def _df(self, white: Array) -> Array:
        if not isinstance(self.df, Sensitivity):
            return np.full(len(white), self.df)
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.df.df(white)[0]

    def _outside(self, rows: Array) -> Array:
        """The part of each row that lies outside the span of the design's rows, on the aliased columns."""
        kept, root, back = self.whitening
        aliases = back @ root[:, ~kept]
        gap = rows[:, ~kept] - rows @ aliases
        largest = np.abs(root[:, ~kept]).max(axis=0, initial=0)
        size = np.abs(rows[:, ~kept]) + (np.abs(rows) @ np.abs(back)).sum(axis=1, keepdims=True) * largest
        return np.where(np.abs(gap) > OUTSIDE * size, gap, 0)


def _kenward_roger_test(sensitivity: Sensitivity, rows: Array) -> tuple[float, float]:
    """The denominator df m and the factor λ of Kenward and Roger's F."""
    q, weights = len(rows), sensitivity.weights[0]
    parts = np.linalg.solve(rows @ sensitivity.covariance[0] @ rows.T, rows @ sensitivity.slopes[0] @ rows.T)
    traces = np.trace(parts, axis1=1, axis2=2)
    a1 = traces @ weights @ traces
    a2 = np.sum(weights * np.einsum("rab,sba->rs", parts, parts))
    b = (a1 + 6 * a2) / (2 * q)
    g = ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2)
    c1, c2, c3 = np.array([g, q - g, q + 2 - g]) / (3 * q + 2 * (1 - g))
    rho = ((1 - a2 / q) / (1 - c2 * b)) ** 2 * (1 + c1 * b) / (1 - c3 * b) / q
    m = 4 + (q + 2) / (q * rho - 1)
    return float(m), float(m * (1 - a2 / q) / (m - 2))
