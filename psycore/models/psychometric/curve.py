"""The form of a curve: ψ = guess + (1 − guess − lapse) F, where F is a product of edges G(a + bt).

A sigmoid has one edge, and falls if b < 0. A bell has one, with G = exp(−z²/2). A window has a rising and a falling
one. Upside down, 1 − F stands for F. Parameters are arrays (size, ...): a and b of each edge, then guess and lapse.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from psycore.models.psychometric.sigmoids import BELL, SIGMOIDS, Sigmoid
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array

PREDICTED = {
    "sigmoid": ("midpoint", "sigma"),
    "bell": ("centre", "window"),
    "window": ("centre", "window", "sigma_left", "sigma_right"),
}


class Rise(NamedTuple):
    """F, with its derivatives in each edge's z."""

    lower: Array  # F
    upper: Array  # 1 − F
    first: Array  # (edges, ...)
    second: Array  # (edges, edges, ...)


@dataclass(frozen=True)
class CurveForm:
    """With the range of each asymptote. Equal ends fix it; `tied` makes the guess rate the lapse rate."""

    sigmoid: Sigmoid
    guess: tuple[float, float]
    lapse: tuple[float, float]
    tied: bool = False
    kind: str = "sigmoid"
    upside_down: bool = False

    @classmethod
    def of(cls, spec: CurveSpec, upside_down: bool = False) -> "CurveForm":
        lapse = (0, spec.max_lapse) if isinstance(spec.lapse, str) else (spec.lapse, spec.lapse)
        if isinstance(spec.guess, str):
            guess = lapse if spec.guess == "lapse" else (0, spec.max_guess)
        else:
            guess = (spec.guess, spec.guess)
        sigmoid = BELL if spec.form == "bell" else SIGMOIDS[spec.sigmoid]
        return cls(sigmoid, guess, lapse, spec.guess == "lapse", spec.form, upside_down)

    @property
    def edges(self) -> int:
        return 2 if self.kind == "window" else 1

    @property
    def size(self) -> int:
        return 2 * self.edges + 2

    @property
    def estimated(self) -> int:
        """How many of the parameters are."""
        return 2 * self.edges + len(self.free)

    @cached_property
    def anchor(self) -> float:
        """The z at an edge's place: halfway up a sigmoid, and the top of a bell."""
        return 0.0 if self.kind == "bell" else float(self.sigmoid.quantile(0.5))

    @cached_property
    def breadth(self) -> float:
        """An edge's width in z: from 5% to 95% of a sigmoid, and across a bell at half its height."""
        return -2 * float(self.sigmoid.quantile(0.5)) if self.kind == "bell" else self.sigmoid.reach(0.05, 0.95)

    @cached_property
    def free(self) -> Array:
        """(rates, 2): how each estimated rate enters the guess and the lapse."""
        rows = [(1, 1)] if self.tied else [(1, 0), (0, 1)]
        return np.array([row for row in rows if np.ptp(self.lapse if row[1] else self.guess) > 0], float).reshape(-1, 2)

    @cached_property
    def ranges(self) -> Array:
        """(rates, 2): the bounds of each estimated rate."""
        return np.array([self.lapse if row[1] else self.guess for row in self.free], float).reshape(-1, 2)

    @property
    def rates(self) -> list[str]:
        """The names of those that are estimated."""
        return ["lapse" if in_lapse else "guess" for _, in_lapse in self.free]

    @property
    def predicted(self) -> list[str]:
        """The parameters that have a formula in a group curve."""
        return [*PREDICTED[self.kind], *self.rates]

    def asymptotes(self, rates: Array) -> Array:
        """Guess and lapse (2, count) from the estimated rates (rates, count)."""
        return np.where(self.free.any(axis=0), 0, [self.guess[0], self.lapse[0]])[:, None] + self.free.T @ rates

    def split(self, parameters: Array) -> tuple[Array, Array, Array, Array]:
        """a (edges, ...), b (edges, ...), guess and lapse."""
        end = 2 * self.edges
        return parameters[0:end:2], parameters[1:end:2], parameters[end], parameters[end + 1]

    def joined(self, places: Array, b: Array, asymptotes: Array) -> Array:
        """The parameters of edges with these places and slopes, each (edges, count)."""
        pairs = np.stack([self.anchor - b * places, b], axis=1)
        return np.vstack([pairs.reshape(2 * self.edges, -1), asymptotes])

    def places(self, parameters: Array) -> Array:
        """(edges, ...): the t of each edge's anchor."""
        a, b, _, _ = self.split(parameters)
        return (self.anchor - a) / b

    def z(self, parameters: Array, t: Array) -> list[Array]:
        return [a + b * t for a, b in zip(*self.split(parameters)[:2], strict=True)]

    def chances(self, parameters: Array, t: Array) -> tuple[Array, Array]:
        """ψ and 1 − ψ; the second is not found by subtraction, which would cancel in the upper tail."""
        _, _, guess, lapse = self.split(parameters)
        lower, upper = self._product([self.sigmoid.tails(z) for z in self.z(parameters, t)])
        span = 1 - guess - lapse
        return guess + span * lower, lapse + span * upper

    def rise(self, z: list[Array]) -> Rise:
        tails = [self.sigmoid.tails(each) for each in z]
        slopes, bends = zip(*map(self.sigmoid.density, z), strict=True)
        if self.edges == 1:
            first, second = slopes[0][None], bends[0][None, None]
        else:
            (left, _), (right, _) = tails
            across = slopes[0] * slopes[1]
            first = np.array([slopes[0] * right, slopes[1] * left])
            second = np.array([[bends[0] * right, across], [across, bends[1] * left]])
        return Rise(*self._product(tails), *((-first, -second) if self.upside_down else (first, second)))

    def level(self, parameters: Array, proportion: float) -> Array:
        """The t at which a sigmoid has ψ = proportion; infinitely far along it if that lies beyond an asymptote."""
        a, b, guess, lapse = parameters[:4]
        with np.errstate(all="ignore"):
            share = (proportion - guess) / (1 - guess - lapse)
            z = np.where((share > 0) & (share < 1), self.sigmoid.quantile(share), np.sign(share - 0.5) * np.inf)
            return (z - a) / b

    def _product(self, tails: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        """F and 1 − F, from each edge's G and 1 − G."""
        lower, upper = tails[0]
        for other_lower, other_upper in tails[1:]:
            lower, upper = lower * other_lower, upper + lower * other_upper
        return (upper, lower) if self.upside_down else (lower, upper)
