"""Fitted psychometric curves."""

from dataclasses import dataclass

from psycore.core.results import Claim, Report
from psycore.models.psychometric.claims import claims
from psycore.models.psychometric.estimates import CurveEstimates
from psycore.models.psychometric.report import report


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PsychometricFit(CurveEstimates):
    @property
    def terms(self) -> dict[str, list[str]]:
        return {"curves by": list(self.spec.by)}

    def report(self) -> Report:
        return report(self)

    def claims(self) -> dict[str, Claim]:
        return claims(self)
