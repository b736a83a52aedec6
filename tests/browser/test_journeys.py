"""From files to results, as a new user gets there."""

import docx
import numpy as np
import pandas as pd
import pytest

import psycore
from tests.browser.visitor import running_app


@pytest.fixture
def psychopy(tmp_path):
    """Twelve files as PsychoPy saves them, and their trials. P12 guesses, and a few responses are anticipations."""
    rng, folder, parts = np.random.default_rng(0), tmp_path / "stroop", []
    folder.mkdir()
    for number in range(1, 13):
        condition = rng.permutation(["congruent", "neutral", "incongruent"] * 20)
        cost = pd.Series(rng.normal([0, 0.03, 0.09], 0.03), ["congruent", "neutral", "incongruent"])[condition]
        rt = np.where(rng.random(60) < 0.03, 0.05, rng.normal(0.6, 0.05) + rng.normal(cost, 0.06)).round(4)
        correct = (rng.random(60) < (0.5 if number == 12 else 0.95)) * 1
        trials = pd.DataFrame({"condition": condition, "key_resp.corr": correct, "key_resp.rt": rt})
        parts.append(trials.assign(participant=f"P{number:02}"))
        rows = pd.concat([pd.DataFrame({"intro.started": [0.01]}), trials]).assign(
            participant=f"P{number:02}", **{"": ""}
        )
        rows.to_csv(folder / f"P{number:02}_stroop.csv", index=False, encoding="utf-8-sig")
        (folder / f"P{number:02}_stroop.log").write_text("0.01 \tEXP \tStarted")
    return folder, pd.concat(parts)


def test_a_psychopy_folder_to_a_report_and_a_certificate_that_a_stranger_opens(visit, psychopy):
    folder, trials = psychopy
    me = visit("data").upload(folder, place=1).sees("stroop: 12 files, 732 rows").tab("Clean")
    me.choose("Add a step", "Exclude participants by a rule").enter("Lowest kept", 0.7).click("Add step").sees("(P12)")
    me.choose("Add a step", "Trim outliers").enter("Lowest kept", 0.2).click("Add step").sees("below 0.2")
    kept = trials[(trials["participant"] != "P12") & (trials["key_resp.rt"] >= 0.2)]
    answer = psycore.fit_regression(kept, **psycore.suggest(kept, "regression").choices).report().answer
    me.go("Regression").sees(answer).click("Add to report").tab("Export").sees("Results paragraph")
    me.page.get_by_role("tabpanel").get_by_role("button", name="Add to report").first.click()
    me.sees("2 items", place="stSidebar").go("Report").sees(answer, "P12")
    text = [paragraph.text for paragraph in docx.Document(str(me.download("Word"))).paragraphs]
    assert text[0] == answer and "whose mean of key_resp.corr was below 0.7" in " ".join(text)

    stranger = visit("certificates", guest=True).upload(me.download("Certificate"))
    stranger.upload(sorted(folder.glob("*.csv")), place=1).sees("Verified", "1 participant (P12)")
    stranger.click("Open these analyses").sees("after steps that removed", answer)


def test_a_link_to_a_cold_server_takes_a_file_and_answers(visit, tmp_path, sleep):
    sleep.to_csv(tmp_path / "mine.csv", index=False)
    (tmp_path / "random.py").write_text("raise SystemExit('a file of the user was imported')")
    with running_app(tmp_path) as address:
        me = visit("regression", address=address).sees("Example:").upload(tmp_path / "mine.csv")
        me.sees("mine: 1 file", "10.5", "95% CI [7.21, 13.7]")  # as by lmerTest
        assert "Deploy" not in me.page.locator("body").inner_text()


def test_home_fits_the_screen_and_leads_from_data_to_a_fit(visit, tmp_path, sleep):
    sleep.to_csv(tmp_path / "sleep.csv", index=False)
    me = visit("", size=(1280, 768))
    assert me.needs_no_scrolling()
    me.upload(tmp_path / "sleep.csv").sees("“sleep” has 180 rows")
    me.page.get_by_role("button", name="Open with your data").nth(1).click()
    me.sees("95% CI [7.21, 13.7]").settle()
    for title in ("Regression", "Psychometric", "Location–scale", "Seminar"):  # beside the sidebar, and in no menu
        assert me.page.get_by_test_id("stHeader").get_by_role("link", name=title).last.bounding_box()["x"] < 1200
