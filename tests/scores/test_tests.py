"""The tests of scores, and what is said of them."""

import pickle
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy import stats

import psycore
from psycore.models.scores import figures, layout
from psycore.present import printed

EVERYTHING = {
    "by": ["spacing", "group", "congruency"],
    "correlate": "distractibility",
    "contrasts": [{"name": "near", "weights": {"spacing": {"1": 2, "2": -1, "4": -1}}}],
    "bounds": 30,
    "ranks": True,
    "null": 500,
    "bayes": True,
}


def scores(data, column="rt", **choices):
    return psycore.fit_scores(data, column, participant="participant", **choices)


def by_person(data, *factors):
    return data.groupby(["participant", *factors])["rt"].mean().unstack()


def about(fit):
    return {finding.about: finding for finding in fit.findings}


def test_the_test_follows_from_the_design(flanker):
    paired, groups = by_person(flanker, "congruency"), by_person(flanker, "group")
    for choices, wanted in [
        ({"null": 500}, stats.ttest_1samp(flanker.groupby("participant")["rt"].mean(), 500)),
        ({"by": ["congruency"]}, stats.ttest_rel(paired["incongruent"], paired["congruent"])),
        ({"by": ["group"]}, stats.ttest_ind(groups["younger"], groups["older"], equal_var=False, nan_policy="omit")),
    ]:
        main = scores(flanker, **choices).findings[0]
        assert main.test.name == "t"
        assert (main.test.statistic, *main.test.df, main.p) == pytest.approx((wanted[0], wanted.df, wanted[1]))


@pytest.mark.parametrize("more", [{}, {"variances": "unequal"}, {"covariate": "distractibility"}], ids=str)
def test_a_difference_and_its_interval_are_those_of_its_f_test(flanker, more):
    fit = scores(flanker, by=["congruency", "group"], **more)
    sized = [finding for finding in fit.findings if finding.scale]
    assert len(sized) >= 3
    for finding in sized:
        se = (finding.upper - finding.estimate) / stats.t.ppf(0.975, finding.test.df[1])
        assert (finding.estimate / se) ** 2 == pytest.approx(fit.anova(bayes=False).loc[finding.about, "F"])


def test_follow_ups_are_the_tests_of_their_subsets(flanker):
    fit = scores(flanker, by=["spacing", "group"])
    older = flanker.query("group == 'older'")
    simple = fit.simple_effects("spacing", "group", bayes=False)
    assert simple["F"][0] == pytest.approx(scores(older, by=["spacing"]).anova(bayes=False)["F"].item())
    wide = by_person(older, "spacing")
    assert fit.contrasts("spacing", at="group")["statistic"][1] == pytest.approx(stats.ttest_rel(wide[4], wide[1])[0])

    wide = by_person(flanker, "spacing")
    linear, quadratic = (np.polyfit([1, 2, 4], wide.T, degree)[0] for degree in (1, 2))
    assert fit.trends("spacing")["estimate"].tolist() == pytest.approx([linear.mean(), quadratic.mean()])
    own = fit.contrast({"spacing": {1: 2, 2: -1, 4: -1}, "group": {"older": 1, "younger": -1}})
    value, is_older = wide @ [2, -1, -1], wide.index.isin(older["participant"])
    assert own["p"].item() == pytest.approx(stats.ttest_ind(value[is_older], value[~is_older], equal_var=False).pvalue)


def test_rank_and_equivalence_tests(flanker):
    from statsmodels.stats.weightstats import ttost_paired

    paired = by_person(flanker, "congruency")
    found = about(scores(flanker, by=["congruency"], ranks=True, bounds=75))
    assert found["ranks: congruency"].p == pytest.approx(stats.wilcoxon(*paired.to_numpy().T).pvalue)
    assert found["equivalence: congruency"].p == pytest.approx(ttost_paired(*paired.to_numpy().T, -75, 75)[0])
    main = scores(flanker, by=["spacing"], ranks=True).findings[0]
    assert main.p == pytest.approx(stats.friedmanchisquare(*by_person(flanker, "spacing").to_numpy().T).pvalue)


def test_a_questionnaire_may_stand_in_one_row_or_be_missing(flanker):
    first = ~flanker["participant"].duplicated() & (flanker["participant"] != "P03")
    data = flanker.assign(distractibility=flanker["distractibility"].where(first))
    fit = scores(data, difference={"column": "congruency"}, correlate="distractibility")
    cost = by_person(flanker, "congruency").diff(axis=1).iloc[:, 1].drop("P03")
    wanted = stats.pearsonr(cost, flanker.groupby("participant")["distractibility"].first().drop("P03"))
    assert (fit.findings[0].estimate, fit.findings[0].p) == pytest.approx(tuple(wanted))
    assert fit.n_obs == len(data) and "P03" in fit.cautions[0].text
    assert "P03" in scores(data, by=["congruency"], covariate="distractibility").cautions[0].text


def test_a_participant_with_an_empty_cell_is_named_and_the_mixed_model_keeps_them(flanker):
    data = flanker.query("participant != 'P05' or spacing != 2")
    fit, without = (scores(each, by=["spacing"]) for each in (data, data.query("participant != 'P05'")))
    pd.testing.assert_frame_equal(fit.anova(), without.anova())
    assert (
        "1 of 12 participants (P05)" in fit.cautions[0].text and "1 participant had an empty" in fit.report().paragraph
    )
    assert fit.wide().set_index("participant").loc["P05"].isna().tolist() == [False, True, False]
    compared = fit.trial_level()
    mixed = psycore.fit_regression(data, **compared.choices)
    assert mixed.n_obs == len(data) and compared.table["p_trials"].item() == mixed.anova()["p"].item()


def test_a_disagreement_over_items_is_explained():
    rng = np.random.default_rng(4)
    who, word = np.divmod(np.arange(20 * 16), 16)
    rt = 600 + 30 * rng.normal(size=20)[who] + 40 * rng.normal(size=16)[word] + 20 * rng.normal(size=len(who))
    data = pd.DataFrame(
        {"id": who, "word": [f"w{each}" for each in word], "type": np.where(word < 8, "a", "b"), "rt": rt}
    )
    fit = psycore.fit_scores(data, **psycore.suggest(data, "scores", outcome="rt", predictors=["type"]).choices)
    assert fit.findings[0].p < 0.01 and [caution.code for caution in fit.cautions] == ["items"]
    assert re.search("another verdict on type .* sampling of items", fit.trial_level().sentence)


def test_scores_that_do_not_vary_are_not_testable(flanker):
    fit = scores(flanker.assign(correct=1), "correct", score="proportion", by=["congruency", "group"], bayes=True)
    assert all(finding.obstacle and "no clear evidence" not in finding.sentence for finding in fit.report().findings)


def test_findings_do_not_depend_on_the_order_of_rows_or_factors_nor_on_units(flanker):
    fit = scores(flanker, **EVERYTHING)
    changed = EVERYTHING | {"by": EVERYTHING["by"][::-1], "bounds": 0.03, "null": 0.5, "levels": {"spacing": [4, 1]}}
    other = scores(flanker[::-1].assign(rt=flanker["rt"] / 1000), **changed)
    ours, theirs = ({frozenset(each.about.split(":")): each.p for each in found.findings} for found in (fit, other))
    assert ours == pytest.approx(theirs)
    assert np.sort(np.log(fit.anova()["bf10"])) == pytest.approx(np.sort(np.log(other.anova()["bf10"])), abs=0.02)


def test_bayes_factors_are_computed_only_when_asked_for(flanker, monkeypatch):
    monkeypatch.setattr(layout, "log_bayes_factors", None)
    assert "BF" not in scores(flanker, by=["congruency", "group"]).report().paragraph
    assert scores(flanker, by=["congruency", "group"], bayes=True).findings[0].about == "congruency"


def test_a_fit_is_certified_pickled_printed_and_drawn_whatever_its_columns_are_called(flanker):
    names = {"spacing": "n", "group": "p", "congruency": "b", "rt": "score", "distractibility": "mean"}
    data = flanker.rename(columns=names)
    fit = scores(data, "score", **EVERYTHING | {"by": ["n", "p", "b"], "correlate": "mean", "contrasts": []})
    assert psycore.verify(psycore.certify(fit), data[::-1]).valid
    assert not psycore.verify(psycore.certify(fit), data.assign(score=data["score"] + (data["b"] == "congruent"))).valid
    assert pickle.loads(pickle.dumps(fit)).report().paragraph == fit.report().paragraph
    assert list(printed.written(fit.contrasts("n", at="b")).iloc[0, :3]) == ["congruent", "1", "2"]
    assert fit.predict(data.head(1))["score"].item() in fit.descriptives()["mean"].tolist()
    roc = scores(flanker, "rating", score="auc", against="target", by=["group"], covariate="distractibility")
    charts = [*figures.for_report(fit).values(), *figures.for_report(roc).values(), figures.residuals(fit)]
    assert all(go.Figure(chart.to_dict()).data for chart in [*charts, figures.prior_sensitivity(roc)])


def test_follow_ups_of_uneven_groups_do_not_take_one_factors_effect_for_anothers():
    sizes = {("a", "f"): 16, ("a", "m"): 4, ("b", "f"): 4, ("b", "m"): 16}
    data = pd.DataFrame([cell for cell, size in sizes.items() for _ in range(size)], columns=["group", "sex"])
    data["y"] = 5 * data["sex"].eq("m") + np.sin(np.arange(40))
    advice = psycore.suggest(data, "scores", column="y", by=["group", "sex"], participant=None)
    fit = psycore.fit_scores(data, **advice.choices)
    assert fit.contrasts("group")["p"].item() == pytest.approx(fit.findings[0].p) and fit.findings[0].p > 0.3


def test_each_groups_effect_is_taken_at_everybodys_mean_covariate(flanker):
    data = flanker.assign(distractibility=flanker["distractibility"] + 20 * flanker["group"].eq("older"))
    fit = scores(data, by=["congruency", "group"], covariate="distractibility")
    people = data.groupby("participant")[["group", "distractibility"]].first()
    people["cost"] = by_person(data, "congruency").diff(axis=1).iloc[:, 1]
    lines = (np.polyfit(each["distractibility"], each["cost"], 1) for _, each in people.groupby("group"))
    wanted = [np.polyval(line, people["distractibility"].mean()) for line in lines]
    assert fit.contrasts("congruency", at="group")["estimate"].tolist() == pytest.approx(wanted)


def test_a_single_patient_has_no_simple_effect_and_the_report_goes_on(flanker):
    patient = flanker["participant"].eq("P01")
    data = flanker.assign(patient=patient, rt=flanker["rt"] + 400 * (patient & flanker["spacing"].eq(1)))
    fit = scores(data, by=["spacing", "patient"])
    assert "for patient False" in fit.report().paragraph and fit.cautions[0].code == "uneven_groups"
    assert fit.simple_effects("spacing", "patient", bayes=False)["p"].isna().tolist() == [False, True]


def test_a_participant_without_any_usable_trial_is_named(flanker):
    fit = scores(flanker.assign(rt=flanker["rt"].mask(flanker["participant"] == "P03")), by=["congruency"])
    assert "1 of 12 participants (P03)" in fit.cautions[0].text and "A further 1 participant" in fit.report().paragraph


def test_a_trend_follows_the_numbers_in_labels_and_never_the_alphabet(flanker):
    def trends(*labels, **choices):
        data = flanker.assign(spacing=flanker["spacing"].map(dict(zip([1, 2, 4], labels, strict=True))))
        return scores(data, by=["spacing"], **choices).trends("spacing", bayes=False)["statistic"].tolist()

    assert trends("50ms", "100ms", "200ms") == pytest.approx(trends(1, 2, 4))
    assert trends("soa -.5", "soa 0", "soa 1") == pytest.approx(trends("set-1", "set-2", "set-4"))
    assert trends("low", "mid", "high", levels={"spacing": ["low", "mid"]}) == pytest.approx(trends(1, 2, 3))
    with pytest.raises(psycore.InputError, match="order of the levels"):
        trends("low", "mid", "high")


def test_scores_that_mislead_in_these_data_are_cautioned_or_refused(flanker):
    def codes(data, column, **choices):
        return [caution.code for caution in scores(data, column, **choices).cautions]

    perfect = flanker.assign(said=flanker["target"], near=flanker["trial"] % 4 == 0)
    assert codes(perfect, "said", score="d-prime", against="target", by=["near"]) == ["uneven_trials"]
    assert codes(flanker, "said", score="d-prime", against="target", by=["congruency"]) == []
    assert codes(flanker.query("correct == 1"), "rt", score="inverse-efficiency", against="correct") == ["no_errors"]
    with pytest.raises(psycore.InputError, match="negative"):
        scores(flanker, "level", score="cv")
