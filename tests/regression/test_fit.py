import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from psycore import InputError, certify, compare_models, fit_regression
from psycore.mixed.shrinkage import shrinkage
from psycore.models.regression.suggest import simpler_formula
from psycore.models.regression.tendency import central_tendency

SLEEP = "Reaction ~ Days + (Days | Subject)"


def codes(fit):
    return [caution.code for caution in fit.cautions]


@given(st.integers(-9, 9), st.integers(-9, 9), st.sampled_from([0, 1e3, 1e7]), st.integers(0, 99))
def test_units_origin_and_row_order_change_nothing(sleep, x_power, y_power, origin, seed):
    moved = sleep.assign(
        Days=(sleep["Days"] + origin) * 10.0**x_power, Reaction=(sleep["Reaction"] + origin) * 10.0**y_power
    )
    plain = fit_regression(sleep, SLEEP)
    fit = fit_regression(moved.sample(frac=1, random_state=seed), SLEEP)
    assert not fit.cautions
    assert_allclose(
        fit.coefficients.loc["Days", ["statistic", "df"]],
        plain.coefficients.loc["Days", ["statistic", "df"]],
        rtol=1e-4,
    )
    assert fit.sigma == pytest.approx(plain.sigma * 10.0**y_power, rel=1e-5)


def test_an_interaction_with_a_timestamp_is_not_taken_for_an_alias(crossed):
    plain, far = (
        fit_regression(crossed.assign(x=crossed["x"] + origin), "y ~ a * x + (1 | subject)") for origin in (0, 1.7e9)
    )
    assert_allclose(far.anova(), plain.anova(), rtol=1e-3)


def test_type_three_tests_ignore_coding_and_reference_level(crossed):
    data = crossed.assign(c=np.arange(len(crossed)) % 3).iloc[7:]
    formula = "y ~ C(c) * a * x + (1 | subject)"
    tables = [
        fit_regression(data, formula, **choices).anova()
        for choices in ({}, {"contrasts": "sum"}, {"reference": {"c": 2, "a": "b"}})
    ]
    assert_allclose(tables[1], tables[0], rtol=1e-6)
    assert_allclose(tables[2], tables[0], rtol=1e-6)


def test_gaps_are_dropped_and_counted(sleep):
    fit = fit_regression(sleep.assign(Days=sleep["Days"].mask(sleep.index < 3)), SLEEP)
    assert fit.n_obs == 177
    assert "3 of 180 rows" in fit.cautions[0].text


def test_a_stray_word_does_not_turn_a_number_into_a_factor(sleep):
    days = sleep["Days"].astype(str).mask(sleep.index == 5, "timeout")
    with pytest.raises(InputError, match="timeout"):
        fit_regression(sleep.assign(Days=days), SLEEP)


def test_keywords_and_odd_names_are_columns(sleep):
    odd = sleep.set_axis(["lambda", "a `b`.c", "class"], axis=1)
    assert fit_regression(odd, r"lambda ~ `a \`b\`.c` + (1 | class)").coefficients["estimate"].iloc[1] == pytest.approx(
        10.46729, abs=1e-5
    )


def test_a_zero_variance_is_a_result_with_a_simpler_model(lme4):
    fit = fit_regression(lme4("Dyestuff2"), "Yield ~ 1 + (1 | Batch)")
    assert fit.converged and fit.singular and codes(fit) == ["singular"]
    assert fit.random_covariance["Batch"].iloc[0, 0] == 0
    assert simpler_formula(fit) == "Yield ~ 1"
    assert fit.profile_intervals()["lower"].iloc[0] == 0


def test_separation_is_named_and_never_converged(crossed):
    data = crossed.assign(hit=np.where(crossed["a"] == "b", 1, crossed["y"] > 0))
    for formula in ("hit ~ a + x", "hit ~ a + x + (1 | subject)"):
        fit = fit_regression(data, formula, family="binomial")
        assert not fit.converged
        assert "a[b]" in fit.cautions[0].text and codes(fit)[0] == "separation"


def test_overdispersion_is_detected_only_where_it_exists(lme4, crossed):
    assert "overdispersion" in codes(fit_regression(lme4("grouseticks"), "TICKS ~ HEIGHT", family="poisson"))
    counts = np.random.default_rng(0).poisson(np.exp(1 + crossed["x"] / 2))
    assert not fit_regression(crossed.assign(y=counts), "y ~ x", family="poisson").cautions


def test_a_slope_on_a_between_group_factor_is_called_unidentified(crossed):
    assert "unidentified" in codes(fit_regression(crossed, "y ~ group + (group | subject)"))


def test_a_model_past_the_size_limit_is_refused():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {"y": rng.normal(size=40_000), "a": rng.integers(9000, size=40_000), "b": rng.integers(9000, size=40_000)}
    )
    with pytest.raises(InputError, match="too large"):
        fit_regression(data, "y ~ (1 | a) + (1 | b)")


def test_prediction_uses_known_groups_only(sleep):
    fit = fit_regression(sleep, SLEEP)
    found = fit.predict(pd.DataFrame({"Days": [2, 2, np.nan], "Subject": [308, 1, 308]}))
    population = fit.coefficients["estimate"] @ [1, 2]
    assert_allclose(found["mean"], [population + fit.group_effects["Subject"].loc[308] @ [1, 2], population, np.nan])
    assert_allclose(fit.predict(sleep)["mean"], fit.residuals["fitted"])


def test_bootstrap_is_seeded_and_matches_the_standard_errors(sleep):
    fit = fit_regression(sleep, SLEEP)
    found = fit.bootstrap(2000, seed=1)
    assert found.n_failed == 0
    assert found.draws.equals(fit.bootstrap(2000, seed=1).draws)
    assert_allclose(fit.bootstrap(10_000).intervals["se"].iloc[-2:], fit.coefficients["se"], rtol=0.03)


def test_a_binomial_bootstrap_matches_the_standard_errors(lme4):
    fit = fit_regression(lme4("cbpp"), "cbind(incidence, size - incidence) ~ period + (1 | herd)", family="binomial")
    assert_allclose(fit.bootstrap(500).intervals["se"].iloc[1:], fit.coefficients["se"], rtol=0.12)


def test_icc_and_r_squared_follow_their_definitions(sleep):
    fit = fit_regression(sleep, "Reaction ~ Days + (1 | Subject)")
    # The variances that lme4 reports for this model.
    fixed, between, within = (10.46729 * sleep["Days"]).var(), 1378.18, 960.46
    expected = [
        fixed / (fixed + between + within),
        1 - within / (fixed + between + within),
        between / (between + within),
    ]
    assert_allclose(list(fit.variance_explained.values()), expected, rtol=1e-4)


def test_models_are_compared_on_common_rows_and_tested_only_if_nested(crossed):
    data = crossed.assign(x=crossed["x"].mask(crossed.index < 9))
    table = compare_models(
        *(fit_regression(data, f"y ~ {terms} + (1 | subject)") for terms in ("a", "b + x", "a + b + x"))
    )
    assert set(table["rows"]) == {len(data) - 9}
    assert table["p"].isna().tolist() == [True, True, False]


def test_separate_fits_are_each_groups_own_regression(sleep):
    found = shrinkage(fit_regression(sleep, SLEEP))
    own = sleep[sleep["Subject"] == 309]
    assert_allclose(found.separate.loc[309], np.polyfit(own["Days"], own["Reaction"], 1)[::-1])
    assert (found.model.std() < found.separate.std()).all()


def test_central_tendency_finds_where_the_lines_cross():
    x = np.tile([0.5, 1.0, 1.5, 2.0], 2)
    fit = fit_regression(pd.DataFrame({"x": x, "y": 0.48 + 0.6 * x + np.repeat([-0.1, 0.1], 4)}), "y ~ x")
    assert_allclose(central_tendency(fit, "x")["estimate"], [0.4, 1.2])


@pytest.mark.parametrize(
    "formula", ["y ~ subject + (1 | subject)", "y ~ group + (1 | group)", "y ~ x + (group | subject)"]
)
def test_random_effects_that_the_design_cannot_identify_are_named_and_earn_no_certificate(crossed, formula):
    fit = fit_regression(crossed, formula)
    assert "unidentified" in [caution.code for caution in fit.cautions]
    with pytest.raises(InputError, match="cannot have a certificate"):
        certify(fit)


def test_cells_of_which_none_can_be_estimated_are_not_tested():
    data = pd.DataFrame({"a": [*"pq"] * 12, "b": [*"rrss"] * 6, "y": np.sin(np.arange(24))})
    data["unbalanced"] = np.where(np.arange(24) < 4, "few", "many")
    data["code"] = (data["unbalanced"] == "few").astype(float)
    assert np.isnan(fit_regression(data, "y ~ a:b + unbalanced + code").anova().loc["a:b", "p"])
