"""Outcomes that do not scatter as the usual model has it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

from benchmarks import regression_defaults as designs
from benchmarks.regression_defaults import crossed, effects, latent
from psycore import InputError, compare_models, fit_regression, prepare, simulate_power, suggest


def choices(data, **given):
    return suggest(data, "regression", **given).choices


@pytest.mark.parametrize(
    ("design", "key", "expected"),
    [
        (designs.patients_before_and_after, "parameters", {"sigma": "group"}),
        (designs.patients_counts, "errors", "robust"),
        (designs.poisson_without_names, "errors", "robust"),
        (designs.widening_scatter, "errors", "robust"),
    ],
)
def test_unequal_scatter_is_allowed_for_unless_the_choice_was_made(design, key, expected):
    made = design(np.random.default_rng(0))
    assert choices(made.data, **made.given)[key] == expected
    plain = {"parameters": {}, "errors": "model"}[key]
    assert choices(made.data, **made.given, **{key: plain})[key] == plain


def test_even_scatter_keeps_the_usual_errors():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=80), "y": rng.normal(size=80)})
    assert choices(data, outcome="y", predictors=["x"])["errors"] == "model"


def test_levels_that_vary_unlike_keep_their_correlations_or_get_a_spread_each():
    rng = np.random.default_rng(0)
    data = crossed(rng, 16, 10, cond=list("uvwx"))
    data["y"] = effects(rng, data, 2, "participant") * (data["cond"] == "u") + rng.normal(size=len(data))
    assert choices(data, outcome="y", predictors=["cond"])["formula"] == "y ~ cond + (cond | participant)"
    means = data.groupby(["participant", "cond"], as_index=False)["y"].mean()
    assert choices(means, outcome="y", predictors=["cond"])["parameters"] == {"sigma": "cond"}


def test_robust_errors_of_counts_are_hc3_and_nothing_rests_on_their_likelihood():
    data = designs.poisson_without_names(np.random.default_rng(0)).data.assign(x=np.linspace(0, 1, 40))
    fit = fit_regression(data, **choices(data, formula="y ~ x", family="poisson"))
    x = sm.add_constant(data["x"]).to_numpy()
    peer = sm.GLM(data["y"], x, sm.families.Poisson()).fit()
    moves = x @ peer.cov_params().to_numpy() * (peer.resid_response / (1 - peer.get_hat_matrix_diag())).values[:, None]
    assert_allclose(fit.coefficients["se"], np.linalg.norm(moves, axis=0), rtol=1e-4)
    assert not fit.cautions and "HC3" in fit.report().paragraph
    uses = (fit.profile_intervals, fit.bootstrap, lambda: compare_models(fit, fit), lambda: simulate_power(fit, "x", 1))
    for use in uses:
        with pytest.raises(InputError, match="ignore the extra variation"):
            use()


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, eta: rng.binomial(20, expit(1.5 + eta)),
        lambda rng, eta: rng.binomial(12, expit(2 * eta - 0.5)),
        lambda rng, eta: rng.poisson(12, len(eta)) * (rng.random(len(eta)) > 0.4),
    ],
)
def test_whole_numbers_that_no_count_distribution_describes_are_measurements(draw):
    rng = np.random.default_rng(0)
    data = crossed(rng, 30, 3, cond=["u", "v"])
    data["n_recalled"] = draw(rng, latent(rng, data))
    assert choices(data, outcome="n_recalled", predictors=["cond"])["family"] == "gaussian"
    assert choices(data, outcome="n_recalled", predictors=["cond"], kind="count")["family"] != "gaussian"


def test_hits_beside_misses_are_proportions_and_misses_are_no_items():
    rng = np.random.default_rng(0)
    data = crossed(rng, 30, 1, cond=["u", "v", "w"]).drop(columns="trial")
    data["hits"] = rng.binomial(20, expit(latent(rng, data)))
    data["misses"] = 20 - data["hits"]
    assert choices(data)["formula"] == "cbind(hits, misses) ~ cond + (1 | participant)"
    assert choices(data, outcome="hits", failures=None)["formula"] == "hits ~ cond + (1 | participant)"


def test_a_condition_at_ceiling_is_answered_by_the_paired_t_test_of_proportions():
    rng = np.random.default_rng(0)
    data = crossed(rng, 20, 20, cond=["u", "v"])
    data["correct"] = np.where(data["cond"] == "u", 1, rng.binomial(1, expit(1 + 2 * latent(rng, data))))
    counts = data.groupby(["participant", "cond"], as_index=False)["correct"].sum().assign(n=20)
    paired = stats.ttest_1samp(counts.query("cond == 'v'")["correct"] / 20 - 1, 0)
    for table in (data, data.astype({"correct": bool}), counts):
        advice = suggest(table, "regression", outcome="correct", predictors=["cond"])
        assert "always at its ceiling where 'cond' is u" in advice.reasons[0]
        found = fit_regression(table, **advice.choices).report().findings[0]
        assert_allclose([found.lower, found.upper], paired.confidence_interval(), rtol=0.03)
    assert choices(data, outcome="correct", predictors=["cond"], kind="two_answers")["family"] == "binomial"


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_two_answers_in_words_at_ceiling_give_the_proportion_that_is_asked_for(dtype):
    rng = np.random.default_rng(0)
    data = crossed(rng, 20, 20, cond=["u", "v"])
    hit = (data["cond"] == "u") | (rng.random(len(data)) < expit(1 + 2 * latent(rng, data)))
    data["answer"] = hit.map({True: "right", False: "wrong"}).astype(dtype)
    (question,) = suggest(data, "regression", outcome="answer", predictors=["cond"]).questions
    assert question.text.startswith("'answer' is always right where 'cond' is u")
    loss = hit[data["cond"] == "v"].mean() - 1
    for answer, counted, sign in zip(question.answers, ["right", "wrong"], [1, -1], strict=True):
        advice = answer.advice
        assert answer.text.startswith(f"That of {counted}") and not advice.questions
        fit = fit_regression(prepare(data, advice.steps), **advice.choices)
        assert fit.converged and fit.report().findings[0].estimate == pytest.approx(sign * loss)
        assert fit.report().answer.startswith("Mean answer was")


def test_a_small_group_with_extreme_ratings_gets_its_own_spread_and_is_compared_on_the_latent_scale():
    made = designs.patients_ratings(np.random.default_rng(0))
    fit = fit_regression(made.data, **choices(made.data, **made.given))
    found, coefficient = fit.report().findings[0], fit.coefficients.iloc[0]
    assert fit.spec.parameters == {"sigma": "group"} and "the latent value of y" in found.sentence.lower()
    assert_allclose([found.lower, found.upper, found.p], coefficient[["lower", "upper", "p"]].astype(float))


def test_rare_errors_get_slopes_without_correlations():
    rng = np.random.default_rng(0)
    data = crossed(rng, 20, 30, cond=["u", "v"])
    for base, terms in ((3, "(1 | participant) + (1 | participant:cond)"), (1, "(cond | participant)")):
        data["y"] = rng.binomial(1, expit(base + latent(rng, data, "cond")))
        assert choices(data, outcome="y", predictors=["cond"])["formula"] == f"y ~ cond + {terms}"
