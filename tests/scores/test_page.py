from psycore.models.scores.measures import MEASURES
from tests.pages.user import User


def test_the_example_opens_with_an_answer_and_every_tab_works():
    user = User("scores")
    assert "response time was higher for incongruent than for congruent" in user.text
    assert "A mixed model of the trials" in user.text
    for tab in ("Follow up", "Scores", "Bayes factors", "Checks", "Export"):
        assert not user.tab(tab).errors


def test_a_contrast_is_kept_reported_and_removed():
    user = User("scores").set("Conditions", ["spacing"]).tab("Follow up")
    user.set("spacing: 1", 1.0).set("spacing: 4", -1.0).click("Keep this contrast")
    assert "The contrast “contrast 1”" in User("scores", returning=True).tab("Tests").text
    assert "is not a factor" in user.set("Conditions", ["congruency"]).errors[0]
    assert not user.click("Remove the contrast “contrast 1”").errors


def test_a_condition_becomes_a_difference_that_is_correlated():
    user = User("scores").set("Difference between levels of", "congruency").set("Correlate with", "distractibility")
    assert "(incongruent − congruent) correlated positively with distractibility within group" in user.text
    assert "(congruent − incongruent) correlated negatively" in user.set("Level", "congruent").text


def test_each_score_gives_an_answer_or_a_question(flanker):
    user = User("scores").upload(("trials.csv", flanker.drop(columns=["spacing", "trial"])))
    user.set("Conditions", ["congruency"]).set("Bayes factors", False)
    for score in MEASURES:
        assert not user.set("Score", score).errors, score
