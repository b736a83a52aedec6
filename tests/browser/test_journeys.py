"""From files to results, as a new user gets there."""

import json

import docx
import numpy as np
import pandas as pd
import pytest

import psycore
from psycore.models.psychometric.simulate import simulate_surround
from tests.browser.visitor import running_app

pytestmark = pytest.mark.xdist_group("browser")  # one worker, so that browsers do not starve each other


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


def test_a_psychopy_folder_to_a_word_table_and_a_certificate(visit, psychopy):
    folder, trials = psychopy
    me = visit("data").upload(folder, place=1).sees("732 rows").tab("Clean")
    me.choose("Add a step", "Exclude participants by a rule").enter("Lowest kept", 0.7).click("Add step").sees("(P12)")
    me.choose("Add a step", "Trim outliers").enter("Lowest kept", 0.2).click("Add step").sees("below 0.2")
    me.go("Regression & mixed models").sees("key_resp.rt ~ condition + (condition | participant)", "Left out 11")

    kept = trials[(trials["participant"] != "P12") & (trials["key_resp.rt"] >= 0.2)]
    means = psycore.fit_regression(kept, "key_resp.rt ~ condition + (condition | participant)").marginal_means(
        "condition"
    )
    expected = [f"{value:.3f}" for value in means.means["estimate"]]
    me.tab("Effects").sees("Marginal means of condition", *expected).tab("Export")
    word = docx.Document(str(me.download("Word")))
    assert "we excluded each participant whose mean of key_resp.corr was below 0.7" in word.paragraphs[0].text
    assert expected in [[cell.text for cell in table.columns[1].cells[1:]] for table in word.tables]
    assert psycore.verify(me.download("Certificate").read_bytes(), folder).valid


def test_bisection_to_the_group_difference_and_a_figure(visit, lab_data):
    me = visit("psychometric", theme="dark").upload(lab_data / "pf_bisection_exp1.csv")
    me.sees("Across 15 observers, from cond 1 to 2, the PSE changes by 0.10", "Curves, with 95% intervals (30 rows)")
    me.tab("Observers").sees("Forest plot of the PSE").tab("Export")
    assert 'width="700"' in (figure := me.save_chart().read_text()) and "curDur" in figure


def test_one_experiment_to_whether_spread_grows_with_duration(visit, lab_data):
    me = visit("data").upload(lab_data / "AllValidData.csv").tab("Clean")
    me.choose("Column", "Exp").choose("Values", "Exp1").click("Add step").sees("5,744 rows")
    me.go("Location–scale random slopes").sees("For each unit of curDur, the SD of repDur changes by 41")
    me.sees("a random location slope is included").tab("Compare").sees("AIC is lowest with the random scale slope")


@pytest.mark.parametrize("page", ["regression", "psychometric", "location_scale"])
def test_a_link_to_a_cold_server_takes_a_file_and_answers(visit, tmp_path, sleep, page):
    if page == "regression":
        data, answer = sleep, "Reaction changes by 10.5, 95% CI [7.21, 13.7]"  # as by lmerTest
    elif page == "psychometric":
        data = simulate_surround(1).query("surround == 'parallel'")
        answer = psycore.fit_psychometric(data, "contrast", "higher", positive="test", standard=0.3).report().answer
    else:
        data = psycore.simulate_location_scale()
        answer = (
            psycore.fit_location_scale(data, "outcome", "participant", ["x"], ["x"], scale_slope="x").report().answer
        )
    data.to_csv(tmp_path / "mine.csv", index=False)
    (tmp_path / "random.py").write_text("raise SystemExit('a file of the user was imported')")
    with running_app(tmp_path) as address:
        me = visit(page, address=address).sees("Example:").upload(tmp_path / "mine.csv").sees("mine", answer)
        assert "Deploy" not in me.page.locator("body").inner_text()


def test_a_certificate_is_verified_and_reopened_by_a_stranger(visit, tmp_path, sleep):
    sleep.to_csv(tmp_path / "sleep.csv", index=False)
    sleep.sample(frac=1, random_state=0).to_csv(tmp_path / "shuffled.csv", index=False)
    author = visit("data").upload(tmp_path / "sleep.csv").tab("Clean")
    author.choose("Add a step", "Trim outliers").enter("Highest kept", 400).click("Add step")
    author.go("Regression & mixed models").page.get_by_text("Expert choices").click()
    answer = author.choose("Estimation", "Maximum likelihood").page.locator(".answer").inner_text()
    certificate = author.tab("Export").download("Certificate")
    assert json.loads(certificate.read_text())["spec"]["method"] == "ml"

    stranger = visit("certificates").upload(certificate).upload(tmp_path / "shuffled.csv", place=1).sees("Verified")
    stranger.click("Open this analysis").sees("172 rows, after steps that removed 8", answer)
    stranger.tab("Export").sees("by maximum likelihood")


def test_the_landing_page_fits_the_screen_and_leads_to_a_fit(visit):
    me = visit("")
    assert me.needs_no_scrolling()
    me.click("See a fitted example").sees("Example:", "For each unit of duration")
