import pytest

import psycore
from psycore.models.scores.simulate import simulate_flanker
from psycore.present.labels import ColumnLabel, Labels
from tests.reports.pins import assert_pinned

LABELS = Labels(columns={"rt": ColumnLabel(name="response time", unit="ms")})
DESIGNS = {
    "mixed": {"outcome": "rt", "predictors": ["congruency", "group"]},
    "no_effect": {"column": "rt", "score": "sd", "by": ["group"], "bounds": 10},
    "three_levels": {"column": "correct", "by": ["spacing"], "ranks": True},
    "correlation": {"column": "rt", "by": [], "difference": {"column": "congruency"}, "correlate": "distractibility"},
}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_report_is_as_pinned(name):
    data = simulate_flanker(seed=1)
    fit = psycore.fit_scores(data, **psycore.suggest(data, "scores", **DESIGNS[name]).choices)
    assert_pinned(f"scores_{name}", fit.labelled(LABELS))
