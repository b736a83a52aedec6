import json

from psycore.explore.recipes import QUESTIONS, RECIPES
from tests.explore.test_views import experiments
from tests.pages.user import User, plain


def chart(me):
    return json.loads(me.app.get("plotly_chart")[-1].proto.spec)


def test_every_view_opens_without_further_choices():
    me = User("explore").upload(("trials.csv", experiments()))
    for question in QUESTIONS:
        me.set("Question", question)
        for kind in [kind for kind, recipe in RECIPES.items() if recipe.question == question and kind != "ratings"]:
            assert "participants." in (me.set("View", kind) if me.offers("View") else me).text, kind


def test_the_answer_about_people_and_the_labels_go_on_to_the_model():
    me = User("explore").upload(("trials.csv", experiments()))
    assert "the same person" in me.text
    assert "of 8 participants" in me.click("Yes, the same person").text
    me.tab("Labels").set("Label", "Latency").set("Unit", "ms").set("Column", "p").set("Name of 2", "late")
    me.click("Move down")
    assert chart(me)["layout"]["xaxis"]["ticktext"] == ["late", "1"]
    assert chart(User("explore", returning=True))["layout"]["yaxis"]["title"]["text"] == "Latency (ms)"
    me.click("Model this")
    assert (me.page, me["Outcome"].value) == ("regression", "rt")
    assert "the same person" not in me.text


def test_a_placeholder_is_pointed_out_and_mended():
    data = experiments()
    me = User("explore").upload(("trials.csv", data.assign(rt=data.rt.mask(data.trial == 7, -999))))
    assert "999" in me.text
    mend = next(button for button in me.app.button if button.key and button.key.startswith("once.mend"))
    assert "Left out: 16 with a gap in rt" in me.click(plain(mend.label)).text


def test_a_name_and_a_move_that_reach_the_server_together_are_both_kept():
    me = User("explore").upload(("trials.csv", experiments())).click("Yes, the same person")
    me.tab("Labels").set("Column", "p")["Name of 2"].set_value("late")
    assert chart(me.click("Move down"))["layout"]["xaxis"]["ticktext"] == ["late", "1"]
