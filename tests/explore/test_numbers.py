"""Each view's numbers against the same sums made with pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from psycore.core.errors import InputError
from psycore.explore import Explorer
from psycore.explore.numbers import bins
from psycore.present import theme
from psycore.project import snapshots

SPLIT = {"colour": "cond", "panels": "group"}
KEYS = ["group", "cond"]
SHARES = [0.1, 0.3, 0.5, 0.7, 0.9]


@pytest.fixture(scope="module")
def trials():
    """Unbalanced: people differ in speed, and lose different numbers of trials."""
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"id": np.repeat(np.arange(1, 13), 200), "trial": np.tile(np.arange(1, 201), 12)})
    data["group"] = np.where(data.id > 5, "old", "young")
    data["cond"], data["side"] = rng.choice(["easy", "hard"], 2400), rng.choice(["left", "right"], 2400)
    data["level"], data["delay"] = rng.choice([0.1, 0.2, 0.4, 0.8], 2400), rng.uniform(0, 2, 2400)
    data["rt"] = 300 + 20 * data.id + 40 * (data.cond == "hard") + 30 * data.delay + rng.exponential(80, 2400)
    data["correct"], data["rating"] = rng.random(2400) < 0.85, rng.integers(1, 6, 2400)
    return data[rng.random(2400) > data.id / 40]


def show(trials, kind, **given):
    return Explorer(trials).show(kind, **{"outcome": "rt", "participant": "id"} | SPLIT | given)


def same(found, expected):
    np.testing.assert_allclose(np.asarray(found, float), np.asarray(expected, float), rtol=1e-9)


def over_people(own):
    return own.groupby([name for name in own.index.names if name != "id"]).mean()


@pytest.mark.parametrize(("kind", "statistic"), [("rainclouds", "mean"), ("bars", "median")])
def test_conditions(trials, kind, statistic):
    picture = show(trials, kind, condition="side", statistic=statistic)
    own = trials.groupby(["id", *KEYS, "side"]).rt.agg(statistic)
    table, each = picture.tables.values()
    same(each.estimate, own)
    same(table.estimate, over_people(own))
    same(table.n_trials, trials.groupby([*KEYS, "side"]).size())
    assert "do not serve to compare panels." in picture.caption
    wide = own.xs("old", level="group").unstack(["cond", "side"])
    morey = wide.sub(wide.mean(axis=1), axis=0).sem() * np.sqrt(4 / 3) * stats.t.ppf(0.975, 6)
    same((table.upper - table.estimate)[:4], morey)


def test_more_trials_do_not_narrow_an_interval_and_one_observer_has_none(trials):
    once, twice = (show(data, "rainclouds", condition="side").table for data in (trials, pd.concat([trials] * 2)))
    same(once.lower, twice.lower)
    assert "lower" not in show(trials[trials.id == 1], "rainclouds", condition="side").table


def test_along_a_number(trials):
    own = trials.groupby(["id", *KEYS, "level"]).rt.mean()
    same(show(trials, "trend", along="level").table.estimate, over_people(own))
    binned = trials.assign(bin=pd.qcut(trials.delay, 10)).groupby(["id", *KEYS, "bin"])[["delay", "rt"]].mean()
    same(show(trials, "trend", along="delay").table[["x", "estimate"]], over_people(binned))
    x, y = show(trials.assign(rt=3 + 2 * trials.delay), "trend", along="delay").numbers.smooth
    np.testing.assert_allclose(y, 3 + 2 * x, rtol=1e-4)


def test_pooled_distributions(trials):
    own = trials.rt[(trials.group == "old") & (trials.cond == "easy")]
    bars, density, cumulative = (
        show(trials, kind).table.query("group == 'old' and cond == 'easy'")
        for kind in ("histogram", "density", "cumulative")
    )
    same(bars.n_trials, [own.between(*ends, inclusive="left").sum() for ends in zip(bars.start, bars.end, strict=True)])
    same(bars.estimate, bars.n_trials / len(own))
    same(cumulative.estimate, [(own <= x).mean() for x in cumulative.x])
    kernel = stats.gaussian_kde(own, bins.bandwidth(trials.rt.to_numpy(), curves=4) / own.std())
    np.testing.assert_allclose(density.estimate, kernel(density.x), atol=2e-5)


@pytest.mark.parametrize("timing", ["exact", "rounded", "jittered", "two screens"])
@pytest.mark.parametrize("frame", [1000 / 60, 1000 / 85, 8])
def test_frame_timed_durations_give_no_comb(frame, timing):
    rng = np.random.default_rng(0)
    steps = frame * (rng.choice([1, 2], 50_000) if timing == "two screens" else 1)
    rt = 3 + steps * np.round(rng.normal(700, 120, 50_000) / steps)
    rt = {"rounded": rt.round(), "jittered": rt + rng.normal(0, 0.1 * frame, len(rt))}.get(timing, rt)
    bars = Explorer(pd.DataFrame({"rt": rt})).show("histogram").table
    near, far = (bars.n_trials.shift(by) + bars.n_trials.shift(-by) for by in (1, 2))
    cubic = (4 * near - far) / 6  # through the four neighbours
    assert len(bars) > 20
    assert (
        np.abs((bars.n_trials - cubic) / np.sqrt(bars.n_trials + (16 * near + far) / 36 + 1)).max() < 4.5
    )  # Poisson noise


def test_one_value_has_a_density_too(trials):
    assert show(trials.assign(rt=1), "density").table.estimate.gt(0).all()


def test_quantiles_and_their_differences(trials):
    own = trials.groupby(["id", *KEYS]).rt.quantile(SHARES).rename_axis(["id", *KEYS, "share"])
    same(show(trials, "quantiles").table.estimate, over_people(own))
    wide = own.unstack("cond")
    delta = show(trials, "delta", condition="cond", colour=None, pair=["hard", "easy"]).table
    gaps = (wide.easy - wide.hard).groupby(["group", "share"])
    same(delta.estimate, gaps.mean())
    same(delta.x, over_people(wide.mean(axis=1)))
    same(delta.upper, gaps.mean() + gaps.sem() * stats.t.ppf(0.975, gaps.size() - 1))


def test_accuracy_by_speed(trials):
    fifth = trials.groupby(["id", *KEYS]).rt.transform(lambda rt: pd.qcut(rt, 5, labels=False))
    own = trials.assign(fifth=fifth).groupby(["id", *KEYS, "fifth"])[["rt", "correct"]].mean()
    same(show(trials, "accuracy").table[["x", "estimate"]], over_people(own))


def test_ratings(trials):
    own = pd.crosstab([trials.id, trials.group, trials.cond], trials.rating, normalize="index").stack()
    same(show(trials, "ratings", outcome="rating").table.estimate, over_people(own))


def test_running_mean(trials):
    table = show(trials, "running", window=21).table
    for centre in table.x.unique()[[0, 17, -1]]:
        own = trials[(trials.trial - centre).abs() <= 10].groupby(["id", *KEYS]).rt.mean()
        same(table.estimate[table.x == centre], over_people(own))


@pytest.mark.parametrize("trial", ["trial", None])
def test_the_previous_trial_is_never_one_across_a_gap(trials, trial):
    before = trials[["id", "trial", "side"]].assign(trial=trials.trial + 1)
    pairs = trials.merge(before, on=["id", "trial"], suffixes=["", "_before"])
    picture = show(trials.sample(frac=1, random_state=0), "previous", previous="side", trial=trial)
    same(picture.table.estimate, over_people(pairs.groupby(["id", *KEYS, "side_before"]).rt.mean()))
    assert f"Left out: {len(trials) - len(pairs):,} with no trial just before" in picture.caption


def test_slow_people_are_not_taken_for_dependence_on_the_previous_trial(trials):
    apart = trials.assign(rt=trials.rt + 500 * trials.id)
    assert np.ptp(show(apart, "previous", previous="rt", colour=None, panels=None).table.estimate) < 25


def test_the_odd_are_named(trials):
    guessing = trials.assign(correct=trials.correct.where(trials.id != 4, trials.trial % 2 == 0))
    picture = show(guessing, "odd", colour=None, panels=None)
    same(picture.table[["x", "y"]], guessing.groupby("id")[["rt", "correct"]].mean())
    assert list(picture.table.id[picture.table.odd]) == [4]
    assert "either axis: 4." in picture.caption
    same(show(trials, "odd", accuracy=None).table.y, trials.groupby(["id", *KEYS]).rt.std())


@pytest.mark.parametrize("given", [{"kind": "odd"}, {"kind": "measures", "against": "correct"}])
def test_a_trial_without_a_time_still_counts_as_an_error(trials, given):
    data = trials.assign(rt=trials.rt.where(trials.correct & (trials.id != 12)))
    picture = show(data, colour=None, panels=None, statistic="median", **given)
    used = data[data.id != 12]
    axes = ["x", "y"] if given["kind"] == "odd" else ["y", "x"]
    same(picture.table[axes], used.groupby("id").agg({"rt": "median", "correct": "mean"}))
    assert f"no rt ({used.rt.isna().sum()}) still count for correct" in picture.caption
    assert f"From {len(used):,} rows of 11 participants. Left out: {len(data) - len(used)} " in picture.caption


@pytest.mark.parametrize("kind", ["rainclouds", "trend", "odd", "pairs"])
def test_a_proportion_is_never_a_median(trials, kind):
    by_mean, by_median = (show(trials, kind, outcome="correct", statistic=each).table for each in ("mean", "median"))
    pd.testing.assert_frame_equal(by_mean, by_median)


@pytest.mark.parametrize("kind", ["delta", "pairs"])
def test_who_lacks_one_of_two_levels_is_not_counted(trials, kind):
    data = trials.query("id > 3 or cond == 'easy'")
    caption = show(data, kind, condition="cond", colour=None).caption
    assert f"From {(data.id > 3).sum():,} rows of 9 participants. Left out: {(data.id <= 3).sum()} of" in caption


def test_the_smooth_follows_a_long_tail():
    x = np.random.default_rng(0).laplace(size=20_000) ** 3
    data = pd.DataFrame({"x": x, "y": np.sqrt(np.abs(x))})
    at, height = Explorer(data).show("trend", outcome="y", along="x", participant=None).numbers.smooth
    assert np.abs(height - np.sqrt(np.abs(at))).max() < 0.8  # of a range of 7


def test_a_running_mean_stops_with_its_panels_session(trials):
    table = show(trials.query("group == 'old' or trial <= 100"), "running", window=41).table
    assert 100 <= table.x[table.group == "young"].max() < 105


def test_a_panel_for_each(trials):
    picture = show(trials, "each", across="level", order="sd")
    same(picture.table.estimate, trials.groupby(["id", "cond", "level"]).rt.mean())
    widest_first = trials.groupby("id").rt.std().sort_values(ascending=False).index
    assert [title.text for title in picture.figure.layout.annotations] == list(widest_first.astype(str))


def test_trials_and_gaps(trials):
    data = trials.assign(rt=trials.rt.mask(trials.trial % 17 == 0)).query("not (id == 3 and cond == 'hard')")
    table = show(data, "counts", condition="side").table
    expected = data.groupby(["id", *KEYS, "side"]).rt.agg(["count", lambda rt: rt.isna().sum()])
    same(table[table.n_trials > 0][["n_trials", "gaps"]], expected)
    assert list(table.id[table.n_trials == 0]) == [3, 3]  # but nobody lacks the other group's cells


def test_scores_against_each_other(trials):
    own = trials.groupby("id")[["rating", "rt"]].mean()
    picture = show(trials, "measures", against="rating", colour=None, panels=None)
    same(picture.table[["x", "y"]], own)
    same(picture.numbers.correlations[["r", "p"]], [stats.pearsonr(own.rating, own.rt)])
    pairs = show(trials, "pairs", condition="cond", colour=None).table
    same(pairs[["x", "y"]], trials.pivot_table("rt", "id", "cond"))


def test_answers_coded_1_and_2_become_a_proportion(trials):
    picture = show(trials.assign(answer=1 + trials.correct), "trend", outcome="answer", along="level")
    same(picture.table.estimate, over_people(trials.groupby(["id", *KEYS, "level"]).correct.mean()))
    assert picture.figure.layout.yaxis.title.text == "Proportion answer = 2"


def test_a_running_mean_says_where_participants_end(trials):
    assert "have ended" not in show(trials, "running").caption
    assert "From trial 113 on, some" in show(trials.query("id > 1 or trial <= 100"), "running", window=21).caption


@pytest.mark.parametrize(("kind", "axis"), [("bars", {"condition": "side"}), ("trend", {"along": "level"})])
@pytest.mark.parametrize("outcome", ["n_correct", "share"])
def test_rows_of_counts_give_what_their_trials_give(trials, kind, axis, outcome):
    cells = trials.groupby(["id", *KEYS, "side", "level", "rating"]).correct
    counts = cells.agg(n_correct="sum", share="mean", n="size").reset_index()
    given = {"out_of": "n"} if outcome == "share" else {}  # counts are recognised
    found = show(counts, kind, outcome=outcome, **axis, **given).table
    expected = show(trials, kind, outcome="correct", **axis).table
    same(found[["estimate", "lower", "upper", "n_trials"]], expected[["estimate", "lower", "upper", "n_trials"]])


def test_a_count_above_its_trials_is_refused(trials):
    with pytest.raises(InputError, match="rt is not between 0 and"):
        show(trials, "bars", out_of="rating")


def test_a_chart_keeps_its_caption_when_it_is_saved(trials):
    picture = show(trials, "bars")
    assert theme.note_of(snapshots.thawed_figure(snapshots.frozen(picture.figure))) == picture.caption
