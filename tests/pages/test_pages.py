import json

import numpy as np
import pandas as pd
import pytest

import psycore
from psycore import seminar
from psycore.models.psychometric.simulate import simulate_surround
from tests.pages.user import User


@pytest.mark.parametrize("page", ["regression", "psychometric", "location_scale", "data"])
def test_a_page_opens_on_its_example_and_every_tab_works(page):
    me = User(page)
    assert "Example:" in me.text
    for name in [tab.label for tab in me.app.tabs]:
        assert not me.tab(name).errors
        assert page == "data" or me.app.get("plotly_chart")


def test_regression_from_an_upload(sleep):
    me = User("regression").upload(("sleep.csv", sleep))
    assert "Reaction ~ Days + (Days | Subject)" in me.text
    assert "changes by 10.5, 95% CI [7.21, 13.7]" in me.text
    assert "1.55 in the mixed model and 1.24 pooled" in me.tab("Compare").text
    me.click("Pin this model").set("Random slopes by Subject", [])
    assert "false positives are likelier" in me.text
    assert "42.84 2 < .001" in me.tab("Compare").text
    assert "Central-tendency index" in me.set("Identity line", True).text


def test_the_pickers_give_every_within_term_a_slope_and_notice_two_answers(crossed):
    me = User("regression").upload(("a.csv", crossed.assign(hit=np.where(crossed["y"] > 0, "yes", "no"))))
    me.set("Predictors", ["a", "b"]).set("Item", "item")
    assert "y ~ a * b + (a * b | subject) + (b | item)" in me.text
    assert "Singular fit" in me.text and "||" in me.click("Fit the simpler model").text
    me.set("Formula", "hit ~ a + (1 | subject)")
    assert me["Kind of outcome"].value == "binomial" and "log-odds of hit = yes" in me.text
    assert "log-odds of hit = no" in me.set("Which response counts?", "no").text


def test_a_changed_cell_or_reference_level_is_never_answered_from_the_cache():
    data = pd.DataFrame({"rt": np.random.default_rng(0).normal(size=60_000).round(2), "cond": ["a", "b"] * 30_000})
    me = User("regression").upload(("a.csv", data))
    before = me.app.metric[0].value
    data.loc[31_111, "rt"] = 30_000
    assert me.upload(("a.csv", data)).app.metric[0].value != before
    assert "From cond b to a" in me.set("Reference level of cond", "b").text


def test_curves_from_two_files_with_the_file_as_condition():
    data = simulate_surround(1, 30).drop(columns="observer")
    me = User("psychometric").upload(
        *((f"{name}.csv", rows.drop(columns="surround")) for name, rows in data.groupby("surround"))
    )
    fit = psycore.fit_psychometric(data, "contrast", "higher", positive="test", by=["surround"])
    assert f"{fit.curves['pse'][0]:.3f} for file orthogonal and {fit.curves['pse'][1]:.3f} for file parallel" in me.text
    assert "guess and lapse are bounded" in me.tab("Compare").text
    me["Bound guess and lapse"].set_value(False)
    assert "guess and lapse are unbounded" in me.tab("Compare").text
    assert "The threshold is" in me.set("Task", "free").text


def test_a_location_slope_is_added_when_called_for_and_is_one_click_from_gone():
    me = User("location_scale").upload(("a.csv", psycore.simulate_location_scale(16, 60, 0, sds=(0.5, 0.4, 0.2, 0.2))))
    assert "so a random location slope is included" in me.text and "sd(location slope" in me.text
    assert "sd(location slope" not in me.click("Leave it out").text
    assert "which this model leaves out" in me.text


def test_data_steps_and_choices_survive_other_pages_and_a_refused_file(sleep):
    me = User("regression").upload(("sleep.csv", sleep)).set("Estimation", "ml").go("data").tab("Clean")
    for label, value in (("Add a step", "Trim outliers"), ("Highest kept", 400.0)):
        me[label].set_value(value)
        me.tab("Clean")
    me["Add step"].click()
    assert "rows with Reaction above 400 (8 rows, 4.4%)" in me.tab("Clean").text
    assert "paper.csv" in me.upload(("paper.csv", b"%PDF-1.4")).errors[0]
    assert me.go("regression")["Estimation"].value == "ml" and "172 rows" in me.text
    assert "180 rows" in me.go("data").click("Undo").text


@pytest.mark.parametrize(
    ("page", "make"),
    [
        (
            "regression",
            lambda d: psycore.fit_regression(d, "y ~ a * x + (x | subject)", reference={"a": "b"}, df="kenward-roger"),
        ),
        (
            "regression",
            lambda d: psycore.fit_regression(
                d, "hit ~ poly(x, 2) + (1 | item)", family="binomial", link="probit", reference={"hit": 1}
            ),
        ),
        (
            "regression",
            lambda d: psycore.fit_regression(
                d.astype({"hit": "category"}), "y ~ hit", cluster="subject", contrasts="sum"
            ),
        ),
        (
            "psychometric",
            lambda d: psycore.fit_psychometric(
                d,
                "x",
                "hit",
                positive=0,
                by=["a"],
                sigmoid="cauchy",
                guess=0.1,
                lapse=0.02,
                method="ml",
                standard=0.5,
                seed=4,
            ),
        ),
        (
            "psychometric",
            lambda d: psycore.fit_psychometric(
                d, "x", "hit", participant="group", guess=0.25, proportion=0.6, overdispersion="strong"
            ),
        ),
        (
            "location_scale",
            lambda d: psycore.fit_location_scale(
                d, "y", "subject", ["x", "a"], ["a"], location_slope="x", quadrature_points=7
            ),
        ),
    ],
)
def test_a_certificate_restores_every_choice_on_its_page(crossed, page, make):
    data = crossed.round(4).assign(hit=(crossed["y"] > 0) * 1)
    certificate = psycore.certify(make(data))
    me = User("certificates").upload(("data.csv", data.sample(frac=1, random_state=0)), place=1)
    me.app.file_uploader[0].upload("c.json", json.dumps(certificate).encode(), "application/json")
    assert "Verified" in me.run().text
    me.click("Open this analysis").go(page)
    (result, _), *_ = me.app.session_state["memo.fits"]._items.values()
    assert psycore.certify(result.fit)["results"] == json.loads(
        json.dumps(certificate["results"]), parse_float=lambda text: pytest.approx(float(text), rel=1e-4, abs=1e-7)
    ), me.errors


def test_a_saved_analysis_with_a_late_participant_says_what_changed(sleep):
    saved = psycore.save_analysis(psycore.fit_regression(sleep.head(170), "Reaction ~ Days + (1 | Subject)"))
    me = User("certificates").upload(("sleep.csv", sleep), place=1)
    me.app.file_uploader[0].upload("a.json", json.dumps(saved).encode(), "application/json")
    assert "There are 180 rows, not 170" in me.run().text and "changes by 10.5" in me.text


def test_every_lesson_opens_and_takes_its_settings_from_the_address():
    me = User("seminar")
    for title in me["Lesson"].options:
        assert json.loads(me.set("Lesson", title).app.get("plotly_chart")[0].proto.spec)["frames"]
    me.app.query_params.update(sample="2", at="0.1")
    title = json.loads(me.run().app.get("plotly_chart")[0].proto.spec)["layout"]["title"]["text"]
    assert (
        title[3:-4].replace("<br>", " ").replace("&gt;", ">") == seminar.lesson("spread").scene(2).positions[1].takeaway
    )
    assert not {"sample", "at"} & set(me.click("Reset").app.query_params)


def test_a_session_keeps_a_bounded_number_of_fits_and_tables(sleep):
    me = User("regression")
    for shift in range(20):
        me.upload(("sleep.csv", sleep.assign(Reaction=sleep["Reaction"] + shift)))
    state = me.app.session_state
    assert len(state["memo.fits"]._items) == 16 and len(state["memo.prepared"]._items) == 8
    assert len({id(workspace.inputs.table) for workspace in state["history"] if workspace}) <= 2


def test_the_response_is_guessed_from_its_values_where_names_say_nothing():
    me = User("psychometric").upload(("a.csv", simulate_surround(2).rename(columns={"surround": "a", "higher": "b"})))
    assert me["Response"].value == "b"


def test_a_model_without_predictors_has_every_tab(sleep):
    me = User("regression").upload(("sleep.csv", sleep)).set("Predictors", [])
    assert "The mean of Reaction is 299" in me.text
    assert not any(me.tab(name).errors for name in [tab.label for tab in me.app.tabs])
