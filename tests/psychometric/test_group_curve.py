"""One curve for all observers."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import psycore
from psycore.mixed.families.base import Observed
from psycore.models.psychometric.counts import Axis
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.group import fitting
from psycore.models.psychometric.group.family import CurveFamily
from psycore.models.psychometric.simulate import Observer
from psycore.models.psychometric.spec import CurveSpec
from psycore.present.labels import ColumnLabel, Labels, LevelLabel

LEVELS = np.linspace(2, 8, 7)
TYPICAL = Observer(5, 0.7, 0.03, 0.03)


def experiment(observer=TYPICAL, people=10, shifts=(0, 0.5), factor=1.0, levels=LEVELS, trials=30, seed=0):
    """Each condition moves the midpoint by its shift; the second also multiplies the JND."""
    rng, parts = np.random.default_rng(seed), []
    for who in range(people):
        midpoint, jnd = rng.normal(observer.midpoint, 0.3), observer.jnd * np.exp(rng.normal(0, 0.2))
        for cond, shift in enumerate(shifts, 1):
            own = observer._replace(midpoint=rng.normal(midpoint + shift, 0.1), jnd=jnd * factor ** (cond == 2))
            parts.append(own.counts(levels, trials, rng).assign(id=who, cond=cond))
    return pd.concat(parts, ignore_index=True)


def fitted(data, **choices):
    return psycore.fit_psychometric(data, "level", "k", trials="n", participant="id", **{"by": ["cond"]} | choices)


def covers(row, truth):
    return row["lower"] < truth < row["upper"]


@pytest.fixture(scope="module")
def ordinary():
    return fitted(experiment(factor=1.5), standard=5)


@pytest.mark.parametrize("form", ["sigmoid", "bell", "window"])
@pytest.mark.parametrize(("guess", "sigmoid", "other_way"), [("lapse", "gauss", False), ("free", "gumbel", True)])
def test_the_familys_derivatives_equal_differences(form, guess, sigmoid, other_way):
    spec = CurveSpec(stimulus="x", response="k", form=form, guess=guess, sigmoid=sigmoid)
    shape = CurveForm.of(spec, other_way and form != "sigmoid")
    family = CurveFamily("identity", shape, Axis(False, 5, 3), ("x", "way"), np.zeros(0))
    given = LEVELS, np.full(7, -1.0 if other_way else 1.0)
    observed = Observed(np.array([1.0, 3, 8, 12, 9, 4, 0]), np.full(7, 12.0), given)
    eta = np.array([4.8, 0.9, -0.2, 0.1][: 2 * shape.edges] + [-2, -3][: len(shape.free)])[:, None]
    terms = family.terms(eta, observed)
    chance = shape.chances(family.curve(eta, given[1][:1]), (LEVELS - 5) / 3)[0]
    assert_allclose(terms.log_density + family.constant(observed), stats.binom.logpmf(observed.y, 12, chance))
    for i, step in enumerate(1e-6 * np.eye(len(eta))[:, :, None]):
        up, down = family.terms(eta + step, observed), family.terms(eta - step, observed)
        assert_allclose(terms.score[i], (up.log_density - down.log_density) / 2e-6, atol=1e-5)
        assert_allclose(terms.weight[i], (np.array(down.score) - up.score)[i:] / 2e-6, atol=1e-5)


def test_with_one_slope_and_no_lapses_it_is_a_probit_mixed_model():
    data, method = experiment(), {"quadrature_points": 1, "df": "asymptotic"}
    formulas = {"midpoint": "cond + (1 | id)", "sigma": "1"}
    ours = psycore.fit_group_curve(data, "level", "k", trials="n", guess=0, lapse=0, parameters=formulas, **method)
    glmm = psycore.fit_regression(
        data, "cbind(k, n - k) ~ level + cond + (1 | id)", family="binomial", link="probit", **method
    )
    intercept, slope, effect = glmm.coefficients["estimate"]
    assert ours.log_likelihood == pytest.approx(glmm.log_likelihood, abs=1e-4)
    assert_allclose(ours.coefficients["estimate"], [-intercept / slope, -effect / slope], atol=1e-3)
    assert ours.parameter_coefficients["sigma"]["estimate"].item() == pytest.approx(-np.log(slope), abs=1e-3)


def test_means_and_differences_agree_and_cover_the_truth(ordinary):
    pse, jnd, weber = (ordinary.group(name) for name in ("pse", "jnd", "weber"))
    assert pse.contrasts["estimate"].item() == pytest.approx(np.diff(pse.means["estimate"]).item())
    assert jnd.contrasts["estimate"].item() == pytest.approx(jnd.means["estimate"]["2"] / jnd.means["estimate"]["1"])
    assert_allclose(weber.means[["estimate", "lower"]], jnd.means[["estimate", "lower"]] / 5)
    assert covers(pse.contrasts.iloc[0], 0.5) and covers(jnd.contrasts.iloc[0], 1.5) and covers(jnd.means.iloc[0], 0.7)
    assert pse.tests["p"].item() == pytest.approx(pse.contrasts["p"].item())
    assert np.ptp(pse.shrunk) < np.ptp(ordinary.curves["pse"])


def test_a_threshold_is_where_the_typical_curve_reaches_its_proportion(ordinary):
    for place, level in enumerate(ordinary.group(proportion=0.8).means["estimate"]):
        assert ordinary.group_curve.band(place, np.array([level]))[0] == pytest.approx(0.8)


def test_the_plain_test_is_a_paired_t_test_of_own_estimates(ordinary):
    own = np.log(ordinary.curves.pivot(index="id", columns="cond", values="jnd"))
    theirs, (ours,) = stats.ttest_rel(own[2], own[1]), ordinary.plain_test("jnd").effects
    assert_allclose([ours.p, ours.lower, ours.upper], [theirs.pvalue, *np.exp(theirs.confidence_interval())])


def test_the_answer_waits_for_no_observer_and_is_a_value():
    fit = fitted(experiment(people=4))
    report = fit.report()
    assert [finding.about for finding in report.findings] == ["pse: cond", "jnd: cond", "pse", "jnd"]
    assert "members" not in fit.later
    means, table = fit.group().means, fit.curves
    means["estimate"] = table["pse"] = 0
    again = pickle.loads(pickle.dumps(fit))
    assert again.report().answer == report.answer and again.curves["pse"].min() > 3


def test_sentences_use_the_labels_and_name_the_direction(ordinary):
    cond = ColumnLabel(name="Cue", levels=(LevelLabel(value="2", name="late"),))
    report = ordinary.labelled(Labels(columns={"cond": cond, "level": ColumnLabel(unit="ms")})).report()
    assert "the PSE is higher in Cue late (5." in report.answer and " ms) than in Cue 1 (" in report.answer
    assert "The geometric mean JND is larger in Cue late" in report.paragraph
    backwards = fitted(experiment(factor=1.5), levels={"cond": [2, 1]}).report().findings[0]
    assert "is lower in cond 1" in backwards.sentence
    assert backwards.estimate == pytest.approx(-report.findings[0].estimate, abs=1e-3)
    assert "no clear evidence" in fitted(experiment(shifts=(0, 0))).report().answer


def test_units_and_the_counted_response_change_nothing(ordinary):
    data = experiment(factor=1.5)
    other = fitted(data.assign(level=100 + 1e-3 * data["level"], k=30 - data["k"]).iloc[::-1])
    assert_allclose(
        1e3 * other.group().contrasts[["estimate", "se"]], ordinary.group().contrasts[["estimate", "se"]], rtol=2e-3
    )
    assert other.group("jnd").contrasts["p"].item() == pytest.approx(
        ordinary.group("jnd").contrasts["p"].item(), rel=0.02
    )


def test_two_factors_get_main_effects_and_an_interaction():
    data = experiment(people=6, shifts=(0, 0.5, 1, 0, 0.5, 1), trials=15)
    data = data.assign(a=(data["cond"] - 1) % 3, b=(data["cond"] - 1) // 3)
    fit = fitted(data, by=["a", "b"])
    p = {finding.about: finding.p for finding in fit.report().findings}
    assert p["pse: a"] < 1e-3 and p["pse: b"] > 0.05 and p["pse: a:b"] > 0.05
    assert "depends on a, F(2, " in fit.report().answer
    assert_allclose(
        fit.group(by=["b"]).means["estimate"], fit.group().means["estimate"].to_numpy().reshape(3, 2).mean(axis=0)
    )
    gap = fitted(data.query("cond != 6"), by=["a", "b"]).report().findings
    assert gap[0].p < 0.01 and "cannot be tested" in next(each for each in gap if each.about == "pse: a:b").sentence


def test_predictors_of_the_trial_and_of_the_person_with_forty_trials_each():
    rng, who = np.random.default_rng(1), np.repeat(np.arange(60), 40)
    x, age = rng.choice(LEVELS, len(who)), rng.uniform(20, 80, 60)[who]
    midpoint = 4 + 0.2 * np.roll(x, 1) + rng.normal(0, 0.4, 60)[who]
    yes = rng.random(len(who)) < 0.02 + 0.96 * special.ndtr((x - midpoint) / np.exp(0.02 * (age - 50)))
    data = pd.DataFrame({"id": who, "x": x, "previous": np.roll(x, 1), "age": age, "yes": yes})
    fit = psycore.fit_psychometric(
        data, "x", "yes", participant="id", predictors=["previous", "age"], quadrature_points=1
    )
    found = {finding.about: finding for finding in fit.report().findings}
    assert 0 < found["pse: previous"].lower < 0.2 < found["pse: previous"].upper
    assert 1 < found["jnd: age"].lower < np.exp(0.02) < found["jnd: age"].upper
    assert fit.n_obs == 2400


@pytest.mark.parametrize(
    ("observer", "choices", "truth"),
    [
        (Observer(5, 0.5, 0.5, 0.02), {"guess": 0.5}, {"threshold": 5, "jnd": 0.5}),
        (Observer(5, 0.5, 0.2, 0.02, sigmoid="logistic"), {"guess": "free", "sigmoid": "logistic"}, {"guess": 0.2}),
        (Observer(5, -0.6, 0.02, 0.02, sigmoid="gumbel"), {"sigmoid": "gumbel"}, {"midpoint": 5, "jnd": 0.6}),
        (Observer(5, 0.25, 0.02, 0.02, window=3), {"form": "window"}, {"centre": 5, "window": 3, "left": 3.5}),
    ],
)
def test_other_tasks_and_shapes_are_recovered(observer, choices, truth):
    fit = fitted(experiment(observer, shifts=(0,), levels=np.linspace(2, 8, 11)), by=[], **choices)
    assert fit.converged and fit.group_curve
    assert all(covers(fit.group(name).means.iloc[0], value) for name, value in truth.items())


def test_a_log_axis_with_blanks_equals_a_linear_one_in_logarithms():
    data = experiment(Observer(5, 0.6, 0.5, 0.02, sigmoid="gumbel"))
    blanks = data.query("level == 2").assign(level=0.0, k=15)
    weibull = fitted(
        pd.concat([data.assign(level=np.exp(data["level"])), blanks]), sigmoid="weibull", guess=0.5, proportion=0.75
    )
    gumbel = fitted(data, sigmoid="gumbel", guess=0.5, proportion=0.75)
    ends = ["estimate", "lower", "upper"]
    assert_allclose(np.log(weibull.group().contrasts[ends]), gumbel.group().contrasts[ends], atol=2e-3)
    assert "geometric mean 75% threshold" in weibull.report().answer


def test_no_lapses_are_an_ordinary_result():
    data = experiment(Observer(5, 0.4))
    free, none = fitted(data), fitted(data, lapse=0)
    assert free.converged and free.group_curve and free.certifiable
    assert free.group("lapse").means["estimate"].max() < 1e-6
    assert_allclose(free.group("jnd").means[["estimate", "se"]], none.group("jnd").means[["estimate", "se"]], rtol=0.01)


@pytest.mark.parametrize(
    ("odd", "said", "flag"),
    [
        (lambda k: 30 + 0 * k, "all the same", "flat"),
        (lambda k: 30 - k, "the other way", "reversed"),
        (lambda k: 15 + k % 2, "do not follow", ""),
    ],
)
def test_an_odd_observer_is_named_and_left_out(odd, said, flag):
    data = experiment(people=6)
    spoiled = data.assign(k=data["k"].where(data["id"] != 3, odd(data["k"])))
    fit, without = fitted(spoiled), fitted(data, leave_out=[3])
    assert fit.report().answer == without.report().answer
    assert "Across 5 observers (without id 3)" in fit.report().answer
    assert any(said in caution.text and "id 3" in caution.text for caution in fit.cautions)
    assert fit.plain_test().n == 5
    if flag:
        assert set(fit.curves.query("id == 3")["flag"]) == {flag}
    if flag == "flat":
        assert fit.curves.query("id == 3")[["pse", "jnd"]].isna().all(axis=None)
    if flag == "reversed":
        assert fitted(spoiled, flip=[3]).report().answer == fitted(data).report().answer


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda data: data.assign(k=np.random.default_rng(1).binomial(30, 0.3 + data["level"] / 500)), "no_trend"),
        (lambda data: data.query("level < 5"), "outside_range"),
        (lambda data: data.assign(k=30 * (data["level"] > 5)), "two_stages"),
    ],
)
def test_a_group_result_that_the_data_do_not_bear_is_doubted(change, code):
    assert code in [caution.code for caution in fitted(change(experiment(people=4, shifts=(0.5,))), by=[]).cautions]


def test_an_observer_with_few_trials_is_not_taken_for_a_guesser():
    data = experiment(people=5, shifts=(0,))
    assert not fitted(data[(data["id"] > 0) | (data["level"] == 5)], by=[]).cautions


def test_participants_numbered_afresh_are_different_people():
    data = experiment(people=12).query("id % 2 + 1 == cond")
    restarted = fitted(data.assign(id=data["id"] // 2), numbered_within=["cond"])
    assert restarted.group().contrasts["design"].item() == "between"
    assert restarted.group().contrasts["p"].item() == pytest.approx(
        fitted(data).group().contrasts["p"].item(), rel=1e-3
    )


def test_a_group_curve_is_certified(ordinary):
    certificate = psycore.certify(ordinary)
    assert psycore.verify(certificate, experiment(factor=1.5).sample(frac=1, random_state=0)).valid


@pytest.mark.parametrize("name", ["bayes", "ml"])
def test_released_certificates_with_odd_observers_verify(name):
    folder = Path(__file__).with_name("format_1")
    assert psycore.verify((folder / f"{name}.json").read_text(), pd.read_csv(folder / "observers.csv")).valid


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ({"width": "1"}, "midpoint, sigma and lapse"),
        ({"midpoint": "k ~ cond"}, "right side"),
        ({"sigma": "level"}, "stimulus"),
    ],
)
def test_bad_formulas_are_explained(parameters, named):
    with pytest.raises(psycore.InputError, match=named):
        psycore.fit_group_curve(experiment(people=3), "level", "k", trials="n", parameters=parameters)


def test_more_lapses_in_one_condition_are_no_larger_jnd():
    careful, careless = (experiment(Observer(5, 0.5, rate, rate), 16, (0,), seed=1) for rate in (0.005, 0.07))
    data = pd.concat([careful, careless.assign(cond=2)])
    assert fitted(data, parameters={"lapse": "1"}).group("jnd").contrasts["p"].item() < 0.01
    fit = fitted(data)
    assert covers(fit.group("jnd").contrasts.iloc[0], 1) and covers(fit.group("lapse").means.iloc[1], 0.07)
    assert "We let the lapse rate vary because that lowered AIC." in fit.report().paragraph


def test_careless_people_do_not_flatten_the_typical_curve_unannounced(monkeypatch):
    careful, careless = (experiment(Observer(5, 0.5, rate, rate), 8, (0,), trials=40) for rate in (0.005, 0.12))
    data = pd.concat([careful, careless.assign(id=careless["id"] + 8)])
    one, freed = (fitted(data, by=[], **choices) for choices in ({"parameters": {"lapse": "1"}}, {}))
    truth = fitted(careful, by=[]).group("jnd").means["estimate"].item()
    assert not covers(one.group("jnd").means.iloc[0], truth) and covers(freed.group("jnd").means.iloc[0], truth)
    assert not freed.cautions

    def failing_if_freed(frame, model, family, fit=fitting.fit_mixed):
        return replace(fit(frame, model, family), converged=model.parameters["lapse"] == "1")

    monkeypatch.setattr(fitting, "fit_mixed", failing_if_freed)
    assert [caution.code for caution in fitted(data, by=[]).cautions] == ["shared_rates"]


def test_a_condition_without_lapses_is_certified():
    never, often = (experiment(Observer(5, 0.4, rate, rate), 6, (0,)) for rate in (0, 0.08))
    data = pd.concat([never, often.assign(cond=2)], ignore_index=True)
    fit = fitted(data)
    assert fit.group("lapse").means["estimate"].iloc[0] < 1e-4
    assert psycore.verify(psycore.certify(fit), data.sample(frac=1, random_state=0)).valid


def test_an_observer_whose_curve_lies_beyond_the_levels_stays_in_where_others_come_near():
    rng, midpoints = np.random.default_rng(0), 7.5 + special.ndtri(np.arange(0.5, 11) / 11) * 1.3
    observers = [Observer(midpoint, 0.5, 0.01, 0.01) for midpoint in midpoints]
    fit = fitted(pd.concat(each.counts(LEVELS, 30, rng).assign(id=who) for who, each in enumerate(observers)), by=[])
    assert fit.group_curve.used.all() and fit.group().means["estimate"].item() == pytest.approx(7.5, abs=0.15)
    assert not (fit.curves["pse"].tail(3) < 8).any()


def test_curves_of_few_trials_keep_their_main_effects():
    data = experiment(people=8, shifts=(0, 0.5, 1, 0, 0.5, 1), trials=2)
    fit = fitted(data.assign(a=(data["cond"] - 1) % 3, b=(data["cond"] - 1) // 3), by=["a", "b"])
    assert fit.group_curve.formulas.of["sigma"] == "a * b + (1 || id)" and fit.group().tests["p"]["a"] < 0.05


def test_differences_between_observers_are_named_in_words(ordinary):
    table = ordinary.report().tables["Differences between observers (SDs and correlations)"]["estimate"]
    covariance = ordinary.random_covariance["id"].to_numpy()
    sds = np.sqrt(covariance.diagonal())
    assert table["SD of the effect of cond (as a contrast) on log sigma"] == pytest.approx(sds[3])
    correlation = table["Correlation of the midpoint with the effect of cond[2] on the midpoint"]
    assert correlation == pytest.approx(covariance[0, 1] / sds[0] / sds[1])


def test_a_small_variable_group_is_judged_as_by_welchs_test():
    rng, midpoints = np.random.default_rng(0), [np.linspace(4.8, 5.2, 12), np.array([4.2, 5.2, 6, 7])]
    people = [(cond, midpoint) for cond, group in enumerate(midpoints) for midpoint in group]
    parts = (
        Observer(midpoint, 0.4, 0.02, 0.02).counts(np.linspace(2, 9, 11), 40, rng).assign(id=who, cond=cond)
        for who, (cond, midpoint) in enumerate(people)
    )
    fit = fitted(pd.concat(parts))
    ours, welch = fit.group().contrasts.iloc[0], stats.ttest_ind(*midpoints, equal_var=False)
    sds = fit.report().tables["Differences between observers (SDs and correlations)"]["estimate"]
    assert sds["SD of the midpoint in cond 1"] == pytest.approx(midpoints[1].std(), rel=0.1)
    assert_allclose([ours["p"], ours["df"]], [welch.pvalue, welch.df], rtol=0.2)


def test_the_band_of_a_forced_choice_stays_above_chance():
    fit = fitted(experiment(Observer(5, 0.4, 0.5, 0.02), people=4), guess=0.5)
    assert fit.group_curve.band(0, np.linspace(2, 8, 50)).min() == 0.5
