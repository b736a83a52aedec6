"""A curve's parameters, and everything that is read off them.

Parameters are arrays (4, ...): a, b, guess and lapse, with ψ = guess + (1 − guess − lapse) G(a + bt).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from psycore.models.psychometric.counts import Counts
from psycore.models.psychometric.sigmoids import SIGMOIDS, Sigmoid
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array


@dataclass(frozen=True)
class Form:
    """A sigmoid, and the range of each asymptote. Equal ends fix it; `tied` makes the guess rate the lapse rate."""

    sigmoid: Sigmoid
    guess: tuple[float, float]
    lapse: tuple[float, float]
    tied: bool = False

    @classmethod
    def of(cls, spec: CurveSpec) -> "Form":
        lapse = (0, spec.max_lapse) if isinstance(spec.lapse, str) else (spec.lapse, spec.lapse)
        guess = (
            {"free": (0, spec.max_guess), "lapse": lapse}[spec.guess]
            if isinstance(spec.guess, str)
            else (spec.guess,) * 2
        )
        return cls(SIGMOIDS[spec.sigmoid], guess, lapse, spec.guess == "lapse")

    @cached_property
    def free(self) -> Array:
        """(rates, 2): how each estimated rate enters the guess and the lapse."""
        rows = [(1, 1)] if self.tied else [(1, 0), (0, 1)]
        return np.array([row for row in rows if np.ptp(self.lapse if row[1] else self.guess) > 0], float).reshape(-1, 2)

    @cached_property
    def ranges(self) -> Array:
        """(rates, 2): the bounds of each estimated rate."""
        return np.array([self.lapse if row[1] else self.guess for row in self.free], float).reshape(-1, 2)

    def asymptotes(self, rates: Array) -> Array:
        """Guess and lapse (2, count) from the estimated rates (rates, count)."""
        return np.where(self.free.any(axis=0), 0, [self.guess[0], self.lapse[0]])[:, None] + self.free.T @ rates

    def chances(self, parameters: Array, t: Array) -> tuple[Array, Array]:
        """ψ and 1 − ψ; the second is not found by subtraction, which would cancel in the upper tail."""
        a, b, guess, lapse = parameters[:4]
        lower, upper = self.sigmoid.tails(a + b * t)
        span = 1 - guess - lapse
        return guess + span * lower, lapse + span * upper

    def level(self, parameters: Array, proportion: float) -> Array:
        """The t at which ψ = proportion; infinitely far along the curve if that lies beyond an asymptote."""
        guess, lapse = parameters[2:4]
        with np.errstate(all="ignore"):
            share = (proportion - guess) / (1 - guess - lapse)
            z = np.where((share > 0) & (share < 1), self.sigmoid.quantile(share), np.sign(share - 0.5) * np.inf)
            return (z - parameters[0]) / parameters[1]


def quantities(parameters: Array, form: Form, counts: Counts, spec: CurveSpec) -> dict[str, Array]:
    """Every estimate, in stimulus units. A fifth row of `parameters` is the overdispersion η."""
    a, b, guess, lapse = parameters[:4]
    axis = counts.axis
    sigmoid = form.sigmoid

    def at(share: float) -> Array:
        return axis.x((sigmoid.quantile(share) - a) / b)

    with np.errstate(all="ignore"):
        midpoint = at(0.5)
        pse = axis.x(form.level(parameters, 0.5))
        steepness = b / axis.half_range
        density = sigmoid.density(np.asarray(sigmoid.quantile(0.5)))[0]
        found = {
            "pse": pse if form.guess[0] < 0.5 else np.full_like(pse, np.nan),
            "jnd": np.abs(at(0.75) - at(0.25)) / 2,
            "threshold": midpoint if spec.proportion is None else axis.x(form.level(parameters, spec.proportion)),
            "midpoint": midpoint,
            "width": np.abs(at(0.95) - at(0.05)),
            "slope": (1 - guess - lapse) * density * steepness / (midpoint if axis.log else 1),
            "guess": guess,
            "lapse": lapse,
        }
        if spec.sigmoid == "gauss":
            found |= {"mu": midpoint, "sigma": 1 / np.abs(steepness)}
        else:
            found |= {"alpha": axis.x(-a / b), "beta": steepness}
        if spec.standard is not None:
            found |= {"shift": found["pse"] - counts.standard, "weber": found["jnd"] / (abs(counts.standard) or np.nan)}
    return found | dict(zip(["eta"], parameters[4:], strict=False))
