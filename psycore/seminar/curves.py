"""One psychometric curve fitted to many simulated samples at once."""

from typing import NamedTuple

import numpy as np

from psycore.models.psychometric.counts import Axis, Tally
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.optimum import BestCurves, Criterion, fit_curves, limits, refit
from psycore.numerics.arrays import Array

CLEARLY = 1e-3  # in log-likelihood: a curve that gains less over a step has no slope to speak of


class Curves(NamedTuple):
    form: CurveForm
    first: Tally
    fitted: BestCurves

    def proportion(self, x: Array) -> Array:
        """(len(x), samples)."""
        return self.form.chances(self.fitted.parameters, self.first.axis.t(x)[:, None])[0]

    @property
    def pse(self) -> Array:
        return self.first.axis.x(self.form.level(self.fitted.parameters, 0.5))

    @property
    def sigma(self) -> Array:
        """Of a Gaussian on a linear axis."""
        return self.first.axis.half_range / self.fitted.parameters[1]

    @property
    def first_is_a_curve(self) -> bool:
        """Whether it explains the first sample better than a step or a flat line does."""
        return bool(-self.fitted.loss[0] > max(limits(self.form, self.first)) + CLEARLY)


def fit_counts(criterion: Criterion, levels: Array, k: Array, n: int, log: bool = False) -> Curves:
    """k is (levels, samples). The first sample, which is drawn, gets the full search; all start near its curve."""
    form = criterion.form
    first = Tally((), levels, k[:, 0], np.full(len(levels), float(n)), Axis(False, 0, 1), np.nan, 0)
    first = first.on_axis(log)
    near = fit_curves(criterion, [first]).parameters[:, 0]
    return Curves(form, first, refit(criterion, first, k, near))
