"""The frame that the lessons share, and each one's claim in every one of several sets of samples."""

import itertools
import re
from functools import cache

import numpy as np
import plotly.graph_objects as go
import pytest

from psycore import seminar
from psycore.seminar.animation import animate

SAMPLES = range(3)  # each is itself hundreds of simulated experiments


@cache
def scene(name, sample=0, **settings):
    return seminar.lesson(name).scene(sample, **settings)


def facts(name, sample, key, **settings):
    return np.array([position.facts[key] for position in scene(name, sample, **settings).positions])


def numbers(sentence):
    return [float(each) for each in re.findall(r"-?\d*\.?\d+", sentence.replace("−", "-").replace(",", ""))]


@pytest.mark.parametrize("name", seminar.NAMES)
def test_every_setting_gives_valid_frames_of_one_shape(name):
    lesson = seminar.lesson(name)
    assert len(lesson.controls) <= 2 and lesson.question.endswith("?")
    for settings in [{}, *({control.name: option} for control in lesson.controls for option in control.options[1:])]:
        found = scene(name, 1, **settings)
        assert len({tuple(trace["type"] for trace in itertools.chain(*each.traces)) for each in found.positions}) == 1
        assert [found.nearest(each.label) for each in found.positions] == list(range(len(found.positions)))
        assert not any(re.search(r"\b(nan|inf)\b|—|∞", each.takeaway) for each in found.positions)
    assert len(go.Figure(animate(found._replace(positions=found.positions[:2]), 0, large=True).to_dict()).frames) == 2


def test_a_position_from_another_sample_or_a_garbled_link_finds_a_place():
    found = scene("least_squares")
    assert found.positions[found.nearest("1.19")].label == "1.2"
    assert found.nearest("") == found.nearest("steep") == found.start


@pytest.mark.parametrize("noise", ["Low", "High"])
def test_least_squares_says_what_its_picture_shows(noise):
    for sample in range(40):
        raw, centred = (scene("least_squares", sample, noise=noise, centred=way) for way in ("As presented", "Centred"))
        trials = next(trace for trace in raw.positions[0].traces[0] if trace["name"] == "Trials")
        x, y = trials["x"], trials["y"]
        best = np.cov(x, y)[0, 1] / x.var(ddof=1)
        assert len({each.label for each in raw.positions}) == len(raw.positions)
        for one, other in zip(raw.positions, centred.positions, strict=True):
            slope, total, *_, intercept = numbers(one.takeaway)
            exact = one.facts["slope"]
            assert total == pytest.approx(np.sum((y - y.mean() - exact * (x - x.mean())) ** 2), abs=5e-4)
            assert [slope, intercept] == pytest.approx([exact, y.mean() - exact * x.mean()], abs=5e-3)
            assert ("No line does better" in one.takeaway) == np.isclose(exact, best)
            assert numbers(other.takeaway)[-1] == pytest.approx(y.mean(), abs=5e-3)
    table = raw.workings()["The solution of XᵀXβ = Xᵀy"]
    np.testing.assert_allclose(table.iloc[:, [0, 2]], table.iloc[:, [1, 3]])


@pytest.mark.parametrize("sample", SAMPLES)
def test_only_random_slopes_keep_false_positives_near_five_percent(sample):
    pooled, intercepts, slopes = (
        facts("independence", sample, name) for name in ("Pooled OLS", "Random intercepts", "Random slopes")
    )
    assert slopes.max() < 0.08 and slopes[-1] > 0.025 and pooled[-1] > 0.25 and intercepts[-1] > 0.3
    said = numbers(scene("independence", sample).positions[-1].takeaway)[1:]
    assert said == pytest.approx([100 * each[-1] for each in (pooled, intercepts, slopes)], abs=0.5)


@pytest.mark.parametrize("sample", SAMPLES)
def test_partial_pooling_beats_none_always_and_complete_pooling_once_trials_tell_something(sample):
    none, complete, partial = (facts("shrinkage", sample, f"{kind} pooling") for kind in ("No", "Complete", "Partial"))
    assert (partial < none).all() and (partial < complete)[2:].all()
    assert none[3] == pytest.approx(0.2 / np.sqrt(10 * 0.18), rel=0.06)  # σ / √Σx², at ten trials
    assert partial[-1] == pytest.approx(none[-1], rel=0.05)
    said = numbers(scene("shrinkage", sample).positions[3].takeaway)[1:4]
    assert said == pytest.approx([none[3], complete[3], partial[3]], abs=5e-4)


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_pse_follows_mu_and_one_slip_bends_only_the_rigid_fit(sample):
    for vary in ("Trials", "μ", "σ"):
        lower, truth, upper = (facts("pse", sample, key, vary=vary) for key in ("lower", "truth", "upper"))
        assert (lower < truth).all() and (truth < upper).all()
    truth, allowing, rigid, nearer = (
        facts("pse", sample, key, vary="One slip") for key in ("truth", "allowing", "rigid", "nearer")
    )
    assert allowing == pytest.approx(truth, rel=0.12) and rigid[0] == pytest.approx(truth[0], rel=0.06)
    assert rigid[1] > 1.3 * truth[1] and nearer[1] > 0.85
    said = numbers(scene("pse", sample, vary="One slip").positions[1].takeaway)
    assert said[2:4] == pytest.approx([allowing[1], rigid[1]], abs=5e-4)


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_higher_degree_fits_better_but_predicts_worse(sample):
    fitted, held = (facts("overfitting", sample, key) for key in ("fitted", "held out"))
    assert (np.diff(fitted) < 0).all() and (held > fitted).all() and held[-1] > 10 * held[2]
    bounded, free = (facts("overfitting", sample, "Weibull", lapse=way) for way in ("Bounded", "Unbounded"))
    assert 0.15 < free[-1] < bounded[-1] < 0.6
    for position in scene("overfitting", sample).positions:
        polynomial, _, gaussian, weibull = numbers(position.takeaway)[3:]
        assert polynomial + gaussian + weibull == pytest.approx(100, abs=1.5)


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_constant_variance_misses_the_spread_and_a_flat_one_is_never_said_to_change(sample):
    found, constant, modelled = (facts("spread", sample, key) for key in ("found", "constant", "modelled"))
    assert found[0] < 0.12 and found[-1] > 0.95
    assert constant[0] < 0.06 and constant[-1] > 0.15 and modelled.max() < 0.06
    flat, *sloped = (each.takeaway for each in scene("spread", sample).positions)
    assert "does not change" in flat and "false alarm" in flat and "find a change" not in flat
    assert [numbers(each)[0] for each in sloped] == [11, 22, 35, 49, 65]


@pytest.mark.parametrize("participants", ["20", "100"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_each_fork_raises_the_false_positives_however_many_take_part(sample, participants):
    found = scene("forking", sample, participants=participants)
    rates = facts("forking", sample, "rate", participants=participants)
    assert 0.03 < rates[0] < 0.07 and (np.diff(rates) > 0).all() and rates[-1] > 0.5
    for position in found.positions[1:]:
        drawn = np.concatenate([trace["y"] for trace in position.traces[0][1:3]])
        count, smallest, *_ = numbers(position.takeaway)
        assert count == len(drawn) and smallest == pytest.approx(drawn.min(), abs=1e-3)


@pytest.mark.parametrize("sample", SAMPLES)
def test_mean_ratings_mislead_near_an_end_of_the_scale_and_the_ordinal_model_does_not(sample):
    for answers, misled in (("High", True), ("In the middle", False), ("Low", True)):
        t, ordinal = (facts("ratings", sample, key, answers=answers) for key in ("t", "ordinal"))
        assert t[0] < 0.09 and (t[-1] > 0.85 if misled else t.max() < 0.09)
        assert ordinal.min() > 0.015 and ordinal.max() < 0.09
