"""Each variant is the analysis that its row names, and answers the same question."""

import pickle

import numpy as np
import pytest
from scipy import stats

import psycore
from psycore.core import progress
from psycore.project.certificate import study_of
from psycore.project.robustness import check
from psycore.project.robustness.check import check_robustness
from psycore.project.robustness.plan import Garden
from tests.robustness.studies import PEOPLE, experiment, fitted

DATA = experiment()
MIXED = "rt ~ cond + (cond | subject)"
CURVES = {"stimulus": "level", "response": "yes", "participant": "subject"}
NUMBERS = ["estimate", "lower", "upper", "p"]


def only(fit, *source, finding=None, leave_out=False, **vary):
    """With every other choice switched off."""
    garden = Garden(study_of(fit, *(source or (None, ())), None))
    off = {fork.key: [] for fork in garden.forks(garden.target(finding))}
    return check_robustness(fit, *source, finding=finding, vary=off | vary, leave_out=leave_out)


def main(fit):
    found = fit.report().findings[0]
    return [getattr(found, name) for name in NUMBERS]


@pytest.mark.parametrize(
    ("model", "given"),
    [
        ("regression", {"outcome": "rt", "predictors": ["cond", "group"], **PEOPLE}),
        ("regression", {"formula": "rt ~ x + load + (1 | subject)"}),
        ("regression", {"formula": "log(rt) ~ x + (1 | subject)"}),
        ("regression", {"outcome": "correct", "predictors": ["cond"], **PEOPLE}),
        ("regression", {"outcome": "rating", "predictors": ["cond"], **PEOPLE}),
        ("scores", {"column": "rt", "by": ["load", "cond", "group"], "variances": "unequal", **PEOPLE}),
        ("scores", {"column": "rt", "score": "slope", "against": "x", "by": [], **PEOPLE}),
        ("scores", {"column": "rt", "by": [], "correlate": "x", **PEOPLE}),
        ("location_scale", {"outcome": "rt", "predictors": ["cond"], "family": "gaussian", **PEOPLE}),
        ("psychometric", {"conditions": ["cond"], **CURVES}),
    ],
)
def test_the_users_own_variant_has_the_numbers_of_the_findings(model, given):
    fit = fitted(DATA, model, **given)
    garden, findings = Garden(study_of(fit, None, (), None)), {each.about: each for each in fit.report().findings}
    assert garden.target().about == next(iter(findings))
    for about, target in garden.targets.items():
        own, stated = garden.forking.answer(fit, target), [getattr(findings[about], name) for name in NUMBERS]
        known = np.isfinite(stated)
        assert np.array(own[:4])[known] == pytest.approx(np.array(stated)[known])


def test_a_variant_is_the_analysis_that_its_row_names():
    table = only(
        psycore.fit_regression(DATA, MIXED), trimming=["2 sd"], distribution=["log"], random=["uncorrelated slopes"]
    ).table.set_index(["trimming", "distribution", "random"])
    trim = {"op": "trim", "column": "rt", "method": "sd", "limit": 2, "within": ["subject", "cond"]}
    by_hand = psycore.fit_regression(
        psycore.prepare(DATA, [trim]), "log(rt) ~ cond + (1 | subject) + (1 | subject:cond)"
    )
    assert len(table) == 8
    assert table.loc[("2 SD", "log", "uncorrelated slopes"), NUMBERS].tolist() == pytest.approx(main(by_hand))


def test_scores_and_the_mixed_model_stand_in_for_each_other():
    means = DATA.pivot_table("rt", "subject", "cond")
    paired, mixed = stats.ttest_rel(means["hard"], means["easy"]), psycore.fit_regression(DATA, MIXED)
    row = only(mixed, analysis=["participants' means"]).table.iloc[1]
    assert row[NUMBERS[1:]].tolist() == pytest.approx([*paired.confidence_interval(), paired.pvalue])
    scores = psycore.fit_scores(DATA, "rt", participant="subject", by=["cond"])
    assert only(scores, analysis=["mixed model"]).table.iloc[1][NUMBERS].tolist() == pytest.approx(main(mixed))


@pytest.mark.parametrize("finding", ["cond", "x", "cond:x"])
def test_every_scale_gives_the_same_direction_and_units(finding):
    """A reciprocal runs the other way round, and a slope on the log scale is a thousandth of one in ms."""
    data = DATA.assign(rt=DATA["rt"] + (DATA["cond"] == "hard") * DATA["x"] / 5)
    fit = psycore.fit_regression(data, "rt ~ cond * x + (1 | subject)")
    table = only(fit, finding=finding, distribution=["log", "I(1000 / rt)", "gamma"]).table
    assert (table["estimate"] / table["estimate"][0]).between(0.5, 2).all()  # an interaction does change with the scale
    assert (table["conclusion"] == "clear effect").all()


def test_the_usual_variants_keep_their_random_slopes_and_small_sample_tests():
    garden = Garden(study_of(psycore.fit_regression(DATA, MIXED), None, (), None))
    mixed = [path.variant.choices for path in garden.plan(garden.target(), {}).paths if not path.variant.suggested]
    assert len(mixed) == 5 * 4 * 2
    assert all(
        "(1 + cond | subject)" in each["formula"].replace("(cond", "(1 + cond") or "subject:cond" in each["formula"]
        for each in mixed
    )
    assert {each["df"] for each in mixed} == {"satterthwaite"}


def test_own_trimming_is_replaced_and_own_rules_are_lifted_in_turn():
    steps = [
        {"op": "filter", "column": "load", "values": ["low", "mid"]},
        {"op": "exclude", "participant": "subject", "values": [3]},
        {"op": "trim", "column": "rt", "method": "mad", "limit": 2, "within": ["subject"]},
    ]
    fit = psycore.fit_regression(psycore.prepare(DATA, steps), MIXED)
    vary = {"trimming": ["none"], "distribution": [], "random": [], "analysis": []}
    table = check_robustness(fit, DATA, steps, vary=vary, leave_out=False).table.set_index(["exclusions", "trimming"])
    lifted = table.loc[("without “Remove the rows of subject 3”", "none"), NUMBERS]
    assert lifted.tolist() == pytest.approx(main(psycore.fit_regression(psycore.prepare(DATA, steps[:1]), MIXED)))
    assert table.index[0] == ("your rules", "2 MAD")
    assert not [name for name, _ in table.index if "load" in name]  # the filter says what is analysed


def test_a_fit_that_fails_is_counted_listed_and_drawn():
    found = only(psycore.fit_regression(DATA, MIXED), trimming=["3 SD", "1 to 2"])
    assert "holds in 2 of 3 variants (1 that could not be fitted)" in found.sentence
    assert found.table["conclusion"][2].startswith("failed: ") and found.table[NUMBERS].iloc[2].isna().all()
    assert {"failed", "your analysis"} <= {trace["name"] for trace in found.figure().data if trace["showlegend"]}


def test_an_effect_that_lies_in_the_slowest_trials_hangs_on_trimming():
    data = experiment(effect=0)
    slow = (data["cond"] == "hard") & (data.index % 48 < 4)
    fit = psycore.fit_regression(data.assign(rt=data["rt"] + 900 * slow), MIXED)
    found = only(fit, trimming=["3 MAD"], random=["uncorrelated slopes"])
    assert found.variants.matters_most == "trimming"
    assert (
        "holds in 2 of 4 variants (2 with no clear evidence); the choice that matters most is trimming"
        in found.sentence
    )
    assert "2 of 2 with “none” and 0 of 2 with “3 MAD”" in found.sentence
    assert pickle.loads(pickle.dumps(found)).sentence == found.sentence


def test_a_clear_effect_the_other_way_is_not_the_same_conclusion():
    data = experiment(effect=-1.5)
    slow = (data["cond"] == "hard") & (data.index % 48 < 4)
    found = only(psycore.fit_regression(data.assign(rt=data["rt"] + 3000 * slow), MIXED), trimming=["3 MAD"])
    assert "1 of 2 variants (1 with a clear effect the other way)" in found.sentence


def test_lapses_in_one_condition_pass_for_a_larger_jnd_unless_they_are_estimated():
    data, rng = experiment(people=10, trials=192), np.random.default_rng(0)
    lapsed = (data["cond"] == "hard") & (rng.random(len(data)) < 0.16)
    data["level"] *= 3
    data["yes"] = np.where(lapsed, rng.random(len(data)) < 0.5, data["level"] + rng.normal(0, 3, len(data)) > 0) * 1
    fit = psycore.fit_psychometric(data, "level", "yes", participant="subject", by=["cond"], lapse=0, guess=0)
    found = only(fit, lapse=["estimated"])
    jnd = next(each for each in found.others if each.target.about == "jnd: cond").table
    by_hand = psycore.fit_psychometric(data, "level", "yes", participant="subject", by=["cond"]).group("jnd").contrasts
    assert jnd.iloc[1][NUMBERS].tolist() == pytest.approx(by_hand.iloc[0][NUMBERS].tolist())
    assert jnd["estimate"][0] > jnd["estimate"][1]


def test_a_further_finding_that_turns_on_a_choice_is_pointed_out():
    data = experiment(effect=1)
    slow = (data["group"] == "old") & (data["cond"] == "hard") & (data.index % 48 < 4)
    fit = psycore.fit_scores(
        data.assign(rt=data["rt"] + 1500 * slow), "rt", participant="subject", by=["cond", "group"]
    )
    found = only(fit, score=["median"])
    assert "holds in both variants" in found.sentence
    assert any("cond × group interaction" in text and "1 of 2" in text for text in found.cautions)


def test_the_participant_on_whom_the_conclusion_hangs_is_named():
    change = np.array([9, 12, 7, 11, 8, 10, 13, -40.0])
    data = DATA[DATA["subject"] <= 8].groupby(["subject", "cond"], as_index=False)["rt"].mean()
    data["rt"] = 500 + 10 * data["subject"] + (data["cond"] == "hard") * change[data["subject"] - 1]
    found = only(psycore.fit_scores(data, "rt", participant="subject", by=["cond"]), leave_out=True).left_out
    assert found.table["p"].tolist() == pytest.approx(
        [stats.ttest_1samp(np.delete(change, i), 0).pvalue for i in range(8)]
    )
    assert found.hangs_on == ["8"]
    assert found.sentence.startswith("The conclusion hangs on participant 8, without whom there is a clear effect.")


def test_participants_who_are_numbered_within_groups_are_left_out_one_by_one():
    data = DATA.assign(subject=(DATA["subject"] - 1) % 5 + 1)[DATA["subject"] <= 10]
    found = only(psycore.fit_regression(data, "rt ~ cond + (cond | group:subject)"), leave_out=True).left_out
    rest = data[(data["group"] != "old") | (data["subject"] != 2)]
    row = found.table.set_index("without").loc["old:2", NUMBERS]
    assert len(found.people) == 10
    assert row.tolist() == pytest.approx(main(psycore.fit_regression(rest, "rt ~ cond + (cond | group:subject)")))


def test_stopped_work_resumes_where_it_was():
    garden, known, seen = Garden(study_of(psycore.fit_regression(DATA, MIXED), None, (), None)), {}, []
    vary = {"distribution": [], "analysis": [], "exclusions": []}

    def stop_halfway(fraction, doing):
        if fraction and fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.watched(stop_halfway):
        check.variants(garden, garden.target(), vary, known)
    with progress.watched(lambda fraction, _: fraction is None or seen.append(fraction)):
        (found,) = check.variants(garden, garden.target(), vary, known)
    assert (len(found.answers), len(seen)) == (10, 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"trim": []}}, "no choice 'trim'"),
        ({"vary": {"trimming": ["lots"]}}, "2 SD, 3.5 MAD"),
        ({"vary": {"trimming": ["0 SD"]}}, "trimming '0 SD'"),
        ({"vary": {"random": ["some"]}}, "no option 'some'"),
        ({"vary": {"distribution": ["abs(rt)"]}}, "can be undone"),
        ({"vary": {"exclusions": ["speed < 3"]}}, "speed"),
        ({"vary": {"trimming": [f"{2 + i / 1000} SD" for i in range(200)]}}, "more than 1,000"),
        ({"finding": "age"}, "Choose 'cond'"),
    ],
)
def test_what_cannot_be_varied_is_refused_with_the_remedy(options, message):
    with pytest.raises(psycore.InputError, match=message):
        check_robustness(psycore.fit_regression(DATA, MIXED), **options)


def test_options_that_a_design_cannot_bear_are_not_among_the_usual_ones():
    clustered = check_robustness(psycore.fit_regression(DATA, "rt ~ cond", cluster="subject"), leave_out=False)
    assert not clustered.variants.failed and "gamma" not in set(clustered.table["distribution"])
    one_each = DATA.groupby("subject").first()[["rt", "group"]]  # among five values, a MAD is noise
    assert "trimming" not in check_robustness(psycore.fit_scores(one_each, "rt", by=["group"]), leave_out=False).table
