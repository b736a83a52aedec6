"""A fitted regression: a mixed model that can be reported and certified."""

from dataclasses import dataclass
from typing import ClassVar

from psycore.core.results import Claim, Report
from psycore.mixed.result import MixedFit
from psycore.models.common.claims import mixed_claims, mixed_terms
from psycore.models.common.fit import Fit
from psycore.models.regression.report import report
from psycore.models.regression.spec import RegressionSpec


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RegressionFit(MixedFit, Fit):
    model: ClassVar[str] = "regression"

    spec: RegressionSpec

    def report(self) -> Report:
        return report(self, self.labels)

    @property
    def terms(self) -> dict[str, list[str]]:
        return mixed_terms(self)

    def claims(self) -> dict[str, Claim]:
        return mixed_claims(self)
