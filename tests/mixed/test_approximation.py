"""Laplace's method and quadrature against dense algebra and brute force, and small-sample tests against exact ones."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import expit, logsumexp

from psycore import InputError, compare_models, fit_regression
from psycore.mixed import collapse
from psycore.mixed.estimate import likelihood
from psycore.numerics.criteria import nested_p
from tests.mixed.cases import experiment

ONE = np.zeros(1, np.intp)


@pytest.fixture(scope="module")
def heavy(crossed):
    """Crossed effects on two parameters, and outliers that make some rows' weights negative."""
    data = crossed.assign(y=crossed["y"] + 8 * (crossed.index % 37 == 0))
    parameters = {"sigma": "a + (1 | subject) + (1 | item)"}
    return fit_regression(data, "y ~ a + (x | subject) + (1 | item)", family="student", parameters=parameters)


def test_the_deviance_is_the_dense_laplace_approximation(heavy):
    data, (mean, log_sigma, log_nu) = heavy.problem.frame, heavy.linear_predictors(groups=False)
    loadings = [[], []]
    for grouping, root in heavy.roots:
        members = np.eye(len(grouping.levels))[grouping.block.codes]
        for owner, each in enumerate(loadings):
            z = (grouping.z() * (grouping.block.owners == owner)) @ root
            each.append((z[:, :, None] * members[:, None]).reshape(len(z), -1))
    to_mean, to_sigma = map(np.hstack, loadings)

    def rows(a, b):
        return stats.t.logpdf(data["y"], np.exp(log_nu), mean + a, np.exp(log_sigma + b))

    def objective(u, h=1e-5):
        a, b = to_mean @ u, to_sigma @ u
        score = (rows(a + h, b) - rows(a - h, b)) @ to_mean + (rows(a, b + h) - rows(a, b - h)) @ to_sigma
        return u @ u / 2 - rows(a, b).sum(), u - score / (2 * h)

    mode = optimize.minimize(objective, np.zeros(to_mean.shape[1]), jac=True, options={"gtol": 1e-7})
    hessian = optimize.approx_fprime(mode.x, lambda u: objective(u, 1e-4)[1], 1e-5)
    assert heavy.converged
    assert heavy.log_likelihood == pytest.approx(-mode.fun - np.linalg.slogdet(hessian)[1] / 2, abs=2e-3)


def test_the_gradient_is_exact_with_several_predictors(heavy):
    deviance = likelihood(heavy.problem).around(heavy.solution)
    x = np.append(heavy.solution.theta, heavy.solution.beta)
    x += 0.05 * np.random.default_rng(0).normal(size=len(x))
    steps = 1e-4 * np.eye(len(x))
    differences = (deviance(x + steps, ONE)[0] - deviance(x - steps, ONE)[0]) / 2e-4
    assert_allclose(deviance(x[None], ONE)[1][0], differences, atol=2e-3)


@pytest.fixture(scope="module")
def two_rows():
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"id": np.repeat(np.arange(120), 2), "after": np.tile([0, 1], 120)})
    return data.assign(passed=rng.random(240) < expit(-1 + 2 * data["after"] + rng.normal(0, 4, 120)[data["id"]]))


def test_two_binary_rows_a_person_get_the_brute_force_answer(two_rows):
    grid, sign = np.linspace(-8, 8, 801), np.where(two_rows["passed"], 1, -1).reshape(-1, 2, 1)

    def deviance(x):
        eta = x[0] + x[1] * np.array([[0], [1]]) + x[2] * grid
        joint = -np.logaddexp(0, -sign * eta).sum(axis=1) + stats.norm.logpdf(grid) + np.log(0.02)
        return -logsumexp(joint, axis=1).sum()

    best = optimize.minimize(deviance, [0, 1, 3])
    hessian = optimize.approx_fprime(best.x, lambda x: optimize.approx_fprime(x, deviance, 1e-4), 1e-4)
    fit = fit_regression(two_rows, "passed ~ after + (1 | id)", family="binomial", df="asymptotic")
    assert fit.quadrature_points > 1 and f"quadrature ({fit.quadrature_points} points)" in fit.report().paragraph
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=2e-3)
    assert_allclose(fit.coefficients["estimate"], best.x[:2], atol=0.01)
    assert_allclose(fit.coefficients["se"], np.sqrt(np.linalg.inv(hessian).diagonal()[:2]), rtol=0.01)
    lower = fit.profile_intervals()["lower"]["after"]
    held = optimize.minimize(lambda x: deviance([x[0], lower, x[1]]), best.x[::2])
    assert 2 * (held.fun - best.fun) == pytest.approx(3.84, abs=0.06)


def test_many_rows_a_group_need_no_quadrature():
    data, outcome = experiment("binomial", "logit", 0)
    chosen, forced = (
        fit_regression(data, f"{outcome} ~ cond + (cond | id)", family="binomial", quadrature_points=points)
        for points in (None, 7)
    )
    assert chosen.quadrature_points == 1 and forced.converged
    assert_allclose(forced.coefficients[["estimate", "se"]], chosen.coefficients[["estimate", "se"]], rtol=5e-3)


def test_quadrature_of_a_gaussian_model_is_exact(sleep):
    formula = "Reaction ~ Days + (Days | Subject)"
    exact = fit_regression(sleep, formula, method="ml")
    fit = fit_regression(sleep, formula, parameters={"sigma": "1"}, quadrature_points=3, df="asymptotic")
    assert fit.log_likelihood == pytest.approx(exact.log_likelihood, abs=1e-5)
    for name in ("mean", "sigma"):
        ours, theirs = (each.parameter_coefficients[name][["estimate", "se"]] for each in (fit, exact))
        assert_allclose(ours, theirs, rtol=1e-3)


def test_collapsing_rows_changes_nothing(monkeypatch):
    data, _ = experiment("ordinal", "probit", 1, people=10)
    fits = []
    for share in (1, 0):
        monkeypatch.setattr(collapse, "WORTHWHILE", share)
        fits.append(fit_regression(data, "y ~ cond + (1 | id)", family="ordinal"))
    assert [fit.solution.derivatives.system.layout.rows <= 80 for fit in fits] == [True, False]
    assert_allclose(fits[0].coefficients, fits[1].coefficients, rtol=1e-4)
    without = fit_regression(data[data["id"] != 3], "y ~ cond + (1 | id)", family="ordinal").coefficients["estimate"]
    estimate, se = fits[0].coefficients[["estimate", "se"]].to_numpy().T
    assert_allclose(estimate + se * fits[0].influence().loc[3], without, rtol=1e-3)


@pytest.mark.parametrize("formula", ["{} ~ a + group + (a | subject)", "{} ~ a * b"])
def test_the_small_sample_correction_is_reml_in_a_balanced_design(crossed, formula):
    data = crossed.assign(y=np.exp(crossed["y"] / 3))
    ours = fit_regression(data, formula.format("y"), family="lognormal").coefficients
    exact = fit_regression(data, formula.format("log(y)")).coefficients
    assert_allclose(ours[["estimate", "se"]], exact[["estimate", "se"]], rtol=0.015)
    assert_allclose(ours["df"], exact["df"], rtol=0.05)


def test_a_spread_for_each_group_gives_welchs_test():
    rng = np.random.default_rng(0)
    few, many = rng.normal(1, 3, 5), rng.normal(0, 1, 15)
    data = pd.DataFrame({"y": [*many, *few], "group": ["control"] * 15 + ["patient"] * 5})
    row = fit_regression(data, "y ~ group", parameters={"sigma": "group"}).coefficients.iloc[1]
    welch = stats.ttest_ind(few, many, equal_var=False)
    assert row["statistic"] == pytest.approx(welch.statistic, rel=1e-3)
    shares = np.array([few.var() / 5, many.var() / 15])  # Welch's formula for df, at the fitted variances
    assert row["df"] == pytest.approx(shares.sum() ** 2 / (shares**2 @ [1 / 4, 1 / 14]), rel=1e-3)


@pytest.mark.parametrize("apart", [0.3, 5])
def test_a_spread_for_each_group_beside_random_intercepts_has_the_df_of_dense_algebra(apart):
    rng, who = np.random.default_rng(1), np.repeat(np.arange(32), 2)
    patient, after = (who < 8) * 1.0, np.tile([0, 1], 32)
    y = rng.normal(0, apart, 32)[who] + rng.normal(0, 1 + 2 * patient)
    data = pd.DataFrame({"id": who, "patient": patient, "after": after, "y": y})
    fit = fit_regression(data, "y ~ patient * after + (1 | id)", parameters={"sigma": "patient"}, quadrature_points=1)

    x = np.column_stack([np.ones(64), patient, after, patient * after])
    parts = np.array([who[:, None] == who, np.diag(1 - patient), np.diag(patient)])
    noise = np.exp(2 * fit.parameter_coefficients["sigma"]["estimate"].cumsum())
    weight = np.linalg.inv(np.tensordot([fit.random_covariance["id"].iloc[0, 0], *noise], parts, 1))
    phi = np.linalg.inv(x.T @ weight @ x)
    projected = (weight - weight @ x @ phi @ x.T @ weight) @ parts
    information = np.einsum("aij,bji->ab", projected, projected) / 2
    slopes = (phi @ x.T @ weight @ parts @ weight @ x @ phi).diagonal(0, 1, 2)
    df = 2 * phi.diagonal() ** 2 / (slopes * np.linalg.solve(information, slopes)).sum(axis=0)
    assert_allclose(fit.coefficients["df"], df, rtol=2e-3)


def test_groups_that_share_no_effect_get_a_covariance_each(crossed):
    fit = fit_regression(crossed, "y ~ group * x + (0 + group + group:x | subject)")
    apart = [fit_regression(part, "y ~ x + (x | subject)") for _, part in crossed.groupby("group")]
    assert fit.certifiable and fit.solution.theta.size == 6
    assert_allclose(
        np.diag(fit.random_covariance["subject"])[:2],
        [each.random_covariance["subject"].iloc[0, 0] for each in apart],
        rtol=0.05,
    )


def test_a_new_variance_is_tested_on_its_boundary(sleep):
    fits = [fit_regression(sleep, f"Reaction ~ Days + ({terms} | Subject)") for terms in ("1", "Days")]
    row = compare_models(*fits).iloc[1]
    assert row["p"] == pytest.approx(stats.chi2.sf(row["chi2"], [1, 2]).mean())
    assert_allclose(nested_p([2.706, 3.841, 0], 1, [1, 0, 1]), [0.05, 0.05, 1], atol=1e-4)


def test_a_condition_at_ceiling_keeps_its_likelihood_ratio():
    data = pd.DataFrame({"cond": ["a", "b"], "yes": [30, 40], "no": [10, 0]})
    fits = [fit_regression(data, f"cbind(yes, no) ~ {terms}", family="binomial") for terms in ("1", "cond")]
    exact = stats.chi2_contingency(data[["yes", "no"]], correction=False, lambda_="log-likelihood").statistic
    assert not fits[1].converged
    assert compare_models(*fits)["chi2"].iloc[1] == pytest.approx(exact, abs=1e-4)


def test_a_separated_rating_is_named():
    data = pd.DataFrame({"cond": np.repeat(["a", "b"], 12), "y": [*[1, 2] * 6, *[3, 4] * 6]})
    fit = fit_regression(data, "y ~ cond", family="ordinal")
    assert not fit.converged and fit.cautions[0].code == "separation"


@pytest.mark.parametrize("family", ["binomial", "gaussian", "poisson", "ordinal"])
def test_an_outcome_that_is_constant_within_people_is_refused(crossed, family):
    with pytest.raises(InputError, match="never varies within a 'subject'"):
        fit_regression(crossed.assign(y=(crossed["group"] == "old") * 1), "y ~ x + (1 | subject)", family=family)


def test_a_search_that_fails_says_why(crossed, monkeypatch):
    monkeypatch.setattr("psycore.mixed.engine.approximate.PLAIN_STEPS", 1)
    fit = fit_regression(crossed, "y ~ x", family="student")
    assert not fit.converged and "ran out of steps" in fit.cautions[0].text
    assert fit.report().findings[0].obstacle


def test_the_latent_residual_of_a_logistic_model_has_the_logistic_variance(crossed):
    fit = fit_regression(crossed.assign(y=crossed["y"] > 0), "y ~ (1 | subject)", family="binomial")
    between = fit.random_covariance["subject"].iloc[0, 0]
    assert fit.variance_explained["icc"] == pytest.approx(between / (between + stats.logistic.var()))


def test_condensed_rows_give_the_same_influence_and_the_right_bootstrap():
    data, _ = experiment("gaussian", "identity", 0, people=12, trials=100)
    fit = fit_regression(data, "y ~ cond + (1 | id)")
    assert collapse.condensed(fit.problem).layout.rows < 100
    estimate, se = fit.coefficients[["estimate", "se"]].to_numpy().T
    without = fit_regression(data[data["id"] != 0], fit.spec.formula).coefficients["estimate"]
    assert_allclose(estimate + se * fit.influence().loc[0], without, rtol=1e-6)
    draws = fit.bootstrap(4000).draws
    assert draws["sigma"].mean() == pytest.approx(fit.sigma, rel=2e-3)
    assert_allclose(draws.std().iloc[1:], [fit.sigma / np.sqrt(2 * (1200 - 13)), *se], rtol=0.04)
