"""A psychometric curve as a family of the mixed-model engine. Its parameters have these predictors:

    sigmoid: midpoint m, log sigma                          z = z½ ± (x − m) / σ
    bell:    centre c, log window                           z = 2.355 (x − c) / w
    window:  centre c, log window, log sigma of each side   z = z½ + (x − c + w/2) / σ₁ and z½ − (x − c − w/2) / σ₂

and then each free rate, as expit(η) / 2. On a log axis x is the logarithm of the stimulus.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import expit, logit

from psycore.mixed.families.base import Etas, Observed, Parameter, Start, Terms
from psycore.mixed.families.binomial import Binomial
from psycore.mixed.families.links import LINKS, LOG, Link, exp
from psycore.models.psychometric.counts import Axis
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.optimum import binomial_loss, binomial_slopes, underflows
from psycore.numerics.arrays import Array

USUAL_RATE = 0.03
NO_RATE = -20.0  # η at which a rate is 1e-9: in a million trials that is no different from none


def _rate(eta: Array) -> Array:
    return expit(eta) / 2


def _rate_predictor(rate: Array) -> Array:
    return logit(2 * rate)


HALF_LOGIT = Link("logit of twice the rate", _rate_predictor, _rate)


class Edge(NamedTuple):
    """z = anchor + slope (x − centre − offset), with the slope in proportion to exp(−η[scale])."""

    slope: Array
    offset: Array | float  # ± half the window, which is exp(η[1])
    scale: int


@dataclass(frozen=True, eq=False)
class CurveFamily(Binomial):
    name = "curve"
    title = "psychometric curve"
    links: ClassVar[tuple[str, ...]] = "identity", "log"

    form: CurveForm
    axis: Axis  # over all levels
    read_columns: tuple[str, str]  # the stimulus, and one that is 1 where a sigmoid rises and −1 where it falls
    begin: Array  # (predictors of the edges, rows), roughly

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        links = [LINKS[self.link], *[LOG] * (2 * self.form.edges - 1), *[HALF_LOGIT] * len(self.form.free)]
        return tuple(Parameter(name, link, name) for name, link in zip(self.form.predicted, links, strict=True))

    @property
    def columns(self) -> tuple[str, ...]:
        return self.read_columns

    def starts(self, observed: Observed) -> Sequence[Start]:
        """The place moves in units of the curve's own scale."""
        place, *sizes = self.begin
        unit = float(np.exp(np.mean(sizes[-1]))) / (self.form.breadth if self.form.kind == "bell" else 1)
        rate = Start(float(_rate_predictor(np.array(USUAL_RATE))), lowest=NO_RATE, highest=-NO_RATE)
        return [Start(place, unit, spread=0.5), *map(Start, sizes), *[rate] * len(self.form.free)]

    def expected(self, eta: Etas, observed: Observed) -> Observed:
        """The observed information: the expected one explodes at a lapse rate of 0."""
        return observed

    def harmless(self, designs: Sequence[Array], observed: Observed) -> None:
        return None

    def curve(self, eta: Etas, direction: Array) -> Array:
        """The parameters (size, rows) on `axis`, as an observer's own curve has them."""
        edges, axis = self._edges(eta, direction), self.axis
        places = np.array([(eta[0] + edge.offset - axis.centre) / axis.half_range for edge in edges])
        slopes = np.array([edge.slope * axis.half_range for edge in edges])
        guess, lapse, _ = np.broadcast_arrays(*self._asymptotes(eta), eta[0])
        return self.form.joined(places, slopes, np.array([guess, lapse]))

    def terms(self, eta: Etas, observed: Observed) -> Terms:
        """k log ψ + (n − k) log(1 − ψ). Its derivatives go by the chain from ψ through F and each edge's z to η."""
        k, n, (stimulus, direction) = observed
        form, edges = self.form, self._edges(eta, direction)
        x = self._along(stimulus)
        beyond = [edge.slope * (x - eta[0] - edge.offset) for edge in edges]
        rise = form.rise([form.anchor + each for each in beyond])
        guess, lapse = self._asymptotes(eta)
        span = 1 - guess - lapse
        hit, miss = guess + span * rise.lower, lapse + span * rise.upper
        fall, root = binomial_slopes(hit, miss, k, n)

        shape = range(2 * form.edges)  # the predictors before the rates
        dz, ddz = zip(*map(_derivatives, edges, beyond), strict=True)
        pairs = list(np.ndindex(form.edges, form.edges))
        first = [sum(slope * own[i] for slope, own in zip(rise.first, dz, strict=True) if i in own) for i in shape]
        slopes = [span * each for each in first]
        bends = {}
        for i, j in itertools.combinations_with_replacement(shape, 2):
            across = sum(rise.second[e, f] * dz[e][i] * dz[f][j] for e, f in pairs if i in dz[e] and j in dz[f])
            within = sum(slope * own[i, j] for slope, own in zip(rise.first, ddz, strict=True) if (i, j) in own)
            bends[i, j] = span * (across + within)
        for j, (in_guess, in_lapse) in enumerate(form.free, len(shape)):
            rate = _rate(eta[j])
            change = rate * (1 - 2 * rate)  # of the rate with its η
            slopes.append(change * (in_guess * rise.upper - in_lapse * rise.lower))
            bends[j, j] = (1 - 4 * rate) * slopes[j]
            bends |= {(i, j): -(in_guess + in_lapse) * change * first[i] for i in shape}

        scaled = [root * slope for slope in slopes]
        count = len(slopes)
        weight = [[scaled[i] * scaled[j] + fall * bends.get((i, j), 0) for j in range(i, count)] for i in range(count)]
        log_density = np.where(underflows(hit, miss, k, n), -np.inf, -binomial_loss(hit, miss, k, n))
        return Terms(log_density, [-fall * slope for slope in slopes], weight)

    def mean(self, eta: Etas, given: Sequence[Array] = ()) -> Array:
        stimulus, direction = given
        z = [
            self.form.anchor + e.slope * (self._along(stimulus) - eta[0] - e.offset)
            for e in self._edges(eta, direction)
        ]
        guess, lapse = self._asymptotes(eta)
        return guess + (1 - guess - lapse) * self.form.rise(z).lower

    def _along(self, stimulus: Array) -> Array:
        return self.axis.centre + self.axis.half_range * self.axis.t(stimulus) if self.axis.log else stimulus

    def _edges(self, eta: Etas, direction: Array) -> list[Edge]:
        if self.form.kind == "window":
            half = exp(eta[1]) / 2
            return [Edge(exp(-eta[2]), -half, 2), Edge(-exp(-eta[3]), half, 3)]
        return [Edge((direction if self.form.kind == "sigmoid" else self.form.breadth) * exp(-eta[1]), 0.0, 1)]

    def _asymptotes(self, eta: Etas) -> tuple[Array | float, Array | float]:
        found: list[Array | float] = [self.form.guess[0], self.form.lapse[0]]
        for place, row in enumerate(self.form.free, 2 * self.form.edges):
            found = [_rate(eta[place]) if enters else fixed for enters, fixed in zip(row, found, strict=True)]
        return found[0], found[1]


def _derivatives(edge: Edge, beyond: Array) -> tuple[dict[int, Array], dict[tuple[int, int], Array]]:
    """Of an edge's z in the predictors that move it; `beyond` is z less the anchor."""
    first = {0: -edge.slope, edge.scale: -beyond}
    second = {(0, edge.scale): edge.slope, (edge.scale, edge.scale): beyond}
    if edge.scale > 1:  # a side of a window, which its width moves too
        first[1] = second[1, 1] = -edge.slope * edge.offset
        second[1, edge.scale] = -first[1]
    return first, second
