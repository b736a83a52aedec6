"""The regression page's pickers show what `suggest` chose, and keep what the user chose."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.regression_defaults import crossed, hits_out_of_forty, latent, patients_before_and_after
from tests.pages.user import User


@pytest.fixture(scope="module")
def trials():
    rng = np.random.default_rng(0)
    data = crossed(rng, 16, 6, cond=[1, 2, 3])
    data["rt"] = 450 + 60 * latent(rng, data, "cond") + rng.normal(0, 40, 288) + rng.exponential(120, 288)
    data = data.rename(columns={"participant": "ppn"})
    return data.assign(rating=rng.integers(1, 6, 288), answer=rng.choice(["old", "new"], 288))


def test_the_example_carries_no_warning():
    user = User("regression")
    assert "reproduced ~ duration * load + (duration * load | participant)" in user.text
    assert not user.app.warning and not user.errors


def test_the_kind_of_outcome_follows_the_outcome_and_leads_to_its_distributions(trials):
    user = User("regression").upload(("trials.csv", trials))
    assert "rt ~ cond + (cond | ppn)" in user.text and user["Treat as factors"].value == ["cond"]
    assert (user["Kind of outcome"].value, user["Distribution"].value) == ("reaction_time", "gaussian")
    user.set("Random slopes by ppn", []).set("Bulk or tail?", True)
    assert "'cond' could have a random slope by 'ppn'" in user.text
    assert user["Distribution"].value == "ex-gaussian"
    assert user["Formula for the slow tail (tau)"].value == "cond + (1 | ppn)"
    user.choose("Outcome", "rating")
    assert (user["Kind of outcome"].value, user["Distribution"].value) == ("rating", "ordinal")
    user.choose("Outcome", "answer").choose("Which response counts?", "new")
    assert user["Which response counts?"].value == "new" and not user.offers("Distribution") and not user.errors


def test_a_formula_starts_from_the_pickers_and_a_mistake_in_it_loses_nothing(trials):
    user = User("regression").upload(("trials.csv", trials)).set("Type the formula", True)
    assert user["Formula"].value == "rt ~ cond + (cond | ppn)"
    user.set("Formula", "rt ~ cnd + (1 | ppn)")
    assert "Did you mean 'cond'?" in user.errors[0] and user["Formula"].value == "rt ~ cnd + (1 | ppn)"
    user.set("Formula", "rt ~ trial + (1 | ppn)").set("Type the formula", False)
    assert "rt ~ trial + (trial | ppn)" in user.text


def test_no_answer_is_shown_until_it_is_known_who_is_who(trials):
    user = User("regression").upload(("all.csv", pd.concat([trials.assign(Exp="Exp1"), trials.assign(Exp="Exp2")])))
    assert "Is participant 1 of Exp1 the same person" in user.text and "rt ~" not in user.text
    assert "(cond | Exp:ppn)" in user.click("No, each Exp has its own people").text
    assert "(cond | ppn)" in user.set("Numbered afresh in each", []).text


def test_typing_the_formula_keeps_the_spread_of_each_group():
    data = patients_before_and_after(np.random.default_rng(0)).data.drop(columns="trial")
    user = User("regression").upload(("trials.csv", data)).set("Predictors", ["group", "time"])
    answer = user.answer
    assert "sigma ~ group" in user.text and user.set("Type the formula", True).answer == answer


def test_hits_are_counted_beside_misses_or_out_of_a_total():
    data = hits_out_of_forty(np.random.default_rng(0)).data.drop(columns="trial").rename(columns={"n": "shown"})
    data = data.assign(hits=data["y"], misses=40 - data["y"]).drop(columns="y")
    user = User("regression").upload(("counts.csv", data))
    assert "cbind(hits, misses) ~" in user.text and user["Count of the other answer"].value == "misses"
    assert "cbind(hits, shown - hits) ~" in user.choose("Out of", "shown").text
