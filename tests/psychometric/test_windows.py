"""Curves that rise and fall."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from benchmarks import psychometric_defaults
from psycore import InputError, fit_psychometric, suggest
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.optimum import Criterion
from psycore.models.psychometric.spec import CurveSpec

X = np.linspace(-400, 400, 13)
SHAPES = {
    "bell": lambda x, centre, sigma: np.exp(-((x - centre) ** 2) / (2 * sigma**2)),
    "window": lambda x, left, right, first, second: (
        special.ndtr((x - left) / first) * special.ndtr((right - x) / second)
    ),
}
TRUTH = {"bell": (30, 300 / 2.3548), "window": (-120, 180, 50, 90)}  # both have a centre of 30 and a window of 300


def counts(form, trials=40, seed=0, shift=0):
    chance = 0.03 + 0.94 * SHAPES[form](X - shift, *TRUTH[form])
    return pd.DataFrame({"x": X, "n": trials, "k": np.random.default_rng(seed).binomial(trials, chance)})


def fitted(data, form, **choices):
    return fit_psychometric(data, "x", "k", trials="n", form=form, **{"resamples": 300} | choices)


@pytest.mark.parametrize("form", SHAPES)
@pytest.mark.parametrize("seed", range(2))
def test_maximum_likelihood_equals_a_global_search(form, seed):
    data = counts(form, 15, seed)

    def loss(p):
        chance = p[-1] + (1 - 2 * p[-1]) * SHAPES[form](X[:, None], *p[:-1])
        return -stats.binom.logpmf(data[["k"]].to_numpy(), 15, np.clip(chance, 1e-12, 1 - 1e-12)).sum(axis=0)

    bounds = [(-400, 400)] * (len(TRUTH[form]) // 2) + [(5, 400)] * (len(TRUTH[form]) // 2) + [(0, 0.1)]
    best = optimize.differential_evolution(
        loss, bounds, rng=0, vectorized=True, updating="deferred", polish=False, tol=1e-7
    )
    ours = fitted(data, form, method="ml").curves.iloc[0]
    assert ours["deviance"] == pytest.approx(
        2 * (best.fun + stats.binom.logpmf(data["k"], 15, data["k"] / 15).sum()), abs=1e-3
    )
    first, second = best.x[:2]
    sides = (first - 1.17741 * second, first + 1.17741 * second) if form == "bell" else (first, second)
    assert_allclose(
        ours[["left", "right", "centre", "window"]].astype(float), [*sides, np.mean(sides), np.ptp(sides)], atol=1
    )


@pytest.mark.parametrize("form", SHAPES)
@pytest.mark.parametrize("method", ["bayes", "ml", "least-squares"])
def test_every_method_finds_the_truth_either_way_up(form, method):
    data = counts(form, 200).assign(k=np.rint(200 * (0.03 + 0.94 * SHAPES[form](X, *TRUTH[form]))))
    upright, upside_down = (
        fitted(each, form, method=method).intervals().set_index("parameter").loc[["centre", "window"]]
        for each in (data, data.assign(k=200 - data["k"]))
    )
    assert_allclose(upright["estimate"], [30, 300], atol=5)
    assert (upright["upper"] - upright["lower"]).between(8, 70).all()
    assert_allclose(upside_down, upright, atol=4)


@pytest.mark.parametrize("form", ["sigmoid", *SHAPES])
@pytest.mark.parametrize("upside_down", [False, True])
def test_the_optimisers_derivatives_equal_differences(form, upside_down):
    shape = CurveForm.of(CurveSpec(stimulus="x", response="k", form=form, guess="free"), upside_down)
    criterion, data = Criterion(shape), counts("bell")
    rows = [X[:, None] / 400, data[["k"]].to_numpy(), data[["n"]].to_numpy()]
    x = np.array([[*[0.9, 3, 1.2, -2][: 2 * shape.edges], 0.5, 0.3]])
    _, gradient, hessian = criterion.derivatives(x, *rows)
    up, down = (criterion.derivatives(x + step * np.eye(x.size), *rows) for step in (1e-6, -1e-6))
    assert_allclose(gradient[0], (up[0] - down[0]) / 2e-6, rtol=1e-5, atol=1e-5)
    assert_allclose(hessian[0], (up[1] - down[1]) / 2e-6, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("form", "place", "size"), [("bell", "centre", "window"), ("window", "sides", "slope")])
def test_a_moved_window_differs_in_place_alone(form, place, size):
    data = pd.concat(counts(form, 60, seed, shift).assign(cond=seed) for seed, shift in enumerate([0, 60]))
    fit = fitted(data, form, by=["cond"], method="ml")
    p = fit.test_conditions().set_index("differs in")["p"]
    assert p[place] < 1e-4 < 0.05 < p[size]
    change = fit.differences().set_index("parameter").loc["centre"]
    assert 0 < change["lower"] < 60 < change["upper"]


def test_a_lopsided_window_beats_the_bell():
    assert fitted(counts("window", 2000), "bell", method="ml").compare_sigmoids().index[0] == "window, gauss"


def test_a_side_with_no_level_on_it_is_marked():
    data = counts("window").assign(k=[0, 0, 0, 0, 40, 40, 40, 38, 30, 18, 8, 1, 0])
    row = fitted(data, "window", method="ml").curves.iloc[0]
    assert row["flag"] == "steep side"
    assert X[3] < row["left"] < X[4]


@pytest.mark.parametrize(
    ("choices", "named"),
    [({"proportion": 0.75}, "no threshold"), ({"prior": "psignifit"}, "broad"), ({"sigmoid": "logistic"}, "window")],
)
def test_what_a_bell_cannot_have_is_refused(choices, named):
    with pytest.raises(InputError, match=named):
        fitted(counts("bell"), "bell", **choices)


@pytest.mark.parametrize("name", ["Bell", "Window"])
def test_an_experiment_of_bells_is_not_taken_for_windows_by_chance_nor_the_reverse(name):
    design = psychometric_defaults.DESIGNS[name]
    data = psychometric_defaults.simulate(design, np.random.default_rng(5))  # these bells have a better AIC as windows
    assert suggest(data, "psychometric").choices["form"] == design.form
