"""The choices behind a regression."""

from typing import Literal

from psycore.core.choices import Levels, Spec
from psycore.formula.terms import Formula, read_formula

LINKS = {"gaussian": ("identity",), "binomial": ("logit", "probit"), "poisson": ("log",)}


class RegressionSpec(Spec, frozen=True, kw_only=True):
    formula: str
    family: Literal["gaussian", "binomial", "poisson"] = "gaussian"
    link: Literal["identity", "logit", "probit", "log"] | None = None
    method: Literal["reml", "ml"] = "reml"
    contrasts: Literal["treatment", "sum"] = "treatment"
    df: Literal["satterthwaite", "kenward-roger"] = "satterthwaite"
    errors: Literal["model", "robust", "clustered"] = "model"  # the last two are for least squares
    cluster: str | None = None
    levels: Levels = {}  # noqa: RUF012 (msgspec copies an empty default)

    @property
    def parsed(self) -> Formula:
        return read_formula(self.formula)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.parsed.columns, *([self.cluster] if self.cluster else [])]))
