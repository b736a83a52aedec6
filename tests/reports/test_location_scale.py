"""What is said about location–scale models."""

import numpy as np
import pytest

import psycore
from tests.reports.pins import assert_pinned

DESIGNS = {
    "scale_slope": {"mean": ["x"], "scale": ["x"], "scale_slope": "x"},
    "both_slopes": {"mean": ["x"], "scale": ["x"], "scale_slope": "x", "location_slope": "x"},
    "factor": {"mean": ["x", "half"], "scale": ["half"]},
    "no_predictor": {"mean": [], "scale": []},
}


@pytest.mark.parametrize("name", DESIGNS)
def test_report_is_as_pinned(name):
    data = psycore.simulate_location_scale(n_groups=30, observations_per_group=40, seed=1)
    data["half"] = np.resize(["early", "late"], len(data))
    assert_pinned(f"location_scale_{name}", psycore.fit_location_scale(data, "outcome", "participant", **DESIGNS[name]))
