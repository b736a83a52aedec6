"""The likelihood against plain quadrature over all the effects, and its derivatives against differences."""

import itertools

import numpy as np
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose
from scipy import special, stats

from psycore import simulate_location_scale
from psycore.models.location_scale.exact import estimate
from psycore.models.location_scale.exact.cubature import cubature
from psycore.models.location_scale.exact.problem import build_problem
from psycore.models.location_scale.exact.total import ExactLikelihood
from psycore.models.location_scale.fit import fit
from psycore.models.location_scale.layout import lay_out
from psycore.models.location_scale.simulate import true_model


def plain_quadrature(data, found, points):
    """Sums the rows' densities over a fixed Gauss–Hermite grid of every random effect."""
    k = len(found.random_covariance)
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


@pytest.mark.parametrize("location_slope", [None, "x", ("x", ("x", "x"))])
def test_gradient_and_hessian_equal_finite_differences(location_slope):
    data = simulate_location_scale(8, 12, 1).round({"x": 0})  # repeated values of x are collapsed into cells
    spec = replace(true_model(), mean=("x", ("x", "x")), location_slope=location_slope)
    packs, packing, start = build_problem(lay_out(data, spec))
    packing, x = packing.pivoted(start + 0.1 * np.random.default_rng(0).normal(size=len(start)))
    likelihood = ExactLikelihood(packs, packing, 13)
    found = likelihood.summary(x)
    up, down = ([likelihood.summary(x + step) for step in side * 1e-4 * np.eye(len(x))] for side in (1, -1))
    values, gradients = (
        np.array([(part(a) - part(b)) / 2e-4 for a, b in zip(up, down, strict=True)])
        for part in (lambda at: at.log_likelihood.sum(), lambda at: at.gradient)
    )
    assert_allclose(found.gradient, values, atol=1e-3)
    assert_allclose(found.hessian, gradients, atol=1e-2)


def test_a_start_from_some_of_many_groups_leads_to_the_same_fit(monkeypatch):
    data = simulate_location_scale(150, 8, 2)
    whole = fit(data, true_model())
    monkeypatch.setattr(estimate, "MANY_GROUPS", 100)
    quick = fit(data, true_model())
    assert quick.converged
    assert_allclose(quick.log_likelihood, whole.log_likelihood, rtol=0, atol=estimate.ACCURACY)
    assert_allclose(quick.scale_coefficients, whole.scale_coefficients, rtol=2e-3, atol=1e-4)
    assert_allclose(quick.random_covariance, whole.random_covariance, rtol=5e-3)  # the two end on different rules


@pytest.mark.parametrize("degree", [3, 7])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_the_inner_rules_give_the_moments_of_a_normal_distribution(degree, dimensions):
    nodes, weights = cubature(degree, dimensions)
    moments = np.array([1, 0, 1, 0, 3, 0, 15, 0])
    for powers in itertools.product(range(degree + 1), repeat=dimensions):
        if sum(powers) <= degree:
            assert np.prod(nodes.T**powers, axis=1) @ weights == pytest.approx(moments[list(powers)].prod(), abs=1e-9)
