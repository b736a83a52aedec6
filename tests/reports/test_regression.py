"""What is said about regressions."""

import numpy as np
import pytest

import psycore
from tests.reports.pins import assert_pinned

DESIGNS = {
    "least_squares": ("y ~ x", {}),
    "mean_only": ("y ~ 1 + (1 | subject)", {}),
    "two_levels": ("y ~ a + (a | subject) + (1 | item)", {}),
    "no_effect": ("y ~ b + (1 | subject)", {}),
    "two_by_two": ("y ~ a * b + (a | subject)", {}),
    "between_by_slope": ("y ~ group * x + (x | subject)", {}),
    "three_levels": ("y ~ third + (1 | subject)", {}),
    "three_levels_no_effect": ("y ~ block + (1 | subject)", {}),
    "curved": ("y ~ x + I(x^2) + (1 | subject)", {}),
    "logistic": ("yes ~ a + (1 | subject)", {"family": "binomial"}),
    "counts": ("count ~ x + (1 | subject)", {"family": "poisson"}),
}


@pytest.fixture(scope="module")
def trials(crossed):
    return crossed.assign(
        yes=crossed["y"] > 0,
        count=np.round(np.exp(crossed["y"] / 3)),
        third=np.array(["low", "middle", "top"])[np.digitize(crossed["x"], [-0.4, 0.4])],
        block=np.resize(["one", "two", "three", "three", "two"], len(crossed)),
    )


@pytest.mark.parametrize("name", DESIGNS)
def test_report_is_as_pinned(trials, name):
    formula, choices = DESIGNS[name]
    assert_pinned(f"regression_{name}", psycore.fit_regression(trials, formula, **choices))
