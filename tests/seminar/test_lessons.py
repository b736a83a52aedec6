"""Each lesson's claim, and the frame that they share."""

import numpy as np
import plotly.graph_objects as go
import pytest

from psycore import seminar
from psycore.seminar.animation import animate


def facts(name, sample=0, **settings):
    return [position.facts for position in seminar.lesson(name).scene(sample, **settings).positions]


@pytest.mark.parametrize("name", seminar.NAMES)
def test_every_setting_gives_valid_frames_of_one_shape(name):
    lesson = seminar.lesson(name)
    assert len(lesson.controls) <= 2 and lesson.question.endswith("?")
    for settings in [{}, *({control.name: option} for control in lesson.controls for option in control.options[1:])]:
        scene = lesson.scene(1, **settings)
        figure = go.Figure(animate(scene, scene.start).to_dict())
        assert len({tuple(trace.type for trace in frame.data) for frame in figure.frames}) == 1
        assert len({frame.name for frame in figure.frames}) == len(scene.positions)
        assert not any("nan" in position.takeaway for position in scene.positions)


def test_least_squares_is_the_lowest_line_and_centring_moves_only_the_intercept():
    raw, centred = (
        min(facts("least_squares", centred=way), key=lambda each: each["sum"]) for way in ("As presented", "Centred")
    )
    table = seminar.lesson("least_squares").scene().workings()["The solution of XᵀXβ = Xᵀy"]
    np.testing.assert_allclose(table.iloc[:, [0, 2]], table.iloc[:, [1, 3]])
    assert raw["slope"] == centred["slope"] == pytest.approx(table["β by statsmodels"]["Duration"], abs=1e-3)
    assert centred["intercept"] == pytest.approx(raw["intercept"] + 1.1 * raw["slope"])


def test_only_random_slopes_keep_false_positives_near_five_percent():
    rates = facts("independence")
    assert all(0.02 < each["Random slopes"] < 0.07 for each in rates)
    assert rates[-1]["Pooled OLS"] > 0.3 and rates[-1]["Random intercepts"] > 0.3


def test_partial_pooling_wins_with_few_trials_and_meets_no_pooling_with_many():
    samples = [facts("shrinkage", sample) for sample in range(6)]
    few, many = (
        {kind: np.mean([each[place][kind] for each in samples]) for kind in samples[0][0]} for place in (4, -1)
    )
    assert few["partial"] < min(few["none"], few["complete"])
    assert many["partial"] == pytest.approx(many["none"], rel=0.1) and many["complete"] > 3 * many["partial"]


def test_the_pse_follows_mu_and_one_slip_bends_only_the_rigid_fit():
    np.testing.assert_allclose([each["pse"] for each in facts("pse", vary="μ")], np.linspace(0.3, 0.7, 9), atol=0.035)
    clean, slipped, *_ = facts("pse", vary="One slip")
    assert slipped["rigid sigma"] > 1.2 * clean["rigid sigma"]
    assert slipped["sigma"] == pytest.approx(clean["sigma"], rel=0.1)


def test_a_higher_degree_fits_better_but_predicts_worse_and_the_bound_changes_the_winner():
    bounded = facts("overfitting")
    free = facts("overfitting", lapse="Unbounded")
    assert (np.diff([each["fitted"] for each in bounded]) <= 0).all()
    assert bounded[-1]["polynomial"] > 5 * bounded[2]["polynomial"]
    assert bounded[0]["Weibull"] < bounded[0]["Gaussian"] < free[0]["Weibull"]


def test_a_constant_variance_misses_the_trials_where_the_spread_is_large():
    flat, *_, steep = facts("spread")
    assert steep["constant"] > 0.2 and steep["modelled"] < 0.09 and flat["constant"] < 0.1
    assert steep["percent"] == pytest.approx(100 * np.expm1(0.6), rel=0.2)
