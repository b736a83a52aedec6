"""What is said about psychometric curves."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import psycore
from tests.reports.pins import assert_pinned

DESIGNS = {
    "one_curve": ("id == 0 and cond == 'a'", {}),
    "one_observer": ("id == 0", {"by": ["cond"], "method": "ml", "resamples": 200}),
    "one_group": ("cond == 'a'", {"participant": "id"}),
    "two_conditions": ("cond != 'c'", {"participant": "id", "by": ["cond"], "standard": 1.0}),
    "three_conditions": ("n > 0", {"participant": "id", "by": ["cond"]}),
}


@pytest.fixture(scope="module")
def counts():
    """Six observers, whose PSE is 0.3 higher in condition b than in a and c."""
    rng = np.random.default_rng(0)
    cells = [range(6), ["a", "b", "c"], np.linspace(-1, 3, 7)]
    data = pd.MultiIndex.from_product(cells, names=["id", "cond", "x"]).to_frame(index=False).assign(n=30)
    pse = rng.normal(1, 0.2, 6)[data["id"]] + 0.3 * (data["cond"] == "b")
    return data.assign(k=rng.binomial(30, 0.02 + 0.96 * ndtr((data["x"] - pse) / 0.7)))


@pytest.mark.parametrize("name", DESIGNS)
def test_report_is_as_pinned(counts, name):
    rows, choices = DESIGNS[name]
    assert_pinned(f"psychometric_{name}", psycore.fit_psychometric(counts.query(rows), "x", "k", trials="n", **choices))
