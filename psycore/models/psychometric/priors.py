"""Priors, as maps from standard normal coordinates: a place and a width for each edge, η, then each free rate.

Places and widths are on the t axis, on which the levels run from −1 to 1.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import log_ndtr, ndtr

from psycore.models.psychometric.counts import BLANK, Tally
from psycore.models.psychometric.curve import CurveForm
from psycore.numerics.arrays import Array
from psycore.numerics.importance import Effort

RANGE = 2  # of the levels
PLACE_SD = RANGE
WIDTH_MEDIAN = 0.7 * RANGE
WIDTH_LOG_SD = 1.0  # 95% of widths lie between a tenth of the range and five times it
SCORES = np.linspace(-8, 8, 1601)


@dataclass(frozen=True)
class Prior:
    """The broad prior. Nothing in it ends at the levels' spacing or range, which are the experimenter's guesses."""

    eta_powers: ClassVar = {"mild": 4, "strong": 2}  # η ~ Beta(1, this)
    usual_eta: ClassVar = 0.25  # up to which the intervals of the mild prior cover
    effort: ClassVar = Effort(4096, 0.03)  # the real error of Sobol points is then 0.7% of an interval

    form: CurveForm
    counts: Tally
    direction: float
    overdispersion: str

    @property
    def dimensions(self) -> int:
        return self.form.estimated + 1

    def parameters(self, u: Array) -> Array:
        """The curve's, then η, by the inverse of each distribution function."""
        form, end = self.form, 2 * self.form.edges
        places, widths = self._edges(u[:end])
        directions = np.array([[1], [-1]]) if form.edges == 2 else self.direction
        eta = -np.expm1(log_ndtr(-u[end]) / self.eta_powers[self.overdispersion])
        power = 1 + (form.free @ self._rate_powers)[:, None]  # tied rates have the product of their priors
        rates = -np.expm1(np.log1p(-ndtr(u[end + 1 :]) * (1 - 0.5**power)) / power)
        return np.vstack([form.joined(places, directions * form.breadth / widths, form.asymptotes(rates)), eta])

    @property
    def _rate_powers(self) -> tuple[int, int]:
        """Of (1 − guess) and (1 − lapse), their densities on [0, ½]. A bell's peak is often far from 1."""
        return (3, 3) if self.form.kind == "bell" else (9, 15)

    def _edges(self, u: Array) -> tuple[Array, Array]:
        """Their places and widths, each (edges, draws)."""
        place = PLACE_SD * u[0]
        width = WIDTH_MEDIAN * np.exp(WIDTH_LOG_SD * u[1:])
        if self.form.edges == 1:
            return place[None], width
        return place + np.array([[-0.5], [0.5]]) * width[0], width[1:] / 2


@dataclass(frozen=True)
class PsignifitPrior(Prior):
    """Flat over the levels for the midpoint, and from their smallest gap to their range for the width."""

    eta_powers: ClassVar = {"mild": 10, "strong": 2}
    usual_eta: ClassVar = 0.1
    effort: ClassVar = Effort(8192, 0.015)  # its hard ends take more draws

    @property
    def _rate_powers(self) -> tuple[int, int]:
        return 9, 9

    def _edges(self, u: Array) -> tuple[Array, Array]:
        midpoint, width = (_look_up(table, row) for row, table in zip(u, self._quantiles, strict=True))
        return midpoint[None], width[None]

    @cached_property
    def _quantiles(self) -> list[Array]:
        """Of midpoint and width, at SCORES."""
        t = self.counts.t[self.counts.t > BLANK]
        gap = np.diff(t).min()
        midpoint, width = np.linspace(-2, 2, 801), np.geomspace(gap, 6, 1500)
        rise = np.sin(np.pi / 2 * np.minimum(width / gap - 1, 1)) ** 2
        densities = [
            np.cos(np.pi / 2 * np.maximum(np.abs(midpoint) - 1, 0)) ** 2,
            rise * np.cos(np.pi / 8 * np.maximum(width - 2, 0)) ** 2,
        ]
        tables = []
        for values, density in zip((midpoint, width), densities, strict=True):
            mass = np.append(0, np.cumsum((density[1:] + density[:-1]) * np.diff(values)))
            tables.append(np.interp(ndtr(SCORES), mass / mass[-1], values))
        return tables


PRIORS = {"broad": Prior, "psignifit": PsignifitPrior}


def _look_up(table: Array, u: Array) -> Array:
    """Interpolate between SCORES. They are evenly spaced, which spares np.interp's search."""
    place = np.clip((u - SCORES[0]) / (SCORES[1] - SCORES[0]), 0, len(SCORES) - 1.001)
    index = place.astype(np.intp)
    return table[index] + (place - index) * np.diff(table)[index]
