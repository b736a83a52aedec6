"""The defaults for a table of curves."""

import numpy as np
import pandas as pd
import pytest

import psycore
from psycore.core.choices import plain
from psycore.models.psychometric.simulate import Observer

LEVELS = np.linspace(-2, 2, 9)


def counts(observer, levels=LEVELS, trials=60, name="k"):
    return observer.counts(levels, trials, np.random.default_rng(0)).rename(columns={"k": name})


def choices(data, **given):
    advice = psycore.suggest(data, "psychometric", **given)
    assert not advice.questions
    return advice.choices


@pytest.mark.parametrize(
    ("observer", "name", "guess"),
    [
        (Observer(0, 0.5, 0.02, 0.02), "k", "lapse"),
        (Observer(0, 2.5, 0.02, 0.02), "k", "lapse"),  # responses only from 30% to 70%
        (Observer(1.6, 0.5, 0.02, 0.02), "k", "lapse"),
        (Observer(-1.6, 0.5, 0.02, 0.02), "k", "lapse"),
        (Observer(0, 0.5, 0.5, 0.02), "correct", 0.5),
        (Observer(0, 0.4, 0.5, 0.02), "k", 0.5),
        (Observer(0, -0.4, 0.5, 0.02), "k", 0.5),
        (Observer(0, 0.4, 0.25, 0.02), "correct", 0.25),
        (Observer(0, 0.5, 0.0, 0.02), "hits", "free"),
        (Observer(0, 0.5, 0.15, 0.02), "seen", "free"),
    ],
)
def test_the_task_is_recognised(observer, name, guess):
    found = choices(counts(observer, trials=100, name=name))
    assert (found["response"], found["trials"], found["form"], found["guess"]) == (name, "n", "sigmoid", guess)


def test_the_upper_half_of_a_curve_is_asked_about():
    data = pd.DataFrame({"level": np.arange(6), "n": 40, "k": [20, 24, 30, 35, 38, 40]})
    (question,) = psycore.suggest(data, "psychometric").questions
    assert [answer.advice.choices["guess"] for answer in question.answers] == [0.5, "lapse"]
    assert not any(answer.advice.questions for answer in question.answers)


@pytest.mark.parametrize("upside_down", [False, True])
def test_a_window_is_recognised_either_way_up(upside_down):
    data = counts(Observer(0.2, 0.15, 0.02, 0.02, window=2), np.linspace(-2, 2, 13))
    assert choices(data.assign(k=60 - data["k"]) if upside_down else data)["form"] == "window"


def test_of_hits_and_misses_the_hits_count_along_a_log_axis():
    table = pd.DataFrame({"coherence": [2, 4, 8, 16, 32, 64], "trials": 40, "hits": [21, 23, 27, 33, 38, 40]})
    table.insert(1, "misses", 40 - table["hits"])
    found = choices(table)
    assert [found[name] for name in ("stimulus", "response", "trials", "guess", "axis")] == [
        "coherence", "hits", "trials", 0.5, "log",
    ]  # fmt: skip
    assert "The 75% threshold is" in psycore.fit_psychometric(table, **found).report().answer


@pytest.fixture(scope="module")
def trials():
    rng = np.random.default_rng(0)
    cells = [range(6), ["dim", "lit"], [1, 2, 3], np.linspace(-3, 3, 6), range(8)]
    data = pd.MultiIndex.from_product(cells, names=["sub", "room", "pace", "tilt", "block"]).to_frame(index=False)
    clockwise = rng.random(len(data)) < Observer(0, 1, 0.02, 0.02).proportion(data["tilt"])
    return data.assign(
        side=np.where(data["tilt"] > 0, "cw", "ccw"),
        pressed=np.where(clockwise, "j", "f"),
        right=clockwise == (data["tilt"] > 0),
        rt=rng.gamma(9, 60, len(data)),
    ).sample(frac=1, random_state=0)


def test_roles_are_found_among_columns_that_only_look_the_part(trials):
    found = choices(trials)
    assert (found["stimulus"], found["response"], found["by"]) == ("tilt", "pressed", ["sub", "room", "pace"])


def test_what_is_given_is_kept_and_a_fits_own_choices_come_back(trials):
    given = {
        "conditions": ["room"],
        "positive": "f",
        "guess": "free",
        "pooling": "none",
        "method": "ml",
        "resamples": 100,
    }
    found = choices(trials, **given)
    assert (found["by"], found["positive"], found["guess"]) == (["sub", "room"], "f", "free")
    spec = plain(psycore.fit_psychometric(trials, **found).spec)
    assert choices(trials, **spec) == spec


@pytest.mark.parametrize(
    ("given", "named"),
    [({"stimulos": "tilt"}, "stimulos"), ({"conditions": ["rooms"]}, "rooms"), ({"form": "u"}, "form")],
)
def test_bad_choices_are_named(trials, given, named):
    with pytest.raises(psycore.InputError, match=named):
        psycore.suggest(trials, "psychometric", **given)


@pytest.fixture(scope="module")
def bisection():
    rng = np.random.default_rng(0)
    cells = [range(1, 5), ["a", "b"], np.linspace(200, 800, 7), range(12)]
    data = pd.MultiIndex.from_product(cells, names=["subject", "cond", "duration", "trial"]).to_frame(index=False)
    return data.assign(
        response=1 * (rng.random(len(data)) < Observer(500, 70, 0.02, 0.02).proportion(data["duration"]))
    )


@pytest.fixture(scope="module")
def summed(bisection):
    return bisection.groupby(["subject", "cond", "duration"], as_index=False)["response"].agg(k="sum", n="size")


@pytest.mark.parametrize("name", ["WaveForm", "word_order", "target_position", "hand", "trial_type"])
def test_a_factor_with_words_for_levels_is_no_counter(bisection, name):
    assert choices(bisection.rename(columns={"cond": name}))["by"] == ["subject", name]


def test_a_numbered_block_is_no_condition(bisection):
    assert choices(
        bisection.assign(cond="block" + (bisection["trial"] % 2).astype(str)).rename(columns={"cond": "block"})
    )["by"] == ["subject"]


@pytest.mark.parametrize(("short", "long"), [(1, 2), (2, 1), (-1, 1), ("shorter", "longer"), ("f", "j"), ("j", "f")])
def test_the_answer_that_counts_makes_the_curve_rise(bisection, short, long):
    assert choices(bisection.assign(response=np.where(bisection["response"], long, short)))["positive"] == str(long)


def test_errors_are_read_as_accuracy(bisection):
    wrong = (bisection["response"] == 0) & (bisection["trial"] % 2 == 0)
    found = choices(bisection.drop(columns="response").assign(error=1 * wrong))
    assert (found["positive"], found["guess"]) == ("0", 0.5)


@pytest.mark.parametrize(
    ("name", "total", "written"),
    [
        ("long", "attempts", lambda k: k),
        ("p", "n", lambda k: (k / 12).round(2)),
        ("percent_long", "n", lambda k: (100 * k / 12).round()),
    ],
)
def test_counts_are_found_under_any_name_and_as_proportions(summed, name, total, written):
    table = summed.drop(columns=["k", "n"]).assign(**{name: written(summed["k"]), total: 12})
    found = choices(table)
    assert (found["response"], found["trials"]) == (name, total)
    ours, plain_counts = (psycore.fit_psychometric(each, **choices(each)) for each in (table, summed))
    assert ours.report().answer == plain_counts.report().answer


def test_a_factor_is_not_shown_as_the_response_for_want_of_one(summed):
    with pytest.raises(psycore.InputError, match="add the two up"):
        psycore.suggest(
            summed.assign(n_long=summed["k"], n_short=12 - summed["k"]).drop(columns=["k", "n"]), "psychometric"
        )


def test_each_standard_has_its_own_curve_and_differences_have_none(bisection):
    data = bisection.assign(standard=np.where(bisection["cond"] == "a", 450, 550)).drop(columns="cond")
    found, differences = choices(data), choices(data.assign(duration=data["duration"] - 500))
    assert (found["by"], found["standard"]) == (["subject", "standard"], "standard")
    assert (differences["by"], differences["standard"]) == (["subject", "standard"], None)


@pytest.mark.parametrize(("factor", "measure"), [("flanker", "rt"), ("arm", "height"), ("prime", "level")])
def test_a_table_without_a_curve_gets_no_pse_of_a_factor(factor, measure):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(12), 40)
    second = who % 2 if factor == "arm" else rng.integers(2, size=len(who))
    values = (5 + second + rng.normal(size=len(who))).round(1)
    data = pd.DataFrame({"participant": who, factor: np.where(second, "u", "v"), measure: values})
    with pytest.raises(psycore.InputError, match="needs a column of stimulus levels"):
        psycore.suggest(data, "psychometric")
