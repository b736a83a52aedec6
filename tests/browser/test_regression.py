"""The regression page's charts, as a browser draws them."""

from playwright.sync_api import expect

from tests.regression.test_charts import DATA


def test_a_rating_is_stacked_and_the_link_scale_changes_the_chart(visit, tmp_path):
    DATA[["id", "cond", "rating"]].to_csv(tmp_path / "ratings.csv", index=False)
    me = visit("regression").upload(tmp_path / "ratings.csv").sees("Share of rating")
    expect(me.page.locator(".barlayer .point")).to_have_count(2 * 2 * 4)  # conditions, data and model, categories
    me.tab("Effects").choose("Scale", "Link scale")
    me.page.get_by_role("tabpanel").locator(".ytitle", has_text="Latent rating (logit scale)").wait_for()
