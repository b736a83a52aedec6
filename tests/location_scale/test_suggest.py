"""The model that is chosen for a table, and how often its answer is wrong."""

import numpy as np
import pandas as pd
import pytest

import psycore
from psycore.core.choices import plain
from tests.location_scale.designs import choices, default_fit, experiment, normal, outliers, skewed


def test_whatever_varies_within_people_has_both_slopes_and_nothing_else_has():
    found = choices(experiment(1), "cond", "group")
    assert found["mean"] == found["scale"] == ["cond", "group", ["cond", "group"]]
    assert found["location_slope"] == found["scale_slope"] == ["cond"]
    assert (found["group"], found["family"], found["items"]) == ("id", "gaussian", [])


@pytest.mark.parametrize(("noise", "least", "most"), [(normal, 0, 1), (skewed, 8, 8), (outliers, 8, 8)])
def test_heavy_tails_are_chosen_when_the_residuals_have_them(noise, least, most):
    """People's own scale slopes make the pooled residuals heavy-tailed too, which must not count."""
    tables = (experiment(seed, log_sd=lambda d, own: (0.2 + own(0.15)) * d.x, noise=noise) for seed in range(8))
    assert least <= sum(choices(data, "x")["family"] == "student" for data in tables) <= most


@pytest.mark.parametrize(
    ("truth", "key", "term"),
    [
        ({"mean": lambda d, own: 3 * np.log(d.x + 3)}, "mean", ["x", "x"]),
        ({"mean": lambda d, own: own(0.3) * d.x**2}, "location_slope", ["x", "x"]),
        ({"log_sd": lambda d, own: 0.15 * d.x**2}, "scale", ["x", "x"]),
    ],
)
def test_a_curve_is_added_where_there_is_one(truth, key, term):
    assert term in choices(experiment(1, **truth), "x")[key]
    assert choices(experiment(1, mean=lambda d, own: (1 + own(0.3)) * d.x), "x")[key] == ["x"]


def test_a_spread_that_falls_and_rises_is_not_called_no_evidence():
    main = default_fit(experiment(2, log_sd=lambda d, own: 0.15 * d.x**2), "x").report().findings[0]
    assert main.p < 0.001 and "as a curve" in main.sentence


def test_an_interaction_with_an_empty_cell_is_left_out_and_that_is_said():
    data = experiment(0).query("not (cond == 'hard' and group == 'old')")
    advice = psycore.suggest(data, "location_scale", outcome="y", predictors=["cond", "group"])
    assert advice.choices["scale"] == ["cond", "group"]
    assert "cond:group is left out" in " ".join(advice.reasons)


def test_codes_are_factors():
    data = experiment(0).assign(cond=lambda d: d["load"].map({"high": 1, "low": 2, "mid": 3}))
    assert choices(data, "cond")["levels"] == {"cond": []}
    assert choices(data, "cond", levels={})["levels"] == {}


def test_items_are_found_and_get_the_slopes_that_they_show():
    data, rng = experiment(3), np.random.default_rng(0)
    word = rng.integers(0, 15, len(data))
    data = data.assign(word=[f"w{each}" for each in word], y=data["y"] + rng.normal(0, 0.4, 15)[word])
    assert choices(data, "x")["items"] == ["word"]
    sloped = data.assign(y=data["y"] + rng.normal(0, 0.2, 15)[word] * data["x"])
    assert choices(sloped, "x")["item_slopes"] == {"word": ["x"]}


def test_the_same_number_in_two_experiments_is_asked_about():
    data = pd.concat([experiment(seed, 8, 20).assign(experiment=f"E{seed}") for seed in (1, 2)], ignore_index=True)
    (question,) = psycore.suggest(data, "location_scale", outcome="y", predictors=["x"], participant="id").questions
    fits = [psycore.fit_location_scale(data, **answer.advice.choices) for answer in question.answers]
    assert sorted(len(fit.group_effects) for fit in fits) == [8, 16]
    assert all(fit.predict(data)["known_group"].all() for fit in fits)


def test_given_choices_are_kept_and_unknown_ones_refused():
    data = experiment(0, noise=outliers)
    spec = plain(psycore.fit_location_scale(data, "y", "id", ["x", "cond"], ["x"], scale_slope="x").spec)
    advice = psycore.suggest(data, "location_scale", **spec)
    assert advice.choices == spec
    assert (advice.roles["predictors"], advice.roles["covariates"]) == (["x"], ["cond"])
    with pytest.raises(psycore.InputError, match="predictor_s"):
        psycore.suggest(data, "location_scale", predictor_s=["x"])


NULLS = {
    "own slopes of a factor": ("cond", 8, {"log_sd": lambda d, own: own(0.4) * (d.cond == "hard")}),
    "own mean slopes": ("cond", 8, {"mean": lambda d, own: own(0.8) * (d.cond == "hard")}),
    "curved mean": ("x", 8, {"mean": lambda d, own: 3 * np.log(d.x + 3)}),
    "outliers": ("x", 3, {"noise": outliers}),
}


@pytest.mark.parametrize("name", NULLS)
def test_a_slice_of_the_calibration(name):
    """Without its remedy, each of these is wrong in a quarter of experiments or more."""
    predictor, runs, truth = NULLS[name]
    wrong = np.zeros(3)
    for seed in range(runs):
        fit = default_fit(experiment(seed, 16, **truth), predictor)
        assert fit.converged
        p = [fit.scale_coefficients["p"].iloc[1], fit.mean_coefficients["p"].iloc[1], fit.slope_variance_p]
        wrong += (np.array(p) < 0.05) * [True, name != "curved mean", "log_sd" not in truth]
    assert wrong.max() <= 1


def test_skew_does_not_pass_for_differences_between_people():
    """It correlates the errors of a person's two slopes, which misleads a joint test of variance and correlations."""
    fit = default_fit(experiment(0, 60, 30, noise=lambda rng, n: rng.lognormal(0, 0.7, n)), "x")
    ladder = psycore.compare_ladder(fit)
    assert fit.slope_variance_p == pytest.approx(ladder["p"]["+ random scale slope"])
    assert fit.slope_variance_p > 0.05 > ladder["p"].iloc[-1]


def test_many_people_with_few_trials_get_no_curve_that_is_not_there():
    found = psycore.suggest(psycore.simulate_location_scale(20_000, 6, 11), "location_scale").choices
    assert (found["mean"], found["scale"], found["family"]) == (["x"], ["x"], "gaussian")


def no_measurement():
    """Numbers of every kind that is none: an item's, a trait, a stimulus, a trial's, a rating, a count, an answer."""
    rng = np.random.default_rng(0)
    person, item = np.divmod(np.arange(30 * 24), 24)
    felt = 3 + rng.normal(0, 0.5, 30)[person] + rng.normal(0, 0.6, 24)[item] + rng.normal(size=len(item))
    return pd.DataFrame(
        {
            "id": person,
            "content": item + 1,
            "anger": rng.normal(20, 5, 30).round(1)[person],
            "duration": rng.uniform(0.2, 1.6, len(item)),
            "trial": rng.permuted(item.reshape(30, 24), axis=1).ravel(),
            "response": felt.round().clip(1, 5),
            "ticks": rng.negative_binomial(1, 0.15, len(item)),
            "correct": rng.integers(0, 2, len(item)),
        }
    ), felt


def test_only_a_measurement_is_guessed_to_be_the_outcome():
    data, felt = no_measurement()
    with pytest.raises(psycore.InputError, match="needs a measurement"):
        psycore.suggest(data, "location_scale")
    assert psycore.suggest(data.assign(force=felt), "location_scale").choices["outcome"] == "force"


def test_a_chosen_outcome_that_is_no_measurement_is_refused_or_doubted():
    data, _ = no_measurement()
    with pytest.raises(psycore.InputError, match="two values"):
        psycore.suggest(data, "location_scale", outcome="correct")
    for outcome in ("response", "ticks"):
        assert "no_measurement" in [
            each.code for each in psycore.suggest(data, "location_scale", outcome=outcome).cautions
        ]


def test_heavy_tails_are_not_chosen_where_they_would_shrink_onto_a_few_trials():
    data = experiment(0, 12, 40, noise=outliers)
    assert choices(data, "cond")["family"] == "student"
    at_ceiling = data.assign(y=data["y"].clip(upper=data["y"].quantile(0.6)))
    assert default_fit(at_ceiling, "cond").converged
    assert choices(at_ceiling, "cond")["family"] == "gaussian"
    assert choices(experiment(0, 200, 6, noise=outliers), "load")["family"] == "gaussian"


def test_a_group_difference_in_one_slope_does_not_leak_into_a_correlated_one():
    def mean(d, own):
        chance = pd.Series(own(0.3))
        chance -= chance.groupby(d.group).transform("mean")
        return (chance + 0.6 * (d.group == "old")) * d.x + 3 * chance * (d.cond == "hard")

    fit = default_fit(experiment(0, 24, 120, mean), "cond", "group", covariates=["x"])
    p = {each.about: each.p for each in fit.report().findings}
    assert p["mean: group:x"] < 0.001 and p["mean: cond:group"] > 0.2


def test_a_group_is_guessed_into_both_equations():
    data = experiment(0).rename(columns={"x": "duration"}).drop(columns="load")
    roles = psycore.suggest(data, "location_scale").roles
    assert (roles["predictors"], roles["covariates"]) == (["duration", "group"], ["cond"])


def test_a_small_experiment_gets_no_more_scale_slopes_than_it_can_carry():
    fit = default_fit(experiment(0, 9, 30), "load", "x")
    assert fit.converged and fit.spec.scale_slope == ("load",) and len(fit.spec.location_slope) == 3
