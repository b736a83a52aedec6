"""The quadrature's estimate, in the user's units."""

import math

import numpy as np

from psycore.core.results import Caution
from psycore.mixed.inference.linear import Inference
from psycore.models.location_scale.exact.estimate import ACCURACY, maximise
from psycore.models.location_scale.exact.parameters import SCALE_PLACES
from psycore.models.location_scale.exact.problem import build_problem
from psycore.models.location_scale.exact.total import ExactLikelihood
from psycore.models.location_scale.layout import Part, SpreadLayout
from psycore.models.location_scale.solution import Effects, SpreadSolution, participants_df
from psycore.numerics.arrays import Z_95, Array, pseudo_inverse
from psycore.numerics.covariance import pairs, sds_and_correlations
from psycore.numerics.profile import Profile, variance_intervals
from psycore.present import words

MOST_LOCATION_EFFECTS = 3  # a fourth would make the Hessian ten times the work
NOTHING_LEARNED = 1e-4  # rows × variance, in residual variances, below which an axis has no variance
PROFILE_POINTS = 7  # at the least: a profile walks away from the optimum, for which the rule was chosen
STEP = 1e-6  # for central differences of the SDs and correlations
ONE_AT_A_TIME = 1e9  # a cost so high that a profile never batches its deviances
QUADRATURE_NOISE = 1e-4  # in a deviance whose nodes move with the parameters


def applies(layout: SpreadLayout) -> bool:
    random = layout.people.columns
    few = len(random["mean"]) <= MOST_LOCATION_EFFECTS and len(random["scale"]) <= SCALE_PLACES
    return few and layout.spec.family == "gaussian" and not layout.spec.items and layout.spec.quadrature_points != 1


class ExactSolution(SpreadSolution):
    tail_df = math.inf

    def __init__(self, layout: SpreadLayout) -> None:
        self.layout = layout
        self.problem = build_problem(layout)
        self.estimate = estimate = maximise(*self.problem, layout.spec.quadrature_points, layout.spec.nodes == "held")
        rows, unit = len(layout.outcome), layout.lines.sd
        self.converged = estimate.converged
        self.log_likelihood = float(estimate.summary.log_likelihood.sum() - rows * np.log(unit))
        self.n_parameters = len(estimate.x)
        self.quadrature_points = estimate.points
        self.quadrature_error = estimate.error
        self.comparable_points = layout.spec.quadrature_points
        self.method = f"adaptive Gauss–Hermite quadrature ({estimate.points} points)"
        self.diagnostics = {
            "Newton decrement": round(estimate.decrement, 6),  # further digits are rounding
            "Quadrature points": estimate.points,
            "Quadrature error": estimate.error,
        }
        self.cautions = self._cautions()

        beta, gamma, root = estimate.packing.split(estimate.x)
        self._covariance = pseudo_inverse(-estimate.summary.hessian)
        p, end = len(beta), len(beta) + len(gamma)
        log_unit = np.eye(len(gamma))[0] * np.log(unit) / layout.equations["scale"].back[0, 0]
        self.modelled = {
            "mean": _inference(layout, "mean", layout.lines.fixed + unit * beta, unit**2 * self._covariance[:p, :p]),
            "scale": _inference(layout, "scale", gamma + log_unit, self._covariance[p:end, p:end]),
        }

        self._to_raw = _to_raw(layout)
        axes, sd, back = np.linalg.svd(root)
        sd[sd**2 * rows < NOTHING_LEARNED] = 0
        singular = bool(np.count_nonzero(sd) < len(self._to_raw))
        root = self._to_raw @ (axes * sd)
        loading = root @ back
        covariances = loading @ estimate.summary.covariance @ loading.T
        self.effects = [Effects(root, singular, estimate.summary.mean @ loading.T, covariances)]

    def variance_intervals(self, profile: bool) -> Array:
        k, x = len(self._to_raw), self.estimate.x
        if profile:
            points = max(self.quadrature_points, PROFILE_POINTS)
            likelihood = ExactLikelihood(self.problem.packs, self.estimate.packing, points)
            along = Profile(likelihood.deviance, x, self._components, ONE_AT_A_TIME, noise=QUADRATURE_NOISE)
            return variance_intervals(along, [(k, pairs(np.tri(k, dtype=bool)))])
        # Wald intervals of log SD and of Fisher's z.
        value = sds_and_correlations(self.effects[0].root, np.tri(k, dtype=bool))
        steps = STEP * np.eye(len(x))
        slopes = (self._components(x + steps) - self._components(x - steps)).T / (2 * STEP)
        margin = Z_95 * np.sqrt(np.maximum(np.vecdot(slopes @ self._covariance, slopes), 0)) * [[-1], [1]]
        with np.errstate(all="ignore"):
            sds = value[:k] * np.exp(margin[:, :k] / value[:k])
            correlations = np.tanh(np.arctanh(value[k:]) + margin[:, k:] / (1 - value[k:] ** 2))
        # An SD within two standard errors of zero is too near the boundary for this approximation.
        clear = (margin[1, :k] < value[:k]) & (not self.singular)
        both_clear = np.outer(clear, clear)[np.triu_indices(k, 1)]
        return np.where(np.append(clear, both_clear), np.hstack([sds, correlations]), np.nan).T

    def _components(self, x: Array) -> Array:
        root = self._to_raw @ self.estimate.packing.split(x)[2]
        return sds_and_correlations(root, np.tri(len(self._to_raw), dtype=bool))

    def _cautions(self) -> tuple[Caution, ...]:
        if not self.quadrature_error > 2 * ACCURACY:
            return ()
        text = (
            f"With {self.quadrature_points} quadrature points the log-likelihood is off by about "
            f"{words.number(self.quadrature_error)}. Use more points, or leave their number to the fit."
        )
        return (Caution("quadrature", text),)


def _inference(layout: SpreadLayout, part: Part, white: Array, covariance: Array) -> Inference:
    return Inference(layout.equations[part].whitening, white, covariance, participants_df(layout, part))


def _to_raw(layout: SpreadLayout) -> Array:
    """From (v₁, v₀, u) on whitened columns to the effects as they are reported."""
    location, spread = layout.people.columns["mean"], layout.people.columns["scale"]
    k, count = len(location), len(spread)
    matrix = np.zeros((k + count, SCALE_PLACES + k))
    matrix[:k, SCALE_PLACES:] = layout.lines.sd * layout.equations["mean"].back[location, :k]
    matrix[k:, [1, 0][:count]] = layout.equations["scale"].back[spread, :count]
    return matrix
