"""The likelihood against plain quadrature over all the effects, and its derivatives against differences."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from scipy.optimize import approx_fprime

from psycore import simulate_location_scale
from psycore.models.location_scale.estimate import Likelihood
from psycore.models.location_scale.fit import fit
from psycore.models.location_scale.simulate import true_model


def plain_quadrature(data, found, points):
    """Sums the rows' densities over a fixed Gauss–Hermite grid of every random effect."""
    k = len(found.spec.effects)
    nodes, weights = special.roots_hermitenorm(points)
    values, axes = np.linalg.eigh(found.random_covariance)
    grid = np.array(list(itertools.product(range(points), repeat=k)))
    effects = nodes[grid] @ (axes * np.sqrt(values.clip(0))).T
    log_weights = np.log(weights / weights.sum())[grid].sum(axis=1)
    b0, b1 = found.mean_coefficients["estimate"]
    g0, g1 = found.scale_coefficients["estimate"]
    total, means = 0, []
    for _, rows in data.groupby("participant"):
        x = rows["x"].to_numpy()[:, None]
        mean = b0 + effects[:, 0] + (b1 + (k == 4) * effects[:, 1]) * x
        sd = np.exp(g0 + effects[:, -2] + (g1 + effects[:, -1]) * x)
        log_mass = stats.norm.logpdf(rows[["outcome"]].to_numpy(), mean, sd).sum(axis=0) + log_weights
        total += special.logsumexp(log_mass)
        means.append(special.softmax(log_mass) @ effects)
    return total, means


@pytest.mark.parametrize(("sds", "points"), [((0.4, 0.2, 0.15), 41), ((0.3, 0.2, 0.2, 0.1), 19)])
def test_likelihood_and_group_effects_equal_plain_quadrature(sds, points):
    data = simulate_location_scale(14, 7, 3, sds=sds, scale=(0, 0.15))
    found = fit(data, true_model(len(sds) == 4))
    total, means = plain_quadrature(data, found, points)
    assert found.log_likelihood == pytest.approx(total, abs=2e-3)
    assert_allclose(found.group_effects, means, atol=2e-3)


@pytest.mark.parametrize("location_slope", [False, True])
def test_gradient_and_hessian_equal_finite_differences(location_slope):
    data = simulate_location_scale(10, 12, 1).round({"x": 0})  # repeated values of x are collapsed into cells
    problem = fit(data, true_model(location_slope)).problem
    x = problem.start + 0.1 * np.random.default_rng(0).normal(size=len(problem.start))
    likelihood = Likelihood(problem.packs, problem.shape, 7)
    found, likelihood.adapting = likelihood.summary(x), False
    assert_allclose(
        found.gradient, approx_fprime(x, lambda at: likelihood.summary(at).log_likelihood.sum(), 1e-7), atol=1e-4
    )
    assert_allclose(found.hessian, approx_fprime(x, lambda at: likelihood.summary(at).gradient, 1e-7), atol=1e-3)
