import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.api import families
from statsmodels.stats.meta_analysis import combine_effects
from statsmodels.stats.multitest import multipletests

from psycore import fit_psychometric, fit_regression
from psycore.models.psychometric.group.two_stage import pool
from psycore.models.psychometric.simulate import Observer

PROBIT = {"trials": "n", "by": ["condition"], "guess": 0, "lapse": 0, "method": "ml"}


def experiment(observers, seed=0):
    """The condition moves the PSE by 0.4."""
    rng = np.random.default_rng(seed)
    return pd.concat(
        Observer(bias + condition * effect, 0.6)
        .counts(np.linspace(-2, 2, 7) + condition / 4, 60, rng)
        .assign(who=who, condition=condition)
        for who, (bias, effect) in enumerate(rng.normal([0, 0.4], [0.25, 0.12], (observers, 2)))
        for condition in (0, 1)
    ).reset_index(drop=True)


def test_likelihood_ratios_equal_a_glms():
    data = experiment(1)
    deviance = {
        terms: smf.glm(f"k + I(n - k) ~ {terms}", data, family=families.Binomial(families.links.Probit()))
        .fit()
        .deviance
        for terms in ("level", "level + condition", "level * condition")
    }
    fit = fit_psychometric(data, "level", "k", **PROBIT)
    free = fit.test_conditions().set_index("differs in")
    assert free["chi2"]["slope"] == pytest.approx(
        deviance["level + condition"] - deviance["level * condition"], abs=1e-4
    )
    assert free["chi2"]["both"] == pytest.approx(deviance["level"] - deviance["level * condition"], abs=1e-4)
    assert fit.test_conditions(["slope"])["chi2"][0] == pytest.approx(
        deviance["level"] - deviance["level + condition"], abs=1e-4
    )
    assert free["df"].tolist() == [1, 1, 2]


def test_a_difference_adds_the_variances_of_independent_curves():
    one = experiment(1).query("condition == 0")
    fit = fit_psychometric(pd.concat([one, one.assign(condition=1)]), "level", "k", trials="n", by=["condition"])
    single, difference = fit.intervals().iloc[0], fit.differences().iloc[0]
    assert difference["estimate"] == 0
    assert difference["upper"] - difference["lower"] == pytest.approx(
        np.sqrt(2) * (single["upper"] - single["lower"]), rel=0.05
    )


def test_pooling_equals_statsmodels_meta_analysis():
    rng = np.random.default_rng(0)
    values, variances = rng.normal(size=9), rng.uniform(0.05, 0.5, 9)
    theirs = combine_effects(values, variances, method_re="iterated", use_t=True)
    ours = pool(values, variances)
    assert_allclose(ours[:3], [theirs.mean_effect_re, theirs.var_hksj_re, theirs.tau2], rtol=1e-4)


def test_the_group_effect_agrees_with_a_probit_mixed_model():
    data = experiment(12)
    ours = fit_psychometric(data, "level", "k", participant="who", **PROBIT).group().contrasts.iloc[0]
    glmm = fit_regression(
        data, "cbind(k, n - k) ~ level + condition + (condition | who)", family="binomial", link="probit"
    ).coefficients
    assert ours["design"] == "within"
    assert ours["estimate"] == pytest.approx(
        -glmm["estimate"]["condition"] / glmm["estimate"]["level"], abs=0.3 * ours["se"]
    )
    assert ours["se"] == pytest.approx(glmm["se"]["condition"] / glmm["estimate"]["level"], rel=0.2)


def test_two_stages_compare_conditions_between_participants_as_independent():
    data = experiment(16).query("who % 2 == condition")
    fit = fit_psychometric(data, "level", "k", participant="who", pooling="two-stage", **PROBIT)
    group = fit.group()
    assert group.contrasts["design"].iloc[0] == "between"
    assert group.contrasts["se"].iloc[0] == pytest.approx(np.hypot(*group.means["se"]))
    assert group.shrunk.std() < fit.curves["pse"].std()


@pytest.mark.parametrize("method", ["bayes", "ml"])
def test_without_lapses_the_group_effect_is_a_probit_glmms(lab_data, method):
    """glmer(cbind(faster, slower) ~ speed * vibration + (speed | subject)), by the delta method."""
    choices = {"trials": "total", "by": ["vibration"], "participant": "subject", "lapse": 0, "method": method}
    choices |= {"pooling": "two-stage", "prior": "psignifit"}
    fit = fit_psychometric(pd.read_csv(lab_data / "pf_vibro_exp3.csv"), "speed", "faster", **choices)
    assert fit.group("pse").contrasts["estimate"].item() == pytest.approx(-0.1495, abs=0.02)  # a tenth of its SE
    assert fit.group("jnd").contrasts["estimate"].item() == pytest.approx(1.2113, abs=0.006)


@pytest.mark.parametrize("pooling", ["curve", "two-stage"])
def test_group_contrasts_are_holm_adjusted(pooling):
    data = experiment(8)
    data = pd.concat([data, experiment(8, seed=1).query("condition == 1").assign(condition=2)])
    contrasts = fit_psychometric(data, "level", "k", participant="who", pooling=pooling, **PROBIT).group().contrasts
    raw = 2 * stats.t.sf(contrasts["statistic"].abs(), contrasts["df"])
    assert_allclose(contrasts["p"], multipletests(raw, method="holm")[1])
    assert contrasts["p"].min() == pytest.approx(3 * raw.min())


@pytest.mark.parametrize("method", ["bayes", "ml"])
def test_a_difference_and_its_interval_run_from_a_to_b(method):
    rng = np.random.default_rng(0)
    observers = {"early": Observer(-0.5, 0.7), "late": Observer(0.5, 0.3)}
    data = pd.concat(o.counts(np.linspace(-2, 2, 9), 80, rng).assign(when=name) for name, o in observers.items())
    found = fit_psychometric(data, "level", "k", trials="n", by=["when"], method=method).differences()
    assert found[["a", "b"]].drop_duplicates().to_numpy().tolist() == [["early", "late"]]
    pse, jnd = found.itertuples()
    assert 0 < pse.lower < 1 < pse.upper
    assert jnd.lower < -0.4 < jnd.upper < 0
