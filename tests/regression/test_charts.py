"""What the regression's charts draw, against pandas and known truths."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from numpy.testing import assert_allclose

import psycore
from psycore.mixed.shrinkage import shrinkage
from psycore.models.regression import pooling
from psycore.models.regression.distributions import compare_distributions
from psycore.models.regression.figures import checks, effects, layout
from psycore.models.regression.figures import shrinkage as shrunk
from psycore.models.regression.figures.layout import ChartLayout
from psycore.models.regression.figures.main import data_and_model
from psycore.models.regression.figures.report import for_report
from psycore.models.regression.group_lines import group_lines
from psycore.models.regression.measures import Measure
from psycore.models.regression.tendency import central_tendency
from psycore.present.labels import ColumnLabel, Labels, LevelLabel


def table(people=12, repeats=3, seed=0):
    """Patients reproduce with a slope of 0.4 and controls with 0.9. Both cross the identity line at 3."""
    rng = np.random.default_rng(seed)
    cells = [range(people), ["easy", "hard"], [1.0, 2, 3, 4, 5], range(repeats)]
    data = pd.MultiIndex.from_product(cells, names=["id", "cond", "x", "repeat"]).to_frame(index=False)
    own, n, hard = rng.normal(size=(people, 3))[data["id"]], len(data), data["cond"] == "hard"
    data["group"] = np.where(data["id"] % 2, "patient", "control")
    slope = np.where(data["group"] == "patient", 0.4, 0.9) + 0.05 * own[:, 0]
    data["y"] = 3 + 0.1 * own[:, 1] + slope * (data["x"] - 3) + rng.normal(0, 0.2, n)
    data["rt"] = 400 + 40 * own[:, 1] + rng.normal(0, 30, n) + rng.exponential((80 + 80 * hard) * np.exp(own[:, 2] / 4))
    latent = own[:, 1] + hard + rng.logistic(size=n)
    data["rating"], data["yes"] = np.digitize(latent, [-1, 0.5, 2]) + 1, np.where(latent > 0, "yes", "no")
    data["k"] = rng.poisson(data["x"] * np.exp(own[:, 1] / 3 + hard / 2) * rng.gamma(3, 1 / 3, n))
    return data


DATA = table()
MODELS = {
    "gaussian": ("y ~ group * x + cond + (x | id)", {}),
    "student": ("y ~ x + (1 | id) + (1 | id:cond)", {}),
    "lognormal": ("rt ~ cond + (1 | id)", {"parameters": {"sigma": "x + (1 | id)"}}),
    "gamma": ("rt ~ cond * log(x)", {}),
    "inverse-gaussian": ("rt ~ group + (1 | id)", {}),
    "ex-gaussian": ("rt ~ cond + (1 | id)", {"parameters": {"tau": "cond + (1 | id)"}}),
    "binomial": ("yes ~ cond + poly(x, 2) + (1 | id)", {}),
    "beta-binomial": ("cbind(k, 60 - k) ~ cond + (1 | id)", {}),
    "poisson": ("k ~ cond + offset(log(x)) + (1 | id)", {}),
    "negative-binomial": ("k ~ log(x) + (0 + group || id)", {}),
    "ordinal": ("rating ~ cond * x + (1 | id)", {}),
}


def fitted(family):
    formula, choices = MODELS[family]
    return psycore.fit_regression(DATA, formula, family=family, **choices)


def drawn(figure, name, side="y"):
    values = [np.asarray(trace[side], float) for trace in figure.data if trace.name == name]
    return np.concatenate([each[~np.isnan(each)] for each in values])


def every_chart(fit):
    found = list(for_report(fit).values())
    for x in layout.predictors(fit):
        others = layout.with_few_settings(fit, layout.MOST_PANELS, x)[:2]
        identity = not (fit.family.discrete or layout.is_factor(fit, x))
        found.append(data_and_model(fit, ChartLayout(x, *others), trials=True, identity=identity))
    for group in fit.random_covariance:
        each, term = shrinkage(fit, group), shrunk.usual_term(fit, group)
        found.append(shrunk.of_term(fit, each, term))
        found += [shrunk.in_plane(fit, each, other, term) for other in [shrunk.partner(each, term)] if other]
        found += [shrunk.pooling_panels(fit, each, x) for x in shrunk.along(fit, group)[:1]]
    return found


@pytest.mark.parametrize("family", MODELS)
def test_every_family_has_valid_charts_whose_model_follows_the_data(family):
    fit = fitted(family)
    for figure in every_chart(fit):
        go.Figure(figure.to_dict())
    if family != "ordinal":
        x = layout.predictors(fit)[0]
        figure = data_and_model(fit, ChartLayout(x))
        model = np.interp(drawn(figure, "Observed mean", "x"), drawn(figure, "Model", "x"), drawn(figure, "Model"))
        assert_allclose(drawn(figure, "Observed mean"), model, rtol=0.13)


def test_a_logged_outcome_is_drawn_in_its_own_units_and_the_link_scale_is_not():
    fit = psycore.fit_regression(DATA, "log(rt) ~ cond + (1 | id)")
    logs = np.log(DATA["rt"]).groupby(DATA["cond"]).mean()
    figure = data_and_model(fit, ChartLayout("cond"))
    assert figure.layout.yaxis.title.text == "rt"
    assert_allclose([drawn(figure, "Observed mean"), drawn(figure, "Model")], [np.exp(logs)] * 2)
    linked = effects.means(fit, ChartLayout("cond"), Measure(scale="link"))
    assert linked.layout.yaxis.title.text == "log(rt)"
    assert_allclose(drawn(linked, "Model"), logs)


def test_labels_name_order_and_colour_the_levels_and_the_numbers_move_with_them():
    levels = LevelLabel(value="hard", name="Hard", colour="#112233"), LevelLabel(value="easy", name="Easy")
    labels = Labels(columns={"rt": ColumnLabel(name="RT", unit="ms"), "cond": ColumnLabel(name="Task", levels=levels)})
    fit = psycore.fit_regression(DATA, "rt ~ cond * group + (cond | id)").labelled(labels)
    figure, means = data_and_model(fit, ChartLayout("cond")), DATA.groupby("cond")["rt"].mean()[["hard", "easy"]]
    assert (figure.layout.xaxis.ticktext, figure.layout.yaxis.title.text) == (("Hard", "Easy"), "RT (ms)")
    assert_allclose([drawn(figure, "Observed mean"), drawn(figure, "Model")], [means] * 2)
    lines = data_and_model(fit, ChartLayout("group", "cond")).data
    assert {trace.marker.color for trace in lines if trace.name == "Task: Hard"} == {"#112233"}
    panels = shrunk.pooling_panels(fit, shrinkage(fit), "cond")
    assert_allclose(drawn(panels, "No pooling"), drawn(panels, "Observed mean"), rtol=1e-6)


def test_a_ratings_bars_are_the_observed_shares_beside_the_models():
    fit = fitted("ordinal")
    figure, chances = data_and_model(fit, ChartLayout("cond")), fit.predict(DATA).groupby(DATA["cond"]).mean()
    for rating, shares in pd.crosstab(DATA["cond"], DATA["rating"], normalize="index").items():
        assert_allclose(drawn(figure, str(rating)).reshape(2, 2).T, [shares, chances[f"P({rating})"]])


def test_the_tail_has_its_own_panel_and_its_random_effect_reaches_each_line():
    fit = fitted("ex-gaussian")
    figure = effects.each_parameter(fit, ChartLayout("cond"))
    assert [each.text for each in figure.layout.annotations] == ["Bulk μ", "Slow tail τ"]
    assert_allclose(drawn(figure, "Model"), [400, 400, 80, 160], atol=25)
    lines = group_lines(fit, fit.grouping(), "cond", np.arange(12)).of(fit)
    assert_allclose(lines, fit.residuals["fitted"].groupby([DATA["id"], DATA["cond"]]).mean().unstack())


def test_a_panel_holds_each_persons_line_in_its_own_condition():
    fit = psycore.fit_regression(DATA, "rt ~ x + cond + (1 | id)")
    easy, hard = np.split(drawn(data_and_model(fit, ChartLayout("x", panel="cond")), "Each id"), 2)
    assert_allclose(hard - easy, fit.coefficients["estimate"]["cond[hard]"])


def test_shrinkage_draws_each_groups_average_and_shows_who_has_few_trials():
    fit = psycore.fit_regression(DATA[(DATA["id"] != 7) | (DATA["repeat"] == 0)], "y ~ group * x + (x | id)")
    figure = shrunk.of_term(fit, shrinkage(fit), "x")
    assert figure.layout.xaxis.ticktext[0] == "7 (10)"
    averages = [np.nanmean(trace.y) for trace in figure.data if trace.mode == "lines" and trace.line.width == 1.5]
    assert_allclose(averages, fit.simple_slopes("x", "group").means["estimate"], rtol=1e-6)


def test_charts_of_many_people_are_paged_and_small():
    fit = psycore.fit_regression(table(1500, 1), "y ~ group * x * cond + (x | id)")
    assert max(len(figure.to_json()) for figure in every_chart(fit)) < 500_000
    assert "Panels 25 to 48 of 1,500" in shrunk.pooling_panels(fit, shrinkage(fit), "x", 1).layout.title.text


@pytest.mark.parametrize("formula", ["y ~ group * x + (x | id)", "log(y) ~ group * poly(log(x), 2) + (x | id)"])
def test_each_condition_has_its_central_tendency(formula):
    found = central_tendency(psycore.fit_regression(DATA, formula), "x", ["group"])
    assert found["group"].tolist() == ["control", "control", "patient", "patient"]
    assert_allclose(found["estimate"].iloc[[0, 2, 3]], [0.1, 0.6, 3], atol=0.11)


def test_the_crossing_has_the_error_of_the_delta_method():
    fit = psycore.fit_regression(DATA[DATA["group"] == "patient"], "y ~ x")
    (a, b), back = fit.coefficients["estimate"], fit.inference.whitening.back
    gradient = np.array([1 / (1 - b), a / (1 - b) ** 2])
    se = np.sqrt(gradient @ back @ fit.inference.covariance @ back.T @ gradient)
    expected = [[1 - b, fit.coefficients["se"]["x"]], [a / (1 - b), se]]
    assert_allclose(central_tendency(fit, "x")[["estimate", "se"]], expected, rtol=1e-5)


@pytest.mark.parametrize("cause", ["item", "id"])
def test_pooling_blames_the_grouping_that_is_at_fault(cause):
    rng, data = np.random.default_rng(1), DATA.assign(item=DATA.groupby("id").cumcount())
    own = rng.normal(size=30)[data["item"]] if cause == "item" else rng.normal(size=12)[data["id"]]
    data["y"] = own * (1 if cause == "item" else data["cond"] == "hard") + rng.normal(0, 0.5, len(data))
    why = pooling.against_pooled(psycore.fit_regression(data, "y ~ cond + (1 | id) + (1 | id:cond) + (1 | item)"))[1]
    said = {"item": "each item has just one value of cond", "id": "this effect differs from one id to another"}
    assert [name for name, text in said.items() if text in why] == [cause]


@pytest.mark.parametrize(
    ("outcome", "family", "truth"), [("rt", "gaussian", "ex-gaussian"), ("k", "poisson", "negative-binomial")]
)
def test_the_true_distribution_wins_and_its_simulated_data_lie_nearest(outcome, family, truth):
    fit = psycore.fit_regression(table(12, 10), f"{outcome} ~ cond + log(x) + (1 | id)", family=family)
    found = compare_distributions(fit)
    again = psycore.fit_regression(fit.source, fit.spec.formula, family=family, method="ml")
    assert found.table["AIC"][family] == pytest.approx(2 * (again.n_parameters - again.log_likelihood))
    gaps = found.shares.sub(found.shares["observed"], axis=0).abs().sum()
    assert found.table.index[0] == truth and gaps[truth] < gaps[family]
    go.Figure(checks.distributions(fit, found).to_dict())


def test_a_distribution_that_cannot_be_compared_says_why():
    found = compare_distributions(fitted("ordinal"))
    assert np.isnan(found.table["AIC"]["gaussian"]) and "cannot be set against" in found.remarks["gaussian"]
    found = compare_distributions(psycore.fit_regression(DATA.assign(y=DATA["y"] - 3), "y ~ x"))
    assert "above zero" in found.remarks["gamma"] and "gamma" not in found.table.index
