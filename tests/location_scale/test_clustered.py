"""Errors that are clustered by participant, against the textbook tests on participants' scores."""

import numpy as np
import pytest
from scipy import stats

import psycore
from psycore.models.location_scale.effects import effects
from tests.location_scale.designs import choices, default_fit, experiment


def log_sds(data, *by):
    return np.log(data.groupby(["id", *by])["y"].std())


@pytest.mark.parametrize("differ", [0, 0.3])
def test_two_conditions_give_the_paired_t_test(differ):
    """Also where nobody differs, and the model's own errors rest on a variance at its boundary."""
    data = experiment(0, 8, 600, log_sd=lambda d, own: (0.1 + own(differ)) * (d.cond == "hard"))
    scores, found = log_sds(data, "cond").unstack(), default_fit(data, "cond").scale_coefficients.iloc[1]
    assert found["statistic"] == pytest.approx(stats.ttest_rel(scores["hard"], scores["easy"]).statistic, rel=0.02)
    assert found["df"] == pytest.approx(7, abs=0.01)


def test_a_small_and_variable_group_gives_welchs_test():
    data = experiment(1, 20, 300, log_sd=lambda d, own: own(0.6) * (d.id < "s05"))
    data["group"] = np.where(data["id"] < "s05", "patient", "control")
    scores, found = log_sds(data), default_fit(data, "group").scale_coefficients.iloc[1]
    welch = stats.ttest_ind(scores[:5], scores[5:], equal_var=False)
    assert [found["statistic"], found["df"]] == pytest.approx([welch.statistic, welch.df], rel=0.02)


def test_three_conditions_give_the_anova_with_huynh_and_feldts_correction():
    data = experiment(2, 10, 600, log_sd=lambda d, own: (0.1 + own(0.3)) * (d.load == "high"))
    scores = log_sds(data, "load").unstack().to_numpy()
    scores = scores - scores.mean(axis=1, keepdims=True)
    covariance = np.cov(scores.T)
    rank = covariance.trace() ** 2 / np.sum(covariance**2)
    df1 = (10 * rank - 2) / (9 - rank)
    (found,) = effects(default_fit(data, "load"), "scale")
    assert found.test.statistic == pytest.approx(10 * np.sum(scores.mean(axis=0) ** 2) / covariance.trace(), rel=0.03)
    assert found.test.df == pytest.approx((df1, 9 * df1), rel=0.03) and df1 < 1.5


def test_slopes_that_were_left_out_still_count():
    data = experiment(3, 12, 200, log_sd=lambda d, own: own(0.2) * d.x)
    full, bare = (
        default_fit(data, "x", **given).scale_coefficients["se"]["x"] for given in ({}, {"scale_slope": None})
    )
    assert bare == pytest.approx(full, rel=0.15)


def test_a_single_case_is_judged_by_the_others():
    data = experiment(0, 12, 100)
    data["group"] = np.where(data["id"] == "s00", "patient", "control")
    scores, found = log_sds(data), default_fit(data, "group").scale_coefficients.iloc[1]
    assert found["se"] == pytest.approx(scores[1:].std() * np.sqrt(1 + 1 / 11), rel=0.1) and found["df"] >= 10


def test_items_keep_the_models_errors():
    data = experiment(0).assign(word=lambda d: np.arange(len(d)) % 12)
    assert choices(data, "x", items=["word"])["errors"] == "model"
    with pytest.raises(psycore.InputError, match="ignore the items"):
        psycore.fit_location_scale(data, "y", "id", items=["word"], errors="clustered")


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_outcomes_unit_changes_no_test(unit):
    data = experiment(4, 10, 40).sample(frac=0.7, random_state=0)
    plain, scaled = (default_fit(data.assign(y=data["y"] * each), "cond", "group") for each in (1, unit))
    for name in ("mean_coefficients", "scale_coefficients"):
        columns = [getattr(fit, name)[["statistic", "df"]].iloc[1:].to_numpy() for fit in (plain, scaled)]
        assert columns[1] == pytest.approx(columns[0], rel=0.01)
