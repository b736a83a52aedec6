"""The location–scale page in a browser."""

from playwright.sync_api import expect

from tests.location_scale.designs import experiment


def test_a_factors_spread_is_drawn_and_every_participant_can_be_found(visit, tmp_path):
    data = experiment(1, 30, 30, log_sd=lambda d, own: 0.5 * (d.cond == "hard"))
    data[["id", "cond", "y"]].to_csv(tmp_path / "trials.csv", index=False)
    me = visit("location_scale").upload(tmp_path / "trials.csv").sees("larger for cond hard than for easy")
    expect(me.page.locator(".js-plotly-plot").first).to_contain_text("Data, with 95% CI")
    me.tab("Participants").choose("Panels", "25 to 30 of 30")
    expect(me.page.locator(".annotation-text", has_text="s29")).to_have_count(1)
    expect(me.page.locator(".js-plotly-plot", has_text="Their trials alone")).to_contain_text("s17")
