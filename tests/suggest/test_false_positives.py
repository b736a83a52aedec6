"""A slice of benchmarks/regression_defaults.py: with no true effect, p values must be spread evenly."""

import numpy as np
from scipy import stats

from benchmarks.regression_defaults import DESIGNS, p_values


def test_the_defaults_answer_and_give_few_false_positives():
    p = np.array([p_values(design, 12, seed) for seed, design in enumerate(DESIGNS)])
    assert not np.isnan(p).any()
    assert np.mean(p < 0.05) < 0.09
    assert (p < 0.05).sum(axis=1).max() <= 4
    assert stats.kstest(p.ravel(), "uniform").pvalue > 0.01
