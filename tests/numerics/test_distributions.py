import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from psycore.numerics.importance import SHARES, Effort, importance_sample
from psycore.numerics.tukey import tukey_critical, tukey_p
from psycore.numerics.whiten import whiten


@pytest.mark.parametrize("means", [3, 12, 50])
def test_tukey_agrees_with_scipy(means):
    t, df = np.array([0.5, 2.5, 4.0, 6.0]), np.array([2.5, 7, 30, 900])
    assert_allclose(tukey_p(t, means, df), stats.studentized_range.sf(t * np.sqrt(2), means, df), rtol=2e-3)
    assert_allclose(stats.studentized_range.sf(tukey_critical(means, df) * np.sqrt(2), means, df), 0.05, rtol=1e-3)


def test_importance_sampling_finds_a_narrow_normal_posterior():
    centre = np.array([[1.5], [-2.0], [0.3]])
    precision = np.array([[1e4], [25.0], [0.1]])
    sample = importance_sample(
        lambda x: -(precision * (x - centre) ** 2).sum(axis=0) / 2, lambda x: x, 3, 0, Effort(8192, 0.015)
    )
    for row, mean, sd in zip(sample.values, centre * precision / (1 + precision), (1 + precision) ** -0.5, strict=True):
        assert_allclose(sample.quantiles(row, SHARES), stats.norm.ppf(SHARES, mean, sd), atol=0.06 * sd[0])


def test_whitening_drops_the_later_copy_but_keeps_a_rare_level():
    x = np.random.default_rng(0).normal(size=50_000)
    columns = np.column_stack([np.ones_like(x), x + 1e5, 3 * x - 2, np.arange(len(x)) == 777])
    kept, _, back = whiten(columns, 1e-9)
    assert kept.tolist() == [True, True, False, True]
    assert_allclose((columns @ back).T @ (columns @ back) / len(x), np.eye(3), atol=1e-8)
