"""Default Bayes factors of an ANOVA's terms: the full model against the one that lacks the term.

Each term's effects are N(0, gσ²), and both models hold the people and all their slopes but the highest. Given
the g's, the strata are independent, and each of a stratum's q columns has covariance σ² (a I + X D Xᵀ), where
a = 1 + c g_people, D = diag(c g_term), and c counts the cells that the stratum averages over. With the grand mean
and σ² integrated out, the likelihood is Π |a I + X D Xᵀ|^−q/2 (Σ quadratic forms)^−(scores − 1)/2.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from psycore.core import progress
from psycore.core.threads import one_thread
from psycore.numerics.anova import Anova, Subset
from psycore.numerics.arrays import Array, Index, batches, invert
from psycore.numerics.bayes_factors import log_g_prior
from psycore.numerics.newton import minimise

FIXED_SCALE, COVARIATE_SCALE, PEOPLE_SCALE = 0.5, math.sqrt(2) / 4, 1.0
MOST_TERMS = 31  # five factors; the work grows with the cube of this
DRAWS_EACH = 512  # for each g: the error in log BF is about 0.002 with three factors, and 0.05 with four
STEP = 1e-3  # of finite differences in log g
REACH = np.sinh(np.linspace(-3.4, 3.4, 97))  # where a slice is read, in SDs from the mode: fine there, and long
TEMPER = 0.9  # widens the slices, since the shape along one axis changes a little with the others
LIMIT = 200  # of |log g|, beyond which exp overflows and the prior is nil

LogDensity = Callable[[Array], Array]  # (points, dimensions) to (points,)
LEAST_MASS = 1e-9  # of a stretch of a slice, so that the proposal is nowhere zero
NEAR_MODE = 1e-3  # in log density. The mode only centres the proposal, so it need not be exact


class _Part(NamedTuple):
    """A stratum, without the grand mean. `people` and `terms` are places in the vector of g's."""

    rows: int
    q: int
    cells: int  # c
    error: float
    unscaled: Array  # (XᵀX)⁻¹
    effects: Array  # B Bᵀ
    people: int | None
    terms: Index  # for each column of X


@one_thread
def log_bayes_factors(anova: Anova, width: float = 1) -> Array:
    """One for each of `anova.tests`. `width` multiplies the prior scale of the fixed effects.

    They are NaN if the highest stratum has no error, or the design has more than MOST_TERMS terms.
    """
    tests = anova.tests
    if len(tests) > MOST_TERMS or not anova.strata[-1].error:
        return np.full(len(tests), np.nan)
    parts = _parts(anova)
    fixed = [COVARIATE_SCALE if test.between == anova.covariate_term else FIXED_SCALE for test in tests]
    scales = np.array([*(width * np.array(fixed)), *[PEOPLE_SCALE] * (len(parts) - 1)])
    evidence = []
    for done, dropped in enumerate([-1, *range(len(tests))]):
        progress.report(done / (len(tests) + 1), "Computing Bayes factors")
        evidence.append(_log_evidence(parts, scales, np.arange(len(scales)) != dropped))
    return evidence[0] - np.array(evidence[1:])


def _parts(anova: Anova) -> list[_Part]:
    places: dict[tuple[Subset, Subset], int] = {(t.between, t.within): index for index, t in enumerate(anova.tests)}
    unit = anova.strata[-1].error
    parts = []
    for index, stratum in enumerate(anova.strata):
        first = 0 if stratum.within else 1  # the grand mean has a flat prior
        terms = [term for term, span in anova.spans.items() for _ in range(span.start, span.stop)][first:]
        coefficients = stratum.coefficients[first:]
        part = _Part(
            rows=len(anova.values) - first,
            q=len(stratum.scatter),
            cells=math.prod(k for axis, k in enumerate(anova.shape) if axis not in stratum.within),
            error=stratum.error / unit,
            unscaled=anova.unscaled[first:, first:],
            effects=coefficients @ coefficients.T / unit,
            people=len(places) + index if index + 1 < len(anova.strata) else None,
            terms=np.array([places[term, stratum.within] for term in terms], np.intp),
        )
        parts.append(part)
    return parts


def _log_likelihood(parts: list[_Part], g: Array) -> Array:
    """With M = (XᵀX)⁻¹ + D / a, the determinant goes with aⁿ |M|, and the form is (error + tr M⁻¹BBᵀ) / a."""
    log_determinant, form = np.zeros(len(g)), np.zeros(len(g))
    for part in parts:
        a = np.ones(len(g)) if part.people is None else 1 + part.cells * g[:, part.people]
        prior = part.cells * g[:, part.terms] / a[:, None]
        inverse, log_m = invert(part.unscaled + prior[:, :, None] * np.eye(len(part.terms)))
        log_determinant += part.q * (part.rows * np.log(a) + log_m)
        form += (part.error + np.einsum("sij,ij->s", inverse, part.effects)) / a
    scores = sum(part.rows * part.q for part in parts)
    return -(log_determinant + scores * np.log(form)) / 2


def _log_evidence(parts: list[_Part], scales: Array, kept: Array) -> float:
    """The integral over the log g's that are `kept`; the other g is zero."""
    cost = max(len(part.terms) for part in parts) ** 2

    def log_density(log_g: Array) -> Array:
        log_g = np.clip(log_g, -LIMIT, LIMIT)
        g = np.zeros((len(log_g), len(kept)))
        g[:, kept] = np.exp(log_g)
        likelihood = np.concatenate([_log_likelihood(parts, g[batch]) for batch in batches(len(g), cost)])
        return likelihood + log_g_prior(log_g, scales[kept]).sum(axis=1)

    dimensions = int(kept.sum())
    return _log_integral(log_density, dimensions) if dimensions else float(log_density(np.zeros((1, 0)))[0])


def _log_integral(log_density: LogDensity, dimensions: int) -> float:
    """By importance sampling on Sobol points. Each coordinate is drawn from the density's own slice through the mode.

    The axes are a Cholesky factor of the covariance there, so the slices are nearly independent, and each is as
    skewed as its g is.
    """
    mode, curvature = _mode(log_density, dimensions)
    axes = np.linalg.cholesky(np.linalg.inv(curvature)).T
    middles = (REACH[1:] + REACH[:-1]) / 2
    slices = log_density((mode + middles[:, None] * axes[:, None]).reshape(-1, dimensions)).reshape(dimensions, -1)
    masses = np.exp(TEMPER * (slices - slices.max(axis=1, keepdims=True))) * np.diff(REACH) + LEAST_MASS
    masses /= masses.sum(axis=1, keepdims=True)
    points = _sobol(dimensions)
    draws, log_proposal = [], np.zeros(points.shape[1])
    for mass, uniform in zip(masses, points, strict=True):
        below = np.append(0, np.cumsum(mass))
        draws.append(np.interp(uniform, below, REACH))
        log_proposal += np.log(mass / np.diff(REACH))[np.searchsorted(below[1:-1], uniform)]
    log_weights = log_density(mode + np.transpose(draws) @ axes) - log_proposal
    return float(logsumexp(log_weights) - math.log(len(log_weights)) + np.log(axes.diagonal()).sum())


def _mode(log_density: LogDensity, dimensions: int) -> tuple[Array, Array]:
    """The peak, and the negative Hessian there. All finite differences of a step are one call."""
    steps = STEP * np.eye(dimensions)
    pairs = (steps[:, None] + steps).reshape(-1, dimensions)
    offsets = np.vstack([np.zeros(dimensions), steps, -steps, pairs])

    def objective(x: Array, _: Index) -> tuple[Array, Array, Array]:
        centre, up, down, both = np.split(-log_density(x + offsets), [1, 1 + dimensions, 1 + 2 * dimensions])
        hessian = (both.reshape(dimensions, dimensions) - up[:, None] - up + centre) / STEP**2
        return centre, (up - down)[None] / (2 * STEP), hessian[None]

    found = minimise(objective, np.zeros((1, dimensions)), reach=3.0, tolerance=NEAR_MODE)
    values, vectors = np.linalg.eigh((found.hessian[0] + found.hessian[0].T) / 2)
    return found.x[0], (vectors * np.maximum(values, 0.1)) @ vectors.T  # a plateau is still sampled on a finite scale


@lru_cache(maxsize=4)
def _sobol(dimensions: int) -> Array:
    """(dimensions, draws), always the same."""
    from scipy.stats import qmc

    return qmc.Sobol(dimensions, rng=0).random_base2(math.ceil(math.log2(DRAWS_EACH * dimensions))).T.copy()
