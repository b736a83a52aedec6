"""The regression page's tabs, as a user meets them."""

from tests.pages.user import User
from tests.regression.test_charts import DATA


def with_formula(formula, *columns):
    me = User("regression").upload(("trials.csv", DATA[["id", *columns]]))
    return me.set("Type the formula", True).set("Formula", formula)


def test_effects_have_one_direction_and_no_contrast_that_the_model_rules_out():
    me = with_formula("y ~ group + cond + log(x) + (1 | id)", "group", "cond", "x", "y").tab("Effects")
    difference = DATA.groupby("cond")["y"].mean().diff().iloc[1]
    assert f"hard easy {difference:.4f}".replace("-", "−") in me.choose("Effect of", "cond").text
    text = me.choose("Effect of", "x").choose("At each level of", "cond").text
    assert "no interaction of x and cond" in text and "Differences in the slope" not in text
    assert "slope at its mean" in text
    assert "so it gives each level the same index" in me.choose("Horizontal axis", "x").set("Identity line", True).text


def test_own_weights_give_a_trend():
    me = with_formula("y ~ C(x) + (1 | id)", "x", "y").tab("Effects").set("Your own contrast", True)
    trend = DATA.groupby("x")["y"].mean() @ [-2, -1, 0, 1, 2]
    assert "Contrast (−2, −1, 0, 1, 2)" in me.text and f" {trend:.2f} " in me.text
    assert "The weights sum to 1" in me.set("Weight of 3", 1.0).text


def test_a_distribution_is_taken_from_the_comparison_and_then_has_every_tab():
    me = with_formula("rt ~ cond + (1 | id)", "cond", "rt").tab("Compare").click("Pin this model")
    assert "Ex-Gaussian fits best" in me.tab("Diagnostics").set("Which distribution fits?", True).text
    me.click("Use Ex-Gaussian").set("Formula for the slow tail (tau)", "cond")
    assert "Marginal means of cond: Slow tail τ" in me.tab("Effects").choose("Effect on", "The slow tail τ").text
    assert "Model comparison" in me.tab("Compare").text and not me.tab("Shrinkage").errors


def test_a_singular_fit_is_a_quiet_note_with_a_way_out():
    me = with_formula("y ~ cond * x + (cond * x | id)", "cond", "x", "y")
    assert "Singular fit" in me.text and not any("Singular" in each.value for each in me.app.warning)
    assert "(1 | id:cond)" in me.click("Fit the simpler model").text
