"""Tests and intervals for linear functions of the fixed effects."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from psycore.core.errors import InputError
from psycore.mixed.engine.solution import Solution
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array, Mask, pseudo_inverse
from psycore.numerics.wald import wald_table
from psycore.numerics.whiten import Whitening
from psycore.tables import columns


@dataclass(frozen=True)
class Sensitivity:
    """How the covariance Φ of β depends on the estimated variances, for a batch of fits."""

    covariance: Array  # Φ: (batch, p, p)
    slopes: Array  # its derivatives: (batch, parameters, p, p)
    weights: Array  # the parameters' covariance

    def df(self, rows: Array) -> Array:
        """Satterthwaite's 2v² / Var(v) for v = lᵀΦl and each row l: (batch, rows)."""
        slopes = np.vecdot(rows @ self.slopes, rows) / np.vecdot(rows @ self.covariance, rows)[:, None]
        return 2 / np.einsum("zjr,zjr->zr", slopes, self.weights @ slopes)


def satterthwaite(solution: Solution, df: float) -> Sensitivity:
    """In (θ, log σ²), with σ² measured from its best value at θ, which makes the two uncorrelated."""
    derivatives, covariance = solution.derivatives, solution.covariance
    u = solution.modes / solution.sigma[:, None]
    vectors = np.concatenate(
        [covariance @ derivatives.system.modes[:, :-1] / solution.sigma[:, None, None], u[:, None]], 1
    )
    forms = derivatives.along(derivatives.directions, vectors) @ vectors[:, None].mT
    slopes = forms[:, :, :-1, :-1] - covariance[:, None] * forms[:, :, -1:, -1:] / df
    weights = np.zeros((len(u), slopes.shape[1] + 1, slopes.shape[1] + 1))
    weights[:, :-1, :-1] = solution.theta_covariance
    weights[:, -1, -1] = 2 / df
    return Sensitivity(covariance, np.concatenate([slopes, covariance[:, None]], axis=1), weights)


def kenward_roger(solution: Solution, df: float) -> tuple[Sensitivity, Array]:
    """With the expected information, and Φ + 2 Σ Wᵣₛ Φ XᵀV⁻¹ Vᵣ P Vₛ V⁻¹X Φ (Kenward and Roger, 1997)."""
    derivatives = solution.derivatives
    covariance = solution.covariance
    variance = solution.sigma[0] ** 2
    system = derivatives.system
    directions, information = derivatives.linear_information(df)
    weights = 2 * pseudo_inverse(information)
    design_modes = system.modes[0, :-1]
    vectors = covariance @ design_modes / np.sqrt(variance)
    moved = derivatives.along(directions, vectors)[0]
    flat = moved.reshape(-1, moved.shape[2])
    projected = flat - system.solve(flat[None])[0] - flat @ design_modes.T @ covariance[0] @ design_modes / variance
    mixed = np.tensordot(weights[0, :-1, :-1], projected.reshape(moved.shape), 1)
    slopes = np.concatenate([moved @ vectors[0].T, covariance])[None]
    return Sensitivity(covariance, slopes, weights), covariance[0] + 2 * (moved @ mixed.mT).sum(axis=0)


@dataclass(frozen=True)
class Inference:
    """Functions are given as rows over the design's columns, and worked out on the whitened ones."""

    whitening: Whitening
    beta: Array
    covariance: Array
    df: Sensitivity | float
    kenward_roger: bool = False

    def table(self, rows: Array, index: pd.Index | list[str], known: Mask | None = None) -> pd.DataFrame:
        """Estimates with t tests. Those that the data cannot determine (a missing cell) are left empty."""
        white = rows @ self.whitening.back
        known = self.estimable(rows) if known is None else known
        white[~known] = np.nan
        se = np.sqrt(np.maximum(np.vecdot(white @ self.covariance, white), 0))
        return wald_table(white @ self.beta, se, np.where(known, self._df(white), np.nan), index)

    def estimable(self, rows: Array) -> Mask:
        return np.count_nonzero(self._outside(rows), axis=1) == 0

    def test(self, rows: Array) -> tuple[float, int, float, float]:
        """F, df1, df2 and p for rows · β = 0, or for as much of that as the data can determine."""
        outside = self._outside(rows)
        if outside.any():
            axes, size, _ = np.linalg.svd(outside / np.maximum(np.abs(outside).max(axis=0), 1e-300))
            rows = axes[:, np.count_nonzero(size > 1e-8) :].T @ rows
        white = rows @ self.whitening.back
        basis, size, _ = np.linalg.svd((white / np.maximum(np.linalg.norm(white, axis=1), 1e-300)[:, None]).T, False)
        basis = basis[:, size > 1e-13].T
        q = len(basis)
        if not q or not np.isfinite(self.covariance).all():
            return np.nan, q, np.nan, np.nan
        spread = basis @ self.covariance @ basis.T
        if np.linalg.matrix_rank(spread, rtol=1e-13) < q:  # more contrasts than clusters
            return np.nan, q, np.nan, np.nan
        f = float(basis @ self.beta @ np.linalg.solve(spread, basis @ self.beta)) / q
        if not isinstance(self.df, Sensitivity):
            df = self.df
        elif self.kenward_roger and q > 1:
            df, factor = _kenward_roger_test(self.df, basis)
            f *= factor
        else:  # Fai and Cornelius: match the mean of F to that of its q independent t statistics
            parts = self._df(np.linalg.eigh(white @ self.covariance @ white.T)[1].T[-q:] @ white)
            mean = np.sum(parts / (parts - 2)) if parts.min() > 2 else np.nan
            df = float(parts.min() if np.isnan(mean) else 2 * mean / (mean - q))
        return f, q, df, float(fdtrc(q, df, f) if np.isfinite(df) else chdtrc(q, q * f))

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
        size = np.abs(rows[:, ~kept]) + np.abs(rows) @ np.abs(back) @ np.abs(root[:, ~kept]).clip(
            np.abs(root[:, ~kept]).max(axis=0)
        )
        return np.where(np.abs(gap) > 1e-7 * size, gap, 0)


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


def infer(problem: Problem, solution: Solution) -> Inference:
    spec, (n, p) = problem.spec, problem.x.shape
    covariance, adjusted = solution.covariance[0], False
    df: Sensitivity | float
    if not problem.gaussian:
        df = np.inf
    elif not problem.groupings:
        covariance, df = (covariance, n - p) if spec.errors == "model" else _sandwich(problem)
    elif adjusted := spec.df == "kenward-roger":
        df, covariance = kenward_roger(solution, n - p)
    else:
        df = satterthwaite(solution, n - p * (spec.method == "reml"))
    beta = problem.shift + problem.unit * solution.beta[0]
    return Inference(problem.whitening, beta, covariance * problem.unit**2, df, adjusted)


def _sandwich(problem: Problem) -> tuple[Array, float]:
    """HC3 errors, or clustered ones with one less degree of freedom than clusters."""
    from statsmodels.regression.linear_model import OLS

    model = OLS(problem.y, problem.x)
    if problem.spec.errors == "robust":
        if np.square(np.linalg.qr(problem.x)[0]).sum(axis=1).max() > 1 - 1e-8:
            raise InputError("Robust errors are undefined when one row alone decides a coefficient. Drop that level.")
        return model.fit(cov_type="HC3").cov_params(), model.df_resid
    codes, levels = columns.factor(problem.frame[problem.spec.cluster])
    if len(levels) < 2:
        raise InputError(f"Clustered errors need at least two clusters, but {problem.spec.cluster!r} has one.")
    return model.fit(cov_type="cluster", cov_kwds={"groups": codes}).cov_params(), len(levels) - 1
