"""The choices behind a regression: those of any mixed model."""

from psycore.core.choices import Json
from psycore.mixed.spec import MixedSpec


class RegressionSpec(MixedSpec, frozen=True, kw_only=True):
    pass


def from_format_1(saved: Json) -> Json:
    """Binomial and Poisson models were then fitted by Laplace's method alone, with z tests."""
    if saved.get("family", "gaussian") == "gaussian":
        return saved
    return saved | {"quadrature_points": 1, "df": "asymptotic"}
