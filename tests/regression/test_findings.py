"""What is said must follow from what was found, however the model is written."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

from psycore import certify, fit_regression, verify
from psycore.present import words
from psycore.present.labels import ColumnLabel, Labels, LevelLabel


def design(seed):
    """A random experiment, with its family and the terms of its model."""
    rng = np.random.default_rng(seed)
    n = 360
    data = pd.DataFrame({"id": np.arange(n) % 12, "a": rng.choice(["p", "q"], n), "b": rng.choice(["k", "l", "m"], n)})
    data["x"] = rng.uniform(1, 4, n) * 10.0 ** rng.integers(-3, 4)
    sizes = rng.choice([0, 0.3, -0.6], 4)
    z, second = stats.zscore(data["x"]), data["a"] == "q"
    eta = rng.normal(0, 0.6, 12)[data["id"]] + sizes @ [second, data["b"] == "m", z, second * z]
    family = ["gaussian", "binomial", "negative-binomial", "ordinal", "ex-gaussian", "gaussian"][seed % 6]
    data["y"] = {
        "gaussian": eta + rng.normal(size=n),
        "binomial": rng.random(n) < expit(eta + 1),
        "negative-binomial": rng.poisson(np.exp(eta / 2 + 1) * rng.gamma(3, 1 / 3, n)),
        "ordinal": np.digitize(eta + rng.logistic(size=n), [-1, 0, 1.5]),
        "ex-gaussian": eta + rng.normal(size=n) + rng.exponential(2, n),
    }[family]
    if seed % 5 == 4:
        data = data[~second | (data["b"] != "k")]
    terms = [["a", "x"], ["b", "a"], ["log(x)", "a"], ["a", "b", "x"], ["a", "b"]][seed % 5]
    return data, family, terms, rng.choice([" * ", " * ", " + "])


def numbers(finding):
    return [finding.p, abs(finding.estimate)]


@pytest.mark.parametrize("seed", range(30))
def test_sentence_cards_tests_and_contrasts_agree_however_the_model_is_written(seed):
    data, family, terms, sign = design(seed)
    fit = fit_regression(data, f"y ~ {sign.join(terms)} + (1 | id)", family=family)
    report, anova = fit.report(), fit.anova()
    assert report.answer == report.findings[0].sentence and report.findings[0].about == re.sub(
        r"log\((.)\)", r"\1", terms[0]
    )
    tests = {":".join(sorted(re.sub(r"log\((.)\)", r"\1", term).split(":"))): p for term, p in anova["p"].items()}
    cards = [card[1:4] for card in report.headlines]
    for place, finding in enumerate(report.findings):
        if finding.obstacle:
            assert "cannot be tested" in finding.sentence and "evidence" not in finding.sentence
            continue
        assert ("no clear evidence" in finding.sentence) == (finding.p >= 0.05)
        assert words.test(*finding.test, finding.p) in finding.sentence
        assert finding.sentence.split(words.p_value(finding.p))[0] in report.paragraph
        if "any such effect" not in finding.sentence:
            assert finding.p == pytest.approx(tests[finding.about], rel=1e-4)
        if not np.isnan(finding.estimate):
            assert finding.lower < finding.estimate < finding.upper
            assert (finding.lower > 0 or finding.upper < 0) == (finding.p < 0.05)
            assert place or (finding.estimate, finding.lower, finding.upper) in cards
            if finding.p < 0.05 and ":" not in finding.about:
                assert bool(re.search(" was higher | rose ", finding.sentence)) == (finding.estimate > 0)
        if finding.about == "a" and not np.isnan(finding.estimate):
            shown = report.tables["Contrasts of a"].iloc[0]
            assert [shown["a"], shown["b"]] == ["q", "p"] and "q − p = " in finding.sentence
            assert_allclose(
                shown[["estimate", "lower", "upper", "p"]].to_numpy(float),
                [finding.estimate, finding.lower, finding.upper, finding.p],
                rtol=1e-6,
            )

    recoded = {"contrasts": "sum", "levels": {"a": ["q", "p"], "b": ["m", "k", "l"]}}
    other = fit_regression(data, f"y ~ 0 + {sign.join(terms[::-1])} + (1 | id)", family=family, **recoded)
    again = {finding.about: numbers(finding) for finding in other.report().findings}
    assert set(again) == {finding.about for finding in report.findings}
    for finding in report.findings:
        assert_allclose(again[finding.about], numbers(finding), rtol=5e-3, atol=1e-6)


def test_a_difference_is_the_paired_t_test_of_the_later_level_less_the_earlier(crossed):
    wide = crossed.pivot_table("y", "subject", "a")
    paired = stats.ttest_rel(wide["b"], wide["a"])
    found = fit_regression(crossed, "y ~ a + (a | subject)").report().findings[0]
    assert_allclose([found.p, found.lower, found.upper], [paired.pvalue, *paired.confidence_interval()], rtol=1e-4)


def test_a_u_shape_is_an_effect_however_it_is_written(crossed):
    data = crossed.assign(y=crossed["y"] + crossed["x"] ** 2)
    p = [fit_regression(data, f"y ~ {terms}").report().findings[0].p for terms in ("x + I(x^2)", "poly(x, 2)")]
    assert p[0] < 1e-10 and p[1] == pytest.approx(p[0])


def test_a_copied_predictor_cannot_be_tested(crossed):
    report = fit_regression(crossed.assign(copy=crossed["a"]), "y ~ a + copy").report()
    assert all(finding.obstacle for finding in report.findings) and "cannot be tested" in report.answer


def test_nested_factors_get_the_means_of_their_own_levels(crossed):
    data = crossed.assign(
        kind=crossed["a"] + np.where(crossed["a"] == "a", crossed["b"], (crossed.index % 3).astype(str))
    )
    cells = data.groupby(["a", "kind"])["y"].mean()
    for formula in ("y ~ a / kind", "y ~ a + kind"):
        fit = fit_regression(data, formula)
        assert_allclose(fit.marginal_means("a").means["estimate"], cells.groupby("a").mean())
        assert_allclose(fit.marginal_means("kind").means["estimate"], cells)
        first, second = fit.report().findings
        assert first.p == pytest.approx(fit.marginal_means("a").contrasts["p"][0])
        assert second.test.df[0] == 3 and "kind within a" in second.sentence


@pytest.mark.parametrize(
    ("outcome", "back"),
    [("log(y)", np.exp), ("I(-1000 / y)", lambda value: -1000 / value), ("sqrt(y + 1)", lambda value: value**2 - 1)],
)
def test_a_transformed_outcome_has_means_in_its_own_units(crossed, outcome, back):
    fit = fit_regression(crossed.assign(y=500 + 30 * crossed["y"]), f"{outcome} ~ a + (1 | subject)")
    ends = ["estimate", "lower", "upper"]
    assert_allclose(fit.marginal_means("a", scale="response").means[ends], back(fit.marginal_means("a").means[ends]))


def test_a_step_lies_within_the_data(crossed):
    data = crossed.assign(x=0.05 + crossed["x"] / 100, yes=crossed["y"] > 0)
    fit = fit_regression(data, "y ~ x")
    assert "for each 0.01 of x" in fit.report().answer
    assert fit.report().findings[0].estimate == pytest.approx(fit.coefficients["estimate"]["x"] / 100)
    logistic = fit_regression(data, "yes ~ x", family="binomial")
    ends = np.array(re.search(r"from x = ([\d.]+) to ([\d.]+)", logistic.report().answer).groups(), float)
    assert data["x"].min() < ends[0] < ends[1] < data["x"].max()
    change = np.diff(logistic.predict(pd.DataFrame({"x": ends}))["mean"])[0]
    assert logistic.report().findings[0].estimate == pytest.approx(change, rel=0.02)


def test_an_effect_in_the_tail_is_found_in_the_mean_and_in_tau_but_not_in_the_bulk():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"cond": np.tile(["easy", "hard"], 2000)})
    data["rt"] = rng.normal(400, 40, 4000) + rng.exponential(np.where(data["cond"] == "hard", 160, 100))
    fit = fit_regression(data, "rt ~ cond", family="ex-gaussian", parameters={"tau": "cond"})
    found, share = fit.report().findings, fit_regression(data, "rt ~ cond").variance_explained["marginal"]
    assert fit.variance_explained["marginal"] == pytest.approx(share, rel=0.05)
    assert [(each.about, each.p < 0.05) for each in found] == [("cond", True), ("mu: cond", False), ("tau: cond", True)]
    assert found[0].estimate == pytest.approx(data.groupby("cond")["rt"].mean().diff().iloc[1], abs=0.5)


def test_slopes_that_the_model_holds_equal_have_no_contrasts(crossed):
    assert fit_regression(crossed, "y ~ a + x").simple_slopes("x", by="a").contrasts.empty


def test_own_weights_give_the_trend(crossed):
    data = crossed.assign(dose=crossed.index % 3)
    trend = fit_regression(data, "y ~ C(dose)").contrast("dose", [-0.5, 0, 0.5])
    assert trend["estimate"].iloc[0] == pytest.approx(np.polyfit(data["dose"], data["y"], 1)[0])


def test_sentences_use_the_labels(crossed):
    prime = ColumnLabel(name="prime", levels=(LevelLabel(value="b", name="unrelated"),))
    labels = Labels(columns={"y": ColumnLabel(name="RT", unit="ms"), "a": prime})
    answer = fit_regression(crossed, "y ~ a + (1 | subject)").labelled(labels).report().answer
    assert re.match(
        r"Mean RT was higher for prime unrelated \(\S+ ms\) than for prime a .*unrelated − a = \S+ ms", answer
    )


def test_changing_a_returned_table_changes_nothing_else(crossed):
    fit = fit_regression(crossed, "y ~ x + (1 | subject)")
    before = repr(fit)
    for table in (fit.coefficients, fit.group_effects["subject"], fit.random_covariance["subject"], fit.residuals):
        table.iloc[:, 0] = 0.0
    assert repr(fit) == before and verify(certify(fit), crossed).valid


def test_the_interval_of_a_large_difference_in_ratings_is_as_wide_as_that_of_their_means():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"a": ["u", "v"] * 300})
    data["y"] = np.digitize(2.5 * (data["a"] == "v") - 1.2 + rng.logistic(size=600), [-2, -1, 0, 1, 2])
    found = fit_regression(data, "y ~ a", family="ordinal").report().findings[0]
    plain = stats.ttest_ind(data["y"][1::2], data["y"][::2]).confidence_interval()
    assert found.upper - found.lower == pytest.approx(plain.high - plain.low, rel=0.06)


@pytest.mark.parametrize(("sd", "said"), [(0.1, False), (3, True)])
def test_a_sentence_says_so_where_a_typical_person_is_not_the_average(sd, said):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"id": np.arange(800) // 20, "a": ["u", "v"] * 400})
    data["y"] = rng.binomial(1, expit(2 + rng.normal(0, sd, 40)[data["id"]] - (data["a"] == "v")))
    report = fit_regression(data, "y ~ a + (1 | id)", family="binomial").report()
    assert ("for a typical id" in report.answer) == said
    assert (abs(report.tables["Marginal means of a"]["estimate"].iloc[0] - data["y"][::2].mean()) > 0.03) == said


def test_equal_means_are_not_written_to_twelve_digits():
    data = pd.DataFrame({"a": ["u", "v"] * 3, "y": [0.1, 0.3, 0.2, 0.2, 0.3, 0.1 + 1e-10]})
    assert "a u (0.2000) and a v (0.2000)" in fit_regression(data, "y ~ a").report().answer


def test_cautions_name_terms_by_their_labels(crossed):
    labels = Labels(columns={"copy": ColumnLabel(name="Second")})
    (caution,) = fit_regression(crossed.assign(copy=crossed["a"]), "y ~ a + copy").cautions
    assert "'Second[b]'" in labels.quoted(caution.text)


def test_on_a_bent_scale_a_value_at_the_mean_of_a_number_is_not_called_an_average(crossed):
    data = crossed.assign(yes=crossed["y"] > 0)
    assert "This is the average over x" in fit_regression(data, "y ~ a * x").report().answer
    assert "This holds at the mean of x." in fit_regression(data, "yes ~ a + x", family="binomial").report().answer
    answer = fit_regression(data, "yes ~ a * b * x", family="binomial").report().answer
    assert "This is the average over b, and holds at the mean of x" in answer
