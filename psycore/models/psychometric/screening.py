"""Which way each curve runs, and who does not do the task. It takes no fit of an observer, so it is quick."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from psycore.models.psychometric.counts import BLANK, Tally, pooled
from psycore.models.psychometric.curve import CurveForm
from psycore.models.psychometric.optimum import Criterion, fit_curves
from psycore.models.psychometric.spec import CurveSpec
from psycore.numerics.arrays import Array, Index, Mask

CLEAR = 3.0  # a trend's z: one flat curve in 700 passes it in a given direction
FAINT = 2.0
FAR_BELOW = 4.0  # a z has an SD of at most 1, so chance does not put an observer this far below the typical one
NEAR_AN_END = 0.15  # of the way from floor to ceiling
REASONS = {
    "reversed": "responses run the other way from the rest, as if the keys were swapped",
    "one answer": "answers are all the same",
    "guessing": "responses do not follow the stimulus, where the others' clearly do",
}


class Screening(NamedTuple):
    """For each curve. A direction is 1 for a rising sigmoid or an upright bell, and −1 for the opposite."""

    usual: Array  # the direction of its condition
    opposed: Mask  # whether it clearly runs the other way
    trends: Array  # z, in that direction
    reasons: list[str]  # a key of REASONS, or empty. Only participants are compared with each other

    @property
    def directions(self) -> Array:
        return np.where(self.opposed, -self.usual, self.usual)


def screen(curves: Sequence[Tally], spec: CurveSpec) -> Screening:
    conditions = np.array([counts.condition for counts in curves])
    if spec.form == "sigmoid":
        z = np.array([trend(counts, np.arange(len(counts.x))) for counts in curves])
        usual = _majority(z, conditions)
    else:
        direction, top = _extreme(curves, spec)
        z = np.array([trend(counts, _closeness(counts, top)) for counts in curves])
        usual = np.full(len(curves), direction)
    z = z * usual
    opposed = z < -CLEAR
    reasons = np.full(len(curves), "", object)
    if spec.participant:
        place = spec.by.index(spec.participant)
        people = pd.factorize(pd.Series([counts.key[place] for counts in curves]))[0]
        size = np.sqrt([counts.n.sum() * (len(counts.x) > 1) for counts in curves])  # a z grows in step with this
        typical = size * pd.Series(np.abs(z) / np.maximum(size, 1)).groupby(conditions).transform("median").to_numpy()
        own = np.where(opposed, -z, z)
        lost = _lost(own, typical) | _lost(_together(own, people), _together(typical, people))
        lost &= ~_beyond_the_levels(curves, conditions, spec)
        reasons[lost] = "guessing"
        reasons[lost & np.array([counts.k.sum() in (0, counts.n.sum()) for counts in curves])] = "one answer"
        reasons[opposed | ((_together(z, people) < -CLEAR) & (z < 0))] = "reversed"
    return Screening(usual, opposed, z, reasons.tolist())


def trend(counts: Tally, scores: Array) -> float:
    """Cochran and Armitage's z, for a proportion that rises with the levels' scores."""
    k, n = counts.k, counts.n
    total, yes = n.sum(), k.sum()
    if len(k) < 2 or yes in (0, total):
        return 0.0
    centred = scores - n @ scores / total
    variance = yes / total * (1 - yes / total) * (n @ centred**2)
    return float(centred @ k / np.sqrt(variance)) if variance else 0.0


def _majority(z: Array, conditions: Index) -> Array:
    """Each curve has one vote at most. A condition in which they are undecided follows the rest."""
    votes = np.clip(z, -CLEAR, CLEAR)
    within = _together(votes, conditions)
    return np.where(np.where(np.abs(within) >= FAINT, within, votes.sum()) < 0, -1.0, 1.0)


def _together(z: Array, groups: Index) -> Array:
    """Stouffer's combined z of each one's group."""
    return (np.bincount(groups, z) / np.sqrt(np.maximum(np.bincount(groups), 1)))[groups]


def _lost(z: Array, typical: Array) -> Mask:
    return (z < FAINT) & (z < typical - FAR_BELOW)


def _beyond_the_levels(curves: Sequence[Tally], conditions: Index, spec: CurveSpec) -> Mask:
    """Who stays at the floor or the ceiling, where others come near it. To drop them would bias the group's place."""
    share = pd.Series([counts.k.sum() / max(counts.n.sum(), 1) for counts in curves])
    floor = 0 if isinstance(spec.guess, str) else spec.guess
    distance = (share - share.groupby(conditions).transform("median")).abs()
    spread = distance.groupby(conditions).transform("median") / ndtri(0.75)  # an SD that odd observers do not move
    at_an_end = ~share.between(floor + NEAR_AN_END * (1 - floor), 1 - NEAR_AN_END * (1 - floor))
    return (at_an_end & (distance < CLEAR * spread)).to_numpy()


def _extreme(curves: Sequence[Tally], spec: CurveSpec) -> tuple[float, float]:
    """Whether all trials together make a peak (1) or a trough (−1), and the level at which."""
    together = pooled(curves)
    bell = CurveForm.of(CurveSpec(stimulus="", response="", form="bell", guess="free", max_guess=0.9, max_lapse=0.5))
    mirrored = together._replace(k=together.n - together.k)
    found = fit_curves(Criterion(bell), [together, mirrored])
    # A bell that is centred beyond the levels is only one flank, which either way up can fit.
    places = bell.places(found.parameters)[0]
    better = np.lexsort([found.loss, ~(np.abs(places) <= 1)])[0]
    return (1.0, -1.0)[better], float(together.axis.x(np.clip(np.nan_to_num(places[better]), -1, 1)))


def _closeness(counts: Tally, level: float) -> Array:
    t = counts.t
    return -np.abs(np.where(t > BLANK, t, -1) - counts.axis.t(np.asarray(level)))
