"""Fitted psychometric curves."""

from dataclasses import dataclass
from typing import ClassVar, Self

import pandas as pd

from psycore.core.results import Claim, Report
from psycore.mixed.result import MixedFit
from psycore.models.common.claims import mixed_terms
from psycore.models.common.fit import Fit
from psycore.models.psychometric.cautions import cautions
from psycore.models.psychometric.claims import claims
from psycore.models.psychometric.estimates import CurveEstimates
from psycore.models.psychometric.group.curve import GroupCurve
from psycore.models.psychometric.report import report
from psycore.present.labels import Labels


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PsychometricFit(CurveEstimates):
    leeway: ClassVar[float] = 0.1  # the ends of two sampled intervals, each of which errs by about 1.5%

    @property
    def terms(self) -> dict[str, list[str]]:
        return {"curves by": list(self.spec.by)}

    def labelled(self, labels: Labels) -> Self:
        """Its cautions name participants and conditions, so they are worded anew."""
        other = super().labelled(labels)
        object.__setattr__(other, "cautions", tuple(cautions(other)))
        return other

    def report(self) -> Report:
        return report(self)

    def claims(self) -> dict[str, Claim]:
        return claims(self)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GroupCurveFit(PsychometricFit):
    """Curves whose group result is one mixed-effects curve. Its coefficients are on their parameters' link scales."""

    leeway: ClassVar[float] = Fit.leeway

    group_curve: GroupCurve

    @property
    def mixed(self) -> MixedFit:
        """The engine's fit, which also has anova(parameter=), simple_slopes, residuals, bootstrap and so on."""
        return self.group_curve.mixed

    @property
    def coefficients(self) -> pd.DataFrame:
        """Of the midpoint, or the centre."""
        return self.mixed.coefficients

    @property
    def parameter_coefficients(self) -> dict[str, pd.DataFrame]:
        return self.mixed.parameter_coefficients

    @property
    def random_covariance(self) -> dict[str, pd.DataFrame]:
        return self.mixed.random_covariance

    @property
    def group_effects(self) -> dict[str, pd.DataFrame]:
        return self.mixed.group_effects

    @property
    def log_likelihood(self) -> float:
        return self.mixed.log_likelihood

    @property
    def singular(self) -> bool:
        return self.mixed.singular

    @property
    def terms(self) -> dict[str, list[str]]:
        return super().terms | mixed_terms(self.mixed)
