"""What is said is true of the data, agrees with itself, and does not depend on coding or order."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import psycore
from psycore.models.location_scale import observed
from psycore.present import words
from psycore.present.labels import ColumnLabel, Labels, LevelLabel
from tests.location_scale.designs import default_fit, experiment, normal, outliers


def numbers(text):
    return [float(each.replace("−", "-")) for each in re.findall(r"[+−]?\d+\.?\d*(?=%)", text)]


def test_the_range_of_slopes_is_that_of_the_population():
    data = psycore.simulate_location_scale(300, 60, 0, scale=(0, 0.3), sds=(0.5, 0.2, 0.2))
    fit = psycore.fit_location_scale(data, "outcome", "participant", ["x"], ["x"], scale_slope="x")
    sentence = fit.report().findings[1].sentence
    assert fit.slope_variance_p < 1e-10 and "per unit of x" in sentence
    assert_allclose(np.log1p(np.array(numbers(sentence)[-2:]) / 100), [0.3 - 0.392, 0.3 + 0.392], atol=0.05)


def test_no_range_is_given_where_nobody_differs():
    fit = default_fit(experiment(0, log_sd=lambda d, own: 0.2 * d.x), "x", family="gaussian")
    differences = fit.report().findings[1]
    assert differences.p == fit.slope_variance_p == pytest.approx(psycore.compare_ladder(fit)["p"].iloc[-1])
    assert differences.sentence.startswith("There was no clear evidence") and "%" not in differences.sentence


@pytest.mark.parametrize(("unit", "step"), [(0.02, "0.01"), (200, "100"), (0.25, "1")])
def test_a_step_lies_within_the_data(unit, step):
    data = experiment(0, log_sd=lambda d, own: 0.2 * d.x).assign(x=lambda d: unit * (d["x"] + 3))
    main = default_fit(data, "x").report().findings[0]
    assert f"each increase of {step} in x" in main.sentence
    assert main.lower < 100 * np.expm1(0.2 * float(step) / unit) < main.upper


def test_a_difference_names_its_direction_in_the_users_words():
    data = experiment(0, mean=lambda d, own: d.cond == "hard", log_sd=lambda d, own: 0.4 * (d.cond == "easy"))
    prime = ColumnLabel(name="Prime", levels=(LevelLabel(value="easy", name="related"),))
    labels = Labels(columns={"cond": prime, "y": ColumnLabel(name="RT", unit="ms")})
    spread, *_, mean = default_fit(data, "cond").labelled(labels).report().findings
    assert re.match(r"The SD of RT was \d\d\.\d% larger for Prime related than for hard", spread.sentence)
    assert re.match(r"The mean of RT was [\d.]+ ms higher for Prime hard than for related", mean.sentence)
    assert spread.lower < 100 * np.expm1(0.4) < spread.upper and mean.lower < 1 < mean.upper


DESIGNS = [["x"], ["cond"], ["load"], ["group"], ["cond", "group"], ["x", "group"], ["x", "cond"]]


@pytest.mark.parametrize("seed", range(len(DESIGNS)))
def test_all_that_is_said_agrees_and_survives_recoding(seed):
    rng, predictors = np.random.default_rng(seed), DESIGNS[seed]
    size = rng.normal(0, 0.2, 5) * (rng.random(5) < 0.6)
    data = experiment(
        seed,
        people=rng.integers(10, 20),
        mean=lambda d, own: size[0] * d.x**2 + own(0.2) * d.x + (d.cond == "hard") * (size[1] + own(0.3)),
        log_sd=lambda d, own: (size[2] + own(0.1)) * d.x + size[3] * (d.load == "mid") + size[4] * (d.group == "old"),
        noise=outliers if seed == 1 else normal,
    ).sample(frac=0.9, random_state=seed)
    report = default_fit(data, *predictors).report()
    assert report.answer.startswith(report.findings[0].sentence)
    assert len({finding.about for finding in report.findings}) == len(report.findings)
    for finding in report.findings:
        assert finding.sentence in report.paragraph
        if finding.test:
            assert words.p_value(finding.p) in finding.sentence
            assert ("no clear evidence" in finding.sentence) == (finding.p >= 0.05)
        if finding.test and np.isfinite(finding.estimate):
            assert (finding.lower < 0 < finding.upper) == (finding.p >= 0.05)
    effects = [finding.p for finding in report.findings if finding.about.startswith(("spread:", "mean:"))]
    assert report.tables["Tests"]["p"].tolist() == effects
    for card in report.headlines:
        assert words.number(card.value, (card.upper - card.lower) / 4) in card.help and card.help in report.paragraph

    factors = {name: pd.Categorical(data[name], sorted(set(data[name]))[::-1]) for name in ("cond", "load", "group")}
    recoded = data.assign(**factors, x=data["x"] + 100, y=data["y"] + 1000).iloc[::-1]
    other = default_fit(recoded, *predictors[::-1]).report()
    assert [each.about for each in other.findings] == [each.about for each in report.findings]
    for first, second in zip(report.findings, other.findings, strict=True):
        assert_allclose([second.p, second.estimate], [first.p, first.estimate], rtol=0.02, atol=1e-3)
        assert re.findall(r"(?:larger|higher) for .*? than", first.sentence) == re.findall(
            r"(?:larger|higher) for .*? than", second.sentence
        )


def test_the_main_chart_has_the_datas_spread():
    data = experiment(0, trials=400, log_sd=lambda d, own: 0.5 * (d.cond == "hard"))
    cells = observed.by_cell(default_fit(data, "cond"), "scale", "cond")
    assert_allclose(cells["observed"], data.groupby(["id", "cond"])["y"].std(), rtol=0.06)


def test_alone_a_participant_has_the_ratio_of_their_own_sds():
    data = experiment(0, trials=200, log_sd=lambda d, own: (0.5 + own(0.1)) * (d.cond == "hard"))
    fit = default_fit(data, "cond")
    ratios = observed.own_ratios(fit, *observed.own_steps(fit), most=10)
    sds = data.groupby(["id", "cond"])["y"].std().unstack().loc[ratios.index]
    assert_allclose(ratios["alone"], sds["hard"] / sds["easy"], rtol=0.02)
    assert len(ratios) == 10 and ratios["model"].std() < ratios["alone"].std()
