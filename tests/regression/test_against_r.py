"""lme4, lmerTest, pbkrtest, emmeans and sandwich, through the numbers that tests/reference/make_r_results.R wrote."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from psycore import compare_models, fit_location_scale, fit_regression

R = json.loads((Path(__file__).parents[1] / "reference/r_results.json").read_text())
AS_LME4 = {"quadrature_points": 1, "df": "asymptotic"}


def assert_same_fit(fit, expected):
    estimate, se = np.array(expected["coefficients"]).T
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(expected["loglik"], abs=1e-4)
    assert_allclose((fit.coefficients["estimate"] - estimate) / se, 0, atol=2e-3)
    assert_allclose(fit.coefficients["se"], se, rtol=2e-3)


@pytest.fixture(scope="module")
def cakes(lme4):
    cake = lme4("cake")
    return cake[(np.arange(len(cake)) + 1) % 7 != 0].astype({"temperature": "category"})


@pytest.fixture(scope="module")
def sleep_fit(sleep):
    return fit_regression(sleep, "Reaction ~ Days + (Days | Subject)")


@pytest.mark.parametrize(
    ("case", "data", "formula", "choices"),
    [
        ("sleep", "sleepstudy", "Reaction ~ Days + (Days | Subject)", {}),
        ("penicillin", "Penicillin", "diameter ~ 1 + (1 | plate) + (1 | sample)", {}),
        ("pastes", "Pastes", "strength ~ 1 + (1 | batch/cask)", {}),
        ("functions", "sleepstudy", "log(Reaction) ~ poly(Days, 2) + (scale(Days) || Subject)", {}),
        (
            "cbpp",
            "cbpp",
            "cbind(incidence, size - incidence) ~ C(period) + (1 | herd)",
            {**AS_LME4, "family": "binomial"},
        ),
        ("probit_glm", "VerbAgg", "r2 ~ Anger + btype", {**AS_LME4, "family": "binomial", "link": "probit"}),
        (
            "poisson_offset",
            "cbpp",
            "incidence ~ C(period) + offset(log(size)) + (1 | herd)",
            {**AS_LME4, "family": "poisson"},
        ),
        ("crossed_binomial", "VerbAgg", "r2 ~ situ + (situ | id) + (Gender | item)", {**AS_LME4, "family": "binomial"}),
    ],
)
def test_fits(lme4, case, data, formula, choices):
    assert_same_fit(fit_regression(lme4(data), formula, **choices), R[case])


def test_satterthwaite_and_group_effects(sleep_fit):
    assert_allclose(sleep_fit.coefficients["df"], R["sleep"]["df"], rtol=1e-3)
    assert_allclose(sleep_fit.group_effects["Subject"], R["sleep"]["effects"], atol=1e-3)
    assert_allclose(sleep_fit.group_effect_errors["Subject"].iloc[0], R["sleep"]["errors"], rtol=1e-4)


def test_profile_intervals(sleep_fit, lme4):
    ours = sleep_fit.profile_intervals()[["lower", "upper"]].iloc[[0, 2, 1, 3, 4, 5]]
    assert_allclose(ours, R["sleep"]["profile"], rtol=2e-3)
    herds = fit_regression(
        lme4("cbpp"), "cbind(incidence, size - incidence) ~ C(period) + (1 | herd)", family="binomial", **AS_LME4
    )
    assert_allclose(herds.profile_intervals()[["lower", "upper"]], R["cbpp"]["profile"], atol=2e-3)


def test_leaving_a_participant_out(sleep_fit):
    estimate, se = sleep_fit.coefficients[["estimate", "se"]].to_numpy().T
    assert_allclose(estimate + se * sleep_fit.influence().loc[308], R["sleep"]["without_first"], rtol=1e-6)


def test_model_comparison_refits_by_ml(sleep, sleep_fit):
    smaller = [fit_regression(sleep, f"Reaction ~ {fixed} + (1 | Subject)") for fixed in ("1", "Days")]
    table = compare_models(sleep_fit, *smaller)
    assert_allclose(table[["AIC", "BIC", "chi2"]], np.array(R["comparison"], float), atol=1e-3)
    assert set(table["method"]) == {"ML"}


def test_kenward_roger_f_tests(cakes):
    fit = fit_regression(
        cakes, "angle ~ recipe * temperature + (1 | replicate) + (1 | recipe:replicate)", df="kenward-roger"
    )
    assert_allclose(fit.anova(), R["kenward_roger"], rtol=1e-3)


def test_tukey_contrasts_within_levels(cakes):
    fit = fit_regression(cakes, "angle ~ recipe * temperature + (1 | replicate) + (1 | recipe:replicate)")
    ours = fit.marginal_means("temperature", by="recipe").contrasts[["estimate", "se", "df", "p", "lower", "upper"]]
    assert_allclose(ours, R["tukey_by"], rtol=1e-3, atol=1e-4)


def test_simple_slopes_and_sum_coding(cakes):
    formula = "angle ~ recipe * temp + (1 | recipe:replicate)"
    slopes = fit_regression(cakes, formula).simple_slopes("temp", by="recipe", adjust="holm")
    assert_allclose(slopes.means[["estimate", "se", "df"]], R["slopes"], rtol=1e-3)
    assert_allclose(slopes.contrasts[["estimate", "se", "p"]], R["slopes_holm"], rtol=1e-3)
    assert_same_fit(fit_regression(cakes, formula, contrasts="sum"), R["sum_coding"])


def test_a_missing_cell_gives_no_mean_that_rests_on_it(cakes):
    fit = fit_regression(cakes.query("not (recipe == 'B' and temp == 195)"), "angle ~ recipe * temperature")
    assert_allclose(fit.marginal_means("recipe").means[["estimate", "se"]], np.array(R["missing_cell"]["means"], float))
    assert_allclose(fit.anova().iloc[2:, :2], R["missing_cell"]["interaction"], rtol=1e-6)
    assert "recipe[B]:temperature[195]" in fit.cautions[0].text
    assert fit.predict(pd.DataFrame({"recipe": ["B", "A"], "temperature": 195}))["mean"].isna().tolist() == [
        True,
        False,
    ]


def test_robust_and_clustered_errors(sleep):
    for errors, choices in (("robust", {}), ("clustered", {"cluster": "Subject"})):
        fit = fit_regression(sleep, "Reaction ~ Days", errors=errors, **choices)
        assert_allclose(fit.coefficients["se"], R["sandwich"][errors], rtol=1e-6)
    assert fit.variance_explained["marginal"] == pytest.approx(R["sandwich"]["r2"])


def test_means_on_the_response_scale(lme4):
    fit = fit_regression(
        lme4("cbpp"), "cbind(incidence, size - incidence) ~ C(period) + (1 | herd)", family="binomial", **AS_LME4
    )
    found = fit.marginal_means("period", scale="response")
    assert_allclose(found.means[["estimate", "se", "lower", "upper"]], R["cbpp"]["probabilities"], rtol=2e-3)
    assert_allclose(found.contrasts[["estimate", "se"]], np.array(R["cbpp"]["differences"])[:, :2], rtol=5e-3)
    assert_allclose(found.contrasts["p"], fit.marginal_means("period").contrasts["p"])


def test_location_scale_agrees_with_glmmtmb(sleep):
    fit = fit_location_scale(
        sleep, "Reaction", "Subject", ["Days"], ["Days"], location_slope="Days", scale_intercept=False
    )
    assert fit.log_likelihood == pytest.approx(R["dispersion"]["loglik"], abs=1e-4)
    assert_allclose(fit.mean_coefficients[["estimate", "se"]], R["dispersion"]["mean"], rtol=1e-3)
    assert_allclose(fit.scale_coefficients[["estimate", "se"]], R["dispersion"]["scale"], rtol=1e-3)
