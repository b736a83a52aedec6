import html

from pages.widgets import display
from psycore.present.labels import ColumnLabel, Labels
from psycore.project.bench import Bench
from psycore.project.store import Store
from tests.explore.test_views import experiments
from tests.pages.user import User

QUESTION = "the same person as"


def test_only_quoted_columns_are_named_and_each_once():
    labels = Labels(columns={"a": ColumnLabel(name="b"), "b": ColumnLabel(name=r"\1"), "s": ColumnLabel(name="size")})
    assert labels.quoted("'a' is a 'b', not 'c' or it's'") == r"'b' is a '\\1', not 'c' or it's'"


def test_cautions_use_labels_on_the_page_and_in_exports():
    me = User("explore").upload(("trials.csv", experiments(people=4).query("Exp == 'one'")))
    me.tab("Labels").set("Column", "NSub").set("Label", "Listener").click("Model this")
    assert "'Listener' has only 4 groups" in me.text
    assert "'NSub'" not in me.text
    journal = Store.of_owner().journal(me.app.session_state["open"])
    exported = " ".join(Bench(me.project, journal.content).cautions(me.project.analyses[0]))
    assert "'Listener' has only 4 groups" in exported


def test_a_new_analysis_starts_from_the_answer_about_people():
    me = User("regression").upload(("trials.csv", experiments()))
    me.click("No, each Exp has its own people")
    assert "As in" not in me.text
    for page in ("location_scale", "scores"):
        assert QUESTION not in me.go(page).text
        assert "As in “Regression”, each Exp has its own people." in me.text
    assert me.click("New analysis").project.analyses[-1].given == {"numbered_within": ["Exp"]}
    assert "As in" not in me.set("Numbered afresh in each", []).text
    assert me.project.analyses[0].given == {"numbered_within": ["Exp"]}
    assert QUESTION in me.go("location_scale").text  # the analyses now disagree


def test_an_answer_about_other_labels_is_not_taken_over():
    me = User("regression").upload(("trials.csv", experiments())).click("Yes, the same person")
    assert "one person throughout" in me.go("scores").text
    journal = Store.of_owner().journal(me.app.session_state["open"])
    other = {"participant": "rating", "numbered_within": []}
    journal.change("Choice", lambda now: now.but(analyses=(now.analyses[0].but(given=other),)))
    assert QUESTION in me.run().text


def test_no_line_break_parts_an_amount_or_a_test():
    text = "It was 85.1 ms slower, 95% CI [70.2, 1,100], t(14.3) = 5.20, p < .001."
    kept = [found[0] for found in display.UNBROKEN.finditer(html.escape(text))]
    assert kept == ["85.1 ms", "95% CI", "[70.2, 1,100]", "t(14.3) = 5.20", "p &lt; .001"]
