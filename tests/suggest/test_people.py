"""Who answered and what was shown, under names that give nothing away."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.regression_defaults import crossed, effects, latent
from psycore import InputError, prepare, suggest
from psycore.models.common.people import find_people, person_labels


def experiment(seed=0, people=12):
    """With a trial counter and blocks that both bear on the outcome, stimulus levels, and an answer that follows it."""
    rng = np.random.default_rng(seed)
    data = crossed(rng, people, 4, cond=["u", "v"], strength=list(range(1, 10)))
    data["block"] = (data["trial"] - 1) // 9 + 1
    data["y"] = latent(rng, data, "cond") + np.tanh(data["strength"] - 5) - data["trial"] / 50
    data["y"] += rng.normal(size=len(data))
    data["sure"] = np.clip(data["y"] * 2 + 5, 1, 9).astype(int)
    return data.assign(age=rng.integers(18, 26, people)[data["participant"] - 1])


def found(data, design=("cond",), **given):
    return find_people(data, "y", design, given)


@pytest.mark.parametrize("seed", range(5))
def test_the_participant_is_found_without_names_and_nothing_else_is_a_group(seed):
    data = experiment(seed)
    blind = data.rename(columns=dict(zip(data.columns.drop(["cond", "y"]), "ABCDEFG", strict=False)))
    people = found(blind[blind.columns[::-1]])
    assert (people.participant, people.items, people.questions) == ("A", (), ())


@pytest.mark.parametrize("name", ["PROLIFIC_PID", "run_id", "ppn", "study_id", "patient", "ResponseId", "kennung"])
def test_the_participant_is_found_under_any_name(name):
    data = experiment().rename(columns={"participant": name})
    assert found(data).participant == name
    assert found(data.assign(subjective_rating=data["sure"], subject_group=data[name] > 6)).participant == name


def test_the_participant_is_found_in_shuffled_rows():
    data = experiment().rename(columns={"participant": "who"}).sample(frac=1, random_state=0)
    assert found(data).participant == "who"


def test_codes_in_even_steps_are_people_if_their_rows_go_together():
    data = experiment().assign(code=lambda d: 10 * d["participant"]).drop(columns="participant")
    assert found(data).participant == "code"


def test_a_label_for_each_cell_of_the_design_is_no_item():
    rng = np.random.default_rng(0)
    data = crossed(rng, 10, 5, cond=["u", "v"], b=list("klm"), c=list("xz")).assign(y=rng.normal(size=600))
    assert found(data.assign(marker=data["cond"] + data["b"] + data["c"])).items == ()


def test_one_observer_has_no_participants():
    data = experiment().query("participant == 1").drop(columns="participant")
    for table in (data, data.sort_values("strength"), data.sort_values("cond")):
        assert found(table).groups == []


def test_a_file_for_each_person_is_no_second_grouping():
    data = experiment()
    data["file"] = data["participant"].map("{:02}_task.csv".format)
    assert found(data).groups == [("participant",)]
    assert found(data.drop(columns="participant")).groups == [("file",)]


@pytest.mark.parametrize("label", [int, "{}.png".format])
def test_items_within_conditions_are_found_without_a_pretest(label):
    rng = np.random.default_rng(0)
    data = crossed(rng, 10, 1, thing=list(range(1, 17)))
    data = data.assign(cond=data["thing"] % 2, length=data["thing"] % 7, y=rng.normal(size=160))
    data["thing"] = data["thing"].map(label)
    assert found(data).items == ("thing",)


def test_numbered_items_in_a_fixed_order_are_told_from_a_counter_by_the_outcome():
    rng = np.random.default_rng(0)
    data = crossed(rng, 20, 24).rename(columns={"trial": "nr"})
    data = data.assign(cond=data["nr"] % 2, y=rng.normal(size=480) - data["nr"] / 20)
    assert found(data).items == ()
    assert found(data.assign(y=data["y"] + effects(rng, data, 0.5, "nr"))).items == ("nr",)


def stacked(name, labels):
    return pd.concat([experiment(seed).assign(**{name: label}) for seed, label in enumerate(labels)], ignore_index=True)


@pytest.mark.parametrize(
    ("name", "labels", "text"),
    [
        ("Exp", ["Exp1", "Exp2", "Exp3"], "Is participant 1 of Exp1 the same person as participant 1 of Exp2?"),
        ("file", ["a.csv", "b.csv"], "Is participant 1 of a.csv the same person as participant 1 of b.csv?"),
        ("arm", ["x", "z"], "Is participant 1 of arm x the same person as participant 1 of arm z?"),
    ],
)
def test_numbers_that_start_afresh_are_asked_about(name, labels, text):
    data = stacked(name, labels)
    (question,) = suggest(data, "regression", outcome="y", predictors=["cond"]).questions
    assert question.text == text
    different, same = (answer.advice for answer in question.answers)
    assert different.choices["formula"] == f"y ~ cond + (cond | {name}:participant)" and not different.questions
    assert same.choices["formula"] == "y ~ cond + (cond | participant)" and not same.questions
    assert person_labels(data, "participant", [name]).nunique() == 12 * len(labels)


@pytest.mark.parametrize("seed", range(5))
def test_nothing_is_asked_where_the_table_settles_it(seed):
    data = experiment(seed)
    unique = stacked("Exp", ["Exp1", "Exp2"])
    unique["participant"] += 100 * (unique["Exp"] == "Exp2")
    sessions = data.assign(session=data["block"] > 4).eval("file = participant * 2 + session")
    mixed = data.rename(columns={"cond": "group"}).assign(cond=1)
    for table in (data.sort_values("cond", kind="stable"), unique, sessions, mixed):
        assert not found(table).questions


def asked(data, **given):
    (question,) = suggest(data, "regression", outcome="rt", predictors=["cond"], **given).questions
    mended, left = (answer.advice for answer in question.answers)
    assert not mended.questions and not left.steps
    assert question.code not in [each.code for each in left.questions]
    return question, prepare(data, mended.steps)


@pytest.fixture
def files():
    data = experiment().assign(rt=lambda d: 600 + 50 * d["y"]).drop(columns=["y", "sure"])
    return data.assign(file=data["participant"].map("{:02}.csv".format))


@pytest.mark.parametrize("code", [0, -1, -999, 9999])
def test_a_placeholder_is_asked_about(files, code):
    question, mended = asked(files.assign(rt=files["rt"].mask(files.index % 100 == 0, code)))
    assert f"exactly {code} in 9 of 864 rows" in question.text and mended["rt"].isna().sum() == 9


def test_spellings_copies_aborted_runs_and_units_are_asked_about_and_mended(files):
    third = files[files["participant"] == 3]
    spoiled = [
        files.assign(cond=files["cond"].mask((files["participant"] == 3) & (files["cond"] == "u"), "U")),
        pd.concat([third.assign(file="03 (1).csv"), files]),
        pd.concat([files, third.head(9).assign(file="03 first try.csv", rt=500.0)]),
        files.assign(rt=files["rt"] / np.where(files["participant"] <= 3, 1000, 1)),
    ]
    for data in spoiled:
        pd.testing.assert_frame_equal(asked(data)[1], files, check_dtype=False, check_index_type=False)


def test_only_the_columns_that_are_read_are_asked_about(files):
    advice = suggest(files.assign(age=files["age"].mask(files["participant"] == 1, 999)).head(-60), "regression")
    assert not advice.questions and [caution.code for caution in advice.cautions] == ["few_rows:participant"]


def test_the_ends_of_a_scale_are_no_placeholders(files):
    slider = np.clip((files["rt"] - 560).round(), 0, 99)
    assert not suggest(files.assign(slider=slider), "regression", outcome="slider", predictors=["cond"]).questions


def test_a_role_that_names_no_column_is_refused():
    with pytest.raises(InputError, match="no column 'subject'"):
        found(experiment(), participant="subject")


def test_people_who_differ_only_in_an_effect_are_found_in_rows_sorted_by_trial():
    rng = np.random.default_rng(0)
    data = crossed(rng, 14, 20, cond=["u", "v"]).sort_values("trial")
    data["y"] = effects(rng, data, 0.5, "participant") * np.where(data["cond"] == "u", 1, -1) + rng.normal(size=560)
    assert found(data.rename(columns={"participant": "kod"})).groups == [("kod",)]


def test_in_shuffled_rows_without_names_people_are_those_who_differ_most():
    rng = np.random.default_rng(0)
    data = crossed(rng, 12, 1, b=list(range(1, 41))).drop(columns="trial").sample(frac=1, random_state=0)
    data["y"] = latent(rng, data) + effects(rng, data, 0.3, "b") + rng.normal(size=480)
    assert found(data.rename(columns={"participant": "a"}), design=()).groups == [("a",), ("b",)]


def test_balanced_initials_are_people_even_if_they_do_not_differ():
    rng = np.random.default_rng(0)
    data = crossed(rng, 6, 10, cond=["u", "v"]).drop(columns="trial").sample(frac=1, random_state=0)
    data["a"] = np.array(["AK", "DN", "FA", "MI", "NN", "RV"])[data.pop("participant") - 1]
    assert found(data.assign(y=rng.normal(size=120))).participant == "a"


def test_a_measure_of_the_items_needs_the_items_and_a_label_for_each_version_does_not_replace_them():
    rng = np.random.default_rng(0)
    data = crossed(rng, 16, 1, w=list(range(1, 31))).assign(y=rng.normal(size=480))
    assert found(data.assign(zipf=effects(rng, data, 1, "w")), ["zipf"]).items == ("w",)
    assert found(data.assign(size=np.exp(data["w"] / 10)), ["size"]).items == ()
    data["cond"] = np.where((data["w"] + data["participant"]) % 2, "u", "v")
    assert found(data.assign(sentence=data["w"].astype(str) + data["cond"])).items == ("w",)


@pytest.mark.parametrize(
    ("name", "kept", "marked"),
    [("valid", 1, 0), ("practice", 0, 1), ("isOutlier", False, True), ("block_type", "main", "practice")],
)
def test_marked_rows_are_asked_about_unless_the_mark_is_a_predictor(files, name, kept, marked):
    data = files.assign(**{name: np.where(files["trial"] <= 8, marked, kept)})
    question, mended = asked(data)
    assert question.text.startswith("96 of 864 rows") and repr(name) in question.text
    assert mended["trial"].min() == 9 and len(mended) == 768
    assert not suggest(data, "regression", outcome="rt", predictors=["cond", name]).questions
    unanswered = data.assign(rt=data["rt"].mask(data["trial"] <= 8))
    assert not suggest(unanswered, "regression", outcome="rt", predictors=["cond"]).questions


def test_validity_that_halves_the_rows_is_no_mark(files):
    assert not suggest(files.assign(valid=files["trial"] % 2), "regression", outcome="rt").questions


def test_a_few_times_that_outweigh_the_rest_are_pointed_out(files):
    away = files.assign(rt=files["rt"].mask(files.index % 400 == 0, 30_000.5))
    (caution,) = suggest(away, "regression", outcome="rt", predictors=["cond"]).cautions
    assert caution.code == "far_out:rt" and "in 3 rows" in caution.text


def test_zero_beside_the_keys_one_and_two_is_no_rating(files):
    data = files.assign(response=np.where(files.index % 50, files.index % 2 + 1, 0))
    (question,) = suggest(data, "regression", outcome="response", predictors=["cond"]).questions
    assert question.answers[0].advice.choices["family"] == "binomial"


def test_people_who_are_known_only_by_a_time_or_a_date_are_a_grouping():
    data = experiment()[["participant", "cond", "y"]]
    who = data.pop("participant")
    assert found(data.assign(start_time=who.map("2026-03-{:02} 10:15".format))).groups == [("start_time",)]
    dated = data.assign(date=20260300 + who, cond=who % 2).sample(frac=1, random_state=0)
    assert found(dated).groups == [("date",)]
