import numpy as np
import pandas as pd
import pytest
from scipy import stats

import psycore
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
    wanted = psycore.fit_scores(flanker, "rt", participant="participant", by=["group", "congruency"])
    assert fit.findings[0].p == pytest.approx(wanted.findings[0].p)


def test_a_few_patients_who_vary_more_do_not_inflate_false_positives():
    rng = np.random.default_rng(0)
    who, cond = np.divmod(np.arange(2 * 24), 2)
    design = pd.DataFrame(
        {"id": who, "group": np.where(who < 6, "patient", "control"), "cond": np.array(["a", "b"])[cond]}
    )
    tables = [design.assign(y=rng.normal(0, np.where(who < 6, 3, 1))) for _ in range(120)]
    choices = advise(tables[0], outcome="y", predictors=["group", "cond"]).choices
    rates = {
        kind: np.mean(
            [
                [each.p < 0.05 for each in psycore.fit_scores(table, **choices | {"variances": kind}).findings]
                for table in tables
            ]
        )
        for kind in (choices["variances"], "equal")
    }
    assert rates["unequal"] < 0.075 < 0.15 < rates["equal"]


def test_what_a_small_group_cannot_support_is_withheld_and_the_groups_get_welchs_test(flanker):
    data = flanker[flanker["group"].eq("younger") | flanker["participant"].isin(["P06", "P08"])]
    fit = psycore.fit_scores(data, **advise(data, column="rt", by=["spacing", "group"]).choices)
    spacing, group, both = fit.findings
    means = data.groupby(["group", "participant", "spacing"])["rt"].mean().groupby(["group", "participant"]).mean()
    assert group.p == pytest.approx(stats.ttest_ind(means["older"], means["younger"], equal_var=False).pvalue)
    assert spacing.obstacle and both.obstacle and "small_group" in [each.code for each in fit.cautions]


def test_a_covariate_does_not_bring_the_false_positives_back():
    rng, patient = np.random.default_rng(0), np.arange(24) < 6
    design = pd.DataFrame({"group": np.where(patient, "patient", "control"), "age": rng.normal(patient, 1)})
    tables = [design.assign(y=rng.normal(design["age"], np.where(patient, 3, 1))) for _ in range(150)]
    choices = advise(tables[0], column="y", by=["group"], covariate="age", participant=None).choices

    def group(table, **more):
        return psycore.fit_scores(table, **choices | more).findings[0]

    found = [group(table) for table in tables]
    assert all((each.p < 0.05) == (each.lower * each.upper > 0) for each in found)
    usual = np.mean([group(table, variances="equal").p < 0.05 for table in tables])
    assert np.mean([each.p < 0.05 for each in found]) < 0.075 < 0.13 < usual
