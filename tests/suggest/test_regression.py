"""What a regression is by default, and that nothing given is changed."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks import regression_defaults as designs
from benchmarks.regression_defaults import crossed, effects, latent
from psycore import InputError, fit_regression, suggest
from psycore.core.choices import plain
from psycore.formula.parser import quoted
from psycore.formula.terms import read_formula
from psycore.models.regression.suggest import simpler_formula
from tests.odd_tables import odd_table


@pytest.fixture(scope="module")
def words():
    rng = np.random.default_rng(0)
    data = crossed(rng, 12, 1, item=[f"w{number}" for number in range(40)]).rename(columns={"participant": "subject"})
    number = data["item"].str[1:].astype(int)
    data["prime"] = np.where((number // 2 + data["subject"]) % 2, "related", "unrelated")
    data["freq"] = np.where(number % 2, "high", "low")
    data["rt"] = 600 + effects(rng, data, 40, "subject") + effects(rng, data, 30, "item") + rng.normal(0, 50, 480)
    return data.assign(acc=rng.binomial(1, 0.9, 480), log_rt=np.log(data["rt"]))


def advised(data, **given):
    return suggest(data, "regression", **given)


def formula(data, **given):
    return advised(data, **given).choices["formula"]


def test_with_nothing_given_the_design_is_found(words):
    assert formula(words) == "rt ~ prime * freq + (prime * freq | subject) + (prime | item)"
    assert advised(words).roles["kind"] == "reaction_time"
    assert formula(words.sample(frac=1, random_state=0)) == formula(words)


def test_what_is_given_is_kept(words):
    given = {"outcome": "acc", "predictors": ["freq", "prime"], "interactions": [], "items": [], "link": "probit"}
    advice = advised(words, **given, slopes={"subject": [["prime"]]}, reference={"freq": "low"}, positive=0)
    assert advice.choices["formula"] == "acc ~ freq + prime + (1 | subject) + (1 | subject:prime)"
    assert advice.choices["levels"] == {"freq": ["low", "high"], "acc": ["1", "0"]}
    assert (advice.choices["family"], advice.choices["link"]) == ("binomial", "probit")
    assert [caution.code for caution in advice.cautions] == ["missing_slopes"]
    assert formula(words, predictors=["prime"], participant=None, items=[]) == "rt ~ prime"
    assert formula(words, predictors=["prime"], cluster="subject") == "rt ~ prime"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"outcom": "rt"}, "no choice 'outcom'"),
        ({"predictors": ["primed"]}, "no column 'primed'"),
        ({"outcome": "rt", "predictors": ["rt"]}, "also a predictor"),
        ({"predictors": ["prime"], "interactions": [["prime", "freq"]]}, "no predictor"),
        ({"variances": ["prime"]}, "no factor between participants"),
        ({"kind": "time"}, "kind"),
    ],
)
def test_what_cannot_apply_is_refused(words, given, message):
    with pytest.raises(InputError, match=message):
        advised(words, **given)


def test_a_typed_formula_is_kept_and_its_omissions_are_named(words):
    advice = advised(words, formula="acc~prime + (1|subject)")
    assert (advice.choices["formula"], advice.choices["family"]) == ("acc~prime + (1|subject)", "binomial")
    slopes, items = (caution.text for caution in advice.cautions)
    assert "'prime' could have a random slope by 'subject'" in slopes and "Add (1 | item)" in items
    assert not advised(words, formula="rt ~ prime + (1 | subject) + (1 | subject:prime) + (prime | item)").cautions


def test_a_typed_formula_tells_people_apart_once_that_is_answered(words):
    data = pd.concat([words.assign(study="A"), words.assign(study="B")])
    (question,) = advised(data, formula="rt ~ 1 + (1 | subject)").questions
    assert question.answers[0].advice.choices["formula"] == "rt ~ 1 + (1 | study:subject)"
    assert not advised(data, formula="rt ~ 1 + (1 | study:subject)").questions


def test_a_saved_analysis_opens_as_it_was(words):
    data = pd.concat([words.assign(study="A"), words.assign(study="B", rt=words["rt"].mask(words["acc"] == 0, -999))])
    data["code"] = data["trial"] % 3
    fit = fit_regression(data, "rt ~ code + (1 | subject)")
    advice = advised(data, **plain(fit.spec))
    assert advice.choices == plain(fit.spec) and not advice.questions
    assert "placeholder:rt:-999" in [caution.code for caution in advice.cautions]


@pytest.mark.parametrize(
    ("name", "values", "effect", "factor"),
    [
        ("c", [1, 2, 3], [0, 0, 0], True),
        ("c", [11, 12, 21, 22], [0, 0, 0, 0], True),
        ("soa", [100, 200, 400], [0, 1, 3], False),
        ("c", list(range(10)), list(range(10)), False),
        ("c", [10, 20, 30, 40, 50], [0, 0, 2, 0, 0], True),
        ("c", [10, 20, 30, 40, 50, 60], [0, 5, 5, 5, 5, 5], False),
    ],
)
def test_codes_are_factors_and_quantities_are_lines_unless_they_bend(name, values, effect, factor):
    rng = np.random.default_rng(0)
    data = crossed(rng, 10, 5, **{name: values})
    data["y"] = data[name].map(dict(zip(values, effect, strict=True))) + latent(rng, data) + rng.normal(size=len(data))
    assert (name in advised(data, outcome="y", predictors=[name]).choices["levels"]) == factor
    assert not advised(data, outcome="y", predictors=[name], factors=[]).choices["levels"]


@pytest.mark.parametrize(
    ("draw", "family"),
    [
        (lambda rng, n: rng.integers(1, 8, n), "ordinal"),
        (lambda rng, n: rng.integers(-3, 4, n), "ordinal"),
        (lambda rng, n: rng.choice(["long", "short"], n), "binomial"),
        (lambda rng, n: rng.poisson(1.5, n), "poisson"),
        (lambda rng, n: rng.negative_binomial(1, 0.25, n), "negative-binomial"),
        (lambda rng, n: rng.integers(0, 101, n), "gaussian"),
        (lambda rng, n: rng.normal(100, 15, n).round(), "gaussian"),
    ],
)
def test_the_family_follows_from_the_values(words, draw, family):
    data = words.assign(y=draw(np.random.default_rng(1), len(words)))
    assert advised(data, outcome="y", predictors=["prime"]).choices["family"] == family


def test_a_total_that_is_no_number_of_trials_is_not_counted_out_of(words):
    data = words.assign(gaze=words["rt"].round(), total_time=words["rt"].round() + 100)
    assert formula(data, outcome="gaze", predictors=[]).startswith("gaze ~")


def test_bulk_or_tail_gives_the_tail_the_predictors_too(words):
    symmetric = advised(words, predictors=["prime"], tail=True)
    assert not symmetric.choices["parameters"] and [caution.code for caution in symmetric.cautions] == ["no_tail"]
    skewed = words.assign(rt=words["rt"] + np.random.default_rng(0).exponential(100, len(words)))
    choices = advised(skewed, predictors=["prime"], tail=True).choices
    assert choices["family"] == "ex-gaussian" and choices["parameters"]["tau"] == "prime + (prime | subject)"


def test_slopes_stop_where_no_rows_are_left_for_the_error():
    rng = np.random.default_rng(0)
    data = crossed(rng, 20, 1, a=["u", "v"], b=["k", "l"]).assign(y=rng.normal(size=80))
    assert formula(data, predictors=["a", "b"]) == "y ~ a * b + (a + b | participant)"
    many = crossed(rng, 40, 2, a=list("abcd"), b=list("klmn")).assign(y=rng.normal(size=1280))
    assert formula(many, predictors=["a", "b"]) == "y ~ a * b + (a + b | participant) + (1 | participant:a:b)"


@pytest.mark.parametrize(
    ("design", "expected"),
    [
        (designs.numbered_conditions, "y ~ bedingung + (bedingung | kennung)"),
        (designs.numbered_pictures, "y ~ emotion + (emotion | participant) + (1 | bild)"),
        (designs.counterbalanced_targets, "y ~ prime + (prime | participant) + (prime | target)"),
        (designs.whole_classes, "y ~ method + (1 | participant) + (1 | klas)"),
        (designs.patients_by_condition, "y ~ group * cond + (0 + group + group:cond | participant)"),
        (designs.counts_between, "y ~ group + (1 | participant)"),
        (designs.hits_out_of_forty, "cbind(y, n - y) ~ cond + (1 | participant)"),
        (designs.latin_square_in_fixed_order, "y ~ cond + (cond | participant) + (cond | nr)"),
        (designs.faces_in_four_views, "y ~ age + (age | participant) + (1 | image) + (1 | model)"),
        (designs.schools_of_unequal_size, "y ~ method + (0 + method || participant) + (1 | skola)"),
        (designs.labs_with_effects_of_their_own, "y ~ cond + (cond | participant) + (cond | lab)"),
        (designs.one_observer_in_blocks, "y ~ cond + (1 | block)"),
        (designs.six_levels_in_twelve_people, "y ~ cond + (1 | participant) + (1 | participant:cond)"),
        (designs.weekly_scores_with_own_trends, "y ~ week + (1 | participant) + (0 + centre(week) | participant)"),
    ],
)
def test_each_design_gets_its_random_terms(design, expected):
    made = design(np.random.default_rng(0))
    assert formula(made.data, **made.given) == expected


def test_unequal_groups_are_compared_by_welchs_test():
    rng = np.random.default_rng(0)
    data, more = designs.patients(crossed(rng, 20, 20), 5)
    made = designs.experiment(data, more * latent(rng, data) + rng.normal(size=400), "group")
    means = made.data.groupby("participant")["y"].mean()
    welch = stats.ttest_ind(means[:5], means[5:], equal_var=False)
    assert designs.p_value(made) == pytest.approx(welch.pvalue, abs=0.01)


def test_the_simpler_model_tests_alike_in_any_coding_and_origin():
    rng = np.random.default_rng(3)
    data = crossed(rng, 10, 4, cond=["u", "v", "w"], x=[1.0, 2.0, 4.0])
    data["y"] = latent(rng, data, "cond") + rng.normal(size=len(data))
    results = []
    for table, choices in [
        (data, {}),
        (data, {"contrasts": "sum"}),
        (data.assign(x=1000 + 60 * data["x"]), {"levels": {"cond": ["w", "u", "v"]}}),
    ]:
        fit, steps = fit_regression(table, "y ~ cond * x + (cond * x | participant)", **choices), []
        while fit.singular:
            steps.append(simpler_formula(fit))
            fit = fit_regression(table, steps[-1], **choices)
        results.append((steps, fit.anova()["p"].tolist()))
    assert results[0][0]
    for steps, p in results[1:]:
        assert steps == results[0][0] and p == pytest.approx(results[0][1], abs=1e-4)


@pytest.mark.parametrize("seed", range(40))
def test_an_odd_table_gets_advice_or_a_message(seed):
    data, names = odd_table(seed)
    picked = {"outcome": names[["y", "yes", "count"][seed % 3]], "predictors": [names["x"], names["factor"]]}
    typed = {"formula": f"{quoted(names['count'])} ~ {quoted(names['x'])} + (1 | {quoted(names['group'])})"}
    for given in ({}, picked, picked | {"participant": names["group"]}, typed):
        try:
            advice = advised(data, **given)
        except InputError as error:
            assert not given and "No column can be an outcome" in str(error)
        else:
            assert set(read_formula(advice.choices["formula"]).columns) <= set(data.columns)
            assert json.loads(json.dumps(advice.roles)) == advice.roles


def test_five_experiments_with_many_slopes_get_a_model_that_can_be_fitted():
    rng = np.random.default_rng(0)
    data = crossed(rng, 80, 2, load=["low", "mid", "high"], duration=[0.5, 0.8, 1.1, 1.4, 1.7])
    data["experiment"] = "E" + (data["participant"] % 5).astype(str)
    data["y"] = data["duration"] + effects(rng, data, 0.3, "participant") + rng.normal(0, 0.2, len(data))
    advice = suggest(data, "regression", outcome="y", predictors=["load", "duration", "experiment"])
    assert fit_regression(data, **advice.choices).converged
    assert [each.code for each in advice.cautions] == ["shared_variances"]
    assert suggest(data, "regression", outcome="y", predictors=["load", "experiment"]).roles["variances"]


def test_valence_in_words_is_not_taken_for_the_outcome():
    data = pd.DataFrame({"y": np.random.default_rng(0).normal(size=60), "valence": ["bad", "good", "neutral"] * 20})
    assert suggest(data, "regression").roles["outcome"] == "y"
