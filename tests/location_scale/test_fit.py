import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from psycore import InputError, certify, compare_ladder, fit_location_scale, fit_regression, simulate_location_scale

ROLES = {"outcome": "outcome", "group": "participant", "mean": ["x"], "scale": ["x"], "scale_slope": "x"}


def fitted(data, **changes):
    return fit_location_scale(data, **ROLES | changes)


@pytest.fixture(scope="module")
def large():
    data = simulate_location_scale(400, 40, 0)
    return data, fitted(data)


def test_the_truth_is_recovered(large):
    data, fit = large
    truth = data.attrs["known_truth"]
    for table, expected in ((fit.mean_coefficients, truth["mean"]), (fit.scale_coefficients, truth["scale"])):
        assert (((table["estimate"] - pd.Series(expected)) / table["se"]).abs() < 3).all()
    assert_allclose(fit.variance_components["estimate"][:3], truth["sds"], rtol=0.12)
    assert_allclose(fit.variance_components["estimate"][3:], 0.2, atol=0.18)
    assert not fit.cautions


def test_prediction_intervals_cover_new_trials_and_new_groups(large):
    data, _ = large
    fit = fitted(data.iloc[::2])
    for new in (data.iloc[1::2], simulate_location_scale(4000, 2, 9).assign(participant="unseen")):
        found = fit.prediction_intervals(new)
        assert new["outcome"].between(found["lower"], found["upper"]).mean() == pytest.approx(0.95, abs=0.012)


@pytest.mark.parametrize("seed", range(4))
def test_units_centring_and_row_order_change_nothing(seed):
    data = simulate_location_scale(20, 15, seed)
    moved = data.assign(x=1e4 * data["x"] + 3e6, outcome=1e-3 * data["outcome"] + 50).sample(frac=1, random_state=seed)
    plain, fit = fitted(data), fitted(moved)
    assert fit.log_likelihood + len(data) * np.log(1e-3) == pytest.approx(plain.log_likelihood, abs=1e-3)
    assert fit.scale_coefficients["statistic"]["x"] == pytest.approx(
        plain.scale_coefficients["statistic"]["x"], rel=2e-3
    )


def test_a_singular_optimum_has_converged_and_can_be_certified():
    fit = fitted(simulate_location_scale(12, 8, 0, sds=(0.5, 0, 0)))
    assert fit.singular and fit.converged and fit.cautions[0].code == "singular"
    assert np.isfinite(fit.mean_coefficients[["lower", "upper"]]).all(axis=None)
    assert certify(fit)["results"]["singular"] == 1


def test_a_fixed_rule_reports_its_own_error(sleep):
    roles = {"outcome": "Reaction", "group": "Subject", "mean": ["Days"], "scale": ["Days"], "scale_slope": "Days"}
    exact, coarse = (fit_location_scale(sleep, **roles, quadrature_points=points) for points in (None, 5))
    assert exact.log_likelihood == pytest.approx(-874.570773, abs=1e-3)  # by a dense trapezoid grid
    assert coarse.converged and "quadrature" in [caution.code for caution in coarse.cautions]
    assert coarse.quadrature_error > abs(coarse.log_likelihood - exact.log_likelihood) / 2


def test_differing_mean_slopes_are_cautioned_and_widen_the_error():
    data = simulate_location_scale(20, 80, 0, sds=(0.5, 0.4, 0.2, 0.1))
    without, with_slope = fitted(data), fitted(data, location_slope="x")
    assert "location_slope" in [caution.code for caution in without.cautions]
    assert with_slope.mean_coefficients["se"]["x"] == pytest.approx(0.4 / np.sqrt(20), rel=0.35)
    assert with_slope.random_covariance.shape == (4, 4)


def test_the_ladder_starts_at_the_mixed_model_and_respects_the_boundary():
    data = simulate_location_scale(20, 20, 2, sds=(0.5, 0.3, 0.1))
    ladder = compare_ladder(fitted(data))
    plain = fit_regression(data, "outcome ~ x + (1 | participant)", method="ml")
    assert ladder["log_likelihood"].iloc[0] == pytest.approx(plain.log_likelihood, abs=1e-6)
    assert ladder["n_parameters"].tolist() == [4, 5, 7, 10]
    assert ladder["log_likelihood"].is_monotonic_increasing
    assert ladder["p"].iloc[3] == pytest.approx(stats.chi2.sf(ladder["chi2"].iloc[3], [2, 3]).mean())


def test_profile_intervals_equal_the_mixed_models_where_the_two_coincide():
    data = simulate_location_scale(15, 10, 0, sds=(0.5, 0.4, 0, 0), scale=(0, 0))
    ours = fitted(data, scale=[], scale_slope=None, scale_intercept=False, location_slope="x").profile_intervals()
    theirs = fit_regression(data, "outcome ~ x + (x | participant)", method="ml").profile_intervals()
    assert_allclose(ours, theirs.iloc[:3], atol=0.01)


@pytest.mark.parametrize(
    ("edit", "choices", "named"),
    [
        (lambda d: d.head(50), {}, "at least 6"),
        (lambda d: d, {"scale": []}, "not in the scale equation"),
        (lambda d: d.assign(x=np.where(d["x"] > 0, "up", "down")), {}, "numeric"),
        (lambda d: d.assign(x=d["x"].mask(d["participant"] == "P004", 1)), {}, "P004"),
        (lambda d: d.assign(outcome=d["outcome"].mask(d["participant"] == "P007", 1)), {}, "P007"),
        (lambda d: d.assign(copy=2 * d["x"] + 1), {"mean": ["x", "copy"]}, "copy"),
        (lambda d: d.assign(w=(d["x"] ** 2).astype(str).mask(d.index == 3, "oops")), {"mean": ["x", "w"]}, "oops"),
    ],
)
def test_refusals_name_their_cause(edit, choices, named):
    with pytest.raises(InputError, match=named):
        fitted(edit(simulate_location_scale()), **choices)
