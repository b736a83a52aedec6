"""What is shown first, what is said, and what a chart leads to."""

import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import psycore
from psycore.core.errors import InputError
from psycore.explore import Explorer, actions
from psycore.explore.recipes import RECIPES
from psycore.present import press, printed
from psycore.present.labels import ColumnLabel, Labels, LevelLabel
from psycore.tables.prepare import read_steps


def experiments(people=8, each=60):
    """Two experiments whose participants are both numbered from 1."""
    rng, n = np.random.default_rng(0), 2 * people * each
    data = pd.DataFrame({"Exp": np.repeat(["one", "it's two"], n // 2), "NSub": np.arange(n) // each % people + 1})
    data["trial"], data["p"], data["soa"] = np.arange(n) % each + 1, rng.choice([1, 2], n), rng.uniform(0, 1, n)
    data["rt"] = rng.normal(500, 40, n) + 60 * data.p + np.repeat(rng.normal(0, 50, 2 * people), each)
    return data.assign(correct=rng.random(n) < 0.9, rating=rng.integers(1, 8, n))


def given_for(kind):
    return {"outcome": "rating"} if kind == "ratings" else {"along": "soa"}


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("duration", {"outcome": "reproduced", "along": "duration", "colour": "load", "identity": True}),
        ("surround", {"outcome": "higher", "along": "contrast", "colour": "surround", "identity": False}),
    ],
)
def test_an_example_opens_on_its_design(example, expected):
    view = Explorer(psycore.load_example(example)).suggest()
    assert {field: getattr(view, field) for field in expected} == expected


def test_experiments_and_their_people_are_kept_apart():
    picture = Explorer(experiments()).show()
    assert (picture.view.kind, picture.view.condition, picture.view.panels) == ("rainclouds", "p", "Exp")
    assert "960 rows of 16 participants" in picture.caption
    assert "of 8 participants" in Explorer(experiments()).show(numbered_within=[]).caption


def test_an_exclusion_removes_one_person_of_one_experiment():
    data = experiments()
    explorer = Explorer(data)
    view = explorer.suggest()
    left = psycore.prepare(data, [actions.exclusion(view, explorer.participants(view)["it's two:3"], "asleep")])
    assert data.drop(left.index)[["Exp", "NSub"]].drop_duplicates().to_numpy().tolist() == [["it's two", 3]]


@pytest.mark.parametrize("kind", RECIPES)
def test_every_view_takes_labels_counts_its_gaps_and_prints(kind):
    data = experiments()
    data.loc[:6, "NSub"] = np.nan
    levels = (LevelLabel(value="2", name="<b>late</b>", colour="#123456"),)
    labels = Labels(columns={"p": ColumnLabel(name="Phase", levels=levels), "NSub": ColumnLabel(name="Person")})
    picture = Explorer(data).show(kind, labels, colour="p", follow="one:2", **given_for(kind) | _condition(kind))
    assert "7 with a gap in Person" in picture.caption
    assert printed.written(picture.table, labels)["Phase"].iloc[0] == "<b>late</b>"
    drawn = str(picture.figure.to_dict())
    assert "&lt;b&gt;late" in drawn
    assert "<b>" not in drawn
    assert go.Figure(press.restyled(picture.figure, 85, style=press.Style(ink="grey")).to_dict()).data  # validates


def _condition(kind):
    return {"condition": "correct"} if "condition" in RECIPES[kind].choices else {}


@pytest.mark.parametrize("kind", [kind for kind in RECIPES if kind not in ("histogram", "density", "cumulative")])
def test_showing_excluded_rows_changes_no_number(kind):
    data = experiments()
    steps = read_steps(
        [{"op": "exclude", "participant": "NSub", "values": [2]}, {"op": "trim", "column": "rt", "upper": 680}]
    )
    kept = psycore.prepare(data, steps)
    excluded = actions.excluded_rows(psycore.prepare(data, actions.without_exclusions(steps)), kept)
    assert len(excluded) == len(data) - len(kept)
    plain, with_grey = (Explorer(kept, rows).show(kind, **given_for(kind)) for rows in (None, excluded))
    pd.testing.assert_frame_equal(plain.table, with_grey.table)
    assert plain.caption == with_grey.caption
    assert kind == "ratings" or "xcluded" in with_grey.figure.to_json()


def test_a_chart_of_many_people_with_long_names_stays_small():
    data = experiments(people=1500, each=20).assign(Exp="one")
    data["NSub"] = [f"{person:024x}" for person in np.arange(len(data)) // 20]
    explorer = Explorer(data)
    for kind in RECIPES:
        assert len(explorer.show(kind, **given_for(kind)).figure.to_json(validate=False)) < 500_000, kind


@pytest.mark.parametrize("kind", [kind for kind in RECIPES if kind != "previous"])
def test_model_this_is_understood_by_the_model(kind):
    explorer = Explorer(experiments(people=4, each=30))
    model, given = actions.model_for(explorer.suggest(kind=kind, **given_for(kind)), explorer, answered=True)
    assert psycore.suggest(explorer.roles.data, model, **given).roles["numbered_within"] == ["Exp"]


@pytest.mark.parametrize("given", [{"against": "correct"}, {"against": "soa", "statistic": "median"}])
def test_the_model_of_two_measures_gives_the_correlation_that_is_drawn(given):
    data = experiments().query("Exp == 'one'")
    explorer = Explorer(data)
    picture = explorer.show("measures", **given)
    model, roles = actions.model_for(picture.view, explorer, answered=True)
    fit = psycore.fit_scores(data, **psycore.suggest(data, model, **roles).choices)
    drawn = re.search(r"r\(6\) = \S+", picture.caption)[0]
    assert any(drawn in finding.sentence for finding in fit.report().findings)


@pytest.mark.parametrize("kind", ["previous", "running"])
def test_no_model_is_offered_that_lacks_the_horizontal_axis(kind):
    explorer = Explorer(experiments())
    with pytest.raises(InputError, match="A model needs"):
        actions.model_for(explorer.suggest(kind=kind, trial=None), explorer, answered=True)


def test_what_all_were_given_equally_is_no_second_measure():
    data = experiments(each=1600)[["Exp", "NSub", "rt", "correct"]].astype({"correct": float})
    data.insert(2, "prevalence", np.tile([0.5, 0.9], len(data) // 2))
    assert Explorer(data.rename(columns={"correct": "corr"})).suggest(kind="measures").against == "corr"


def test_only_a_number_that_varies_within_people_leads_to_a_psychometric_curve():
    data = experiments().query("Exp == 'one'")
    explorer = Explorer(data.assign(age=20 + 3 * data.NSub))
    views = [explorer.suggest(kind="trend", outcome="correct", along=name) for name in ("soa", "age")]
    assert [actions.model_for(view, explorer, answered=True)[0] for view in views] == ["psychometric", "regression"]


@pytest.mark.parametrize("kind", ["quantiles", "accuracy"])
def test_a_trial_or_two_have_no_quantiles(kind):
    with pytest.raises(InputError, match="at least 5 trials"):
        Explorer(experiments(each=2)).show(kind, participant="NSub", numbered_within=["Exp"], accuracy="correct")


def test_ratings_in_words_are_an_outcome_in_their_own_order():
    data, scale = experiments(), ["never", "sometimes", "often"]
    worded = data[["Exp", "NSub", "p"]].assign(q1=pd.Categorical.from_codes(data.rating % 3, scale))
    explorer = Explorer(worded)
    assert "q1" in explorer.outcomes
    assert list(explorer.show(outcome="q1").table.x[:3]) == scale
    assert all(explorer.suggest(kind=kind, outcome="q1") for kind in RECIPES)


def test_a_panel_says_once_which_column_it_is_a_level_of():
    explorer = Explorer(experiments().replace({"Exp": {"one": "exp1"}}))
    titles = [[each.text for each in explorer.show(panels=name).figure.layout.annotations] for name in ("Exp", "p")]
    assert titles == [["exp1", "Exp: it's two"], ["p 1", "p 2"]]


def test_only_a_chart_with_participants_invites_a_click():
    explorer = Explorer(experiments())
    assert [explorer.show(kind).marks_people for kind in ("bars", "counts", "running")] == [True, True, False]


def test_a_few_whole_numbers_have_no_ticks_between_them():
    explorer = Explorer(experiments())
    views = [{"kind": "trend", "along": "rating"}, {"kind": "histogram", "outcome": "rating"}, {"kind": "histogram"}]
    assert [explorer.show(**view).figure.layout.xaxis.dtick for view in views] == [1, 1, None]


def test_a_view_that_cannot_be_drawn_says_why():
    explorer = Explorer(experiments().drop(columns="correct"))
    with pytest.raises(InputError, match="whether each response was correct"):
        explorer.show("accuracy")
    with pytest.raises(InputError, match="960 values, and this view can show 12 colours"):
        explorer.show("histogram", colour="soa")
    with pytest.raises(InputError, match="Nobody has trials in both levels of Exp"):
        explorer.show("delta", condition="Exp")


@pytest.mark.parametrize("kind", ["rainclouds", "trend", "histogram", "running", "each"])
def test_the_most_colours_and_panels_stay_small(kind):
    data = experiments(people=40, each=300)
    data = data.assign(many=data.trial % 6, more=data.trial // 6 % 10, most=data.trial * 7 % 30)
    given = {"colour": "many", "panels": "more", "condition": "most", "along": "soa", "across": None, "follow": "one:1"}
    assert len(Explorer(data[:-3000], data[-3000:]).show(kind, **given).figure.to_json(validate=False)) < 500_000
