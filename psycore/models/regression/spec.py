"""The choices behind a regression: those of any mixed model."""

from typing import Any

from psycore.mixed.spec import MixedSpec


class RegressionSpec(MixedSpec, frozen=True, kw_only=True):
    pass


def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Binomial and Poisson models were then fitted by Laplace's method alone, with z tests."""
    return (
        saved if saved.get("family", "gaussian") == "gaussian" else saved | {"quadrature_points": 1, "df": "asymptotic"}
    )
