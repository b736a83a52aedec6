"""Power against formulas, against brute force, and in what it says."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.power import compare, effects, grid
from psycore import InputError, fit_regression, fit_scores, power_aims, simulate_power, smallest_effect, state_design
from psycore.core import progress
from psycore.planning.aims import scenario_for
from psycore.planning.figure import plan_chart
from psycore.planning.scenario import Size
from psycore.planning.stated import read_factors


def t_power(noncentrality, df):
    return stats.nct.sf(stats.t.ppf(0.975, df), df, noncentrality)


def near(exact, simulations):
    return pytest.approx(exact, abs=3 * np.sqrt(exact * (1 - exact) / simulations))


def power(*arguments, **choices):
    return simulate_power(*arguments, **choices).table["power"].item()


@pytest.fixture(scope="module")
def pilot(crossed):
    return fit_regression(crossed, "y ~ a + (a | subject)")


def paired_sd(pilot, trials):
    return np.sqrt(pilot.random_covariance["subject"].iloc[1, 1] + 4 * pilot.sigma**2 / trials)


def words(people=12, items=24, seed=0):
    """Frequency belongs to the items, and primes turn in a Latin square."""
    rng, data = np.random.default_rng(seed), grid(subject=range(people), word=range(items))
    data["freq"] = np.where(data["word"] < items / 2, "high", "low")
    data["prime"] = np.where((data["subject"] + data["word"]) % 2, "related", "unrelated")
    noise = effects(rng, 1600, data["subject"]) + effects(rng, 2500, data["word"]) + rng.normal(0, 80, len(data))
    return data.assign(rt=600 + noise)


def planned(fit, *size):
    scenario = scenario_for(fit, None, None)
    return scenario.schedule.planned(Size(*size), scenario.allotted(size[0]), np.random.default_rng(0))


def test_power_equals_the_paired_t_tests_in_a_balanced_design(pilot):
    exact = t_power(0.35 / paired_sd(pilot, 100) * np.sqrt(20), 19)
    assert power(pilot, "a[b]", 0.35, [20], [100], simulations=4000) == near(exact, 4000)


def test_power_is_five_percent_at_no_effect_and_finds_the_smallest_design(pilot):
    assert power(pilot, "a[b]", 0, [20], [60], simulations=4000) == near(0.05, 4000)
    found = simulate_power(pilot, "a[b]", 0.5, [6, 40], [20, 40], simulations=300)
    assert found.smallest(0.8)[["participants", "trials"]].tolist() == [40, 20]
    assert pickle.loads(pickle.dumps(found)).paragraph().startswith("We plan for 40 participants × 20 trials.")
    assert plan_chart(found).data


@pytest.mark.parametrize("name", ["within", "between", "crossed", "logistic"])
def test_power_agrees_with_brute_force(name):
    assert abs(compare(name, 200, 30).z) < 3


def test_the_smallest_detectable_effect_is_that_of_the_paired_t_test(pilot):
    found = smallest_effect(pilot, 16, 40, simulations=2000)
    assert t_power(abs(found.table["effect"].item()) / paired_sd(pilot, 40) * 4, 15) == near(0.8, 2000)
    assert "The smallest effect detected with 80% power" in found.paragraph()


def test_the_main_finding_is_the_average_effect_and_a_coefficient_is_a_simple_one():
    data = grid(id=range(12), a=["a1", "a2"], b=["b1", "b2"], repeat=range(5))
    fit = fit_regression(data.assign(y=np.random.default_rng(0).normal(data["id"], 1)), "y ~ a * b + (1 | id)")
    ratio, df = 0.35 / fit.sigma, 225
    assert power(fit, effect=0.35, participants=12) == near(t_power(ratio * np.sqrt(240 / 4), df), 1000)
    assert power(fit, "a[a2]", 0.35, 12) == near(t_power(ratio * np.sqrt(120 / 4), df), 1000)


def test_items_follow_the_trials_and_limit_power():
    fit = fit_regression(words(), "rt ~ freq + (1 | word) + (1 | subject)")
    found = simulate_power(fit, effect=50, participants=[20], trials=[16], simulations=600).table.iloc[0]
    se = np.sqrt(4 * (fit.random_covariance["word"].iloc[0, 0] + fit.sigma**2 / 20) / 16)
    assert found["items"] == 16
    assert found["power"] == near(t_power(50 / se, 14), 600)


def test_a_planned_latin_square_is_balanced_whatever_the_pilot_lost():
    frame = planned(
        fit_regression(words().sample(frac=0.9, random_state=0), "rt ~ prime * freq + (1 | subject) + (1 | word)"),
        8,
        40,
        40,
    ).frame
    assert frame.groupby(["subject", "word"]).size().eq(1).all()
    assert frame.groupby("word")["freq"].nunique().eq(1).all()
    assert frame.groupby(["subject", "prime", "freq"]).size().eq(10).all()
    assert frame.groupby(["word", "prime"]).size().eq(4).all()


def test_drop_outs_are_not_copied(sleep):
    early = sleep["Subject"].isin(sleep["Subject"].unique()[:8]) & (sleep["Days"] > 2)
    fit = fit_regression(sleep[~early], "Reaction ~ Days + (Days | Subject)")
    assert planned(fit, 7, 20).frame.groupby(["Subject", "Days"]).size().tolist() == [2] * 70


def test_rare_conditions_stay_rare_and_groups_become_equal():
    data = grid(id=range(9), trial=range(20))
    data = data.assign(cue=np.where(data["trial"] < 4, "invalid", "valid"), group=np.where(data["id"] < 3, "a", "b"))
    fit = fit_regression(data.assign(y=np.random.default_rng(0).normal(data["id"])), "y ~ cue * group + (1 | id)")
    assert planned(fit, 10, 50).frame.groupby(["group", "cue"]).size().tolist() == [50, 200, 50, 200]


def test_the_range_of_a_small_pilot_holds_the_truth_even_if_the_fit_is_singular():
    data, held, singular = grid(id=range(8), a=["a", "b"], repeat=range(10)), [], 0
    x, exact = data["a"] == "b", t_power(0.2 / np.sqrt((0.25**2 + 4 / 80) / 16), 15)
    for rng in map(np.random.default_rng, range(20)):
        y = effects(rng, np.diag([1, 0.25**2]), data["id"], x) + rng.normal(size=len(x))
        fit = fit_regression(data.assign(y=y), "y ~ a + (a | id)")
        row = simulate_power(fit, effect=0.2, participants=16, trials=80, simulations=150).table.iloc[0]
        held.append(row["pessimistic"] < exact < row["optimistic"])
        singular += fit.singular and held[-1]
    assert np.mean(held) >= 0.8
    assert singular >= 3


@pytest.mark.parametrize(
    ("formula", "family", "choices"),
    [
        ("rt ~ prime * freq + (1 | subject)", "gaussian", {"parameters": {"sigma": "freq"}}),
        ("log(rt) ~ prime + poly(word, 2) + (1 | subject)", "gaussian", {"df": "kenward-roger"}),
        ("rt ~ prime + (1 | subject)", "gamma", {}),
        ("grade ~ prime + (1 | subject)", "ordinal", {}),
        ("cbind(grade, 5 - grade) ~ prime + (1 | subject)", "binomial", {}),
    ],
)
def test_effects_are_on_the_scale_of_the_findings_and_a_large_one_is_found(formula, family, choices):
    data = words().assign(grade=lambda data: pd.qcut(data["rt"], 4, labels=False))
    fit = fit_regression(data, formula, family=family, **choices)
    findings, aims = fit.report().findings, power_aims(fit)
    assert [aim.about for aim in aims] == [finding.about for finding in findings]
    for aim, finding in zip(aims, findings, strict=True):
        assert np.isnan(finding.estimate) or aim.observed == pytest.approx(finding.estimate)
    assert power(fit, effect=1.5 * (findings[0].upper - findings[0].lower), participants=12, simulations=10) == 1


def test_a_rating_that_a_small_study_never_sees_costs_no_power():
    rng, data = np.random.default_rng(1), grid(id=range(20), a=["a", "b"], repeat=range(20))
    data["rating"] = np.searchsorted([-5, -1, -0.96, 1], rng.logistic(size=800) + effects(rng, 0.5, data["id"]))
    fit = fit_regression(data, "rating ~ a + (1 | id)", family="ordinal")
    assert power(fit, "a[b]", 2.5, 10, 10, simulations=12) == 1


def test_scores_of_the_pilots_length_have_the_power_of_its_t_test(crossed):
    fit = fit_scores(crossed, "y", participant="subject", by=["a"])
    sd = np.diff(fit.layout.values).std(ddof=1)
    assert power(fit, effect=0.5 * sd, participants=25) == near(t_power(0.5 * 5, 24), 1000)


def test_unequal_groups_have_the_power_of_their_t_test():
    data = pd.DataFrame({"group": ["patient", "control"] * 10, "y": np.random.default_rng(0).normal(size=20)})
    fit = fit_regression(data, "y ~ group")
    found = simulate_power(fit, effect=0.8 * fit.sigma, participants=60, allocation={"control": 5})
    assert found.table["power"].item() == near(t_power(0.8 / np.sqrt(1 / 10 + 1 / 50), 58), 1000)
    assert "(control; patient) had sizes in the ratio 5 : 1" in found.paragraph()


def test_a_correlation_has_its_textbook_power(crossed):
    fit = fit_scores(crossed, "y", participant="subject", correlate="x")
    assert power(fit, effect=0.3, participants=84) == near(0.8, 1000)


def test_a_stated_design_needs_the_textbook_sample():
    found = simulate_power(state_design({"group": ["a", "b"]}, [100, 107.5], 15, between=["group"]))
    assert found.enough()["participants"] == pytest.approx(128, abs=10)
    assert "80% power needs about 1" in found.sentence()
    assert "pessimistic" not in found.table
    assert not found.cautions


def test_stated_cells_keep_their_places_in_a_mixed_design():
    factors = {"time": ["pre", "post"], "group": ["treated", "control"]}
    design = state_design(factors, [10, 10, 14, 11], 5, between=["group"], correlation=0.7, trial_sd=8)
    assert [aim.observed for aim in power_aims(design)] == pytest.approx([2.5, -1.5, -3])
    se = np.sqrt(2 * (2 * 25 * 0.3 + 2 * 64 / 10) / 30)
    assert power(design, finding="time:group", participants=60, trials=20) == near(t_power(3 / se, 58), 1000)


def test_stated_items_and_proportions():
    spreads = {"correlation": 1, "trial_sd": 80, "item_sd": 50, "between_items": ["freq"]}
    design = state_design({"freq": ["high", "low"]}, [600, 640], 40, **spreads)
    exact = t_power(40 / np.sqrt(4 * (50**2 + 80**2 / 20) / 30), 28)
    assert power(design, participants=20, items=30, simulations=600) == near(exact, 600)
    design = state_design({"load": ["high", "low"]}, [0.6, 0.7], 0, correlation=1, family="binomial")
    exact = t_power(0.1 / np.sqrt((0.24 + 0.21) / 200), 1000)
    assert power(design, participants=20, trials=20, simulations=200) == near(exact, 200)


def test_cautions_name_an_observed_effect_and_a_design_that_is_too_small(pilot):
    found = simulate_power(pilot, participants=10, trials=[1, 20], simulations=20)
    assert {"observed_effect", "too_small"} <= {caution.code for caution in found.cautions}
    assert found.table["power"].isna().tolist() == [True, False]


def test_no_study_is_called_certain(pilot):
    found = simulate_power(pilot, effect=50, participants=20, simulations=20)
    assert found.table["power"].item() == 1
    assert "give over 99% power" in found.sentence() and "it stays over 99%" in found.paragraph()


def test_progress_only_rises_and_a_listener_can_stop_it(pilot):
    seen = []

    def listen(fraction, doing):
        seen.extend([] if fraction is None else [fraction])
        if len(seen) == 3:
            raise KeyboardInterrupt

    with progress.watched(listen), pytest.raises(KeyboardInterrupt):
        simulate_power(pilot, effect=1, participants=[10, 20, 30, 40], simulations=10)
    assert seen == pytest.approx([0, 0.1, 0.3])


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"term": "b"}, r"Choose from Intercept, a\[b\] and a"),
        ({"participants": ["many"]}, "whole numbers"),
        ({"participants": 2}, "at least 3 participants"),
        ({"items": 20}, "no random term for items"),
        ({"effect": np.nan}, "finite"),
        ({"participants": 1e6}, "smaller designs"),
    ],
)
def test_bad_choices_are_refused(pilot, choices, message):
    with pytest.raises(InputError, match=message):
        simulate_power(pilot, **choices)


def test_impossible_designs_are_refused():
    accuracy = state_design({"a": [1, 2]}, [0.6, 0.7], 1, family="binomial")
    for attempt, message in [
        (lambda: state_design({"a": [1, 2]}, [1, 2, 3], 1), "2 cells"),
        (lambda: state_design({"a": [1, 2, 3]}, [1, 2, 3], 1, correlation=-0.9), "lowest possible is -0.50"),
        (lambda: simulate_power(state_design({"a": [1, 2, 3]}, [1, 1, 1], 1), effect=1), "pattern is unknown"),
        (lambda: simulate_power(accuracy, effect=1.5), "cannot occur"),
        (lambda: read_factors("prime related, unrelated"), "on a line of its own"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()
