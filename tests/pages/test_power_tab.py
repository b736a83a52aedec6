"""The Power tab of each model, and the page for a study without a pilot."""

from tests.pages.user import User


def test_a_regression_takes_any_size_and_gives_the_detectable_effect_or_the_power(sleep):
    user = User("regression").upload(("sleep.csv", sleep)).tab("Power")
    user.set("Participants", ["17"]).set("Trials each", ["33"])
    assert "the smallest size detected with 80% power" in user.text
    user.set("Smallest effect of interest", 5.0)
    assert "We plan for 17 participants × 33 trials." in user.text
    assert "Power was" in user.text
    assert "whole numbers" in user.set("Participants", ["many"]).errors[0]


def test_scores_are_planned_and_a_group_curve_waits_for_a_click():
    assert "We plan for" in User("scores").tab("Power").text
    assert User("psychometric").tab("Power").offers("Simulate")


def test_a_study_is_planned_with_no_data():
    user = User("plan").set("Between participants", ["prime"]).set("SD between participants", 60.0)
    assert "80% power needs about 1" in user.text
    assert "SD of single trials" in user.set("SD between items", 20.0).errors[0]
    assert user.set("SD between trials", 90.0).offers("Items")
    assert "on a line of its own" in user.set("Factors", "prime").errors[0]
