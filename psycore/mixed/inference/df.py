"""The covariance of the fixed effects, and how much less certain it is for the variances being estimated."""

from dataclasses import replace

import numpy as np
import pandas as pd

from psycore.core.errors import InputError
from psycore.core.threads import one_thread
from psycore.mixed.engine.solution import Solution
from psycore.mixed.estimate import fitted_predictors, row_terms
from psycore.mixed.inference.linear import Inference, Sensitivity
from psycore.mixed.inference.noise import unequal_noise
from psycore.mixed.parameters import joint_whitening
from psycore.mixed.problem import Problem
from psycore.numerics.arrays import Array, pseudo_inverse
from psycore.numerics.wald import wald_table
from psycore.present import kinds
from psycore.tables import columns

WHOLE_LEVERAGE = 1 - 1e-8  # 1, but for rounding


@one_thread
def infer(problem: Problem, solution: Solution) -> Inference:
    """Over the coefficients of all predictors."""
    spec, (n, p) = problem.spec, problem.first.x.shape
    covariance = solution.covariance[0]
    df: Sensitivity | float = np.inf
    if spec.errors != "model":
        covariance, df = _sandwich(problem, solution)
    elif spec.df == "kenward-roger":
        df, covariance = kenward_roger(solution, n - p)
    elif spec.exact:
        df = satterthwaite(solution, n - p * (spec.method == "reml")) if problem.groupings else n - p
    elif spec.df != "asymptotic" and solution.converged[0] and (problem.groupings or problem.family.dispersed):
        df, covariance = _small_sample(problem, solution)
    units = problem.units
    if isinstance(df, Sensitivity):
        df = replace(df, covariance=df.covariance * units * units[:, None], slopes=df.slopes * units * units[:, None])
    return Inference(
        joint_whitening(problem),
        problem.unscaled(solution.beta[0]),
        covariance * units * units[:, None],
        np.inf if spec.df == "asymptotic" else df,
        spec.df == "kenward-roger",
    )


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


def log_sigma(problem: Problem, solution: Solution) -> pd.DataFrame:
    """The exact Gaussian model's log σ as a coefficient. At its best value for θ, log σ² moves by −uᵀEu / df."""
    n, p = problem.first.x.shape
    df = n - p * (problem.spec.method == "reml")
    derivatives, u = solution.derivatives, solution.modes / solution.sigma[:, None]
    slope = derivatives.along(derivatives.directions, u[:, None])[0, :, 0] @ u[0] / df
    se = np.sqrt(2 / df + slope @ solution.theta_covariance[0] @ slope) / 2
    estimate = np.log(solution.sigma * problem.first.unit)
    return kinds.typed(wald_table(estimate, se, np.inf, pd.Index(["Intercept"], name="term")))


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


def _small_sample(problem: Problem, solution: Solution) -> tuple[Sensitivity, Array]:
    """For the other families: REML's correction and Satterthwaite's df, from the working linear model.

    Maximum likelihood makes variances too small, by the degrees of freedom that the fixed effects use. One scoring
    step towards REML, Δ = I⁻¹ tr(Φ⁻¹Φᵣ), mends that exactly in a balanced design, and Φ grows by Σ Φᵣ Δᵣ.
    """
    system, (n, p) = solution.derivatives.system, problem.first.x.shape
    derivatives = solution.restricted
    assert derivatives.fixed_covariance is not None
    (phi,) = derivatives.fixed_covariance
    directions, (information,) = derivatives.linear_information(max(n - p, 1))
    vectors = phi @ system.modes
    slopes = derivatives.along(directions, vectors)[0] @ vectors[0].T
    used = np.einsum("rab,ab->r", slopes, system.gram[0])
    phi = phi + solution.covariance[0] * np.outer(solution.aside, solution.aside)
    if problem.family.dispersed:
        noise = unequal_noise(problem, solution, phi)
        slopes, used = np.concatenate([slopes, phi[None], noise.slopes]), np.concatenate([used, [p], noise.used])
        shared = np.pad(noise.shared, [(0, 0), (0, 1)])
        information = np.block([[information, shared.T], [shared, noise.information]])
    else:
        information = information[:-1, :-1]
    inverse = pseudo_inverse(information)
    values, axes = np.linalg.eigh(np.tensordot(inverse @ used, slopes, 1))
    growth = axes * np.maximum(values, 0) @ axes.T
    most = max((n if problem.family.dispersed else problem.outcome.trials.sum()) - p, 1)
    return Sensitivity(phi[None], slopes[None], 2 * inverse[None], most), solution.covariance[0] + growth


def _sandwich(problem: Problem, solution: Solution) -> tuple[Array, float]:
    """The sum of the squares of how far each row, or each cluster, moves β: (XᵀWX)⁻¹ x s, with its score s.

    HC3 divides a row's move by 1 − its leverage. Clusters get Stata's factor, and one df fewer than they number.
    """
    first, (n, p) = problem.first, problem.first.x.shape
    if problem.spec.exact:
        score, weight = problem.y - first.x @ solution.beta[0], np.ones(n)
    else:
        terms = row_terms(problem, fitted_predictors(problem, solution))
        score, weight = terms.score[0] * first.unit, terms.weight[0][0] * first.unit**2
    pulled = first.x @ np.linalg.pinv((first.x.T * weight) @ first.x, hermitian=True)
    moves = pulled * score[:, None]
    if problem.spec.errors == "robust":
        leverage = weight * np.vecdot(pulled, first.x)
        if solution.converged[0] and leverage.max() > WHOLE_LEVERAGE:
            raise InputError("Robust errors are undefined when one row alone decides a coefficient. Drop that level.")
        moves /= 1 - np.minimum(leverage, WHOLE_LEVERAGE)[:, None]
        return moves.T @ moves, max(n - p, 1)
    codes, levels = columns.factor(problem.frame[problem.spec.cluster])
    if (count := len(levels)) < 2:
        raise InputError(f"Clustered errors need at least two clusters, but {problem.spec.cluster!r} has one.")
    moves = pd.DataFrame(moves).groupby(codes).sum().to_numpy()
    return moves.T @ moves * count / (count - 1) * (n - 1) / max(n - p, 1), count - 1
