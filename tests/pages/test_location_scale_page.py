"""The location–scale page shows what `suggest` fits, and its pickers change that."""

import psycore
from tests.location_scale.designs import default_fit, experiment
from tests.pages.user import User


def test_the_page_says_what_the_default_fit_says_through_every_change():
    data = experiment(1, 12, 40, log_sd=lambda d, own: 0.4 * (d.cond == "hard"))
    me = User("location_scale").upload(("a.csv", data)).choose("Outcome", "y").set("Predictors", ["cond"])
    me.set("Predictors of the mean alone", [])
    assert default_fit(data, "cond").report().answer in me.text

    me.set("Residuals", "student")
    assert "The spread of y was" in me.text and "Laplace" in me.text
    me.set("Residuals", "gaussian").set("Predictors of the mean alone", ["x"]).set("Random scale slopes", [])
    chosen = {"location_slope": ["cond", "x"], "mean": ["cond*x"], "scale": ["cond"], "errors": "clustered"}
    assert psycore.fit_location_scale(data, "y", "id", **chosen).report().answer in me.text
    assert "quadrature" in me.text

    for tab in ("Participants", "Diagnostics", "Compare"):
        assert not me.tab(tab).errors
