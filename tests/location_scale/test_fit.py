import pickle
import shutil
import subprocess
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from psycore import (
    InputError,
    certify,
    compare_ladder,
    fit_location_scale,
    fit_regression,
    simulate_location_scale,
    verify,
)
from psycore.models.location_scale.r_script import r_files
from psycore.models.location_scale.recovery import recover
from psycore.models.location_scale.simulate import true_model
from tests.location_scale.designs import experiment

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


def test_participants_with_a_constant_predictor_are_fitted_and_named():
    data = simulate_location_scale(20, 30, 0)
    fit = fitted(data.assign(x=data["x"].mask(data["participant"].isin(["P004", "P009"]), 1)), location_slope="x")
    (text,) = (caution.text for caution in fit.cautions if caution.code == "constant_slope")
    assert fit.converged and fit.n_obs == len(data) and "P004 and P009" in text


def test_both_methods_give_one_result():
    data = experiment(0, 16, 200, lambda d, own: own(0.3) * d.x, lambda d, own: own(0.3) * (d.cond == "hard"))
    choices = {"mean": ["x*cond"], "scale": ["group*cond"], "location_slope": "x", "scale_slope": "cond"}
    exact, general = (fit_location_scale(data, "y", "id", **choices, quadrature_points=each) for each in (None, 1))
    assert "quadrature" in exact.report().paragraph and "Laplace" in general.report().paragraph
    assert general.log_likelihood == pytest.approx(exact.log_likelihood, abs=16 * 0.02)  # Laplace's error
    for name in ("mean_coefficients", "scale_coefficients", "variance_components"):
        pd.testing.assert_series_equal(*(getattr(fit, name)["estimate"] for fit in (exact, general)), atol=0.01)
    for table in (lambda fit: fit.group_effects, lambda fit: fit.group_effect_errors):
        pd.testing.assert_frame_equal(table(exact), table(general), atol=0.02)  # means against modes
    assert_allclose(*(fit.prediction_intervals(data)["upper"] for fit in (exact, general)), atol=0.05)


def test_heavy_tails_and_items_are_recovered_predicted_and_certified():
    rng = np.random.default_rng(0)
    data = experiment(0, 20, 300, log_sd=lambda d, own: 0.1 * d.x, noise=lambda rng, n: rng.standard_t(4, n))
    word = rng.integers(0, 30, len(data))
    truth = rng.normal(0, 0.6, 30)
    data = data.assign(word=word, y=data["y"] + truth[word])
    fit = fit_location_scale(data.iloc[::2], "y", "id", ["x"], ["x"], family="student", items=["word"])
    assert fit.tail_df == pytest.approx(4, rel=0.2)
    assert fit.scale_coefficients["lower"]["x"] < 0.1 < fit.scale_coefficients["upper"]["x"]
    assert np.corrcoef(fit.item_effects["word"]["location intercept"], truth)[0, 1] > 0.95
    found = fit.prediction_intervals(new := data.iloc[1::2])
    assert new["y"].between(found["lower"], found["upper"]).mean() == pytest.approx(0.95, abs=0.012)
    assert verify(certify(fit), data.iloc[::2].iloc[::-1]).valid


@pytest.mark.parametrize("family", ["gaussian", "student"])
def test_a_result_is_a_value(family):
    fit = fitted(simulate_location_scale(12, 20, 1), family=family)
    before = repr(fit), fit.group_effects.to_numpy().tolist(), fit.residuals["mean"].tolist()
    for table in (fit.mean_coefficients, fit.scale_coefficients, fit.variance_components, fit.group_effects):
        table.iloc[:] = 0.0
    residuals = fit.residuals
    residuals["mean"] = 0.0
    again = pickle.loads(pickle.dumps(fit))
    assert (repr(again), again.group_effects.to_numpy().tolist(), again.residuals["mean"].tolist()) == before


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_r_script_fits_the_same_model(tmp_path):
    data = experiment(0, 10, 30, lambda d, own: d.x**2 + own(0.3) * d.x).rename(columns={"x": "size (°)"})
    choices = {"location_slope": "size (°)", "scale_intercept": False}
    fit = fit_location_scale(data, "y", "id", ["size (°)", "size (°)^2"], ["cond*group"], **choices)
    for name, content in r_files(fit).items():
        (tmp_path / name).write_bytes(content)
    code = 'if (!requireNamespace("glmmTMB")) quit(status = 3); source("analysis.R"); cat("", logLik(model))'
    run = subprocess.run(["Rscript", "-e", code], cwd=tmp_path, capture_output=True, text=True, check=False)
    if run.returncode == 3:
        pytest.skip("needs glmmTMB")
    assert float(run.stdout.split()[-1]) == pytest.approx(fit.log_likelihood, abs=1e-3)


def test_recovery_is_told_over_many_samples():
    found = recover(24, 30, 20)
    slope = found.table.loc["log SD: x"]
    assert slope["truth"] == 0.3 and slope["mean"] == pytest.approx(0.3, abs=0.04) and slope["coverage"] >= 0.8
    assert found.sentence.startswith("Over 20 samples") and "left out zero in 100%" in found.sentence


@pytest.mark.parametrize(
    ("edit", "choices", "named"),
    [
        (lambda d: d.head(50), {}, "at least 6"),
        (lambda d: d, {"scale": []}, "not in the scale equation"),
        (lambda d: d.assign(x=np.where(d["x"] > 0, "up", "down")), {"mean": ["x", "x^2"]}, "no curve"),
        (lambda d: d.assign(x=d.groupby("participant")["x"].transform("first")), {}, "varies within none"),
        (lambda d: d, {"mean": ["x*z"]}, "no column"),
        (lambda d: d.assign(outcome=d["outcome"].mask(d["participant"] == "P007", 1)), {}, "P007"),
        (lambda d: d.assign(copy=2 * d["x"] + 1), {"mean": ["x", "copy"]}, "copy"),
        (lambda d: d.assign(w=(d["x"] ** 2).astype(str).mask(d.index == 3, "oops")), {"mean": ["x", "w"]}, "oops"),
    ],
)
def test_refusals_name_their_cause(edit, choices, named):
    with pytest.raises(InputError, match=named):
        fitted(edit(simulate_location_scale()), **choices)


def test_a_search_that_crawls_along_a_vanished_variance_still_converges():
    """The table is simulated, with 2% outliers and no slopes. Few samples make so long a valley."""
    data = pd.read_csv(Path(__file__).with_name("valley.csv"))
    fit = fitted(data.rename(columns={"y": "outcome"}), location_slope="x", family="student")
    assert fit.converged and fit.singular and fit.slope_variance_p > 0.05


def test_a_sample_whose_nodes_jump_between_modes_converges_with_them_held():
    data = simulate_location_scale(24, 10, 153)
    choices = msgspec.to_builtins(true_model())
    fit, fine = (fit_location_scale(data, **choices | {"quadrature_points": points}) for points in (None, 61))
    assert fit.converged and fit.log_likelihood == pytest.approx(fine.log_likelihood, abs=0.002)
