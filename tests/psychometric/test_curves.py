import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from psycore import InputError, compare_shapes, fit_psychometric
from psycore.models.psychometric import shapes
from psycore.models.psychometric.sigmoids import SIGMOIDS
from psycore.models.psychometric.simulate import Observer

LEVELS = np.linspace(1, 9, 9)
DISTRIBUTIONS = {
    "gauss": stats.norm,
    "logistic": stats.logistic,
    "gumbel": stats.gumbel_l,
    "reverse-gumbel": stats.gumbel_r,
    "cauchy": stats.cauchy,
}


def counts(seed=0, trials=40, **observer):
    return Observer(**{"midpoint": 5.2, "jnd": 1.0} | observer).counts(LEVELS, trials, np.random.default_rng(seed))


def fitted(data, **choices):
    return fit_psychometric(data, "level", "k", trials="n", **choices)


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_sigmoids_are_scipys_distributions(name):
    z = np.linspace(-6, 5, 23)
    sigmoid = SIGMOIDS[name]
    known = DISTRIBUTIONS[name]
    assert_allclose(sigmoid.tails(z), [known.cdf(z), known.sf(z)], rtol=1e-9)
    assert_allclose(sigmoid.density(z), [known.pdf(z), (known.pdf(z + 1e-6) - known.pdf(z - 1e-6)) / 2e-6], atol=1e-8)
    assert_allclose(sigmoid.quantile(np.array([0.05, 0.6])), known.ppf([0.05, 0.6]))


@pytest.mark.parametrize(
    ("sigmoid", "link"), [("gauss", "Probit"), ("logistic", "Logit"), ("gumbel", "CLogLog"), ("weibull", "CLogLog")]
)
@pytest.mark.parametrize("falling", [False, True])
def test_without_lapses_it_is_a_glm(sigmoid, link, falling):
    data = counts(jnd=-1.3 if falling else 1.3)
    x = np.log(LEVELS) if sigmoid == "weibull" else LEVELS
    glm = sm.GLM(
        np.column_stack([data["k"], 40 - data["k"]]),
        sm.add_constant(x),
        sm.families.Binomial(getattr(sm.families.links, link)()),
    ).fit(method="newton")
    fit = fitted(data, sigmoid=sigmoid, guess=0, lapse=0, method="ml")
    assert fit.curves["deviance"][0] == pytest.approx(glm.deviance, abs=1e-6)
    assert_allclose(fit.predict(data)["proportion"], glm.fittedvalues, atol=1e-5)
    assert_allclose(fit.residuals()["residual"], glm.resid_deviance, atol=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_maximum_likelihood_is_global_on_staircase_data(seed):
    rng = np.random.default_rng(seed)
    data = Observer(0, 0.4, 0.5, 0.04).counts(rng.normal(0, 0.8, 80), 1, rng)

    def loss(x):
        chance = 0.5 + (0.5 - x[2]) * special.ndtr((data[["level"]].to_numpy() - x[0]) / np.exp(x[1]))
        return -stats.bernoulli.logpmf(data[["k"]].to_numpy(), np.minimum(chance, 1 - 1e-12)).sum(axis=0)

    best = optimize.differential_evolution(
        loss, [(-3, 3), (-6, 2), (0, 0.1)], rng=0, vectorized=True, updating="deferred", polish=False, tol=1e-6
    )
    assert fitted(data, guess=0.5, method="ml").curves["log_likelihood"][0] > -best.fun - 1e-4


def test_estimates_follow_their_definitions():
    fit = fitted(
        counts(guess=0.2, lapse=0.05, trials=300),
        guess="free",
        sigmoid="weibull",
        method="ml",
        standard=4,
        proportion=0.75,
    )
    row = fit.curves.iloc[0]

    def level(proportion):
        return optimize.brentq(
            lambda x: fit.predict(pd.DataFrame({"level": [x]}))["proportion"][0] - proportion, 0.01, 50
        )

    share = {
        part: level(row["guess"] + part * (1 - row["guess"] - row["lapse"]))
        for part in (0.05, 0.25, 0.5, 0.75, 0.95, 1 - np.exp(-1))
    }
    expected = {
        "pse": level(0.5),
        "threshold": level(0.75),
        "midpoint": share[0.5],
        "width": share[0.95] - share[0.05],
        "alpha": share[1 - np.exp(-1)],
    }
    expected |= {"jnd": (jnd := (share[0.75] - share[0.25]) / 2), "weber": jnd / 4, "shift": level(0.5) - 4}
    expected["slope"] = (
        fit.predict(pd.DataFrame({"level": share[0.5] + np.array([-1e-5, 1e-5])}))["proportion"].diff()[1] / 2e-5
    )
    assert_allclose(row[list(expected)].astype(float), list(expected.values()), rtol=1e-6)
    assert fit.threshold(0.6)["estimate"][0] == pytest.approx(level(0.6))


def assert_marginals(ours, axes, density):
    for place, name in enumerate(["midpoint", "width", "lapse", "eta"]):
        marginal = density.sum(axis=tuple(set(range(4)) - {place}))
        half = np.diff(axes[place])[0] / 2
        edges = np.append(axes[place][0] - half, axes[place] + half)
        exact = np.interp([0.5, 0.025, 0.975], np.append(0, marginal.cumsum()) / marginal.sum(), edges)
        assert_allclose(ours.loc[name], exact, atol=0.03 * np.ptp(exact))


def test_psignifits_posterior_equals_a_dense_grid():
    data = counts(guess=0.5, lapse=0.02, eta=0.15)
    m, w, lapse, eta = axes = [
        np.linspace(*ends, size) for *ends, size in ((2.5, 8, 56), (1, 16, 51), (0.002, 0.158, 40), (0.01, 0.59, 30))
    ]
    m, w, lapse, eta = np.meshgrid(*axes, indexing="ij", sparse=True)
    density = (np.where(w < 2, np.sin(np.pi * (w - 1) / 2), np.where(w > 8, np.cos(np.pi * (w - 8) / 32), 1)) ** 2) * (
        (1 - lapse) * (1 - eta)
    ) ** 9
    nu = 1 / eta**2 - 1
    for x, k, n in data.to_numpy():
        chance = 0.5 + (0.5 - lapse) * special.ndtr(2 * special.ndtri(0.95) * (x - m) / w)
        density = density * np.exp(
            special.betaln(k + nu * chance, n - k + nu * (1 - chance)) - special.betaln(nu * chance, nu * (1 - chance))
        )
    ours = fitted(data, guess=0.5, prior="psignifit").intervals().set_index("parameter")
    assert_marginals(ours, axes, density)


def test_the_broad_priors_posterior_equals_a_dense_grid():
    data = counts(guess=0.02, lapse=0.02, trials=30)
    axes = [
        np.linspace(3.5, 7.5, 49),
        np.linspace(0, 3.2, 49),
        np.linspace(0.003, 0.207, 35),
        np.linspace(0.01, 0.59, 30),
    ]
    m, log_width, lapse, eta = np.meshgrid(*axes, indexing="ij", sparse=True)
    density = stats.norm.pdf(m, 5, 8) * stats.norm.pdf(log_width, np.log(0.7 * 8)) * (1 - lapse) ** 24 * (1 - eta) ** 3
    nu = 1 / eta**2 - 1
    for x, k, n in data.to_numpy():
        chance = lapse + (1 - 2 * lapse) * special.ndtr(2 * special.ndtri(0.95) * (x - m) / np.exp(log_width))
        density = density * np.exp(
            special.betaln(k + nu * chance, n - k + nu * (1 - chance)) - special.betaln(nu * chance, nu * (1 - chance))
        )
    ours = fitted(data).intervals().set_index("parameter")
    ours.loc["width"] = np.log(ours.loc["width"])
    assert_marginals(ours, axes, density)


@pytest.mark.parametrize(("reach", "trials"), [(0.4, 40), (6, 20)])
def test_the_jnds_interval_covers_when_the_levels_are_too_close_or_too_far_apart(reach, trials):
    rng, levels = np.random.default_rng(0), np.linspace(-reach, reach, 7)
    data = pd.concat(
        Observer(rng.normal(0, 0.2), 0.5, 0.02, 0.02).counts(levels, trials, rng).assign(id=i) for i in range(25)
    )
    ends = fitted(data, by=["id"]).intervals().query("parameter == 'jnd'")
    assert ((ends["lower"] < 0.5) & (ends["upper"] > 0.5)).sum() >= 22


def test_one_slip_among_held_out_trials_does_not_decide_between_sigmoids():
    data = pd.concat(counts(seed, 20, guess=0.02, lapse=0.02, jnd=0.6).assign(id=seed) for seed in range(8))
    held_out = fitted(data, by=["id"], method="ml").compare_sigmoids()["cv_deviance"]
    assert held_out.max() < 1.5 * held_out.min()


def test_the_verdict_on_shapes_says_which_are_not_ranked():
    fit = fitted(counts().head(7), method="ml")
    (tally,) = fit.experiment.tallies
    degree = shapes.testable_degree(tally)
    said = shapes.verdict(tally, shapes.fit_shapes([tally], fit.spec, degree, True).table(()), degree)
    ranked, _, rest = said.partition("The Weibull is not ranked")
    assert all(name in ranked for name in ("line", "Gaussian", "polynomial"))
    assert "this curve has 7" in rest


@pytest.mark.parametrize("method", ["bayes", "ml", "least-squares"])
def test_units_direction_and_reruns_change_nothing(method):
    data = counts(lapse=0.02, guess=0.02)
    plain = fitted(data, method=method).intervals().set_index("parameter")
    assert plain.equals(fitted(data.iloc[::-1], method=method).intervals().set_index("parameter"))
    mirrored = fitted(data.assign(level=1e6 - 1e-3 * data["level"]), method=method).intervals().set_index("parameter")
    assert_allclose((1e6 - mirrored.loc["pse"].to_numpy()[[0, 2, 1]]) * 1e3, plain.loc["pse"], atol=0.04)


def test_overdispersion_widens_the_bayesian_interval_and_is_detected():
    data = counts(trials=200, eta=0.25)
    bayes, ml = fitted(data), fitted(data, method="ml")
    lengths = [np.ptp(fit.intervals().iloc[0][["lower", "upper"]].to_numpy()) for fit in (bayes, ml)]
    assert lengths[0] > 1.5 * lengths[1]
    assert ml.cautions[0].code == "overdispersion"
    assert ml.goodness_of_fit()["p"][0] < 0.01


def test_the_deviance_test_holds_its_level():
    data = pd.concat(counts(seed).assign(id=seed) for seed in range(120))
    p = fitted(data, by=["id"], method="ml", guess=0, lapse=0).goodness_of_fit()["p"]
    assert stats.kstest(p, "uniform").pvalue > 0.01


def test_drift_over_trials_is_found():
    rng, x = np.random.default_rng(0), np.tile(LEVELS, 60)
    answers = rng.random(len(x)) < Observer(5, 1).proportion(x + np.linspace(-1.5, 1.5, len(x)))
    fit = fit_psychometric(pd.DataFrame({"x": x, "yes": answers}), "x", "yes", method="ml")
    assert fit.goodness_of_fit()["drift z"][0] > 4


@pytest.mark.parametrize("method", ["bayes", "ml"])
def test_bad_observers_are_marked_and_announced_and_stop_nobody(method):
    bad = {"flat": [20] * 9, "step": [0] * 4 + [40] * 5, "outside range": [0, 0, 0, 1, 1, 2, 4, 7, 11]}
    parts = [counts(seed).assign(id=f"good {seed}") for seed in range(4)] + [
        counts().assign(k=k, id=name) for name, k in bad.items()
    ]
    data = pd.concat([*parts, counts().head(1).assign(id="few levels")])
    fit = fitted(data, participant="id", method=method, pooling="two-stage")
    assert fit.curves.set_index("id")["flag"].loc[lambda flag: flag != ""].to_dict() == {
        name: name for name in [*bad, "few levels"]
    }
    assert all(name in " ".join(map(str, fit.group().cautions)) for name in bad)
    assert fit.group().means["estimate"].iloc[0] == pytest.approx(5.2, abs=0.35)


def test_the_true_sigmoid_wins_the_comparison():
    assert (
        fitted(counts(sigmoid="gumbel", trials=3000), guess=0, lapse=0, method="ml").compare_sigmoids().index[0]
        == "gumbel"
    )


def test_shapes_agree_with_numpy_and_scipy():
    data = counts()
    table = compare_shapes(data, "level", "k", trials="n", degree=3).set_index("shape")
    y = data["k"] / 40
    slope, intercept = np.polyfit(LEVELS, y, 1)
    assert table["pse"]["linear"] == pytest.approx((0.5 - intercept) / slope)
    assert table["pse"]["gauss"] == pytest.approx(optimize.curve_fit(stats.norm.cdf, LEVELS, y, [5, 1])[0][0], abs=1e-4)
    folds = [
        np.sum((np.polyval(np.polyfit(LEVELS[a::2], y[a::2], 3), LEVELS[b::2]) - y[b::2]) ** 2)
        for a, b in ((0, 1), (1, 0))
    ]
    assert table["cv_sse"]["polynomial"] == pytest.approx(sum(folds))
    assert table["leaves_range"][["linear", "gauss"]].tolist() == [True, False]


@pytest.mark.parametrize(
    ("answers", "choices", "named"),
    [
        (["a", "b"], {}, "which value"),
        ([0, 1, -1], {"positive": 1}, "two responses"),
        ([0, 1], {"sigmoid": "weibull"}, "log axis"),
        ([0, 1], {"guess": 0.5, "proportion": 0.4}, "never reaches"),
    ],
)
def test_refusals_name_their_cause(answers, choices, named):
    with pytest.raises(InputError, match=named):
        fit_psychometric(pd.DataFrame({"x": np.arange(12) - 3, "r": np.resize(answers, 12)}), "x", "r", **choices)


@pytest.mark.parametrize(("eta", "warned"), [(0, False), (0.2, False), (0.45, True)])
def test_more_overdispersion_than_the_prior_expects_is_pointed_out(eta, warned):
    rng, observer = np.random.default_rng(0), Observer(0, 0.5, 0.03, 0.03, eta)
    data = pd.concat(observer.counts(np.linspace(-2, 2, 9), 30, rng).assign(who=who) for who in range(10))
    fit = fit_psychometric(data, "level", "k", trials="n", by=["who"])
    assert ("overdispersion" in [caution.code for caution in fit.cautions]) == warned
