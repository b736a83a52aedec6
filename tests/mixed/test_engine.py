"""The engine against dense algebra and finite differences."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from psycore import fit_regression
from psycore.mixed.engine.coupling import Coupling, SparseCoupling
from psycore.mixed.engine.system import triangles
from psycore.mixed.estimate import likelihood
from psycore.numerics.newton import minimise

ONE = np.zeros(1, np.intp)
FORMULAS = [
    "y ~ a * x + (a + x | subject)",
    "y ~ a + x + (x || subject) + (b | item)",
    "y ~ x + (x | subject) + (b | item) + (1 | subject:a)",
]


def random_theta(fit, seed=0):
    return fit.problem.layout.identity + 0.4 * np.random.default_rng(seed).normal(size=fit.solution.theta.size)


@pytest.mark.parametrize("method", ["reml", "ml"])
@pytest.mark.parametrize("formula", FORMULAS)
def test_deviance_is_the_dense_one_and_its_derivatives_are_exact(crossed, formula, method):
    fit = fit_regression(crossed, formula, method=method)
    problem = fit.problem
    theta = random_theta(fit)
    model = likelihood(fit.problem)
    v = np.eye(len(crossed))
    for block, root in zip(problem.layout.blocks, triangles(problem.layout, theta), strict=True):
        v += (block.z @ root @ root.T @ block.z.T) * (block.codes[:, None] == block.codes)
    x, y, inverse = problem.first.x, problem.y, np.linalg.inv(v)
    residual = y - x @ np.linalg.solve(x.T @ inverse @ x, x.T @ inverse @ y)
    df = len(y) - x.shape[1] * (method == "reml")
    dense = np.linalg.slogdet(v)[1] + df * (1 + np.log(2 * np.pi * (residual @ inverse @ residual) / df))
    dense += np.linalg.slogdet(x.T @ inverse @ x)[1] * (method == "reml")
    (value,), (gradient,), (hessian,) = model.profiled(theta[None], ONE)
    assert value == pytest.approx(dense, rel=1e-10)
    assert_allclose(gradient, approx_fprime(theta, lambda t: model.profiled(t[None], ONE)[0][0], 1e-7), atol=2e-4)
    assert_allclose(hessian, approx_fprime(theta, lambda t: model.profiled(t[None], ONE)[1][0], 1e-7), atol=2e-3)


@pytest.mark.parametrize(("family", "link"), [("binomial", "logit"), ("binomial", "probit"), ("poisson", "log")])
def test_laplace_gradient_is_exact(crossed, family, link):
    y = crossed["y"] > 0 if family == "binomial" else np.round(np.exp(crossed["y"] / 2))
    fit = fit_regression(crossed.assign(y=y), FORMULAS[2], family=family, link=link)
    deviance = likelihood(fit.problem).around(fit.solution)
    x = np.append(random_theta(fit), fit.solution.beta)
    steps = 1e-4 * np.eye(len(x))
    differences = [
        (deviance((x + step)[None], ONE)[0] - deviance((x - step)[None], ONE)[0])[0] / 2e-4 for step in steps
    ]
    assert_allclose(deviance(x[None], ONE)[1][0], differences, atol=1e-3)


def test_sparse_sums_equal_dense_ones():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1, 9, 2, 30)) * (rng.random((1, 9, 2, 30)) < 0.2)
    blocks, middle = rng.normal(size=(3, 2, 2, 30)), rng.normal(size=(3, 9, 9))
    for name, argument in (
        ("outer", blocks),
        ("gram", blocks),
        ("pushed", middle + middle.mT),
        ("inner", rng.normal(size=(3, 9, 2, 30))),
    ):
        assert_allclose(
            getattr(SparseCoupling(values), name)(argument), getattr(Coupling(values), name)(argument), atol=1e-12
        )


@pytest.mark.parametrize("seed", range(40))
def test_no_other_start_finds_a_better_optimum_in_small_lopsided_data(seed):
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(7), rng.choice([1, 2, 3, 25], 7))
    x = rng.normal(size=len(group)) + rng.normal(size=7)[group]
    data = pd.DataFrame(
        {
            "g": group,
            "x": x,
            "y": rng.normal(size=len(x)) + (rng.standard_t(2, (2, 7))[:, group] * [x**0, x]).sum(axis=0) / 2,
        }
    )
    fit = fit_regression(data, "y ~ x + (x | g)", method=["reml", "ml"][seed % 2])
    model = likelihood(fit.problem)
    starts = rng.normal(size=(40, 3)) * np.exp(rng.normal(size=(40, 1)))
    others = minimise(lambda theta, live: model.profiled(theta, 0 * live), starts)
    assert fit.converged
    assert fit.solution.deviance[0] < np.nanmin(others.value) + 1e-5
