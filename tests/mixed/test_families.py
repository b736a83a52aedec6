"""One suite for every family."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import psycore
from psycore.mixed.families import FAMILIES
from psycore.mixed.shrinkage import shrinkage
from tests.mixed.cases import TRIALS, TRUTHS, experiment, family_of, rows_of

every = pytest.mark.parametrize(("name", "link"), TRUTHS)


def terms(family, eta, y, moved=None):
    """`moved` changes the predictors that `terms` takes, which for a rating are its two cutpoints."""
    count = len(family.parameters)
    own = [*eta[:count], *(design @ eta[count:] for design in family.constant_designs(y))]
    own = [np.broadcast_to(each + (0 if moved is None else moved[place]), y.shape) for place, each in enumerate(own)]
    return family.terms(own, rows_of(family, y)).stacked(y.shape, np.ones(len(own)))


def support(family):
    """Outcomes, and the width that each stands for."""
    if family.discrete:
        return np.arange(4.0 if family.name == "ordinal" else TRIALS + 1 if rows_of(family, [0]).trials > 1 else 300), 1
    if family.name in ("gaussian", "student", "ex-gaussian"):
        t = np.linspace(-6, 6, 40_001)
        return 5 + np.sinh(t), np.cosh(t) * (t[1] - t[0])
    t = np.linspace(-5, 6, 40_001)
    return np.exp(t), np.exp(t) * (t[1] - t[0])


def chances(name, link):
    family = family_of(name, link)
    y, width = support(family)
    log_density = terms(family, TRUTHS[name, link], y).log_density + family.constant(rows_of(family, y))
    return family, [np.array([each]) for each in TRUTHS[name, link]], y, np.exp(log_density) * width


def test_every_family_and_link_has_a_truth():
    assert set(TRUTHS) == {(name, link) for name, family in FAMILIES.items() for link in family.links}


@every
def test_score_and_information_are_the_derivatives(name, link):
    family, eta = family_of(name, link), np.array(TRUTHS[name, link])
    y = experiment(name, link, 0, people=2)[0]["y"].to_numpy()
    eta[1:2] += 0.2  # so that no σ is 1
    _, score, weight = terms(family, eta, y)
    for place, step in enumerate(1e-5 * np.eye(len(score))):
        up, down = terms(family, eta, y, step), terms(family, eta, y, -step)
        assert_allclose(score[place], (up.log_density - down.log_density) / 2e-5, atol=1e-6, rtol=1e-6)
        assert_allclose(weight[place], (down.score - up.score) / 2e-5, atol=1e-6, rtol=1e-6)


@every
def test_the_density_sums_to_one_and_gives_the_distribution_function_and_moments(name, link):
    family, eta, y, chance = chances(name, link)
    observed = rows_of(family, y)
    assert chance.sum() == pytest.approx(1, abs=1e-7)
    assert_allclose(family.cdf(eta, observed), np.cumsum(chance) - chance / 2 * (not family.discrete), atol=1e-6)
    mean = chance @ family.scored(y)
    assert observed.trials[0] * family.mean(eta)[0] == pytest.approx(mean, rel=1e-6)
    assert family.variance(eta, observed)[0] == pytest.approx(chance @ (family.scored(y) - mean) ** 2, rel=1e-4)


@every
def test_the_sampler_follows_the_distribution_function(name, link):
    family, eta, *_ = chances(name, link)
    eta[0] = np.repeat(eta[0], 20_000)
    y = np.sort(family.sample(eta, rows_of(family, eta[0]), np.random.default_rng(1)))
    share = np.searchsorted(y, y, side="right") / len(y)
    assert np.abs(family.cdf(eta, rows_of(family, y)) - share).max() < stats.kstwo.isf(0.001, len(y))


@every
def test_a_fit_recovers_the_truth_and_has_all_that_a_gaussian_one_has(name, link):
    data, outcome = experiment(name, link, 2)
    fit = psycore.fit_regression(data, f"{outcome} ~ cond + (1 | id)", family=name, link=link)
    assert fit.converged and not fit.cautions
    effect = fit.coefficients.loc["cond[b]"]
    assert abs(effect["estimate"] - 0.3) < 3 * effect["se"]
    for parameter, truth in zip(fit.family.parameters[1:], TRUTHS[name, link][1:], strict=False):
        for _, row in fit.parameter_coefficients[parameter.name].iterrows():
            assert abs(row["estimate"] - truth) < 3 * row["se"]
    assert fit.variance_components["estimate"].iloc[0] == pytest.approx(0.3, abs=0.13)
    assert stats.kstest(fit.residuals["quantile"], "norm").pvalue > 0.01

    found = fit.marginal_means("cond", scale="response")
    observed = (fit.family.scored(fit.problem.outcome.values) / data["n"]).groupby(data["cond"]).mean()
    assert_allclose(found.means["estimate"], observed, rtol=0.07)
    assert found.contrasts["p"][0] == pytest.approx(fit.anova()["p"]["cond"], rel=1e-5)
    assert_allclose(fit.predict(data)["mean"], fit.residuals["fitted"])
    pooled = shrinkage(fit)
    assert (pooled.model.std() < pooled.separate.std()).all()
    assert fit.bootstrap(40).intervals["se"]["cond[b]"] == pytest.approx(effect["se"], rel=0.4)

    certificate = json.dumps(psycore.certify(pickle.loads(pickle.dumps(fit))), allow_nan=False)
    assert psycore.verify(certificate, data.sample(frac=1, random_state=0)).valid


@pytest.mark.parametrize("name", ["student", "lognormal", "gamma", "inverse-gaussian", "ex-gaussian"])
def test_the_outcomes_unit_changes_no_test(name):
    data, _ = experiment(name, FAMILIES[name].links[0], 3, people=12)
    seconds, milliseconds = (
        psycore.fit_regression(data.assign(y=data["y"] * unit), "y ~ cond + (1 | id)", family=name) for unit in (1, 1e3)
    )
    assert_allclose(milliseconds.anova(), seconds.anova(), rtol=2e-3)
    assert milliseconds.log_likelihood == pytest.approx(seconds.log_likelihood - len(data) * np.log(1e3), abs=1e-4)


@pytest.mark.parametrize(
    ("wider", "link"), [("student", "identity"), ("negative-binomial", "log"), ("beta-binomial", "logit")]
)
def test_a_family_that_is_not_needed_converges_to_the_one_it_extends(wider, link):
    plain = FAMILIES[wider].extends
    data, outcome = experiment(plain, link, 4, people=10, trials=20)
    data["y"] = data["y"].clip(*data["y"].quantile([0.1, 0.9], interpolation="nearest"))
    fits = [
        psycore.fit_regression(data, f"{outcome} ~ cond + (1 | id)", family=each, method="ml")
        for each in (plain, wider)
    ]
    assert fits[1].converged and psycore.verify(psycore.certify(fits[1]), data).valid
    assert_allclose(fits[1].coefficients["estimate"], fits[0].coefficients["estimate"], atol=2e-3)
    assert psycore.compare_models(*fits)["p"].iloc[1] == 1


def test_words_need_their_order_and_the_order_is_kept():
    data, _ = experiment("ordinal", "logit", 5)
    order = ["never", "seldom", "often", "always"]
    worded = data.assign(y=np.array(order)[data["y"].astype(int)])
    with pytest.raises(psycore.InputError, match="their order is not known"):
        psycore.fit_regression(worded, "y ~ cond", family="ordinal")
    fit = psycore.fit_regression(worded, "y ~ cond", family="ordinal", levels={"y": order})
    assert_allclose(fit.coefficients, psycore.fit_regression(data, "y ~ cond", family="ordinal").coefficients)
    assert fit.cutpoints.index[0] == "never | seldom"
    predicted = fit.predict(pd.DataFrame({"cond": ["a", "b"]})).filter(like="P(").to_numpy()
    assert_allclose(predicted, pd.crosstab(data["cond"], data["y"], normalize="index"), atol=0.03)


@pytest.mark.parametrize(
    ("choices", "named"),
    [
        ({"family": "gamma"}, "zero or less"),
        ({"family": "weibull"}, "no family 'weibull'"),
        ({"family": "student", "link": "log"}, "takes the link identity"),
        ({"parameters": {"tau": "a"}}, "no further parameter 'tau'"),
        ({"parameters": {"sigma": "a +"}}, "In the formula of sigma"),
        ({"family": "student", "quadrature_points": 5}, "single grouping factor"),
    ],
)
def test_choices_that_cannot_apply_are_named(crossed, choices, named):
    with pytest.raises(psycore.InputError, match=named):
        psycore.fit_regression(crossed, "y ~ a + (1 | subject) + (1 | item)", **choices)
