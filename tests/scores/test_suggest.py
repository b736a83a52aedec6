import numpy as np
import pandas as pd
import pytest

import psycore
from benchmarks.scores_defaults import false_positives
from psycore import InputError
from psycore.core.choices import plain


def advise(data, **given):
    return psycore.suggest(data, "scores", **given)


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"outcome": "correct", "predictors": ["congruency"]}, {"score": "proportion", "by": ["congruency"]}),
        (
            {"outcome": "rt", "predictors": ["spacing", "distractibility"]},
            {"by": ["spacing"], "covariate": "distractibility"},
        ),
        ({"outcome": "rt", "predictors": ["trial", "group"]}, {"score": "slope", "against": "trial", "by": ["group"]}),
        ({"score": "inverse-efficiency", "column": "rt"}, {"against": "correct", "positive": "1"}),
        ({"score": "d-prime", "column": "said", "against": "target", "positive": "no"}, {"signal": "absent"}),
        (
            {"score": "auc", "by": [], "correlate": {"column": "sure"}},
            {"column": "said", "confidence": "sure", "against": "target"},
        ),
        ({"score": "curve", "column": "longer", "against": "level", "by": []}, {"estimate": "pse"}),
        (
            {"column": "rt", "difference": {"column": "spacing"}},
            {"difference": {"column": "spacing", "a": "1", "b": "4"}},
        ),
    ],
)
def test_what_is_not_given_is_guessed_and_a_saved_analysis_comes_back_whole(flanker, given, wanted):
    advice = advise(flanker, **given)
    assert advice.choices.items() >= (wanted | {"participant": "participant"}).items()
    saved = plain(psycore.fit_scores(flanker, **advice.choices).spec)
    again = advise(flanker, **saved)
    assert again.choices == saved and not again.questions


def test_the_example_needs_nothing_and_an_unknown_choice_is_refused():
    data = psycore.load_example("flanker")
    choices = advise(data).choices
    assert (choices["column"], choices["by"][0], choices["by"][-1]) == ("rt", "congruency", "group")
    with pytest.raises(InputError, match="formula"):
        advise(data, formula="rt ~ group")


def test_small_angles_raise_the_question_of_their_unit(flanker):
    given = {"score": "circular-sd", "column": "angle", "by": ["congruency"]}
    assert not advise(flanker, **given).questions
    (question,) = advise(flanker.assign(angle=flanker["angle"] / 2), **given).questions
    assert [answer.advice.choices["period"] for answer in question.answers] == [360, 180]


def test_groups_that_are_numbered_from_one_become_different_people(flanker):
    data = flanker.assign(participant=flanker.groupby("group")["participant"].rank(method="dense").astype(int))
    (question,) = advise(data, outcome="rt", predictors=["group", "congruency"]).questions
    fit = psycore.fit_scores(data, **question.answers[0].advice.choices)
    wanted = psycore.fit_scores(
        flanker, "rt", participant="participant", by=["group", "congruency"], variances="unequal"
    )
    assert fit.findings[0].p == pytest.approx(wanted.findings[0].p)


@pytest.mark.parametrize(("sizes", "levels"), [((2, 20), 2), ((5, 20, 20), 5)])
def test_a_few_patients_who_vary_more_do_not_inflate_false_positives(sizes, levels):
    rates = false_positives(sizes, levels, spread=2, runs=200)
    assert np.mean([rates[term] for term in ("group", "cond", "group:cond")]) < 0.07


def test_the_groups_that_are_left_for_the_tests_decide_on_their_variances(flanker):
    even = flanker.query("participant not in ('P01', 'P03')")
    doubled = pd.concat([even, even.assign(participant=even["participant"] + "b")])
    assert advise(doubled, column="rt", by=["spacing", "group"]).choices["variances"] == "equal"
    three = doubled.assign(group=doubled["participant"].factorize()[0] % 3).query("participant not in ('P05', 'P06')")
    assert "Three or more" in advise(three, column="rt", by=["group"]).reasons[0]
    timed = doubled["rt"].mask(doubled["participant"].isin(["P06", "P08", "P10"]) & doubled["spacing"].eq(2))
    assert advise(doubled.assign(rt=timed), column="rt", by=["spacing", "group"]).choices["variances"] == "unequal"


def test_effect_sizes_and_bayes_factors_do_not_pool_what_the_test_keeps_apart():
    data = pd.DataFrame({"group": np.repeat(["few", "many"], [5, 30]), "y": [-6, 0, 4, 9, 15, *np.sin(range(30))]})
    data = pd.concat([data.assign(cond=cond, y=data["y"] + np.cos(cond * data.index)) for cond in (1, 2)]).reset_index()
    given = {"column": "y", "participant": "index"}
    fit = psycore.fit_scores(data, **advise(data, by=["group"], **given).choices)
    (pair,) = fit.contrasts("group").itertuples()
    assert pair.p > 0.2 and pair.d_lower < 0 < pair.d_upper and pair.bf10 < 2
    fit = psycore.fit_scores(data, **advise(data, by=["group", "cond"], **given).choices)
    group = fit.anova().loc["group"]
    assert group["p"] > 0.2 and group["partial_eta2_lower"] < 1e-9 and group["general_eta2_lower"] < 1e-9
    assert np.isnan(group["bf10"]) and "no Bayes factor for 'group'" in fit.cautions[0].text


def test_a_covariate_does_not_bring_the_false_positives_back():
    rates = false_positives((6, 18), 2, spread=3, runs=200, covariate="age")
    assert rates[["group", "group:cond", "age"]].mean() < 0.075


def test_a_term_whose_error_rests_on_a_few_people_has_no_bayes_factor():
    people = pd.DataFrame(
        {"id": range(33), "group": ["few"] * 3 + ["many"] * 30, "cost": [1, 2, 3, *np.sin(range(30))]}
    )
    data = pd.concat([people.assign(cond=cond, y=np.cos(people["id"]) + cond * people["cost"]) for cond in (0, 1)])
    fit = psycore.fit_scores(data, "y", participant="id", by=["cond", "group"], variances="unequal")
    assert 0.5 < fit.effects[0].f.inflation < 2 and np.isnan(fit.anova()["bf10"]["cond"])
