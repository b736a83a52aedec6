"""A fitted location–scale model: its numbers, and what it says."""

import math
from dataclasses import dataclass, field
from typing import ClassVar

from psycore.core.results import Report
from psycore.models.location_scale.differences import Differences, participants_differ
from psycore.models.location_scale.estimates import Estimates
from psycore.models.location_scale.report import report


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LocationScaleFit(Estimates):
    model: ClassVar[str] = "location_scale"

    # The test takes a second fit, so it is made when first asked for, and shared with copies in other words.
    _tested: list[Differences | None] = field(default_factory=list)

    @property
    def differences(self) -> Differences | None:
        if not self._tested:
            self._tested.append(participants_differ(self.solution))
        return self._tested[0]

    @property
    def slope_variance_p(self) -> float:
        """Do participants differ in their scale slopes? NaN if the model gives them none."""
        tested = self.differences if self.layout.people.slopes["scale"] else None
        return tested.p if tested else math.nan

    def report(self) -> Report:
        return report(self, self.differences)
