"""The lessons fit hundreds of samples at once. Each must come out as the app, or SciPy, would give it alone."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import psycore
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.seminar import forking, overfitting, pse, ratings, shrinkage, spread
from psycore.seminar.batch import fit_samples
from psycore.seminar.curves import fit_counts


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + (1 | id)", "y ~ x + (x | id)"])
def test_p_values(formula, rng):
    design = pd.DataFrame({"id": np.repeat(range(8), 10), "x": np.tile([-0.5, 0.5], 40)})
    y = 40 + 9 * rng.normal(size=(80, 3)) + 9 * rng.normal(size=(8, 3)).repeat(10, 0) * (1 + design[["x"]].to_numpy())
    alone = [psycore.fit_regression(design.assign(y=each), formula).coefficients.loc["x", "p"] for each in y.T]
    assert fit_samples(design, formula, y).p("x") == pytest.approx(alone, rel=1e-3)


def test_pooled_slopes(rng):
    x = np.resize(shrinkage.DURATIONS, 7)
    y = rng.normal(1, 0.3, (12, 1, 2)) * x[:, None] + rng.normal(1, 0.2, (12, 7, 2))
    separate, complete, partial = shrinkage.pooled_three_ways(x, y)[..., 1]
    data = pd.DataFrame({"id": np.repeat(range(12), 7), "x": np.tile(x, 12), "y": y[..., 1].ravel()})
    fit = psycore.fit_regression(data, "y ~ x + (x | id)")
    assert partial == pytest.approx(fit.coefficients["estimate"]["x"] + fit.group_effects["id"]["x"].values, abs=1e-4)
    assert separate == pytest.approx(np.polyfit(x, y[..., 1].T, 1)[0])
    assert complete == pytest.approx(np.polyfit(data["x"], data["y"], 1)[0])


def test_curves_and_which_are_steps(rng):
    k = pse.answered(pse.Setting(trials=2), rng.random((len(pse.LEVELS), 2, 30))).sum(axis=1, dtype=float)
    table = pd.DataFrame({"x": np.tile(pse.LEVELS, 30), "k": k.T.ravel(), "n": 2, "s": np.repeat(range(30), len(k))})
    alone = psycore.fit_psychometric(
        table, "x", "k", trials="n", by=["s"], method="ml", guess=0, lapse=0, resamples=100
    )
    together = fit_counts(pse.RIGID, pse.LEVELS, k, 2)
    assert {member.identified for member in alone.members} == {True, False}
    for index, member in enumerate(alone.members):
        assert fit_counts(pse.RIGID, pse.LEVELS, k[:, [index]], 2).first_is_a_curve == member.identified
        if member.identified:
            expected = member.estimates["pse"], member.estimates["sigma"]
            assert (together.pse[index], together.sigma[index]) == pytest.approx(expected, abs=2e-3)


def test_held_out_errors(rng):
    levels = overfitting.LEVELS
    k = rng.binomial(15, overfitting.TRUTH.proportion(levels), (20, len(levels))).T.astype(float)
    table = pd.DataFrame({"x": np.tile(levels, 20), "k": k.T.ravel(), "n": 15, "s": np.repeat(range(20), len(k))})
    alone = psycore.compare_shapes(table, "x", "k", trials="n", by=["s"], degree=5, max_guess=0.1).set_index("shape")
    form = CurveForm(SIGMOIDS["weibull"], *[overfitting.RATES["Bounded"]] * 2)
    polynomial = overfitting.held_out_error(lambda *data: overfitting.polynomial_of(5, *data), k)
    weibull = overfitting.held_out_error(lambda *data: overfitting.sigmoid(form, True, *data), k)
    assert polynomial == pytest.approx(alone["cv_sse"]["polynomial"].values)
    assert weibull == pytest.approx(alone["cv_sse"]["weibull"].values, rel=0.02)


def test_scale_slopes_are_unbiased(rng):
    y = np.exp(0.3 * spread.X[:, None, None]) * rng.normal(size=(len(spread.X), 10, 100))
    assert spread.fit_each(y).scale_slopes.mean() == pytest.approx(0.3, abs=0.02)


def test_the_planned_analysis_and_the_one_that_takes_every_fork(rng):
    differences = forking.simulate(rng, 20)[..., :30]
    p = forking.all_analyses(differences, 20)
    assert p[0] == pytest.approx(stats.ttest_1samp(differences[0, :, :20].mean(axis=0), 0).pvalue)
    for found, y in zip(p[-1], np.delete(differences[1, 0], np.s_[::4], axis=0).T, strict=True):
        assert found == pytest.approx(stats.ttest_1samp(y[np.abs(stats.zscore(y, ddof=1)) <= 2], 0).pvalue)


def test_both_tests_of_ratings(rng):
    opinions = rng.normal(size=(1, 2, ratings.PEOPLE, 3)) * [[[1]], [[2]]]
    given = 1 + np.searchsorted(ratings.CUTPOINTS["High"], opinions)
    assert ratings.welch_p(given)[0] == pytest.approx(stats.ttest_ind(*given[0], equal_var=False).pvalue)
    for index, found in enumerate(ratings.ordinal_p(given)[0]):
        data = pd.DataFrame({"b": np.repeat([0, 1], ratings.PEOPLE), "y": given[0, :, :, index].ravel()})
        fit = psycore.fit_regression(data, "y ~ b", family="ordinal", link="probit", parameters={"sigma": "b"})
        assert found == pytest.approx(fit.coefficients["p"]["b"], rel=1e-3)
