"""The classical tests against SciPy, statsmodels and R (afex 1.5, BayesFactor 0.9.12), and against known truths."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from psycore.numerics import t_tests
from psycore.numerics.anova import Anova
from psycore.numerics.bayes_anova import log_bayes_factors
from psycore.numerics.noncentral import f_noncentrality, t_noncentrality
from psycore.numerics.within import mean_intervals

WHO, CELL = np.arange(14)[:, None], np.arange(3)
GROUP = (WHO[:, 0] >= 5).astype(int)
COVARIATE = np.cos(3 * WHO[:, 0])
VALUES = (
    np.sin(WHO * 7 + CELL**2 * WHO) * (1 + CELL / 2) + np.cos(WHO) + 0.7 * CELL * GROUP[:, None] + 0.4 * np.cos(3 * WHO)
)
A, B = VALUES.T[:2]


def two_sample(a, b):
    return t_tests.of_groups([a, b], [-1, 1])


def test_t_tests_and_holm_are_scipys():
    for ours, theirs in [
        (t_tests.one_sample(B - A, 0.1), stats.ttest_1samp(B - A, 0.1)),
        (two_sample(A[:5], B[5:]), stats.ttest_ind(B[5:], A[:5], equal_var=False)),
    ]:
        wanted = theirs.statistic, theirs.df, theirs.pvalue, *theirs.confidence_interval()
        assert (ours.statistic, ours.df, ours.p, ours.lower, ours.upper) == pytest.approx(wanted)
    p = [0.04, 0.001, 0.03, 0.5]
    assert t_tests.holm([np.nan, *p]) == pytest.approx([np.nan, *multipletests(p, method="holm")[1]], nan_ok=True)
    found, wanted = t_tests.correlation(A, B), stats.pearsonr(A, B)
    assert (found.r, found.p, *found.interval()) == pytest.approx((*wanted, *wanted.confidence_interval()))


def test_rounding_error_is_not_an_effect():
    assert np.isnan(t_tests.one_sample((A + 0.1) - A).p)
    assert np.isnan(Anova(np.column_stack([A, A + 0.1])).tests[0].p)


def test_a_mixed_anova_with_a_covariate_is_afexs():
    anova = Anova(VALUES, [GROUP], COVARIATE)
    assert [test.F for test in anova.tests] == pytest.approx([2.1072725, 1.4434551, 0.18968614, 1.5511773, 0.08738522])
    assert [test.p for test in anova.tests] == pytest.approx([0.1745173, 0.2548103, 0.7544381, 0.2396849, 0.8539020])
    assert anova.general_eta2() == pytest.approx([0.07172212, 0.05292461, 0.00921702, 0.07069612, 0.004285627])
    assert anova.contrast(np.array([-1, 1]), np.ones(3) / 3).p == pytest.approx(anova.tests[0].p)


def test_unequal_variances_give_brown_and_forsythes_anova_and_welchs_t():
    from statsmodels.stats.oneway import anova_oneway

    values, groups = VALUES.ravel(), np.repeat([0, 1, 2], [6, 12, 24])
    (test,), wanted = Anova(values, [groups], welch=True).tests, anova_oneway(values, groups, use_var="bf")
    assert (test.F, *test.df, test.p) == pytest.approx((wanted.statistic, *wanted.df, wanted.pvalue))
    interaction = Anova(VALUES[:, :2], [GROUP], welch=True).tests[-1]
    assert interaction.p == pytest.approx(stats.ttest_ind((B - A)[:5], (B - A)[5:], equal_var=False).pvalue)


def test_unequal_variances_give_greenhouse_and_geissers_test_when_only_one_group_varies():
    interaction = Anova(VALUES * GROUP[:, None], [GROUP], welch=True).tests[-1]
    (alone,) = Anova(VALUES[5:]).tests
    assert (interaction.F, *interaction.df) == pytest.approx((alone.F, *alone.df))


@pytest.mark.parametrize(("few", "many"), [(2, 6), (2, 40), (3, 20), (4, 20)])
def test_a_tiny_group_keeps_the_level_of_welchs_test_at_any_ratio_of_variances(few, many):
    df, quantiles = np.array([few - 1, many - 1]), (np.arange(200) + 0.5) / 200
    observed = np.column_stack([stats.chi2.ppf(quantiles, df[0]), stats.chi2.ppf(quantiles * 77 % 1, df[1])]) / df
    for ratio in (0.25, 1, 4, 16, 64):
        truth = np.array([ratio / few, 1 / many])
        critical = stats.t.ppf(0.975, [t_tests.welch_df(parts, df) for parts in observed * truth])
        assert 2 * stats.norm.sf(critical * np.sqrt(observed @ truth / truth.sum())).mean() < 0.056


def test_bayes_factors_are_bayesfactors():
    assert t_tests.one_sample(B - A).log_bf10() == pytest.approx(-0.965586317, abs=1e-4)
    assert two_sample(A[:5], A[5:]).log_bf10(width=2) == pytest.approx(-1.05625554, abs=1e-4)
    assert t_tests.correlation(A, B).log_bf10() == pytest.approx(0.132482862, abs=1e-4)
    wanted = -2.52554 - np.array([-2.10563, -1.08443, -2.43876])  # each has a sampling error of 0.009
    assert log_bayes_factors(Anova(VALUES, [GROUP])) == pytest.approx(wanted, abs=0.025)


def test_the_bayes_factor_of_two_groups_is_that_of_their_t_test_at_any_size_of_effect():
    for shift in (0, 3, 1e4):
        values = A + shift * GROUP
        wanted = two_sample(values[:5], values[5:]).log_bf10(width=0.5)
        assert log_bayes_factors(Anova(values, [GROUP]), width=0.5) == pytest.approx([wanted], abs=0.003)


@pytest.mark.parametrize("t", [-90, 2, 39, 41])
def test_noncentralities_leave_the_right_tails(t):
    assert stats.nct.cdf(t, 20, t_noncentrality(t, 20)) == pytest.approx([0.975, 0.025], abs=5e-4)
    assert stats.ncf.cdf(t**2 + 9, 3, 20, f_noncentrality(t**2 + 9, 3, 20)) == pytest.approx([0.975, 0.025], abs=5e-4)


def test_intervals_of_eta_squared_cover_the_truth():
    rng, effect = np.random.default_rng(0), np.array([-0.7, 0, 0.7])
    squares = (effect**2).sum()
    partial, general, covered = squares / (squares + 2), squares / (squares + 3 * (1 + 4)), []
    for _ in range(200):
        anova = Anova(effect + rng.normal(size=(20, 3)) + 2 * rng.normal(size=(20, 1)))
        ends = np.array([anova.tests[0].eta2_interval(), anova.general_eta2_intervals()[0]])
        covered.append((ends[:, 0] < [partial, general]) & ([partial, general] < ends[:, 1]))
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.04)


def test_within_participant_intervals_are_moreys_and_ignore_peoples_levels_despite_gaps():
    normed = VALUES - VALUES.mean(axis=1, keepdims=True)
    found = mean_intervals(VALUES)
    assert found.upper - found.mean == pytest.approx(stats.t.ppf(0.975, 13) * stats.sem(normed) * np.sqrt(3 / 2))
    gappy = np.where((WHO + CELL) % 5 == 0, np.nan, VALUES)
    plain, moved = mean_intervals(gappy), mean_intervals(gappy + 100 * WHO + 50 * CELL)
    assert moved.upper - moved.mean == pytest.approx(plain.upper - plain.mean)
    assert mean_intervals(A[:, None]).lower == pytest.approx(t_tests.one_sample(A).lower)
